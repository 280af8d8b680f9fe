package table

import (
	"math"

	"github.com/ooc/ooc/internal/export"
	"github.com/ooc/ooc/internal/fault"
)

// GroupNumbers reads the first column as groups, by position. The function that it returns fills in
// those from first on, with none where there is no value, and throws. byRank says that the column
// names vertices, so that the groups are their ranks.
func (r *Reader) GroupNumbers(none int64) (fill func(first uint32, groups []int64), byRank bool, err error) {
	c := r.columns[0]
	if c.kind == export.Float64 {
		return nil, false, fault.Invalid("the column %s of run %s has fractions, and so no groups: use a run such as wcc, scc or leiden",
			c.Name, c.source.Name)
	}
	size := c.source.Schema.Size
	values := make([]byte, max(size, scanBytes/size*size))
	return func(first uint32, groups []int64) {
		for done := 0; done < len(groups); {
			count := min(len(groups)-done, len(values)/size)
			_, err := c.source.values.ReadAt(values[:count*size], (int64(first)+int64(done))*int64(size))
			fault.Throw(err)
			for i := range count {
				groups[done+i] = r.groupNumber(c, c.in(values[i*size:]), none)
			}
			done += count
		}
	}, c.isVertex, nil
}

func (r *Reader) groupNumber(c *column, bits uint64, none int64) int64 {
	switch {
	case c.isVertex:
		if rank := r.rankOf(r.workers[0], c, bits); rank != noVertex {
			return int64(rank)
		}
		return none
	case c.isUnreached(bits):
		return none
	case c.isSigned && c.signed(bits) != none:
		return c.signed(bits)
	case c.isSigned || bits > math.MaxInt64:
		fault.Throw(fault.Invalid("run %s has a value too far from zero to be a group", c.source.Name))
	}
	return int64(bits)
}
