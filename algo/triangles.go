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
