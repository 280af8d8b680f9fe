package shards

import (
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/cockroachdb/pebble/v2/vfs"

	"github.com/ooc/ooc/storage"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// list is the neighbours that the test gives a vertex: mostly few, with gaps of every width, and
// for some more than a page holds.
func list(master uint32) (neighbors []uint32) {
	random := rand.New(rand.NewPCG(uint64(master), 0))
	count, next := random.IntN(70), uint64(0)
	if master%97 == 0 {
		count = 3 * PieceEdges
	}
	for widest := random.IntN(28); len(neighbors) < count && next < MaxVertices; next += 1 + random.Uint64N(1<<random.IntN(widest+1)) {
		neighbors = append(neighbors, uint32(next))
	}
	return neighbors
}

func weightOf(master, neighbor uint32) Weight {
	least := []float64{float64(neighbor % 200), float64(neighbor) / 3, -1e300}[master/40%3]
	if neighbor%5 == 0 {
		return Weight{least, 1 << 40, 0.5 + float64(neighbor)}
	}
	return Weight{least, least, least}
}

func buildSample(vertices uint32) *Graph {
	fs, cutter, last := storage.Simulated(vfs.NewMem()), NewCutter(vertices), storage.Table(0)
	for range vertices {
		cutter.Add(0)
	}
	must(0, fs.MkdirAll(TableDir("graph")))
	layout, tables := cutter.Layout(), storage.NewWriter(fs, TableDir("graph"), func() storage.Table { last++; return last })
	catalog := Catalog{Info: Info{Vertices: vertices, Weighted: true}, Starts: layout.Starts}
	lists, blocks := NewListWriter(tables, true), NewBlockWriter(tables)
	for shard := range layout.Count() {
		lo, hi := layout.Range(shard)
		lists.Begin(lo, hi)
		blocks.Begin(lo)
		var turned []uint64
		for master := lo; master < hi; master++ {
			for _, neighbor := range list(master) {
				lists.Add([]uint64{uint64(master)<<32 | uint64(neighbor)}, []Weight{weightOf(master, neighbor)})
				turned = append(turned, uint64(neighbor)<<32|uint64(master))
			}
		}
		slices.Sort(turned)
		for _, edge := range turned {
			blocks.Add([]uint64{edge}, []Weight{weightOf(uint32(edge), uint32(edge>>32))})
		}
		catalog.Halves[In] = append(catalog.Halves[In], Half{Blocks: must(blocks.Finish()), Lists: must(lists.Finish())})
	}
	must(0, Seal(fs, "graph", must(tables.Finish()), &catalog))
	return must(Open(fs, "graph"))
}

func TestListsAndBlocksGiveBackTheSameEdges(t *testing.T) {
	graph := buildSample(700)
	defer graph.Close()
	pages := must(graph.NewCache(0, 1))
	defer pages.Close()
	reader := graph.NewReader(pages)
	for _, rule := range []Rule{Least, Greatest, Sum} {
		check := func(got [][]uint32, master, neighbor uint32, weight float64) {
			all := weightOf(master, neighbor)
			if want := []float64{all.Least, all.Greatest, all.Sum}[rule]; weight != want {
				t.Fatalf("rule %d: the edge from %d to %d weighs %v, want %v", rule, neighbor, master, weight, want)
			}
			got[master] = append(got[master], neighbor)
		}
		listed, swept, l := make([][]uint32, graph.Vertices), make([][]uint32, graph.Vertices), reader.NewList()
		for master := range graph.Vertices {
			for l.Open(In, master); l.Next(); {
				for i, weight := range l.Weights(rule) {
					check(listed, master, l.Neighbors[i], weight)
				}
			}
		}
		for shard := range graph.Layout.Count() {
			space := make([]byte, SweepBytes(true))
			sweep := reader.Sweep(In, shard, &rule, &space)
			for sweep.More() {
				masters, neighbors, weights := sweep.Take()
				for i, master := range masters {
					check(swept, graph.Layout.Starts[shard]+uint32(master), neighbors[i], weights[i])
				}
			}
		}
		for master := range graph.Vertices {
			if want := list(master); !slices.Equal(listed[master], want) || !slices.Equal(swept[master], want) || int(reader.Degree(In, master)) != len(want) {
				t.Fatalf("vertex %d has %d listed and %d swept neighbours, want %d", master, len(listed[master]), len(swept[master]), len(want))
			}
		}
	}
}

func TestHubsEndShardsEarly(t *testing.T) {
	const vertices = 3 << 20
	cutter := NewCutter(vertices)
	for position := range uint64(vertices) {
		cutter.Add(1 + shardEnds/(8+position))
	}
	layout := cutter.Layout()
	if _, hi := layout.Range(0); hi != grain {
		t.Errorf("the first shard has %d masters, want %d", hi, grain)
	}
	for position := range uint32(vertices) {
		if lo, hi := layout.Range(layout.Of(position)); position < lo || position >= hi || hi-lo > MaxMasters {
			t.Fatalf("position %d is put in the shard from %d to %d", position, lo, hi)
		}
	}
}
