package table

import (
	"context"
	"iter"
	"slices"

	"github.com/ooc/ooc/internal/budget"
	"github.com/ooc/ooc/internal/edgeio"
	"github.com/ooc/ooc/internal/extsort"
	"github.com/ooc/ooc/internal/fault"
	"github.com/ooc/ooc/internal/raw"
)

const (
	firstBatchRows = 1024
	mostBatchBytes = 64 * budget.MiB
	// notFetched is a text that found no room in its batch.
	notFetched = ^uint64(0)
)

// A batch fetches what many rows need in order of rank. Row by row, each value that names a vertex
// could cost a page from the disk.
type batch struct {
	reader *Reader
	memory *budget.Block
	ranks  []uint32
	values []byte
	// An entry of ids, labels or vertices is an integer id, or the start and end of a text in arena.
	ids, labels []uint64
	// vertices has an entry for each field, which is nil unless it names a vertex.
	vertices     [][]uint64
	arena        []byte
	order, spare []extsort.Record[struct{}]
}

// Each yields rows until yield returns false: all in id order, or if top > 0 so many of those that
// matter most. A Row is valid during the call.
func (r *Reader) Each(ctx context.Context, top int64, yield func(Row) bool) (err error) {
	defer fault.Catch(&err)
	rows, work := int(r.Graph.Vertices), r.work
	ranks := r.allRanks
	if top > 0 {
		rows, work = int(min(top, int64(rows))), work/2
		ranks = r.best(ctx, rows, work)
	}
	b := r.newBatch(rows, min(work, mostBatchBytes))
	defer b.memory.Free()
	b.each(ctx, ranks, yield)
	return nil
}

func (r *Reader) allRanks(yield func(uint32) bool) {
	for rank := uint32(0); rank < r.Graph.Vertices && yield(rank); {
		rank++
	}
}

func (r *Reader) newBatch(rows, work int) *batch {
	fields, arenaBytes, words := r.Schema.Fields, 0, 4
	for i := range fields {
		if isVertex(&fields[i]) {
			words++
		}
	}
	if r.Graph.TextIDs || r.Graph.Labelled {
		arenaBytes = work / 2
	}
	rows = max(1, min(rows, (work-arenaBytes)/(4+r.Schema.Size+wordBytes*words)))
	b := &batch{reader: r, vertices: make([][]uint64, len(fields))}
	b.memory = alloc(raw.Room[uint32](rows) + raw.Room[byte](rows*r.Schema.Size) + words*raw.Room[uint64](rows) + arenaBytes)
	space := b.memory.Bytes
	b.ranks, b.values = raw.Carve[uint32](&space, rows)[:0], raw.Carve[byte](&space, rows*r.Schema.Size)
	b.order, b.spare = raw.Carve[extsort.Record[struct{}]](&space, rows), raw.Carve[extsort.Record[struct{}]](&space, rows)
	b.ids, b.labels = raw.Carve[uint64](&space, rows), raw.Carve[uint64](&space, rows)
	for i := range fields {
		if isVertex(&fields[i]) {
			b.vertices[i] = raw.Carve[uint64](&space, rows)
		}
	}
	b.arena = space[:0]
	return b
}

// each starts with small batches, and lets them grow for as long as their texts fit.
func (b *batch) each(ctx context.Context, ranks iter.Seq[uint32], yield func(Row) bool) {
	limit := min(firstBatchRows, cap(b.ranks))
	for rank := range ranks {
		if b.ranks = append(b.ranks, rank); len(b.ranks) < limit {
			continue
		}
		if !b.flush(ctx, yield) {
			return
		}
		if used := len(b.arena); 3*used <= cap(b.arena) {
			limit = min(2*limit, cap(b.ranks))
		} else if b.isFull() {
			limit = (limit + 1) / 2
		}
	}
	b.flush(ctx, yield)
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

func (b *batch) value(row int) []byte {
	size := b.reader.Schema.Size
	return b.values[row*size:][:size]
}

func (b *batch) fetch() {
	r := b.reader
	b.arena = b.arena[:0]
	for rank, row := range b.inOrder(func(row int) uint32 { return b.ranks[row] }) {
		copy(b.value(row), r.value(rank))
		if b.ids[row] = b.fetchID(rank); r.Graph.Labelled {
			b.labels[row] = b.keep(r.lookup.AppendLabel, rank)
		}
	}
	for i, entries := range b.vertices {
		if entries == nil {
			continue
		}
		field, last, entry := &r.Schema.Fields[i], uint32(noVertex), uint64(0)
		for rank, row := range b.inOrder(func(row int) uint32 { return r.rankOf(field, bitsOf(field, b.value(row))) }) {
			if rank != last && rank != noVertex {
				last, entry = rank, b.fetchID(rank)
			}
			entries[row] = entry
		}
	}
}

// inOrder yields each row with a rank that belongs to it, in order of those ranks.
func (b *batch) inOrder(rankOf func(row int) uint32) iter.Seq2[uint32, int] {
	order := b.order[:len(b.ranks)]
	for row := range order {
		order[row].Key = uint64(rankOf(row))<<32 | uint64(row)
	}
	if !slices.IsSortedFunc(order, func(x, y extsort.Record[struct{}]) int { return int(x.Key>>32) - int(y.Key>>32) }) {
		order, _ = extsort.Radix(order, b.spare[:len(order)], 0xffffffff<<32)
	}
	return func(yield func(uint32, int) bool) {
		for _, record := range order {
			if !yield(uint32(record.Key>>32), int(uint32(record.Key))) {
				return
			}
		}
	}
}

func (b *batch) fetchID(rank uint32) uint64 {
	if b.reader.Graph.TextIDs {
		return b.keep(b.reader.lookup.AppendID, rank)
	}
	return b.reader.lookup.Number(rank)
}

func (b *batch) isFull() bool { return cap(b.arena)-len(b.arena) < 2*edgeio.MaxIDBytes }

func (b *batch) keep(appendText func([]byte, uint32) []byte, rank uint32) uint64 {
	if b.isFull() {
		return notFetched
	}
	start := len(b.arena)
	b.arena = appendText(b.arena, rank)
	return uint64(start)<<32 | uint64(len(b.arena))
}

func (b *batch) text(entry uint64, appendText func([]byte, uint32) []byte, rank uint32) []byte {
	if entry == notFetched {
		return appendText(nil, rank)
	}
	return b.arena[entry>>32 : uint32(entry)]
}
