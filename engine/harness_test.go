package engine_test

import (
	"cmp"
	"context"
	"errors"
	"io"
	"io/fs"
	"math/rand/v2"
	"strconv"
	"testing"
	"time"

	"github.com/cockroachdb/pebble/v2/vfs"

	"github.com/ooc/ooc/checkpoint"
	"github.com/ooc/ooc/engine"
	"github.com/ooc/ooc/internal/budget"
	"github.com/ooc/ooc/internal/edgeio"
	"github.com/ooc/ooc/internal/engine/plan"
	"github.com/ooc/ooc/internal/ingest"
	"github.com/ooc/ooc/internal/raw"
	"github.com/ooc/ooc/shards"
	"github.com/ooc/ooc/storage"
)

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

type edge struct {
	from, to int
	weight   float64
}

// A sample is a graph whose ids are 0 up to vertices, so that an id is its own rank.
type sample struct {
	vertices   int
	edges      []edge
	undirected bool
}

// skewed returns distinct random edges, with a few hubs and some loops.
func skewed(seed uint64, vertices, edges int, undirected bool) sample {
	random, s := rand.New(rand.NewPCG(seed, 0)), sample{vertices: vertices, undirected: undirected}
	pick := func() int { return random.IntN(1+random.IntN(1+random.IntN(vertices))) * 7919 % vertices }
	for seen := map[[2]int]bool{}; len(s.edges) < edges; {
		from, to := pick(), random.IntN(vertices)
		if random.IntN(2) == 0 {
			from, to = to, from
		}
		if !seen[[2]int{from, to}] {
			seen[[2]int{from, to}], seen[[2]int{to, from}] = true, seen[[2]int{to, from}] || undirected || from == to
			s.edges = append(s.edges, edge{from, to, float64(1+random.IntN(99)) / 7})
		}
	}
	return s
}

func grid(side int) sample {
	s := sample{vertices: side * side, undirected: true}
	for v := range s.vertices {
		if v%side+1 < side {
			s.edges = append(s.edges, edge{v, v + 1, float64(1 + v*v%11)})
		}
		if v+side < s.vertices {
			s.edges = append(s.edges, edge{v, v + side, float64(1 + v*v%13)})
		}
	}
	return s
}

// neighbors lists each vertex's edges as it sees them in a direction, with the other end as to.
func (s sample) neighbors(direction engine.Direction) [][]edge {
	lists := make([][]edge, s.vertices)
	for _, e := range s.edges {
		if s.undirected || direction != engine.In {
			lists[e.from] = append(lists[e.from], e)
		}
		if s.undirected && e.from != e.to || !s.undirected && direction != engine.Out {
			lists[e.to] = append(lists[e.to], edge{e.to, e.from, e.weight})
		}
	}
	return lists
}

func (s sample) Shape() edgeio.Shape  { return edgeio.Shape{Undirected: s.undirected, Weighted: true} }
func (s sample) Parts() []edgeio.Part { return []edgeio.Part{{Name: "sample", Once: true}} }
func (s sample) Close() error         { return nil }

func (s sample) Open(int, edgeio.Place) (edgeio.Reader, error) { return &s, nil }

func (s *sample) Next(chunk *edgeio.Chunk) error {
	if len(s.edges) == 0 && s.vertices == 0 {
		return io.EOF
	}
	batch, id := chunk.Decoded(), func(v int) []byte { return strconv.AppendInt(nil, int64(v), 10) }
	for ; len(s.edges) > 0 && !batch.Full(); s.edges = s.edges[1:] {
		batch.AddEdge(id(s.edges[0].from), id(s.edges[0].to))
		batch.Weights = append(batch.Weights, s.edges[0].weight)
	}
	for ; len(s.edges) == 0 && s.vertices > 0 && !batch.Full(); s.vertices-- {
		batch.AddVertex(id(s.vertices - 1))
	}
	return nil
}

func (s sample) build(t testing.TB) *shards.Graph {
	t.Helper()
	disk := storage.Simulated(vfs.NewMem())
	_, err := ingest.Build(t.Context(), s, ingest.Config{FS: disk, Dir: "graph", Scratch: "scratch", Memory: budget.Least, Threads: 2})
	must(t, err)
	graph, err := shards.Open(disk, "graph")
	must(t, err)
	t.Cleanup(func() { graph.Close() })
	return graph
}

// A trial is one run of a job, over any number of attempts.
type trial struct {
	graph *shards.Graph
	plan  *plan.Plan
	disk  storage.FS
}

func newTrial(t testing.TB, graph *shards.Graph, job engine.Job, kind engine.Kind, scheduler engine.Scheduler) trial {
	t.Helper()
	planned, err := plan.New(job, graph, plan.Request{Engine: kind, Scheduler: scheduler})
	must(t, err)
	return trial{graph, planned, storage.Simulated(vfs.NewMem())}
}

func (r trial) on(disk vfs.FS) trial {
	r.disk = storage.Simulated(disk)
	return r
}

func roomy(threads int) plan.Config {
	return plan.Config{Memory: 4 * budget.Least, Threads: threads}
}

// squeezed returns config with so few usable bytes that a small graph does not fit.
func squeezed(config plan.Config, usable int64) plan.Config {
	config.Usable = usable
	return config
}

func (r trial) attempt(ctx context.Context, config plan.Config) (stats engine.Stats, err error) {
	run, err := checkpoint.Open(r.disk, "run")
	if errors.Is(err, fs.ErrNotExist) {
		if err = r.disk.MkdirAll("run"); err == nil {
			run, err = checkpoint.Create(r.disk, "run", nil)
		}
	}
	if err != nil {
		return stats, err
	}
	if _, err = run.Recover(context.Background()); err == nil && !run.Status().Finished() {
		stats, err = r.plan.Run(ctx, run, config)
	}
	return stats, cmp.Or(err, run.Close())
}

// stopAtCheckpoint makes an attempt that ends soon after so many checkpoints or supersteps, and reports whether it finished.
func (r trial) stopAtCheckpoint(t testing.TB, config plan.Config, n int) bool {
	t.Helper()
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	config.CheckpointEvery = time.Microsecond
	superstep := int64(-1)
	config.Progress = func(progress engine.Progress) {
		if progress.Checkpoint > 0 || progress.Superstep > superstep && superstep >= 0 {
			if n--; n <= 0 {
				cancel()
			}
		}
		superstep = progress.Superstep
	}
	_, err := r.attempt(ctx, config)
	if !errors.Is(err, context.Canceled) {
		must(t, err)
	}
	return err == nil
}

func (r trial) latest(t testing.TB) *checkpoint.Checkpoint {
	t.Helper()
	status, err := checkpoint.ReadStatus(r.disk, "run")
	must(t, err)
	return status.Latest()
}

// finish brings the run to its end, and returns its values by id.
func finish[V any](t testing.TB, r trial, config plan.Config) []V {
	t.Helper()
	_, err := r.attempt(t.Context(), config)
	must(t, err)
	return valuesOf[V](t, r)
}

// valuesOf returns the values in the latest checkpoint, by id.
func valuesOf[V any](t testing.TB, r trial) []V {
	t.Helper()
	run, err := checkpoint.OpenReadOnly(r.disk, "run")
	must(t, err)
	defer run.Close()
	pool, err := run.NewPool(budget.MiB, run.Status().Latest())
	must(t, err)
	defer pool.Close()
	pages, err := r.graph.NewCache(0, 1)
	must(t, err)
	defer pages.Close()
	reader, cursor := r.graph.NewReader(pages), pool.Column(plan.ValuesColumn, raw.Size[V]()).Cursor(32)
	values := make([]V, r.graph.Vertices)
	for rank := range values {
		values[rank] = raw.View[V](cursor.Read(int(reader.Position(uint32(rank)))), 1)[0]
	}
	return values
}

func same[V comparable](t testing.TB, got, want []V) {
	t.Helper()
	for id := range want {
		if got[id] != want[id] {
			t.Fatalf("vertex %d is %v, want %v", id, got[id], want[id])
		}
	}
}

// mix is a hash, so that one wrong bit in a program that uses it never heals.
func mix(a, b uint64) uint64 {
	x := (a ^ b*0x9e3779b97f4a7c15 + 1) * 0xbf58476d1ce4e5b9
	return x ^ x>>29
}

func (r trial) hasCheckpoint() bool {
	status, err := checkpoint.ReadStatus(r.disk, "run")
	return err == nil && status.Latest() != nil
}
