package async

import (
	"cmp"
	"runtime"
	"slices"
	"time"

	"github.com/ooc/ooc/internal/engine/locks"
	"github.com/ooc/ooc/internal/engine/walk"
)

// A parkedVertex was in the lock table when the run was interrupted. Its message is in the inbox.
type parkedVertex struct {
	ticket uint64
	vertex uint32
}

// start enters a vertex that has left the queue in the lock table, and runs it or parks it.
func (w *worker) start(position uint32) {
	e, entry := w.engine, w.free[len(w.free)-1]
	if len(w.pending) > 0 && e.table.Holds(position) { // it is parked, and was pushed again
		w.requeueParked(position)
		return
	}
	e.table.Enter(entry, position)
	if w.mayRun(entry) {
		w.runEntry(entry)
		return
	}
	w.unreported.stalls++
	w.free = w.free[:len(w.free)-1]
	w.pending = append(w.pending, entry)
	w.requeueParked(position)
}

// requeueParked sets a parked vertex's bit, so that a signal does not give it a second place in the order.
func (w *worker) requeueParked(position uint32) {
	w.port.Queued.Add(position)
	w.port.Enqueued++
}

func (w *worker) runEntry(entry *locks.Entry) {
	w.batch[0] = entry.Vertex
	w.update(w.batch[:1])
	w.engine.table.Leave(entry)
}

func (w *worker) mayRun(entry *locks.Entry) bool {
	table := w.engine.table
	if table.IsStillBlocked(entry) {
		return false
	}
	// The gather then finds the list read.
	if lists := w.ShortLists; lists != nil {
		if from, to, _, isShort := lists.Find(entry.Vertex, walk.All); isShort {
			return table.Clears(entry, lists.Neighbors[from:to])
		}
	}
	edges, cleared := w.Walker.Open(entry.Vertex, walk.All), true
	for cleared && edges.Next() {
		cleared = table.Clears(entry, edges.Neighbors)
	}
	w.Walker.Close()
	return cleared
}

// makeRoom runs the parked vertices that can go on, and reports whether an entry is free.
func (w *worker) makeRoom() bool {
	if len(w.pending) > 0 {
		w.retryPending(locks.EntriesEach - 1)
	}
	return len(w.free) > 0
}

// retryPending runs the parked vertices that can now go on, and waits until at most so many are left.
func (w *worker) retryPending(most int) {
	var began time.Time
	for !w.engine.run.Interrupted() {
		w.pending = slices.DeleteFunc(w.pending, w.runIfCleared)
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
		w.unreported.lockWait += time.Since(began)
	}
}

func (w *worker) runIfCleared(entry *locks.Entry) bool {
	if !w.mayRun(entry) {
		return false
	}
	w.port.Queued.Remove(entry.Vertex)
	w.port.Enqueued--
	w.runEntry(entry)
	w.free = append(w.free, entry)
	return true
}

// settlePending empties the worker's entries: by running them, or on an interrupt, into the checkpoint.
func (w *worker) settlePending() {
	if len(w.pending) == 0 {
		return
	}
	w.retryPending(0)
	e := w.engine
	e.mu.Lock()
	defer e.mu.Unlock()
	for _, entry := range w.pending {
		e.parked = append(e.parked, parkedVertex{e.table.Ticket(entry), entry.Vertex})
		e.table.Leave(entry)
	}
	slices.SortFunc(e.parked, func(a, b parkedVertex) int { return cmp.Compare(a.ticket, b.ticket) })
	w.free = append(w.free, w.pending...)
	w.pending = w.pending[:0]
}

// runParked runs the vertices that a pause left in the lock table, oldest first. It runs alone.
func (w *worker) runParked() {
	e := w.engine
	for _, parked := range e.parked {
		shard := e.run.Layout.Of(parked.vertex)
		priority := e.board.TakeThis(shard)
		w.shard = shard
		w.port.Queued.Remove(parked.vertex)
		w.port.Enqueued--
		w.batch[0] = parked.vertex
		w.update(w.batch[:1])
		w.noteQueued(shard)
		w.flush()
		w.countEnqueued()
		e.board.GiveBack(shard, e.shards[shard].queued > 0, priority, true)
	}
	e.parked = e.parked[:0]
}
