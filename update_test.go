package ooc_test

import (
	"fmt"
	"maps"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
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

func add(t *testing.T, dir, text string) ooc.Updated {
	t.Helper()
	updated, err := ooc.Update(t.Context(), dir, ooc.Change{Add: file(t, "day.txt", text).Paths}, ooc.UpdateOptions{})
	must(t, err)
	return updated
}

func versions(t *testing.T, dir string) string {
	t.Helper()
	store := open(t, dir, ooc.Limits{})
	defer store.Close()
	info, err := store.Info()
	must(t, err)
	var numbers []int
	for _, version := range info.Versions {
		numbers = append(numbers, version.Version)
	}
	return fmt.Sprint(numbers)
}

func closed(t *testing.T, files ooc.Files) string {
	t.Helper()
	store, dir := onDisk(t, files)
	must(t, store.Close())
	return dir
}

func TestAnUpdateIsKnownByItsContents(t *testing.T) {
	first := file(t, "first.txt", "1 2 1\n")
	dir := closed(t, first)
	equal(t, add(t, dir, "1 2 2\n2 3 1\n").RepeatedEdges, 1)
	piped := ooc.Change{Add: []string{"-"}, Stdin: strings.NewReader("2,3,1\n1,2,2\n")}
	retried, err := ooc.Update(t.Context(), dir, piped, ooc.UpdateOptions{})
	must(t, err)
	equal(t, retried.Unchanged && retried.Version == 2 && retried.Repeats == 1, true)
	equal(t, add(t, dir, "").Empty, true)
	equal(t, add(t, dir, "3 4 1\n").Version, 3)

	earlier := ooc.StreamChange{Add: edges(ooc.Edge{Source: "1", Target: "2", Weight: 2}, ooc.Edge{Source: "2", Target: "3", Weight: 1})}
	_, err = ooc.UpdateEdges(t.Context(), dir, earlier, ooc.UpdateOptions{})
	refused(t, err, ooc.ErrInvalid, "Again")
	again, err := ooc.UpdateEdges(t.Context(), dir, earlier, ooc.UpdateOptions{Again: true})
	must(t, err)
	equal(t, again.Repeats, 3)
	equal(t, add(t, dir, "4 5 1\n").Version, 5)
	_, err = ooc.Rollback(dir, ooc.Limits{})
	must(t, err)
	equal(t, add(t, dir, "4 5 1\n").Unchanged, false)
	_, err = ooc.Ingest(t.Context(), dir, first, ooc.IngestOptions{})
	refused(t, err, ooc.ErrInvalid, "updated")
}

func TestARefusedUpdateChangesNothing(t *testing.T) {
	dir := closed(t, file(t, "first.txt", "1 2 1\n"))
	state := func() string {
		marker, err := os.ReadFile(filepath.Join(dir, "ooc.json"))
		must(t, err)
		return names(t, dir) + names(t, filepath.Join(dir, "generation-1")) + string(marker)
	}
	before := state()
	for naming, change := range map[string]ooc.Change{
		"bad.txt:2":    {Add: file(t, "bad.txt", "3 4 1\n5\n").Paths},
		"has weights":  {Add: file(t, "plain.txt", "3 4\n").Paths},
		"every vertex": {RemoveVertices: file(t, "all.txt", "1\n2\n").Paths},
		"add up":       {Add: file(t, "huge.txt", "1 2 1e308\n1 2 1e308\n").Paths},
		"is a store":   {Remove: []string{dir}},
		"directed":     {Add: file(t, "both.txt", "3 4 1\n").Paths, Options: ooc.ReadOptions{Undirected: true}},
		"nothing":      {},
	} {
		_, err := ooc.Update(t.Context(), dir, change, ooc.UpdateOptions{})
		refused(t, err, ooc.ErrInvalid, naming)
		equal(t, state(), before)
	}
	_, err := ooc.Rollback(dir, ooc.Limits{})
	refused(t, err, ooc.ErrInvalid, "no earlier")
}

func TestAnUpdateReadsAsTheIngestDid(t *testing.T) {
	first := file(t, "first.csv", "amount,payee,payer\n9,b,a\n9,x,a\n")
	first.Options = ooc.ReadOptions{
		SourceColumn: "payer", TargetColumn: "payee", WeightColumn: "amount", Where: "amount > 5",
		Vertices: file(t, "people.csv", "name,account\nAnn,a\nBob,b\nEve,e\n").Paths, IDColumn: "account", LabelColumn: "name", OnlyListed: true,
	}
	dir := closed(t, first)
	updated, err := ooc.Update(t.Context(), dir, ooc.Change{
		Add:            file(t, "add.csv", "payer,payee,amount\nb,c,7\nb,a,1\nb,y,8\nb,b,6\n").Paths,
		Remove:         file(t, "remove.csv", "payee,payer\nb,a\nz,a\n").Paths,
		RemoveVertices: file(t, "erase.txt", "e\n").Paths,
		Options:        ooc.ReadOptions{Vertices: file(t, "more.csv", "name,account\nCat,c\nAnna,a\n").Paths},
	}, ooc.UpdateOptions{})
	must(t, err)
	equal(t, fmt.Sprint(updated.AddedEdges, updated.RemovedEdges, updated.MissingEdges, updated.Filtered, updated.UnlistedRows), "2 1 1 1 1")
	result := run(t, open(t, dir, ooc.Limits{}), algo.BFS(algo.Search{Sources: []string{"b"}}), ooc.RunOptions{})
	equal(t, exported(t, result, 0), "id,hops,label\na,,Anna\nb,0,Bob\nc,1,Cat\n")
}

func TestRunsBelongToTheirVersion(t *testing.T) {
	old, dir := onDisk(t, file(t, "first.txt", "1 2\n3 4\n"))
	nightly := ooc.RunOptions{Name: "nightly"}
	first := exported(t, run(t, old, churn(nil), nightly), 0)
	stopAt(t, old, "slow", 5)
	add(t, dir, "0 1\n")
	equal(t, exported(t, run(t, old, churn(nil), nightly), 0), first) // an open store stays at its version
	must(t, old.Close())
	add(t, dir, "5 6\n")
	add(t, dir, "7 8\n")
	equal(t, versions(t, dir), "[1 3 4]")

	store := open(t, dir, ooc.Limits{})
	named := func() string {
		result, err := store.Result("nightly")
		must(t, err)
		return exported(t, result, 0)
	}
	_, err := store.Run(t.Context(), algo.Degree(), nightly)
	refused(t, err, ooc.ErrInvalid, "another program")
	stopAt(t, store, "nightly", 5)
	equal(t, named(), first)
	latest := exported(t, run(t, store, churn(nil), nightly), 0)
	equal(t, named() == latest && latest != first, true)
	equal(t, strings.HasSuffix(run(t, store, algo.Degree(), ooc.RunOptions{}).Run, "-v4"), true)

	_, err = store.Run(t.Context(), churn(nil), ooc.RunOptions{Name: "slow"})
	refused(t, err, ooc.ErrInvalid, "unfinished on version 1")
	_, err = store.At(2)
	refused(t, err, ooc.ErrInvalid, "1, 3, 4")
	at, err := store.At(1)
	must(t, err)
	equal(t, exported(t, run(t, at, churn(nil), ooc.RunOptions{Name: "slow"}), 0), first)
	_, err = ooc.Rollback(dir, ooc.Limits{})
	refused(t, err, ooc.ErrInUse, "version 4")
	must(t, store.Close())

	store = open(t, dir, ooc.Limits{})
	must(t, store.Remove("slow"))
	must(t, store.Close())
	_, err = ooc.Rollback(dir, ooc.Limits{})
	must(t, err)
	equal(t, versions(t, dir), "[3]")
	runs, err := open(t, dir, ooc.Limits{}).Runs()
	must(t, err)
	equal(t, len(runs), 0)
}

func TestAPipedReplaceCanBeUndone(t *testing.T) {
	store, dir := onDisk(t, file(t, "first.txt", chain(5)))
	run(t, store, algo.Degree(), ooc.RunOptions{Name: "keep"})
	must(t, store.Close())
	_, err := ooc.Ingest(t.Context(), dir, ooc.Files{Paths: []string{"-"}, Stdin: strings.NewReader(chain(2))}, ooc.IngestOptions{Replace: true})
	must(t, err)
	info, err := ooc.Rollback(dir, ooc.Limits{})
	must(t, err)
	equal(t, info.Vertices, 5)
	equal(t, strings.Count(names(t, dir), "generation"), 1)
	_, err = open(t, dir, ooc.Limits{}).Result("keep")
	must(t, err)
}

func TestErasureLeavesNoByte(t *testing.T) {
	const id = "erase-me"
	first := file(t, "first.txt", id+" ann\nann bob\n")
	first.Header = "no"
	dir := closed(t, first)
	piped := ooc.Files{Paths: []string{"-"}, Stdin: strings.NewReader(id + " ann\nann bob\nbob " + id + "\n"), Options: first.Options}
	_, err := ooc.Ingest(t.Context(), dir, piped, ooc.IngestOptions{Replace: true})
	must(t, err)
	store := open(t, dir, ooc.Limits{})
	run(t, store, algo.BFS(algo.Search{Sources: []string{id}}), ooc.RunOptions{Name: id, Recipe: []byte(strconv.Quote(id))})
	must(t, store.Close())
	holders := func() (paths []string) {
		must(t, filepath.WalkDir(dir, func(path string, _ os.DirEntry, err error) error {
			if data, _ := os.ReadFile(path); strings.Contains(path+string(data), id) {
				paths = append(paths, path)
			}
			return err
		}))
		return paths
	}
	_, err = ooc.UpdateEdges(t.Context(), dir, ooc.StreamChange{RemoveVertices: ids(id)}, ooc.UpdateOptions{})
	must(t, err)
	equal(t, len(holders()) > 3, true)
	_, err = ooc.Compact(t.Context(), dir, ooc.CompactOptions{DropOld: true})
	must(t, err)
	equal(t, fmt.Sprint(holders(), versions(t, dir)), "[][3]")
}

func TestAnUpdateReadsIDsAsTheIngestDid(t *testing.T) {
	const splink = "source_dataset_l,unique_id_l,source_dataset_r,unique_id_r\n"
	for _, c := range []struct{ first, add, vertices, want string }{
		{"source,target\nNew York,Rome\n", "source,target\nRome,Oslo\n", "San Jose\n", "New York|Oslo|Rome|San Jose"},
		{splink + "a,1,b,1\n", splink + "a,1,a,2\n", "source_dataset,unique_id\nb,7\n", "a:1|a:2|b:1|b:7"},
		{"1 2\n", "2 3\n", "account\n7\n", "1|2|3|7"},
	} {
		dir := closed(t, file(t, "first.csv", c.first))
		change := ooc.Change{Add: file(t, "add.csv", c.add).Paths, Options: ooc.ReadOptions{Vertices: file(t, "vertices.txt", c.vertices).Paths}}
		updated, err := ooc.Update(t.Context(), dir, change, ooc.UpdateOptions{})
		must(t, err)
		store, got := open(t, dir, ooc.Limits{}), make([]string, updated.Vertices)
		for rank := range got {
			got[rank], err = store.ID(engine.Rank(rank))
			must(t, err)
		}
		equal(t, strings.Join(got, "|"), c.want)
	}
}

func TestPageRankStartsFromAnEarlierVersion(t *testing.T) {
	// Rank goes slowly round a ring, and the vertex that feeds it makes the ranks uneven.
	store, dir := onDisk(t, file(t, "first.txt", chain(300)+"299 0\n1000 0\n1000 2000\n2000 2000\n"))
	yesterday := run(t, store, algo.PageRank(algo.PageRankOptions{}), ooc.RunOptions{Engine: engine.Sync})
	_, err := ooc.UpdateEdges(t.Context(), dir, ooc.StreamChange{Add: edges(ooc.Edge{Source: "-5", Target: "2000"})}, ooc.UpdateOptions{})
	must(t, err)
	today, err := store.At(0)
	must(t, err)
	cold := run(t, today, algo.PageRank(algo.PageRankOptions{}), ooc.RunOptions{Engine: engine.Sync})
	warm := run(t, today, algo.PageRank(algo.PageRankOptions{StartFrom: yesterday}), ooc.RunOptions{})
	if warm.Superstep >= cold.Superstep || !warm.Converged {
		t.Errorf("it took %d iterations, and %d from the start", warm.Superstep, cold.Superstep)
	}
	var distance float64
	for row, err := range ooc.Values[float64](t.Context(), warm) {
		must(t, err)
		want, err := ooc.Value[float64](cold, row.ID)
		must(t, err)
		distance += math.Abs(row.Value - want)
	}
	if distance > 2e-5 {
		t.Errorf("the ranks differ by %v", distance)
	}
}
