package engine_test

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/cockroachdb/pebble/v2/vfs"

	"github.com/ooc/ooc/algo"
	"github.com/ooc/ooc/engine"
	"github.com/ooc/ooc/internal/engine/partition"
	"github.com/ooc/ooc/internal/engine/plan"
	"github.com/ooc/ooc/internal/fault"
	"github.com/ooc/ooc/internal/raw"
	"github.com/ooc/ooc/shards"
	"github.com/ooc/ooc/storage"
)

// A division is a run in partitions, whose parcels are held in memory.
type division struct {
	t      *testing.T
	graph  *shards.Graph
	plan   *plan.Plan
	random *rand.Rand
	// roundTime bounds a round of the async engines.
	roundTime  time.Duration
	partitions []*partition.Partition
	// parcels are by receiver, then by sender. exchanged has the bytes of each round's.
	parcels   [][]io.Reader
	exchanged []int
	status    partition.Status
}

func divide(t *testing.T, graph *shards.Graph, job engine.Job, count int) *division {
	return divideIn(t, graph, job, count, plan.Request{Engine: engine.Sync}, 0)
}

func divideIn(t *testing.T, graph *shards.Graph, job engine.Job, count int, request plan.Request, roundTime time.Duration) *division {
	request.Partitioned = true
	planned, err := plan.New(job, graph, request)
	must(t, err)
	d := &division{t: t, graph: graph, plan: planned, roundTime: roundTime, random: rand.New(rand.NewPCG(uint64(count), 2))}
	d.partitions, d.parcels = make([]*partition.Partition, count), make([][]io.Reader, count)
	for number := range count {
		d.open(number)
	}
	t.Cleanup(func() {
		for _, partition := range d.partitions {
			must(t, partition.Close())
		}
	})
	return d
}

func (d *division) open(number int) {
	disk := storage.Simulated(vfs.NewMem())
	must(d.t, disk.MkdirAll("scratch"))
	var err error
	config := squeezed(roomy(1+d.random.IntN(3)), int64(d.random.IntN(2)))
	config.CheckpointEvery = d.roundTime
	d.partitions[number], err = d.plan.Partition(config, disk, "scratch", number, len(d.partitions))
	must(d.t, err)
}

// move replaces a partition with one that has only what it saved.
func (d *division) move(number int) {
	var state bytes.Buffer
	must(d.t, cmp.Or(d.partitions[number].Save(&state), d.partitions[number].Close()))
	d.open(number)
	must(d.t, d.partitions[number].Load(io.MultiReader(&state)))
}

func (d *division) round(ctx context.Context) (err error) {
	next, updates, exchanged := make([][]io.Reader, len(d.partitions)), int64(0), 0
	for number, partition := range d.partitions {
		if d.status, err = partition.Advance(ctx, d.parcels[number]); err != nil {
			return err
		}
		updates += d.status.Updates
		for to := 0; to < len(next) && !d.status.Final; to++ {
			var parcel bytes.Buffer
			must(d.t, partition.WriteParcel(&parcel, to))
			next[to] = append(next[to], &parcel)
			exchanged += parcel.Len()
		}
	}
	d.parcels = next
	d.exchanged = append(d.exchanged, exchanged)
	d.status.Updates = updates
	return nil
}

// finish brings the run to its end, and returns its values by position.
func (d *division) finish() []byte {
	for !d.status.Final {
		must(d.t, d.round(d.t.Context()))
		if !d.status.Final && d.random.IntN(2) == 0 {
			d.move(d.random.IntN(len(d.partitions)))
		}
	}
	var values bytes.Buffer
	for _, partition := range d.partitions {
		must(d.t, partition.WriteValues(&values))
	}
	return values.Bytes()
}

// finishDivided brings the run to its end, and returns its values by id.
func finishDivided[V any](d *division) []V {
	byPosition := raw.View[V](d.finish(), int(d.graph.Vertices))
	pages, err := d.graph.NewCache(0, 1)
	must(d.t, err)
	defer pages.Close()
	values, reader := make([]V, len(byPosition)), d.graph.NewReader(pages)
	for rank := range values {
		values[rank] = byPosition[reader.Position(uint32(rank))]
	}
	return values
}

func sameInPartitions[V comparable](t *testing.T, graph *shards.Graph, job engine.Job, count int) *division {
	t.Helper()
	whole, parts := newTrial(t, graph, job, engine.Sync, ""), divide(t, graph, job, count)
	whole.plan = parts.plan
	same(t, finishDivided[V](parts), finish[V](t, whole, roomy(2)))
	if got, want := fmt.Sprint(parts.status.Marker), fmt.Sprint(whole.latest(t).Marker); got != want {
		t.Errorf("it ended as %s, want %s", got, want)
	}
	return parts
}

// divisibleChaos is chaos without what partitions refuse, and with a tally in Scatter.
func divisibleChaos() engine.Program[uint64, float64, float64] {
	type vertex = engine.Vertex[uint64, float64, float64]
	program := chaos(16)
	program.EdgeData = nil
	last := &program.Phases[2]
	last.Gather.Func = func(v *vertex) (sum float64) {
		for e := range v.Edges(engine.Neighbors) {
			sum = sum/3 + float64(v.ValueOf(e)%1009)
		}
		return sum
	}
	last.Scatter.Func = func(v *vertex, e *engine.Edge, carried float64) {
		*v.Tally += carried / 3
		v.Send(e.Neighbor, carried+e.Weight())
	}
	return program
}

func TestPartitionsDoNotChangeABit(t *testing.T) {
	for seed, vertices := range []int{300, 3000, 20_000} {
		graph := skewed(uint64(seed), vertices, 3*vertices, seed == 1).build(t)
		sameInPartitions[uint64](t, graph, divisibleChaos(), []int{graph.Layout.Count(), 2, 3}[seed])
	}
}

func TestTheAlgorithmsInPartitions(t *testing.T) {
	search := algo.Search{Sources: []string{"7", "200"}}
	for _, s := range []sample{skewed(5, 4000, 9000, false), grid(20)} {
		graph := s.build(t)
		sameInPartitions[float64](t, graph, algo.PageRank(algo.PageRankOptions{Weighted: true, Iterations: 5}), 1)
		sameInPartitions[float64](t, graph, algo.PageRank(algo.PageRankOptions{Sources: search.Sources, Tolerance: 1e-2}), 3)
		sameInPartitions[uint32](t, graph, algo.BFS(search), 3)
		sameInPartitions[float64](t, graph, algo.SSSP(algo.Search{Sources: search.Sources, Reverse: true}), 4)
		sameInPartitions[[2]uint32](t, graph, algo.WCC(algo.WCCOptions{MinWeight: new(4.0)}), 3)
		sameInPartitions[engine.Rank](t, graph, algo.CDLP(4), 3)
	}
}

func TestOnlyWhatChangedAndIsMirroredMoves(t *testing.T) {
	type vertex = engine.Vertex[uint64, uint64, engine.None]
	const side = 100
	parts := divide(t, grid(side).build(t), engine.Program[uint64, uint64, engine.None]{
		Name:   "settles",
		Gather: engine.Gather[uint64, uint64, engine.None]{Edges: engine.In, Fold: engine.Sum[uint64]()},
		Apply: func(v *vertex) {
			v.Emit(1)
			if v.Superstep() < 2 {
				v.Wake()
			}
		},
	}, 2)
	parts.finish()
	if changed, unchanged := parts.exchanged[1], parts.exchanged[2]; changed < 8*side || changed > 8*side*side/8 || unchanged > changed/3 {
		t.Errorf("%d bytes moved when every value changed, and %d when none did", changed, unchanged)
	}
}

// hubs returns a graph in which most edges join one of a few vertices to any other.
func hubs(vertices int, undirected bool) sample {
	s := skewed(3, vertices, vertices, undirected)
	for v := 100; v < vertices; v++ {
		for hub := v % 7; hub < 100; hub += 7 {
			s.edges = append(s.edges, edge{v, hub, float64(1 + v*hub%17)})
		}
	}
	return s
}

// ebbing runs every vertex in some supersteps and a few in others, so its gather is split only at times.
func ebbing(direction engine.Direction, fold engine.Fold[int64]) engine.Job {
	return engine.Program[uint64, int64, engine.None]{
		Name: "ebbing", Weights: engine.LeastWeight,
		Gather: engine.Gather[uint64, int64, engine.None]{Edges: direction, Fold: fold},
		Apply: func(v *engine.Vertex[uint64, int64, engine.None]) {
			v.Value = mix(v.Value+uint64(v.Rank()), uint64(v.Gathered))
			v.Emit(int64(v.Value >> 30))
			if v.Value%16 == 0 || v.Rank() < 100 {
				v.Wake()
			}
		},
		Between: func(step *engine.Step[engine.None]) {
			if step.Number%5 < 2 {
				step.WakeAll()
			}
			if step.Number == 9 {
				step.Stop(true)
			}
		},
	}
}

func TestSplitGathersOfIntegersDoNotChangeABit(t *testing.T) {
	const vertices = 6000
	directed, undirected := hubs(vertices, false).build(t), hubs(vertices, true).build(t)
	parts := sameInPartitions[uint64](t, directed, ebbing(engine.In, engine.Sum[int64]()), 3)
	unsplit := sameInPartitions[uint64](t, directed, ebbing(engine.In, engine.Combine(func(a, b int64) int64 { return a + b })), 3)
	if parts.exchanged[2] > unsplit.exchanged[2]*3/4 {
		t.Errorf("a wide superstep exchanged %d bytes, and %d without a split", parts.exchanged[2], unsplit.exchanged[2])
	}
	sameInPartitions[uint64](t, directed, ebbing(engine.All, engine.Min[int64]().PlusWeight()), 7)
	sameInPartitions[uint64](t, undirected, ebbing(engine.Out, engine.Max[int64]()), 2)
}

func TestSplitGathersOfFloatsDependOnlyOnThePartitions(t *testing.T) {
	graph, job := hubs(6000, false).build(t), algo.PageRank(algo.PageRankOptions{Weighted: true, Iterations: 6})
	exact, parts := finishDivided[float64](divide(t, graph, job, 4)), divide(t, graph, partition.SplitGathers(job), 4)
	split := finishDivided[float64](parts)
	for id, want := range exact {
		if math.Abs(split[id]-want) > 1e-12*want {
			t.Fatalf("vertex %d has %v, want %v", id, split[id], want)
		}
	}
	if slices.Equal(split, exact) || !strings.HasSuffix(parts.plan.Identity.Params, "split-gathers") {
		t.Errorf("nothing was split, in %+v", parts.plan.Identity)
	}
	again := divide(t, graph, partition.SplitGathers(job), 4)
	again.random = rand.New(rand.NewPCG(9, 9)) // other threads, budgets and moves
	same(t, finishDivided[float64](again), split)
}

func TestWhatPartitionsRefuse(t *testing.T) {
	graph := skewed(1, 300, 900, false).build(t)
	peeking := divisibleChaos()
	peeking.Phases[2].Scatter.Func = func(v *engine.Vertex[uint64, float64, float64], e *engine.Edge, _ float64) { v.ValueOf(e) }
	var late error
	for parts := divide(t, graph, peeking, 2); late == nil && !parts.status.Final; {
		late = parts.round(t.Context())
	}
	refusal := func(job engine.Job, kind engine.Kind) error {
		_, err := plan.New(job, graph, plan.Request{Engine: kind, Partitioned: true})
		return err
	}
	for reason, err := range map[string]error{
		"data on edges":      refusal(chaos(1), engine.Sync),
		"triangles":          refusal(algo.LCC(), engine.Async), // not "needs the sync engine"
		"neighbours' values": late,
	} {
		if !errors.Is(err, fault.ErrInvalid) || !strings.Contains(err.Error(), reason) {
			t.Errorf("got %v, want a refusal that says %q", err, reason)
		}
	}
}

func TestARoundEndsWithItsContext(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	program := divisibleChaos()
	program.Between = func(*engine.Step[float64]) { cancel() }
	parts := divide(t, skewed(1, 3000, 9000, false).build(t), program, 2)
	must(t, parts.round(ctx))
	if err := parts.round(ctx); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
}
