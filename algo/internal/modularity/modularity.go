// Package modularity has the steps of a pipeline that weigh a graph, and that measure and name its
// communities. Direction and the self-loops of the store's graph are ignored.
//
// It may import engine alone.
package modularity

import (
	"errors"
	"math"

	"github.com/ooc/ooc/engine"
)

// A Measure says what the edges of a graph weigh.
type Measure struct {
	// Weights is zero if two neighbours weigh 1.
	Weights engine.Weights
	// IsRough, with no Weights, has a mutual pair weigh 2, which spares merging a vertex's two lists.
	IsRough bool
	// isContracted says that a self-loop stands for the edges inside a vertex.
	isContracted bool
	// ends is the weight at all ends of edges, or 0 if weights are counts of pairs.
	ends float64
}

// Weigh returns the Measure of the store's graph. It takes a step if that has weights.
func Weigh(g engine.Graph, weights engine.Weights) Measure {
	m := Measure{Weights: weights}
	if weights != 0 {
		m.ends = m.Communities(g, 0).Fact("ends")
	}
	if math.IsNaN(m.ends) {
		g.Fail(errors.New("the weights add up to more than a float can hold"))
	}
	return m
}

// Contracted returns the Measure of a contraction.
func (m *Measure) Contracted() Measure {
	return Measure{Weights: engine.TotalWeight, isContracted: true, ends: m.ends}
}

// Direction returns the edges whose weights add up to what two neighbours weigh.
func (m *Measure) Direction() engine.Direction {
	if m.Weights == 0 && !m.IsRough {
		return engine.Neighbors
	}
	return engine.All
}

// InUnits scales a weight so that a whole number of units is fine enough, and a float holds their sum exactly.
func (m *Measure) InUnits(weight float64) float64 {
	if m.ends == 0 {
		return weight
	}
	return weight / m.ends * 0x1p50
}

// Ends returns the weight at a vertex's ends of edges to others, and at the ends of those inside it.
// list is in the Measure's Direction.
func Ends[V, M, A any](m *Measure, v *engine.Vertex[V, M, A], list *engine.List[M]) (outside, inside float64) {
	if m.Weights == 0 {
		return float64(v.Degree(m.Direction())), 0
	}
	for list.Next() {
		for i, neighbor := range list.Neighbors {
			if neighbor != v.Position() {
				outside += list.Weights[i]
			} else if m.isContracted {
				inside = 2 * list.Weights[i]
			}
		}
	}
	return outside, inside
}

// Communities takes each vertex of g as a community, and gives it its own rank. It has the facts
// communities, modularity and ends. A graph with no weight has modularity 0.
func (m *Measure) Communities(g engine.Graph, resolution float64) engine.Outcome {
	// All but ends are in units.
	type sums struct{ ends, inside, squares float64 }
	type vertex = engine.Vertex[engine.Rank, engine.None, sums]
	return g.Run("measuring", engine.Program[engine.Rank, engine.None, sums]{
		Name: "measuring", Weights: m.Weights,
		Gather: engine.Gather[engine.Rank, engine.None, sums]{Edges: m.Direction(), List: func(v *vertex, list *engine.List[engine.None]) {
			outside, inside := Ends(m, v, list)
			volume := m.InUnits(outside + inside)
			v.Tally.ends += outside + inside
			v.Tally.inside += m.InUnits(inside)
			v.Tally.squares += float64(volume * volume)
		}},
		Apply: func(v *vertex) { v.Value = v.Rank() },
		Reduce: func(total *sums, part sums) {
			*total = sums{total.ends + part.ends, total.inside + part.inside, total.squares + part.squares}
		},
		Summary: func(step *engine.Step[sums]) []engine.Fact {
			volume := max(1, m.InUnits(step.Total.ends))
			return []engine.Fact{
				{Name: "communities", Value: float64(step.Vertices)},
				{Name: "modularity", Value: step.Total.inside/volume - float64(resolution*step.Total.squares/volume/volume)},
				{Name: "ends", Value: step.Total.ends},
			}
		},
	})
}

// Name gives each vertex of g the least id in its community, as an engine.Rank. communities is what
// Communities found on g or on a contraction of it.
func Name(g engine.Graph, communities engine.Outcome) engine.Outcome {
	return g.Run("naming", engine.Program[engine.Rank, engine.None, engine.None]{
		Name:   "naming",
		Inputs: []engine.Input[engine.Rank]{engine.From(communities, func(value *engine.Rank, community engine.Rank) { *value = community })},
		// A total starts as zero, so it has the complement of the least rank.
		Gather: engine.Gather[engine.Rank, engine.None, engine.None]{Groups: engine.Groups[engine.Rank, engine.None, engine.Rank]{
			Count: int64(communities.Fact("communities")),
			Give:  func(rank engine.Rank, community *engine.Rank) (uint32, engine.Rank) { return uint32(*community), ^rank },
			Add:   func(total *engine.Rank, part engine.Rank) { *total = max(*total, part) },
			Ask:   func(community *engine.Rank) uint32 { return uint32(*community) },
			Take: func(value *engine.Rank, notLeast engine.Rank) engine.None {
				*value = ^notLeast
				return engine.None{}
			},
		}},
		Summary: func(*engine.Step[engine.None]) []engine.Fact {
			return []engine.Fact{{Name: "communities", Value: communities.Fact("communities")}, {Name: "modularity", Value: communities.Fact("modularity")}}
		},
	})
}
