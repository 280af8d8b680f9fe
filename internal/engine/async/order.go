package async

import (
	"math/bits"

	"github.com/ooc/ooc/internal/engine/scheduler"
	"github.com/ooc/ooc/internal/paged"
)

// orderBytes is the size of a member in the column of the queue's order.
const orderBytes = 2

// A shardState is a shard's queue between two visits. It belongs to the worker that has taken the shard.
type shardState struct {
	// queued counts its queued vertices.
	queued int
	// place is how many members it has in the column of the order under FIFO, and the next member
	// to look at under Sweep. kept is for Priority.
	place    uint32
	kept     scheduler.Kept
	locality locality
}

// enter starts to run a taken shard, in the order that its last visit left.
func (w *worker) enter(shard int) {
	e, port, state := w.engine, &w.port, &w.engine.shards[shard]
	w.shard = shard
	port.Lo, port.Hi = e.run.Layout.Range(shard)
	port.Queue.Reset(port.Lo, e.queued.Range(port.Lo, port.Hi))
	switch e.policy {
	case scheduler.Sweep:
		port.Queue.Swept = state.place
	case scheduler.FIFO:
		w.loadOrder(state)
	case scheduler.Priority:
		if !port.Queue.Restore(&state.kept) {
			w.refill()
		}
	}
	w.collect(shard)
}

// leave keeps the order of what is left in the shard, and gives it back.
func (w *worker) leave(keepsPlace bool) {
	e, port, state := w.engine, &w.port, &w.engine.shards[w.shard]
	w.flush()
	w.countEnqueued()
	best := port.Queue.Best()
	state.place = 0
	switch {
	case e.policy == scheduler.Priority:
		port.Queue.Keep(&state.kept)
	case e.policy == scheduler.FIFO:
		w.members = port.Queue.AppendOrder(w.members[:0])
		w.appendOrder(w.shard)
	case keepsPlace && state.queued > 0:
		state.place = port.Queue.Swept
	}
	port.Lo, port.Hi = 0, 0
	e.board.GiveBack(w.shard, state.queued > 0, best, keepsPlace)
}

// countEnqueued brings the count of the worker's shard up to date.
func (w *worker) countEnqueued() {
	w.engine.shards[w.shard].queued += w.port.Enqueued
	w.unreported.queued += int64(w.port.Enqueued)
	w.port.Enqueued = 0
}

// refill puts every queued vertex of the running shard in order again.
func (w *worker) refill() {
	port := &w.port
	w.countEnqueued()
	port.Queue.Reset(port.Lo, port.Queued.Range(port.Lo, port.Hi))
	port.Queue.Distant = true
	w.pushQueued(w.engine.shards[w.shard].queued)
	port.Queue.Distant = false
}

// pushQueued pushes the vertices of the running shard whose bits are set, of which there are so many.
func (w *worker) pushQueued(count int) {
	port := &w.port
	words := port.Queued.Range(port.Lo, port.Hi)
	for i := 0; count > 0; i++ {
		for word := words[i]; word != 0; word &= word - 1 {
			position := port.Lo + uint32(64*i+bits.TrailingZeros64(word))
			port.Queue.Push(position, w.priorityOf(position))
			count--
		}
	}
}

// loadOrder pushes the vertices that have a place under FIFO, and then those that were only woken.
func (w *worker) loadOrder(state *shardState) {
	port := &w.port
	w.members = append(w.members[:0], make([]uint16, state.place)...)
	paged.ReadValues(w.engine.order, port.Lo, w.members)
	for _, member := range w.members {
		port.Queue.Push(port.Lo+uint32(member), 0)
	}
	if state.queued == len(w.members) {
		return
	}
	for _, member := range w.members {
		port.Queued.Remove(port.Lo + uint32(member))
	}
	w.pushQueued(state.queued - len(w.members))
	for _, member := range w.members {
		port.Queued.Add(port.Lo + uint32(member))
	}
}

// appendOrder adds the worker's members to the order of a taken shard.
func (w *worker) appendOrder(shard int) {
	e, state := w.engine, &w.engine.shards[shard]
	paged.WriteValues(e.order, e.run.Layout.Starts[shard]+state.place, w.members)
	state.place += uint32(len(w.members))
}

// noteQueued counts, and puts in order, the vertices that have been queued in a shard which the worker
// has taken and is not running.
func (w *worker) noteQueued(shard int) {
	e, state, positions := w.engine, &w.engine.shards[shard], w.port.Elsewhere
	w.port.Elsewhere = positions[:0]
	w.unreported.queued += int64(len(positions))
	state.queued += len(positions)
	state.kept.Forget()
	if e.policy == scheduler.FIFO {
		w.members = w.members[:0]
		for _, position := range positions {
			w.members = append(w.members, uint16(position-e.run.Layout.Starts[shard]))
		}
		w.appendOrder(shard)
	}
}
