// Package walk reads a vertex's edges in a direction, from one adjacency list or from two.
//
// It may import shards and bitmap, and no other part of the engine.
package walk

import (
	"slices"

	"github.com/ooc/ooc/bitmap"
	"github.com/ooc/ooc/shards"
)

// A Direction picks some of a vertex's edges: see engine.Direction. The zero Direction picks none.
type Direction uint8

// The directions.
const (
	In Direction = iota + 1
	Out
	All
	Neighbors
)

var bothSides = []shards.Side{shards.In, shards.Out}

// Sides returns the sides whose lists hold a direction's edges. They must not be changed.
func (d Direction) Sides(directed bool) []shards.Side {
	switch {
	case !directed || d == In:
		return bothSides[:1]
	case d == Out:
		return bothSides[1:]
	}
	return bothSides
}

// Reversed returns the direction in which the neighbours see the same edges.
func (d Direction) Reversed() Direction {
	if d == In || d == Out {
		return In + Out - d
	}
	return d
}

// A Walker is one worker's access to edges by vertex.
type Walker struct {
	graph  *shards.Graph
	reader *shards.Reader
	rule   *shards.Rule
	// walks is a stack, since a program may walk edges in the middle of a walk.
	walks []*Walk
	depth int

	// batch is for Batches, and counted for Count.
	batch   *Batch
	counted *ReadAhead
}

// New returns a Walker. rule picks the weight of a repeated edge, and is nil if none is read.
func New(graph *shards.Graph, reader *shards.Reader, rule *shards.Rule) *Walker {
	return &Walker{graph: graph, reader: reader, rule: rule}
}

// Twin returns a Walker like w, whose walks need not nest with those of w.
func (w *Walker) Twin() *Walker { return New(w.graph, w.reader, w.rule) }

// HasWeights reports whether the Walker has a rule.
func (w *Walker) HasWeights() bool { return w.rule != nil }

// MustHaveWeights panics, as a program's own mistake, unless the Walker has a rule.
func (w *Walker) MustHaveWeights() {
	if w.rule == nil {
		panic("the program reads a weight, but Program.Weights is not set")
	}
}

// Depth returns the number of open walks.
func (w *Walker) Depth() int { return w.depth }

// Open starts a walk, which lasts until Close.
func (w *Walker) Open(vertex uint32, direction Direction) *Walk {
	if w.depth == len(w.walks) {
		w.walks = append(w.walks, &Walk{walker: w, lists: [2]*shards.List{w.reader.NewList(), w.reader.NewList()}})
	}
	k := w.walks[w.depth]
	w.depth++
	sides := direction.Sides(w.graph.Directed)
	k.vertex = vertex
	k.Side, k.last = sides[0], sides[len(sides)-1]
	for _, side := range sides {
		k.lists[side].Open(side, vertex)
	}
	k.skipped = nil
	k.distinct = direction == Neighbors
	if k.distinct {
		k.unmerged = [2][]uint32{}
	}
	return k
}

// OpenWithout is Open for a walk that leaves out the neighbours in a set, and has no weights or origins.
func (w *Walker) OpenWithout(vertex uint32, direction Direction, skipped bitmap.Dense) *Walk {
	k := w.Open(vertex, direction)
	k.skipped = skipped
	return k
}

// Close ends the walk that was opened last.
func (w *Walker) Close() { w.depth-- }

// Count returns the number of a vertex's edges in a direction.
func (w *Walker) Count(vertex uint32, direction Direction) (count int) {
	if direction != Neighbors {
		for _, side := range direction.Sides(w.graph.Directed) {
			count += int(w.reader.Degree(side, vertex))
		}
		return count
	}
	if w.counted == nil {
		w.counted = w.NewReadAhead(BatchEdges, false)
	}
	if from, to, _, isShort := w.counted.Find(vertex, direction); isShort {
		return int(to - from)
	}
	for edges := w.Open(vertex, direction); edges.Next(); {
		count += len(edges.Neighbors)
	}
	w.Close()
	return count
}

// A Walk yields one vertex's edges in some Direction, a piece at a time.
type Walk struct {
	// Neighbors is the piece that Next found. It must not be changed.
	Neighbors []uint32
	// Side is the list that the piece is from. It is In throughout a walk over Neighbors.
	Side shards.Side

	walker  *Walker
	lists   [2]*shards.List
	vertex  uint32
	last    shards.Side
	weights []float64
	// skipped, if not nil, holds the neighbours to leave out. kept has the rest of each list's piece.
	skipped bitmap.Dense
	kept    [2][]uint32

	// In a walk over Neighbors, a piece is merged from what is left of both lists' pieces.
	distinct bool
	unmerged [2][]uint32
	merged   []uint32
	// before is unmerged as it was before the merge. origins is made from it on demand, and gives
	// index<<1 | side for each entry.
	before        [2][]uint32
	origins       []uint16
	mergedWeights []float64
}

// Next moves to the next piece, which is never empty, and reports whether there is one.
func (k *Walk) Next() bool {
	k.weights = k.weights[:0]
	if k.distinct {
		return k.nextMerged()
	}
	k.Neighbors = k.nextOf(k.Side)
	if len(k.Neighbors) == 0 && k.Side != k.last {
		k.Side++
		k.Neighbors = k.nextOf(k.Side)
	}
	return len(k.Neighbors) > 0
}

// nextOf returns the next piece of one list, or nil at its end.
func (k *Walk) nextOf(side shards.Side) []uint32 {
	for list := k.lists[side]; list.Next(); {
		if k.skipped == nil {
			return list.Neighbors
		}
		k.kept[side] = k.skipped.AppendAbsent(k.kept[side][:0], list.Neighbors)
		if len(k.kept[side]) > 0 {
			return k.kept[side]
		}
	}
	return nil
}

// nextMerged merges the lists' current pieces until one of them runs out.
func (k *Walk) nextMerged() bool {
	for side := shards.In; side <= k.last; side++ {
		if len(k.unmerged[side]) == 0 {
			k.unmerged[side] = k.nextOf(side)
		}
	}
	k.before = k.unmerged
	k.origins = k.origins[:0]
	in, out := k.unmerged[shards.In], k.unmerged[shards.Out]
	switch {
	case len(in)+len(out) == 0:
		return false
	case len(out) == 0:
		k.Neighbors, k.unmerged[shards.In] = in, nil
	case len(in) == 0:
		k.Neighbors, k.unmerged[shards.Out] = out, nil
	default:
		k.mergeBoth(in, out)
	}
	k.dropLoop()
	return len(k.Neighbors) > 0 || k.nextMerged()
}

func (k *Walk) mergeBoth(in, out []uint32) {
	k.merged = slices.Grow(k.merged[:0], len(in)+len(out))
	merged := k.merged[:len(in)+len(out)]
	i, o, count := 0, 0, 0
	for ; i < len(in) && o < len(out); count++ {
		a, b := in[i], out[o]
		merged[count] = min(a, b)
		i += bitmap.Bit(a <= b)
		o += bitmap.Bit(b <= a)
	}
	k.Neighbors = merged[:count]
	k.unmerged = [2][]uint32{in[i:], out[o:]}
}

// dropLoop takes the vertex itself out of the piece.
func (k *Walk) dropLoop() {
	piece := k.Neighbors
	if k.vertex < piece[0] || k.vertex > piece[len(piece)-1] {
		return
	}
	if at, isLoop := slices.BinarySearch(piece, k.vertex); isLoop {
		k.merged = append(append(k.merged[:0], piece[:at]...), piece[at+1:]...)
		k.Neighbors = k.merged
	}
}

// findOrigins notes which list each entry of a merged piece came from.
func (k *Walk) findOrigins() {
	var next [2]int
	for _, neighbor := range k.Neighbors {
		var has [2]bool
		for side, piece := range k.before {
			for next[side] < len(piece) && piece[next[side]] < neighbor {
				next[side]++
			}
			has[side] = next[side] < len(piece) && piece[next[side]] == neighbor
		}
		// Of a mutual pair, both ends pick the edge from the lesser position.
		side := shards.Out
		if has[shards.In] && (!has[shards.Out] || neighbor < k.vertex) {
			side = shards.In
		}
		index := len(k.lists[side].Neighbors) - len(k.before[side]) + next[side]
		k.origins = append(k.origins, uint16(index<<1|int(side)))
	}
}

// Origin returns the list that an entry of the piece came from, and its index in that list's piece.
func (k *Walk) Origin(i int) (shards.Side, int) {
	if !k.distinct {
		return k.Side, i
	}
	if len(k.origins) == 0 {
		k.findOrigins()
	}
	return shards.Side(k.origins[i] & 1), int(k.origins[i] >> 1)
}

// Slot returns the place in an edge column of an entry of the piece. search is a spare List.
func (k *Walk) Slot(i int, search *shards.List) int64 {
	side, index := k.Origin(i)
	return k.lists[side].Slot(index, search)
}

// OwnSlot returns the place of an entry of the piece among those of all lists.
func (k *Walk) OwnSlot(i int) int64 {
	side, index := k.Origin(i)
	return k.lists[side].OwnSlot(index)
}

// Vertex returns the vertex whose edges these are.
func (k *Walk) Vertex() uint32 { return k.vertex }

// Weights returns the weights of the piece.
func (k *Walk) Weights() []float64 {
	if len(k.weights) > 0 {
		return k.weights
	}
	k.walker.MustHaveWeights()
	if !k.distinct {
		k.weights = k.lists[k.Side].Weights(*k.walker.rule)
		return k.weights
	}
	var bySide [2][]float64
	k.mergedWeights = k.mergedWeights[:0]
	for i := range k.Neighbors {
		side, index := k.Origin(i)
		if bySide[side] == nil {
			bySide[side] = k.lists[side].Weights(*k.walker.rule)
		}
		k.mergedWeights = append(k.mergedWeights, bySide[side][index])
	}
	k.weights = k.mergedWeights
	return k.weights
}
