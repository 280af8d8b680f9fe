package async

import (
	"runtime"
	"slices"
	"time"

	"github.com/ooc/ooc/bitmap"
	"github.com/ooc/ooc/internal/engine/locks"
	"github.com/ooc/ooc/internal/engine/program"
	"github.com/ooc/ooc/internal/engine/walk"
)

// mostReruns bounds how often a vertex that was signalled in flight runs again on one entry.
const mostReruns = 4

// start enters a vertex in the lock table, and runs it or parks it. It fails if the run is interrupted.
func (w *worker) start(position uint32) bool {
	entry := w.free[len(w.free)-1]
	w.engine.table.Enter(entry, position)
	interrupted := w.engine.run.Interrupted()
	if interrupted || !w.mayRun(entry) {
		w.free = w.free[:len(w.free)-1]
		w.pending = append(w.pending, entry)
		w.stalls += int64(bitmap.Bit(!interrupted))
		return !interrupted
	}
	w.update(entry)
	return true
}

func (w *worker) mayRun(entry *locks.Entry) bool {
	table := w.engine.table
	if !table.IsExclusive() {
		return true
	}
	if table.IsStillBlocked(entry) {
		return false
	}
	edges, cleared := w.Walker.Open(entry.Vertex, walk.All), true
	for cleared && edges.Next() {
		cleared = table.Clears(entry, edges.Neighbors)
	}
	w.Walker.Close()
	return cleared
}

// retryPending runs the parked vertices that can now go on, and waits until at most so many are left.
func (w *worker) retryPending(most int) {
	var began time.Time
	for !w.engine.run.Interrupted() {
		w.pending = slices.DeleteFunc(w.pending, func(entry *locks.Entry) bool {
			if !w.mayRun(entry) {
				return false
			}
			w.update(entry)
			w.free = append(w.free, entry)
			return true
		})
		if len(w.pending) <= most {
			break
		}
		if began.IsZero() {
			began = time.Now()
		}
		w.collect(w.shard) // the neighbour's worker may be waiting for room to post
		runtime.Gosched()
	}
	if !began.IsZero() {
		w.lockWait += time.Since(began)
	}
}

// settlePending empties the pending queue: by running it, or on an interrupt, into the checkpoint.
func (w *worker) settlePending() {
	if len(w.pending) == 0 {
		return
	}
	w.retryPending(0)
	e := w.engine
	e.mu.Lock()
	defer e.mu.Unlock()
	for _, entry := range w.pending {
		e.parked = append(e.parked, parkedVertex{entry.Ticket(), entry.Vertex, entry.State})
		w.push(entry.Vertex)
		e.table.Leave(entry)
	}
	w.free = append(w.free, w.pending...)
	w.pending = w.pending[:0]
}

// runParked runs the vertices that a pause left in the lock table, in ticket order. It runs alone.
func (w *worker) runParked() {
	e := w.engine
	for _, parked := range e.parked {
		shard := e.run.Layout.Of(parked.Vertex)
		if w.isInShard() && shard != w.shard {
			w.leave()
		}
		if !w.isInShard() {
			e.board.TakeThis(shard)
			w.enter(shard)
		}
		e.table.Enter(w.free[0], parked.Vertex)
		w.update(w.free[0])
	}
	e.parked = e.parked[:0]
	if w.isInShard() {
		w.leave()
	}
}

// update runs a vertex that may run, and takes it out of the lock table.
func (w *worker) update(entry *locks.Entry) {
	e, position := w.engine, entry.Vertex
	again := true
	for runs := 0; again && runs <= mostReruns; runs++ {
		again = w.runOnce(position)
	}
	if again {
		w.push(position)
	} else {
		e.queued.Remove(position)
		w.port.Enqueued--
	}
	e.table.Leave(entry)
}

// runOnce reports whether the vertex has cause to run again.
func (w *worker) runOnce(position uint32) bool {
	e, signalled := w.engine, false
	if !e.startSource(position) {
		signalled = e.signalled.Has(position)
		e.signalled.Remove(position)
	}
	w.updates++
	effects := w.Runner.Update(position, e.run.Step.Phase, signalled)
	if effects&program.Retires != 0 {
		e.retired.Add(position)
		e.signalled.Remove(position)
		return false
	}
	return effects&program.Wakes != 0 || e.signalled.Has(position)
}
