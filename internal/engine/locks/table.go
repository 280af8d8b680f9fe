// Package locks is the serializable engine's table of vertices in flight, which keeps neighbours apart.
//
// A vertex sets its own bit, and then reads its neighbours' bits. Of two neighbours at least one sees
// the other's, so a vertex that sees none may run. One that sees any draws a ticket, and may run once
// each neighbour in flight has a later ticket: this is the bakery's rule. The oldest ticket never waits
// for long, so there is no deadlock. Whoever comes later waits for it, so a hub is not starved.
// Nothing is written for a neighbour, and the counter of tickets is touched only on a conflict.
//
// It may import bitmap, and no other part of the engine.
package locks

import (
	"math"
	"sync/atomic"

	"github.com/ooc/ooc/bitmap"
)

// EntriesEach is how many vertices one worker may have in flight.
const EntriesEach = 16

const nobody = math.MaxUint32

// An Entry is one vertex in flight. Only its worker changes it.
type Entry struct {
	Vertex uint32
	// blocker is the neighbour that last stopped it.
	blocker uint32
	// published is Vertex for other workers, once it has a ticket.
	published atomic.Uint32
	ticket    atomic.Uint64
	_         [40]byte // a cache line each
}

// A Table holds every worker's entries.
type Table struct {
	// held has a bit for each vertex in flight.
	held    bitmap.Dense
	entries []Entry
	_       [64]byte
	tickets atomic.Uint64
	_       [56]byte
}

// NewTable returns an empty Table.
func NewTable(workers int, vertices uint32) *Table {
	t := &Table{held: bitmap.NewDense(vertices), entries: make([]Entry, workers*EntriesEach)}
	for i := range t.entries {
		t.entries[i].published.Store(nobody)
	}
	return t
}

// Entries returns a worker's own entries.
func (t *Table) Entries(worker int) []Entry { return t.entries[worker*EntriesEach:][:EntriesEach] }

// Enter puts a vertex that is not in flight into a free entry.
func (t *Table) Enter(e *Entry, vertex uint32) {
	e.Vertex = vertex
	e.blocker = nobody
	atomic.OrUint64(&t.held[vertex/64], 1<<(vertex%64))
}

// Ticket returns an entry's place in line, which it draws if it has none.
func (t *Table) Ticket(e *Entry) uint64 {
	if e.ticket.Load() == 0 {
		e.published.Store(e.Vertex)
		e.ticket.Store(t.tickets.Add(1))
	}
	return e.ticket.Load()
}

// Leave frees an entry.
func (t *Table) Leave(e *Entry) {
	if e.ticket.Load() != 0 {
		e.ticket.Store(0)
		e.published.Store(nobody)
	}
	atomic.AndUint64(&t.held[e.Vertex/64], ^(1 << (e.Vertex % 64)))
}

// Holds reports whether a vertex is in flight.
func (t *Table) Holds(vertex uint32) bool {
	return atomic.LoadUint64(&t.held[vertex/64])>>(vertex%64)&1 != 0
}

// Clears reports whether none of these neighbours goes before an entry. The vertex may run once all
// its neighbours are cleared in one attempt. A failure draws the ticket for the next attempt.
func (t *Table) Clears(e *Entry, neighbors []uint32) bool {
	held := t.held
	for _, neighbor := range neighbors {
		if atomic.LoadUint64(&held[neighbor/64])>>(neighbor%64)&1 != 0 && neighbor != e.Vertex && t.goesBefore(neighbor, e) {
			e.blocker = neighbor
			t.Ticket(e)
			return false
		}
	}
	return true
}

// IsStillBlocked reports whether the neighbour that last stopped an entry would stop it again.
func (t *Table) IsStillBlocked(e *Entry) bool {
	return e.blocker != nobody && t.Holds(e.blocker) && t.goesBefore(e.blocker, e)
}

// goesBefore is true unless both have tickets, and the neighbour's is the later. A neighbour with
// none may be running. One that has left and come back meanwhile draws a later ticket.
func (t *Table) goesBefore(neighbor uint32, e *Entry) bool {
	own := e.ticket.Load()
	for i := 0; own != 0 && i < len(t.entries); i++ {
		if other := &t.entries[i]; other.published.Load() == neighbor {
			return other.ticket.Load() < own
		}
	}
	return true
}
