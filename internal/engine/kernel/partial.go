package kernel

import (
	"github.com/ooc/ooc/internal/paged"
	"github.com/ooc/ooc/internal/raw"
)

// PartialLoops make and join the partial results of a declared fold, in a gather that is split over a cluster.
type PartialLoops interface {
	// FoldOutwards folds the value of each edge's master into its neighbour's entry of a column.
	// The neighbours ascend.
	FoldOutwards(masters []uint16, neighbors []uint32, weights []float64, values Values, into *paged.Cursor)
	// CombineEach folds each value into the one at the same index of into.
	CombineEach(into []byte, values Values)
}

func (l loops[M]) FoldOutwards(masters []uint16, neighbors []uint32, weights []float64, values Values, into *paged.Cursor) {
	from, along, combine := typed[M](values), l.fold.Along, l.fold.Combine
	var page []M
	var first uint32
	for i, master := range masters {
		value, crosses := from[master], true
		if along != nil {
			value, crosses = along(value, weights[i])
		}
		if !crosses {
			continue
		}
		if neighbors[i]-first >= uint32(len(page)) {
			first = neighbors[i]
			page = raw.All[M](into.Write(int(first)))
		}
		at := &page[neighbors[i]-first]
		*at = combine(*at, value)
	}
}

func (l loops[M]) CombineEach(into []byte, values Values) {
	totals := raw.View[M](into, values.Count)
	for i, value := range typed[M](values) {
		totals[i] = l.fold.Combine(totals[i], value)
	}
}
