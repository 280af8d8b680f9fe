package ooc_test

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/ooc/ooc"
	"github.com/ooc/ooc/algo"
	"github.com/ooc/ooc/engine"
)

type mixed struct {
	Small  int8
	Flag   bool
	Part   float32
	Big    uint64
	Parent engine.Rank
	ID     uint16
	hidden int64
}

func TestEveryKindOfField(t *testing.T) {
	store := inMemory(t, file(t, "edges.txt", "-5 9223372036854775807\n"))
	values := []mixed{{-3, true, 0.9, math.MaxUint64, 1, 7, 1}, {4, false, -1, 0, 99, 8, 2}}
	result := run(t, store, assign(engine.Output{}, func(rank int) mixed { return values[rank] }), ooc.RunOptions{})
	equal(t, exported(t, result, 0),
		"id,small,flag,part,big,parent,id_\n-5,-3,true,0.9,18446744073709551615,9223372036854775807,7\n9223372036854775807,4,false,-1,0,,8\n")

	value, err := ooc.Value[mixed](result, "-5")
	must(t, err)
	equal(t, value, values[0])
	parent, err := store.ID(value.Parent)
	must(t, err)
	cells, err := result.Cells("-5")
	must(t, err)
	equal(t, [2]ooc.Cell(cells[:2]), [2]ooc.Cell{{Text: "-3", Number: -3}, {Text: "true", Number: 1}})
	equal(t, cells[4].Text, parent)

	_, err = ooc.Value[float64](result, "-5")
	refused(t, err, ooc.ErrInvalid, "not float64")
	_, err = ooc.Value[mixed](result, "-05")
	refused(t, err, ooc.ErrInvalid, "-05")
	must(t, store.Close())
	_, err = result.Cells("-5")
	refused(t, err, ooc.ErrInvalid, "closed")
}

func TestOrderOfSpecialValues(t *testing.T) {
	store := inMemory(t, file(t, "edges.txt", chain(6)))
	values := []float64{math.NaN(), 0, math.Inf(1), math.Copysign(0, -1), -2, 3}
	for output, want := range map[engine.Output]string{
		{Name: "v"}:                 "id,v\n2,+Inf\n5,3\n1,0\n3,-0\n4,-2\n0,NaN\n",
		{Name: "v", Distance: true}: "id,v\n4,-2\n1,0\n3,-0\n5,3\n2,\n0,NaN\n",
	} {
		result := run(t, store, assign(output, func(rank int) float64 { return values[rank] }), ooc.RunOptions{Fresh: true})
		equal(t, exported(t, result, 100), want)
	}
}

// The largest count does not fit in the budget, and so is sorted on disk.
func TestTopAndSummaryOfManyRows(t *testing.T) {
	const vertices, groups = 300_000, 1009
	store := inMemory(t, file(t, "edges.txt", chain(vertices)))
	group := func(rank int) engine.Rank { return engine.Rank(rank * rank % groups * 7) }
	result := run(t, store, assign(engine.Output{Name: "group"}, group), ooc.RunOptions{})

	order, sizes := make([]int, vertices), map[engine.Rank]int64{}
	for i := range order {
		order[i] = i
		sizes[group(i)]++
	}
	slices.SortStableFunc(order, func(a, b int) int { return cmp.Compare(group(b), group(a)) })
	for _, count := range []int{1, 5000, vertices - 1} {
		want := []byte("id,group\n")
		for _, id := range order[:count] {
			want = fmt.Appendf(want, "%d,%d\n", id, group(id))
		}
		if exported(t, result, int64(count)) != string(want) {
			t.Fatalf("the top %d are wrong", count)
		}
	}

	summary, err := result.Summarize(t.Context())
	must(t, err)
	equal(t, summary.Groups.Count, int64(len(sizes)))
	var ranks []engine.Rank
	for rank := range sizes {
		ranks = append(ranks, rank)
	}
	slices.SortFunc(ranks, func(a, b engine.Rank) int { return cmp.Or(cmp.Compare(sizes[b], sizes[a]), cmp.Compare(a, b)) })
	for i, rank := range ranks[:10] {
		equal(t, fmt.Sprint(summary.Groups.Largest[i].ID, " ", summary.Groups.Largest[i].Size), fmt.Sprint(rank, " ", sizes[rank]))
	}
}

// Ids this long overflow the room that a batch has for them.
func TestLongIDsAndLabels(t *testing.T) {
	const vertices = 1500
	id := func(rank int) string { return fmt.Sprintf("%04d%s", rank, strings.Repeat("x", 4000)) }
	var edges, records, want strings.Builder
	records.WriteString("id,name\n")
	want.WriteString("id,next,label\n")
	for rank := range vertices {
		fmt.Fprintf(&edges, "%s %s\n", id(rank), id(0))
		fmt.Fprintf(&records, "%s,n%[1]s\n", id(rank))
		fmt.Fprintf(&want, "%s,%s,n%[1]s\n", id(rank), id(rank*7%vertices))
	}
	files := file(t, "edges.txt", edges.String())
	files.Vertices, files.LabelColumn = file(t, "records.csv", records.String()).Paths, "name"
	next := assign(engine.Output{Name: "next"}, func(rank int) engine.Rank { return engine.Rank(rank * 7 % vertices) })
	if exported(t, run(t, inMemory(t, files), next, ooc.RunOptions{}), 0) != want.String() {
		t.Fatal("the rows are wrong")
	}
}

func TestReachAndHistogram(t *testing.T) {
	store := inMemory(t, file(t, "edges.txt", chain(100)))
	result := run(t, store, algo.BFS(algo.Search{Sources: []string{"20"}}), ooc.RunOptions{})
	summary, err := result.Summarize(t.Context())
	must(t, err)
	equal(t, fmt.Sprint(*summary.Reach), "{80 79}")
	buckets, err := result.Histogram(t.Context())
	must(t, err)
	next := 0.0
	for _, bucket := range buckets {
		equal(t, bucket, ooc.Bucket{Low: next, High: bucket.High, Count: int64(bucket.High-next) + 1})
		next = bucket.High + 1
	}
	equal(t, next, 80)
	degrees, err := store.Degrees(t.Context(), engine.In)
	must(t, err)
	equal(t, fmt.Sprint(degrees), "[{0 0 1} {1 1 99}]")
}

func TestNeighbors(t *testing.T) {
	store := inMemory(t, file(t, "edges.txt", "5 10\n5 5\n5 -1\n9 5\n10 5\n10 9\n"))
	for direction, want := range map[engine.Direction]string{
		engine.Out: "-1 5 10", engine.In: "5 9 10", engine.All: "-1 5 9 10", engine.Neighbors: "-1 9 10",
	} {
		var got []string
		for id, err := range store.Neighbors(t.Context(), "5", direction) {
			must(t, err)
			got = append(got, id)
		}
		equal(t, strings.Join(got, " "), want)
	}
	var last error
	for _, err := range store.Neighbors(t.Context(), "6", engine.Out) {
		last = err
	}
	refused(t, last, ooc.ErrInvalid, `"6"`)
}

func TestFailedExportKeepsTheOldFile(t *testing.T) {
	result := run(t, inMemory(t, file(t, "edges.txt", chain(10))), algo.Degree(), ooc.RunOptions{})
	path := file(t, "out.csv", "old").Paths[0]
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	refused(t, result.Export(ctx, path, ooc.ExportOptions{}), context.Canceled, "")
	text, err := os.ReadFile(path)
	must(t, err)
	equal(t, string(text)+" "+names(t, filepath.Dir(path)), "old out.csv")
	refused(t, result.Export(t.Context(), path+".xlsx", ooc.ExportOptions{}), ooc.ErrInvalid, ".parquet")
}

func TestJoinsSizesAndGroups(t *testing.T) {
	const vertices = 20_000 // several batches, each shared among workers
	store := inMemory(t, file(t, "edges.txt", chain(vertices)))
	type pair struct {
		Coarse engine.Rank `ooc:"group_a"`
		Fine   engine.Rank `ooc:"group_b"`
	}
	coarse := func(rank int) int { return vertices - 1 - rank*rank%13*1000 }
	groups := run(t, store, assign(engine.Output{}, func(rank int) pair { return pair{engine.Rank(coarse(rank)), engine.Rank(rank / 2 * 2)} }), ooc.RunOptions{Name: "g"})
	degrees := run(t, store, algo.Degree(), ooc.RunOptions{Name: "d"})
	sizes := map[int]int{}
	for rank := range vertices {
		sizes[coarse(rank)]++
	}
	text := func(result *ooc.Result, options ooc.ExportOptions) string {
		var out strings.Builder
		must(t, result.ExportTo(t.Context(), &out, ".csv", options))
		return out.String()
	}
	want := []byte("id,d_out,d_in,g_group_a,g_size_a,g_group_b,g_size_b\n")
	for rank := range vertices {
		want = fmt.Appendf(want, "%d,%d,%d,%d,%d,%d,2\n", rank, min(1, vertices-1-rank), min(1, rank), coarse(rank), sizes[coarse(rank)], rank/2*2)
	}
	if text(degrees, ooc.ExportOptions{With: []*ooc.Result{groups}, Sizes: true}) != string(want) {
		t.Error("the joined rows are wrong")
	}
	equal(t, text(groups, ooc.ExportOptions{Groups: true, Top: 2}), "column,group,size\ngroup_a,7999,3077\ngroup_a,10999,3077\ngroup_b,0,2\ngroup_b,2,2\n")
	equal(t, text(degrees, ooc.ExportOptions{IDs: []string{"7", "0"}}), "id,out,in\n7,1,1\n0,1,0\n")
	refused(t, degrees.ExportTo(t.Context(), io.Discard, ".csv", ooc.ExportOptions{Sizes: true}), ooc.ErrInvalid, "components")
}

func TestManyGoroutinesReadOneResult(t *testing.T) {
	const vertices = 2000
	result := run(t, inMemory(t, file(t, "edges.txt", chain(vertices))), algo.BFS(algo.Search{Sources: []string{"0"}}), ooc.RunOptions{})
	var readers sync.WaitGroup
	for range 8 {
		readers.Go(func() {
			for row, err := range ooc.Values[uint32](t.Context(), result) {
				hops, lookUpErr := ooc.Value[uint32](result, row.ID)
				if err != nil || lookUpErr != nil || hops != row.Value || fmt.Sprint(hops) != row.ID {
					t.Errorf("%v has %d: %v, %v", row, hops, err, lookUpErr)
					return
				}
			}
		})
	}
	readers.Wait()

	var last error
	for _, last = range ooc.Values[uint32](t.Context(), result) {
		must(t, result.Close())
	}
	refused(t, last, ooc.ErrInvalid, "closed")
}

func TestRowsThatAreEdges(t *testing.T) {
	type link struct {
		Source, Target engine.Rank
		Weight         float64
	}
	links := []link{{2, 3, 5}, {1, 1, 99}, {0, 2, 1}, {0, 1, 7}}
	result := run(t, inMemory(t, file(t, "edges.txt", chain(4))), assign(engine.Output{Edges: true}, func(rank int) link { return links[rank] }), ooc.RunOptions{})
	equal(t, exported(t, result, 0), "source,target,weight\n0,1,7\n0,2,1\n2,3,5\n")
	equal(t, exported(t, result, 2), "source,target,weight\n0,1,7\n2,3,5\n")
	equal(t, result.HasGroups(), false)
	refused(t, result.ExportTo(t.Context(), io.Discard, ".csv", ooc.ExportOptions{IDs: []string{"1"}}), ooc.ErrInvalid, "are edges")
}
