package scheduler

import (
	"math"
	"math/bits"
	"slices"

	"github.com/ooc/ooc/bitmap"
)

// An entry is the top of a priority, then the member in 16 bits, both inverted, and then two clear
// bits. So the greatest entry runs first, and zero stands for none.
type entry = uint64

const (
	arity     = 4
	belowRank = 1<<16*arity - 1
	// nearEntries is the room in the ring, and in the near heap. It is a power of two.
	nearEntries = 4096
	// looseEntries is the room for entries that are kept in no order.
	looseEntries = 256
	// A loose batch takes the entries in the best part, as a divisor, of their range.
	looseShare = 4
	// KeptEntries is how many of a shard's best entries are kept between two visits.
	KeptEntries = 256
)

// entryOf puts NaN last, with +Inf.
func entryOf(member uint32, priority float64) entry {
	if math.IsNaN(priority) {
		priority = math.Inf(1)
	}
	pattern := math.Float64bits(priority)
	ascending := pattern ^ (uint64(int64(pattern)>>63) | 1<<63)
	return ^ascending&^belowRank | uint64(^uint16(member))*arity
}

func memberOf(e entry) uint32 { return uint32(^uint16(e / arity)) }

func priorityOf(e entry) float64 {
	if e == 0 {
		return math.Inf(1)
	}
	ascending := ^e &^ belowRank
	return math.Float64frombits(ascending ^ (uint64(int64(^ascending)>>63) | 1<<63))
}

// A ranking is the order under Priority. A better priority adds a second entry for a member.
//
// A search mostly signals in ascending order, and those entries wait in a ring, at no cost. The
// others go to a heap. What comes from other shards is often far ahead, so it has a heap of its own.
// While batches are loose, a few entries need no order at all: one scan picks a batch from them.
type ranking struct {
	ascending   []entry
	first, next uint
	near, far   entryHeap
	// loose is empty unless isLoose. looseBest is its greatest entry.
	loose     []entry
	looseBest entry
	isLoose   bool
	taken     [looseEntries]entry
	// Distant says that what is pushed comes from outside the visit.
	Distant bool
	// floor is the best entry that was left out, or zero. All that are held are better.
	floor entry
}

func newRanking(span int) ranking {
	return ranking{ascending: make([]entry, nearEntries), loose: make([]entry, 0, looseEntries), near: make(entryHeap, 0, nearEntries+arity), far: make(entryHeap, 0, farEntries(span)+arity)}
}

// farEntries leaves room for stale entries beside one for each vertex.
func farEntries(span int) int { return span + span/2 + KeptEntries }

func (r *ranking) clear() {
	clear(r.near)
	clear(r.far)
	r.near, r.far = r.near[:0], r.far[:0]
	r.first, r.next = 0, 0
	r.loose = r.loose[:0]
	r.looseBest = 0
	r.floor = 0
}

func (r *ranking) add(e entry) {
	switch waiting := r.next - r.first; {
	case e <= r.floor:
	case r.isLoose && !r.Distant && 0 < len(r.loose) && len(r.loose) < looseEntries:
		r.addLoose(e)
	case !r.Distant && (waiting == 0 || waiting < nearEntries && e <= r.ascending[(r.next-1)%nearEntries]|belowRank):
		r.ascending[r.next%nearEntries] = e
		r.next++
	case r.isLoose && !r.Distant && len(r.loose) < looseEntries:
		r.addLoose(e)
	case !r.Distant && !r.near.isFull():
		r.near.push(e)
	case !r.far.isFull():
		r.far.push(e)
	default: // most entries are stale
		best := max(e, r.top(), r.looseBest)
		r.clear()
		r.floor = best
	}
}

func (r *ranking) addLoose(e entry) {
	r.loose = append(r.loose, e)
	r.looseBest = max(r.looseBest, e)
}

// tighten puts the loose entries in order.
func (r *ranking) tighten() {
	loose := r.loose
	r.isLoose = false
	r.loose = loose[:0]
	r.looseBest = 0
	for _, e := range loose {
		r.add(e)
	}
}

func (r *ranking) count() int { return int(r.next-r.first) + len(r.loose) + len(r.near) + len(r.far) }

func (r *ranking) firstAscending() entry {
	if r.first == r.next {
		return 0
	}
	return r.ascending[r.first%nearEntries]
}

// top returns the best entry that is not loose.
func (r *ranking) top() entry { return max(r.firstAscending(), r.near.top(), r.far.top()) }

// remove takes out the entry that top returned.
func (r *ranking) remove(top entry) {
	switch top {
	case r.near.top():
		r.near.pop()
	case r.far.top():
		r.far.pop()
	default:
		r.first++
	}
}

func (q *Queue) takeBest(batch []uint32, loose bool) []uint32 {
	if q.isLoose && !loose {
		q.tighten()
	}
	q.isLoose = loose
	for len(batch) == 0 && q.count() > 0 {
		regardless := bitmap.Bit(loose) * len(q.near) / 8
		least := max(q.top(), q.looseBest) &^ belowRank
		if len(q.loose) > 0 {
			least -= (least - min(least, slices.Min(q.loose))) / looseShare
			batch = q.takeLoose(batch, least)
		}
		for top := q.top(); len(batch) < cap(batch) && top != 0 && (top >= least || len(batch) < regardless); top = q.top() {
			q.remove(top)
			batch = q.takeIfQueued(batch, memberOf(top))
		}
	}
	return batch
}

// takeLoose takes the loose entries from least up, with no branch on which they are.
func (q *Queue) takeLoose(batch []uint32, least entry) []uint32 {
	loose, taken, kept := q.loose, &q.taken, 0
	for i, e := range loose {
		taken[(i-kept)%looseEntries], loose[kept] = e, e
		kept += bitmap.Bit(e < least)
	}
	q.loose = loose[:kept]
	for _, e := range taken[:len(loose)-kept] {
		if len(batch) < cap(batch) {
			batch = q.takeIfQueued(batch, memberOf(e))
		} else {
			q.loose = append(q.loose, e)
		}
	}
	q.looseBest = 0
	if len(q.loose) > 0 {
		q.looseBest = slices.Max(q.loose)
	}
	return batch
}

// NeedsRefill reports whether the entries have run out although some were left out. The caller then
// calls Reset, and pushes every queued vertex.
func (q *Queue) NeedsRefill() bool { return q.floor != 0 && q.count() == 0 }

// Best returns about the priority of the next vertex: +Inf if there is none, or the policy has none.
func (q *Queue) Best() float64 {
	if q.policy != Priority {
		return math.Inf(1)
	}
	return priorityOf(max(q.top(), q.looseBest, q.floor))
}

// Kept is the best of a shard's entries between two visits, so that a short visit need not rank all
// its queued vertices again. The zero value holds no order.
type Kept struct {
	entries []entry
	floor   entry
	valid   bool
}

// Forget drops the order, because vertices have been queued without it.
func (k *Kept) Forget() { k.valid = false }

// Keep moves the best entries to kept. The Queue then needs a Reset.
func (q *Queue) Keep(kept *Kept) {
	kept.valid = true
	kept.entries = kept.entries[:0]
	if q.count() > KeptEntries {
		q.tighten()
		for range KeptEntries / 2 {
			top := q.top()
			if top == 0 { // putting them in order left them all out
				break
			}
			q.remove(top)
			kept.entries = append(kept.entries, top)
		}
		kept.floor = max(q.top(), q.floor)
		return
	}
	kept.floor = q.floor
	kept.entries = append(append(append(kept.entries, q.far...), q.near...), q.loose...)
	for at := q.first; at != q.next; at++ {
		kept.entries = append(kept.entries, q.ascending[at%nearEntries])
	}
}

// Restore puts back what Keep took, into an empty Queue, and reports whether there was an order.
func (q *Queue) Restore(kept *Kept) bool {
	if kept.valid {
		for _, e := range kept.entries {
			q.far.push(e)
		}
		q.floor = kept.floor
	}
	return kept.valid
}

// An entryHeap has its greatest entry first. Its spare capacity is zero, so every node seems to have all its children.
type entryHeap []entry

func (h entryHeap) isFull() bool { return len(h)+arity == cap(h) }

func (h entryHeap) top() entry { return h[:1][0] }

func (h *entryHeap) push(e entry) {
	entries := (*h)[:len(*h)+1]
	at := uint(len(entries) - 1)
	for ; at > 0 && entries[(at-1)/arity] < e; at = (at - 1) / arity {
		entries[at] = entries[(at-1)/arity]
	}
	entries[at] = e
	*h = (*h)[:len(entries)]
}

func (h *entryHeap) pop() {
	length := len(*h) - 1
	entries := (*h)[:length+arity]
	last, at := entries[length], 0
	entries[length] = 0
	for child := 1; child < length; child = at*arity + 1 {
		// The clear bits carry the greatest child's index, so choosing it takes no branch.
		children := (*[arity]entry)(entries[child:])
		best := greater(greater(children[0], children[1]|1), greater(children[2]|2, children[3]|3))
		if last >= best {
			break
		}
		entries[at] = best &^ (arity - 1)
		at = child + int(best%arity)
	}
	if length > 0 {
		entries[at] = last
	}
	*h = (*h)[:length]
}

// greater is max with no branch. The compiler gives max one wherever the result leads to an address.
func greater(a, b entry) entry {
	difference, borrow := bits.Sub64(a, b, 0)
	return a - difference&-borrow
}
