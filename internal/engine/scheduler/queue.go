// Package scheduler decides which vertex the async engines run next.
//
// It works on two levels. The Board hands each worker a whole partition, and carries the signals
// between partitions. A Queue then orders the vertices of that partition, for its worker alone.
// So pages are used well, and a signal inside a partition takes no lock.
package scheduler

import (
	"math"
	"math/bits"
	"slices"
)

// A Policy is an order in which to take vertices, and partitions.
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

// A Queue orders the queued vertices of one partition, which it numbers from 0.
// It may hand out one that is no longer queued, so its user checks.
type Queue struct {
	policy Policy
	queued []uint64 // the partition's bits, which the user keeps

	ring       []uint16
	head, tail uint

	// An entry is the top of an ordered priority, then the member in 16 bits, then two clear bits.
	// A better priority adds a second entry, and the one that best does not name is skipped when it
	// comes up. The heap's capacity is filled out with absent, so every node seems to have four children.
	heap, best []uint64

	swept int
}

const (
	arity     = 4
	absent    = math.MaxUint64 &^ (arity - 1)
	belowRank = 1<<16*arity - 1
)

func memberOf(entry uint64) uint32 { return uint32(uint16(entry / arity)) }

// QueueBytes bounds the memory of a Queue.
func QueueBytes(span int) int64 { return 24 * int64(span) }

// NewQueue returns a Queue for partitions of at most span vertices, a power of two up to 65,536.
func NewQueue(policy Policy, span int) *Queue {
	q := &Queue{policy: policy}
	switch policy {
	case FIFO:
		q.ring = make([]uint16, span)
	case Priority:
		q.heap, q.best = slices.Repeat([]uint64{absent}, 2*span+arity)[:0], slices.Repeat([]uint64{absent}, span)
	}
	return q
}

// Reset empties the queue, and points it at another partition's bits.
func (q *Queue) Reset(queued []uint64) {
	for i, entry := range q.heap {
		q.best[memberOf(entry)], q.heap[i] = absent, absent
	}
	q.queued, q.head, q.tail, q.heap, q.swept = queued, 0, 0, q.heap[:0], 0
}

// Push adds a member that is not in the queue.
func (q *Queue) Push(member uint32, priority float64) {
	switch q.policy {
	case FIFO:
		q.ring[q.tail&uint(len(q.ring)-1)] = uint16(member)
		q.tail++
	case Priority:
		q.Raise(member, priority)
	}
}

// Raise moves a member forward if this priority is better than the one it has. It is for Priority.
func (q *Queue) Raise(member uint32, priority float64) {
	entry := ordered(priority)&^belowRank | uint64(member)*arity
	if entry >= q.best[member] {
		return
	}
	if q.best[member] = entry; len(q.heap) == 2*len(q.best) {
		all := q.heap
		q.heap = q.heap[:0]
		for i, old := range all {
			if all[i] = absent; q.best[memberOf(old)] == old {
				q.insert(old)
			}
		}
	}
	q.insert(entry)
}

// ordered maps floats to integers of the same order. NaN comes last, with +Inf.
func ordered(priority float64) uint64 {
	if priority != priority {
		priority = math.Inf(1)
	}
	pattern := math.Float64bits(priority)
	return pattern ^ (uint64(int64(pattern)>>63) | 1<<63)
}

func (q *Queue) insert(entry uint64) {
	heap := q.heap[:len(q.heap)+1]
	at := len(heap) - 1
	for ; at > 0 && heap[(at-1)/arity] > entry; at = (at - 1) / arity {
		heap[at] = heap[(at-1)/arity]
	}
	heap[at], q.heap = entry, heap
}

func (q *Queue) removeFirst() uint64 {
	length := len(q.heap) - 1
	heap := q.heap[:length+arity]
	first, last, at := heap[0], heap[length], 0
	heap[length] = absent
	for child := 1; child < length; child = at*arity + 1 {
		// The clear bits carry the least child's index, so choosing it takes no branch.
		children := (*[arity]uint64)(heap[child:])
		least := lesser(lesser(children[0], children[1]|1), lesser(children[2]|2, children[3]|3))
		if last <= least {
			break
		}
		heap[at], at = least&^(arity-1), child+int(least%arity)
	}
	if length > 0 {
		heap[at] = last
	}
	q.heap = heap[:length]
	return first
}

// lesser is min with no branch. The compiler gives min one wherever the result leads to an address.
func lesser(a, b uint64) uint64 {
	difference, borrow := bits.Sub64(a, b, 0)
	return b + difference&-borrow
}

// Pop takes the next member. Under Sweep it fails at the end of the partition, even if some are queued.
func (q *Queue) Pop() (member uint32, ok bool) {
	switch q.policy {
	case FIFO:
		if q.head != q.tail {
			q.head++
			return uint32(q.ring[(q.head-1)&uint(len(q.ring)-1)]), true
		}
	case Priority:
		for len(q.heap) > 0 {
			if entry := q.removeFirst(); q.best[memberOf(entry)] == entry {
				q.best[memberOf(entry)] = absent
				return memberOf(entry), true
			}
		}
	case Sweep:
		for ; q.swept < 64*len(q.queued); q.swept = q.swept&^63 + 64 {
			if word := q.queued[q.swept/64] >> (q.swept % 64); word != 0 {
				q.swept += bits.TrailingZeros64(word) + 1
				return uint32(q.swept - 1), true
			}
		}
	}
	return 0, false
}

// Best returns about the priority of the next member: +Inf if there is none, or the policy has none.
func (q *Queue) Best() float64 {
	if len(q.heap) == 0 {
		return math.Inf(1)
	}
	pattern := q.heap[0] &^ belowRank
	return math.Float64frombits(pattern ^ (uint64(int64(^pattern)>>63) | 1<<63))
}
