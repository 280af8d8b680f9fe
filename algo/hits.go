package algo

import (
	"cmp"
	"fmt"
	"math"

	"github.com/ooc/ooc/engine"
)

// HITSOptions say when HITS stops. The zero value is the usual choice.
type HITSOptions struct {
	// Iterations, if set, is exactly how many to make.
	Iterations int
	// Tolerance bounds the L1 change that the last iteration made to both scores. 0 stands for 1e-6.
	Tolerance float64
}

// HubAndAuthority is the value of HITS.
type HubAndAuthority struct{ Hub, Authority float64 }

// mostHITSIterations ends a run that has not met its tolerance, as not converged.
const mostHITSIterations = 1000

// HITS gives each vertex Kleinberg's two scores ("Authoritative sources in a hyperlinked environment",
// 1999), as a [HubAndAuthority]. Hubs start equal. In an iteration, a vertex's authority becomes the sum
// of the hubs with an edge to it, and then its hub the sum of the authorities that it has an edge to.
// Each score is scaled to a sum of 1. In a graph with no edges all scores are equal.
func HITS(options HITSOptions) engine.Job {
	tolerance := cmp.Or(options.Tolerance, 1e-6)
	params := fmt.Sprint("tolerance=", tolerance)
	switch {
	case options.Iterations < 0:
		return engine.Refuse(fmt.Errorf("hits cannot make %d iterations", options.Iterations))
	case !(tolerance > 0):
		return engine.Refuse(fmt.Errorf("the tolerance is %v: it must be above 0", tolerance))
	case options.Iterations > 0:
		params = fmt.Sprint("iterations=", options.Iterations)
	}
	type gather = engine.Gather[HubAndAuthority, float64, hitsTotals]
	return engine.Program[HubAndAuthority, float64, hitsTotals]{
		Name: "hits", Version: 1, TrustVersion: true, Params: params,
		Init: func(v *engine.Vertex[HubAndAuthority, float64, hitsTotals]) {
			v.Emit(1)
			v.Tally.sum++
		},
		Gather:    gather{Edges: engine.In, Fold: engine.Sum[float64]()},
		ApplyPage: func(page *hitsPage) { exchangeScores(page, func(v *HubAndAuthority) *float64 { return &v.Hub }) },
		Phases: []engine.Phase[HubAndAuthority, float64, hitsTotals]{{
			Gather:    gather{Edges: engine.Out, Fold: engine.Sum[float64]()},
			ApplyPage: func(page *hitsPage) { exchangeScores(page, func(v *HubAndAuthority) *float64 { return &v.Authority }) },
		}},
		Reduce: func(total *hitsTotals, part hitsTotals) {
			total.sum += part.sum
			total.change += part.change
		},
		Between: func(step *engine.Step[hitsTotals]) { nextHITSStep(step, options.Iterations, tolerance) },
	}
}

// hitsTotals is the sum of the scores that were emitted, and the L1 change of those that were stored.
type hitsTotals struct{ sum, change float64 }

type hitsPage = engine.Page[HubAndAuthority, float64, hitsTotals]

// exchangeScores scales and stores the score that was emitted last, now that its sum is known, and
// emits the other score, which has just been gathered from it.
func exchangeScores(page *hitsPage, stored func(*HubAndAuthority) *float64) {
	emitted, sum := page.Emitted(), page.Total.sum
	for i, gathered := range page.Gathered {
		score, other := emitted[i]/sum, gathered/sum
		if sum == 0 {
			score, other = 1/float64(page.Vertex(i).Vertices()), 0
		}
		own := stored(&page.Values[i])
		page.Tally.change += math.Abs(score - *own)
		page.Tally.sum += other
		*own = score
		emitted[i] = other
	}
}

// nextHITSStep stops after the superstep that stores an iteration's hubs, which is its third.
func nextHITSStep(step *engine.Step[hitsTotals], iterations int, tolerance float64) {
	change := step.Global.change + step.Total.change
	step.Global = step.Total
	step.Phase = int(step.Number % 2)
	step.WakeAll()
	done := int(step.Number / 2)
	if step.Phase == 0 || done == 0 {
		return
	}
	step.Change = change
	step.Done = convergence(change, tolerance)
	if iterations > 0 {
		step.Done = float64(done) / float64(iterations)
	}
	if done == cmp.Or(iterations, mostHITSIterations) || iterations == 0 && change <= tolerance {
		step.Stop(change <= tolerance)
	}
}
