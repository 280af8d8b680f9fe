package algo

import (
	"errors"
	"fmt"
	"math"

	"github.com/ooc/ooc/engine"
)

// WCCOptions are the parameters of WCC.
type WCCOptions struct {
	// MinWeight, if set, leaves out the edges that weigh less. A repeated edge has its greatest weight.
	MinWeight *float64
}

// Membership is the value of WCC.
type Membership struct {
	// Component is the vertex with the least id in the component.
	Component engine.Rank
	// leader is the position of that vertex.
	leader engine.Position
}

// A label is a Membership as one number, which orders as its Component does.
type label = uint64

func (m Membership) label() label { return label(m.Component)<<32 | label(m.leader) }

func membership(l label) Membership { return Membership{engine.Rank(l >> 32), engine.Position(l)} }

// WCC gives each vertex the least id in its weakly connected component, as a [Membership].
//
// In supersteps it first floods from the vertex of highest degree, which in most graphs settles
// nearly everything in a few. The rest pass on the least label that they have seen, and follow their
// labels as pointers, so a long path takes a number of rounds that grows only with its logarithm.
func WCC(options WCCOptions) engine.Job {
	w := wcc{overEdges: engine.Min[label]()}
	if options.MinWeight != nil {
		least := *options.MinWeight
		if math.IsNaN(least) {
			return engine.Refuse(errors.New("the least weight is not a number"))
		}
		w.params, w.weights = fmt.Sprintf("min-weight=%v", least), engine.GreatestWeight
		w.overEdges = w.overEdges.Along(func(l label, weight float64) (label, bool) { return l, weight >= least })
	}
	return engine.Either(w.jumping(), w.unordered())
}

type wcc struct {
	params    string
	weights   engine.Weights
	overEdges engine.Fold[label]
}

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

type wccVertex = engine.Vertex[Membership, label, wccTotals]

// underFlood is a leader that no vertex can be.
const underFlood = math.MaxUint32

func ownMembership[A any](v *engine.Vertex[Membership, label, A]) {
	v.Value = Membership{v.Rank(), v.Position()}
}

// improve takes the message as the vertex's label, if that is less.
func improve[A any](v *engine.Vertex[Membership, label, A]) bool {
	improves := v.Signalled && v.Message < v.Value.label()
	if improves {
		v.Value = membership(v.Message)
	}
	return improves
}

func (w wcc) jumping() engine.Job {
	type phase = engine.Phase[Membership, label, wccTotals]
	toNeighbors := engine.Scatter[Membership, label, wccTotals]{Edges: engine.All}
	return engine.Program[Membership, label, wccTotals]{
		Name: "wcc", Version: 1, TrustVersion: true, Params: w.params, Weights: w.weights,
		Init:  ownMembership[wccTotals],
		Apply: flood, Scatter: toNeighbors, Merge: w.overEdges,
		Phases: []phase{
			seeding - 1:   {Apply: seed, Scatter: toNeighbors, Merge: w.overEdges},
			hooking - 1:   {Apply: hook, Merge: engine.Min[label]()},
			asking - 1:    {Apply: ask},
			answering - 1: {Apply: answer, Merge: engine.Min[label]()},
			spreading - 1: {Apply: spread, Scatter: toNeighbors, Merge: w.overEdges},
		},
		Reduce: func(total *wccTotals, part wccTotals) {
			total.flooded, total.changes = max(total.flooded, part.flooded), total.changes+part.changes
		},
		Between: nextWCCPhase,
	}
}

func flood(v *wccVertex) {
	if v.Signalled || v.Position() == 0 {
		v.Tally.flooded = max(v.Tally.flooded, ^v.Value.label())
		v.Value.leader = underFlood
		if v.Retire(); v.Superstep() < floodSteps {
			v.Scatter(0)
		}
	}
}

// seed gives the flooded vertices their least label. All that may not be final tell their neighbours.
func seed(v *wccVertex) {
	if v.Value.leader == underFlood {
		if v.Value = membership(^v.Global.flooded); v.Global.floodEnded {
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
	if improve(v); v.Value.leader != v.Position() {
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
		if step.Global.flooded = max(step.Global.flooded, step.Total.flooded); !step.Quiet {
			return
		}
		step.Global.floodEnded = step.Number < floodSteps
		step.Revive()
		step.WakeAll()
	case hooking:
		// Every vertex has just heard from every neighbour, so if none changed, all neighbours agree.
		if step.Change = float64(step.Total.changes); step.Total.changes == 0 {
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
	if step.Phase++; step.Phase > spreading {
		step.Phase = hooking
	}
}

// unordered is the form for the async engines. Taking the least label first does the work of jumping.
func (w wcc) unordered() engine.Job {
	type vertex = engine.Vertex[Membership, label, engine.None]
	return engine.Program[Membership, label, engine.None]{
		Name: "wcc", Version: 1, TrustVersion: true, Params: w.params, Weights: w.weights,
		Init: func(v *vertex) { v.Value = membership(math.MaxUint64) },
		Apply: func(v *vertex) {
			before := v.Value
			if before.leader == underFlood {
				ownMembership(v)
			}
			if improve(v); v.Value != before {
				v.Scatter(v.Value.label())
			}
		},
		Scatter: engine.Scatter[Membership, label, engine.None]{Edges: engine.All},
		Merge:   w.overEdges,

		Order: engine.AnyOrder, Scheduler: engine.Priority,
		Priority: func(l label) float64 { return float64(l >> 32) },
		Ignores:  func(m Membership, l label) bool { return l >= m.label() },
	}
}
