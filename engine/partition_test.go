package engine_test

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"strings"
	"testing"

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
	t          *testing.T
	plan       *plan.Plan
	random     *rand.Rand
	partitions []*partition.Partition
	// parcels are by receiver, then by sender. exchanged has the bytes of each round's.
	parcels   [][]io.Reader
	exchanged []int
	standing  partition.Status
}

func partitioned(t *testing.T, graph *shards.Graph, job engine.Job) *plan.Plan {
	planned, err := plan.New(job, graph, plan.Request{Engine: engine.Sync, Partitioned: true})
	must(t, err)
	return planned
}

func divide(t *testing.T, graph *shards.Graph, job engine.Job, count int) *division {
	d := &division{t: t, plan: partitioned(t, graph, job), random: rand.New(rand.NewPCG(uint64(count), 2))}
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
		if d.standing, err = partition.Advance(ctx, d.parcels[number]); err != nil {
			return err
		}
		updates += d.standing.Updates
		for to := 0; to < len(next) && !d.standing.Final; to++ {
			var parcel bytes.Buffer
			must(d.t, partition.WriteParcel(&parcel, to))
			next[to], exchanged = append(next[to], &parcel), exchanged+parcel.Len()
		}
	}
	d.parcels, d.exchanged, d.standing.Updates = next, append(d.exchanged, exchanged), updates
	return nil
}

// finish brings the run to its end, and returns its values by position.
func (d *division) finish() []byte {
	for must(d.t, d.round(d.t.Context())); !d.standing.Final; must(d.t, d.round(d.t.Context())) {
		if d.random.IntN(2) == 0 {
			d.move(d.random.IntN(len(d.partitions)))
		}
	}
	var values bytes.Buffer
	for _, partition := range d.partitions {
		must(d.t, partition.WriteValues(&values))
	}
	return values.Bytes()
}

func sameInPartitions[V comparable](t *testing.T, graph *shards.Graph, job engine.Job, count int) {
	t.Helper()
	whole, parts := newTrial(t, graph, job, engine.Sync, ""), divide(t, graph, job, count)
	whole.plan = parts.plan
	want, byPosition := finish[V](t, whole, roomy(2)), raw.View[V](parts.finish(), int(graph.Vertices))
	pages, err := graph.NewCache(0, 1)
	must(t, err)
	defer pages.Close()
	got, reader := make([]V, len(want)), graph.NewReader(pages)
	for rank := range got {
		got[rank] = byPosition[reader.Position(uint32(rank))]
	}
	same(t, got, want)
	if got, want := fmt.Sprint(parts.standing.Marker), fmt.Sprint(whole.latest(t).Marker); got != want {
		t.Errorf("it ended as %s, want %s", got, want)
	}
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
			if v.Emit(1); v.Superstep() < 2 {
				v.Wake()
			}
		},
	}, 2)
	parts.finish()
	if changed, unchanged := parts.exchanged[1], parts.exchanged[2]; changed < 8*side || changed > 8*side*side/8 || unchanged > changed/3 {
		t.Errorf("%d bytes moved when every value changed, and %d when none did", changed, unchanged)
	}
}

func TestWhatPartitionsRefuse(t *testing.T) {
	graph := skewed(1, 300, 900, false).build(t)
	peeking := divisibleChaos()
	peeking.Phases[2].Scatter.Func = func(v *engine.Vertex[uint64, float64, float64], e *engine.Edge, _ float64) { v.ValueOf(e) }
	var late error
	for parts := divide(t, graph, peeking, 2); late == nil && !parts.standing.Final; {
		late = parts.round(t.Context())
	}
	for reason, err := range map[string]error{
		"no barrier":         newTrial(t, graph, algo.WCC(algo.WCCOptions{}), engine.Async, "").plan.Divisible(),
		"data on edges":      newTrial(t, graph, chaos(1), engine.Sync, "").plan.Divisible(),
		"triangles":          newTrial(t, graph, algo.LCC(), engine.Sync, "").plan.Divisible(),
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
