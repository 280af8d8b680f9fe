package scheduler

import (
	"math/rand/v2"
	"slices"
	"testing"
)

func TestPriorityPopsEachMemberOnceAtItsBest(t *testing.T) {
	const span = 64
	q, random := NewQueue(Priority, span), rand.New(rand.NewPCG(1, 1))
	best := map[uint32]float64{}
	for step := range 20_000 {
		// Long runs of improvements overflow the heap with stale entries.
		if member := random.Uint32N(span); step%1000 < 900 {
			priority := float64(random.IntN(50) - step%1000)
			if old, queued := best[member]; !queued || priority < old {
				best[member] = priority
			}
			q.Raise(member, priority)
			continue
		}
		member, ok := q.Pop()
		if ok != (len(best) > 0) {
			t.Fatalf("step %d: Pop says %v with %d queued", step, ok, len(best))
		}
		popped, queued := best[member]
		for _, other := range best {
			if !queued || other < popped {
				t.Fatalf("step %d: popped %d at %v before one at %v", step, member, popped, other)
			}
		}
		delete(best, member)
	}
}

func TestFIFOAndSweepOrders(t *testing.T) {
	for policy, want := range map[Policy][]uint32{FIFO: {70, 3, 127, 64}, Sweep: {3, 64, 70, 127}} {
		q, queued := NewQueue(policy, 128), make([]uint64, 2)
		q.Reset(queued)
		for _, member := range []uint32{70, 3, 127, 64} {
			queued[member/64] |= 1 << (member % 64)
			q.Push(member, 0)
		}
		var got []uint32
		for member, ok := q.Pop(); ok; member, ok = q.Pop() {
			got = append(got, member)
		}
		if !slices.Equal(got, want) {
			t.Errorf("policy %d gave %v, want %v", policy, got, want)
		}
	}
}

func BenchmarkPriorityQueue(b *testing.B) {
	q, random := NewQueue(Priority, 1<<16), rand.New(rand.NewPCG(1, 1))
	for member := range uint32(1000) {
		q.Raise(member, random.Float64())
	}
	for b.Loop() {
		best := q.Best()
		member, _ := q.Pop()
		q.Raise(member, best+random.Float64())
	}
}
