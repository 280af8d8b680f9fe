package ooc_test

import (
	"cmp"
	"context"
	"encoding/xml"
	"errors"
	"fmt"
	"iter"
	"maps"
	"math"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/cockroachdb/pebble/v2/vfs"

	"github.com/ooc/ooc"
	"github.com/ooc/ooc/algo"
	"github.com/ooc/ooc/engine"
	"github.com/ooc/ooc/storage"
)

func collected[T any](t *testing.T, rows iter.Seq2[T, error]) (all []T) {
	t.Helper()
	for row, err := range rows {
		must(t, err)
		all = append(all, row)
	}
	return all
}

func failure[T any](rows iter.Seq2[T, error]) (err error) {
	for _, err = range rows {
		continue
	}
	return err
}

func listOf[T any](items ...T) iter.Seq2[T, error] {
	return func(yield func(T, error) bool) {
		for _, item := range items {
			if !yield(item, nil) {
				return
			}
		}
	}
}

func sameRows[T comparable](t *testing.T, got, want []T) {
	t.Helper()
	for i := range min(len(got), len(want)) {
		if got[i] != want[i] {
			t.Fatalf("row %d is %+v, want %+v", i, got[i], want[i])
		}
	}
	equal(t, len(got), len(want))
}

// transfers is a seeded graph with hubs and repeats, beside the weights of each of its edges.
type transfers struct {
	*ooc.Store
	limits  ooc.Limits
	weights map[[2]int][]float64
}

const accounts = 900

func newTransfers(t *testing.T, undirected bool) transfers {
	random := rand.New(rand.NewPCG(3, 4))
	g := transfers{limits: ooc.On(storage.Simulated(vfs.NewMem())), weights: map[[2]int][]float64{}}
	var rows []ooc.Edge
	for i := range 20_000 {
		from, to, weight := i%accounts, random.IntN(1+random.IntN(1+random.IntN(accounts))), float64(1+random.IntN(9))
		rows = append(rows, ooc.Edge{Source: strconv.Itoa(from), Target: strconv.Itoa(to), Weight: weight})
		if undirected {
			from, to = min(from, to), max(from, to)
		}
		g.weights[[2]int{from, to}] = append(g.weights[[2]int{from, to}], weight)
	}
	_, err := ooc.IngestEdges(t.Context(), "/store", ooc.Stream{Edges: listOf(rows...), Weighted: true, Undirected: undirected}, ooc.IngestOptions{Limits: g.limits})
	must(t, err)
	g.Store = open(t, "/store", g.limits)
	return g
}

func total(weights []float64) (sum float64) {
	for _, weight := range weights {
		sum += weight
	}
	return sum
}

// listed returns, in id order, the edges that keep lets through, with the weight that pick gives them.
func listed(weights map[[2]int][]float64, pick func([]float64) float64, keep func(from, to int, weight float64) bool) (edges []ooc.Edge) {
	for _, ends := range slices.SortedFunc(maps.Keys(weights), func(a, b [2]int) int { return cmp.Or(a[0]-b[0], a[1]-b[1]) }) {
		if weight := pick(weights[ends]); keep(ends[0], ends[1], weight) {
			edges = append(edges, ooc.Edge{Source: strconv.Itoa(ends[0]), Target: strconv.Itoa(ends[1]), Weight: weight})
		}
	}
	return edges
}

func everyEdge(int, int, float64) bool { return true }

// sameRanks checks a derived store's blocks, which PageRank sweeps, against those that a compaction
// makes from its lists.
func sameRanks(t *testing.T, derived *ooc.Store, limits ooc.Limits, dir string) {
	t.Helper()
	ranks := func(store *ooc.Store) []ooc.Row[float64] {
		result := run(t, store, algo.PageRank(algo.PageRankOptions{Iterations: 2, Weighted: true}), ooc.RunOptions{})
		return collected(t, ooc.Values[float64](t.Context(), result))
	}
	_, err := ooc.Compact(t.Context(), dir, ooc.CompactOptions{Limits: limits})
	must(t, err)
	got, want := ranks(derived), ranks(open(t, dir, limits))
	equal(t, len(got), len(want))
	for i := range got {
		if got[i].ID != want[i].ID || math.Abs(got[i].Value/want[i].Value-1) > 1e-12 {
			t.Fatalf("%s has the row %v, and once compacted %v", dir, got[i], want[i])
		}
	}
}

func TestSelectionsListAndDeriveTheSameEdges(t *testing.T) {
	t.Parallel()
	for _, undirected := range []bool{false, true} {
		g := newTransfers(t, undirected)
		tenths := run(t, g.Store, assign(engine.Output{}, func(rank int) int32 { return int32(rank % 10) }), ooc.RunOptions{})
		heavy := 6.0
		near := func(v int) bool {
			return v == 500 || g.weights[[2]int{v, 500}] != nil || undirected && g.weights[[2]int{500, v}] != nil
		}
		for i, c := range []struct {
			selection ooc.Selection
			pick      func([]float64) float64
			keep      func(v int) bool
		}{
			{ooc.Selection{}, total, func(int) bool { return true }},
			{ooc.Selection{OnlyIDs: listOf("0", "1", "2", "7", "1")}, total, func(v int) bool { return v < 3 || v == 7 }},
			{ooc.Selection{Around: []string{"500"}, Direction: engine.In, Repeats: engine.GreatestWeight}, slices.Max[[]float64], near},
			{
				ooc.Selection{Only: []ooc.Condition{{tenths, ">=", "3"}, {tenths, "<", "9"}}, ExceptIDs: listOf("4"), MinWeight: &heavy},
				total, func(v int) bool { return v%10 >= 3 && v%10 < 9 && v != 4 },
			},
			{ooc.Selection{MinWeight: &heavy, Repeats: engine.LeastWeight}, slices.Min[[]float64], func(int) bool { return true }},
		} {
			want := listed(g.weights, c.pick, func(from, to int, weight float64) bool {
				return c.keep(from) && c.keep(to) && (c.selection.MinWeight == nil || weight >= heavy)
			})
			sameRows(t, collected(t, g.Edges(t.Context(), c.selection)), want)
			dir := fmt.Sprint("/derived", i)
			_, err := g.Derive(t.Context(), dir, ooc.DeriveOptions{Selection: c.selection})
			must(t, err)
			derived := open(t, dir, g.limits)
			sameRows(t, collected(t, derived.Edges(t.Context(), ooc.Selection{})), want)
			sameRanks(t, derived, g.limits, dir)
		}
		least := ooc.Selection{Repeats: engine.LeastWeight}
		sameRows(t, collected(t, open(t, "/derived0", g.limits).Edges(t.Context(), least)), listed(g.weights, slices.Min[[]float64], everyEdge))
	}
}

func TestDeriveContractsAndCarriesOn(t *testing.T) {
	t.Parallel()
	g := newTransfers(t, false)
	leaders := run(t, g.Store, assign(engine.Output{}, func(rank int) engine.Rank { return engine.Rank(rank / 7 * 7) }), ooc.RunOptions{})
	merged := map[[2]int][]float64{}
	for ends, weights := range g.weights {
		key := [2]int{min(ends[0], ends[1]) / 7 * 7, max(ends[0], ends[1]) / 7 * 7}
		merged[key] = append(merged[key], weights...)
	}
	ctx, stop := context.WithCancel(t.Context())
	defer stop()
	options := ooc.DeriveOptions{Contract: leaders, Undirected: true, Progress: func(progress ooc.Progress) {
		if progress.Phase == "writing shards" {
			stop()
		}
	}}
	if _, err := g.Derive(ctx, "/groups", options); !errors.Is(err, context.Canceled) {
		t.Fatalf("got %v, want it stopped", err)
	}
	derived, err := g.Derive(t.Context(), "/groups", options)
	must(t, err)
	equal(t, derived.Resumed, true)
	again, err := g.Derive(t.Context(), "/groups", options)
	must(t, err)
	equal(t, again.Unchanged, true)
	_, err = g.Derive(t.Context(), "/groups", ooc.DeriveOptions{Contract: leaders})
	refused(t, err, ooc.ErrInvalid, "other")
	sameRows(t, collected(t, open(t, "/groups", g.limits).Edges(t.Context(), ooc.Selection{Repeats: engine.LeastWeight})), listed(merged, total, everyEdge))
}

func TestNeighborhoodHasHopsAndWeights(t *testing.T) {
	t.Parallel()
	store := inMemory(t, file(t, "g.txt", "1 2 5\n1 2 6\n2 1 1\n1 1 9\n3 2 4\n2 4 8\n4 5 1\n1 3 2\n"))
	near := func(options ooc.NeighborOptions, ids ...string) string {
		return fmt.Sprint(collected(t, store.Neighborhood(t.Context(), ids, options)))
	}
	equal(t, near(ooc.NeighborOptions{}, "1", "3", "1"), "[{1  1 9} {2  1 15} {3  1 2}]")
	equal(t, near(ooc.NeighborOptions{Direction: engine.All}, "1"), "[{1  1 9} {2  1 12} {3  1 2}]")
	equal(t, near(ooc.NeighborOptions{Hops: 2, Repeats: engine.LeastWeight}, "1", "3"), "[{2  1 4} {4  2 0}]")
	equal(t, near(ooc.NeighborOptions{Hops: 9, Direction: engine.In}, "5"), "[{1  3 0} {2  2 0} {3  3 0} {4  1 1}]")
}

func TestPathsShowTheirWeights(t *testing.T) {
	t.Parallel()
	store := inMemory(t, file(t, "g.txt", "a b 5\na b 6\nb a 1\nb c 2\na c 9\nd d 0\n"))
	path := func(from, to string, options ooc.PathOptions) string {
		var text strings.Builder
		_, err := ooc.WriteAnswer(store, &text, ".csv", store.Path(t.Context(), from, to, options))
		must(t, err)
		return strings.TrimPrefix(text.String(), "id,distance,weight\n")
	}
	equal(t, path("a", "b", ooc.PathOptions{}), "a,0,\nb,1,11\n")
	equal(t, path("a", "c", ooc.PathOptions{Weighted: true}), "a,0,\nb,5,5\nc,7,2\n")
	equal(t, path("c", "a", ooc.PathOptions{Weighted: true, Direction: engine.All}), "c,0,\nb,2,2\na,3,1\n")
	equal(t, path("c", "a", ooc.PathOptions{}), "")
	pairs := listOf([2]string{"b", "c"}, [2]string{"a", "d"}, [2]string{"b", "b"})
	sameRows(t, collected(t, store.Distances(t.Context(), pairs, ooc.PathOptions{Weighted: true})),
		[]ooc.Distance{{"b", "c", 2}, {"a", "d", math.Inf(1)}, {"b", "b", 0}})
}

func TestGraphMLKeepsIDsAsText(t *testing.T) {
	t.Parallel()
	const odd = "<b>&\"x\"\n\t'"
	limits := ooc.On(storage.Simulated(vfs.NewMem()))
	rows := listOf(ooc.Edge{Source: "007", Target: odd, Weight: 0.5}, ooc.Edge{Source: "bell\a", Target: "z"})
	_, err := ooc.IngestEdges(t.Context(), "/store", ooc.Stream{Edges: rows, Weighted: true}, ooc.IngestOptions{Limits: limits})
	must(t, err)
	store := open(t, "/store", limits)
	options := ooc.EdgeOptions{With: []*ooc.Result{run(t, store, algo.BFS(algo.Search{Sources: []string{odd}}), ooc.RunOptions{Name: "h"})}}
	var text strings.Builder
	_, err = store.WriteEdges(t.Context(), &text, ".graphml", options)
	refused(t, err, ooc.ErrInvalid, `"bell\a"`)

	options.Around = []string{"007"}
	_, err = store.WriteEdges(t.Context(), &text, ".graphml", options)
	must(t, err)
	type element struct {
		ID     string   `xml:"id,attr"`
		Name   string   `xml:"attr.name,attr"`
		Source string   `xml:"source,attr"`
		Target string   `xml:"target,attr"`
		Data   []string `xml:"data"`
	}
	var got struct {
		Keys  []element `xml:"key"`
		Nodes []element `xml:"graph>node"`
		Edges []element `xml:"graph>edge"`
	}
	must(t, xml.Unmarshal([]byte(text.String()), &got))
	equal(t, fmt.Sprintf("%q", slices.Concat(got.Keys, got.Nodes, got.Edges)), fmt.Sprintf("%q", []element{
		{ID: "d0", Name: "h_hops"}, {ID: "weight", Name: "weight"},
		{ID: "007"}, {ID: odd, Data: []string{"0"}}, {Source: "007", Target: odd, Data: []string{"0.5"}},
	}))
}

func TestQuestionsNameWhatIsWrong(t *testing.T) {
	t.Parallel()
	ctx, plain, negative := t.Context(), inMemory(t, file(t, "g.txt", chain(4))), inMemory(t, file(t, "g.txt", "1 2 -3\n"))
	fractions := run(t, plain, assign(engine.Output{}, func(int) float64 { return 0.5 }), ooc.RunOptions{})
	derive := func(options ooc.DeriveOptions) error {
		_, err := plain.Derive(ctx, "/new", options)
		return err
	}
	for naming, err := range map[string]error{
		`"07"`:            failure(plain.Path(ctx, "1", "07", ooc.PathOptions{})),
		`"8"`:             failure(plain.Distances(ctx, listOf([2]string{"1", "8"}), ooc.PathOptions{})),
		`"9"`:             failure(plain.Neighborhood(ctx, []string{"1", "9"}, ooc.NeighborOptions{})),
		`"x"`:             failure(plain.Edges(ctx, ooc.Selection{ExceptIDs: listOf("x")})),
		`"many"`:          failure(plain.Edges(ctx, ooc.Selection{Only: []ooc.Condition{{fractions, "=", "many"}}})),
		"WeightColumn":    failure(plain.Path(ctx, "1", "2", ooc.PathOptions{Weighted: true})),
		`"1" to "2"`:      failure(negative.Path(ctx, "1", "2", ooc.PathOptions{Weighted: true})),
		"not a directory": failure(plain.Edges(ctx, ooc.Selection{TempDir: "/nowhere"})),
		"1 to 100000":     failure(plain.Similar(ctx, "1", 0)),
		"no groups":       derive(ooc.DeriveOptions{Contract: fractions}),
		"no vertex":       derive(ooc.DeriveOptions{Selection: ooc.Selection{OnlyIDs: listOf[string]()}}),
	} {
		refused(t, err, ooc.ErrInvalid, naming)
	}
}
