package algo

import (
	"math"
	"math/bits"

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
	for first := uint32(0); ; first += palette {
		var taken [palette/64 + 1]uint64 // the last word takes the colours outside the palette
		for e := range v.Edges(engine.All) {
			color := min(v.ValueOf(e)-first, palette)
			taken[color/64] |= 1 << (color % 64)
		}
		for i, word := range taken[:palette/64] {
			if word != math.MaxUint64 {
				return first + uint32(64*i+bits.TrailingZeros64(^word))
			}
		}
	}
}
