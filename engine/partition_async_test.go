package engine_test

import (
	"math"
	"slices"
	"testing"
	"time"

	"github.com/ooc/ooc/algo"
	"github.com/ooc/ooc/engine"
	"github.com/ooc/ooc/internal/engine/plan"
)

// briefly is a time for rounds that ends most of them with work left.
const briefly = 200 * time.Microsecond

func TestAsyncSearchesInPartitionsTakeFewRounds(t *testing.T) {
	graph, search := grid(120).build(t), algo.SSSP(algo.Search{Sources: []string{"0", "9000"}})
	whole := newTrial(t, graph, search, engine.Sync, "")
	want := finish[float64](t, whole, roomy(2))
	parts := divideIn(t, graph, search, 3, plan.Request{Engine: engine.Async}, time.Hour)
	same(t, finishDivided[float64](parts), want)
	if rounds, supersteps := len(parts.exchanged), whole.latest(t).Superstep; rounds > 20 || supersteps < 100 {
		t.Errorf("it took %d rounds, and one machine %d supersteps", rounds, supersteps)
	}
	same(t, finishDivided[float64](divideIn(t, graph, search, 5, plan.Request{Engine: engine.Serializable}, briefly)), want)
}

func TestAsyncPageRankInPartitions(t *testing.T) {
	graph, job := skewed(4, 1000, 4000, false).build(t), algo.PageRank(algo.PageRankOptions{Tolerance: 1e-3})
	want := finish[float64](t, newTrial(t, graph, algo.PageRank(algo.PageRankOptions{}), engine.Sync, ""), roomy(1))
	var distance float64
	for id, got := range finishDivided[algo.AsyncRank](divideIn(t, graph, job, 2, plan.Request{Engine: engine.Async}, 0)) {
		distance += math.Abs(got.Rank - want[id])
	}
	if !(distance < 1e-2) {
		t.Errorf("the ranks are %v from those of supersteps", distance)
	}
}

func TestPartitionsNeitherLoseNorDoubleASignal(t *testing.T) {
	graph := skewed(5, 3000, 6000, false).build(t)
	for i, scheduler := range schedulers {
		kind := []engine.Kind{engine.Async, engine.Serializable}[i%2]
		parts := divideIn(t, graph, tokens(), 2+i, plan.Request{Engine: kind, Scheduler: scheduler}, briefly)
		var kept, runs int64
		for _, p := range finishDivided[purse](parts) {
			kept += p.Kept
			runs += p.Runs
		}
		if want := tokensEach * int64(graph.Vertices); kept != want || parts.status.Facts[0].Value != float64(want) || parts.status.Updates != runs {
			t.Errorf("%s: %d tokens kept, want %d; %d runs; it ended as %+v", scheduler, kept, want, runs, parts.status)
		}
	}
}

// A counter is the tokens that a vertex has counted, and how often it has run.
type counter struct{ Tokens, Runs int64 }

// counting has each vertex add a token to the most that it or a neighbour has. In a clique that is one
// count, which loses a token whenever two neighbours overlap, or one reads an old value.
func counting(runs int64) engine.Job {
	type vertex = engine.Vertex[counter, int64, engine.None]
	return engine.Program[counter, int64, engine.None]{
		Name: "counting", Order: engine.Tolerant,
		Gather: engine.Gather[counter, int64, engine.None]{Func: func(v *vertex) (most int64) {
			for e := range v.Edges(engine.All) {
				most = max(most, v.ValueOf(e).Tokens)
			}
			return most
		}},
		Apply: func(v *vertex) {
			v.Value = counter{max(v.Value.Tokens, v.Gathered) + 1, v.Value.Runs + 1}
			if v.Value.Runs < runs {
				v.Wake()
			}
		},
	}
}

func TestSerializablePartitionsLoseNoToken(t *testing.T) {
	const cliques, size, runs = 400, 6, 3
	for _, stride := range []int{cliques, 100} { // each clique is spread over all partitions, or over adjacent ones
		s, cliqueOf := sample{vertices: cliques * size}, func(v int) int { return v/(stride*size)*stride + v%stride }
		for from := range s.vertices {
			for to := from + stride; to < s.vertices && cliqueOf(to) == cliqueOf(from); to += stride {
				s.edges = append(s.edges, edge{from, to, 1})
			}
		}
		graph := s.build(t)
		lost := func(kind engine.Kind, scheduler engine.Scheduler) (lost int64) {
			counted := make([]int64, cliques)
			for v, value := range finishDivided[counter](divideIn(t, graph, counting(runs), 5, plan.Request{Engine: kind, Scheduler: scheduler}, briefly)) {
				counted[cliqueOf(v)] = max(counted[cliqueOf(v)], value.Tokens)
			}
			for _, tokens := range counted {
				lost += size*runs - tokens
			}
			return lost
		}
		for _, scheduler := range []engine.Scheduler{engine.FIFO, engine.Sweep} {
			if tokens := lost(engine.Serializable, scheduler); tokens != 0 {
				t.Errorf("with a stride of %d, %s lost %d tokens", stride, scheduler, tokens)
			}
		}
		if lost(engine.Async, engine.FIFO) == 0 {
			t.Errorf("with a stride of %d the plain async engine loses no token, so this test could not see a loss", stride)
		}
	}
}

func TestColorInPartitionsIsGreedy(t *testing.T) {
	for _, s := range []sample{skewed(8, 3000, 30_000, false), grid(60)} {
		colors := finishDivided[uint32](divideIn(t, s.build(t), algo.Color(), 4, plan.Request{}, 0))
		for v, edges := range s.neighbors(engine.All) {
			var least uint32
			for slices.ContainsFunc(edges, func(e edge) bool { return e.to != v && colors[e.to] == least }) {
				least++
			}
			if colors[v] != least {
				t.Fatalf("vertex %d has the color %d, and the least that is free is %d", v, colors[v], least)
			}
		}
	}
}

func TestTheRunningTotalCoversAllPartitions(t *testing.T) {
	type vertex = engine.Vertex[int64, engine.None, int64]
	graph := grid(40).build(t)
	job := engine.Program[int64, engine.None, int64]{
		Name: "waits", Order: engine.Tolerant, Reduce: func(total *int64, part int64) { *total += part },
		Apply: func(v *vertex) {
			if v.Value == 0 {
				*v.Tally++
			}
			v.Value = max(1, *v.Total)
			if v.Value < v.Vertices() {
				v.Wake()
			}
		},
	}
	totals := finishDivided[int64](divideIn(t, graph, job, 3, plan.Request{Engine: engine.Async}, briefly))
	same(t, totals, slices.Repeat([]int64{int64(graph.Vertices)}, len(totals)))
}
