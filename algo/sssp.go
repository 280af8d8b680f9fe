package algo

import (
	"errors"
	"math"

	"github.com/ooc/ooc/algo/internal/paths"

	"github.com/ooc/ooc/engine"
)

// overflowing is half the spacing of the largest floats: any weight can be added to a lesser distance.
const overflowing = 0x1p970

var errOverflow = errors.New("its distance is 1.8e308 or more, which is too great for a float")

// SSSP gives each vertex the least total weight of a path from a source: a float64, which is +Inf
// if there is no path. A repeated edge has its least weight. Negative weights are refused.
//
// In supersteps this is Bellman-Ford, and under the priority scheduler it is close to Dijkstra.
func SSSP(search Search) engine.Job {
	direction := search.direction()
	if search.Paths {
		traced := paths.Weighted(direction, search.limit())
		traced.Check = func(route Route) error { return checkDistance(route.Distance) }
		return searchJob("sssp", search, traced)
	}
	type vertex = engine.Vertex[float64, float64, engine.None]
	return searchJob("sssp", search, within(search, engine.Program[float64, float64, engine.None]{
		Output:  engine.Output{Name: "distance", Distance: true},
		Weights: engine.LeastWeight, NonNegative: true,
		Init: func(v *vertex) { v.Value = math.Inf(1) },
		Apply: func(v *vertex) {
			switch {
			case v.Message >= v.Value: // a source first runs with no message, which reads as 0
			case paths.MustWait(v, direction):
				v.Send(v.Position(), v.Message)
			default:
				v.Value = v.Message
				v.Scatter(v.Value)
				if v.Value >= overflowing {
					sendOverflows(v, direction)
				}
			}
		},
		Scatter: engine.Scatter[float64, float64, engine.None]{Edges: direction},
		Merge:   engine.Min[float64]().PlusWeight(),
		Check:   checkDistance,

		Order: engine.AnyOrder, Scheduler: engine.Priority,
		Priority: func(distance float64) float64 { return distance },
		Ignores:  func(best, distance float64) bool { return distance >= best },
	}))
}

func checkDistance(distance float64) error {
	if distance == math.MaxFloat64 {
		return errOverflow
	}
	return nil
}

// sendOverflows sends the greatest float over each edge whose sum is infinite, or that neighbour would
// pass for one that cannot be reached. A shorter path may yet come, so only the result is checked.
func sendOverflows(v *engine.Vertex[float64, float64, engine.None], direction engine.Direction) {
	for e := range v.Edges(direction) {
		if math.IsInf(v.Value+e.Weight(), 1) {
			v.Send(e.Neighbor, math.MaxFloat64)
		}
	}
}
