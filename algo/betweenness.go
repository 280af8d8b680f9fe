package algo

import (
	"cmp"
	"errors"
	"fmt"
	"iter"
	"math"

	"github.com/ooc/ooc/engine"
)

// BetweennessOptions say which sources Betweenness searches from. The zero value is a sample of 256.
type BetweennessOptions struct {
	// Samples is how many vertices to draw, by Seed. The result is scaled up to all vertices.
	Samples int
	Seed    uint64
	// Exact searches from every vertex.
	Exact bool
	// Sources, and those that SourceIDs yields, are the only ones. The result is not scaled.
	Sources     []string
	SourceIDs   iter.Seq2[string, error]
	SkipMissing bool
}

// BetweennessScore is the value of Betweenness.
type BetweennessScore struct {
	Betweenness float64
}

// Betweenness gives each vertex v the sum, over sources s and targets t other than v, of the fraction
// of the paths with the fewest edges from s to t that pass through v, as a [BetweennessScore]. On an undirected
// graph it is halved, so that a pair counts once.
//
// It is Brandes's "A faster algorithm for betweenness centrality" (2001). A search counts the paths
// from the source level by level, and the dependencies then flow back. A vertex runs once each way:
// it retires as soon as it has run, and sleeps until its level's turn on the way back.
func Betweenness(options BetweennessOptions) engine.Job {
	listed := len(options.Sources) > 0 || options.SourceIDs != nil
	switch {
	case options.Samples < 0:
		return engine.Refuse(fmt.Errorf("betweenness cannot draw %d samples", options.Samples))
	case options.Exact && listed, options.Samples > 0 && (options.Exact || listed):
		return engine.Refuse(errors.New("betweenness takes a sample, all vertices or a list of sources: choose one"))
	}
	b, params := brandes{samples: math.MaxInt64}, "exact"
	if listed {
		params = "listed"
	} else if !options.Exact {
		b = brandes{samples: int64(cmp.Or(options.Samples, 256)), seed: uint32(mix(options.Seed))}
		params = fmt.Sprintf("samples=%d seed=%d", b.samples, options.Seed)
	}
	forward := engine.Scatter[brandesValue, float64, brandesTotals]{Edges: engine.Out}
	backward := engine.Scatter[brandesValue, float64, brandesTotals]{Edges: engine.In}
	return engine.Program[brandesValue, float64, brandesTotals]{
		Name: "betweenness", Version: 1, TrustVersion: true, Params: params,
		Sources: options.Sources, SourceIDs: options.SourceIDs, SkipMissing: options.SkipMissing,
		Init:  b.offer,
		Apply: b.start, Scatter: forward, Merge: engine.Sum[float64](),
		Phases: []engine.Phase[brandesValue, float64, brandesTotals]{
			countingPaths - 1: {Apply: countPaths, Scatter: forward, Merge: engine.Sum[float64]()},
			turningBack - 1:   {Apply: turnBack},
			accumulating - 1:  {Apply: accumulate, Scatter: backward, Merge: engine.Sum[float64]()},
		},
		Reduce: func(total *brandesTotals, part brandesTotals) {
			total.source = max(total.source, part.source)
			total.deepest = max(total.deepest, part.deepest)
		},
		Between: b.between,
		Summary: func(step *engine.Step[brandesTotals]) []engine.Fact {
			return []engine.Fact{{Name: "sources", Value: float64(step.Global.searches)}, {Name: "scaled_by", Value: b.scale(step)}}
		},
	}
}

type brandes struct {
	samples int64
	seed    uint32
}

type brandesValue struct {
	Betweenness float64
	// paths counts the shortest paths from the source, and is 0 if there is none. level is their length.
	paths float64
	level uint32
}

type brandesTotals struct {
	// source is a ticket. A tally finds the greatest one below the current source's.
	source  uint64
	deepest uint32
	// next is the ticket of the source after this one, and searches counts the sources so far.
	next     uint64
	searches int64
	// began is the superstep of level 0 on the way out, and then that of the deepest level on the way back.
	began int64
	// weight is what one source's dependencies count for.
	weight float64
}

type brandesVertex = engine.Vertex[brandesValue, float64, brandesTotals]

// The phases, which repeat for each source.
const (
	startingSearch = iota
	countingPaths
	turningBack
	accumulating
)

// ticket puts the vertices in a random order, from the greatest ticket down. No two are alike, and none is 0.
func (b brandes) ticket(v *brandesVertex) uint64 {
	rank := uint64(v.Rank())
	return mix(uint64(b.seed)<<32|rank)<<33 | (rank + 1)
}

// offer puts a vertex forward as the next source.
func (b brandes) offer(v *brandesVertex) {
	if v.Sources() > 0 && !v.IsSource() {
		return
	}
	if ticket := b.ticket(v); v.Superstep() == 0 || ticket < v.Global.source {
		v.Tally.source = max(v.Tally.source, ticket)
	}
}

func (b brandes) start(v *brandesVertex) {
	b.offer(v)
	if uint32(v.Global.source) == uint32(v.Rank())+1 {
		v.Message = 1
		countPaths(v)
	}
}

var errTooManyPaths = errors.New("more than 1e300 shortest paths lead to it, too many to count")

func countPaths(v *brandesVertex) {
	if v.Message > 1e300 {
		v.Fail(errTooManyPaths)
	}
	v.Value.paths = v.Message
	v.Value.level = uint32(v.Superstep() - v.Global.began)
	v.Tally.deepest = v.Value.level
	v.Scatter(v.Value.paths)
	v.Retire()
}

// turnBack leaves awake only the vertices that were reached, but for the source.
func turnBack(v *brandesVertex) {
	if v.Value.level == 0 {
		v.Value.paths = 0
		v.Retire()
	} else {
		v.WakeAt(v.Global.began + int64(v.Global.deepest-v.Value.level))
	}
}

// accumulate hears from the level below. Any other vertex with an edge to this one has retired by now.
func accumulate(v *brandesVertex) {
	dependency := v.Value.paths * v.Message
	v.Scatter((1 + dependency) / v.Value.paths)
	v.Value = brandesValue{Betweenness: v.Value.Betweenness + float64(dependency*v.Global.weight)}
	v.Retire()
}

// scale returns how many sources each one that is drawn stands for.
func (b brandes) scale(step *engine.Step[brandesTotals]) float64 {
	return max(1, float64(step.Vertices)/float64(b.samples))
}

func (b brandes) between(step *engine.Step[brandesTotals]) {
	global := &step.Global
	global.deepest = max(global.deepest, step.Total.deepest)
	if step.Phase == startingSearch {
		global.next = step.Total.source
	}
	switch {
	case step.Number == 0 || step.Phase >= turningBack && step.Quiet:
		b.nextSource(step)
	case step.Phase == turningBack:
		step.Phase = accumulating
	case step.Phase == startingSearch:
		step.Phase = countingPaths
	case step.Phase == countingPaths && step.Quiet:
		global.began = step.Number + 2
		step.Phase = turningBack
		step.Revive()
		step.WakeAll()
	}
}

func (b brandes) nextSource(step *engine.Step[brandesTotals]) {
	global, sources := &step.Global, min(b.samples, cmp.Or(step.Sources, step.Vertices))
	step.Done = float64(global.searches) / float64(sources)
	if global.searches == sources {
		step.Stop(true)
		return
	}
	*global = brandesTotals{source: global.next, searches: global.searches + 1, began: step.Number + 1, weight: b.scale(step)}
	if !step.Directed {
		global.weight /= 2
	}
	step.Phase = startingSearch
	step.Revive()
	step.WakeAll()
}
