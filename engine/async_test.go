package engine_test

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"runtime"
	"slices"
	"sync/atomic"
	"testing"

	"github.com/ooc/ooc/algo"
	"github.com/ooc/ooc/engine"
	"github.com/ooc/ooc/internal/engine/plan"
)

var schedulers = []engine.Scheduler{engine.FIFO, engine.Priority, engine.Sweep}

// overlaps runs a program that yields in the middle of each update, and counts how often it finds
// a neighbour in the middle of one too.
func overlaps(t *testing.T, s sample, kind engine.Kind, scheduler engine.Scheduler) (int64, engine.Stats) {
	const rounds = 4
	type vertex = engine.Vertex[int32, int32, engine.None]
	var found atomic.Int64
	running := make([]atomic.Bool, s.vertices)
	look := func(v *vertex) {
		runtime.Gosched()
		for e := range v.Edges(engine.Neighbors) {
			if running[e.Neighbor].Load() {
				found.Add(1)
			}
		}
	}
	job := engine.Program[int32, int32, engine.None]{
		Name: "overlaps", Order: engine.Tolerant, Merge: engine.Sum[int32](),
		Gather: engine.Gather[int32, int32, engine.None]{Func: func(v *vertex) (sum int32) {
			running[v.Position()].Store(true)
			look(v)
			for e := range v.Edges(engine.All) {
				sum += v.ValueOf(e) // for the race detector
			}
			return sum
		}},
		Apply: func(v *vertex) {
			if look(v); v.Value < rounds {
				v.Value++
				v.Scatter(1)
				v.Wake()
			}
			running[v.Position()].Store(false)
		},
		Scatter: engine.Scatter[int32, int32, engine.None]{Edges: engine.Out},
	}
	r := newTrial(t, s.build(t), job, kind, scheduler)
	stats, err := r.attempt(t.Context(), roomy(24))
	must(t, err)
	same(t, valuesOf[int32](t, r), slices.Repeat([]int32{rounds}, s.vertices))
	return found.Load(), stats
}

func TestSerializableNeverRunsNeighborsTogether(t *testing.T) {
	for i, scheduler := range schedulers {
		s := skewed(uint64(i), 1500, 15_000, i == 1)
		if found, stats := overlaps(t, s, engine.Serializable, scheduler); found != 0 || stats.Stalls == 0 || stats.Workers != 24 {
			t.Errorf("%s: %d overlaps, with %d stalls on %d workers", scheduler, found, stats.Stalls, stats.Workers)
		}
	}
	if found, _ := overlaps(t, skewed(0, 1500, 15_000, false), engine.Async, engine.FIFO); found == 0 {
		t.Error("the plain async engine shows no overlap, so this test could not see one")
	}
}

// A purse counts the tokens that a vertex has kept, and the times that it ran.
type purse struct{ Kept, Runs int64 }

const tokensEach = 40

// tokens gives every vertex some tokens. One that gets any keeps a few, and sends the rest on.
func tokens() engine.Program[purse, int64, int64] {
	type vertex = engine.Vertex[purse, int64, int64]
	return engine.Program[purse, int64, int64]{
		Name: "tokens", Order: engine.Tolerant, Merge: engine.Sum[int64](),
		Priority: func(count int64) float64 { return -float64(count) },
		Apply: func(v *vertex) {
			held := v.Message
			if v.Value.Runs++; v.Value.Runs == 1 {
				held += tokensEach
			}
			kept := (held + 3) / 4
			v.Value.Kept += kept
			*v.Tally += kept
			for rest, salt := held-kept, mix(uint64(v.Position()), uint64(v.Value.Runs)); rest > 0; rest, salt = rest/2, mix(salt, 0) {
				v.Send(engine.Position(salt%uint64(v.Vertices())), rest-rest/2)
			}
		},
		Reduce: func(total *int64, part int64) { *total += part },
		Summary: func(step *engine.Step[int64]) []engine.Fact {
			return []engine.Fact{{Name: "kept", Value: float64(step.Total)}}
		},
	}
}

func checkTokens(t *testing.T, r trial, purses []purse) {
	t.Helper()
	var total purse
	for _, p := range purses {
		total = purse{total.Kept + p.Kept, total.Runs + p.Runs}
	}
	last := r.latest(t)
	if want := int64(tokensEach * len(purses)); total.Kept != want || last.Facts[0].Value != float64(want) || last.Updates != total.Runs {
		t.Fatalf("%d tokens kept and %v tallied, want %d; %d runs, %d counted", total.Kept, last.Facts[0].Value, want, total.Runs, last.Updates)
	}
}

func TestTokensAreConservedAcrossStops(t *testing.T) {
	graph, random := skewed(5, 30_000, 60_000, false).build(t), rand.New(rand.NewPCG(5, 5))
	anyConfig := func() plan.Config { return squeezed(roomy(1+random.IntN(8)), int64(random.IntN(2))) }
	for _, kind := range []engine.Kind{engine.Async, engine.Serializable} {
		for _, scheduler := range schedulers {
			t.Run(fmt.Sprint(kind, " ", scheduler), func(t *testing.T) {
				r := newTrial(t, graph, tokens(), kind, scheduler)
				for stops := 0; stops < 8 && !r.stopAtCheckpoint(t, anyConfig(), 1+random.IntN(6)); stops++ {
				}
				checkTokens(t, r, finish[purse](t, r, anyConfig()))
			})
		}
	}
}

func TestParkedVerticesResumeAndRunOnce(t *testing.T) {
	s := skewed(6, 3000, 60_000, true)
	type vertex = engine.Vertex[int64, engine.None, engine.None]
	var clock atomic.Int64
	var stop context.CancelFunc
	job := engine.Program[int64, engine.None, engine.None]{Name: "clock", Order: engine.Exclusive, Apply: func(v *vertex) {
		runtime.Gosched()
		if v.Value = v.Value*1e6 + clock.Add(1); v.Value%100 == 0 {
			stop()
		}
	}}
	r := newTrial(t, s.build(t), job, engine.Auto, engine.FIFO)
	for !r.hasCheckpoint() || r.latest(t).Locks < 2 {
		ctx, cancel := context.WithCancel(t.Context())
		stop = cancel
		if _, err := r.attempt(ctx, roomy(16)); !errors.Is(err, context.Canceled) {
			t.Fatalf("no checkpoint held two parked vertices: %v", err)
		}
	}
	saved := r.latest(t)
	if saved.Updates+saved.Queued+saved.Locks != int64(s.vertices) {
		t.Fatalf("%d run, %d queued and %d locked, of %d vertices", saved.Updates, saved.Queued, saved.Locks, s.vertices)
	}
	for i, tick := range slices.Sorted(slices.Values(finish[int64](t, r, roomy(1)))) {
		if tick != int64(i+1) {
			t.Fatalf("tick %d is missing: a vertex ran twice or not at all", i+1)
		}
	}
}

func TestGreedyColoringFlipsForEverInSupersteps(t *testing.T) {
	job := algo.Color().(engine.Program[uint32, uint32, uint32])
	job.Order = engine.Lockstep
	graph := sample{vertices: 2, edges: []edge{{0, 1, 1}}, undirected: true}.build(t)
	for steps := int64(1); steps <= 6; steps++ {
		job.Between = func(step *engine.Step[uint32]) {
			if step.WakeAll(); step.Number == steps {
				step.Stop(false)
			}
		}
		color := uint32(steps+1) % 2
		same(t, finish[uint32](t, newTrial(t, graph, job, engine.Sync, ""), roomy(1)), []uint32{color, color})
	}
}

func TestAutoPicksAsyncForALongGraphOnly(t *testing.T) {
	search := algo.SSSP(algo.Search{Sources: []string{"0"}})
	for want, s := range map[engine.Kind]sample{engine.Async: grid(100), engine.Sync: skewed(7, 10_000, 30_000, true)} {
		if got := newTrial(t, s.build(t), search, engine.Auto, "").plan.Identity.Engine; got != want {
			t.Errorf("auto chose %s, want %s", got, want)
		}
	}
}
