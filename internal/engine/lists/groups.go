package lists

import (
	"cmp"
	"reflect"

	"github.com/ooc/ooc/internal/engine/program"
	"github.com/ooc/ooc/internal/raw"
)

// Groups implements program.Grouping.
type Groups[V, M, T any, Rank ~uint32] struct {
	Groups    uint32
	GivePart  func(Rank, *V) (uint32, T)
	AddPart   func(*T, T)
	AskGroup  func(*V) uint32
	TakeTotal func(*V, T) M
}

// Total implements program.Grouping.
func (Groups[V, M, T, Rank]) Total() reflect.Type { return reflect.TypeFor[T]() }

// Count implements program.Grouping.
func (t Groups[V, M, T, Rank]) Count(vertices uint32) uint32 { return cmp.Or(t.Groups, vertices) }

// Give implements program.Grouping.
func (t Groups[V, M, T, Rank]) Give(valueBytes []byte, ranks, groups []uint32, partBytes []byte, current *uint32) {
	values, parts := raw.View[V](valueBytes, len(groups)), raw.View[T](partBytes, len(groups))
	for i := range groups {
		groups[i], parts[i] = t.GivePart(Rank(ranks[i]), &values[i])
		*current++
	}
}

// Ask implements program.Grouping.
func (t Groups[V, M, T, Rank]) Ask(valueBytes []byte, groups []uint32, current *uint32) {
	values := raw.View[V](valueBytes, len(groups))
	for i := range groups {
		groups[i] = t.AskGroup(&values[i])
		*current++
	}
}

// Take implements program.Grouping.
func (t Groups[V, M, T, Rank]) Take(valueBytes []byte, count int, totalBytes, emittedBytes []byte, current *uint32) {
	values, totals, emitted := raw.View[V](valueBytes, count), raw.View[T](totalBytes, count), raw.View[M](emittedBytes, count)
	for i := range values {
		emitted[i] = t.TakeTotal(&values[i], totals[i])
		*current++
	}
}

// Add implements program.Grouping.
func (t Groups[V, M, T, Rank]) Add(table program.Table, groups []uint32, partBytes []byte) {
	totals, parts := raw.View[T](table.Bytes, int(table.Count)), raw.View[T](partBytes, len(groups))
	for i, group := range groups {
		if at := uint(group - table.First); at < uint(len(totals)) {
			t.AddPart(&totals[at], parts[i])
		}
	}
}

// Look implements program.Grouping.
func (Groups[V, M, T, Rank]) Look(table program.Table, groups []uint32, into []byte) {
	totals, found := raw.View[T](table.Bytes, int(table.Count)), raw.View[T](into, len(groups))
	for i, group := range groups {
		if at := uint(group - table.First); at < uint(len(totals)) {
			found[i] = totals[at]
		} else {
			found[i] = *new(T)
		}
	}
}
