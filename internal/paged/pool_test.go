package paged

import (
	"bytes"
	"errors"
	"math/rand/v2"
	"strings"
	"sync"
	"testing"

	"github.com/cockroachdb/pebble/v2/vfs"

	"github.com/ooc/ooc/internal/fault"
	"github.com/ooc/ooc/internal/raw"
	"github.com/ooc/ooc/storage"
)

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func newPool(t testing.TB, fs storage.FS, dir string, frames int) *Pool {
	pool, err := NewPool(fs, dir, int64(frames)*(PageBytes+frameOverhead))
	must(t, err)
	t.Cleanup(func() { must(t, pool.Close()) })
	return pool
}

func inMemory() storage.FS { return storage.Simulated(vfs.NewMem()) }

// shuffle has workers count in their own words of random pages, and returns how often they lost count.
func shuffle(c *Column, workers, pages, steps int) (wrong int) {
	var group sync.WaitGroup
	var mu sync.Mutex
	for worker := range workers {
		group.Go(func() {
			random, cursor, counts := rand.New(rand.NewPCG(1, uint64(worker))), c.Cursor(1), make([]uint64, pages)
			defer cursor.Release()
			for range steps {
				page := random.IntN(pages)
				word := raw.First[uint64](cursor.Write(page*PageLen(8) + worker))
				if *word != counts[page] {
					mu.Lock()
					wrong++
					mu.Unlock()
				}
				counts[page]++
				*word = counts[page]
			}
		})
	}
	group.Wait()
	return wrong
}

func TestWorkersKeepTheirValuesInFewFrames(t *testing.T) {
	const workers = 8
	column := newPool(t, inMemory(), "swap", workers+2).Column("counts", 8)
	if wrong := shuffle(column, workers, 100, 1000); wrong > 0 {
		t.Errorf("%d values changed by themselves", wrong)
	}
}

func TestThePageTableOfAGrowingColumnIsBounded(t *testing.T) {
	pool := newPool(t, storage.FS{}, t.TempDir(), 8)
	column := pool.Column("log", 1)
	const chunks = 20 * stripeCount
	offset := func(chunk int) int64 { return int64(chunk) * chunkPages * PageBytes }
	for chunk := range chunks {
		_, err := column.WriteAt(raw.BytesOf(&chunk), offset(chunk))
		must(t, err)
	}
	for chunk := range chunks {
		var got int
		_, err := column.ReadAt(raw.BytesOf(&got), offset(chunk))
		must(t, err)
		if got != chunk {
			t.Fatalf("chunk %d has the value %d", chunk, got)
		}
	}
	resident := 0
	for i := range pool.stripes {
		resident += len(pool.stripes[i].chunks)
	}
	if resident > 2*stripeCount {
		t.Errorf("%d chunks of %d are in memory", resident, chunks)
	}
}

func TestALoanEvictsThePagesUnderIt(t *testing.T) {
	pool := newPool(t, inMemory(), "swap", 8)
	column, want := pool.Column("bytes", 1), bytes.Repeat([]byte("pages"), 8*PageBytes/5)
	for _, frames := range []int{6, 0, 3, 7} {
		_, err := column.WriteAt(want, 0)
		must(t, err)
		loan, err := pool.Lend(frames * PageBytes)
		must(t, err)
		clear(loan)
		got := make([]byte, len(want))
		_, err = column.ReadAt(got, 0)
		must(t, err)
		if !bytes.Equal(got, want) || bytes.Count(loan, []byte{0}) != len(loan) {
			t.Fatalf("a loan of %d frames overlaps the column", frames)
		}
	}
}

func TestDiscardedSwapIsUsedAgain(t *testing.T) {
	pool := newPool(t, inMemory(), "swap", 2)
	column, got := pool.Column("log", 1), []byte{1}
	for range 5 {
		_, err := column.WriteAt(bytes.Repeat([]byte{7}, 40*PageBytes), 0)
		must(t, errors.Join(err, column.Discard()))
	}
	_, err := column.ReadAt(got, PageBytes)
	must(t, err)
	if got[0] != 0 || pool.swap.slots.Load() > 40 {
		t.Errorf("a discarded byte is %d, and swap has %d slots", got[0], pool.swap.slots.Load())
	}
}

func TestDamagedSwapIsNoticed(t *testing.T) {
	pool := newPool(t, inMemory(), "swap", 2)
	column, page := pool.Column("bytes", 1), make([]byte, 4*PageBytes)
	_, err := column.WriteAt(page, 0)
	must(t, errors.Join(err, pool.swap.file.writeAt([]byte{1}, 9)))
	if _, err := column.ReadAt(page, 0); !errors.Is(err, fault.ErrDamaged) {
		t.Errorf("reading gave %v", err)
	}
}

func TestRunningOutOfFramesIsAnError(t *testing.T) {
	column := newPool(t, inMemory(), "swap", 2).Column("bytes", 1)
	column.Cursor(1).Read(0)
	column.Cursor(1).Read(PageBytes)
	if _, err := column.WriteAt([]byte{1}, 2*PageBytes); err == nil || !strings.Contains(err.Error(), "pinned") {
		t.Errorf("writing gave %v", err)
	}
}

func TestADumpGivesBackItsColumns(t *testing.T) {
	from, to := newPool(t, inMemory(), "swap", 2), newPool(t, inMemory(), "swap", 2)
	want := make([]byte, 9*PageBytes)
	for _, at := range []int{5, 3 * PageBytes, len(want) - 1} {
		want[at] = 1
		_, err := from.Column("triples", 3).WriteAt([]byte{1}, int64(at))
		must(t, err)
	}
	var dump bytes.Buffer
	must(t, from.Dump(&dump, []*Column{from.Column("empty", 0), from.Column("triples", 3)}))
	if dump.Len() > 3*PageBytes {
		t.Errorf("the dump of three pages takes %d bytes", dump.Len())
	}
	must(t, to.Undump(&dump))
	got := make([]byte, len(want))
	_, err := to.Column("triples", 3).ReadAt(got, 0)
	must(t, err)
	if !bytes.Equal(got, want) {
		t.Error("the column changed")
	}
}

// BenchmarkMisses has 16 workers write to random pages, of which a quarter fit.
func BenchmarkMisses(b *testing.B) {
	const workers, pages = 16, 4096
	column := newPool(b, storage.FS{}, b.TempDir(), pages/4).Column("counts", 8).Expect(pages * int64(PageLen(8)))
	shuffle(column, workers, pages, b.N/workers+1)
}
