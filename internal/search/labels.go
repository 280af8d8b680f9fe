package search

import (
	"math"
	"math/bits"
)

// A label is the best path to a vertex so far. Labels are ordered by distance, and then by hops.
type label struct {
	// distance has the bits of a float that is not negative, which are in the floats' order.
	distance uint64
	// rest is hops<<32 | position+1, so no label is all zero.
	rest uint64
}

func newLabel(distance float64, hops, position uint32) label {
	return label{math.Float64bits(distance), uint64(hops)<<32 | uint64(position+1)}
}

func (l label) length() float64  { return math.Float64frombits(l.distance) }
func (l label) hops() uint32     { return uint32(l.rest >> 32) }
func (l label) position() uint32 { return uint32(l.rest) - 1 }
func (l label) isSet() bool      { return l.rest != 0 }

// below is 1 if l comes before other, and else 0. It has no branch, as a heap's are hard to predict.
func (l label) below(other label) int {
	_, borrow := bits.Sub64(l.rest, other.rest, 0)
	_, borrow = bits.Sub64(l.distance, other.distance, borrow)
	return int(borrow)
}

// slotBytes is what labels takes for each slot: one in the table, one in used, and half in the heap.
const slotBytes = 16 + 4 + 8

// labels is the state of Dijkstra's algorithm from one end, in a fixed amount of memory.
type labels struct {
	memory arena
	slots  int
	// table is indexed by position if direct, and else is a hash table with linear probing.
	table  []label
	direct bool
	used   []uint32
	// heap has four children to a parent. A label that has since been bettered stays in it.
	heap []label
	// isFull says that a label has been lost for want of room.
	isFull bool
}

func (l *labels) resize(slots int, vertices uint32) {
	l.memory.free()
	*l = labels{slots: slots, direct: slots >= int(vertices)}
	size, most := slots, slots*5/8
	if l.direct {
		size, most = int(vertices), int(vertices)
	}
	l.table = allocate[label](&l.memory, size)
	l.used = allocate[uint32](&l.memory, most)[:0]
	l.heap = allocate[label](&l.memory, slots/2)[:0]
}

func (l *labels) reset() {
	if len(l.used) > len(l.table)/8 {
		clear(l.table)
	} else {
		for _, slot := range l.used {
			l.table[slot] = label{}
		}
	}
	l.used, l.heap = l.used[:0], l.heap[:0]
	l.isFull = false
}

// slotOf returns where a vertex's label is, or would go.
func (l *labels) slotOf(position uint32) uint32 {
	if l.direct {
		return position
	}
	return l.probe(position)
}

func (l *labels) probe(position uint32) uint32 {
	slot := uint32(uint64(position*0x9e3779b1) * uint64(len(l.table)) >> 32)
	for l.table[slot].isSet() && l.table[slot].position() != position {
		slot++
		if int(slot) == len(l.table) {
			slot = 0
		}
	}
	return slot
}

// of returns a vertex's label, which may not be set.
func (l *labels) of(position uint32) label { return l.table[l.slotOf(position)] }

// offer gives a vertex a label, unless it has one as good.
func (l *labels) offer(offered label) {
	slot := l.slotOf(offered.position())
	held := l.table[slot]
	if held.isSet() && offered.below(held) == 0 {
		return
	}
	if len(l.heap) == cap(l.heap) || !held.isSet() && len(l.used) == cap(l.used) {
		l.isFull = true
		return
	}
	if !held.isSet() {
		l.used = append(l.used, slot)
	}
	l.table[slot] = offered
	l.push(offered)
}

func (l *labels) push(added label) {
	at := len(l.heap)
	l.heap = l.heap[:at+1]
	siftUp(l.heap, at, added)
}

func siftUp(heap []label, at int, moved label) {
	for at > 0 && moved.below(heap[(at-1)/4]) == 1 {
		heap[at] = heap[(at-1)/4]
		at = (at - 1) / 4
	}
	heap[at] = moved
}

// radius returns a distance that every vertex that is not yet settled has at least.
func (l *labels) radius() float64 {
	if len(l.heap) == 0 {
		return math.Inf(1)
	}
	return l.heap[0].length()
}

// pop takes the least label from the heap, and reports whether it is still its vertex's.
func (l *labels) pop() (least label, current bool) {
	least, last := l.heap[0], l.heap[len(l.heap)-1]
	heap := l.heap[:len(l.heap)-1]
	l.heap = heap
	// The hole goes all the way down, which is where the last label most likely belongs.
	at := 0
	for first := 1; first < len(heap); first = 4*at + 1 {
		child := first
		if first+4 <= len(heap) {
			four := (*[4]label)(heap[first:])
			left, right := four[1].below(four[0]), 2+four[3].below(four[2])
			child += left + (right-left)&-four[right&3].below(four[left&3])
		} else {
			for other := first + 1; other < len(heap); other++ {
				if heap[other].below(heap[child]) == 1 {
					child = other
				}
			}
		}
		heap[at] = heap[child]
		at = child
	}
	if len(heap) > 0 {
		siftUp(heap, at, last)
	}
	return least, l.of(least.position()) == least
}

// retain drops from the heap the labels that are not wanted.
func (l *labels) retain(wanted func(label) bool) {
	all := l.heap
	l.heap = l.heap[:0]
	for _, queued := range all {
		if wanted(queued) {
			l.push(queued)
		}
	}
}
