// Package algo is the built-in algorithms, with related ones in one file. It imports only what any program may.
//
// PageRank, BFS, SSSP, WCC, CDLP and LCC give the results that LDBC Graphalytics defines.
// A self-loop counts once in PageRank, HITS and Degree, and the others ignore it.
package algo

import "github.com/ooc/ooc/engine"

// Degrees is the value of Degree.
type Degrees struct{ Out, In uint32 }

// Degree gives each vertex the number of distinct edges out of it and into it, as [Degrees].
// A self-loop counts once in each. In an undirected graph the two are the same.
func Degree() engine.Job {
	keepGreatest := func(total *Degrees, part Degrees) {
		*total = Degrees{max(total.Out, part.Out), max(total.In, part.In)}
	}
	return engine.Program[Degrees, engine.None, Degrees]{
		Name: "degree", Version: 1, TrustVersion: true, Order: engine.AnyOrder, Scheduler: engine.Sweep,
		Apply: func(v *engine.Vertex[Degrees, engine.None, Degrees]) {
			v.Value = Degrees{uint32(v.OutDegree()), uint32(v.InDegree())}
			keepGreatest(v.Tally, v.Value)
		},
		Reduce: keepGreatest,
		Summary: func(step *engine.Step[Degrees]) []engine.Fact {
			return []engine.Fact{
				{Name: "largest_out_degree", Value: float64(step.Total.Out)},
				{Name: "largest_in_degree", Value: float64(step.Total.In)},
			}
		},
	}
}
