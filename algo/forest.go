package algo

import (
	"cmp"
	"fmt"

	"github.com/ooc/ooc/engine"
)

// A ForestEdge is a row of [Forest]. Source has the lesser id. A vertex whose Source and Target are
// equal holds no edge.
type ForestEdge struct {
	Source, Target engine.Rank
	Weight         float64
}

// Forest finds a spanning forest of least weight, or with maximum of greatest. Its rows are edges,
// with one [ForestEdge] in some of the vertices. Direction is ignored, and two neighbours weigh the
// least, or greatest, of all edges between them. Ties go to the least ids, so there is one answer.
//
// This is Borůvka's method. In each round every tree takes the best edge that leaves it, and its root
// comes to point at the root of the other tree. Pointer jumping then finds the new roots.
func Forest(maximum bool) engine.Job {
	weights, sign := engine.LeastWeight, 1.0
	if maximum {
		weights, sign = engine.GreatestWeight, -1
	}
	return engine.Pipeline[ForestEdge]{
		Name: "forest", Version: 2, TrustVersion: true, Params: fmt.Sprintf("maximum=%v", maximum),
		Output: engine.Output{Edges: true}, Weights: weights,
		Steps: func(g engine.Graph) engine.Outcome {
			return g.Run("listing", listEdges(g.Run("joining trees", boruvka(weights, sign)), sign))
		},
	}
}

// A sapling is a vertex of the growing forest.
type sapling struct {
	// Root is that of its tree or, while trees are joined, a vertex nearer to that root.
	Root, rank engine.Rank
	// weight and neighbor are of its best edge out of the tree. With none, neighbor is its own rank.
	weight   float64
	neighbor engine.Rank
	// next is the root beyond that edge or, while trees are joined, the vertex that Root points at.
	next engine.Rank
	// taken is the edge by which it joined another tree, when it was a root.
	taken ForestEdge
}

// A bridge is an edge into the tree of a root. The zero bridge is none. The least weight is best.
type bridge struct {
	weight               float64
	source, target, root engine.Rank
}

func (b *bridge) exists() bool { return b.target > 0 }

func (b *bridge) improve(other bridge) {
	if !b.exists() || other.weight < b.weight ||
		other.weight == b.weight && cmp.Or(cmp.Compare(other.source, b.source), cmp.Compare(other.target, b.target)) < 0 {
		*b = other
	}
}

// A treeMark is what a vertex's neighbours know of it.
type treeMark struct{ root, rank engine.Rank }

func (s *sapling) mark() treeMark { return treeMark{s.Root, s.rank} }

// isRooted reports, while trees are joined, whether Root is the root of the joined tree.
func (s *sapling) isRooted() bool { return s.Root == s.next }

// boruvka multiplies weights by sign. Its aggregate counts the vertices that have cause to go on.
func boruvka(weights engine.Weights, sign float64) engine.Job {
	const searching, hooking, jumping = 0, 1, 2
	type vertex = engine.Vertex[sapling, treeMark, int64]
	type gather = engine.Gather[sapling, treeMark, int64]
	search := func(v *vertex, list *engine.List[treeMark]) {
		s := &v.Value
		if v.Superstep() > 1 && s.neighbor == s.rank { // its neighbours are in its tree for good
			return
		}
		s.neighbor = s.rank
		for list.Next() {
			for i, other := range list.Values {
				weight := sign * list.Weights[i]
				if other.root != s.Root && (s.neighbor == s.rank || weight < s.weight || weight == s.weight && other.rank < s.neighbor) {
					s.weight, s.neighbor, s.next = weight, other.rank, other.root
				}
			}
		}
		if s.neighbor != s.rank {
			*v.Tally++
		}
	}
	return engine.Program[sapling, treeMark, int64]{
		Name: "boruvka", Weights: weights,
		Init: func(v *vertex) {
			v.Value = sapling{Root: v.Rank(), rank: v.Rank()}
			v.Emit(v.Value.mark())
		},
		Gather: gather{Edges: engine.All, List: search},
		Phases: []engine.Phase[sapling, treeMark, int64]{
			hooking - 1: {Gather: gather{Groups: hookTrees()}},
			jumping - 1: {Gather: gather{Groups: jumpToRoots()}, ApplyPage: countUnrooted},
		},
		Reduce: func(total *int64, part int64) { *total += part },
		Between: func(step *engine.Step[int64]) {
			switch {
			case step.Phase == searching && step.Total > 0:
				step.Phase = hooking
				step.Change = float64(step.Total)
			case step.Phase == searching && step.Number > 0:
				return
			case step.Phase == hooking:
				step.Phase = jumping
			case step.Total == 0:
				step.Phase = searching
			}
			step.WakeAll()
		},
	}
}

// hookTrees points each tree at the one beyond its best edge, which its root takes.
func hookTrees() engine.Groups[sapling, treeMark, bridge] {
	return engine.Groups[sapling, treeMark, bridge]{
		Give: func(_ engine.Rank, s *sapling) (uint32, bridge) {
			if s.neighbor == s.rank {
				return engine.NoGroup, bridge{}
			}
			return uint32(s.Root), bridge{s.weight, min(s.rank, s.neighbor), max(s.rank, s.neighbor), s.next}
		},
		Add: (*bridge).improve,
		Ask: func(s *sapling) uint32 { return uint32(s.Root) },
		Take: func(s *sapling, best bridge) treeMark {
			s.next = s.Root
			if best.exists() {
				s.next = best.root
			}
			if best.exists() && s.Root == s.rank {
				s.taken = ForestEdge{best.source, best.target, best.weight}
			}
			return s.mark()
		},
	}
}

// jumpToRoots is a step of pointer jumping. Two trees that took the same edge point at each other,
// and the root with the lesser id stays one.
func jumpToRoots() engine.Groups[sapling, treeMark, engine.Rank] {
	return engine.Groups[sapling, treeMark, engine.Rank]{
		Give: func(rank engine.Rank, s *sapling) (uint32, engine.Rank) { return uint32(rank), s.next },
		Add:  func(parent *engine.Rank, given engine.Rank) { *parent = given },
		Ask: func(s *sapling) uint32 {
			if s.isRooted() {
				return engine.NoGroup
			}
			return uint32(s.next)
		},
		Take: func(s *sapling, beyond engine.Rank) treeMark {
			if s.isRooted() || beyond == s.Root {
				s.next = min(s.Root, s.next)
				beyond = s.next
			}
			s.Root, s.next = s.next, beyond
			if s.isRooted() && s.Root == s.rank {
				s.taken = ForestEdge{}
			}
			return s.mark()
		},
	}
}

func countUnrooted(page *engine.Page[sapling, treeMark, int64]) {
	for i := range page.Values {
		if !page.Values[i].isRooted() {
			*page.Tally++
		}
	}
}

// listEdges keeps only the edges that were taken.
func listEdges(grown engine.Outcome, sign float64) engine.Job {
	type sums struct{ edges, weight float64 }
	return engine.Program[ForestEdge, engine.None, sums]{
		Name:   "edges",
		Inputs: []engine.Input[ForestEdge]{engine.From(grown, func(edge *ForestEdge, s sapling) { *edge = s.taken })},
		Apply: func(v *engine.Vertex[ForestEdge, engine.None, sums]) {
			if v.Value.Source != v.Value.Target {
				v.Value.Weight *= sign
				v.Tally.edges++
				v.Tally.weight += v.Value.Weight
			}
		},
		Reduce: func(total *sums, part sums) { *total = sums{total.edges + part.edges, total.weight + part.weight} },
		Summary: func(step *engine.Step[sums]) []engine.Fact {
			return []engine.Fact{
				{Name: "trees", Value: float64(step.Vertices) - step.Total.edges},
				{Name: "edges", Value: step.Total.edges}, {Name: "weight", Value: step.Total.weight},
			}
		},
	}
}
