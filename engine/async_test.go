package engine_test

import (
	"context"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"runtime"
	"slices"
	"strconv"
	"sync/atomic"
	"testing"
	"time"

	"github.com/ooc/ooc/algo"
	"github.com/ooc/ooc/engine"
	"github.com/ooc/ooc/internal/engine/locks"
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
			look(v)
			if v.Value < rounds {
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
			v.Value.Runs++
			if v.Value.Runs == 1 {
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

// ticking returns a program whose vertices each note when they run, and calls tick then.
func ticking(tick func(now int64, position engine.Position)) engine.Program[int64, engine.None, engine.None] {
	var clock atomic.Int64
	return engine.Program[int64, engine.None, engine.None]{Name: "clock", Order: engine.Exclusive, Apply: func(v *engine.Vertex[int64, engine.None, engine.None]) {
		now := clock.Add(1)
		v.Value = v.Value*1e6 + now
		tick(now, v.Position())
	}}
}

func TestParkedVerticesResumeAndRunOnce(t *testing.T) {
	// In a clique, each vertex that is in flight waits for all with older tickets.
	s := sample{vertices: 256, undirected: true}
	for v := range s.vertices {
		for u := range v {
			s.edges = append(s.edges, edge{u, v, 1})
		}
	}
	graph := s.build(t)
	for range 100 {
		ctx, stop := context.WithCancel(t.Context())
		var order []engine.Position // the lock table guards it
		job := ticking(func(now int64, position engine.Position) {
			order = append(order, position)
			if now == 1 {
				time.Sleep(20 * time.Millisecond) // the other workers park theirs
				stop()
				time.Sleep(20 * time.Millisecond)
			}
		})
		r := newTrial(t, graph, job, engine.Auto, engine.FIFO)
		if _, err := r.attempt(ctx, roomy(4)); !errors.Is(err, context.Canceled) {
			t.Fatalf("the run was not stopped: %v", err)
		}
		saved := r.latest(t)
		if saved.Updates+saved.Queued+saved.Locks != int64(s.vertices) {
			t.Fatalf("%d run, %d queued and %d locked, of %d vertices", saved.Updates, saved.Queued, saved.Locks, s.vertices)
		}
		if saved.Updates > 1 || saved.Locks != 3*locks.EntriesEach {
			continue
		}
		for i, tick := range slices.Sorted(slices.Values(finish[int64](t, r, roomy(1)))) {
			if tick != int64(i+1) {
				t.Fatalf("tick %d is missing: a vertex ran twice or not at all", i+1)
			}
		}
		// Three workers parked the first vertices of their shards, in order. Those run before any other.
		next := map[engine.Position]engine.Position{}
		for _, position := range order[1 : 1+saved.Locks] {
			shard, member := position/64, position%64
			if shard == order[0]/64 || member != next[shard] || member >= locks.EntriesEach {
				t.Fatalf("after the stop, the vertices ran in the order %v", order[1:])
			}
			next[shard]++
		}
		return
	}
	t.Fatal("no checkpoint held every other worker's parked vertices")
}

func TestTheQueueKeepsItsOrderAcrossCheckpoints(t *testing.T) {
	// The source signals every vertex of a graph with no edges, in a shuffled order.
	const vertices = 40_000
	graph, shuffled := sample{vertices: vertices}.build(t), rand.New(rand.NewPCG(1, 2)).Perm(vertices)
	type vertex = engine.Vertex[int64, int32, engine.None]
	orderOf := func(scheduler engine.Scheduler, stopEvery int) (order []engine.Position) {
		var stop context.CancelFunc
		job := engine.Program[int64, int32, engine.None]{
			Name: "order", Order: engine.Tolerant, Sources: []string{"20000"}, Merge: engine.Min[int32](),
			Priority: func(turn int32) float64 { return float64(turn) },
			Apply: func(v *vertex) {
				order = append(order, v.Position())
				for turn := 0; !v.Signalled && turn < vertices; turn++ {
					v.Send(engine.Position(shuffled[turn]), int32(shuffled[turn]/1024*vertices+turn))
				}
				if len(order)%stopEvery == 0 {
					stop()
					time.Sleep(time.Millisecond)
				}
			},
		}
		r := newTrial(t, graph, job, engine.Async, scheduler)
		for err := context.Canceled; err != nil; {
			var ctx context.Context
			ctx, stop = context.WithCancel(t.Context())
			_, err = r.attempt(ctx, roomy(1))
			stop()
			if !errors.Is(err, context.Canceled) {
				must(t, err)
			}
		}
		return order
	}
	for _, scheduler := range schedulers {
		if !slices.Equal(orderOf(scheduler, 9001), orderOf(scheduler, 10*vertices)) {
			t.Errorf("%s: stops changed the order", scheduler)
		}
	}
}

// hubAndChain has a hub with an edge to each vertex of a chain, which is a shorter way to them.
func hubAndChain(vertices int, name []int) sample {
	s := sample{vertices: vertices}
	for v := 1; v < vertices; v++ {
		s.edges = append(s.edges, edge{name[0], name[v], float64(2 * v)}, edge{name[v], name[(v+1)%vertices], 1})
	}
	return s
}

// layers has layers of ten vertices, each with three edges to the next.
func layers(vertices int, name []int) sample {
	s, random := sample{vertices: vertices}, rand.New(rand.NewPCG(3, 3))
	for v := range vertices - 10 {
		for step := range 3 {
			s.edges = append(s.edges, edge{name[v], name[v/10*10+10+(v+3*step)%10], float64(1 + random.IntN(255))})
		}
	}
	return s
}

func TestSearchesAreNotQuadratic(t *testing.T) {
	const vertices = 20_000
	shuffled := rand.New(rand.NewPCG(4, 4)).Perm(vertices)
	for name, s := range map[string]sample{
		"hub and chain":          hubAndChain(vertices, slices.Sorted(slices.Values(shuffled))),
		"shuffled hub and chain": hubAndChain(vertices, shuffled),
		"shuffled layers":        layers(vertices, shuffled),
	} {
		graph, search := s.build(t), algo.SSSP(algo.Search{Sources: []string{strconv.Itoa(s.edges[0].from)}})
		var distances [][]float64
		for _, kind := range []engine.Kind{engine.Auto, engine.Async, engine.Serializable} {
			r := newTrial(t, graph, search, kind, "")
			distances = append(distances, finish[float64](t, r, roomy(2)))
			same(t, distances[len(distances)-1], distances[0])
			if each := r.latest(t).Updates / vertices; each > 20 {
				t.Errorf("%s, %s: %d updates a vertex", name, kind, each)
			}
		}
	}
}

// slowly returns a search that takes its time in the async engine, so that Auto leaves it again.
func slowly(inAsync *atomic.Bool) engine.Job {
	job := algo.BFS(algo.Search{Sources: []string{"0"}}).(engine.Program[uint32, uint32, engine.None])
	apply := job.Apply
	job.Apply = func(v *engine.Vertex[uint32, uint32, engine.None]) {
		if inAsync.Load() && v.Position()%16 == 0 {
			time.Sleep(100 * time.Microsecond)
		}
		apply(v)
	}
	return job
}

func TestSwitchesChangeNoResultAndSurviveStops(t *testing.T) {
	// A chain leads into a small world, so the frontier is thin and then wide.
	const chain = 100
	s := skewed(8, 60_000, 150_000, true)
	for i := range s.edges {
		s.edges[i].from += chain
		s.edges[i].to += chain
	}
	s.vertices += chain
	for v := range chain {
		s.edges = append(s.edges, edge{v, v + 1, 1})
	}
	graph := s.build(t)
	var inAsync atomic.Bool
	want := finish[uint32](t, newTrial(t, graph, slowly(&inAsync), engine.Sync, ""), roomy(2))

	// Each attempt stops as soon as it has switched, so the next starts in the other engine.
	r := newTrial(t, graph, slowly(&inAsync), engine.Auto, "")
	var switches []engine.Kind
	for err := context.Canceled; err != nil; {
		ctx, stop := context.WithCancel(t.Context())
		config := squeezed(roomy(2), int64(len(switches)%2))
		config.Progress = func(progress engine.Progress) {
			if progress.Switched != "" {
				inAsync.Store(progress.Switched == engine.Async)
				switches = append(switches, progress.Switched)
				stop()
			}
		}
		_, err = r.attempt(ctx, config)
		stop()
		if !errors.Is(err, context.Canceled) {
			must(t, err)
		}
	}
	same(t, valuesOf[uint32](t, r), want)
	if len(switches) < 2 || switches[0] != engine.Async || switches[1] != engine.Sync {
		t.Errorf("it switched to %v, want async and then sync", switches)
	}
}

func TestAsyncPageRankAgreesInEveryBudget(t *testing.T) {
	graph := skewed(9, 150_000, 200_000, false).build(t)
	job := algo.PageRank(algo.PageRankOptions{Tolerance: 1e-5})
	want := finish[float64](t, newTrial(t, graph, job, engine.Sync, ""), roomy(2))
	for _, config := range []plan.Config{roomy(3), squeezed(roomy(2), 1)} {
		r := newTrial(t, graph, job, engine.Async, "")
		r.stopAtCheckpoint(t, config, 2)
		var distance float64
		for id, got := range finish[algo.AsyncRank](t, r, config) {
			distance += math.Abs(got.Rank - want[id])
		}
		if distance > 1e-4 || !r.latest(t).Converged {
			t.Errorf("in %d bytes the ranks are %.1e from those of supersteps", config.Usable, distance)
		}
	}
}

// BenchmarkSignals has 16 workers send most of their signals to each other. With -mutexprofile it
// shows what they wait for.
func BenchmarkSignals(b *testing.B) {
	graph := skewed(5, 200_000, 200_000, false).build(b)
	var updates int64
	for b.Loop() {
		r := newTrial(b, graph, tokens(), engine.Async, engine.FIFO)
		_, err := r.attempt(b.Context(), roomy(16))
		must(b, err)
		updates += r.latest(b).Updates
	}
	b.ReportMetric(float64(b.Elapsed().Nanoseconds())/float64(updates), "ns/update")
}

func TestGreedyColoringFlipsForEverInSupersteps(t *testing.T) {
	job := algo.Color().(engine.Program[uint32, uint32, uint32])
	job.Order = engine.Lockstep
	graph := sample{vertices: 2, edges: []edge{{0, 1, 1}}, undirected: true}.build(t)
	for steps := int64(1); steps <= 6; steps++ {
		job.Between = func(step *engine.Step[uint32]) {
			step.WakeAll()
			if step.Number == steps {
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
