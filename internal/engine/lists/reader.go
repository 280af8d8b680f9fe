// Package lists has the typed loops that give a program its neighbours' values a list at a time, and
// that add values up by key or by group. Package windows feeds them in supersteps.
//
// It may import program and what lies below it, and no engine.
package lists

import (
	"slices"

	"github.com/ooc/ooc/internal/budget"
	"github.com/ooc/ooc/internal/engine/kernel"
	"github.com/ooc/ooc/internal/engine/program"
	"github.com/ooc/ooc/internal/engine/walk"
	"github.com/ooc/ooc/internal/paged"
	"github.com/ooc/ooc/internal/raw"
	"github.com/ooc/ooc/shards"
)

// pieceBytes bounds the neighbours, values and weights of a piece together.
const pieceBytes = 256 * budget.KiB

// ReaderBytes is what a Reader takes of the Go heap.
const ReaderBytes = pieceBytes + shards.ReaderBytes/4

// A Reader reads one vertex's list after another. It joins the pieces of a walk, so that most lists
// are one piece, and are decoded once however often they are read.
type Reader[M any] struct {
	// Neighbors, Values and Weights are the piece that Next found. Weights is nil if none are read.
	Neighbors []uint32
	Values    []M
	Weights   []float64

	worker    *program.Worker
	walker    *walk.Walker
	from      *paged.Cursor
	vertex    uint32
	direction walk.Direction
	state     state

	edges *walk.Walk
	// pending is what is left of the walk's own piece.
	pending []uint32
	// starts has the place of the list in each far stream, and passed says that those are past its end.
	starts []int
	passed bool
}

type state uint8

const (
	unread state = iota
	inMiddle
	atEnd
	// wholeUnread and wholeRead: the piece is the whole list.
	wholeUnread
	wholeRead
)

// NewReader returns a worker's Reader.
func NewReader[M any](worker *program.Worker) *Reader[M] {
	length := pieceBytes / (4 + raw.Size[M]() + 8)
	r := &Reader[M]{worker: worker, walker: worker.Walker.Twin(), Neighbors: make([]uint32, length), Values: make([]M, length)}
	worker.ListWalker = r.walker
	if r.walker.HasWeights() {
		r.Weights = make([]float64, length)
	}
	return r
}

// Open starts on a vertex's list, whose values are in from unless the worker has fetched them.
// If it has, Finish must follow.
func (r *Reader[M]) Open(vertex uint32, direction walk.Direction, from *paged.Cursor) {
	r.vertex = vertex
	r.from = from
	r.direction = direction
	r.state = unread
	r.starts = r.starts[:0]
	for _, stream := range r.worker.Fetched.Far {
		r.starts = append(r.starts, stream.Next)
	}
	r.passed = len(r.starts) == 0
}

// Finish moves the far streams past the list, however much of it was read.
func (r *Reader[M]) Finish() {
	for !r.passed {
		r.Next()
	}
}

// Rewind goes back to the start of the list.
func (r *Reader[M]) Rewind() {
	if r.state >= wholeUnread {
		r.state = wholeUnread
	} else {
		r.state = unread
	}
}

// Next moves to the next piece, and reports whether there is one. If not, it rewinds.
func (r *Reader[M]) Next() bool {
	switch r.state {
	case unread:
		r.begin()
		r.state = inMiddle
		if r.fill() {
			r.state = wholeRead
		}
	case inMiddle:
		if r.fill() {
			r.state = atEnd
		}
	case wholeUnread:
		r.state = wholeRead
	default:
		r.Rewind()
		return false
	}
	if len(r.Neighbors) == 0 {
		r.Rewind()
	}
	return len(r.Neighbors) > 0
}

func (r *Reader[M]) begin() {
	if r.walker.Depth() > 0 {
		r.walker.Close()
	}
	r.edges = r.walker.Open(r.vertex, r.direction)
	r.pending = nil
	for i, start := range r.starts {
		r.worker.Fetched.Far[i].Next = start
	}
	r.passed = len(r.starts) == 0
}

// fill reads a piece, and reports whether the list ends with it.
func (r *Reader[M]) fill() (ended bool) {
	neighbors, values := r.Neighbors[:cap(r.Neighbors)], r.Values[:cap(r.Values)]
	count := 0
	for count < len(neighbors) {
		if len(r.pending) == 0 {
			if !r.edges.Next() {
				ended = true
				r.passed = true
				break
			}
			r.pending = r.edges.Neighbors
		}
		taken := copy(neighbors[count:], r.pending)
		r.fetch(r.pending[:taken], values[count:count+taken])
		if r.Weights != nil {
			copy(r.Weights[count:count+taken], r.edges.Weights()[len(r.edges.Neighbors)-len(r.pending):])
		}
		r.pending = r.pending[taken:]
		count += taken
	}
	r.Neighbors = neighbors[:count]
	r.Values = values[:count]
	if r.Weights != nil {
		r.Weights = r.Weights[:count]
	}
	return ended
}

// fetch finds the values of neighbours, which ascend.
func (r *Reader[M]) fetch(neighbors []uint32, values []M) {
	fetched := &r.worker.Fetched
	values = values[:len(neighbors)]
	if fetched.Window == 0 && r.worker.Guard == nil {
		paged.Pick(r.from, neighbors, values)
		return
	}
	if fetched.Window == 0 {
		for i, neighbor := range neighbors {
			values[i] = program.Load[M](r.from, int(neighbor), r.worker.Guard)
		}
		return
	}
	near := raw.View[M](fetched.Near, int(fetched.Window))
	for i, neighbor := range neighbors {
		if uint(neighbor) >= uint(len(near)) {
			readFar(fetched, neighbors[i:], raw.Bytes(values[i:]), raw.Size[M]())
			return
		}
		values[i] = near[neighbor]
	}
}

func readFar(fetched *program.Fetched, neighbors []uint32, into []byte, size int) {
	for len(neighbors) > 0 {
		window := neighbors[0] / fetched.Window
		count := len(Within(neighbors, window*fetched.Window, fetched.Window))
		fetched.Far[window-1].Read(into[:count*size], size)
		neighbors = neighbors[count:]
		into = into[count*size:]
	}
}

// Within returns those of some ascending neighbours that are among count positions from first on.
func Within(neighbors []uint32, first, count uint32) []uint32 {
	if neighbors[len(neighbors)-1] < first {
		return nil
	}
	start, _ := slices.BinarySearch(neighbors, first)
	end := start
	for end < len(neighbors) && neighbors[end]-first < count {
		end++
	}
	return neighbors[start:end]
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
