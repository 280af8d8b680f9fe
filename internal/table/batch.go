package table

import (
	"cmp"
	"context"
	"iter"

	"github.com/ooc/ooc/internal/budget"
	"github.com/ooc/ooc/internal/extsort"
	"github.com/ooc/ooc/internal/fault"
	"github.com/ooc/ooc/internal/raw"
)

const (
	firstBatchRows = 1024
	mostBatchBytes = 128 * budget.MiB
	singleBytes    = 64 * budget.KiB
)

// A batch holds what many rows need, so that it can be fetched in order of rank. Row by row, each
// value that names a vertex could cost a page from the disk.
type batch struct {
	reader *Reader
	memory *budget.Block
	ranks  []uint32
	tags   []uint64
	values []byte
	// An entry of ids, labels or vertices is an integer id, or the start and end of a text in arena.
	ids, labels []uint64
	// vertices and sizes have an entry for each column, which is nil unless the column has them.
	vertices [][]uint64
	sizes    [][]uint32

	arena []byte
	// used is how much of the arena is taken, and overflowed says that some text found no room.
	used         int
	overflowed   bool
	order, spare []rankedRow
}

// A rankedRow has a rank in the high half of its key, and the index of a row in the low half.
type rankedRow = extsort.Record[struct{}]

// Each yields rows until yield returns false: all in id order, or if top > 0 so many of those that
// matter most. Where the values are edges, there is a row for each of those. A Row is valid during the call.
func (r *Reader) Each(ctx context.Context, top int64, yield func(Row) bool) (err error) {
	defer fault.Catch(&err)
	rows := int(r.Graph.Vertices)
	if r.hasEdges() {
		rows = int(min(cmp.Or(top, int64(rows)), int64(rows)))
		r.each(ctx, r.sorted(ctx, r.keyedEdges(ctx, top > 0), rows, r.work/2), rows, r.work/2, yield)
		return nil
	}
	if top == 0 || rows == 0 {
		r.each(ctx, r.allRanks, rows, r.work, yield)
		return nil
	}
	rows = int(min(top, int64(rows)))
	r.each(ctx, r.best(ctx, rows, r.work/2), rows, r.work/2, yield)
	return nil
}

// At is Each for any ranks, in any order. The number beside each comes back as its [Row.Tag].
// ranks may throw, and runs some way ahead of yield.
func (r *Reader) At(ctx context.Context, ranks iter.Seq2[uint32, uint64], yield func(Row) bool) (err error) {
	defer fault.Catch(&err)
	r.each(ctx, ranks, r.work, r.work, yield)
	return nil
}

// Find calls use with the row of an id.
func (r *Reader) Find(id string, use func(Row)) (err error) {
	defer fault.Catch(&err)
	rank, err := r.Rank(id)
	if err != nil {
		return err
	}
	if r.single == nil {
		r.single = r.newBatch(1, singleBytes)
	}
	r.single.ranks = append(r.single.ranks[:0], rank)
	r.single.fetch()
	use(Row{r.single, 0})
	return nil
}

func (r *Reader) allRanks(yield func(uint32, uint64) bool) {
	for rank := range r.Graph.Vertices {
		if !yield(rank, 0) {
			return
		}
	}
}

// each starts with small batches, and lets them grow for as long as their texts fit. rows bounds the ranks.
func (r *Reader) each(ctx context.Context, ranks iter.Seq2[uint32, uint64], rows, work int, yield func(Row) bool) {
	limit := min(firstBatchRows, rows)
	b := r.newBatch(limit, min(work, 2*budget.MiB))
	defer func() { b.memory.Free() }()
	isSmall := true
	for rank, tag := range ranks {
		b.tags[len(b.ranks)] = tag
		b.ranks = append(b.ranks, rank)
		if len(b.ranks) < min(limit, cap(b.ranks)) {
			continue
		}
		fetched := len(b.ranks)
		if !b.flush(ctx, yield) {
			return
		}
		textPerRow, overflowed := b.used/fetched+1, b.overflowed
		if isSmall && rows > fetched {
			isSmall = false
			b.memory.Free()
			b = r.newBatch(rows, min(work, mostBatchBytes))
		}
		limit = min(8*fetched, max(1, len(b.arena)/4*3/textPerRow))
		if len(b.arena) == 0 {
			limit = 8 * fetched
		} else if overflowed {
			limit = min(limit, (fetched+1)/2)
		}
	}
	b.flush(ctx, yield)
}

func (r *Reader) newBatch(rows, work int) *batch {
	words, halfWords := 5, 1 // for each row: tags, ids, labels, order and spare; ranks
	for _, c := range r.columns {
		if c.isVertex {
			words++
		}
		if c.sizes != nil {
			halfWords++
		}
	}
	arenaBytes := 0
	if r.Graph.TextIDs || r.Graph.Labelled {
		arenaBytes = work / 5 * 3
	}
	rows = max(1, min(rows, (work-arenaBytes)/(r.rowBytes+wordBytes*words+4*halfWords)))
	b := &batch{reader: r, vertices: make([][]uint64, len(r.columns)), sizes: make([][]uint32, len(r.columns))}
	b.memory = alloc(raw.Room[byte](rows*r.rowBytes) + words*raw.Room[uint64](rows) + halfWords*raw.Room[uint32](rows) + arenaBytes)
	space := b.memory.Bytes
	b.values = raw.Carve[byte](&space, rows*r.rowBytes)
	b.ranks = raw.Carve[uint32](&space, rows)[:0]
	b.tags = raw.Carve[uint64](&space, rows)
	b.order, b.spare = raw.Carve[rankedRow](&space, rows), raw.Carve[rankedRow](&space, rows)
	b.ids, b.labels = raw.Carve[uint64](&space, rows), raw.Carve[uint64](&space, rows)
	for i, c := range r.columns {
		if c.isVertex {
			b.vertices[i] = raw.Carve[uint64](&space, rows)
		}
		if c.sizes != nil {
			b.sizes[i] = raw.Carve[uint32](&space, rows)
		}
	}
	b.arena = space
	return b
}

func (b *batch) flush(ctx context.Context, yield func(Row) bool) bool {
	fault.Throw(ctx.Err())
	b.fetch()
	for i := range b.ranks {
		if !yield(Row{b, i}) {
			return false
		}
	}
	b.ranks = b.ranks[:0]
	return true
}

// value returns the values of a row's sources, side by side.
func (b *batch) value(row int) []byte {
	size := b.reader.rowBytes
	return b.values[row*size:][:size]
}

// bits returns a column's field in a row.
func (b *batch) bits(c *column, row int) uint64 {
	return c.in(b.values[row*b.reader.rowBytes+c.source.offset:])
}
