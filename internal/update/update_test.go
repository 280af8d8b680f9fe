package update

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strconv"
	"testing"

	"github.com/cockroachdb/pebble/v2/vfs"

	"github.com/ooc/ooc/internal/budget"
	"github.com/ooc/ooc/internal/edgeio"
	"github.com/ooc/ooc/internal/ingest"
	"github.com/ooc/ooc/shards"
	"github.com/ooc/ooc/storage"
)

// A history is a graph that is updated, beside its model.
type history struct {
	*testing.T
	model
	tuning
	fs      storage.FS
	random  *rand.Rand
	name    func(int) string
	dir     string
	day     int
	repeats int64
	// stopEvery, if set, stops each attempt at that report of progress.
	stopEvery int
	// trusting skips the reading of each new graph.
	trusting bool
}

func newHistory(t *testing.T, shape edgeio.Shape, name func(int) string, first func(*history) []edgeio.Edge) *history {
	h := &history{T: t, tuning: tuned, fs: storage.Simulated(vfs.NewMem()), random: rand.New(rand.NewPCG(1, 2)), name: name, dir: "/graph"}
	h.model = model{shape, map[string]string{}, map[[2]string][]float64{}}
	edges := rows{shape: shape, edges: first(h)}
	h.repeats = must(ingest.Build(t.Context(), edges, h.config(h.dir))).Repeats
	h.apply(rows{}, rows{}, edges, rows{})
	return h
}

func (h *history) config(dir string) ingest.Config {
	return ingest.Config{FS: h.fs, Dir: dir, Scratch: "/scratch", Memory: budget.Least, Threads: 2}
}

// draw returns edges among so many ids, skewed so that some are repeated.
func (h *history) draw(count, ids int) (edges []edgeio.Edge) {
	skewed := func() string { return h.name(int(float64(ids) * h.random.Float64() * h.random.Float64())) }
	for range count {
		edge := edgeio.Edge{Source: skewed(), Target: skewed(), Weight: float64(1+h.random.IntN(99)) / 7}
		if h.random.IntN(3000) == 0 {
			edge.Weight = -edge.Weight
		}
		edges = append(edges, edge)
	}
	return edges
}

func (h *history) sampleEdges(count int) (edges []edgeio.Edge) {
	keys := slices.SortedFunc(maps.Keys(h.edges), func(a, b [2]string) int { return slices.Compare(a[:], b[:]) })
	for range count {
		key := keys[h.random.IntN(len(keys))]
		edges = append(edges, edgeio.Edge{Source: key[0], Target: key[1], Weight: 0.1})
	}
	return edges
}

func (h *history) sampleIDs(count, ids int) (vertices [][2]string) {
	for range count {
		id := h.name(h.random.IntN(ids))
		vertices = append(vertices, [2]string{id, fmt.Sprint(id, " on day ", h.day)})
	}
	return vertices
}

// update applies a change to the graph and to the model, compares them, and deletes what the new graph does not name.
func (h *history) update(erase [][2]string, remove, add []edgeio.Edge, list [][2]string) Outcome {
	h.Helper()
	h.day++
	erasing, removing := rows{vertices: erase}, rows{shape: edgeio.Shape{Undirected: h.shape.Undirected}, edges: remove}
	adding, listing := rows{shape: h.shape, edges: add}, rows{shape: edgeio.Shape{Labelled: true}, vertices: list}
	change := Change{Erase: erasing, Remove: removing, Add: adding, Vertices: listing, Admit: func(string) error { return nil }}
	outcome := h.buildDespiteStops(change)
	if want := h.apply(erasing, removing, adding, listing); outcome.Counts != want || outcome.Summary.Repeats != h.model.repeats() {
		h.Fatalf("day %d: %+v and %d repeats, want %+v and %d", h.day, outcome.Counts, outcome.Summary.Repeats, want, h.model.repeats())
	}
	for _, name := range must(h.fs.List("/")) {
		if name != outcome.Graph && !slices.Contains(outcome.Shared, name) {
			must(0, h.fs.RemoveAll("/"+name))
		}
	}
	h.dir, h.repeats = "/"+outcome.Graph, outcome.Summary.Repeats
	if !h.trusting {
		graph := must(shards.Open(h.fs, h.dir))
		defer graph.Close()
		h.check(h.T, graph)
		must(0, graph.Verify(h.Context(), func(int, int) {}))
	}
	return outcome
}

func (h *history) readCatalog() *shards.Catalog {
	graph := must(shards.Open(h.fs, h.dir))
	defer graph.Close()
	return must(graph.Catalog())
}

func (h *history) buildDespiteStops(change Change) Outcome {
	for attempt := range 200 {
		ctx, cancel := context.WithCancel(h.Context())
		config, reports := h.config(fmt.Sprint("/graph-", h.day)), 0
		config.Progress = func(ingest.Progress) {
			reports++
			if reports == h.stopEvery {
				cancel()
			}
		}
		outcome, err := h.build(ctx, h.dir, h.repeats, change, config)
		cancel()
		if !errors.Is(err, context.Canceled) {
			if h.stopEvery > 0 && (attempt < 2 || !outcome.Summary.Resumed) {
				h.Fatalf("it was done after %d stops: %v", attempt, err)
			}
			return must(outcome, err)
		}
	}
	h.Fatal("it does not carry on")
	return Outcome{}
}

// patched returns how many halves have a patch, and whether the vertices have one.
func (h *history) patched() (halves int, vertices bool) {
	catalog := h.readCatalog()
	for _, half := range slices.Concat(catalog.Halves[:]...) {
		if half.Patch != nil {
			halves++
		}
	}
	return halves, catalog.Vertices != nil
}

func signed(i int) string { return strconv.Itoa(i*7919%10007 - 3000) }
func words(i int) string  { return fmt.Sprint("n", i*7919%10007) }

func TestEveryVersionReadsAsItsModel(t *testing.T) {
	for i, shape := range []edgeio.Shape{{}, {Weighted: true}, {Undirected: true}, {Undirected: true, Weighted: true}} {
		t.Run(fmt.Sprintf("%+v", shape), func(t *testing.T) {
			t.Parallel()
			h := newHistory(t, shape, []func(int) string{signed, words}[i%3%2], func(h *history) []edgeio.Edge { return h.draw(3000, 400) })
			h.patchShare, h.driftShare, h.mostLayers, h.leastVertexPatch, h.mostWindow = 3, 0, 3, 5000, 64
			var patches, vertexPatches int
			for day := range 14 {
				// On some days more vertices go than come, so that others move.
				ids, size := 400+day*8, []int{2, 100, 20}[day%3]
				var erase, list [][2]string
				if day%2 == 0 {
					erase = h.sampleIDs(1+day, ids)
				}
				if day%5 >= 3 {
					list = h.sampleIDs(12, ids)
				}
				remove := append(h.sampleEdges(size), h.draw(3, ids)...)
				h.update(erase, remove, slices.Concat(h.draw(size, ids), remove[:2], h.sampleEdges(3)), list)
				halves, vertices := h.patched()
				patches, vertexPatches = patches+halves, vertexPatches+int(oneIf(vertices))
			}
			if patches < 14 || vertexPatches < 4 || vertexPatches == 14 {
				t.Errorf("%d halves and %d columns were patched", patches, vertexPatches)
			}
		})
	}
}

func star(hub string, from, to, step int) (edges []edgeio.Edge) {
	for i := from; i < to; i += step {
		edges = append(edges, edgeio.Edge{Source: strconv.Itoa(i), Target: hub, Weight: float64(i % 5)})
	}
	return edges
}

func TestAHubsListAndBlocksAreMergedAcrossPages(t *testing.T) {
	t.Parallel()
	const leaves = 3 * shards.BlockEdges
	h := newHistory(t, edgeio.Shape{Weighted: true}, strconv.Itoa, func(*history) []edgeio.Edge {
		return slices.Concat(star("0", 1, leaves, 1)[:leaves/2], star("0", leaves/2, leaves, 2), star("1", leaves/2+1, leaves, 2)[:3000])
	})
	h.patchShare, h.driftShare = 2, 0
	h.update(nil, star("0", 100, 1500, 1), slices.Concat(star("0", leaves/2+1, leaves/2+5000, 2), star("0", 7000, 9000, 3)), nil)
	manyRows := slices.Repeat(star("0", 5, 6, 1), 2*mostRows)
	h.update([][2]string{{"77"}}, star("0", leaves-99, leaves, 1), append(manyRows, star("0", 1000, 2000, 1)...), nil)
	if halves, _ := h.patched(); halves == 0 {
		t.Error("nothing was patched")
	}
}

func TestAGraphGrowsAndShrinksAcrossSpans(t *testing.T) {
	t.Parallel()
	h := newHistory(t, edgeio.Shape{Weighted: true}, signed, func(h *history) []edgeio.Edge { return h.draw(5, 4) })
	h.driftShare = 0
	h.update(nil, nil, h.draw(12_000, 10_000), nil)
	h.update(h.sampleIDs(20_000, 10_000), nil, nil, nil)
}

func TestIDsTurnToTextAndBack(t *testing.T) {
	t.Parallel()
	h := newHistory(t, edgeio.Shape{}, signed, func(h *history) []edgeio.Edge { return h.draw(900, 300) })
	h.update(h.sampleIDs(3, 300), nil, h.draw(5, 320), h.sampleIDs(3, 300))
	if h.update(nil, h.sampleEdges(5), []edgeio.Edge{{Source: "x", Target: "10"}}, nil).Compacted {
		t.Error("the first text id cost a compaction")
	}
	h.update(h.sampleIDs(3, 300), h.sampleEdges(5), h.draw(20, 350), nil)
	h.update([][2]string{{"x"}, {"y"}}, nil, nil, nil)
}

func TestAGraphIsCompactedWhenItNeedsIt(t *testing.T) {
	t.Parallel()
	h := newHistory(t, edgeio.Shape{}, strconv.Itoa, func(*history) []edgeio.Edge {
		return slices.Concat(star("0", 1, 9000, 1), star("1", 1, 9000, 1), star("2", 1, 9000, 1))
	})
	for _, day := range []struct {
		what      string
		add       []edgeio.Edge
		compacted bool
	}{
		{"a few edges", star("99999", 1, 8000, 1), false},
		{"a hub at the last position", star("99999", 8000, 9000, 1), true},
		{"most of the edges", slices.Concat(star("3", 1, 8000, 1), star("4", 1, 8000, 1), star("5", 1, 8000, 1), star("6", 1, 8000, 1), star("7", 1, 8000, 1)), true},
	} {
		if got := h.update(nil, nil, day.add, nil).Compacted; got != day.compacted {
			t.Errorf("after %s, compacted is %t", day.what, got)
		}
	}
}

func TestAStoppedUpdateCarriesOn(t *testing.T) {
	t.Parallel()
	h := newHistory(t, edgeio.Shape{Weighted: true}, words, func(h *history) []edgeio.Edge { return h.draw(3000, 900) })
	h.patchShare, h.mostWindow, h.round, h.stopEvery = 3, 128, 0, 14
	h.update(h.sampleIDs(9, 900), h.sampleEdges(200), h.draw(500, 1200), h.sampleIDs(5, 1200))
}

// Each day changes about 1% of the edges, or on every fifth just one. The work and the store are counted in entries.
func TestAHundredDaysNeedNoCare(t *testing.T) {
	t.Parallel()
	const edges, ids = 20_000, 1500
	var rows []edgeio.Edge
	h := newHistory(t, edgeio.Shape{}, signed, func(h *history) []edgeio.Edge {
		rows = h.draw(edges, ids)
		return rows
	})
	compactions := 0
	for day := 1; day <= 100; day++ {
		h.trusting = day%50 != 0
		size, mostWritten := edges/100, 0.45
		if day%5 == 0 {
			size, mostWritten = 1, 0.25
		}
		outcome := h.update(nil, rows[:size/4], h.draw(size-size/4, ids), nil)
		rows = rows[size/4:]
		catalog := h.readCatalog()
		var stored, edits float64
		for _, layer := range catalog.Layers {
			stored += float64(layer.Size)
		}
		for _, half := range slices.Concat(catalog.Halves[:]...) {
			if half.Patch != nil {
				edits += float64(half.Patch.Edits)
			}
		}
		whole, written := float64(2*catalog.Info.Edges+3*ids), float64(catalog.Layers[len(catalog.Layers)-1].Size)
		if outcome.Compacted {
			compactions++
		} else if written > mostWritten*whole || stored > 2.3*whole || edits > 0.04*whole || len(catalog.Layers) > h.mostLayers+2 {
			t.Errorf("day %d wrote %.2f of the graph, and left %.2f in %d layers, with edits to %.3f", day, written/whole, stored/whole, len(catalog.Layers), edits/whole)
		}
	}
	if compactions != 1 {
		t.Errorf("there were %d compactions", compactions)
	}
}
