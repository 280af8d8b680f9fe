package algo

import (
	"cmp"
	"math"

	"github.com/ooc/ooc/bitmap"
	"github.com/ooc/ooc/engine"
)

// AsyncRank is PageRank's value in the async engines.
type AsyncRank struct {
	Rank float64
	// residual is rank that has arrived and is too little to be worth passing on, or where vertices
	// gather, the last change of Rank. It is 0 in a result.
	residual float64
}

type pushTotals struct {
	// cost counts the graph's vertices and edges. mass is all the rank and residual, and residual that alone.
	cost, mass, residual float64
	// bar is the residual that is worth one edge's work.
	bar float64
}

type (
	pushVertex = engine.Vertex[AsyncRank, float64, pushTotals]
	rankPhase  = engine.Phase[AsyncRank, float64, pushTotals]
)

// asynchronous gathers in place, unless neighbours' values are dear: behind locks, or on other machines.
func (p pageRank) asynchronous() engine.Job {
	return engine.OnCluster(engine.WhenSerializable(p.relaxed(), p.pushed()), p.pushed())
}

// asyncProgram returns what relaxed and pushed share.
func (p pageRank) asyncProgram() engine.Program[AsyncRank, float64, pushTotals] {
	return engine.Program[AsyncRank, float64, pushTotals]{
		Name: "pagerank", Version: 1, TrustVersion: true, Params: p.params(),
		Weights: p.weights(), NonNegative: p.Weighted,
		Sources: p.Sources, SourceIDs: p.SourceIDs, SkipMissing: p.SkipMissing,
		Order: engine.Tolerant, Scheduler: engine.Sweep,
		Reduce: func(total *pushTotals, part pushTotals) {
			*total = pushTotals{total.cost + part.cost, total.mass + part.mass, total.residual + part.residual, total.bar + part.bar}
		},
	}
}

// jumpShare returns the part of all jumps that lands on a vertex.
func jumpShare(v *pushVertex) float64 {
	if v.Sources() > 0 && !v.IsSource() {
		return 0
	}
	return 1 / float64(cmp.Or(v.Sources(), v.Vertices()))
}

// The phases of pushed. The first three repeat, with a lower bar each time.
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
	program := p.asyncProgram()
	program.Init = func(v *pushVertex) {
		v.Value.residual = jumpShare(v)
		v.Tally.cost += float64(1 + v.OutDegree())
	}
	program.Apply = p.push
	program.Scatter.Edges = engine.Out
	program.Merge = p.fold()
	program.Phases = []rankPhase{
		weighing - 1: {Apply: func(v *pushVertex) {
			v.Tally.mass += v.Value.estimate()
			v.Tally.residual += v.Value.residual
		}},
		centring - 1: {Apply: func(v *pushVertex) { v.Value.residual -= v.Global.residual * jumpShare(v) }},
		scaling - 1:  {Apply: scaleEstimate},
	}
	program.Between = p.nextPushPhase
	program.Priority = func(residual float64) float64 { return -math.Abs(residual) }
	return program
}

func scaleEstimate(v *pushVertex) { v.Value = AsyncRank{Rank: v.Value.estimate() / v.Global.mass} }

func (r AsyncRank) estimate() float64 { return max(0, r.Rank+r.residual) }

func (p pageRank) push(v *pushVertex) {
	v.Value.residual += v.Message
	if math.Abs(v.Value.residual) > v.Global.bar*float64(1+v.OutDegree()) {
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
		global.cost = step.Total.cost
		global.bar = 1 / global.cost / barFalls
	case step.Phase == pushing:
		step.Phase = weighing
	case step.Phase == weighing:
		global.mass, global.residual = step.Total.mass, step.Total.residual
		step.Change = 2 * global.bar * global.cost / global.mass
		step.Done = p.progress(step.Change)
		step.Phase = centring
		if step.Change <= p.Tolerance {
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

// The phases of relaxed. They follow those of pushed, in which a stored run may have stopped.
const (
	seeding = scaling + 1 + iota
	// A run moves on to overRelaxing if it converges slowly, and to relaxingAgain if that goes wrong.
	relaxing
	overRelaxing
	relaxingAgain
	normalising
)

const (
	// vertexCost is what running a vertex costs, in edges.
	vertexCost = 15
	// overRelaxation is how much longer a step is made.
	overRelaxation = 0.35
	// barHeight is the bar, as a multiple of the last round's mean change for each edge's work.
	barHeight = 1.5
	// slowRatio is the ratio of two rounds' changes above which longer steps pay.
	slowRatio = 0.35
	// rounding is the part of a rank below which a change means nothing.
	rounding = 1e-13
)

// relaxed is the Gauss-Seidel iteration: each vertex sees the ranks of those that ran before it. A
// round runs every vertex, and then those that still change by more than the bar, until none does.
// Ranks keep their own scale, and are scaled to a sum of 1 at the end.
//
// In Global, residual is the rank that lands on each vertex that jumps land on. A tally holds changes:
// of the mass, of the rank that jumps (residual), and a bound on what another iteration would change (bar).
func (p pageRank) relaxed() engine.Job {
	gather := engine.Gather[AsyncRank, float64, pushTotals]{Edges: engine.In, Fold: p.fold()}
	relax := func(extra float64) rankPhase {
		return rankPhase{Gather: gather, Apply: func(v *pushVertex) { p.relax(v, extra) }}
	}
	keepMessage := rankPhase{Apply: func(v *pushVertex) { v.Value.residual += v.Message }}
	program := p.asyncProgram()
	program.Apply = keepMessage.Apply
	program.Phases = []rankPhase{
		weighing - 1: keepMessage, centring - 1: keepMessage, scaling - 1: {Apply: scaleEstimate},
		seeding - 1: {Apply: p.seed}, relaxing - 1: relax(0), overRelaxing - 1: relax(overRelaxation), relaxingAgain - 1: relax(0),
		normalising - 1: {Apply: func(v *pushVertex) { v.Value = AsyncRank{Rank: v.Value.Rank / v.Global.mass} }},
	}
	program.Between = p.nextRound
	return program
}

// seed starts from the jumps, or from what pushed had reached.
func (p *pageRank) seed(v *pushVertex) {
	rank := v.Value.estimate()
	if v.Global.cost == 0 {
		rank = jumpShare(v)
	}
	v.Value = AsyncRank{}
	p.setRank(v, rank)
	v.Tally.cost += float64(vertexCost + v.OutDegree())
}

func (p *pageRank) setRank(v *pushVertex, rank float64) {
	var ways float64
	if p.Weighted {
		ways = outWeight(v)
	} else {
		ways = float64(v.OutDegree())
	}
	change, tally := rank-v.Value.Rank, v.Tally
	v.Value.Rank = rank
	v.Value.residual = change
	tally.mass += change
	if ways == 0 {
		tally.residual += change
		return
	}
	tally.residual += (1 - p.Damping) * change
	tally.bar += p.Damping * math.Abs(change)
	v.Emit(rank / ways)
}

// relax lengthens by extra a step that goes the same way as the last.
func (p *pageRank) relax(v *pushVertex, extra float64) {
	target := p.Damping * v.Gathered
	if v.Sources() == 0 || v.IsSource() {
		target += v.Global.residual
	}
	step := target - v.Value.Rank
	// An index in place of a branch, which could not be predicted.
	overshoot := [2]float64{0, extra * step}[bitmap.Bit(step*v.Value.residual > 0)]
	v.Tally.bar += math.Abs(overshoot)
	p.setRank(v, math.Abs(target+overshoot))
	size, bar := math.Abs(step), v.Global.bar
	if size > bar*vertexCost && size > bar*float64(vertexCost+v.InDegree()) && size > rounding*target {
		v.Value.residual = 0 // its next step is a plain one, so that the round ends
		v.Wake()
	}
}

func (p *pageRank) nextRound(step *engine.Step[pushTotals]) {
	global, total := &step.Global, step.Total
	landings := float64(cmp.Or(step.Sources, step.Vertices))
	switch step.Phase {
	case scaling, normalising:
		step.Stop(step.Change <= p.Tolerance)
		return
	case pushing, weighing, centring:
		step.Phase = seeding
	case seeding:
		*global = pushTotals{cost: total.cost, mass: total.mass, residual: total.residual / landings, bar: math.Inf(1)}
		step.Change = 2
		step.Phase = relaxing
	default:
		global.mass += total.mass
		global.residual += total.residual / landings
		global.bar = barHeight * total.bar / global.cost
		change := (total.bar + math.Abs(total.residual)) / global.mass
		step.Phase = p.afterRound(step.Phase, change, step.Change)
		step.Change = change
		step.Done = p.progress(change)
	}
	step.WakeAll()
}

// afterRound returns the phase that follows a round, from its change and that of the round before.
func (p *pageRank) afterRound(phase int, change, before float64) int {
	switch {
	case change <= p.Tolerance || change < rounding && change >= before:
		return normalising
	case phase == relaxing && change > slowRatio*before && change < p.Damping*before:
		return overRelaxing
	case phase == overRelaxing && change > (1+p.Damping)/2*before:
		return relaxingAgain
	}
	return phase
}
