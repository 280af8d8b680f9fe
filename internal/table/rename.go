package table

import (
	"bytes"
	"context"
	"encoding/binary"
	"io"
	"iter"
	"math"
	"slices"

	"github.com/ooc/ooc/internal/edgeio"
	"github.com/ooc/ooc/internal/extsort"
	"github.com/ooc/ooc/internal/fault"
	"github.com/ooc/ooc/internal/paged"
	"github.com/ooc/ooc/internal/raw"
)

// Rename gives groups the names that they had before. earlier yields the name of each vertex's
// earlier group, in any order. Of the members of a group that were such names, it takes the one that
// was yielded most often, and then the least. A group with none keeps the name that it has.
//
// number picks one of the source's columns of groups. The new names are written to values, which
// starts as a copy of the source's. Rename returns how many groups took an earlier name.
func (r *Reader) Rename(ctx context.Context, number int, earlier iter.Seq2[string, error], values *paged.Column) (kept int64, err error) {
	defer fault.Catch(&err)
	c, work := r.groupColumns()[number], r.work/4
	byRank := r.sorted(ctx, r.findNames(ctx, earlier, work), math.MaxInt, work)
	byGroup := r.sorted(ctx, r.claims(c, byRank), math.MaxInt, work)
	names := r.writeByRank(func(yield func(group, namePlusOne uint32) bool) {
		last := uint32(noVertex)
		for name, key := range byGroup {
			if group := uint32(key >> 32); group != last {
				last = group
				kept++
				yield(group, name+1)
			}
		}
	})
	defer names.Close()
	r.replaceNames(ctx, c, names, values)
	return kept, nil
}

// A mention is a name in an arena, with how many times in a row it came.
type mention struct{ start, size, count uint32 }

// findNames yields how often each name came, and its rank, for those that are vertices. A name may
// be yielded several times. They are sorted in batches, so that the pages of ids are read in order.
func (r *Reader) findNames(ctx context.Context, names iter.Seq2[string, error], work int) iter.Seq2[uint32, uint64] {
	type record = extsort.Record[mention]
	return func(yield func(count uint32, rank uint64) bool) {
		memory := alloc(work)
		defer memory.Free()
		space := memory.Bytes
		records := work / 3 / raw.Size[record]()
		batch, spare := raw.Carve[record](&space, records)[:0], raw.Carve[record](&space, records)
		arena := space[:0]
		text := func(m record) []byte { return arena[m.Value.start:][:m.Value.size] }
		flush := func() {
			fault.Throw(ctx.Err())
			sorted := r.sortNames(batch, spare[:len(batch)], text)
			r.findSorted(sorted, text)
			for _, m := range sorted {
				if m.Key != noVertex {
					yield(m.Value.count, m.Key)
				}
			}
			batch, arena = batch[:0], arena[:0]
		}
		for name, err := range names {
			fault.Throw(err)
			if last := len(batch) - 1; last >= 0 && string(text(batch[last])) == name {
				batch[last].Value.count++
				continue
			}
			if len(batch) == cap(batch) || len(arena)+len(name) > min(cap(arena), math.MaxInt32) {
				flush()
			}
			batch = append(batch, record{Value: mention{uint32(len(arena)), uint32(len(name)), 1}})
			arena = append(arena, name...)
		}
		flush()
	}
}

// findSorted sets each name's key to its rank, or to noVertex.
func (r *Reader) findSorted(names []extsort.Record[mention], text func(extsort.Record[mention]) []byte) {
	workers := min(len(r.workers), 1+len(names)/shareRows)
	r.inParallel(workers, func(number int, w *worker) {
		share := names[len(names)*number/workers : len(names)*(number+1)/workers]
		for i, name := range share {
			if i > 0 && bytes.Equal(text(name), text(share[i-1])) {
				share[i].Key = share[i-1].Key
			} else if rank, found := w.lookup.Find(string(text(name))); found {
				share[i].Key = uint64(rank)
			} else {
				share[i].Key = noVertex
			}
		}
	})
}

// sortNames puts names nearly in id order, and equal ones side by side.
func (r *Reader) sortNames(names, spare []extsort.Record[mention], text func(extsort.Record[mention]) []byte) []extsort.Record[mention] {
	for i, name := range names {
		if r.Graph.TextIDs {
			var prefix [wordBytes]byte
			copy(prefix[:], text(name))
			names[i].Key = binary.BigEndian.Uint64(prefix[:])
		} else {
			names[i].Key, _, _ = edgeio.ParseInteger(text(name))
		}
	}
	names, _ = extsort.Radix(names, spare, math.MaxUint64)
	for rest := names; len(rest) > 0; {
		tied := 1
		for tied < len(rest) && rest[tied].Key == rest[0].Key {
			tied++
		}
		slices.SortFunc(rest[:tied], func(a, b extsort.Record[mention]) int { return bytes.Compare(text(a), text(b)) })
		rest = rest[tied:]
	}
	return names
}

// claims adds up the counts of each earlier name, which come in order of rank. It yields the name
// with a key that sorts by the group that it is in now, and then by its count, greatest first.
func (r *Reader) claims(c *column, counts iter.Seq2[uint32, uint64]) iter.Seq2[uint32, uint64] {
	return func(yield func(name uint32, key uint64) bool) {
		w := r.workers[0]
		var name, total uint32
		claim := func() {
			if total == 0 {
				return
			}
			if group := r.rankOf(w, c, c.in(w.values[0].Read(int(w.lookup.Position(name))))); group != noVertex {
				yield(name, uint64(group)<<32|uint64(^total))
			}
		}
		for count, rank := range counts {
			if uint32(rank) != name {
				claim()
				name, total = uint32(rank), 0
			}
			total += count
		}
		claim()
	}
}

// replaceNames makes one pass over the values for as many groups' names as fit in memory.
func (r *Reader) replaceNames(ctx context.Context, c *column, names io.ReaderAt, values *paged.Column) {
	vertices, size := int(r.Graph.Vertices), c.source.Schema.Size
	span := min(r.work/4, vertices)
	memory := alloc(4 * span)
	defer memory.Free()
	for first := 0; first < vertices; first += span {
		inSpan := raw.View[uint32](memory.Bytes, min(span, vertices-first))
		_, err := names.ReadAt(raw.Bytes(inSpan), 4*int64(first))
		fault.Throw(err)
		s := r.newScanner(c)
		renamed := make([]byte, int(s.chunk)*size)
		scan(ctx, s, func(position uint32, groups []uint32) {
			offset := int64(position) * int64(size)
			chunk := renamed[:len(groups)*size]
			_, readErr := values.ReadAt(chunk, offset)
			fault.Throw(readErr)
			for i, group := range groups {
				if at := group - uint32(first); at < uint32(len(inSpan)) && inSpan[at] != 0 {
					little.PutUint32(chunk[i*size+c.Offset:], inSpan[at]-1)
				}
			}
			_, writeErr := values.WriteAt(chunk, offset)
			fault.Throw(writeErr)
		})
	}
}
