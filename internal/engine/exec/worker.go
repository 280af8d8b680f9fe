package exec

import (
	"fmt"
	"runtime/debug"
	"sync"
	"sync/atomic"

	"github.com/ooc/ooc/engine"
	"github.com/ooc/ooc/internal/engine/program"
	"github.com/ooc/ooc/internal/engine/walk"
	"github.com/ooc/ooc/internal/fault"
	"github.com/ooc/ooc/internal/paged"
)

// A Worker is what one goroutine needs to call a program's functions, in any engine.
type Worker struct {
	program.Worker
	Number int
	Runner program.Runner

	cursors []*paged.Cursor
}

func (r *Run) newWorker(number int) *Worker {
	w := &Worker{Number: number}
	w.Shared = &r.Shared
	w.Reader = r.Graph.NewReader(r.cache)
	w.Walker = walk.New(r.Graph, w.Reader, r.Spec.Weights)
	w.Values = w.NewCursor(r.Values, r.Shares.Pins)
	w.Inbox = w.NewCursor(r.Inbox, r.MessagePins(inboxPins))
	if r.Spec.Emits() {
		w.Mirrors = w.NewCursor(r.Mirrors, r.Shares.Pins)
	}
	if r.EdgeData != nil {
		w.EdgeData = w.NewCursor(r.EdgeData, r.Shares.Pins)
	}
	w.Runner = r.Instance.NewRunner(&w.Worker)
	return w
}

// MessagePins returns how many pages of a column of messages a cursor may pin: at least least, and
// no more if the budget has no room for the column.
func (r *Run) MessagePins(least int) int {
	if !r.Spec.Sends() {
		return least
	}
	return max(r.Shares.Pins, least)
}

// NewCursor returns a cursor that lets go of its pages for each loan and checkpoint.
func (w *Worker) NewCursor(column *paged.Column, pins int) *paged.Cursor {
	cursor := column.Cursor(pins)
	w.cursors = append(w.cursors, cursor)
	return cursor
}

func (r *Run) releaseCursors() {
	for _, w := range r.Workers {
		for _, cursor := range w.cursors {
			cursor.Release()
		}
	}
}

// recoverInto, when deferred, turns a thrown error or a program's panic into *err.
func recoverInto(err *error, where func() string) {
	switch caught := recover().(type) {
	case nil:
	case fault.Thrown:
		*err = caught.Err
	default:
		*err = &engine.PanicError{Where: where(), Value: fmt.Sprint(caught), Stack: debug.Stack()}
	}
}

func (w *Worker) attempt(work func(*Worker)) (err error) {
	defer recoverInto(&err, w.where)
	work(w)
	return nil
}

// where names the current vertex: by its position, if its id cannot be read.
func (w *Worker) where() (place string) {
	position := *w.Runner.Current()
	place = fmt.Sprintf("at position %d", position)
	var unreadable error
	defer fault.Catch(&unreadable)
	return fmt.Sprintf("at vertex %q", w.ID(position))
}

// Parallel runs work on the first count workers, and throws the first failure once all are back.
// A failure raises the interrupt, which brings the others back soon.
func (r *Run) Parallel(count int, work func(*Worker)) {
	if count == 1 {
		fault.Throw(r.Workers[0].attempt(work))
		return
	}
	var failure atomic.Pointer[error]
	var group sync.WaitGroup
	attempt := func(w *Worker) {
		if err := w.attempt(work); err != nil {
			failure.CompareAndSwap(nil, &err)
			r.failed.Store(true)
			r.Interrupt()
		}
	}
	for _, w := range r.Workers[1:count] {
		group.Go(func() { attempt(w) })
	}
	attempt(r.Workers[0])
	group.Wait()
	if err := failure.Load(); err != nil {
		fault.Throw(*err)
	}
}

// Failed reports whether some worker has failed, so that none should wait for another.
func (r *Run) Failed() bool { return r.failed.Load() }
