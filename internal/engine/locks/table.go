// Package locks is the async engines' table of vertices in flight.
//
// In a serializable run it keeps neighbours apart, by the bakery's rule. A vertex sets its own bit,
// then draws a ticket and stores it, and may run once no neighbour has its bit set and a ticket that
// is unset or older. Of two neighbours at least one sees the other's bit, and the tickets then
// decide. The oldest ticket never waits for long, so there is no deadlock; and whoever comes later
// waits for it, so a hub is not starved. Nothing is written for a neighbour, however many there are.
package locks

import (
	"math"
	"sync/atomic"
)

// A State is how far a vertex in flight has come.
type State uint32

// The states, in the order that a vertex goes through them. From Scattering it goes back to
// Gathering if it was signalled meanwhile, and otherwise to None.
const (
	None State = iota
	Locking
	Gathering
	Applying
	Scattering
)

// EntriesEach is how many vertices one worker may have in flight.
const EntriesEach = 16

const nobody = math.MaxUint32

// An Entry is one vertex in flight. Only its worker changes it.
type Entry struct {
	State State
	// Vertex is the position. published is the same, for other workers.
	Vertex    uint32
	published atomic.Uint32
	blocker   uint32
	ticket    atomic.Uint64
	_         [40]byte // a cache line each
}

// Ticket returns the entry's place in the order of arrival. It is 0 unless the table is exclusive.
func (e *Entry) Ticket() uint64 { return e.ticket.Load() }

// A Table holds every worker's entries.
type Table struct {
	// held has a bit for each vertex in flight. It is nil if neighbours may run together.
	held    []uint64
	entries []Entry
	_       [64]byte
	tickets atomic.Uint64
	_       [56]byte
}

// NewTable returns an empty Table. It keeps neighbours apart if held, a zeroed bit for each vertex, is not nil.
func NewTable(workers int, held []uint64) *Table {
	t := &Table{held: held, entries: make([]Entry, workers*EntriesEach)}
	for i := range t.entries {
		t.entries[i].published.Store(nobody)
	}
	return t
}

// Entries returns a worker's own entries.
func (t *Table) Entries(worker int) []Entry { return t.entries[worker*EntriesEach:][:EntriesEach] }

// IsExclusive reports whether the table keeps neighbours apart.
func (t *Table) IsExclusive() bool { return t.held != nil }

// Enter puts a vertex that is not in flight into a free entry, as Locking.
func (t *Table) Enter(e *Entry, vertex uint32) {
	if e.State, e.Vertex, e.blocker = Locking, vertex, nobody; t.held != nil {
		e.published.Store(vertex)
		atomic.OrUint64(&t.held[vertex/64], 1<<(vertex%64))
		e.ticket.Store(t.tickets.Add(1)) // drawn before the bit was set, it could be overtaken unseen
	}
}

// Leave frees an entry.
func (t *Table) Leave(e *Entry) {
	if e.State = None; t.held != nil {
		e.ticket.Store(0)
		atomic.AndUint64(&t.held[e.Vertex/64], ^(1 << (e.Vertex % 64)))
		e.published.Store(nobody)
	}
}

// Holds reports whether a vertex is in flight, in an exclusive table.
func (t *Table) Holds(vertex uint32) bool {
	return t.held != nil && atomic.LoadUint64(&t.held[vertex/64])>>(vertex%64)&1 != 0
}

// Clears reports whether none of these neighbours goes before an entry. One that does not now never will.
func (t *Table) Clears(e *Entry, neighbors []uint32) bool {
	held := t.held
	for _, neighbor := range neighbors {
		if atomic.LoadUint64(&held[neighbor/64])>>(neighbor%64)&1 != 0 && t.goesBefore(neighbor, e) {
			e.blocker = neighbor
			return false
		}
	}
	return true
}

// IsStillBlocked reports whether the neighbour that last stopped an entry would stop it again.
func (t *Table) IsStillBlocked(e *Entry) bool {
	return e.blocker != nobody && t.Holds(e.blocker) && t.goesBefore(e.blocker, e)
}

// goesBefore may miss a neighbour that left and came back meanwhile, but its ticket is then newer.
func (t *Table) goesBefore(neighbor uint32, e *Entry) bool {
	for i := range t.entries {
		if other := &t.entries[i]; other.published.Load() == neighbor {
			return other.ticket.Load() < e.ticket.Load()
		}
	}
	return false
}
