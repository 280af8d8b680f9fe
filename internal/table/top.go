package table

import (
	"cmp"
	"context"
	"errors"
	"iter"
	"math"
	"slices"

	"github.com/ooc/ooc/internal/extsort"
	"github.com/ooc/ooc/internal/fault"
	"github.com/ooc/ooc/internal/raw"
)

// A candidate is a sortKey with its vertex's rank.
type candidate = extsort.Record[uint32]

func compareCandidates(a, b candidate) int {
	if a.Key != b.Key {
		return cmp.Compare(a.Key, b.Key)
	}
	return cmp.Compare(a.Value, b.Value)
}

// best yields the ranks of the count rows that matter most, using at most work bytes.
func (r *Reader) best(ctx context.Context, count, work int) iter.Seq[uint32] {
	return func(yield func(uint32) bool) {
		room := work / raw.Size[candidate]()
		fits := 2*count <= room
		if fits {
			room = 2 * count
		}
		memory := alloc(room * raw.Size[candidate]())
		defer memory.Free()
		buffer := raw.View[candidate](memory.Bytes, room)
		if !fits {
			r.sortOnDisk(ctx, count, buffer, yield)
			return
		}
		for _, found := range r.selectBest(ctx, count, buffer) {
			if !yield(found.Value) {
				return
			}
		}
	}
}

// selectBest gathers candidates in a buffer, and cuts them back to count whenever it is full.
func (r *Reader) selectBest(ctx context.Context, count int, buffer []candidate) []candidate {
	kept, worst := buffer[:0], candidate{Value: noVertex, Key: math.MaxUint64}
	r.scan(ctx, func(first uint32, column []uint64) {
		for i, bits := range column {
			next := candidate{Key: r.sortKey(bits)}
			if next.Key > worst.Key {
				continue
			}
			if next.Value = r.lookup.Rank(first + uint32(i)); compareCandidates(next, worst) > 0 {
				continue
			}
			if kept = append(kept, next); len(kept) == len(buffer) {
				slices.SortFunc(kept, compareCandidates)
				kept, worst = kept[:count], kept[count-1]
			}
		}
	})
	slices.SortFunc(kept, compareCandidates)
	return kept[:count]
}

var errEnough = errors.New("enough rows")

// sortOnDisk sorts every row. They go in by rank, and the sort is stable, which settles ties.
func (r *Reader) sortOnDisk(ctx context.Context, count int, buffer []candidate, yield func(uint32) bool) {
	rows, err := r.Scratch()
	fault.Throw(err)
	defer rows.Close()
	parts, err := r.Scratch()
	fault.Throw(err)
	defer parts.Close()

	spill := extsort.NewSpill[uint32](rows, 1)
	writer := spill.Writer(buffer)
	for rank := range r.Graph.Vertices {
		writer.Add(0, candidate{Value: rank, Key: r.sortKey(bitsOf(&r.Schema.Fields[0], r.value(rank)))})
		if rank%(1<<16) == 0 {
			fault.Throw(cmp.Or(ctx.Err(), writer.Err()))
		}
	}
	fault.Throw(writer.Flush())
	err = extsort.NewSorter(buffer, parts).Sort(spill, spill.Buckets[0], func(sorted, _ []candidate) error {
		for _, found := range sorted {
			if count--; !yield(found.Value) || count == 0 {
				return errEnough
			}
		}
		return nil
	})
	if !errors.Is(err, errEnough) {
		fault.Throw(err)
	}
}
