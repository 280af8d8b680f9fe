package kernel

import (
	"errors"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/cockroachdb/pebble/v2/vfs"

	"github.com/ooc/ooc/cache"
	"github.com/ooc/ooc/shards"
	"github.com/ooc/ooc/storage"
)

// randomBlock returns a full block with every kind of group, and a window that covers it.
func randomBlock(t testing.TB) (*shards.Block, Window[float64]) {
	random := rand.New(rand.NewPCG(1, 1))
	var edges []uint64
	var weights []shards.Weight
	var neighbor uint64
	for i := range shards.BlockEdges {
		kind := []struct{ masters, gaps uint64 }{{32, 2}, {4096, 4}, {4096, 4}, {shards.MaxMasters, 8}}[i/256%4]
		neighbor += random.Uint64N(kind.gaps)
		if i%5000 == 4999 {
			neighbor += 30 * uint64(i/5000*1500+10)
		}
		edges = append(edges, neighbor<<32|(shards.MaxMasters-1-random.Uint64N(kind.masters)))
		weight := random.Float64()
		weights = append(weights, shards.Weight{Least: weight, Greatest: weight, Sum: weight})
	}
	window := Window[float64]{Values: make([]float64, (neighbor/1024+1)*1024)}
	for i := range window.Values {
		window.Values[i] = random.NormFloat64()
	}
	return storedBlock(t, edges, weights), window
}

// storedBlock returns the edges as a sweep finds them.
func storedBlock(t testing.TB, edges []uint64, weights []shards.Weight) *shards.Block {
	fs := storage.Simulated(vfs.NewMem())
	tables := storage.NewWriter(fs, shards.TableDir("graph"), func() storage.Table { return 1 })
	err := fs.MkdirAll(shards.TableDir("graph"))
	writer := shards.NewBlockWriter(tables)
	writer.Add(edges, weights)
	blocks, writeErr := writer.Finish()
	written, finishErr := tables.Finish()
	catalog := shards.Catalog{Info: shards.Info{Vertices: 64}, Starts: []uint32{0, 64}, Halves: [2][]shards.Half{{{Blocks: blocks}}}}
	err = errors.Join(err, writeErr, finishErr, shards.Seal(fs, "graph", written, &catalog))
	graph, openErr := shards.Open(fs, "graph")
	pages, cacheErr := cache.New(0, 1)
	if err := errors.Join(err, openErr, cacheErr); err != nil {
		t.Fatal(err)
	}
	defer graph.Close()
	defer pages.Close()
	space := make([]byte, shards.SweepBytes(true))
	sweep := graph.NewReader(pages).Sweep(shards.In, 0, new(shards.Least), &space)
	sweep.More()
	return &sweep.Block
}

var folds = map[string]Fold[float64]{
	"sum": Sum[float64](), "sum times": Sum[float64]().Declared.Times(), "min": Min[float64](), "min plus": Min[float64]().Declared.Plus(),
}

func TestDeclaredLoopsMatchTheCallsAcrossWindows(t *testing.T) {
	for name, fold := range folds {
		block, window := randomBlock(t)
		called, tight := slices.Repeat([]float64{fold.Empty}, shards.MaxMasters), slices.Repeat([]float64{fold.Empty}, shards.MaxMasters)
		whole := *block
		fold.Call(&whole, window, called, make([]uint64, shards.MaxMasters/64), 0, new(uint32))
		for first := 0; first < len(window.Values); first += 1024 {
			fold.Declared.Sweep(block, Window[float64]{First: uint32(first), Values: window.Values[first : first+1024]}, tight)
		}
		if !block.IsEmpty() || !whole.IsEmpty() || !slices.Equal(called, tight) {
			t.Errorf("%s: the two loops differ", name)
		}
	}
}

func TestASentZeroIsNotTheIdentity(t *testing.T) {
	declared, marks := Sum[float64]().Declared, []uint64{0}
	values := []float64{0, 7, 7}
	if declared.Mask(values, []uint64{0b011}) {
		t.Error("0 was taken for the identity")
	}
	declared.MarkFilled(values, marks)
	if marks[0] != 0b011 {
		t.Errorf("the filled values are %03b", marks[0])
	}
	if !declared.Mask([]float64{math.Copysign(0, -1)}, []uint64{1}) {
		t.Error("a sent -0 went unnoticed")
	}
}

func BenchmarkSweep(b *testing.B) {
	block, window := randomBlock(b)
	accumulators, marks := make([]float64, shards.MaxMasters), make([]uint64, shards.MaxMasters/64)
	measure := func(name string, sweep func(*shards.Block)) {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				sweep(new(*block))
			}
			b.ReportMetric(float64(b.Elapsed())/float64(b.N)/shards.BlockEdges, "ns/edge")
		})
	}
	for name, fold := range folds {
		measure(name, func(block *shards.Block) { fold.Declared.Sweep(block, window, accumulators) })
		measure(name+" by call", func(block *shards.Block) { fold.Call(block, window, accumulators, marks, 0, new(uint32)) })
	}
}

func TestMarkReachedStopsWithTheWindowAndConsumesNothing(t *testing.T) {
	block, window := randomBlock(t)
	Sum[float64]().Declared.Sweep(block, Window[float64]{Values: window.Values[:1000]}, make([]float64, shards.MaxMasters))
	part := Window[float64]{First: 1000, Values: window.Values[1000:3000], Senders: slices.Repeat([]uint64{0x1111}, 32)}
	marked, called := make([]uint64, shards.MaxMasters/64), make([]uint64, shards.MaxMasters/64)
	MarkReached(block, part, marked)
	new(Sum[float64]()).Call(block, part, make([]float64, shards.MaxMasters), called, 0, new(uint32))
	if !slices.Equal(marked, called) || slices.Max(called) == 0 {
		t.Error("the marks are not those of the fold")
	}
}
