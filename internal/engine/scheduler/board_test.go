package scheduler

import (
	"encoding/binary"
	"math/rand/v2"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
)

const signalBytes = 4

func newBoard(policy Policy, shards int) (*Board, *Mail) {
	mail := NewMail(shards, signalBytes, make([]byte, LeastMail(shards, signalBytes)))
	return NewBoard(policy, mail), mail
}

// drain takes and gives back every shard, and returns their order.
func drain(b *Board) (order []int) {
	for shard, ok := b.Take(); ok; shard, ok = b.Take() {
		order = append(order, shard)
		b.GiveBack(shard, false, 0, false)
	}
	return order
}

func TestShardsAreTakenInThePolicysOrder(t *testing.T) {
	for policy, want := range map[Policy][]int{FIFO: {4, 6, 1, 5}, Priority: {5, 1, 4, 6}, Sweep: {4, 5, 6, 1}} {
		b, mail := newBoard(policy, 8)
		b.Announce(4, 3)
		b.Take()
		b.Announce(6, 7)
		b.Announce(1, 2)
		b.Announce(5, 9)
		mail.Post(5, make([]byte, signalBytes), 1)
		b.Notify([]int{5})
		mail.Collect(5, func([]byte) {})
		b.GiveBack(4, true, 3, true)

		restored, _ := newBoard(policy, 8)
		restored.SetLine(b.Line())
		for _, board := range []*Board{b, restored} {
			if got := drain(board); !slices.Equal(got, want) || !board.IsIdle() {
				t.Errorf("policy %d gave %v, want %v", policy, got, want)
			}
		}
	}
}

func TestFullMailRefusesTheRestAndKeepsItsOrder(t *testing.T) {
	_, mail := newBoard(FIFO, 2)
	var sent, received []byte
	for i := range uint32(10_000) {
		sent = binary.LittleEndian.AppendUint32(sent, i)
	}
	posts := 0
	for rest := sent; len(rest) > 0; posts++ {
		rest, _ = mail.Post(1, rest, 0)
		mail.Collect(1, func(signals []byte) { received = append(received, signals...) })
	}
	if posts < 2 || !slices.Equal(received, sent) {
		t.Errorf("%d posts delivered %d bytes of %d", posts, len(received), len(sent))
	}
}

// Each signal is passed on until its count runs out, so the board is idle only at the very end.
func TestTheRunEndsExactlyWhenNoSignalIsLeft(t *testing.T) {
	const shards, workers, hops = 10, 6, 2000
	for _, policy := range []Policy{FIFO, Priority, Sweep} {
		b, mail := newBoard(policy, shards)
		send := func(shard int, left uint32) {
			if _, isNews := mail.Post(shard, binary.LittleEndian.AppendUint32(nil, left), float64(left)); isNews {
				b.Notify([]int{shard})
			}
		}
		for shard := range shards {
			send(shard, hops)
		}
		var owners [shards]atomic.Int32
		var delivered atomic.Int64
		var group sync.WaitGroup
		for range workers {
			group.Go(func() {
				for shard, ok := b.Take(); ok; shard, ok = b.Take() {
					if owners[shard].Add(1) != 1 {
						t.Errorf("shard %d is taken twice", shard)
					}
					mail.Collect(shard, func(signals []byte) {
						for signal := range slices.Chunk(signals, signalBytes) {
							delivered.Add(1)
							if left := binary.LittleEndian.Uint32(signal); left > 1 {
								send(rand.IntN(shards), left-1)
							}
						}
					})
					owners[shard].Add(-1)
					b.GiveBack(shard, false, 0, false)
				}
				if got := delivered.Load(); got != shards*hops {
					t.Errorf("policy %d: a worker left after %d signals of %d", policy, got, shards*hops)
				}
			})
		}
		group.Wait()
	}
}
