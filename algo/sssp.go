package algo

import (
	"errors"
	"math"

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
	if len(search.Sources) == 0 && search.SourceIDs == nil {
		return engine.Refuse(errNoSource)
	}
	type vertex = engine.Vertex[float64, float64, engine.None]
	return engine.Program[float64, float64, engine.None]{
		Name: "sssp", Version: 1, TrustVersion: true, Params: search.params(),
		Output:  engine.Output{Name: "distance", Distance: true},
		Weights: engine.LeastWeight, NonNegative: true,
		Sources: search.Sources, SourceIDs: search.SourceIDs, SkipMissing: search.SkipMissing,
		Init: func(v *vertex) { v.Value = math.Inf(1) },
		Apply: func(v *vertex) {
			switch {
			case v.Message >= v.Value: // a source first runs with no message, which reads as 0
			case v.Superstep() > patience && mustWait(v, search.Reverse):
				v.Send(v.Position(), v.Message)
			default:
				v.Value = v.Message
				v.Scatter(v.Value)
				if v.Value >= overflowing {
					sendOverflows(v, search.direction())
				}
			}
		},
		Scatter: engine.Scatter[float64, float64, engine.None]{Edges: search.direction()},
		Merge:   engine.Min[float64]().PlusWeight(),
		Check: func(distance float64) error {
			if distance == math.MaxFloat64 {
				return errOverflow
			}
			return nil
		},

		Order: engine.AnyOrder, Scheduler: engine.Priority,
		Priority: func(distance float64) float64 { return distance },
		Ignores:  func(best, distance float64) bool { return distance >= best },
	}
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

// patience is more supersteps than a small world takes.
const patience = 64

// mustWait holds a hub back in a long run of supersteps, so that on average it scatters over a few
// dozen edges in each. One that a chain kept improving would otherwise make the run quadratic.
func mustWait(v *engine.Vertex[float64, float64, engine.None], reverse bool) bool {
	degree := v.OutDegree()
	if reverse {
		degree = v.InDegree()
	}
	return v.Superstep()%int64(1+degree/patience) != 0
}
