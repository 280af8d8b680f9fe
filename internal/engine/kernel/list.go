package kernel

import (
	"github.com/ooc/ooc/internal/paged"
	"github.com/ooc/ooc/internal/raw"
)

// foldList folds the values of some neighbours into a total. Other workers may be writing those
// values: a number that fits in a machine word is read whole, as it was before or after.
//
//go:norace
func foldList[M Number, Op, Weighing choice](total M, neighbors []uint32, weights []float64, values paged.Resident) M {
	var weighing Weighing
	perPage := uint32(paged.PageBytes / raw.Size[M]())
	for i, neighbor := range neighbors {
		value := raw.View[M](values[neighbor/perPage][:], int(perPage))[neighbor%perPage]
		if len(weighing) != len(plain{}) {
			value = weigh[M, Weighing](value, weights[i])
		}
		total = combine[M, Op](total, value)
	}
	return total
}
