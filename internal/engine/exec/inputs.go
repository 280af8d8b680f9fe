package exec

import (
	"math"
	"math/bits"

	"github.com/ooc/ooc/internal/engine/program"
	"github.com/ooc/ooc/internal/fault"
	"github.com/ooc/ooc/internal/paged"
)

// supplyInputs brings the values of other runs into those of this one. From then on they are in its
// checkpoints, so an attempt that carries on does not read them again.
func (r *Run) supplyInputs() {
	pins := 1 << (bits.Len(uint(r.Pool.Size()/8/paged.PageBytes)|1) - 1)
	window := uint32(min(int64(pins)*int64(paged.PageLen(r.Spec.ValueSize())), math.MaxInt32+1))
	for _, input := range r.Spec.Inputs {
		r.Parallel(1, func(w *Worker) {
			values, current := r.Values.Cursor(pins), w.Runner.Current()
			defer values.Release()
			set := func(position uint32, in []byte) {
				if position%(1<<16) == 0 {
					fault.Throw(r.ctx.Err())
				}
				*current = position
				input.Set(values.Write(int(position)), in)
			}
			fault.Throw(input.Source.Feed(&program.Feeding{Graph: r.Graph, As: input.Type, Set: set, Window: window, Pool: r.Pool, Pins: pins}))
		})
	}
}
