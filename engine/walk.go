package engine

import (
	"slices"

	"github.com/ooc/ooc/internal/paged"
	"github.com/ooc/ooc/shards"
)

// A walker is one worker's access to edges by vertex.
type walker struct {
	graph  *shards.Graph
	reader *shards.Reader
	rule   *shards.Rule // nil if the program reads no weights
	// walks is a stack, since a program may walk edges in the middle of a walk.
	walks []*walk
	depth int

	declared   EdgeColumn
	edgeData   *paged.Cursor
	search     *shards.List
	guard      *guard
	scattering *Edge // the edge that Scatter.Func is running on
	updating   bool  // inside EdgeData.Update
}

// A walk yields one vertex's edges in some Direction, a piece at a time.
type walk struct {
	// neighbors is the piece that next found.
	neighbors []uint32

	walker       *walker
	lists        [2]*shards.List
	vertex       uint32
	side, last   shards.Side
	pieceWeights []float64
	edge         Edge

	// For Neighbors, a piece is merged from both lists. origins gives each entry's index<<1 | side.
	distinct      bool
	unmerged      [2][]uint32
	merged        []uint32
	origins       []uint16
	mergedWeights []float64
}

// sides returns the first and the last side whose lists hold a direction's edges.
func (d Direction) sides(directed bool) (first, last shards.Side) {
	switch {
	case !directed || d == In:
		return shards.In, shards.In
	case d == Out:
		return shards.Out, shards.Out
	}
	return shards.In, shards.Out
}

func (w *walker) mustHaveWeights() {
	if w.rule == nil {
		panic("the program reads a weight, but Program.Weights is not set")
	}
}

// open starts a walk, which lasts until close.
func (w *walker) open(vertex uint32, direction Direction) *walk {
	if w.depth == len(w.walks) {
		w.walks = append(w.walks, &walk{walker: w, lists: [2]*shards.List{w.reader.NewList(), w.reader.NewList()}})
	}
	k := w.walks[w.depth]
	w.depth++
	k.vertex, k.distinct = vertex, direction == Neighbors
	k.side, k.last = direction.sides(w.graph.Directed)
	for side := k.side; side <= k.last; side++ {
		k.lists[side].Open(side, vertex)
	}
	if k.distinct {
		k.unmerged = [2][]uint32{}
	}
	return k
}

func (w *walker) close() { w.depth-- }

func (w *walker) each(vertex uint32, direction Direction, yield func(*Edge) bool) {
	k := w.open(vertex, direction)
	defer w.close()
	for k.edge.walk = k; k.next(); {
		for i, neighbor := range k.neighbors {
			if k.edge.Neighbor, k.edge.index = Position(neighbor), i; !yield(&k.edge) {
				return
			}
		}
	}
}

func (k *walk) next() bool {
	k.pieceWeights = k.pieceWeights[:0]
	if k.distinct {
		return k.nextMerged()
	}
	for !k.lists[k.side].Next() {
		if k.side == k.last {
			return false
		}
		k.side++
	}
	k.neighbors = k.lists[k.side].Neighbors
	return true
}

// nextMerged merges the lists' current pieces until one of them runs out.
func (k *walk) nextMerged() bool {
	for side := shards.In; side <= k.last; side++ {
		if len(k.unmerged[side]) == 0 && k.lists[side].Next() {
			k.unmerged[side] = k.lists[side].Neighbors
		}
	}
	in, out := k.unmerged[shards.In], k.unmerged[shards.Out]
	if len(in)+len(out) == 0 {
		return false
	}
	k.merged, k.origins = slices.Grow(k.merged[:0], len(in)+len(out)), slices.Grow(k.origins[:0], len(in)+len(out))
	switch {
	case len(out) == 0:
		k.takeRest(shards.In)
	case len(in) == 0:
		k.takeRest(shards.Out)
	default:
		k.mergeBoth(in, out)
	}
	if at, isLoop := slices.BinarySearch(k.merged, k.vertex); isLoop {
		k.merged, k.origins = slices.Delete(k.merged, at, at+1), slices.Delete(k.origins, at, at+1)
	}
	k.neighbors = k.merged
	return len(k.merged) > 0 || k.nextMerged()
}

// nextOrigin returns the origin of a side's first unmerged entry.
func (k *walk) nextOrigin(side shards.Side) int {
	return (len(k.lists[side].Neighbors)-len(k.unmerged[side]))<<1 | int(side)
}

func (k *walk) takeRest(side shards.Side) {
	k.merged = append(k.merged, k.unmerged[side]...)
	origins, first := k.origins[:len(k.merged)], k.nextOrigin(side)
	for i := range origins {
		origins[i] = uint16(first + 2*i)
	}
	k.origins, k.unmerged[side] = origins, nil
}

func (k *walk) mergeBoth(in, out []uint32) {
	merged, origins := k.merged[:len(in)+len(out)], k.origins[:len(in)+len(out)]
	firstIn, firstOut := k.nextOrigin(shards.In), k.nextOrigin(shards.Out)
	i, o, count := 0, 0, 0
	for ; i < len(in) && o < len(out); count++ {
		a, b, origin := in[i], out[o], firstOut+2*o
		if a < b || a == b && a < k.vertex { // of a mutual pair, both ends pick the edge from the lesser
			origin = firstIn + 2*i
		}
		merged[count], origins[count] = min(a, b), uint16(origin)
		i, o = i+oneIf(a <= b), o+oneIf(b <= a)
	}
	k.merged, k.origins, k.unmerged = merged[:count], origins[:count], [2][]uint32{in[i:], out[o:]}
}

// oneIf compiles to no branch, which matters where a comparison is a coin toss.
func oneIf(condition bool) int {
	if condition {
		return 1
	}
	return 0
}

// origin returns the list that an entry of the piece came from, and its index in that list's piece.
func (k *walk) origin(i int) (shards.Side, int) {
	if k.distinct {
		return shards.Side(k.origins[i] & 1), int(k.origins[i] >> 1)
	}
	return k.side, i
}

// weights returns the weights of the piece.
func (k *walk) weights() []float64 {
	if len(k.pieceWeights) > 0 {
		return k.pieceWeights
	}
	k.walker.mustHaveWeights()
	if !k.distinct {
		k.pieceWeights = k.lists[k.side].Weights(*k.walker.rule)
		return k.pieceWeights
	}
	var bySide [2][]float64
	k.mergedWeights = k.mergedWeights[:0]
	for i := range k.neighbors {
		side, index := k.origin(i)
		if bySide[side] == nil {
			bySide[side] = k.lists[side].Weights(*k.walker.rule)
		}
		k.mergedWeights = append(k.mergedWeights, bySide[side][index])
	}
	k.pieceWeights = k.mergedWeights
	return k.pieceWeights
}
