package superstep

import (
	"bytes"
	"math/bits"
	"slices"
	"sync/atomic"

	"github.com/ooc/ooc/bitmap"
	"github.com/ooc/ooc/internal/engine/exec"
	"github.com/ooc/ooc/internal/engine/kernel"
	"github.com/ooc/ooc/internal/engine/msglog"
	"github.com/ooc/ooc/internal/raw"
)

// PushToLog delivers a thin scatter in order: each sender walks its lists, and logs a message for
// each edge. Those for retired vertices are dropped, unless retired is nil.
func (e *Engine) PushToLog(retired bitmap.Dense) {
	direction := e.Sender().ScatterEdges
	pass := e.WritingTo(e.Arrived, e.SendingPhase(), msglog.ScatterLane, e.overEdges(e.Scattering, direction))
	e.forShards(pass, func(w *worker, shard int) {
		for _, member := range e.membersOf(e.Scattering, shard, w) {
			sender := e.layout.Starts[shard] + member
			*w.Runner.Current() = sender
			w.messages.Push(w.Walker.Open(sender, direction), sender, w.Outbox.Read(int(sender)), retired)
			w.Walker.Close()
		}
	})
}

// merge hands each master the messages that were logged for it. It merges them into the inbox or,
// if they are to arrive one by one, only notes who has any.
func (e *Engine) merge() {
	if e.Arrived.IsEmpty() {
		return
	}
	e.borrow(onlyBuffers, 0)
	pass := exec.Pass{Next: e.Arrived.Next, Work: e.Arrived.End / int64(4*e.run.Spec.Log.RecordBytes)}
	e.forShards(pass, func(w *worker, shard int) {
		if e.retiredIn[shard] < e.run.Masters(shard) {
			w.signalled.Load(e.signalled, shard)
			w.messages.Merge(e.Arrived, shard, e.SendingPhase(), w.Inbox, w.signalled, e.retired)
			w.signalled.MoveTo(e.signalled, shard)
		}
	})
	if e.Sender().Merge != nil {
		e.Arrived.Reset()
	}
}

// uniformValue returns the value that every sender scatters, if that is one value and it counts once
// however often it arrives. Then it only matters who is reached, as in a breadth-first search.
func (e *Engine) uniformValue() []byte {
	phase, w, size := e.Sender(), e.workers[0], e.run.Spec.MessageSize()
	if e.Scattering.Count() == 0 || !pushesDirectly(phase) || !phase.Merge.Idempotent {
		return nil
	}
	var first []byte
	for shard := range e.Scattering.Occupied() {
		for _, member := range e.membersOf(e.Scattering, shard, w) {
			value := w.Outbox.Read(int(e.layout.Starts[shard] + member))[:size]
			if first == nil {
				first = bytes.Clone(value)
			} else if !bytes.Equal(first, value) {
				return nil
			}
		}
	}
	return first
}

// pushedBytes returns the room for a kernel.Pushed with values of a size.
func pushedBytes(vertices uint32, size int) int {
	return raw.Room[byte](int(vertices)*size) + raw.Room[uint64](bitmap.WordsFor(vertices)) + raw.Room[uint64](touchedWords(vertices))
}

func touchedWords(vertices uint32) int { return int(vertices>>kernel.GroupBits)/8 + 1 }

// pushedSize returns the bytes that a use of the loan keeps for each vertex.
func (e *Engine) pushedSize(use loanUse) int {
	if use == pushingMarks {
		return 0
	}
	return e.run.Spec.MessageSize()
}

// directPushUse says how the pending scatter can be pushed with no log. It is onlyBuffers if it cannot.
func (e *Engine) directPushUse() loanUse {
	use := pushingValues
	if e.uniform != nil && (e.loan.use != pushingValues || e.loan.number != e.run.Loan()) {
		use = pushingMarks
	}
	if !pushesDirectly(e.Sender()) || !e.hasRoomFor(len(e.workers)*pushedBytes(e.run.Graph.Vertices, e.pushedSize(use))) {
		return onlyBuffers
	}
	return use
}

// pushDirectly delivers a thin scatter whose order cannot change a bit. Each worker folds messages
// into accumulators of its own, which are then folded into the inbox.
func (e *Engine) pushDirectly(use loanUse) {
	vertices, size := e.run.Graph.Vertices, e.pushedSize(use)
	if space, fresh := e.borrow(use, len(e.workers)*pushedBytes(vertices, size)); fresh {
		for _, w := range e.workers {
			w.pushed.Values = raw.Carve[byte](&space, int(vertices)*size)
			w.pushed.Reached = raw.Carve[uint64](&space, bitmap.WordsFor(vertices))
			w.pushed.Touched = raw.Bytes(raw.Carve[uint64](&space, touchedWords(vertices)))
			clear(w.pushed.Reached)
			clear(w.pushed.Touched)
		}
	}
	phase := e.Sender()
	pass := e.overEdges(e.Scattering, phase.ScatterEdges)
	pass.Join = func() { e.collectPushed(pass.Work) }
	e.forShards(pass, func(w *worker, shard int) {
		for _, member := range e.membersOf(e.Scattering, shard, w) {
			sender := e.layout.Starts[shard] + member
			for edges := w.Walker.Open(sender, phase.ScatterEdges); edges.Next(); {
				if e.uniform != nil {
					w.pushed.Reach(edges.Neighbors)
				} else {
					phase.Merge.Push(edges.Neighbors, w.Outbox.Read(int(sender)), &w.pushed)
				}
			}
			w.Walker.Close()
		}
	})
}

// collectPushed moves the workers' accumulators to the inbox, and leaves them empty.
func (e *Engine) collectPushed(work int64) {
	pushers := e.workers[:e.run.WorkersFor(work)]
	touched := e.touchedShards(pushers)
	var taken atomic.Int64
	e.run.Parallel(len(pushers), func(worker *exec.Worker) {
		for i := taken.Add(1); i <= int64(len(touched)); i = taken.Add(1) {
			e.collectShard(e.workers[worker.Number], touched[i-1], pushers)
		}
	})
	for _, pusher := range pushers {
		clear(pusher.pushed.Touched)
	}
}

// touchedShards returns the shards in which some worker may have reached a vertex.
func (e *Engine) touchedShards(pushers []*worker) (touched []int) {
	last := e.run.Graph.Vertices - 1
	for i := range touchedWords(e.run.Graph.Vertices) {
		var word uint64
		for _, pusher := range pushers {
			word |= raw.WordAt(pusher.pushed.Touched, uint32(8*i))
		}
		for ; word != 0; word &= word - 1 {
			lo := uint32(8*i+bits.TrailingZeros64(word)/8) << kernel.GroupBits
			for shard := e.layout.Of(lo); shard <= e.layout.Of(min(lo+1<<kernel.GroupBits-1, last)); shard++ {
				touched = append(touched, shard)
			}
		}
	}
	slices.Sort(touched)
	return slices.Compact(touched)
}

func (e *Engine) collectShard(w *worker, shard int, pushers []*worker) {
	lo, hi := e.layout.Range(shard)
	w.signalled.Load(e.signalled, shard)
	for _, pusher := range pushers {
		members := w.members[:0]
		for from := lo; from < hi; {
			to := min(hi, (from>>kernel.GroupBits+1)<<kernel.GroupBits)
			if pusher.pushed.Touched[from>>kernel.GroupBits] != 0 {
				reached := pusher.pushed.Reached.Range(from, to)
				reached.Subtract(e.retired.Range(from, to))
				members = reached.AppendMembers(members, from-lo)
				clear(reached)
			}
			from = to
		}
		messages := kernel.Values{Bytes: e.uniform, Count: 1}
		if e.uniform == nil {
			messages = kernel.Values{Bytes: pusher.pushed.Values[int(lo)*e.run.Spec.MessageSize():], Count: int(hi - lo)}
		}
		e.Sender().Merge.Deliver(w.Inbox, lo, members, messages, w.signalled)
	}
	w.signalled.MoveTo(e.signalled, shard)
}
