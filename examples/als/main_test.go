package main

import (
	"fmt"
	"math"
	"testing"

	"github.com/ooc/ooc"
	"github.com/ooc/ooc/engine"
)

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// A plain graph is the ratings of each vertex, in memory.
type plain struct {
	items   int
	others  [][]int32
	ratings [][]float64
}

func newPlain(ratings []rating, items int) *plain {
	vertices := ratings[len(ratings)-1].user + 1
	p := &plain{items, make([][]int32, vertices), make([][]float64, vertices)}
	for _, r := range ratings {
		for _, ends := range [][2]int{{r.user, r.item}, {r.item, r.user}} {
			p.others[ends[0]] = append(p.others[ends[0]], int32(ends[1]))
			p.ratings[ends[0]] = append(p.ratings[ends[0]], r.stars)
		}
	}
	return p
}

// alternate is the same sums as the program's, in a loop.
func (p *plain) alternate(iterations int) []factors {
	all := make([]factors, len(p.others))
	for item := range p.items {
		all[item] = randomFactors(uint64(item))
	}
	var near []factors
	for range iterations {
		for i := range all {
			v := (i + p.items) % len(all)
			near = near[:0]
			for _, other := range p.others[v] {
				near = append(near, all[other])
			}
			var r regression
			r.add(near, p.ratings[v])
			all[v] = r.solve()
		}
	}
	return all
}

func open(t testing.TB, ratings []rating) *ooc.Store {
	dir := t.TempDir()
	must(t, ingest(t.Context(), dir, ratings))
	store, err := ooc.Open(dir, ooc.Limits{Threads: 1})
	must(t, err)
	t.Cleanup(func() { store.Close() })
	return store
}

func TestEveryEngineFitsAsAPlainLoopDoes(t *testing.T) {
	const items, iterations = 60, 4
	ratings := madeUp(400, items, 30)
	store, want := open(t, ratings), newPlain(ratings, items).alternate(iterations)
	for _, kind := range []engine.Kind{engine.Sync, engine.Async, engine.Serializable} {
		result, err := store.Run(t.Context(), alternating(iterations), ooc.RunOptions{Engine: kind})
		must(t, err)
		got, err := factorsOf(t.Context(), result)
		must(t, err)
		for v := range want {
			for i, factor := range got[v] {
				if !(math.Abs(float64(factor-want[v][i])) < 1e-3) {
					t.Fatalf("in the %s engine vertex %d has %v, want %v", kind, v, got[v], want[v])
				}
			}
		}
		if off := rootMeanSquare(ratings, got); !(off < 0.5) {
			t.Errorf("in the %s engine the ratings are off by %v stars", kind, off)
		}
	}
}

// BenchmarkALS does two iterations on one thread, with factors that take half of the smaller budget.
func BenchmarkALS(b *testing.B) {
	const items, iterations = 18_000, 2
	ratings := madeUp(480_000, items, 16)
	store, loop := open(b, ratings), newPlain(ratings, items)
	b.Run("plain loop", func(b *testing.B) {
		for b.Loop() {
			loop.alternate(iterations)
		}
	})
	for _, kind := range []engine.Kind{engine.Sync, engine.Async} {
		for _, mebibytes := range []int64{256, 64} {
			b.Run(fmt.Sprint(kind, " in ", mebibytes, " MiB"), func(b *testing.B) {
				for b.Loop() {
					_, err := store.Run(b.Context(), alternating(iterations), ooc.RunOptions{Engine: kind, Memory: mebibytes << 20, Fresh: true})
					must(b, err)
				}
			})
		}
	}
}
