package algo

import (
	"cmp"
	"errors"
	"fmt"
	"iter"
	"math"
	"slices"

	"github.com/ooc/ooc/algo/internal/paths"

	"github.com/ooc/ooc/engine"
)

// Search says where BFS and SSSP start, and which way they go.
type Search struct {
	// Sources are ids, and SourceIDs yields more. There must be at least one.
	Sources   []string
	SourceIDs iter.Seq2[string, error]
	// SkipMissing passes over sources that are not vertices, and counts them.
	SkipMissing bool
	// Direction is the edges to follow: engine.Out, which is the default, engine.In or engine.All.
	Direction engine.Direction
	// Reverse is the Direction engine.In, and so measures the way to the nearest source.
	Reverse bool
	// Limit, if set, is the greatest distance. A vertex that is farther counts as not reached.
	Limit *float64
	// Paths adds the nearest source and the vertex before: values are then [HopRoute] or [Route].
	// Of the shortest paths, that with the fewest edges is taken, then the least source, then the least parent.
	Paths bool
}

// A Route is the value of SSSP with Paths: its Distance, its nearest Source, and the Parent that it is reached from.
type Route = paths.Route[float64]

// A HopRoute is the [Route] of BFS.
type HopRoute = paths.Route[uint32]

// NoVertex is the Parent of a source, and the Source and Parent of a vertex that was not reached.
const NoVertex = paths.None

func (s Search) direction() engine.Direction {
	if s.Reverse {
		return engine.In
	}
	return cmp.Or(s.Direction, engine.Out)
}

func (s Search) limit() float64 {
	if s.Limit == nil {
		return math.Inf(1)
	}
	return *s.Limit
}

func (s Search) params() string {
	params := fmt.Sprintf("reverse=%t", s.direction() == engine.In)
	if s.direction() == engine.All {
		params = "direction=both"
	}
	if s.Limit != nil {
		params += fmt.Sprint(" limit=", *s.Limit)
	}
	if s.Paths {
		params += " paths=true"
	}
	return params
}

// searchJob gives a program the name and the sources of a search, or refuses a search that is wrong.
func searchJob[V, M any](name string, s Search, p engine.Program[V, M, engine.None]) engine.Job {
	switch {
	case len(s.Sources) == 0 && s.SourceIDs == nil:
		return engine.Refuse(errors.New("a search needs at least one source"))
	case s.Reverse && s.Direction != 0 && s.Direction != engine.In:
		return engine.Refuse(errors.New("a search cannot go in reverse and also in another direction"))
	case !slices.Contains([]engine.Direction{engine.Out, engine.In, engine.All}, s.direction()):
		return engine.Refuse(errors.New("a search follows the edges Out, In or All"))
	case !(s.limit() >= 0):
		return engine.Refuse(fmt.Errorf("the limit is %v: it must be 0 or more", s.limit()))
	}
	p.Name, p.Params = name, s.params()
	p.Version, p.TrustVersion = 1, true
	p.Sources, p.SourceIDs, p.SkipMissing = s.Sources, s.SourceIDs, s.SkipMissing
	return p
}

// within makes a plain search pass over distances beyond its limit, at no cost to one that has none.
func within[D uint32 | float64](s Search, p engine.Program[D, D, engine.None]) engine.Program[D, D, engine.None] {
	if s.Limit == nil {
		return p
	}
	apply, limit := p.Apply, *s.Limit
	p.Apply = func(v *engine.Vertex[D, D, engine.None]) {
		if float64(v.Message) <= limit {
			apply(v)
		}
	}
	p.Ignores = func(best, offer D) bool { return offer >= best || float64(offer) > limit }
	return p
}

// BFS gives each vertex the fewest edges on a path from a source: a uint32, which is
// math.MaxUint32 if there is no path.
func BFS(search Search) engine.Job {
	if search.Paths {
		return searchJob("bfs", search, paths.Hops(search.direction(), search.limit()))
	}
	type vertex = engine.Vertex[uint32, uint32, engine.None]
	return searchJob("bfs", search, within(search, engine.Program[uint32, uint32, engine.None]{
		Output: engine.Output{Name: "hops", Distance: true},
		Init:   func(v *vertex) { v.Value = math.MaxUint32 },
		Apply: func(v *vertex) {
			if v.Message < v.Value { // a source first runs with no message, which reads as 0
				v.Value = v.Message
				v.Scatter(v.Value + 1)
			}
			if v.Superstep() > 0 { // in supersteps the first path to arrive is a shortest one
				v.Retire()
			}
		},
		Scatter: engine.Scatter[uint32, uint32, engine.None]{Edges: search.direction()},
		Merge:   engine.Min[uint32](),

		Order: engine.AnyOrder, Scheduler: engine.Priority,
		Priority: func(hops uint32) float64 { return float64(hops) },
		Ignores:  func(best, hops uint32) bool { return hops >= best },
	}))
}
