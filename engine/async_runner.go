package engine

import (
	"math/bits"
	"runtime"
	"slices"
	"time"

	"github.com/ooc/ooc/internal/engine/locks"
	"github.com/ooc/ooc/internal/engine/scheduler"
	"github.com/ooc/ooc/internal/raw"
)

const (
	// turnUpdates is how many vertices a runner takes between two exchanges of mail.
	turnUpdates = 256
	// leastVisit is how many updates repay entering a partition, and updatesPerMiss how many more
	// repay each page that has to be read there, however good another partition looks.
	leastVisit, updatesPerMiss = 1024, 16
	// mostReruns bounds how often a vertex that was signalled in flight runs again on one entry.
	mostReruns = 4
)

// A runner is a worker's equipment for the async engines.
type runner[V, M, A any] struct {
	*worker[V, M, A]
	engine *asyncEngine[V, M, A]
	queue  *scheduler.Queue
	total  A

	// The partition that it has taken, and what it has not yet reported of its work there.
	partition int
	lo, hi    uint32
	enqueued  int
	updates   int64

	// pending holds its parked vertices, oldest first. They are all in its partition.
	pending, free []*locks.Entry
	stalls        int64
	lockWait      time.Duration

	local      [localSignals]scheduler.Signal[M]
	outgoing   []scheduler.Signal[M]
	priorities []float64
}

func (e *asyncEngine[V, M, A]) newRunner(w *worker[V, M, A]) *runner[V, M, A] {
	r := &runner[V, M, A]{
		worker: w, engine: e, queue: scheduler.NewQueue(e.policy, e.graph.Layout.Span()),
		outgoing: make([]scheduler.Signal[M], 0, outgoingSignals),
	}
	for entries, i := e.table.Entries(w.number), 0; i < len(entries); i++ {
		r.free = append(r.free, &entries[i])
	}
	w.send, w.vertex.Total = r.sendChecked, &r.total
	return r
}

// work runs vertices until none is left anywhere, or the run is interrupted.
func (r *runner[V, M, A]) work() {
	for e := r.engine; ; {
		partition, ok := e.board.Take()
		if !ok {
			return
		}
		r.enter(partition)
		r.stay()
		r.settlePending()
		if r.leave(); e.interrupt.Load() {
			return
		}
	}
}

// stay works in the partition for as long as that pays. With priorities, short visits waste the
// fewest updates. Without them, or if the columns must be read back for each, a visit is one round.
func (r *runner[V, M, A]) stay() {
	e, least := r.engine, int64(r.hi-r.lo)
	if e.policy == scheduler.Priority && e.shares.columnsFit() {
		least = leastVisit + int64(e.counts[r.partition])
	}
	_, missedBefore := r.reader.CacheCounts()
	for done := int64(turnUpdates); r.turn(); done += turnUpdates {
		r.collect(r.partition)
		_, missed := r.reader.CacheCounts()
		if done >= least+updatesPerMiss*(missed-missedBefore) && e.board.Outranks(r.queue.Best()) {
			return
		}
	}
}

// enter starts on a taken partition.
func (r *runner[V, M, A]) enter(partition int) {
	e := r.engine
	r.partition, r.lo, r.hi = partition, 0, 0
	r.collect(partition)
	r.lo, r.hi = e.graph.Layout.Range(partition)
	words := e.queued.within(r.lo, r.hi)
	r.queue.Reset(words)
	for i, left := 0, e.counts[partition]; left > 0 && e.policy != scheduler.Sweep; i++ {
		for word := words[i]; word != 0; word, left = word&(word-1), left-1 {
			r.push(r.lo + uint32(64*i+bits.TrailingZeros64(word)))
		}
	}
	r.report()
}

// push puts a queued vertex of the partition in order.
func (r *runner[V, M, A]) push(position uint32) {
	var priority float64
	if r.engine.priority != nil && r.engine.signalled.has(position) {
		r.vertex.position = position
		priority = r.engine.priority(*raw.First[M](r.inbox.Read(int(position))))
	}
	r.queue.Push(position-r.lo, priority)
}

func (r *runner[V, M, A]) leave() {
	r.post()
	r.report()
	r.lo, r.hi = 0, 0
	r.engine.board.GiveBack(r.partition, r.engine.counts[r.partition] > 0, r.queue.Best())
}

// turn takes some vertices, posts their signals, and reports whether there may be more to take.
func (r *runner[V, M, A]) turn() bool {
	e := r.engine
	for range turnUpdates {
		if len(r.pending) > 0 {
			r.retryPending(locks.EntriesEach - 1)
		}
		if len(r.free) == 0 {
			return false
		}
		member, ok := r.queue.Pop()
		if !ok {
			return false
		}
		if position := r.lo + member; e.queued.has(position) && !e.table.Holds(position) && !r.start(position) {
			return false
		}
	}
	r.post()
	r.report()
	return true
}

// start enters a vertex in the lock table, and runs it or parks it. It fails if the run is interrupted.
func (r *runner[V, M, A]) start(position uint32) bool {
	entry := r.free[len(r.free)-1]
	r.engine.table.Enter(entry, position)
	interrupted := r.engine.interrupt.Load()
	if interrupted || !r.mayRun(entry) {
		r.free, r.pending = r.free[:len(r.free)-1], append(r.pending, entry)
		r.stalls += int64(oneIf(!interrupted))
		return !interrupted
	}
	r.update(entry)
	return true
}

func (r *runner[V, M, A]) mayRun(entry *locks.Entry) bool {
	table := r.engine.table
	if !table.IsExclusive() {
		return true
	}
	if table.IsStillBlocked(entry) {
		return false
	}
	edges, clear := r.walker.open(entry.Vertex, All), true
	for clear && edges.next() {
		clear = table.Clears(entry, edges.neighbors)
	}
	r.walker.close()
	return clear
}

// retryPending runs the parked vertices that can now go on, and waits until at most so many are left.
func (r *runner[V, M, A]) retryPending(most int) {
	var began time.Time
	for !r.engine.interrupt.Load() {
		r.pending = slices.DeleteFunc(r.pending, func(entry *locks.Entry) bool {
			if !r.mayRun(entry) {
				return false
			}
			r.update(entry)
			r.free = append(r.free, entry)
			return true
		})
		if len(r.pending) <= most {
			break
		}
		if began.IsZero() {
			began = time.Now()
		}
		r.collect(r.partition) // the neighbour's worker may be waiting for room to post
		runtime.Gosched()
	}
	if !began.IsZero() {
		r.lockWait += time.Since(began)
	}
}

// settlePending empties the pending queue: by running it, or on an interrupt, into the checkpoint.
func (r *runner[V, M, A]) settlePending() {
	if len(r.pending) == 0 {
		return
	}
	r.retryPending(0)
	e := r.engine
	e.mu.Lock()
	defer e.mu.Unlock()
	for _, entry := range r.pending {
		e.parked = append(e.parked, parkedVertex{entry.Ticket(), entry.Vertex, entry.State})
		r.push(entry.Vertex)
		e.table.Leave(entry)
	}
	r.free, r.pending = append(r.free, r.pending...), r.pending[:0]
}

// runParked runs the vertices that a pause left in the lock table, in ticket order. It runs alone.
func (r *runner[V, M, A]) runParked() {
	e := r.engine
	for _, parked := range e.parked {
		partition := e.graph.Layout.Of(parked.Vertex)
		if r.lo == r.hi || partition != r.partition {
			if r.lo != r.hi {
				r.leave()
			}
			e.board.TakeThis(partition)
			r.enter(partition)
		}
		e.table.Enter(r.free[0], parked.Vertex)
		r.update(r.free[0])
	}
	if e.parked = e.parked[:0]; r.lo != r.hi {
		r.leave()
	}
}

// update takes a vertex that may run through its states, and out of the lock table.
func (r *runner[V, M, A]) update(entry *locks.Entry) {
	e, position := r.engine, entry.Vertex
	again := true
	for runs := 0; again && runs <= mostReruns; runs++ {
		again = r.runOnce(entry, e.phase())
	}
	if again {
		r.push(position)
	} else {
		e.queued.unset(position)
		r.enqueued--
	}
	e.table.Leave(entry)
}

// runOnce reports whether the vertex has cause to run again.
func (r *runner[V, M, A]) runOnce(entry *locks.Entry, phase *Phase[V, M, A]) bool {
	e, position := r.engine, entry.Vertex
	v := r.visit(position, inGather)
	if e.unstarted.Load() > 0 && e.startsSource(position) {
		r.receive(false)
	} else {
		r.receive(e.signalled.has(position))
		e.signalled.unset(position)
	}
	r.updates++

	var gathered M
	if entry.State = locks.Gathering; phase.Gather.Edges != 0 || phase.Gather.Func != nil {
		gathered = r.gather(&phase.Gather)
		r.visit(position, inGather)
	}

	entry.State, v.call, v.Gathered, v.effects = locks.Applying, inApply, gathered, 0
	phase.Apply(v)
	storeShared(r.values, int(position), v.Value, e.guard)

	if entry.State, v.call = locks.Scattering, inScatter; v.effects&scatters != 0 {
		if phase.mustScatter(); phase.Scatter.Func != nil {
			r.scatter(&phase.Scatter, v.carried, everyEdge)
		} else {
			r.signalNeighbors(phase, position, v.carried)
		}
	}
	if v.effects&retires != 0 {
		e.retired.set(position)
		e.signalled.unset(position)
		return false
	}
	return v.effects&wakes != 0 || e.signalled.has(position)
}

// report adds what the runner has counted to the run, and takes the running total back.
func (r *runner[V, M, A]) report() {
	e := r.engine
	e.updates.Add(r.updates)
	e.count(r.partition, r.enqueued)
	e.mu.Lock()
	defer e.mu.Unlock()
	e.stats.Stalls, e.stats.LockWait = e.stats.Stalls+r.stalls, e.stats.LockWait+r.lockWait
	if r.updates, r.enqueued, r.stalls, r.lockWait = 0, 0, 0, 0; e.Reduce != nil {
		e.Reduce(&e.tally, r.tally)
		r.tally, r.total = *new(A), e.tally
	}
}
