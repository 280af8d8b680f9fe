package main

import (
	"fmt"
	"math"
	"math/rand/v2"

	"github.com/ooc/ooc/engine"
)

const (
	rank = 16
	// ridge is the penalty on a vertex's factors, for each of its ratings.
	ridge = 0.02
)

// A user's factors times an item's predict the rating.
type factors [rank]float32

func randomFactors(seed uint64) (f factors) {
	random := rand.New(rand.NewPCG(seed, 0))
	for i := range f {
		f[i] = float32(random.NormFloat64() / 2)
	}
	return f
}

func (f *factors) predict(other *factors) (rating float64) {
	for i := range f {
		rating += float64(f[i]) * float64(other[i])
	}
	return rating
}

// A regression is the normal equations of one vertex. It is far larger than the factors that are
// emitted, and never leaves the call.
type regression struct {
	gram    [rank][rank]float64 // the lower triangle
	right   [rank]float64
	ratings int
}

func (r *regression) add(others []factors, ratings []float64) {
	r.ratings += len(others)
	for n := range others {
		var x [rank]float64
		for i, factor := range &others[n] {
			x[i] = float64(factor)
			r.right[i] += x[i] * ratings[n]
			for j := range i + 1 {
				r.gram[i][j] += x[i] * x[j]
			}
		}
	}
}

// solve uses Cholesky's method, in place.
func (r *regression) solve() (f factors) {
	l, x := &r.gram, &r.right
	for i := range rank {
		l[i][i] += ridge * float64(r.ratings)
		for j := range i + 1 {
			for k := range j {
				l[i][j] -= l[i][k] * l[j][k]
			}
			if j < i {
				l[i][j] /= l[j][j]
				x[i] -= l[i][j] * x[j]
			}
		}
		l[i][i] = math.Sqrt(l[i][i])
		x[i] /= l[i][i]
	}
	for i := rank - 1; i >= 0; i-- {
		for j := i + 1; j < rank; j++ {
			x[i] -= l[j][i] * x[j]
		}
		x[i] /= l[i][i]
		f[i] = float32(x[i])
	}
	return f
}

type vertex = engine.Vertex[factors, factors, int64]

func refit(v *vertex, list *engine.List[factors]) {
	var r regression
	for list.Next() {
		r.add(list.Values, list.Weights)
	}
	if r.ratings > 0 {
		v.Value = r.solve()
	}
}

// alternating is alternating least squares on a graph whose edges go from users to items, and weigh
// the ratings. Users fit their factors to those of their items, and then items to their users'.
// In each half only one side changes, so every engine gives the same bits.
func alternating(iterations int64) engine.Job {
	type gather = engine.Gather[factors, factors, int64]
	emit := func(v *vertex) { v.Emit(v.Value) }
	return engine.Program[factors, factors, int64]{
		Name: "als", Version: 1, Params: fmt.Sprint("iterations=", iterations),
		Output: engine.Output{Name: "factor"}, Weights: engine.TotalWeight, Order: engine.AnyOrder,
		Init: func(v *vertex) {
			if v.InDegree() > 0 {
				v.Value = randomFactors(uint64(v.Rank()))
				emit(v)
			}
		},
		Gather: gather{Edges: engine.Out, List: refit}, Apply: emit,
		Phases: []engine.Phase[factors, factors, int64]{{Gather: gather{Edges: engine.In, List: refit}, Apply: emit}},
		// Global counts the halves that have begun.
		Between: func(step *engine.Step[int64]) {
			step.Done = float64(step.Global) / float64(2*iterations)
			if step.Global < 2*iterations {
				step.Phase = int(step.Global % 2)
				step.Global++
				step.WakeAll()
			}
		},
	}
}
