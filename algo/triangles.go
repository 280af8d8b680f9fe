package algo

import "github.com/ooc/ooc/engine"

// Triangles gives each vertex the number of triangles through it, as a uint64. Direction is ignored.
func Triangles() engine.Job {
	return engine.Program[uint64, uint64, uint64]{
		Name: "triangles", Version: 1, TrustVersion: true,
		Output: engine.Output{Name: "triangles"},
		Gather: engine.Gather[uint64, uint64, uint64]{Triangles: func(t engine.Triangles) uint64 { return t.Count }},
		Apply: func(v *engine.Vertex[uint64, uint64, uint64]) {
			v.Value = v.Gathered
			*v.Tally += v.Value
		},
		Reduce: func(corners *uint64, part uint64) { *corners += part },
		Summary: func(step *engine.Step[uint64]) []engine.Fact {
			return []engine.Fact{{Name: "triangles", Value: float64(step.Total / 3)}}
		},
	}
}

// LCC gives each vertex its local clustering coefficient, as a float64: the directed edges among its
// n distinct neighbours, over n(n-1). It is 0 if n < 2. An undirected edge goes both ways.
func LCC() engine.Job {
	return engine.Program[float64, uint64, float64]{
		Name: "lcc", Version: 1, TrustVersion: true,
		Output: engine.Output{Name: "clustering"},
		Gather: engine.Gather[float64, uint64, float64]{Triangles: func(t engine.Triangles) uint64 { return t.Links }},
		Apply: func(v *engine.Vertex[float64, uint64, float64]) {
			if v.Gathered > 0 {
				n := float64(v.Degree(engine.Neighbors))
				v.Value = float64(v.Gathered) / (n * (n - 1))
				*v.Tally += v.Value
			}
		},
		Reduce: func(total *float64, part float64) { *total += part },
		Summary: func(step *engine.Step[float64]) []engine.Fact {
			return []engine.Fact{{Name: "mean_clustering", Value: step.Total / float64(step.Vertices)}}
		},
	}
}
