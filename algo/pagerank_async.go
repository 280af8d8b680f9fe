package algo

import (
	"cmp"
	"math"

	"github.com/ooc/ooc/engine"
)

// AsyncRank is PageRank's value in the async engines.
type AsyncRank struct {
	Rank float64
	// residual is rank that has arrived, and is too little to be worth passing on.
	residual float64
}

type pushTotals struct {
	// cost counts the graph's vertices and edges. mass is all the rank and residual, and residual that alone.
	cost, mass, residual float64
	// bar is the residual that is worth one edge's work.
	bar float64
}

type pushVertex = engine.Vertex[AsyncRank, float64, pushTotals]

// The phases. The first three repeat, with a lower bar each time.
const (
	pushing = iota
	weighing
	centring
	scaling
)

const barFalls = 8

// pushed reaches PageRank's fixed point in any order. Each vertex that jumps land on starts with a
// residual. A vertex keeps its residual as rank, and passes on the damped share. It waits until that
// is worth its edges, or a hub would run after every signal.
//
// Anything that is spread as a jump is only scales the result, which is scaled to a sum of 1 at the
// end. So what reaches a dead end is dropped. And whenever no vertex clears the bar, the sum of the
// residuals is taken away like that: what is left cancels out, much sooner than it would be damped.
//
// Once the residuals come to at most half the tolerance of the mass, one more iteration would change
// the scaled ranks by less than the tolerance.
func (p pageRank) pushed() engine.Job {
	jumpShare := func(v *pushVertex) float64 {
		if v.Sources() > 0 && !v.IsSource() {
			return 0
		}
		return 1 / float64(cmp.Or(v.Sources(), v.Vertices()))
	}
	return engine.Program[AsyncRank, float64, pushTotals]{
		Name: "pagerank", Version: 1, TrustVersion: true, Params: p.params(),
		Weights: p.weights(), NonNegative: p.Weighted,
		Sources: p.Sources, SourceIDs: p.SourceIDs, SkipMissing: p.SkipMissing,
		Init: func(v *pushVertex) {
			v.Value.residual = jumpShare(v)
			v.Tally.cost += float64(1 + v.OutDegree())
		},
		Apply:   p.push,
		Scatter: engine.Scatter[AsyncRank, float64, pushTotals]{Edges: engine.Out},
		Merge:   p.fold(),
		Phases: []engine.Phase[AsyncRank, float64, pushTotals]{
			weighing - 1: {Apply: func(v *pushVertex) {
				v.Tally.mass += v.Value.estimate()
				v.Tally.residual += v.Value.residual
			}},
			centring - 1: {Apply: func(v *pushVertex) { v.Value.residual -= v.Global.residual * jumpShare(v) }},
			scaling - 1:  {Apply: func(v *pushVertex) { v.Value = AsyncRank{Rank: v.Value.estimate() / v.Global.mass} }},
		},
		Reduce: func(total *pushTotals, part pushTotals) {
			total.cost, total.mass, total.residual = total.cost+part.cost, total.mass+part.mass, total.residual+part.residual
		},
		Between: p.nextPushPhase,

		Order: engine.Tolerant, Scheduler: engine.Sweep,
		Priority: func(residual float64) float64 { return -math.Abs(residual) },
	}
}

func (r AsyncRank) estimate() float64 { return max(0, r.Rank+r.residual) }

func (p pageRank) push(v *pushVertex) {
	if v.Value.residual += v.Message; math.Abs(v.Value.residual) > v.Global.bar*float64(1+v.OutDegree()) {
		if ways := waysOut(v, p.Weighted); ways > 0 {
			v.Scatter(p.Damping * v.Value.residual / ways)
		}
		v.Value = AsyncRank{Rank: v.Value.Rank + v.Value.residual}
	}
}

func (p pageRank) nextPushPhase(step *engine.Step[pushTotals]) {
	global := &step.Global
	switch {
	case global.cost == 0:
		global.cost, global.bar = step.Total.cost, 1/step.Total.cost/barFalls
	case step.Phase == pushing:
		step.Phase = weighing
	case step.Phase == weighing:
		global.mass, global.residual = step.Total.mass, step.Total.residual
		step.Change = 2 * global.bar * global.cost / global.mass
		if step.Phase, step.Done = centring, p.progress(step.Change); step.Change <= p.Tolerance {
			step.Phase = scaling
		}
	case step.Phase == centring:
		global.bar /= barFalls
		step.Phase = pushing
	default:
		return
	}
	step.WakeAll()
}
