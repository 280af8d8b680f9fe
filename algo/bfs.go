package algo

import (
	"errors"
	"fmt"
	"iter"
	"math"

	"github.com/ooc/ooc/engine"
)

// Search says where BFS and SSSP start, and which way they go.
type Search struct {
	// Sources are ids, and SourceIDs yields more. There must be at least one.
	Sources   []string
	SourceIDs iter.Seq2[string, error]
	// SkipMissing passes over sources that are not vertices, and counts them.
	SkipMissing bool
	// Reverse follows edges backwards, and so measures the way to the nearest source.
	Reverse bool
}

func (s Search) params() string { return fmt.Sprintf("reverse=%t", s.Reverse) }

func (s Search) direction() engine.Direction {
	if s.Reverse {
		return engine.In
	}
	return engine.Out
}

var errNoSource = errors.New("a search needs at least one source")

// BFS gives each vertex the fewest edges on a path from a source: a uint32, which is
// math.MaxUint32 if there is no path.
func BFS(search Search) engine.Job {
	if len(search.Sources) == 0 && search.SourceIDs == nil {
		return engine.Refuse(errNoSource)
	}
	type vertex = engine.Vertex[uint32, uint32, engine.None]
	return engine.Program[uint32, uint32, engine.None]{
		Name: "bfs", Version: 1, TrustVersion: true, Params: search.params(),
		Output:  engine.Output{Name: "hops", Distance: true},
		Sources: search.Sources, SourceIDs: search.SourceIDs, SkipMissing: search.SkipMissing,
		Init: func(v *vertex) { v.Value = math.MaxUint32 },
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
	}
}
