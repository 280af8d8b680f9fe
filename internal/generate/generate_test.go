package generate

import (
	"bytes"
	"fmt"
	"io"
	"math"
	"testing"
)

func TestWriteSpellsTheEdgesWithAnyThreads(t *testing.T) {
	for _, kind := range []Kind{RMAT, Uniform, Grid, Path} {
		spec := Spec{Kind: kind, Scale: 15, Degree: 3, Weights: true, Seed: 7}
		var want, got bytes.Buffer
		for edge := range spec.Edges() {
			if edge.Source|edge.Target >= 1<<15 || edge.Weight < 1 || edge.Weight > mostWeight {
				t.Fatalf("%s has %v", kind, edge)
			}
			fmt.Fprintln(&want, edge.Source, edge.Target, edge.Weight)
		}
		for _, threads := range []int{1, 5} {
			got.Reset()
			if err := spec.Write(t.Context(), &got, threads, func(int64) {}); err != nil || !bytes.Equal(got.Bytes(), want.Bytes()) {
				t.Fatalf("%s with %d threads: %v", kind, threads, err)
			}
		}
	}
}

func TestPathVisitsEveryID(t *testing.T) {
	for scale := 1; scale < 12; scale++ {
		seen, at := map[uint32]bool{0: true}, uint32(0)
		for edge := range (Spec{Kind: Path, Scale: scale, Seed: uint64(scale)}).Edges() {
			if edge.Source != at {
				t.Fatalf("%v does not start at %d", edge, at)
			}
			at, seen[edge.Target] = edge.Target, true
		}
		if len(seen) != 1<<scale {
			t.Fatalf("scale %d has %d ids", scale, len(seen))
		}
	}
}

func TestGrid(t *testing.T) {
	var got []Edge
	for edge := range (Spec{Kind: Grid, Scale: 3}).Edges() {
		got = append(got, edge)
	}
	if want := "[{0 4 0} {1 5 0} {2 6 0} {3 7 0} {0 1 0} {1 2 0} {2 3 0} {4 5 0} {5 6 0} {6 7 0}]"; fmt.Sprint(got) != want {
		t.Fatal(got)
	}
}

func TestQuadrantChances(t *testing.T) {
	const draws = 20_000
	var counts [4]float64
	random := stream(1)
	for range draws {
		source, target := skewedPair(&random)
		for bit := range 32 {
			counts[source>>bit&1*2+target>>bit&1]++
		}
	}
	for i, want := range []float64{0.57, 0.19, 0.19, 0.05} {
		if got := counts[i] / draws / 32; math.Abs(got-want) > 0.002 {
			t.Errorf("quadrant %d has %.4f, want %v", i, got, want)
		}
	}
}

func BenchmarkWrite(b *testing.B) {
	spec := Spec{Kind: RMAT, Scale: 20, Degree: 1}
	for b.Loop() {
		if err := spec.Write(b.Context(), io.Discard, 1, func(int64) {}); err != nil {
			b.Fatal(err)
		}
	}
}
