package shards

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/cockroachdb/pebble/v2/vfs"

	"github.com/ooc/ooc/storage"
)

// A sweptEdge is neighbour<<32|master, with a weight.
type sweptEdge struct {
	key    uint64
	weight float64
}

// patchedHalf returns a graph whose one half has groups of every width, and edits to one in so many
// of its edges. It has only blocks. want is what a sweep must give.
func patchedHalf(edges, oneIn int) (graph *Graph, want []sweptEdge) {
	random := rand.New(rand.NewPCG(uint64(edges), uint64(oneIn)))
	var keys []uint64
	for neighbor := uint64(0); len(keys) < edges; {
		span, gaps := uint64(1)<<random.IntN(17), uint64(1)<<random.IntN(1+random.IntN(19))
		least := random.Uint64N(MaxMasters - span + 1)
		for range 1 + random.IntN(600) {
			neighbor += random.Uint64N(gaps)
			keys = append(keys, neighbor<<32|(least+random.Uint64N(span)))
			if random.IntN(4*oneIn) == 0 {
				keys = append(keys, neighbor<<32|random.Uint64N(MaxMasters))
			}
		}
	}
	slices.Sort(keys)
	keys = slices.Compact(keys)

	fs, last := storage.Simulated(vfs.NewMem()), storage.Table(0)
	must(0, fs.MkdirAll(TableDir("graph")))
	tables := storage.NewWriter(fs, TableDir("graph"), func() storage.Table { last++; return last })
	blocks, edits := NewBlockWriter(tables), NewPatchWriter(tables, true)
	blocks.Begin(0)
	edits.Begin(0, MaxMasters)
	edits.FinishLists()
	for i, key := range keys {
		stored := Weight{float64(i), float64(i), float64(i)}
		edit := Edit{Master: uint32(key), Neighbor: uint32(key >> 32), Op: Op(random.IntN(3)), Value: Value{Weight: Weight{0.5, 0.5, 0.5}}}
		edited := random.IntN(oneIn) == 0
		if i < 3 || i >= len(keys)-3 { // before the first block, and after the last
			edit.Op, edited = Insert, true
		}
		if edited {
			edits.AddToBlocks(edit)
		}
		if !edited || edit.Op != Insert {
			blocks.Add([]uint64{key}, []Weight{stored})
		}
		if !edited {
			want = append(want, sweptEdge{key, stored.Sum})
		} else if edit.Op != Delete {
			want = append(want, sweptEdge{key, edit.Sum})
		}
	}
	half := Half{Blocks: must(blocks.Finish()), Patch: new(must(edits.Finish()))}
	half.Patch.Degrees, half.Patch.Strengths, half.Patch.FirstNeighbors = nil, nil, nil
	catalog := Catalog{Info: Info{Vertices: MaxMasters, Weighted: true}, Starts: []uint32{0, MaxMasters}, Halves: [2][]Half{{half}}}
	must(0, Seal(fs, "graph", must(tables.Finish()), &catalog))
	return must(Open(fs, "graph")), want
}

func TestEditsAreSplicedIntoGroupsOfEveryWidth(t *testing.T) {
	for _, oneIn := range []int{1, 3, 50, 30_000} {
		graph, want := patchedHalf(5*BlockEdges, oneIn)
		pages := must(graph.NewCache(0, 1))
		reader := graph.NewReader(pages)
		check := func(rule *Rule, kept *Kept) (read int64) {
			t.Helper()
			before, count := reader.BytesRead, 0
			sweep := reader.Sweep(In, 0, rule, new(make([]byte, SweepBytes(true))))
			for sweep.Keep(kept); sweep.More(); {
				masters, neighbors, weights := sweep.Take()
				for i, master := range masters {
					if key := uint64(neighbors[i])<<32 | uint64(master); key != want[count].key || rule != nil && weights[i] != want[count].weight {
						t.Fatalf("one in %d: edge %d is %x, want %v", oneIn, count, key, want[count])
					}
					count++
				}
			}
			if count != len(want) {
				t.Fatalf("one in %d: there are %d edges, want %d", oneIn, count, len(want))
			}
			return reader.BytesRead - before
		}
		check(new(Sum), nil)
		half, whole := NewKept(make([]byte, graph.BlockBytes(In, 0)/2)), NewKept(make([]byte, graph.BlockBytes(In, 0)))
		all := check(nil, half)
		check(nil, whole)
		if some, none := check(nil, half), check(nil, whole); some >= all || none > editPageBytes {
			t.Errorf("one in %d: of %d bytes, %d were read again with room for half, and %d with room for all", oneIn, all, some, none)
		}
		pages.Close()
		must(0, graph.Close())
	}
}

func BenchmarkSplice(b *testing.B) {
	for _, oneIn := range []int{25, 100} {
		b.Run(fmt.Sprint("one in ", oneIn), func(b *testing.B) {
			graph, want := patchedHalf(16*BlockEdges, oneIn)
			defer graph.Close()
			pages := must(graph.NewCache(0, 1))
			defer pages.Close()
			reader, space := graph.NewReader(pages), make([]byte, SweepBytes(false))
			for b.Loop() {
				for sweep := reader.Sweep(In, 0, nil, new(space)); sweep.More(); {
					sweep.Groups = nil
				}
			}
			b.ReportMetric(float64(b.Elapsed().Nanoseconds())/float64(b.N*len(want)), "ns/edge")
		})
	}
}
