package algo

import (
	"cmp"

	"github.com/ooc/ooc/engine"
)

// AsyncRank is PageRank's value in the async engines.
type AsyncRank struct {
	Rank float64
	// residual is rank that has arrived, and is too little to be worth passing on.
	residual float64
}

// pushed reaches PageRank's fixed point in any order. Each vertex that jumps land on starts with a
// residual. A vertex keeps what reaches it as rank, and passes on the damped share. What reaches a
// dead end is dropped: it would be spread as a jump is, which only scales the result, and the ranks
// are scaled to a sum of 1 at the end.
//
// The residuals start at V in all, so the ranks come to at least V. If none is left above half the
// tolerance, one more iteration would change the scaled ranks by less than the tolerance.
func (p pageRank) pushed() engine.Job {
	type vertex = engine.Vertex[AsyncRank, float64, float64]
	const scaling = 1
	return engine.Program[AsyncRank, float64, float64]{
		Name: "pagerank", Version: 1, Params: p.params(),
		Weights: p.weights(), NonNegative: p.Weighted, Sources: p.Sources,
		Init: func(v *vertex) {
			if p.distinctSources == 0 || v.IsSource() {
				v.Value.residual = float64(v.Vertices()) / cmp.Or(float64(p.distinctSources), float64(v.Vertices()))
			}
		},
		Apply: func(v *vertex) {
			*v.Tally += v.Message
			if v.Value.residual += v.Message; v.Value.residual > p.Tolerance/2 {
				if ways := waysOut(v, p.Weighted); ways > 0 {
					v.Scatter(p.Damping * v.Value.residual / ways)
				}
				v.Value = AsyncRank{Rank: v.Value.Rank + v.Value.residual}
			}
		},
		Scatter: engine.Scatter[AsyncRank, float64, float64]{Edges: engine.Out},
		Merge:   p.fold(),
		Phases: []engine.Phase[AsyncRank, float64, float64]{{
			Apply: func(v *vertex) { v.Value = AsyncRank{Rank: (v.Value.Rank + v.Value.residual) / *v.Global} },
		}},
		Reduce: func(total *float64, part float64) { *total += part },
		Between: func(step *engine.Step[float64]) {
			if step.Global += step.Total; step.Quiet && step.Phase != scaling {
				step.Global += float64(step.Vertices)
				step.Phase = scaling
				step.WakeAll()
			}
		},

		Order: engine.Tolerant, Scheduler: engine.Sweep,
		Priority: func(residual float64) float64 { return -residual },
	}
}
