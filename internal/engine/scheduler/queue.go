// Package scheduler decides which vertex the async engines run next.
//
// It works on two levels. The Board gives each worker a whole shard, and a Queue then orders the
// vertices of that shard for its worker alone. So pages are used well, and a signal inside a shard
// takes no lock. Signals between shards go through an Outbox to the Mail.
//
// It may import shards, bitmap and raw, and no other part of the engine.
package scheduler

import (
	"math/bits"

	"github.com/ooc/ooc/bitmap"
)

// A Policy is an order in which to take vertices, and shards.
type Policy uint8

// The policies.
const (
	// FIFO takes them in the order they were signalled.
	FIFO Policy = iota
	// Priority takes the least priority first.
	Priority
	// Sweep goes round and round in order of position.
	Sweep
)

// A Queue orders the queued vertices of one shard. Their bits say which they are: the Queue's own
// entries are only an order, and one whose bit is clear is skipped.
type Queue struct {
	policy Policy
	lo     uint32
	queued bitmap.Dense // the shard's words

	// ring is the order under FIFO, from head up to tail.
	ring       []uint16
	head, tail uint
	// Swept is the member that Sweep looks at next.
	Swept uint32
	ranking
}

// QueueBytes bounds the memory of a Queue.
func QueueBytes(span int) int64 {
	return 8 * int64(farEntries(span)+2*nearEntries+2*looseEntries+2*arity)
}

// NewQueue returns a Queue for shards of at most span vertices, a power of two up to 65,536.
func NewQueue(policy Policy, span int) *Queue {
	q := &Queue{policy: policy}
	switch policy {
	case FIFO:
		q.ring = make([]uint16, 2*span) // a vertex that retires may leave one stale entry
	case Priority:
		q.ranking = newRanking(span)
	}
	return q
}

// Reset empties the Queue, and points it at the bits of the shard that starts at lo.
func (q *Queue) Reset(lo uint32, queued bitmap.Dense) {
	q.lo, q.queued = lo, queued
	q.head, q.tail = 0, 0
	q.Swept = 0
	q.clear()
}

// Push adds a vertex whose bit has just been set. Under Priority it is also for one that is queued
// already, and now has a better priority.
func (q *Queue) Push(position uint32, priority float64) {
	switch q.policy {
	case FIFO:
		q.ring[q.tail&uint(len(q.ring)-1)] = uint16(position - q.lo)
		q.tail++
	case Priority:
		q.add(entryOf(position-q.lo, priority))
	}
}

// Take appends the next vertices to batch, up to its capacity, and clears their bits. Under
// Priority it takes those that rank with the first, or if loose, the better few of those in play.
// It takes none at the end of a Sweep, or if the Queue NeedsRefill, even if some are queued.
func (q *Queue) Take(batch []uint32, loose bool) []uint32 {
	switch q.policy {
	case FIFO:
		for ; len(batch) < cap(batch) && q.head != q.tail; q.head++ {
			batch = q.takeIfQueued(batch, uint32(q.ring[q.head&uint(len(q.ring)-1)]))
		}
		return batch
	case Priority:
		return q.takeBest(batch, loose)
	}
	return q.takeInOrder(batch)
}

func (q *Queue) takeIfQueued(batch []uint32, member uint32) []uint32 {
	if !q.queued.Has(member) {
		return batch
	}
	q.queued.Remove(member)
	return append(batch, q.lo+member)
}

func (q *Queue) takeInOrder(batch []uint32) []uint32 {
	for len(batch) < cap(batch) && !q.IsAtEnd() {
		first := q.Swept &^ 63
		ahead := q.queued[first/64] >> (q.Swept % 64) << (q.Swept % 64)
		rest := ahead
		for ; rest != 0 && len(batch) < cap(batch); rest &= rest - 1 {
			batch = append(batch, q.lo+first+uint32(bits.TrailingZeros64(rest)))
		}
		q.queued[first/64] &^= ahead &^ rest
		q.Swept = first + uint32(bits.TrailingZeros64(rest))
	}
	return batch
}

// IsAtEnd reports whether a Sweep has passed the last vertex.
func (q *Queue) IsAtEnd() bool { return int(q.Swept/64) == len(q.queued) }

// AppendOrder appends the members that are left under FIFO, in order.
func (q *Queue) AppendOrder(members []uint16) []uint16 {
	for at := q.head; at != q.tail; at++ {
		member := q.ring[at&uint(len(q.ring)-1)]
		if q.queued.Has(uint32(member)) {
			members = append(members, member)
		}
	}
	return members
}
