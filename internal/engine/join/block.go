// Package join counts triangles by a blocked join of adjacency lists.
//
// A vertex's lower list is its neighbours of lesser position. Hubs come first, so lower lists are
// short: about the square root of the edges at most. A triangle a < b < c is found once, where the
// lower lists of b and c meet. A block holds those of as many last vertices c as fit in memory,
// and a prober takes each middle vertex b past it. That way round, only the part of c's list that
// lies below b is read, which on a skewed graph is a quarter of the work.
//
// It may import exec and what lies below it, and no engine.
package join

import (
	"math"
	"slices"

	"github.com/ooc/ooc/bitmap"
	"github.com/ooc/ooc/internal/raw"
	"github.com/ooc/ooc/shards"
)

// lowerLists reads lower lists. It is for one goroutine.
type lowerLists struct {
	// sides has the list of side In, and of side Out if the graph is directed.
	sides []*shards.List
	below [2][]uint32
	// oneWay and mutual are the lower list: the neighbours with one edge, and those with one each way.
	oneWay, mutual []uint32
}

// newLists returns lowerLists that read through a Reader.
func newLists(reader *shards.Reader, directed bool) *lowerLists {
	l := &lowerLists{sides: []*shards.List{reader.NewList()}}
	if directed {
		l.sides = append(l.sides, reader.NewList())
	}
	return l
}

// between yields, a piece at a time, a vertex's neighbours on one side from lo up to hi.
func (l *lowerLists) between(side int, vertex, lo, hi uint32, yield func(piece []uint32)) {
	list := l.sides[side]
	for list.Open(shards.Side(side), vertex); list.Next(); {
		piece := list.Neighbors
		start, _ := slices.BinarySearch(piece, lo)
		end, _ := slices.BinarySearch(piece, hi)
		if start < end {
			yield(piece[start:end])
		}
		if end < len(piece) {
			return
		}
	}
}

// reaches reports whether a vertex has a neighbour from lo up to hi.
func (l *lowerLists) reaches(vertex, lo, hi uint32) (found bool) {
	for side := 0; side < len(l.sides) && !found; side++ {
		l.between(side, vertex, lo, hi, func([]uint32) { found = true })
	}
	return found
}

// read fills in oneWay and mutual, each in order, and returns the length of the lower list.
func (l *lowerLists) read(vertex uint32) int {
	for side := range l.sides {
		l.below[side] = l.below[side][:0]
		l.between(side, vertex, 0, vertex, func(piece []uint32) { l.below[side] = append(l.below[side], piece...) })
	}
	if len(l.sides) == 1 {
		l.mutual = l.below[shards.In]
	} else {
		l.merge(l.below[shards.In], l.below[shards.Out])
	}
	return len(l.oneWay) + len(l.mutual)
}

func (l *lowerLists) merge(in, out []uint32) {
	most := len(in) + len(out)
	oneWay, mutual := slices.Grow(l.oneWay[:0], most)[:most], slices.Grow(l.mutual[:0], most)[:most]
	i, o, singles, doubles := 0, 0, 0, 0
	for i < len(in) && o < len(out) {
		a, b := in[i], out[o]
		if a == b {
			mutual[doubles] = a
			doubles++
		} else {
			oneWay[singles] = min(a, b)
			singles++
		}
		i, o = i+bitmap.Bit(a <= b), o+bitmap.Bit(b <= a)
	}
	l.oneWay, l.mutual = append(append(oneWay[:singles], in[i:]...), out[o:]...), mutual[:doubles]
}

// A block holds the lower lists of the vertices from Lo up to Hi.
type block struct {
	Lo, Hi uint32
	// Least is the least position in any of its lists, or math.MaxUint32 if they are empty.
	Least uint32

	// words has two bounds for each vertex from the front, and their lists from the back.
	words []uint32
}

// blockBytes returns the room in which a block holds a whole graph.
func blockBytes(graph *shards.Graph) int64 { return 4 * (2*int64(graph.Vertices) + graph.Edges + 1) }

// newBlock returns an empty block in space, which starts at a position.
func newBlock(space []byte, lo uint32) *block {
	b := &block{Lo: lo, Hi: lo, Least: math.MaxUint32, words: raw.View[uint32](space, int(min(int64(len(space)/4), math.MaxUint32)))}
	b.words[0] = uint32(len(b.words))
	return b
}

// Add adds the vertex at Hi, and reports whether there was room.
func (b *block) Add(lists *lowerLists) bool {
	var oneWay, mutual []uint32
	if lists.read(b.Hi) >= 2 { // otherwise no triangle ends here
		oneWay, mutual = lists.oneWay, lists.mutual
	}
	at := 2 * int(b.Hi-b.Lo)
	end := int(b.words[at])
	middle := end - len(oneWay)
	start := middle - len(mutual)
	if start < at+3 {
		return false
	}
	copy(b.words[middle:], oneWay)
	copy(b.words[start:], mutual)
	b.words[at+1], b.words[at+2] = uint32(middle), uint32(start)
	b.Hi++
	if start < end {
		b.Least = min(b.Least, b.words[start], b.words[min(middle, end-1)])
	}
	return true
}

func (b *block) lower(vertex uint32) (oneWay, mutual []uint32) {
	bounds := b.words[2*int(vertex-b.Lo):][:3]
	return b.words[bounds[1]:bounds[0]], b.words[bounds[2]:bounds[1]]
}

// fetch reads the starts of some lists into the processor's cache, and returns a meaningless sum.
// Together these reads take little longer than one of them would in its turn.
func (b *block) fetch(vertices []uint32) (sum uint32) {
	const line = 16
	words, last := b.words, len(b.words)-1
	for _, vertex := range vertices {
		sum += words[2*int(vertex-b.Lo)+1]
	}
	for _, vertex := range vertices {
		oneWay, mutual := int(words[2*int(vertex-b.Lo)+1]), int(words[2*int(vertex-b.Lo)+2])
		sum += words[min(mutual, last)] + words[min(oneWay, last)] + words[min(oneWay+line, last)] + words[min(oneWay+2*line, last)]
	}
	return sum
}
