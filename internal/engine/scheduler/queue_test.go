package scheduler

import (
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/ooc/ooc/bitmap"
)

func TestPriorityTakesTheBestThroughOverflowsAndVisits(t *testing.T) {
	const span, lo = 1024, 4096
	q, queued, random := NewQueue(Priority, span), bitmap.NewDense(span), rand.New(rand.NewPCG(1, 1))
	q.Reset(lo, queued)
	best, refills := map[uint32]float64{}, 0
	var kept Kept
	for step := range 100_000 {
		if step%5003 == 0 || step > 50_000 && step%97 == 0 {
			q.Keep(&kept)
			q.Reset(lo, queued)
			q.Restore(&kept)
		}
		// A long series of improvements fills the heaps with stale entries.
		if step%5000 < 4500 {
			member, priority := random.Uint32N(span), float64(random.IntN(50)-step)
			if old, isQueued := best[member]; !isQueued || priority < old {
				best[member] = priority
				queued.Add(member)
				q.Distant = step%3 == 0
				q.Push(lo+member, priority)
			}
			continue
		}
		batch := q.Take(make([]uint32, 0, 1), false)
		if len(batch) == 0 && q.NeedsRefill() {
			refills++
			q.Reset(lo, queued)
			for member, priority := range best {
				q.Push(lo+member, priority)
			}
			batch = q.Take(batch, false)
		}
		if len(batch) != min(1, len(best)) {
			t.Fatalf("step %d: took %d of %d", step, len(batch), len(best))
		}
		for _, position := range batch {
			taken, isQueued := best[position-lo]
			for _, other := range best {
				if !isQueued || other < taken {
					t.Fatalf("step %d: took %d at %v before one at %v", step, position, taken, other)
				}
			}
			delete(best, position-lo)
		}
	}
	if refills == 0 {
		t.Error("no entry was ever left out")
	}
}

func TestABatchHasOnePriorityUnlessItIsLoose(t *testing.T) {
	q, queued := NewQueue(Priority, 128), bitmap.NewDense(128)
	q.Reset(0, queued)
	for member := range uint32(128) {
		queued.Add(member)
		q.Push(member, -float64(member/4))
	}
	if got := q.Take(make([]uint32, 0, 64), false); !slices.Equal(got, []uint32{124, 125, 126, 127}) {
		t.Errorf("took %v, want the four best", got)
	}
	if got := q.Take(make([]uint32, 0, 64), true); len(got) <= 4 || len(got) > 20 {
		t.Errorf("a loose batch has %d of 124, want about an eighth", len(got))
	}
}

func TestFIFOAndSweepOrders(t *testing.T) {
	for policy, want := range map[Policy][]uint32{FIFO: {70, 3, 127, 64, 5}, Sweep: {3, 5, 64, 70, 127}} {
		q, queued := NewQueue(policy, 128), bitmap.NewDense(128)
		q.Reset(0, queued)
		for _, member := range []uint32{70, 3, 127, 64, 5} {
			queued.Add(member)
			q.Push(member, 0)
		}
		var got []uint32
		for range 4 {
			got = append(got, q.Take(make([]uint32, 0, 3), false)...)
		}
		if !slices.Equal(got, want) || queued.Count() != 0 {
			t.Errorf("policy %d gave %v and left %d, want %v", policy, got, queued.Count(), want)
		}
	}
}

func BenchmarkPriorityQueue(b *testing.B) {
	q, queued, random := NewQueue(Priority, 1<<16), bitmap.NewDense(1<<16), rand.New(rand.NewPCG(1, 1))
	q.Reset(0, queued)
	for member := range uint32(1000) {
		queued.Add(member)
		q.Push(member, random.Float64())
	}
	batch := make([]uint32, 0, 1)
	for b.Loop() {
		best := q.Best()
		member := q.Take(batch, false)[0]
		queued.Add(member)
		q.Push(member, best+random.Float64())
	}
}
