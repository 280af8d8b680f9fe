package engine_test

import (
	"errors"
	"slices"
	"strings"
	"testing"

	"github.com/ooc/ooc/engine"
	"github.com/ooc/ooc/internal/engine/plan"
	"github.com/ooc/ooc/internal/engine/program"
)

// hopsFrom returns -1 for a vertex that is not reached.
func (s sample) hopsFrom(source int) []int {
	out, hops := s.neighbors(engine.Out), slices.Repeat([]int{-1}, s.vertices)
	hops[source] = 0
	for queue := []int{source}; len(queue) > 0; queue = queue[1:] {
		for _, e := range out[queue[0]] {
			if hops[e.to] < 0 {
				hops[e.to] = hops[queue[0]] + 1
				queue = append(queue, e.to)
			}
		}
	}
	return hops
}

// Three searches share their supersteps. Their frontiers then come back in reverse, but for every third.
func TestFlagsSpreadAndDeferredVerticesComeBack(t *testing.T) {
	type value struct{ Seen, Out, Back uint64 }
	type state struct{ level int64 }
	type vertex = engine.Vertex[value, bulky, state]
	s, sources := skewed(3, 5000, 14000, false), []int{0, 17, 4000}
	want, arrivals := make([]value, s.vertices), make([]map[int]uint64, s.vertices)
	for lane, source := range sources {
		for v, hops := range s.hopsFrom(source) {
			if arrivals[v] == nil {
				arrivals[v] = map[int]uint64{}
			}
			arrivals[v][hops] |= 1 << lane
		}
	}
	for v := range want {
		for hops := range 100 {
			if flags := arrivals[v][hops]; flags != 0 {
				want[v].Seen |= flags
				want[v].Out = mix(want[v].Out, flags<<32|uint64(hops))
			}
			if back := 99 - hops; arrivals[v][back] != 0 && back%3 != 1 {
				want[v].Back = mix(want[v].Back, uint64(back))
			}
		}
	}
	spread := func(v *vertex) {
		if lane := slices.Index(sources, int(v.Rank())); v.Superstep() == 2 {
			v.Flags = 1 << lane
		}
		if flags := uint64(v.Flags) &^ v.Value.Seen; flags != 0 {
			v.Value.Seen |= flags
			v.Value.Out = mix(v.Value.Out, flags<<32|uint64(v.Superstep()-2))
			v.ScatterFlags(uint8(flags))
			v.Defer()
		}
	}
	inEveryBudget(t, s, engine.Program[value, bulky, state]{
		Name: "lanes", Apply: func(*vertex) {},
		Phases: []engine.Phase[value, bulky, state]{
			{Apply: spread, Scatter: engine.Scatter[value, bulky, state]{Edges: engine.Out, Flags: true}},
			{Apply: func(v *vertex) { v.Value.Back = mix(v.Value.Back, uint64(v.Global.level)) }},
		},
		Between: func(step *engine.Step[state]) {
			switch level := &step.Global.level; {
			case step.Number == 1:
				for _, source := range sources {
					step.WakeSource(int64(source))
				}
				step.Phase = 1
			case step.Phase == 1 && step.Quiet:
				*level = step.Number
				step.Phase = 2
				fallthrough
			case step.Phase == 2 && *level > 0:
				*level--
				if *level%3 == 1 {
					*level--
				}
				step.WakeDeferred(*level + 2)
			}
		},
	}, want)
}

func TestAFilterPicksTheFrontierAndAListMayScatter(t *testing.T) {
	type vertex = engine.Vertex[uint64, uint32, engine.None]
	s := skewed(4, 5000, 9000, false)
	picks := func(rank, superstep int) bool { return mix(uint64(rank), uint64(superstep))%3 > 0 }
	in, want := s.neighbors(engine.In), make([]uint64, s.vertices)
	ran := slices.Repeat([]bool{true}, s.vertices)
	for superstep := 1; superstep <= 3; superstep++ {
		before := slices.Clone(ran)
		for v := range want {
			senders := map[int]bool{}
			for _, e := range in[v] {
				if before[e.to] && superstep > 1 {
					senders[e.to] = true
				}
			}
			ran[v] = picks(v, superstep) && (superstep == 1 || len(senders) > 0)
			if ran[v] {
				want[v] = mix(want[v], uint64(len(senders)<<32|v))
			}
		}
	}
	inEveryBudget(t, s, engine.Program[uint64, uint32, engine.None]{
		Name: "filter", Init: func(v *vertex) { v.Emit(uint32(v.Rank())) },
		Filter: func(v *vertex) bool { return picks(int(v.Rank()), int(v.Superstep())) },
		Gather: engine.Gather[uint64, uint32, engine.None]{Edges: engine.In, List: func(v *vertex, _ *engine.List[uint32]) {
			v.Value = mix(v.Value, uint64(v.Message)<<32|uint64(v.Emitted()))
			if v.Superstep() < 3 {
				v.Scatter(1)
			}
		}},
		Scatter: engine.Scatter[uint64, uint32, engine.None]{Edges: engine.Out}, Merge: engine.Sum[uint32](),
	}, want)
}

func TestAFilterMayNotTally(t *testing.T) {
	type vertex = engine.Vertex[int64, int64, int64]
	p := engine.Program[int64, int64, int64]{
		Name: "wrong", Apply: func(*vertex) {}, Reduce: func(total *int64, part int64) { *total += part },
		Filter: func(v *vertex) bool {
			*v.Tally++
			return true
		},
	}
	var panicked *engine.PanicError
	if _, err := newTrial(t, grid(4).build(t), p, engine.Sync, "").attempt(t.Context(), roomy(1)); !errors.As(err, &panicked) || !strings.Contains(panicked.Value, "changed Tally") {
		t.Errorf("got %v", err)
	}
}

// Every third vertex is deferred in each of three supersteps, and those of the first and last come back together.
func TestSeveralSuperstepsOfDeferredVerticesComeBackAtOnce(t *testing.T) {
	type vertex = engine.Vertex[int64, engine.None, engine.None]
	s := grid(20)
	want := make([]int64, s.vertices)
	for v := range want {
		want[v] = []int64{4, 0, 4}[v%3]
	}
	inEveryBudget(t, s, engine.Program[int64, engine.None, engine.None]{
		Name: "thirds",
		Apply: func(v *vertex) {
			if v.Superstep() > 3 {
				v.Value = v.Superstep()
			} else if int64(v.Rank())%3+1 == v.Superstep() {
				v.Defer()
			}
		},
		Between: func(step *engine.Step[engine.None]) {
			if step.Number < 3 {
				step.WakeAll()
			} else if step.Number == 3 {
				step.WakeDeferred(1)
				step.WakeDeferred(3)
			}
		},
	}, want)
}

func TestAListSeesThatItIsSignalledWithNoMerge(t *testing.T) {
	type vertex = engine.Vertex[bool, int64, engine.None]
	s := grid(20)
	inEveryBudget(t, s, engine.Program[bool, int64, engine.None]{
		Name:   "signalled",
		Gather: engine.Gather[bool, int64, engine.None]{Edges: engine.In, List: func(v *vertex, _ *engine.List[int64]) { v.Value = v.Signalled }},
		Apply: func(v *vertex) {
			if v.Superstep() == 1 {
				v.Send(v.Position(), 1)
			}
		},
	}, slices.Repeat([]bool{true}, s.vertices))
}

func TestMisuseOfFlagsAndFrontiersIsNamed(t *testing.T) {
	flags := engine.Scatter[int64, int64, engine.None]{Edges: engine.Out, Flags: true}
	type job = engine.Program[int64, int64, engine.None]
	type vertex = engine.Vertex[int64, int64, engine.None]
	idle, graph := func(*vertex) {}, grid(4).build(t)
	for want, p := range map[string]job{
		"sends values":   {Apply: idle, Scatter: flags, Merge: engine.Sum[int64]()},
		"scatters flags": {Apply: idle, Scatter: flags, Order: engine.AnyOrder},
		"has a Filter":   {Apply: idle, Filter: func(*vertex) bool { return true }, Order: engine.AnyOrder},
		"InitPage":       {Apply: idle, Init: idle, InitPage: func(*engine.Page[int64, int64, engine.None]) {}},
	} {
		p.Name = "wrong"
		if _, err := p.Compile(program.Target{}); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
	if _, err := plan.New(job{Name: "far", Apply: idle, Scatter: flags}, graph, plan.Request{Partitioned: true}); err == nil {
		t.Error("flags were let onto a cluster")
	}
	for want, p := range map[string]job{
		"Send cannot":     {Apply: func(v *vertex) { v.Send(0, 1) }, Scatter: flags},
		"Scatter is for":  {Apply: func(v *vertex) { v.Scatter(1) }, Scatter: flags},
		"ScatterFlags is": {Apply: func(v *vertex) { v.ScatterFlags(1) }},
		"Defer is":        {Apply: func(v *vertex) { v.Defer() }, Order: engine.AnyOrder},
		"changed Value": {Apply: idle, Filter: func(v *vertex) bool {
			v.Value++
			return true
		}},
		"a phase with no Apply": {Apply: idle, Scatter: engine.Scatter[int64, int64, engine.None]{Edges: engine.Out}, Gather: engine.Gather[int64, int64, engine.None]{
			Edges: engine.In, List: func(v *vertex, _ *engine.List[int64]) { v.Scatter(1) },
		}},
		"below 16": {Apply: idle, Between: func(step *engine.Step[engine.None]) { step.WakeSource(16) }},
	} {
		p.Name = "wrong"
		var panicked *engine.PanicError
		if _, err := newTrial(t, graph, p, engine.Sync, "").attempt(t.Context(), roomy(1)); !errors.As(err, &panicked) || !strings.Contains(panicked.Value, want) {
			t.Errorf("got %v, want a panic with %q", err, want)
		}
	}
}
