package algo

import (
	"bytes"
	"math"

	"github.com/ooc/ooc/engine"
)

// Color gives each vertex the least colour, from 0, that none of its neighbours has, as a uint32.
// Direction is ignored. Which such colouring it finds depends on the order in which vertices run.
//
// Each vertex chooses once. That is right only in the serializable engine, where no neighbour can
// be choosing at the same time.
func Color() engine.Job {
	type vertex = engine.Vertex[uint32, uint32, uint32]
	return engine.Program[uint32, uint32, uint32]{
		Name: "color", Version: 1, TrustVersion: true,
		Output: engine.Output{Name: "color"},
		Order:  engine.Exclusive, Scheduler: engine.Sweep,
		Init:   func(v *vertex) { v.Value = math.MaxUint32 },
		Gather: engine.Gather[uint32, uint32, uint32]{Func: leastFreeColor},
		Apply: func(v *vertex) {
			v.Value = v.Gathered
			*v.Tally = max(*v.Tally, v.Value+1)
		},
		Reduce: func(total *uint32, part uint32) { *total = max(*total, part) },
		Summary: func(step *engine.Step[uint32]) []engine.Fact {
			return []engine.Fact{{Name: "colors", Value: float64(step.Total)}}
		},
	}
}

// leastFreeColor looks at a palette of colours at a time, so its memory does not grow with the degree.
// A self-loop does no harm, since the vertex has no colour yet.
func leastFreeColor(v *engine.Vertex[uint32, uint32, uint32]) uint32 {
	const palette = 1024
	neighbors := v.ValuesOf(engine.All)
	for first := uint32(0); ; first += palette {
		var taken [palette + 1]byte // the last stands for the colours outside the palette
		for neighbors.Next() {
			for _, color := range neighbors.Values {
				taken[min(color-first, palette)] = 1
			}
		}
		if free := bytes.IndexByte(taken[:palette], 0); free >= 0 {
			return first + uint32(free)
		}
	}
}
