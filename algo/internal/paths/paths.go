// Package paths is the searches of package algo when they also record the way to each vertex.
// It may import only engine.
//
// Of the shortest paths to a vertex, the one recorded has the fewest edges, then the least source,
// then the least parent. That choice is the same in any order of work. A parent always has fewer
// edges than its child, so weights of zero make no cycle.
package paths

import (
	"math"

	"github.com/ooc/ooc/engine"
)

// None is the Parent of a source, and the Source and Parent of a vertex that was not reached.
const None engine.Rank = math.MaxUint32

// A Route is the last step of the way to a vertex. It is also the message that offers such a step.
type Route[D uint32 | float64] struct {
	Distance       D
	Source, Parent engine.Rank
	edges          uint32
}

func (a Route[D]) precedes(b Route[D]) bool {
	switch {
	case a.Distance != b.Distance:
		return a.Distance < b.Distance
	case a.edges != b.edges:
		return a.edges < b.edges
	case a.Source != b.Source:
		return a.Source < b.Source
	}
	return a.Parent < b.Parent
}

// untraced is a distance with no way to it yet.
func untraced[D uint32 | float64](distance D) Route[D] {
	return Route[D]{Distance: distance, Source: None, Parent: None, edges: math.MaxUint32}
}

// Hops returns a program, with no name or sources yet, that finds routes of at most limit edges.
func Hops(direction engine.Direction, limit float64) engine.Program[Route[uint32], Route[uint32], engine.None] {
	p := search[uint32](direction, math.MaxUint32)
	p.ColumnNames = []string{"hops", "source", "parent"}
	p.Apply = func(v *engine.Vertex[Route[uint32], Route[uint32], engine.None]) {
		if next, changed := trace(v); changed && float64(next.Distance)+1 <= limit {
			next.Distance++
			v.Scatter(next)
		}
	}
	return p
}

// Weighted is Hops for routes whose weights add up to at most limit.
//
// It settles all distances before it traces any route. Rounding can give two paths of different
// lengths the same sum one edge later, so a route traced early might never be corrected.
func Weighted(direction engine.Direction, limit float64) engine.Program[Route[float64], Route[float64], engine.None] {
	type route = Route[float64]
	type vertex = engine.Vertex[route, route, engine.None]
	p := search(direction, math.Inf(1))
	p.Weights = engine.LeastWeight
	p.NonNegative = true
	p.Merge = p.Merge.Along(func(r route, weight float64) (route, bool) {
		r.Distance = min(r.Distance+weight, math.MaxFloat64) // an overflow must not pass for "not reached"
		return r, r.Distance <= limit
	})
	p.Apply = func(v *vertex) {
		switch {
		case v.Value.Distance > 0 && v.IsSource():
			v.Value.Distance = 0
			v.Scatter(v.Value)
		case !v.Signalled || v.Message.Distance >= v.Value.Distance:
		case MustWait(v, direction):
			v.Send(v.Position(), v.Message)
		default:
			v.Value = v.Message
			v.Scatter(v.Value)
		}
	}
	p.Phases = []engine.Phase[route, route, engine.None]{{Scatter: p.Scatter, Merge: p.Merge, Apply: func(v *vertex) {
		if next, changed := trace(v); changed {
			v.Scatter(next)
		}
	}}}
	p.Between = func(step *engine.Step[engine.None]) {
		if step.Quiet && step.Phase == 0 {
			step.Phase = 1
			step.WakeAll()
		}
	}
	return p
}

func search[D uint32 | float64](direction engine.Direction, unreached D) engine.Program[Route[D], Route[D], engine.None] {
	return engine.Program[Route[D], Route[D], engine.None]{
		Output:  engine.Output{Distance: true},
		Init:    func(v *engine.Vertex[Route[D], Route[D], engine.None]) { v.Value = untraced(unreached) },
		Scatter: engine.Scatter[Route[D], Route[D], engine.None]{Edges: direction},
		Merge: engine.Combine(func(a, b Route[D]) Route[D] {
			if b.precedes(a) {
				return b
			}
			return a
		}),

		Order: engine.AnyOrder, Scheduler: engine.Priority,
		Priority: func(offer Route[D]) float64 { return float64(offer.Distance) },
		Ignores:  func(best, offer Route[D]) bool { return !offer.precedes(best) },
	}
}

// trace takes a better route if one is offered. It returns what the vertex now offers its
// neighbours, at its own distance, and whether that has changed.
func trace[D uint32 | float64](v *engine.Vertex[Route[D], Route[D], engine.None]) (next Route[D], changed bool) {
	before := v.Value
	switch {
	case v.Value.Source == None && v.IsSource():
		v.Value = Route[D]{Source: v.Rank(), Parent: None}
	case v.Signalled && v.Message.precedes(v.Value):
		v.Value = v.Message
	default:
		return next, false
	}
	if v.Superstep() > 0 { // in supersteps all the routes with the fewest edges arrive together
		v.Retire()
	}
	next = Route[D]{Distance: v.Value.Distance, Source: v.Value.Source, Parent: v.Rank(), edges: v.Value.edges + 1}
	return next, v.Value.edges != before.edges || v.Value.Source != before.Source
}

// patience is more supersteps than a small world takes.
const patience = 64

// MustWait holds a hub back in a long run of supersteps, so that on average it scatters over a few
// dozen edges in each. One that a chain kept improving would otherwise make the run quadratic.
func MustWait[V, M any](v *engine.Vertex[V, M, engine.None], direction engine.Direction) bool {
	return v.Superstep() > patience && v.Superstep()%int64(1+v.Degree(direction)/patience) != 0
}
