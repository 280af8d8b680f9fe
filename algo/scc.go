package algo

import (
	"github.com/ooc/ooc/algo/internal/distributed"
	"github.com/ooc/ooc/engine"
)

// StrongMembership is the value of SCC.
type StrongMembership struct {
	// Component is the vertex with the least id in the strong component.
	Component engine.Rank
}

// SCC gives each vertex the least id in its strongly connected component, as a [StrongMembership].
//
// It follows Slota, Rajamanickam and Madduri's Multistep. Trimming settles the vertices that no cycle
// passes through. A search each way from a hub then settles the one large component of most graphs.
// Both stream from disk. The engine's depth-first search, which reads at random, does what is left.
func SCC() engine.Job {
	type phase = engine.Phase[sccValue, uint32, sccTotals]
	forward := engine.Scatter[sccValue, uint32, sccTotals]{Edges: engine.Out}
	backward := engine.Scatter[sccValue, uint32, sccTotals]{Edges: engine.In}
	strong := engine.Components[uint32]{Strong: true, Func: func(least engine.Rank) uint32 { return uint32(least) }}
	return engine.OnCluster(engine.Program[sccValue, uint32, sccTotals]{
		Name: "scc", Version: 2, SameResultsSince: 1, TrustVersion: true,
		Apply: func(v *sccVertex) { trim(v, engine.In) }, Scatter: forward, Merge: engine.Sum[uint32](),
		Phases: []phase{
			trimmingSinks - 1:     {Apply: func(v *sccVertex) { trim(v, engine.Out) }, Scatter: backward, Merge: engine.Sum[uint32]()},
			choosingHub - 1:       {Apply: standForHub},
			searchingForward - 1:  {Apply: func(v *sccVertex) { searchFromHub(v, unreached) }, Scatter: forward, Merge: engine.Max[uint32]()},
			searchingBackward - 1: {Apply: func(v *sccVertex) { searchFromHub(v, reachedOneWay) }, Scatter: backward, Merge: engine.Max[uint32]()},
			settlingHub - 1:       {Apply: settleWithHub},
			searchingTheRest - 1: {
				Gather: engine.Gather[sccValue, uint32, sccTotals]{Components: strong},
				Apply:  func(v *sccVertex) { v.Value.Component = engine.Rank(v.Gathered) },
			},
		},
		Reduce:  (*sccTotals).add,
		Between: nextSCCPhase,
	}, distributed.SCC())
}

// Until a vertex is settled, its Component holds a count of edges, or how far the hub's searches have got with it.
type sccValue = StrongMembership

type sccVertex = engine.Vertex[sccValue, uint32, sccTotals]

// The phases.
const (
	trimmingSources = iota
	trimmingSinks
	choosingHub
	searchingForward
	searchingBackward
	settlingHub
	searchingTheRest
)

// How far the hub's searches have got with a vertex.
const (
	unreached engine.Rank = iota
	reachedOneWay
	reachedBothWays
)

// longestPhase is the most supersteps that a phase may take. A graph that needs more is long and
// thin, which suits the depth-first search better.
const longestPhase = 512

type sccTotals struct {
	// hub is the open vertex with the most paths of two edges through it, and paths is one more than those.
	paths uint64
	hub   engine.Position
	// notLeast is the complement of the least rank in the hub's component, so that zero is its identity.
	notLeast engine.Rank
	// began is the superstep before the phase's first.
	began int64
}

func (t *sccTotals) add(part sccTotals) {
	if part.paths > t.paths {
		t.paths, t.hub = part.paths, part.hub
	}
	t.notLeast = max(t.notLeast, part.notLeast)
}

func beginsPhase(v *sccVertex) bool { return v.Superstep() == v.Global.began+1 }

// trim settles, alone, a vertex that has no edge left in a direction. The degree is a right start for
// sinks too, since no open vertex has an edge to a trimmed source.
func trim(v *sccVertex, direction engine.Direction) {
	if beginsPhase(v) {
		v.Value.Component = engine.Rank(v.Degree(direction))
	} else {
		v.Value.Component -= engine.Rank(v.Message)
	}
	if v.Value.Component == 0 {
		v.Value.Component = v.Rank()
		v.Scatter(1)
		v.Retire()
	}
}

func standForHub(v *sccVertex) {
	v.Value.Component = unreached
	v.Tally.add(sccTotals{paths: 1 + uint64(v.InDegree())*uint64(v.OutDegree()), hub: v.Position()})
}

// searchFromHub moves on by one state each vertex that the search meets in a given state.
func searchFromHub(v *sccVertex, from engine.Rank) {
	if v.Value.Component != from || beginsPhase(v) && v.Position() != v.Global.hub {
		return
	}
	v.Value.Component++
	v.Scatter(0)
	if v.Value.Component == reachedBothWays {
		v.Tally.notLeast = max(v.Tally.notLeast, ^v.Rank())
	}
}

func settleWithHub(v *sccVertex) {
	if v.Value.Component == reachedBothWays {
		v.Value.Component = ^v.Global.notLeast
		v.Retire()
	}
}

func nextSCCPhase(step *engine.Step[sccTotals]) {
	global := &step.Global
	global.add(step.Total)
	isSearch := step.Phase == searchingForward || step.Phase == searchingBackward
	switch {
	case step.Phase == searchingTheRest || !step.Quiet && step.Number-global.began < longestPhase:
		return
	case isSearch && !step.Quiet:
		step.Phase = searchingTheRest
	default:
		step.Phase++
	}
	global.began = step.Number
	step.Done = float64(step.Phase) / (searchingTheRest + 1)
	step.WakeAll()
}
