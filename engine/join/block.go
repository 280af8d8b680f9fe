// Package join counts triangles by a blocked join of adjacency lists.
//
// A vertex's lower list is its neighbours of lesser position. Hubs come first, so lower lists are
// short: about the square root of the edges at most. A triangle a < b < c is found once, where the
// lower lists of b and c meet. A [Block] holds those of as many middle vertices b as fit in memory,
// and a [Prober] takes each last vertex c past it.
package join

import (
	"math"
	"slices"

	"github.com/ooc/ooc/internal/raw"
	"github.com/ooc/ooc/shards"
)

// Lists reads lower lists. It is for one goroutine.
type Lists struct {
	list     *shards.List
	directed bool
	sides    [2][]uint32
	// oneWay and mutual are the lower list: the neighbours with one edge, and those with one each way.
	oneWay, mutual []uint32
}

// NewLists returns Lists that read through a Reader.
func NewLists(reader *shards.Reader, directed bool) *Lists {
	return &Lists{list: reader.NewList(), directed: directed}
}

// read collects each side's neighbours of a vertex that lie below a position, and returns the
// greatest of them. With toEnd, it reads on and returns the greatest neighbour of all.
func (l *Lists) read(vertex, below uint32, toEnd bool) (greatest uint32) {
	for side := range shards.Side(1 + oneIf(l.directed)) {
		kept := l.sides[side][:0]
		for l.list.Open(side, vertex); l.list.Next(); {
			piece := l.list.Neighbors
			last := piece[len(piece)-1]
			if last >= below {
				end, _ := slices.BinarySearch(piece, below)
				piece = piece[:end]
			}
			if kept = append(kept, piece...); toEnd {
				greatest = max(greatest, last)
			} else if last >= below {
				break
			}
		}
		if l.sides[side] = kept; len(kept) > 0 {
			greatest = max(greatest, kept[len(kept)-1])
		}
	}
	return greatest
}

// split makes oneWay and mutual from what read collected.
func (l *Lists) split() {
	in, out := l.sides[shards.In], l.sides[shards.Out]
	if !l.directed {
		l.mutual = in
		return
	}
	most := len(in) + len(out)
	oneWay, mutual := slices.Grow(l.oneWay[:0], most)[:most], slices.Grow(l.mutual[:0], most)[:most]
	i, o, singles, doubles := 0, 0, 0, 0
	for i < len(in) && o < len(out) {
		a, b := in[i], out[o]
		oneWay[singles], mutual[doubles] = min(a, b), a
		singles, doubles = singles+oneIf(a != b), doubles+oneIf(a == b)
		i, o = i+oneIf(a <= b), o+oneIf(b <= a)
	}
	l.oneWay, l.mutual = append(append(oneWay[:singles], in[i:]...), out[o:]...), mutual[:doubles]
}

// oneIf compiles to no branch.
func oneIf(condition bool) int {
	if condition {
		return 1
	}
	return 0
}

// A Block holds the lower lists of the vertices from Lo up to Hi.
type Block struct {
	Lo, Hi uint32
	// Reach is the greatest position that can make a triangle with the Block, or 0 if none can.
	Reach uint32

	// words has two bounds for each vertex from the front, and their lists from the back.
	words []uint32
}

// BlockBytes returns the room in which a Block holds a whole graph.
func BlockBytes(graph *shards.Graph) int64 { return 4 * (2*int64(graph.Vertices) + graph.Edges + 1) }

// NewBlock returns an empty Block in space, which starts at a position.
func NewBlock(space []byte, lo uint32) *Block {
	b := &Block{Lo: lo, Hi: lo, words: raw.View[uint32](space, int(min(int64(len(space)/4), math.MaxUint32)))}
	b.words[0] = uint32(len(b.words))
	return b
}

// Add adds the vertex at Hi, and reports whether there was room.
func (b *Block) Add(lists *Lists) bool {
	var oneWay, mutual []uint32
	greatest := lists.read(b.Hi, b.Hi, true)
	if greatest > b.Hi { // otherwise it is in the middle of no triangle
		lists.split()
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
	if b.Hi++; start < end {
		b.Reach = max(b.Reach, greatest)
	}
	return true
}

func (b *Block) lower(vertex uint32) (oneWay, mutual []uint32) {
	bounds := b.words[2*int(vertex-b.Lo):][:3]
	return b.words[bounds[1]:bounds[0]], b.words[bounds[2]:bounds[1]]
}
