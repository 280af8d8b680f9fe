package ooc_test

import (
	"fmt"
	"maps"
	"math"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"

	"github.com/cockroachdb/pebble/v2/vfs"
	"github.com/cockroachdb/pebble/v2/vfs/errorfs"

	"github.com/ooc/ooc"
	"github.com/ooc/ooc/algo"
	"github.com/ooc/ooc/engine"
	"github.com/ooc/ooc/storage"
)

// A plainGraph is the rows that a fresh ingest of a version would be given.
type plainGraph struct {
	rows       []ooc.Edge
	vertices   map[string]bool
	undirected bool
}

func ids(list ...string) func(func(string, error) bool) {
	return func(yield func(string, error) bool) {
		for i := 0; i < len(list) && yield(list[i], nil); {
			i++
		}
	}
}

func (g plainGraph) stream() ooc.Stream {
	return ooc.Stream{Edges: edges(g.rows...), Vertices: ids(slices.Collect(maps.Keys(g.vertices))...), Undirected: g.undirected, Weighted: true}
}

func (g plainGraph) with(erase []string, remove, add []ooc.Edge) plainGraph {
	next := plainGraph{vertices: maps.Clone(g.vertices), undirected: g.undirected}
	gone := map[[2]string]bool{}
	for _, edge := range remove {
		gone[[2]string{edge.Source, edge.Target}] = true
	}
	for _, id := range erase {
		delete(next.vertices, id)
	}
	for _, edge := range g.rows {
		removed := gone[[2]string{edge.Source, edge.Target}] || g.undirected && gone[[2]string{edge.Target, edge.Source}]
		if !removed && next.vertices[edge.Source] && next.vertices[edge.Target] {
			next.rows = append(next.rows, edge)
		}
	}
	for _, edge := range add {
		next.rows = append(next.rows, edge)
		next.vertices[edge.Source], next.vertices[edge.Target] = true, true
	}
	return next
}

// sumOfEdges leaves on each edge what its source holds, and then adds up what each vertex finds on its edges.
func sumOfEdges() engine.Job {
	type vertex = engine.Vertex[uint64, uint64, engine.None]
	data := engine.EdgeData[uint64]{}
	return engine.Program[uint64, uint64, engine.None]{
		Name: "edge-data", EdgeData: data,
		Gather: engine.Gather[uint64, uint64, engine.None]{Func: func(v *vertex) (sum uint64) {
			for e := range v.Edges(engine.All) {
				sum += data.Get(e)
			}
			return sum
		}},
		Apply: func(v *vertex) {
			v.Value = v.Gathered
			v.Scatter(uint64(v.Rank()) + 1)
		},
		Scatter: engine.Scatter[uint64, uint64, engine.None]{Edges: engine.Out, Func: func(_ *vertex, e *engine.Edge, carried uint64) {
			data.Update(e, func(value *uint64) { *value += carried })
		}},
		Between: func(step *engine.Step[engine.None]) {
			step.WakeAll()
			if step.Number == 2 {
				step.Stop(true)
			}
		},
	}
}

// sameAnswers compares a store with a fresh ingest, on PageRank and one more job. Ranks agree to
// 1e-12, or if exact is set in every bit.
func sameAnswers(t *testing.T, store *ooc.Store, g plainGraph, turn int, exact bool) {
	t.Helper()
	limits := ooc.On(storage.Simulated(vfs.NewMem()))
	want, err := ooc.IngestEdges(t.Context(), "/fresh", g.stream(), ooc.IngestOptions{Limits: limits})
	must(t, err)
	got, err := store.Info()
	must(t, err)
	equal(t, [3]int64{int64(got.Vertices), got.Edges, got.Repeats}, [3]int64{int64(want.Vertices), want.Edges, want.Repeats})
	fresh := open(t, "/fresh", limits)
	defer fresh.Close()
	both := func(job engine.Job, kind engine.Kind) (string, string) {
		options := ooc.RunOptions{Name: "check", Fresh: true, Engine: kind}
		defer func() { must(t, store.Remove("check")) }()
		return exported(t, run(t, store, job, options), 0), exported(t, run(t, fresh, job, options), 0)
	}
	search := algo.Search{Sources: []string{g.rows[0].Source}}
	jobs := []struct {
		job  engine.Job
		kind engine.Kind
	}{
		{algo.SSSP(search), engine.Async}, {algo.Triangles(), ""}, {algo.WCC(algo.WCCOptions{MinWeight: new(9.0)}), ""}, {sumOfEdges(), ""},
		{algo.BFS(search), engine.Sync}, {algo.CDLP(3), ""}, {algo.SCC(), ""}, {algo.KCore(), ""}, {algo.SSSP(search), engine.Serializable},
	}
	other := jobs[turn%len(jobs)]
	if a, b := both(other.job, other.kind); a != b {
		t.Fatalf("job %d differs from a fresh ingest's", turn%len(jobs))
	}
	a, b := both(algo.PageRank(algo.PageRankOptions{Iterations: 3, Weighted: true}), "")
	if exact && a != b {
		t.Fatal("the ranks differ from a fresh ingest's")
	}
	ranks, wanted := strings.FieldsFunc(a, isSeparator), strings.FieldsFunc(b, isSeparator)
	equal(t, len(ranks), len(wanted))
	for i := range ranks {
		x, _ := strconv.ParseFloat(ranks[i], 64)
		y, _ := strconv.ParseFloat(wanted[i], 64)
		if ranks[i] != wanted[i] && (i%2 == 0 || math.Abs(x-y) > 1e-12*y) {
			t.Fatalf("%s has %s, want %s", wanted[i-i%2], ranks[i], wanted[i])
		}
	}
}

func isSeparator(r rune) bool { return r == ',' || r == '\n' }

// withPowerCut does something to a disk, and returns the disk as a cut at one of its writes left it.
func withPowerCut(disk *vfs.MemFS, random *rand.Rand, do func(ooc.Limits)) *vfs.MemFS {
	var mu sync.Mutex
	var cut *vfs.MemFS
	writes := 0
	do(ooc.On(storage.Simulated(errorfs.Wrap(disk, errorfs.InjectorFunc(func(op errorfs.Op) error {
		mu.Lock()
		defer mu.Unlock()
		// Each write is as likely as any other, but those that commit are more so.
		weight := 1
		if strings.Count(op.Path, "/") <= 2 {
			weight = 4
		}
		if op.Kind.ReadOrWrite() == errorfs.OpIsWrite {
			writes += weight
			if random.IntN(writes) < weight {
				cut = disk.CrashClone(vfs.CrashCloneCfg{UnsyncedDataPercent: 50 * random.IntN(3), RNG: random})
			}
		}
		return nil
	})))))
	return cut
}

// Any sequence of updates, compactions, rollbacks and power cuts answers as a fresh ingest does.
func TestAnyHistoryAnswersAsAFreshIngest(t *testing.T) {
	for seed := range uint64(2) {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			t.Parallel()
			random, cuts := rand.New(rand.NewPCG(seed, 1)), rand.New(rand.NewPCG(seed, 2))
			name := func(i int) string { return []string{"", "n"}[seed%2] + strconv.Itoa(i*7919%1009) }
			draw := func(count, ids int) (drawn []ooc.Edge) {
				for range count {
					source := int(float64(ids) * random.Float64() * random.Float64())
					drawn = append(drawn, ooc.Edge{Source: name(source), Target: name(random.IntN(ids)), Weight: float64(1+random.IntN(70)) / 7})
				}
				return drawn
			}
			disk := vfs.NewCrashableMem()
			limits := func() ooc.Limits { return ooc.On(storage.Simulated(disk)) }
			graphs := []plainGraph{plainGraph{vertices: map[string]bool{}, undirected: seed%2 == 1}.with(nil, nil, draw(4000, 250))}
			_, err := ooc.IngestEdges(t.Context(), "/store", graphs[0].stream(), ooc.IngestOptions{Limits: limits()})
			must(t, err)
			for turn, mayRollBack := 0, false; turn < 18; turn++ {
				g, before, compacted := graphs[len(graphs)-1], len(graphs), false
				var do func(ooc.Limits)
				switch choice := random.IntN(7); {
				case choice == 0:
					graphs, compacted, mayRollBack = append(graphs, g), true, true
					do = func(limits ooc.Limits) {
						_, err := ooc.Compact(t.Context(), "/store", ooc.CompactOptions{Limits: limits})
						must(t, err)
					}
				case choice == 1 && mayRollBack:
					graphs, mayRollBack = graphs[:len(graphs)-1], false
					do = func(limits ooc.Limits) {
						_, err := ooc.Rollback("/store", limits)
						must(t, err)
					}
				default:
					size := []int{3, 12, 200}[random.IntN(3)]
					at := random.IntN(len(g.rows) - size)
					erase, remove, add := []string{name(random.IntN(300))}[:turn%2], g.rows[at:at+size], draw(size, 250+turn*turn%40)
					graphs, mayRollBack = append(graphs, g.with(erase, remove, add)), true
					do = func(limits ooc.Limits) {
						change := ooc.StreamChange{Add: edges(add...), Remove: edges(remove...), RemoveVertices: ids(erase...)}
						_, err := ooc.UpdateEdges(t.Context(), "/store", change, ooc.UpdateOptions{Limits: limits})
						must(t, err)
					}
				}
				disk = withPowerCut(disk, cuts, do)
				store := open(t, "/store", limits())
				_, err := store.Verify(t.Context(), nil)
				must(t, err)
				undone := store.Version() == before
				must(t, store.Close())
				if undone || len(graphs) > before && !compacted { // an update is safe to retry
					do(limits())
				}
				store = open(t, "/store", limits())
				equal(t, store.Version(), len(graphs))
				sameAnswers(t, store, graphs[len(graphs)-1], turn, compacted)
				must(t, store.Close())
			}
		})
	}
}
