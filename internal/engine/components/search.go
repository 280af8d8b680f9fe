package components

import (
	"math"

	"github.com/ooc/ooc/internal/engine/exec"
	"github.com/ooc/ooc/internal/engine/program"
	"github.com/ooc/ooc/internal/engine/walk"
	"github.com/ooc/ooc/internal/fault"
	"github.com/ooc/ooc/internal/paged"
	"github.com/ooc/ooc/internal/raw"
)

// A search is Tarjan's depth-first search for strong components. All of its state is in columns, so
// it spills, and a checkpoint may come between any two of its steps. Each list is read once: the
// neighbours that are yet to be tried wait on a stack.
type search struct {
	finder  *Finder
	state   *searchState
	columns []*paged.Column
	worker  *exec.Worker

	// order has 0 for a vertex that is unvisited, finished for one whose component is known, and
	// else its height on the stack of open vertices, from 1.
	order, forest *paged.Cursor
	open, untried stack[uint32]
	path          stack[frame]
}

const finished = math.MaxUint32

type searchState struct {
	// Next is the first vertex that has not been tried as a start.
	Next                uint32
	Open, Untried, Path int64
}

// A frame is a vertex on the path of the search.
type frame struct {
	// untried is the length of that stack without this vertex's neighbours.
	untried int64
	// height is the vertex's own, and lowest the least that it is known to reach.
	height, lowest uint32
}

// A stack is a column, whose length is kept in a checkpoint's state.
type stack[T any] struct {
	cursor *paged.Cursor
	length *int64
}

func (s stack[T]) push(value T) {
	*raw.First[T](s.cursor.Write(int(*s.length))) = value
	*s.length++
}

func (s stack[T]) at(index int64) T { return *raw.First[T](s.cursor.Read(int(index))) }

func (s stack[T]) pop() T {
	*s.length--
	return s.at(*s.length)
}

// top is valid until the next call.
func (s stack[T]) top() *T { return raw.First[T](s.cursor.Write(int(*s.length - 1))) }

func newSearch(f *Finder) *search {
	pool := f.run.Pool
	return &search{finder: f, state: &f.saved.Search, worker: f.run.Workers[0], columns: []*paged.Column{
		f.run.VertexColumn("search order", 4), pool.Column("open vertices", 4), pool.Column("untried neighbours", 4), pool.Column("search path", raw.Size[frame]()),
	}}
}

// stackPins covers a stack that goes up and down across the end of a page.
const stackPins = 2

func (s *search) openCursors() {
	run, w := s.finder.run, s.worker
	pins := run.Pool.Size() / paged.PageBytes / 4
	s.order, s.forest = w.NewCursor(s.columns[0], 2*pins), w.NewCursor(s.finder.forest, pins)
	s.open = stack[uint32]{w.NewCursor(s.columns[1], stackPins), &s.state.Open}
	s.untried = stack[uint32]{w.NewCursor(s.columns[2], stackPins), &s.state.Untried}
	s.path = stack[frame]{w.NewCursor(s.columns[3], stackPins), &s.state.Path}
}

// do leaves a flat forest of the strong components.
func (s *search) do(joining program.Joining) {
	run := s.finder.run
	run.Lend(0)
	if s.order == nil {
		s.openCursors()
	}
	for s.state.Next < run.Graph.Vertices || s.state.Path > 0 {
		switch {
		case run.Interrupted():
			run.Pause()
		case s.state.Path == 0:
			s.start(joining)
		case s.state.Untried > s.path.top().untried:
			// One that has been visited meanwhile is a descendant, and what it reaches has been passed up.
			if next := s.untried.pop(); s.orderOf(next) == 0 {
				s.enter(next, joining)
			}
		default:
			s.leave()
		}
	}
	run.Lend(0) // which unpins the columns
	for _, column := range s.columns {
		fault.Throw(column.Discard())
	}
}

func (s *search) orderOf(vertex uint32) uint32 {
	if s.finder.retired.Has(vertex) {
		return finished
	}
	return *raw.First[uint32](s.order.Read(int(vertex)))
}

func (s *search) start(joining program.Joining) {
	vertex := s.state.Next
	s.state.Next++
	if vertex%(1<<12) == 0 {
		s.finder.run.Progress.SetPass(float64(vertex) / float64(s.finder.run.Graph.Vertices))
	}
	if s.orderOf(vertex) == 0 {
		s.enter(vertex, joining)
	}
}

func (s *search) enter(vertex uint32, joining program.Joining) {
	s.open.push(vertex)
	entered := frame{untried: s.state.Untried, height: uint32(s.state.Open), lowest: uint32(s.state.Open)}
	*raw.First[uint32](s.order.Write(int(vertex))) = entered.height
	for edges := s.worker.Walker.Open(vertex, walk.Out); edges.Next(); {
		// From the last, so that they are tried in order of position.
		for i := len(edges.Neighbors) - 1; i >= 0; i-- {
			if joining.MinWeight != nil && edges.Weights()[i] < *joining.MinWeight {
				continue
			}
			if order := s.orderOf(edges.Neighbors[i]); order == 0 {
				s.untried.push(edges.Neighbors[i])
			} else {
				entered.lowest = min(entered.lowest, order)
			}
		}
	}
	s.worker.Walker.Close()
	s.path.push(entered)
}

// leave takes the last vertex off the path. If it reaches nothing below itself, it and all above it
// on the stack of open vertices are a component.
func (s *search) leave() {
	left := s.path.pop()
	if left.lowest < left.height {
		parent := s.path.top()
		parent.lowest = min(parent.lowest, left.lowest)
		return
	}
	bottom, root := int64(left.height)-1, uint32(math.MaxUint32)
	for i := bottom; i < s.state.Open; i++ {
		root = min(root, s.open.at(i))
	}
	for s.state.Open > bottom {
		member := s.open.pop()
		*raw.First[uint32](s.order.Write(int(member))) = finished
		if member != root {
			*raw.First[uint32](s.forest.Write(int(member))) = member - root
		}
	}
}
