package table

import (
	"bytes"
	"cmp"
	"context"
	"math"
	"sync/atomic"

	"github.com/ooc/ooc/internal/budget"
	"github.com/ooc/ooc/internal/export"
	"github.com/ooc/ooc/internal/fault"
	"github.com/ooc/ooc/internal/paged"
	"github.com/ooc/ooc/internal/raw"
)

// scanBytes is how much a worker reads at a time. It stays in the processor's cache.
const scanBytes = 64 * budget.KiB

// A word holds the bits of a field.
type word interface{ uint32 | uint64 }

// A scanner reads a column in order of position, a chunk at a time. Workers may share it.
type scanner struct {
	column   *column
	vertices int64
	chunk    int64
	next     atomic.Int64
}

func (r *Reader) newScanner(c *column) *scanner {
	size := c.source.Schema.Size
	perPage := paged.PageLen(size)
	return &scanner{column: c, vertices: int64(r.Graph.Vertices), chunk: int64(max(1, scanBytes/max(size, 4)/perPage) * perPage)}
}

// scanWorkers returns how many workers a scan can keep busy.
func (r *Reader) scanWorkers() int { return min(len(r.workers), 1+int(r.Graph.Vertices)/scanBytes) }

// scan visits chunks of the column, each with its first position, until none is left. It throws.
func scan[T word](ctx context.Context, s *scanner, visit func(first uint32, chunk []T)) {
	c := s.column
	size := int64(c.source.Schema.Size)
	values := make([]byte, s.chunk*size)
	var words []T
	isWholeValue := c.Size == int(size) && c.Size == raw.Size[T]()
	if isWholeValue {
		words = raw.View[T](values, int(s.chunk))
	} else {
		words = make([]T, s.chunk)
	}
	for {
		first := s.next.Add(s.chunk) - s.chunk
		if first >= s.vertices {
			return
		}
		_, err := c.source.values.ReadAt(values, first*size)
		fault.Throw(cmp.Or(err, ctx.Err()))
		chunk := words[:min(s.chunk, s.vertices-first)]
		if !isWholeValue {
			for i := range chunk {
				chunk[i] = T(c.in(values[int64(i)*size:]))
			}
		}
		visit(uint32(first), chunk)
	}
}

// Scan visits the first column in order of position, a chunk at a time, as the nearest floats.
// A vertex that was not reached has NaN, and a column that names vertices has their ranks.
func (r *Reader) Scan(ctx context.Context, visit func(first uint32, values []float64)) (err error) {
	defer fault.Catch(&err)
	c := r.columns[0]
	var values []float64
	scan(ctx, r.newScanner(c), func(first uint32, chunk []uint64) {
		values = values[:0]
		for _, bits := range chunk {
			switch {
			case c.isVertex:
				values = append(values, rankAsFloat(r.rankOf(r.workers[0], c, bits)))
			case c.Size == 4 && c.kind == export.Float64 && !c.isUnreached(bits):
				values = append(values, c.decimal(bits))
			default:
				values = append(values, c.number(bits))
			}
		}
		visit(first, values)
	})
	return nil
}

func rankAsFloat(rank uint32) float64 {
	if rank == noVertex {
		return math.NaN()
	}
	return float64(rank)
}

// Reach sums up a column of distances.
type Reach struct {
	Reached  int64   `json:"reached"`
	Farthest float64 `json:"farthest"`
}

// Reach sums up a first column of distances.
func (r *Reader) Reach(ctx context.Context) (_ *Reach, err error) {
	defer fault.Catch(&err)
	s := r.newScanner(r.columns[0])
	parts := make([]Reach, r.scanWorkers())
	r.inParallel(len(parts), func(number int, _ *worker) {
		if s.column.Size <= 4 {
			parts[number] = reachOf[uint32](ctx, s)
		} else {
			parts[number] = reachOf[uint64](ctx, s)
		}
	})
	reach := &Reach{}
	for _, part := range parts {
		reach.Reached += part.Reached
		reach.Farthest = max(reach.Farthest, part.Farthest)
	}
	return reach, nil
}

func reachOf[T word](ctx context.Context, s *scanner) (reach Reach) {
	c := s.column
	unreached, ordered := T(c.unreached), T(c.ordered)
	var farthest T
	scan(ctx, s, func(_ uint32, chunk []T) {
		for {
			reached, i := countWithin(chunk, farthest, unreached, ordered)
			reach.Reached += int64(reached)
			if i == len(chunk) {
				return
			}
			if chunk[i] < unreached {
				farthest = chunk[i]
			}
			if isFinite(c.number(uint64(chunk[i]))) {
				reach.Reached++
			}
			chunk = chunk[i+1:]
		}
	})
	reach.Farthest = c.number(uint64(farthest))
	return reach
}

// countWithin counts the distances up to farthest. It stops at the index of one that is farther, or
// is above ordered, as those below zero are. Its only branch is seldom taken.
//
//go:noinline
func countWithin[T word](chunk []T, farthest, unreached, ordered T) (count, index int) {
	farther := interval[T]{farthest + 1, unreached - farthest - 1}
	for i, bits := range chunk {
		if bits-farther.least < farther.count || bits > ordered {
			return count, i
		}
		if bits <= farthest {
			count++
		}
	}
	return count, len(chunk)
}

func isFinite(value float64) bool { return math.Abs(value) <= math.MaxFloat64 }

// leadingEqual counts the words at the start of chunk that are equal.
func leadingEqual[T word](chunk []T) int {
	const step = 32
	count := 1
	for count < len(chunk) && chunk[count] == chunk[0] {
		count++
		// Words that equal themselves shifted by one are all equal, and bytes.Equal compares many at once.
		for count%step == 0 && count+step <= len(chunk) && bytes.Equal(raw.Bytes(chunk[count-1:][:step]), raw.Bytes(chunk[count:][:step])) {
			count += step
		}
	}
	return count
}
