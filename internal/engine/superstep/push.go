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
	"github.com/ooc/ooc/internal/engine/walk"
	"github.com/ooc/ooc/internal/paged"
	"github.com/ooc/ooc/internal/raw"
)

// PushToLog delivers a thin scatter in order: each sender walks its lists, and logs a message for
// each edge. It may leave out those for retired vertices, unless retired is nil.
func (e *Engine) PushToLog(retired bitmap.Dense) {
	direction := e.Sender().ScatterEdges
	pass := e.WritingTo(e.Arrived, e.SendingPhase(), msglog.ScatterLane, e.overEdges(e.Scattering, direction))
	skipped := retired
	if merge := e.Sender().Merge; merge != nil && merge.Weighted {
		skipped = nil // a walk that skips has no weights
	}
	e.forShards(pass, func(w *worker, shard int) {
		for _, member := range e.membersOf(e.Scattering, shard, w) {
			sender := e.layout.Starts[shard] + member
			*w.Runner.Current() = sender
			w.messages.Push(w.Walker.OpenWithout(sender, direction, skipped), sender, w.Outbox.Read(int(sender)))
			w.Walker.Close()
		}
	})
}

// merge gives each master the messages that were logged for it. It merges them into the inbox or,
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

// onlyReaches reports whether every sender scatters one value, which counts once however often it
// arrives. Then it only matters who is reached, as in a breadth-first search.
func (e *Engine) onlyReaches() bool { return e.uniform != nil && e.Sender().Merge.Idempotent }

// uniformValue returns the value that every sender scatters, if that is one value and can be pushed directly.
func (e *Engine) uniformValue() []byte {
	phase, size := e.Sender(), e.run.Spec.SentSize()
	if e.Scattering.Count() == 0 || !pushesDirectly(phase) {
		return nil
	}
	senders := slices.Collect(e.Scattering.Occupied())
	position := e.layout.Starts[senders[0]] + e.membersOf(e.Scattering, senders[0], e.workers[0])[0]
	first := bytes.Clone(e.workers[0].Outbox.Read(int(position))[:size])
	var differs atomic.Bool
	e.share(senders, e.run.WorkersFor(e.Scattering.Count()/16), func(w *worker, shard int) {
		if !differs.Load() && !allEqual[size](w.Outbox, e.layout.Starts[shard], e.membersOf(e.Scattering, shard, w), first) {
			differs.Store(true)
		}
	})
	if differs.Load() {
		return nil
	}
	return first
}

// allEqual has entriesEqual for each size of number.
var allEqual = [...]func(*paged.Cursor, uint32, []uint32, []byte) bool{
	1: entriesEqual[uint8], 2: entriesEqual[uint16], 4: entriesEqual[uint32], 8: entriesEqual[uint64],
}

// entriesEqual reports whether a column has one value at lo plus each of some ascending members.
func entriesEqual[T comparable](column *paged.Cursor, lo uint32, members []uint32, value []byte) bool {
	want := *raw.First[T](value)
	var page []T
	var first uint32
	for _, member := range members {
		if member-first >= uint32(len(page)) {
			first = member
			page = raw.All[T](column.Read(int(lo + member)))
		}
		if page[member-first] != want {
			return false
		}
	}
	return true
}

// share divides shards among a number of workers. It takes no checkpoint.
func (e *Engine) share(shards []int, workers int, do func(w *worker, shard int)) {
	var taken atomic.Int64
	e.run.Parallel(workers, func(w *exec.Worker) {
		for i := taken.Add(1); i <= int64(len(shards)); i = taken.Add(1) {
			do(e.workers[w.Number], shards[i-1])
		}
	})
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
	return e.run.Spec.SentSize()
}

// directPushUse says how the pending scatter can be pushed with no log. It is onlyBuffers if it cannot.
func (e *Engine) directPushUse() loanUse {
	use := pushingValues
	if e.onlyReaches() && (e.loan.use != pushingValues || e.loan.number != e.run.Loan()) {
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
	phase := e.Sender()
	e.borrowPushed(use)
	pass := e.overEdges(e.Scattering, phase.ScatterEdges)
	pass.Join = func() { e.collectPushed(pass.Work) }
	e.forShards(pass, func(w *worker, shard int) {
		lo, senders := e.layout.Starts[shard], e.membersOf(e.Scattering, shard, w)
		switch {
		case e.onlyReaches():
			w.Walker.Targets(lo, senders, phase.ScatterEdges, e.retired, w.pushed.Reach)
		case e.uniform != nil:
			w.Walker.Targets(lo, senders, phase.ScatterEdges, e.retired, func(targets []uint32) { phase.Merge.Push(targets, e.uniform, &w.pushed) })
		default:
			e.pushEach(w, lo, senders)
		}
	})
}

// pushEach pushes what each sender has in the outbox.
func (e *Engine) pushEach(w *worker, lo uint32, senders []uint32) {
	direction, merge := e.Sender().ScatterEdges, e.Sender().Merge
	short := func(senders []uint32, edges *walk.Batch) {
		for i, sender := range senders {
			neighbors, _ := edges.Of(i)
			merge.Push(walk.Without(neighbors, e.retired), w.Outbox.Read(int(sender)), &w.pushed)
		}
	}
	w.Walker.Batches(lo, senders, direction, false, short, func(sender uint32) {
		for edges := w.Walker.OpenWithout(sender, direction, e.retired); edges.Next(); {
			merge.Push(edges.Neighbors, w.Outbox.Read(int(sender)), &w.pushed)
		}
		w.Walker.Close()
	})
}

// borrowPushed gives each worker accumulators that are empty by the sending phase's fold.
func (e *Engine) borrowPushed(use loanUse) {
	vertices, size, fold := e.run.Graph.Vertices, e.pushedSize(use), e.Sender().Merge
	if space, fresh := e.borrow(use, len(e.workers)*pushedBytes(vertices, size)); fresh {
		e.emptiedFor = nil
		for _, w := range e.workers {
			w.pushed.Values = raw.Carve[byte](&space, int(vertices)*size)
			w.pushed.Reached = raw.Carve[uint64](&space, bitmap.WordsFor(vertices))
			w.pushed.Touched = raw.Bytes(raw.Carve[uint64](&space, touchedWords(vertices)))
			clear(w.pushed.Reached)
			clear(w.pushed.Touched)
		}
	}
	if !e.onlyReaches() && e.emptiedFor != fold {
		e.emptiedFor = fold
		e.run.Parallel(len(e.workers), func(w *exec.Worker) {
			fold.Empty(kernel.Values{Bytes: e.workers[w.Number].pushed.Values, Count: int(vertices)})
		})
	}
}

// collectPushed moves the workers' accumulators to the inbox, and leaves them empty.
func (e *Engine) collectPushed(work int64) {
	pushers := e.workers[:e.run.WorkersFor(work)]
	e.share(e.touchedShards(pushers), len(pushers), func(w *worker, shard int) { e.collectShard(w, shard, pushers) })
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
				members = reached.AppendMembers(members, from-lo)
				clear(reached)
			}
			from = to
		}
		var messages []byte
		if !e.onlyReaches() {
			messages = pusher.pushed.Values[int(lo)*e.run.Spec.SentSize():]
		}
		e.Sender().Merge.Deliver(w.Inbox, lo, members, messages, e.uniform, w.signalled)
	}
	w.signalled.MoveTo(e.signalled, shard)
}
