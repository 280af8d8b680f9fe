// Package distributed finds components by passing messages alone. These forms serve the async engines
// and the cluster, where no worker sees the whole graph. They give the same columns as those of package algo.
//
// It may import only package engine.
package distributed

import (
	"math"

	"github.com/ooc/ooc/engine"
)

// WCC describes a search for weak components.
type WCC struct {
	Params string
	// MinWeight, if set, leaves out the edges that weigh less by Weights.
	MinWeight *float64
	Weights   engine.Weights
}

func (w WCC) overEdges() engine.Fold[label] {
	if w.MinWeight == nil {
		return engine.Min[label]()
	}
	least := *w.MinWeight
	return engine.Min[label]().Along(func(l label, weight float64) (label, bool) { return l, weight >= least })
}

// A member knows the vertex with the least id in its component: by rank, and by position.
type member struct {
	Component engine.Rank
	leader    engine.Position
}

// A label is a member as one number, which orders as its Component does.
type label = uint64

func (m member) label() label { return label(m.Component)<<32 | label(m.leader) }

func memberOf(l label) member { return member{engine.Rank(l >> 32), engine.Position(l)} }

// The phases in supersteps. The last four repeat until no label changes.
const (
	flooding = iota
	seeding
	hooking
	asking
	answering
	spreading
)

// floodSteps is more than a small world is wide. A flood that lasts longer is only a head start.
const floodSteps = 16

type wccTotals struct {
	// flooded is the complement of the least label under the flood, so that zero is its identity.
	flooded label
	changes int64
	// floodEnded says that the flood covered a whole component.
	floodEnded bool
}

type wccVertex = engine.Vertex[member, label, wccTotals]

// underFlood is a leader that no vertex can be.
const underFlood = math.MaxUint32

func standAlone[A any](v *engine.Vertex[member, label, A]) {
	v.Value = member{v.Rank(), v.Position()}
}

// improve takes the message as the vertex's label, if that is less.
func improve[A any](v *engine.Vertex[member, label, A]) bool {
	improves := v.Signalled && v.Message < v.Value.label()
	if improves {
		v.Value = memberOf(v.Message)
	}
	return improves
}

// Jumping is the form for supersteps. It first floods from the vertex of highest degree, which in most
// graphs settles nearly everything in a few. The rest pass on the least label that they have seen, and
// follow their labels as pointers, so a long path takes a number of rounds that grows only with its logarithm.
func (w WCC) Jumping() engine.Job {
	type phase = engine.Phase[member, label, wccTotals]
	toNeighbors := engine.Scatter[member, label, wccTotals]{Edges: engine.All}
	return engine.Program[member, label, wccTotals]{
		Name: "wcc", Version: 1, TrustVersion: true, Params: w.Params, Weights: w.Weights,
		Init:  standAlone[wccTotals],
		Apply: flood, Scatter: toNeighbors, Merge: w.overEdges(),
		Phases: []phase{
			seeding - 1:   {Apply: seed, Scatter: toNeighbors, Merge: w.overEdges()},
			hooking - 1:   {Apply: hook, Merge: engine.Min[label]()},
			asking - 1:    {Apply: ask},
			answering - 1: {Apply: answer, Merge: engine.Min[label]()},
			spreading - 1: {Apply: spread, Scatter: toNeighbors, Merge: w.overEdges()},
		},
		Reduce: func(total *wccTotals, part wccTotals) {
			total.flooded = max(total.flooded, part.flooded)
			total.changes += part.changes
		},
		Between: nextWCCPhase,
	}
}

func flood(v *wccVertex) {
	if v.Signalled || v.Position() == 0 {
		v.Tally.flooded = max(v.Tally.flooded, ^v.Value.label())
		v.Value.leader = underFlood
		v.Retire()
		if v.Superstep() < floodSteps {
			v.Scatter(0)
		}
	}
}

// seed gives the flooded vertices their least label. All that may not be final tell their neighbours.
func seed(v *wccVertex) {
	if v.Value.leader == underFlood {
		v.Value = memberOf(^v.Global.flooded)
		if v.Global.floodEnded {
			v.Retire()
			return
		}
	}
	v.Scatter(v.Value.label())
}

// hook passes a better label from a neighbour on to the vertex's old leader, and so to its followers.
func hook(v *wccVertex) {
	if old := v.Value.leader; improve(v) {
		v.Send(old, v.Message)
		v.Tally.changes++
	}
}

func ask(v *wccVertex) {
	improve(v)
	if v.Value.leader != v.Position() {
		v.Send(v.Value.leader, label(v.Position()))
	}
}

func answer(v *wccVertex) {
	for follower := range v.Messages() {
		v.Send(engine.Position(follower), v.Value.label())
	}
}

func spread(v *wccVertex) {
	improve(v)
	v.Scatter(v.Value.label())
}

func nextWCCPhase(step *engine.Step[wccTotals]) {
	switch step.Phase {
	case flooding:
		step.Global.flooded = max(step.Global.flooded, step.Total.flooded)
		if !step.Quiet {
			return
		}
		step.Global.floodEnded = step.Number < floodSteps
		step.Revive()
		step.WakeAll()
	case hooking:
		// Every vertex has just heard from every neighbour, so if none changed, all neighbours agree.
		step.Change = float64(step.Total.changes)
		if step.Total.changes == 0 {
			step.Stop(true)
		}
		step.WakeAll()
	case answering:
		step.WakeAll()
	case asking:
		if step.Quiet {
			step.WakeAll()
		}
	}
	step.Phase++
	if step.Phase > spreading {
		step.Phase = hooking
	}
}

// Unordered is the form for the async engines. Taking the least label first does the work of jumping.
func (w WCC) Unordered() engine.Job {
	type vertex = engine.Vertex[member, label, engine.None]
	return engine.Program[member, label, engine.None]{
		Name: "wcc", Version: 1, TrustVersion: true, Params: w.Params, Weights: w.Weights,
		Init: func(v *vertex) { v.Value = memberOf(math.MaxUint64) },
		Apply: func(v *vertex) {
			before := v.Value
			if before.leader == underFlood {
				standAlone(v)
			}
			improve(v)
			if v.Value != before {
				v.Scatter(v.Value.label())
			}
		},
		Scatter: engine.Scatter[member, label, engine.None]{Edges: engine.All},
		Merge:   w.overEdges(),

		Order: engine.AnyOrder, Scheduler: engine.Priority,
		Priority: func(l label) float64 { return float64(l >> 32) },
		Ignores:  func(m member, l label) bool { return l >= m.label() },
	}
}
