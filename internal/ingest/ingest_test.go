package ingest

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/cockroachdb/pebble/v2/vfs"

	"github.com/ooc/ooc/internal/budget"
	"github.com/ooc/ooc/internal/edgeio"
	"github.com/ooc/ooc/internal/exact"
	"github.com/ooc/ooc/internal/fault"
	"github.com/ooc/ooc/storage"
)

// cramped makes many segments and levels of merges, and sorts in the least memory.
var cramped = tuning{
	mostCells: 512, denseSpread: 1, leastSharedIDs: 1, fanIn: 3, mostSortBytes: 8 * budget.KiB, fileEdges: 10,
	shortestRound: time.Hour, longestRound: time.Hour, syncEvery: time.Hour,
}

func configOn(base vfs.FS, threads int) Config {
	return Config{FS: storage.Simulated(base), Dir: "/store/graph", Scratch: "/temp/scratch", Memory: 128 * budget.MiB, Threads: threads}
}

// buildAndCheck builds source in several ways, each of which must give the expected graph.
func buildAndCheck(t *testing.T, source *memorySource) (summary Summary) {
	t.Helper()
	want := expect(source)
	for threads, tuning := range map[int]tuning{1: tuned, 3: cramped} {
		config := configOn(vfs.NewMem(), threads)
		var err error
		if summary, err = tuning.build(t.Context(), source, config); err != nil {
			t.Fatal(err)
		}
		if summary.Info != want.info || summary.Resumed {
			t.Fatalf("the summary is %+v, want %+v", summary, want.info)
		}
		want.check(t, config)
	}
	return summary
}

func TestEveryKindOfID(t *testing.T) {
	for i, kind := range slices.Sorted(maps.Keys(idKinds)) {
		for variant := range 2 {
			shape := edgeio.Shape{Undirected: variant == 1, Weighted: (i+variant)%2 == 0, Labelled: (i/2+variant)%2 == 0}
			t.Run(fmt.Sprintf("%s %+v", kind, shape), func(t *testing.T) {
				edges := map[bool]int{true: 400, false: 2500}[kind == "long"]
				source := randomSource(uint64(i), shape, idKinds[kind], edges/2, edges)
				if summary := buildAndCheck(t, source); summary.Edges+summary.Repeats != int64(edges) {
					t.Fatalf("%d edges and %d repeats, of %d rows", summary.Edges, summary.Repeats, edges)
				}
			})
		}
	}
}

func TestOneLateTextIDMakesAllText(t *testing.T) {
	for _, kind := range []string{"signed", "dense"} {
		source := randomSource(1, edgeio.Shape{Labelled: true, Weighted: kind == "dense"}, idKinds[kind], 1500, 3000)
		source.parts = append(source.parts, []row{{source: "7", target: "8"}, {source: "007", target: "7"}, {source: "x", target: "y"}})
		source.chunkRows = 100
		if got, want := buildAndCheck(t, source).FirstText, (edgeio.TextID{File: "part5", Line: 2, ID: "007"}); got != want {
			t.Fatalf("%s: the first text id is %+v, want %+v", kind, got, want)
		}
	}
}

func TestHalvesLargerThanMemory(t *testing.T) {
	for _, shape := range []edgeio.Shape{{}, {Undirected: true, Weighted: true}} {
		source := randomSource(2, shape, idKinds["dense"], 100, 15000)
		for i := range 20000 {
			star, repeat := row{source: "0", target: fmt.Sprint(i), weight: 1}, row{source: "1", target: "2", weight: 0.1 * float64(i)}
			source.parts[3] = append(source.parts[3], star, repeat)
		}
		buildAndCheck(t, source)
	}
}

func TestSmallestGraphs(t *testing.T) {
	for _, only := range []row{{source: "a"}, {source: "0"}, {source: "-1", target: "-1", weight: 2}} {
		buildAndCheck(t, &memorySource{shape: edgeio.Shape{Undirected: true, Weighted: true}, parts: [][]row{{only}}, chunkRows: 1})
	}
}

func TestSkippedRowsAreCounted(t *testing.T) {
	source := randomSource(3, edgeio.Shape{MaxBadRows: 8}, idKinds["dense"], 100, 900)
	var want []edgeio.BadRow
	for i := range 8 {
		source.parts[i/3][70*(i%3)] = row{}
		want = append(want, edgeio.BadRow{File: fmt.Sprint("part", i/3), Line: int64(70*(i%3) + 1), Cause: "no source"})
	}
	summary := buildAndCheck(t, source)
	same(t, "bad rows", summary.Bad, want[:badRowsKept])
	if summary.Skipped != 8 {
		t.Fatalf("%d rows were skipped, want 8", summary.Skipped)
	}
}

func refused(t *testing.T, source *memorySource, naming string) {
	t.Helper()
	config := configOn(vfs.NewMem(), 4)
	if _, err := cramped.build(t.Context(), source, config); !errors.Is(err, fault.ErrInvalid) || !strings.Contains(err.Error(), naming) {
		t.Fatalf("got %v, want a refusal that names %q", err, naming)
	}
	if left := must(config.FS.Size("/")); left > 0 {
		t.Fatalf("%d bytes are left behind", left)
	}
}

func TestTheEarliestBadRowIsNamed(t *testing.T) {
	for _, allowed := range []int64{0, 2} {
		source := randomSource(4, edgeio.Shape{MaxBadRows: allowed}, idKinds["dense"], 100, 900)
		source.parts[0][250], source.parts[1][0], source.parts[1][1], source.parts[2][0] = row{}, row{}, row{}, row{}
		source.beforeChunk = func(part, _ int) error {
			if part == 0 {
				time.Sleep(5 * time.Millisecond)
			}
			return nil
		}
		refused(t, source, "part0:251: no source")
	}
}

func TestRefusals(t *testing.T) {
	refused(t, &memorySource{parts: [][]row{{}}, chunkRows: 1}, "no vertex")
	huge := row{source: "1", target: "2", weight: math.MaxFloat64}
	refused(t, &memorySource{shape: edgeio.Shape{Weighted: true}, parts: [][]row{{huge, huge}}, chunkRows: 1}, "add up")

	source := randomSource(5, edgeio.Shape{}, idKinds["dense"], 100, 900)
	source.beforeChunk = func(part, line int) error {
		if part == 2 || part == 1 && line > 200 {
			return fault.Invalid("part%d is cut short", part)
		}
		return nil
	}
	refused(t, source, "part1 is cut short")
}

func TestSumsAreExactInAnyOrder(t *testing.T) {
	random := rand.New(rand.NewPCG(6, 6))
	for range 2000 {
		var terms []float64
		for range 1 + random.IntN(6) {
			term := math.Ldexp(random.Float64(), []int{1024, 1024, 970, 60, 0, -53, -1060}[random.IntN(7)])
			terms = append(terms, []float64{term, -term, term}[:1+random.IntN(3)]...)
		}
		random.Shuffle(len(terms), func(i, j int) { terms[i], terms[j] = terms[j], terms[i] })
		var sum exact.Sum
		for _, term := range terms {
			sum.Add(term)
		}
		if got, _ := sum.Round(); got != trueSum(terms) {
			t.Fatalf("the sum of %v is %v, want %v", terms, got, trueSum(terms))
		}
	}
}

func TestASilentPipeDoesNotHoldUpCancelling(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	source := randomSource(7, edgeio.Shape{}, idKinds["dense"], 100, 900)
	source.once, source.beforeChunk = true, func(_, line int) error {
		if line > 100 {
			cancel()
			<-t.Context().Done()
		}
		return nil
	}
	config := configOn(vfs.NewMem(), 2)
	if _, err := Build(ctx, source, config); !errors.Is(err, context.Canceled) {
		t.Fatalf("got %v, want the cancellation", err)
	}
	if left := must(config.FS.Size("/")); left > 0 {
		t.Fatalf("%d bytes are left behind, though a pipe cannot be read again", left)
	}
}

func TestDiskEstimate(t *testing.T) {
	source := randomSource(8, edgeio.Shape{}, idKinds["dense"], 20000, 100000)
	config := configOn(vfs.NewMem(), 2)
	must(Build(t.Context(), source, config))
	store, scratch := DiskEstimate(source)
	if size := must(config.FS.Size(config.Dir)); store < size/2 || store > 2*size || scratch < store/2 {
		t.Fatalf("the estimates are %d and %d of scratch, for a store of %d bytes", store, scratch, size)
	}
	source.once = true
	source.rowsRead.Store(0)
	if store, _ := DiskEstimate(source); store != 0 || source.rowsRead.Load() != 0 {
		t.Fatal("a pipe was sampled")
	}
}
