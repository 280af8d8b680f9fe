package algo_test

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/ooc/ooc"
	"github.com/ooc/ooc/algo"
	"github.com/ooc/ooc/engine"
)

// A contract is one algorithm, with its options, and what it must give on one sample.
type contract struct {
	name    string
	job     engine.Job
	engines []engine.Kind
	// want has a number for each column and vertex. They may be off by slack in all.
	want  [][]float64
	slack float64
	// wantFor replaces want where several answers are right.
	wantFor func(got []float64) []float64
	facts   map[string]float64
}

var (
	everyEngine = []engine.Kind{engine.Sync, engine.Async, engine.Serializable}
	onlySync    = []engine.Kind{engine.Sync}
)

func columns(each ...[]float64) [][]float64 { return each }

func sum(values []float64) (total float64) {
	for _, value := range values {
		total += value
	}
	return total
}

func rankContracts(s *sample) (all []contract) {
	for name, c := range map[string]struct {
		weighted bool
		sources  []int
	}{"pagerank": {}, "weighted pagerank": {weighted: true}, "personalised pagerank": {sources: s.sources(3)}} {
		options := algo.PageRankOptions{Tolerance: 1e-4, Weighted: c.weighted, Sources: s.ids(c.sources)}
		all = append(all, contract{
			name: name, job: algo.PageRank(options), engines: everyEngine,
			want: columns(s.pageRank(90, c.weighted, c.sources)), slack: options.Tolerance / 0.15,
		})
		options.Iterations = 7
		all = append(all, contract{
			name: name + " by iterations", job: algo.PageRank(options), engines: onlySync,
			want: columns(s.pageRank(7, c.weighted, c.sources)), slack: 1e-12,
		})
	}
	slices.SortFunc(all, func(a, b contract) int { return strings.Compare(a.name, b.name) })
	return all
}

func contracts(s *sample) []contract {
	one, several := s.sources(1), s.sources(3)
	forward, reverse := algo.Search{Sources: s.ids(one)}, algo.Search{Sources: s.ids(several), Reverse: true}
	triangles, clustering := s.triangles()
	out, in := s.degrees()
	cores := s.cores()
	return append(rankContracts(s), []contract{
		{name: "bfs", job: algo.BFS(forward), engines: everyEngine, want: columns(s.distances(one, false, false))},
		{name: "reverse bfs", job: algo.BFS(reverse), engines: everyEngine, want: columns(s.distances(several, false, true))},
		{name: "sssp", job: algo.SSSP(forward), engines: everyEngine, want: columns(s.distances(one, true, false))},
		{name: "reverse sssp", job: algo.SSSP(reverse), engines: everyEngine, want: columns(s.distances(several, true, true))},
		{name: "wcc", job: algo.WCC(algo.WCCOptions{}), engines: everyEngine, want: columns(s.wcc(0))},
		{name: "wcc by weight", job: algo.WCC(algo.WCCOptions{MinWeight: new(1.25)}), engines: everyEngine, want: columns(s.wcc(1.25))},
		{name: "color", job: algo.Color(), engines: []engine.Kind{engine.Serializable}, wantFor: s.leastFree},
		{name: "scc", job: algo.SCC(), engines: onlySync, want: columns(s.scc())},
		{name: "cdlp once", job: algo.CDLP(1), engines: onlySync, want: columns(s.cdlp(1))},
		{name: "cdlp", job: algo.CDLP(10), engines: onlySync, want: columns(s.cdlp(10))},
		{
			name: "lcc", job: algo.LCC(), engines: onlySync, want: columns(clustering),
			facts: map[string]float64{"mean_clustering": sum(clustering) / float64(s.vertices)},
		},
		{
			name: "triangles", job: algo.Triangles(), engines: onlySync, want: columns(triangles),
			facts: map[string]float64{"triangles": sum(triangles) / 3},
		},
		{
			name: "kcore", job: algo.KCore(), engines: everyEngine, want: columns(cores),
			facts: map[string]float64{
				"largest_core":      slices.Max(cores),
				"largest_core_size": float64(len(slices.DeleteFunc(slices.Clone(cores), func(k float64) bool { return k < slices.Max(cores) }))),
			},
		},
		{
			name: "degree", job: algo.Degree(), engines: everyEngine, want: columns(out, in),
			facts: map[string]float64{"largest_out_degree": slices.Max(out), "largest_in_degree": slices.Max(in)},
		},
	}...)
}

// settings lists every engine with every scheduler.
func settings() []ooc.RunOptions {
	all := []ooc.RunOptions{{Engine: engine.Sync}}
	for _, kind := range []engine.Kind{engine.Async, engine.Serializable} {
		for _, scheduler := range []engine.Scheduler{engine.FIFO, engine.Priority, engine.Sweep} {
			all = append(all, ooc.RunOptions{Engine: kind, Scheduler: scheduler})
		}
	}
	return all
}

// TestConformance runs every algorithm in supersteps on every sample, and in each other setting on a
// third of them. Half of those runs are stopped and resumed.
func TestConformance(t *testing.T) {
	for i, s := range samples() {
		t.Run(s.name, func(t *testing.T) {
			t.Parallel()
			store := s.open(t)
			for j, c := range contracts(s) {
				for k, options := range settings() {
					if turn := i + j + k; k == 0 || turn%3 == 0 {
						name := strings.TrimSpace(fmt.Sprintln(c.name, options.Engine, options.Scheduler))
						t.Run(name, func(t *testing.T) { c.check(t, s, store, options, turn%2 == 0) })
					}
				}
			}
		})
	}
}

func (c contract) check(t *testing.T, s *sample, store *ooc.Store, options ooc.RunOptions, stops bool) {
	if !slices.Contains(c.engines, options.Engine) {
		if _, err := store.Run(t.Context(), c.job, options); !errors.Is(err, ooc.ErrInvalid) {
			t.Fatalf("got %v, want a refusal", err)
		}
		return
	}
	if stops {
		c.compare(t, s, runInFits(t, store, c.job, options))
		return
	}
	result, err := store.Run(t.Context(), c.job, options)
	must(t, err)
	c.compare(t, s, result)
}

// runInFits stops a run after its first superstep, or an async one at its start, and then after
// ever longer moments until it finishes.
func runInFits(t *testing.T, store *ooc.Store, job engine.Job, options ooc.RunOptions) *ooc.Result {
	atOnce := options.Engine != engine.Sync
	for attempt := 0; ; attempt++ {
		ctx, cancel := context.WithCancel(t.Context())
		options.Started = func(ooc.Attempt) {
			if attempt > 0 {
				time.AfterFunc(250*time.Microsecond<<(3*attempt), cancel)
			}
		}
		options.Progress = func(progress engine.Progress) {
			if attempt == 0 && ctx.Err() == nil && (atOnce || progress.Superstep == 1) {
				cancel()
				time.Sleep(time.Millisecond) // the engine hears of it on another goroutine
			}
		}
		result, err := store.Run(ctx, job, options)
		cancel()
		if errors.Is(err, context.Canceled) {
			continue
		}
		must(t, err)
		if attempt > 0 && result.Attempt.From.ID == 0 {
			t.Fatal("the run started again")
		}
		return result
	}
}

func (c contract) compare(t *testing.T, s *sample, result *ooc.Result) {
	t.Helper()
	got, want := s.read(t, result), c.want
	if c.wantFor != nil {
		want = columns(c.wantFor(got[0]))
	}
	for column := range want {
		off := 0.0
		for vertex, value := range got[column] {
			if value != want[column][vertex] {
				off += math.Abs(value - want[column][vertex])
			}
			if !(off <= c.slack) {
				t.Fatalf("vertex %s is %v, want %v; off by %v so far", s.id(vertex), value, want[column][vertex], off)
			}
		}
	}
	for name, value := range c.facts {
		if !slices.ContainsFunc(result.Facts, func(f engine.Fact) bool { return f.Name == name && math.Abs(f.Value-value) < 1e-9 }) {
			t.Errorf("the summary is %v, want %s = %v", result.Facts, name, value)
		}
	}
}

// read returns a result as an oracle would give it.
func (s *sample) read(t *testing.T, result *ooc.Result) [][]float64 {
	t.Helper()
	defer result.Close()
	numbers := map[string]float64{}
	for vertex := range s.vertices {
		numbers[s.id(vertex)] = float64(vertex)
	}
	got := make([][]float64, len(result.Schema.Fields))
	for row, err := range result.Rows(t.Context(), 0) {
		must(t, err)
		if row.ID != s.id(len(got[0])) {
			t.Fatalf("row %d is vertex %s", len(got[0]), row.ID)
		}
		for column, cell := range row.Value {
			if cell.Null {
				cell.Number = math.Inf(1)
			} else if result.Schema.Fields[column].Kind == engine.RankField {
				cell.Number = numbers[cell.Text]
			}
			got[column] = append(got[column], cell.Number)
		}
	}
	if len(got[0]) != s.vertices {
		t.Fatalf("got %d rows, want %d", len(got[0]), s.vertices)
	}
	return got
}
