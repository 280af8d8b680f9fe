package engine

import (
	"fmt"
	"runtime/debug"
	"sync"
	"sync/atomic"

	"github.com/ooc/ooc/internal/fault"
	"github.com/ooc/ooc/internal/paged"
	"github.com/ooc/ooc/internal/raw"
	"github.com/ooc/ooc/shards"
)

// A worker is what one goroutine needs to run a program's functions, in either engine.
type worker[V, M, A any] struct {
	run    *run[V, M, A]
	number int
	vertex Vertex[V, M, A]
	tally  A

	reader                 *shards.Reader
	walker                 *walker
	values, mirrors, inbox *paged.Cursor
	cursors                []*paged.Cursor

	// The engine supplies these.
	send    func(to uint32, message M)
	letters *letters[M]
}

func (r *run[V, M, A]) newWorker(number int) *worker[V, M, A] {
	w := &worker[V, M, A]{run: r, number: number, reader: r.graph.NewReader(r.cache)}
	w.vertex = Vertex[V, M, A]{worker: w, Tally: &w.tally, Total: &r.step.Total, Global: &r.step.Global}
	w.values, w.inbox = w.cursor(r.values), r.inbox.Cursor(max(r.shares.pins, inboxPins))
	w.cursors = append(w.cursors, w.inbox)
	if r.emits() {
		w.mirrors = w.cursor(r.mirrors)
	}
	w.walker = &walker{graph: r.graph, reader: w.reader, rule: r.rule(), declared: r.EdgeData, guard: r.edgeGuard}
	if r.EdgeData != nil {
		w.walker.edgeData, w.walker.search = w.cursor(r.edgeData), w.reader.NewList()
	}
	return w
}

func (w *worker[V, M, A]) cursor(column *paged.Column) *paged.Cursor {
	w.cursors = append(w.cursors, column.Cursor(w.run.shares.pins))
	return w.cursors[len(w.cursors)-1]
}

// visit points the worker's Vertex at a position, for a call.
func (w *worker[V, M, A]) visit(position uint32, call call) *Vertex[V, M, A] {
	v := &w.vertex
	v.position, v.call = position, call
	v.Value = *raw.First[V](w.values.Read(int(position)))
	return v
}

// receive gives the Vertex its merged message, or none.
func (w *worker[V, M, A]) receive(signalled bool) {
	v := &w.vertex
	if v.Signalled = signalled; signalled {
		v.Message = *raw.First[M](w.inbox.Read(int(v.position)))
	} else {
		v.Message = *new(M)
	}
}

// gather runs a Gather on the visited vertex, through its adjacency lists.
func (w *worker[V, M, A]) gather(gather *Gather[V, M, A]) M {
	if gather.Func != nil {
		return gather.Func(&w.vertex)
	}
	fold := &gather.Fold.fold
	total, started := fold.Empty, fold.Declared != nil // as a sweep would start, to the bit
	edges := w.walker.open(w.vertex.position, gather.Edges)
	for edges.next() {
		for i, neighbor := range edges.neighbors {
			value, crosses := loadShared[M](w.mirrors, int(neighbor), w.run.guard), true
			if fold.Along != nil {
				value, crosses = fold.Along(value, edges.weights()[i])
			}
			if crosses && started {
				total = fold.Combine(total, value)
			} else if crosses {
				total, started = value, true
			}
		}
	}
	w.walker.close()
	return total
}

// A scatterPass picks the edges that a call of scatter covers.
type scatterPass uint8

const (
	everyEdge scatterPass = iota
	// The sync engine covers an edge from its two ends in two passes, so that they never race for its data.
	downwardEdges
	upwardEdges
)

// scatter runs a Scatter.Func over the visited vertex's edges.
func (w *worker[V, M, A]) scatter(scatter *Scatter[V, M, A], carried M, pass scatterPass) {
	v := &w.vertex
	w.walker.each(v.position, scatter.Edges, func(e *Edge) bool {
		if pass == everyEdge || (pass == downwardEdges) == (uint32(e.Neighbor) <= v.position) {
			w.walker.scattering = e
			scatter.Func(v, e, carried)
		}
		return true
	})
	w.walker.scattering = nil
}

// A PanicError is a panic in a program's function. The run's last checkpoint is still good.
type PanicError struct {
	// Where names the vertex, Value is what was given to panic, and Stack is the goroutine's.
	Where, Value string
	Stack        []byte
}

func (e *PanicError) Error() string {
	return fmt.Sprintf("the program panicked %s: %s", e.Where, e.Value)
}

// recoverInto, when deferred, turns a thrown error or a program's panic into *err.
func recoverInto(err *error, where func() string) {
	switch caught := recover().(type) {
	case nil:
	case fault.Thrown:
		*err = caught.Err
	default:
		*err = &PanicError{where(), fmt.Sprint(caught), debug.Stack()}
	}
}

func (w *worker[V, M, A]) attempt(work func(*worker[V, M, A])) (err error) {
	defer recoverInto(&err, w.where)
	work(w)
	return nil
}

func (w *worker[V, M, A]) where() (place string) {
	place = fmt.Sprintf("at position %d", w.vertex.position)
	var unreadable error
	defer fault.Catch(&unreadable)
	return fmt.Sprintf("at vertex %q", w.vertex.ID())
}

// parallel runs work on the first count workers, and throws the first failure once all are back.
// A failure raises the interrupt, which brings the others back soon.
func (r *run[V, M, A]) parallel(count int, work func(*worker[V, M, A])) {
	if count == 1 {
		fault.Throw(r.workers[0].attempt(work))
		return
	}
	var failure atomic.Pointer[error]
	var group sync.WaitGroup
	attempt := func(w *worker[V, M, A]) {
		if err := w.attempt(work); err != nil {
			failure.CompareAndSwap(nil, &err)
			r.failed.Store(true)
			r.interrupt.Store(true)
		}
	}
	for _, w := range r.workers[1:count] {
		group.Go(func() { attempt(w) })
	}
	attempt(r.workers[0])
	group.Wait()
	if err := failure.Load(); err != nil {
		fault.Throw(*err)
	}
}
