package locks

import (
	"math/rand/v2"
	"runtime"
	"sync"
	"sync/atomic"
	"testing"
)

func TestTheOlderTicketGoesFirst(t *testing.T) {
	table := NewTable(3, 200)
	a, b, c := &table.Entries(0)[0], &table.Entries(1)[0], &table.Entries(2)[0]
	clique := []uint32{5, 70, 199}
	table.Enter(a, 5)
	if !table.Clears(a, clique) || table.tickets.Load() != 0 {
		t.Fatal("a vertex with no neighbour in flight must run, and draw no ticket")
	}
	table.Enter(c, 199)
	table.Enter(b, 70)
	if table.Clears(b, clique) || table.Clears(c, clique) || !table.IsStillBlocked(b) {
		t.Fatal("a vertex may run beside a neighbour")
	}
	table.Leave(a)
	table.Enter(a, 5)
	if table.Clears(a, clique) || table.Clears(c, clique) || !table.Clears(b, clique) {
		t.Fatal("the oldest ticket must go first, and alone")
	}
	table.Leave(b)
	if table.Holds(70) || table.IsStillBlocked(c) || table.Clears(a, clique) || !table.Clears(c, clique) {
		t.Fatal("a vertex that came back has overtaken one that was waiting")
	}
}

func TestNeighborsNeverHoldTheirLocksTogether(t *testing.T) {
	const workers, rounds = 6, 3000
	table := NewTable(workers, workers)
	var running [workers]atomic.Bool
	var group sync.WaitGroup
	for vertex := range uint32(workers) {
		group.Go(func() {
			entry, random := &table.Entries(int(vertex))[0], rand.New(rand.NewPCG(1, uint64(vertex)))
			ring := []uint32{(vertex + 1) % workers, (vertex + workers - 1) % workers}
			for range rounds {
				table.Enter(entry, vertex)
				for !table.Clears(entry, ring[:1]) || !table.Clears(entry, ring[1:]) {
					runtime.Gosched()
				}
				running[vertex].Store(true)
				if random.IntN(4) == 0 {
					runtime.Gosched()
				}
				if running[ring[0]].Load() || running[ring[1]].Load() {
					t.Errorf("vertex %d runs beside a neighbour", vertex)
				}
				running[vertex].Store(false)
				table.Leave(entry)
			}
		})
	}
	group.Wait()
}
