package kernel

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/ooc/ooc/shards"
)

// randomBlock returns a full block with one-byte gaps, and a window that covers it.
func randomBlock() (shards.Block, Window[float64]) {
	random := rand.New(rand.NewPCG(1, 1))
	block := shards.Block{GapBytes: 1, Gaps: make([]byte, 0, shards.BlockEdges+4)}
	for range shards.BlockEdges {
		block.Masters, block.Gaps = append(block.Masters, uint16(random.Uint32())), append(block.Gaps, byte(random.IntN(4)))
		block.Weights = append(block.Weights, random.Float64())
	}
	window := Window[float64]{Values: make([]float64, 4*shards.BlockEdges)}
	for i := range window.Values {
		window.Values[i] = random.NormFloat64()
	}
	return block, window
}

var folds = map[string]Fold[float64]{
	"sum": Sum[float64](), "sum times": Sum[float64]().Declared.Times(), "min": Min[float64](), "min plus": Min[float64]().Declared.Plus(),
}

func TestDeclaredLoopsMatchTheCallsAcrossWindows(t *testing.T) {
	for name, fold := range folds {
		block, window := randomBlock()
		called, tight := slices.Repeat([]float64{fold.Empty}, shards.MaxMasters), slices.Repeat([]float64{fold.Empty}, shards.MaxMasters)
		whole := block
		fold.Call(&whole, window, called, make([]uint64, shards.MaxMasters/64), 0, new(uint32))
		for first := 0; first < len(window.Values); first += 1024 {
			fold.Declared.Sweep(&block, Window[float64]{First: uint32(first), Values: window.Values[first : first+1024]}, tight)
		}
		if len(block.Masters) > 0 || len(whole.Masters) > 0 || !slices.Equal(called, tight) {
			t.Errorf("%s: the two loops differ", name)
		}
	}
}

func TestASentZeroIsNotBlank(t *testing.T) {
	declared, marks := Sum[float64]().Declared, []uint64{0}
	values := []float64{0, 7, 7}
	if declared.Mask(values, []uint64{0b011}) {
		t.Error("0 was taken for blank")
	}
	if declared.MarkFilled(values, marks); marks[0] != 0b011 {
		t.Errorf("the filled values are %03b", marks[0])
	}
	if !declared.Mask([]float64{math.Copysign(0, -1)}, []uint64{1}) {
		t.Error("a sent -0 went unnoticed")
	}
}

func BenchmarkSweep(b *testing.B) {
	block, window := randomBlock()
	accumulators, marks := make([]float64, shards.MaxMasters), make([]uint64, shards.MaxMasters/64)
	measure := func(name string, sweep func(*shards.Block)) {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				sweep(new(block))
			}
			b.ReportMetric(float64(b.Elapsed())/float64(b.N)/shards.BlockEdges, "ns/edge")
		})
	}
	for name, fold := range folds {
		measure(name, func(block *shards.Block) { fold.Declared.Sweep(block, window, accumulators) })
		measure(name+" by call", func(block *shards.Block) { fold.Call(block, window, accumulators, marks, 0, new(uint32)) })
	}
}
