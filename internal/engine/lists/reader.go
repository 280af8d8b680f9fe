// Package lists has the typed loops that give a program its neighbours' values a list at a time, and
// that add values up by key or by group. Package windows feeds them in supersteps.
//
// It may import program and what lies below it, and no engine.
package lists

import (
	"github.com/ooc/ooc/internal/budget"
	"github.com/ooc/ooc/internal/engine/kernel"
	"github.com/ooc/ooc/internal/engine/program"
	"github.com/ooc/ooc/internal/engine/walk"
	"github.com/ooc/ooc/internal/paged"
	"github.com/ooc/ooc/internal/raw"
	"github.com/ooc/ooc/shards"
)

// pieceBytes bounds the values of a piece.
const pieceBytes = 128 * budget.KiB

// ReaderBytes is what a Reader takes of the Go heap.
const ReaderBytes = pieceBytes + walk.BatchBytes + shards.ReaderBytes/4

// A Reader reads one vertex's list after another. A short list is one piece, and is read with those of
// the vertices that follow it. A long one comes from a walk.
type Reader[M any] struct {
	// Neighbors, Values and Weights are the piece that Next found. Weights is nil if none are read.
	Neighbors []uint32
	Values    []M
	Weights   []float64

	worker    *program.Worker
	from      *paged.Cursor
	vertex    uint32
	direction walk.Direction
	state     state
	// room is for the values of a piece or, while isExpecting, for those of all the lists in short.
	room        []M
	short       *walk.ReadAhead
	isExpecting bool

	walker *walk.Walker
	edges  *walk.Walk
	// pending is what is left of the walk's own piece.
	pending []uint32
	// starts has the place of a long list in each far stream, and passed says that those are past its end.
	starts []int
	passed bool
}

type state uint8

const (
	unread state = iota
	shortUnread
	shortRead
	longUnread
	inLong
)

// NewReader returns a worker's Reader.
func NewReader[M any](worker *program.Worker) *Reader[M] {
	length := min(pieceBytes/max(raw.Size[M](), 1), walk.BatchEdges)
	r := &Reader[M]{worker: worker, walker: worker.Walker.Twin(), room: make([]M, length)}
	r.short = r.walker.NewReadAhead(length, r.walker.HasWeights())
	worker.ShortLists = r.short
	return r
}

// Expect says that the lists to come are those of lo plus each of some ascending members, in one direction,
// and that their values do not change meanwhile. With nil it takes that back.
func (r *Reader[M]) Expect(lo uint32, members []uint32) {
	r.short.Expect(lo, members)
	r.isExpecting = members != nil
}

// Open starts on a vertex's list, whose values are in from unless the worker has fetched them.
// If it has, the vertex must be expected, and Finish must follow.
func (r *Reader[M]) Open(vertex uint32, direction walk.Direction, from *paged.Cursor) {
	r.vertex = vertex
	r.from = from
	r.direction = direction
	r.state = unread
	r.passed = len(r.worker.Fetched.Far) == 0
}

// Finish moves the far streams past the list, however much of it was read.
func (r *Reader[M]) Finish() {
	for !r.passed {
		r.Next()
	}
}

// Rewind goes back to the start of the list.
func (r *Reader[M]) Rewind() {
	if r.state == shortRead || r.state == inLong {
		r.state--
	}
}

// Next moves to the next piece, and reports whether there is one. If not, it rewinds.
func (r *Reader[M]) Next() bool {
	if r.state == unread {
		r.find()
	}
	switch r.state {
	case shortUnread:
		if len(r.Neighbors) == 0 {
			return false
		}
		r.state = shortRead
		return true
	case shortRead:
		r.state = shortUnread
		return false
	case longUnread:
		r.beginWalk()
	}
	return r.nextOfWalk()
}

// find makes a short list the piece, or notes where a long one starts.
func (r *Reader[M]) find() {
	from, to, isNew, isShort := r.short.Find(r.vertex, r.direction)
	if !isShort {
		r.starts = r.starts[:0]
		for _, stream := range r.worker.Fetched.Far {
			r.starts = append(r.starts, stream.Next)
		}
		r.state = longUnread
		return
	}
	r.Neighbors, r.Values = r.short.Neighbors[from:to], r.room[from:to]
	if r.short.Weights != nil {
		r.Weights = r.short.Weights[from:to]
	}
	if !r.isExpecting {
		r.fetch(r.Neighbors, r.Values)
	} else if isNew {
		r.fetch(r.short.Neighbors, r.room)
	}
	r.state = shortUnread
	r.passed = true
}

func (r *Reader[M]) beginWalk() {
	if r.walker.Depth() > 0 {
		r.walker.Close()
	}
	r.edges = r.walker.Open(r.vertex, r.direction)
	r.pending = nil
	for i, start := range r.starts {
		r.worker.Fetched.Far[i].Next = start
	}
	r.passed = len(r.starts) == 0
	r.state = inLong
}

func (r *Reader[M]) nextOfWalk() bool {
	if len(r.pending) == 0 {
		if !r.edges.Next() {
			r.passed = true
			r.state = longUnread
			return false
		}
		r.pending = r.edges.Neighbors
	}
	count := min(len(r.pending), len(r.room))
	r.Neighbors, r.Values = r.pending[:count], r.room[:count]
	if r.walker.HasWeights() {
		r.Weights = r.edges.Weights()[len(r.edges.Neighbors)-len(r.pending):][:count]
	}
	r.pending = r.pending[count:]
	r.fetch(r.Neighbors, r.Values)
	return true
}

// fetch finds the values of some neighbours.
func (r *Reader[M]) fetch(neighbors []uint32, values []M) {
	switch fetched := &r.worker.Fetched; {
	case fetched.Window > 0:
		near := raw.View[M](fetched.Near, int(fetched.Window))
		for done := pickNear(near, neighbors, values); done < len(neighbors); {
			values[done] = *raw.First[M](fetched.Far[neighbors[done]/fetched.Window-1].Take())
			done++
			done += pickNear(near, neighbors[done:], values[done:])
		}
	case r.worker.Guard == nil:
		paged.Pick(r.from, neighbors, values)
	default:
		for i, neighbor := range neighbors {
			values[i] = program.Load[M](r.from, int(neighbor), r.worker.Guard)
		}
	}
}

// pickNear returns how many values it copied before one that is far.
func pickNear[M any](near []M, neighbors []uint32, into []M) int {
	into = into[:len(neighbors)]
	for i, neighbor := range neighbors {
		if uint(neighbor) >= uint(len(near)) {
			return i
		}
		into[i] = near[neighbor]
	}
	return len(neighbors)
}

// Fold folds the list, and finishes it. A declared fold starts from Empty, as it does in a sweep, so
// that the two agree to the bit.
func (r *Reader[M]) Fold(fold *kernel.Fold[M]) M {
	total, started := fold.Empty, fold.Declared != nil
	for r.Next() {
		for i, value := range r.Values {
			crosses := true
			if fold.Along != nil {
				value, crosses = fold.Along(value, r.Weights[i])
			}
			if !crosses {
				continue
			}
			if started {
				value = fold.Combine(total, value)
			}
			total = value
			started = true
		}
	}
	return total
}
