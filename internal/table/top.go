package table

import (
	"cmp"
	"context"
	"errors"
	"iter"
	"math"
	"slices"

	"github.com/ooc/ooc/engine"
	"github.com/ooc/ooc/internal/extsort"
	"github.com/ooc/ooc/internal/fault"
	"github.com/ooc/ooc/internal/raw"
)

// A candidate is a row that may be among the best.
type candidate struct {
	key, bits uint64
	rank      uint32
}

func compareCandidates(a, b candidate) int {
	if a.key != b.key {
		return cmp.Compare(a.key, b.key)
	}
	return cmp.Compare(a.rank, b.rank)
}

// best yields the ranks of the count rows that matter most, using at most work bytes.
func (r *Reader) best(ctx context.Context, count, work int) iter.Seq2[uint32, uint64] {
	each := 2 * count
	workers := min(r.scanWorkers(), work/(each*raw.Size[candidate]()))
	if workers == 0 {
		return r.sorted(ctx, r.keyedRanks(), count, work)
	}
	return func(yield func(uint32, uint64) bool) {
		memory := alloc(workers * each * raw.Size[candidate]())
		defer memory.Free()
		buffer := raw.View[candidate](memory.Bytes, workers*each)
		s := r.newScanner(r.main())
		parts := make([][]candidate, workers)
		r.inParallel(workers, func(number int, w *worker) {
			own := buffer[number*each:][:0:each]
			if s.column.Size <= 4 {
				parts[number] = selectBest[uint32](ctx, r, w, s, own)
			} else {
				parts[number] = selectBest[uint64](ctx, r, w, s, own)
			}
		})
		all := buffer[:0]
		for _, part := range parts {
			all = append(all, part...)
		}
		slices.SortFunc(all, compareCandidates)
		for _, found := range all[:count] {
			if !yield(found.rank, 0) {
				return
			}
		}
	}
}

// selectBest gathers candidates in kept, and cuts them back to the better half whenever it is full.
func selectBest[T word](ctx context.Context, r *Reader, w *worker, s *scanner, kept []candidate) []candidate {
	worst := candidate{key: math.MaxUint64, rank: noVertex}
	var worse interval[T]
	scan(ctx, s, func(first uint32, chunk []T) {
		for i := worse.skip(chunk, 0); i < len(chunk); i = worse.skip(chunk, i+1) {
			next := candidate{key: r.sortKey(w, uint64(chunk[i])), bits: uint64(chunk[i])}
			if next.key > worst.key {
				continue
			}
			next.rank = w.lookup.Rank(first + uint32(i))
			if compareCandidates(next, worst) > 0 {
				continue
			}
			kept = append(kept, next)
			if len(kept) == cap(kept) {
				slices.SortFunc(kept, compareCandidates)
				kept = kept[:len(kept)/2]
				worst = kept[len(kept)-1]
				worse = worseThan[T](s.column, worst.bits)
			}
		}
	})
	return kept
}

// An interval is count words from least on.
type interval[T word] struct{ least, count T }

// skip returns the first index from a given one whose word is outside the interval, or len(chunk).
func (v interval[T]) skip(chunk []T, from int) int {
	for i, bits := range chunk[from:] {
		if bits-v.least >= v.count {
			return from + i
		}
	}
	return len(chunk)
}

// worseThan returns words that surely matter less than bits, which spares most rows their sortKey.
func worseThan[T word](c *column, bits uint64) interval[T] {
	switch {
	case bits > c.ordered || c.Kind == engine.RankField || c.Kind == engine.PositionField:
		return interval[T]{}
	case c.isDistance:
		return interval[T]{T(bits + 1), T(c.ordered - bits)}
	}
	return interval[T]{0, T(bits)}
}

// keyedRanks yields every rank in order, with the sortKey of its row.
func (r *Reader) keyedRanks() iter.Seq2[uint32, uint64] {
	return func(yield func(uint32, uint64) bool) {
		w := r.workers[0]
		for rank := range r.Graph.Vertices {
			value := w.values[0].Read(int(w.lookup.Position(rank)))
			if !yield(rank, r.sortKey(w, r.main().in(value))) {
				return
			}
		}
	}
}

var errEnough = errors.New("enough rows")

// sorted yields the count ranks with the least keys, and their keys. Those with equal keys keep their order.
func (r *Reader) sorted(ctx context.Context, keyed iter.Seq2[uint32, uint64], count, work int) iter.Seq2[uint32, uint64] {
	type record = extsort.Record[uint32]
	return func(yield func(uint32, uint64) bool) {
		records := min(work/raw.Size[record](), 2*int(r.Graph.Vertices)+extsort.LeastSorter[uint32]())
		memory := alloc(records * raw.Size[record]())
		defer memory.Free()
		buffer := raw.View[record](memory.Bytes, records)
		rows, err := r.Scratch()
		fault.Throw(err)
		defer rows.Close()
		parts, err := r.Scratch()
		fault.Throw(err)
		defer parts.Close()

		spill := extsort.NewSpill[uint32](rows, 1)
		writer := spill.Writer(buffer)
		var added int
		for rank, key := range keyed {
			writer.Add(0, record{Value: rank, Key: key})
			added++
			if added%(1<<16) == 0 {
				fault.Throw(cmp.Or(ctx.Err(), writer.Err()))
			}
		}
		fault.Throw(writer.Flush())
		left := count
		err = extsort.NewSorter(buffer, parts).Sort(spill, spill.Buckets[0], func(sorted, _ []record) error {
			for _, found := range sorted {
				left--
				if !yield(found.Value, found.Key) || left == 0 {
					return errEnough
				}
			}
			return nil
		})
		if !errors.Is(err, errEnough) {
			fault.Throw(err)
		}
	}
}
