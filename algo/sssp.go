package algo

import (
	"math"

	"github.com/ooc/ooc/engine"
)

// SSSP gives each vertex the least total weight of a path from a source: a float64, which is +Inf
// if there is no path. A repeated edge has its least weight. Negative weights are refused.
//
// In supersteps this is Bellman-Ford, and under the priority scheduler it is close to Dijkstra.
func SSSP(search Search) engine.Job {
	if len(search.Sources) == 0 {
		return engine.Refuse(errNoSource)
	}
	type vertex = engine.Vertex[float64, float64, engine.None]
	return engine.Program[float64, float64, engine.None]{
		Name: "sssp", Version: 1, Params: search.params(),
		Output:  engine.Output{Name: "distance", Distance: true},
		Weights: engine.LeastWeight, NonNegative: true,
		Sources: search.Sources,
		Init:    func(v *vertex) { v.Value = math.Inf(1) },
		Apply: func(v *vertex) {
			if v.Message < v.Value { // a source first runs with no message, which reads as 0
				v.Value = v.Message
				v.Scatter(v.Value)
			}
		},
		Scatter: engine.Scatter[float64, float64, engine.None]{Edges: search.direction()},
		Merge:   engine.Min[float64]().PlusWeight(),

		Order: engine.AnyOrder, Scheduler: engine.Priority,
		Priority: func(distance float64) float64 { return distance },
		Ignores:  func(best, distance float64) bool { return distance >= best },
	}
}
