package kernel

import (
	"github.com/ooc/ooc/bitmap"
	"github.com/ooc/ooc/internal/raw"
)

// GroupBits is the log2 of the positions that share a byte of Pushed.Touched.
const GroupBits = 12

// Pushed is one worker's accumulators for every vertex of the graph. With its own, a worker folds
// messages as it walks its lists, and needs neither a log nor an atomic instruction.
type Pushed struct {
	// Values holds an accumulator for each position. Those that are not in Reached are empty.
	Values  []byte
	Reached bitmap.Dense
	// Touched is 1 for each group of positions with a member in Reached, so a few are quick to find.
	Touched []uint8
}

// Reach notes targets without a value.
func (p *Pushed) Reach(targets []uint32) {
	reached, touched := p.Reached, p.Touched
	for _, target := range targets {
		reached.Add(target)
		touched[target>>GroupBits] = 1
	}
}

func push[M Number, Op choice](targets []uint32, value M, into *Pushed) {
	values := raw.All[M](into.Values)
	for _, target := range targets {
		values[target] = combine[M, Op](values[target], value)
	}
	into.Reach(targets)
}
