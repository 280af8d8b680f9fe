// Package modularity has the steps of a pipeline that weigh a graph, and that name and measure its
// communities. Direction and self-loops are ignored. With the zero engine.Weights, two neighbours weigh 1.
//
// It may import engine alone.
package modularity

import "github.com/ooc/ooc/engine"

// Direction returns the edges whose weights add up to what two neighbours weigh.
func Direction(weights engine.Weights) engine.Direction {
	if weights == 0 {
		return engine.Neighbors
	}
	return engine.All
}

func add(total *float64, part float64) { *total += part }

// Strengths gives each vertex the weight of its edges, as a float64. The fact ends is the sum of those.
func Strengths(weights engine.Weights) engine.Job {
	type vertex = engine.Vertex[float64, engine.None, float64]
	return engine.Program[float64, engine.None, float64]{
		Name: "strengths", Weights: weights, Reduce: add,
		Apply: func(v *vertex) {
			if weights == 0 {
				v.Value = float64(v.Degree(engine.Neighbors))
			} else {
				for e := range v.Edges(engine.All) {
					if e.Neighbor != v.Position() {
						v.Value += e.Weight()
					}
				}
			}
			*v.Tally += v.Value
		},
		Summary: func(step *engine.Step[float64]) []engine.Fact {
			return []engine.Fact{{Name: "ends", Value: step.Total}}
		},
	}
}

// Measure gives each vertex of g the least id in its community, as an engine.Rank, with the facts
// communities and modularity. The one column of communities is a Position named group, on g or on a
// contraction of it. A graph with no weight has modularity 0.
func Measure(g engine.Graph, weights engine.Weights, resolution float64, strengths, communities engine.Outcome) engine.Outcome {
	ends := strengths.Fact("ends")
	if ends == 0 {
		ends = 1
	}
	named := g.Run("naming", naming(ends, strengths, communities))
	type vertex = engine.Vertex[engine.Rank, engine.Rank, float64]
	return g.Run("measuring", engine.Program[engine.Rank, engine.Rank, float64]{
		Name: "measuring", Weights: weights, Reduce: add,
		Inputs: []engine.Input[engine.Rank]{engine.From(named, func(least *engine.Rank, m member) { *least = m.Least })},
		Init:   func(v *vertex) { v.Emit(v.Value) },
		Gather: engine.Gather[engine.Rank, engine.Rank, float64]{Edges: Direction(weights), List: func(v *vertex, list *engine.List[engine.Rank]) {
			*v.Tally += weightInside(list, v.Position(), v.Value)
		}},
		ApplyPage: func(*engine.Page[engine.Rank, engine.Rank, float64]) {},
		Summary: func(step *engine.Step[float64]) []engine.Fact {
			return []engine.Fact{
				{Name: "communities", Value: named.Fact("communities")},
				{Name: "modularity", Value: step.Total/ends - resolution*named.Fact("squares")},
			}
		},
	})
}

func weightInside(list *engine.List[engine.Rank], vertex engine.Position, community engine.Rank) (weight float64) {
	for list.Next() {
		for i, other := range list.Values {
			switch {
			case other != community || list.Neighbors[i] == vertex:
			case list.Weights == nil:
				weight++
			default:
				weight += list.Weights[i]
			}
		}
	}
	return weight
}

// A member starts with its own rank and volume. It ends with the least rank in its community and,
// if that is its own, with the community's volume. The others have a volume of -1.
type member struct {
	Least     engine.Rank
	community engine.Position
	volume    float64
}

// naming has the facts communities, and squares: the sum of the squares of their volumes.
func naming(ends float64, strengths, communities engine.Outcome) engine.Job {
	// A total starts as zero, so it has the complement of the least rank.
	type total struct {
		notLeast engine.Rank
		volume   float64
	}
	type sums struct{ communities, squares float64 }
	type vertex = engine.Vertex[member, engine.None, sums]
	return engine.Program[member, engine.None, sums]{
		Name: "naming",
		Inputs: []engine.Input[member]{
			engine.From(strengths, func(m *member, strength float64) { m.volume = strength / ends }),
			engine.From(communities, func(m *member, in struct{ Group engine.Position }) { m.community = in.Group }),
		},
		Init: func(v *vertex) { v.Value.Least = v.Rank() },
		Gather: engine.Gather[member, engine.None, sums]{Groups: engine.Groups[member, engine.None, total]{
			Give: func(m *member) (uint32, total) { return uint32(m.community), total{^m.Least, m.volume} },
			Add:  func(sum *total, part total) { *sum = total{max(sum.notLeast, part.notLeast), sum.volume + part.volume} },
			Ask:  func(m *member) uint32 { return uint32(m.community) },
			Take: func(m *member, sum total) engine.None {
				m.volume = -1
				if m.Least == ^sum.notLeast {
					m.volume = sum.volume
				}
				m.Least = ^sum.notLeast
				return engine.None{}
			},
		}},
		Apply: func(v *vertex) {
			if volume := v.Value.volume; volume >= 0 {
				v.Tally.communities++
				v.Tally.squares += volume * volume
			}
		},
		Reduce: func(sum *sums, part sums) {
			*sum = sums{sum.communities + part.communities, sum.squares + part.squares}
		},
		Summary: func(step *engine.Step[sums]) []engine.Fact {
			return []engine.Fact{{Name: "communities", Value: step.Total.communities}, {Name: "squares", Value: step.Total.squares}}
		},
	}
}
