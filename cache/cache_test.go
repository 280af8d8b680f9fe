package cache

import (
	"encoding/binary"
	"math/rand/v2"
	"sync"
	"testing"
)

func stamp(key uint64, frame []byte) ([]byte, error) {
	return binary.LittleEndian.AppendUint64(frame[:0], key), nil
}

func TestAFrameIsNeverReusedUnderAReader(t *testing.T) {
	const readers = 8
	c, err := New(0, readers)
	if err != nil {
		t.Fatal(err)
	}
	defer c.Close()
	var group sync.WaitGroup
	for seed := range uint64(readers) {
		group.Go(func() {
			pins, random := c.Pins(stamp), rand.New(rand.NewPCG(seed, 0))
			defer pins.Release()
			for range 20_000 {
				key := random.Uint64N(1 + random.Uint64N(1000))
				if got := binary.LittleEndian.Uint64(pins.Page(key)); got != key {
					t.Errorf("page %d holds page %d", key, got)
					return
				}
			}
			if pins.Hits == 0 || pins.Misses == 0 {
				t.Errorf("%d hits and %d misses: want both", pins.Hits, pins.Misses)
			}
		})
	}
	group.Wait()
}

func TestAHeldPageSurvivesItsEviction(t *testing.T) {
	c, err := New(0, 2)
	if err != nil {
		t.Fatal(err)
	}
	defer c.Close()
	load := func(key uint64, frame []byte) ([]byte, error) {
		return binary.LittleEndian.AppendUint64(frame[:0], key), nil
	}
	holder, churner := c.Pins(load), c.Pins(load)
	const key = 1 << 40
	held := holder.Page(key)
	c.policy.Wait()
	c.policy.Del(key)
	c.policy.Wait()
	for other := range uint64(50 * leastFramesEach) {
		churner.Page(other)
	}
	if got := binary.LittleEndian.Uint64(held); got != key {
		t.Fatalf("the held frame was given to page %d", got)
	}
	c.policy.Wait()
	before := len(c.free)
	holder.Release()
	if len(c.free) != before+1 {
		t.Error("the frame was not freed by its last holder")
	}
}

func TestAdmitOnReuseKeepsAPageFromItsSecondMiss(t *testing.T) {
	c, err := New(100*FrameBytes, 1)
	if err != nil {
		t.Fatal(err)
	}
	defer c.Close()
	c.AdmitOnReuse()
	pins := c.Pins(stamp)
	for range 3 {
		pins.Page(7)
		pins.Release()
		c.policy.Wait()
	}
	if pins.Misses != 2 {
		t.Errorf("%d misses in three reads, want 2", pins.Misses)
	}
}
