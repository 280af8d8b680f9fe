package algo

import (
	"cmp"
	"errors"
	"fmt"
	"iter"
	"math"
	"math/bits"
	"slices"

	"github.com/ooc/ooc/bitmap"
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
// from the source level by level, and the dependencies then flow back. Only a level's own vertices run.
// Eight sources share a pass, as in Then and others, "The more the merrier" (2014), unless the graph is
// so large that eight counts for each vertex would cost more in memory than they save.
func Betweenness(options BetweennessOptions) engine.Job {
	listed := len(options.Sources) > 0 || options.SourceIDs != nil
	switch {
	case options.Samples < 0:
		return engine.Refuse(fmt.Errorf("betweenness cannot draw %d samples", options.Samples))
	case options.Exact && listed, options.Samples > 0 && (options.Exact || listed):
		return engine.Refuse(errors.New("betweenness takes a sample, all vertices or a list of sources: choose one"))
	}
	b := brandes{BetweennessOptions: options, samples: math.MaxInt64, params: "exact"}
	if listed {
		b.params = "listed"
	} else if !options.Exact {
		b.samples = int64(cmp.Or(options.Samples, 256))
		b.params = fmt.Sprintf("samples=%d seed=%d", b.samples, options.Seed)
	}
	one := searches[[1]float64, [0]uint32]{b}.program()
	if b.samples == 1 || len(options.Sources) == 1 && options.SourceIDs == nil {
		return one
	}
	return engine.BySize(searches[[mostLanes]float64, [mostLanes]uint32]{b}.program(), one, 1<<20)
}

type brandes struct {
	BetweennessOptions
	samples int64
	params  string
}

// Each source of a pass has a lane: a flag, and an entry of counts and of levels. With one lane the
// frontier tells the level, so there is no need of levels.
type (
	counts interface {
		[1]float64 | [mostLanes]float64
	}
	levels interface{ [0]uint32 | [mostLanes]uint32 }

	searches[C counts, L levels] struct{ brandes }
)

const mostLanes = 8

type brandesValue[C counts, L levels] struct {
	levels      L
	Betweenness float64
	// paths is what the vertex emits. On the way out that is the number of shortest paths from the source.
	// On the way back it is minus what each of those carries: (1 + dependency) / paths. So a count that is
	// left from an earlier pass is below zero, and nothing need be cleared.
	paths C
}

type pass struct {
	// sources has the rank of the source in each of so many lanes. done counts those of earlier passes.
	sources     [mostLanes]engine.Rank
	lanes, done int64
	// level is the one that runs. The sources, on level 0, ran in the superstep began.
	level uint32
	began int64
	// weight is what one source's dependencies count for.
	weight float64
}

// The phases. The last three repeat for each pass.
const (
	idling = iota
	startingSearches
	countingPaths
	accumulating
)

func (s searches[C, L]) program() engine.Job {
	type value = brandesValue[C, L]
	type gather = engine.Gather[value, C, pass]
	forward := engine.Scatter[value, C, pass]{Edges: engine.Out, Flags: true}
	return engine.Program[value, C, pass]{
		Name: "betweenness", Version: 2, TrustVersion: true, Params: s.params,
		Sources: s.Sources, SourceIDs: s.SourceIDs, SkipMissing: s.SkipMissing,
		Apply: func(*engine.Vertex[value, C, pass]) {},
		Phases: []engine.Phase[value, C, pass]{
			startingSearches - 1: {Apply: s.start, Scatter: forward},
			countingPaths - 1:    {Gather: gather{Edges: engine.In, List: s.countPaths}, Apply: s.spread, Scatter: forward},
			accumulating - 1: {
				Gather: gather{Edges: engine.Out, List: s.accumulate},
				Apply:  func(v *engine.Vertex[value, C, pass]) { v.Emit(v.Value.paths) },
			},
		},
		Between: s.between,
		Summary: func(step *engine.Step[pass]) []engine.Fact {
			return []engine.Fact{{Name: "sources", Value: float64(step.Global.done)}, {Name: "scaled_by", Value: s.scale(step)}}
		},
	}
}

// reached returns the flags of the lanes whose searches have reached a vertex, and not yet come back.
func (searches[C, L]) reached(paths *C) (lanes uint8) {
	for lane := range len(*paths) {
		lanes |= uint8(bitmap.Bit((*paths)[lane] > 0)) << lane
	}
	return lanes
}

// onLevel returns the flags of the lanes in which a vertex is on the level that runs.
func (s searches[C, L]) onLevel(v *engine.Vertex[brandesValue[C, L], C, pass]) uint8 {
	lanes := s.reached(&v.Value.paths)
	for lane := range len(v.Value.levels) {
		lanes &^= uint8(bitmap.Bit(v.Value.levels[lane] != v.Global.level)) << lane
	}
	return lanes
}

func (searches[C, L]) reach(v *engine.Vertex[brandesValue[C, L], C, pass], lane int, paths float64) {
	if paths > 1e300 {
		v.Fail(errors.New("more than 1e300 shortest paths lead to it, too many to count"))
	}
	v.Value.paths[lane] = paths
	if lane < len(v.Value.levels) {
		v.Value.levels[lane] = v.Global.level
	}
}

// sum adds up the sizes of the neighbours' counts that have a sign, in one lane. It adds twice those
// and zero for the others, as a branch there could not be predicted.
func (searches[C, L]) sum(list *engine.List[C], lane int, sign float64) (sum float64) {
	for list.Next() {
		for i := range list.Values {
			count := list.Values[i][lane]
			sum += sign*count + math.Abs(count)
		}
	}
	return sum / 2
}

func (s searches[C, L]) start(v *engine.Vertex[brandesValue[C, L], C, pass]) {
	s.reach(v, slices.Index(v.Global.sources[:], v.Rank()), 1)
	s.spread(v)
}

// countPaths is for the lanes that have just come. Any in-neighbour that they have reached is a level up.
func (s searches[C, L]) countPaths(v *engine.Vertex[brandesValue[C, L], C, pass], list *engine.List[C]) {
	for lanes := v.Flags &^ s.reached(&v.Value.paths); lanes != 0; lanes &= lanes - 1 {
		lane := bits.TrailingZeros8(lanes)
		s.reach(v, lane, s.sum(list, lane, 1))
	}
}

func (s searches[C, L]) spread(v *engine.Vertex[brandesValue[C, L], C, pass]) {
	lanes := s.onLevel(v)
	if lanes == 0 {
		return
	}
	v.Emit(v.Value.paths)
	v.ScatterFlags(lanes)
	v.Defer()
	if s.reached(&v.Value.paths) == 1<<v.Global.lanes-1 {
		v.Retire()
	}
}

// accumulate hears from the level below, as no other out-neighbour has turned back yet.
func (s searches[C, L]) accumulate(v *engine.Vertex[brandesValue[C, L], C, pass], list *engine.List[C]) {
	for lanes := s.onLevel(v); lanes != 0; lanes &= lanes - 1 {
		lane := bits.TrailingZeros8(lanes)
		paths := &v.Value.paths[lane]
		dependency := *paths * s.sum(list, lane, -1)
		if v.Global.level > 0 {
			v.Value.Betweenness += float64(dependency * v.Global.weight)
		}
		*paths = -(1 + dependency) / *paths
	}
}

// scale returns how many sources each one that is drawn stands for.
func (b brandes) scale(step *engine.Step[pass]) float64 {
	return max(1, float64(step.Vertices)/float64(b.samples))
}

func (s searches[C, L]) between(step *engine.Step[pass]) {
	switch global := &step.Global; {
	case step.Number == 0:
	case step.Phase == idling || step.Phase == accumulating && global.level == 0:
		s.nextPass(step)
	case step.Phase != accumulating && !step.Quiet:
		step.Phase = countingPaths
		global.level++
	default:
		if step.Phase == accumulating {
			global.level--
		} else {
			step.Revive()
		}
		step.Phase = accumulating
		step.WakeDeferred(global.began + int64(global.level))
	}
}

func (s searches[C, L]) nextPass(step *engine.Step[pass]) {
	global, candidates := &step.Global, cmp.Or(step.Sources, step.Vertices)
	all, done := min(s.samples, candidates), global.done+global.lanes
	*global = pass{lanes: min(int64(len(*new(C))), all-done), done: done, began: step.Number + 1, weight: s.scale(step)}
	if !step.Directed {
		global.weight /= 2
	}
	step.Done = float64(done) / float64(all)
	step.Phase = startingSearches
	for lane := range global.lanes {
		number := done + lane
		if all < candidates {
			number = shuffle(number, candidates, s.Seed)
		}
		global.sources[lane] = step.WakeSource(number)
	}
}

// shuffle is a random permutation of the numbers below count: a Feistel network, repeated until it lands there.
func shuffle(number, count int64, seed uint64) int64 {
	half := (bits.Len64(uint64(count)) + 1) / 2
	for {
		left, right := uint64(number)>>half, uint64(number)&(1<<half-1)
		for round := range uint64(6) {
			left, right = right, (left^scramble(seed, round<<32|right))&(1<<half-1)
		}
		number = int64(left<<half | right)
		if number < count {
			return number
		}
	}
}
