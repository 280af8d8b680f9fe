package async

import (
	"errors"
	"math/bits"
	"runtime"
	"time"

	"github.com/ooc/ooc/internal/engine/exec"
	"github.com/ooc/ooc/internal/engine/locks"
	"github.com/ooc/ooc/internal/engine/scheduler"
	"github.com/ooc/ooc/internal/fault"
)

const (
	// turnUpdates is how many vertices a worker takes between two exchanges of mail.
	turnUpdates = 256
	// leastVisit is how many updates repay entering a shard, and updatesPerMiss how many more
	// repay each page that has to be read there, however good another shard looks.
	leastVisit, updatesPerMiss = 1024, 16
)

// A worker holds one goroutine's queue and entries of the lock table.
type worker struct {
	*exec.Worker
	engine *Engine
	port   scheduler.Port

	// shard is the one that it has taken. The counts are of work there that it has not yet reported.
	shard    int
	updates  int64
	stalls   int64
	lockWait time.Duration

	// pending holds its parked vertices, oldest first. They are all in its shard.
	pending, free []*locks.Entry
}

func (e *Engine) newWorker(base *exec.Worker) *worker {
	w := &worker{Worker: base, engine: e}
	w.port = scheduler.Port{
		Queued: e.queued, Signalled: e.signalled, Retired: e.retired,
		Prioritised: e.policy == scheduler.Priority && e.run.Spec.HasPriority,
		Queue:       scheduler.NewQueue(e.policy, e.run.Layout.Span()), Post: w.post,
	}
	entries := e.table.Entries(w.Number)
	for i := range entries {
		w.free = append(w.free, &entries[i])
	}
	w.Runner.Attach(&w.port)
	return w
}

// work runs vertices until none is left anywhere, or the run is interrupted.
func (w *worker) work() {
	for {
		shard, ok := w.engine.board.Take()
		if !ok {
			return
		}
		w.enter(shard)
		w.stay()
		w.settlePending()
		w.leave()
		if w.engine.run.Interrupted() {
			return
		}
	}
}

// stay works in the shard for as long as that pays. With priorities, short visits waste the fewest
// updates. Without them, or if the columns must be read back for each, a visit is one round.
func (w *worker) stay() {
	e, least := w.engine, int64(w.port.Hi-w.port.Lo)
	if e.policy == scheduler.Priority && e.run.Shares.ColumnsFit() {
		least = leastVisit + int64(e.counts[w.shard])
	}
	_, missedBefore := w.Reader.CacheCounts()
	for done := int64(turnUpdates); w.turn(); done += turnUpdates {
		w.collect(w.shard)
		_, missed := w.Reader.CacheCounts()
		if done >= least+updatesPerMiss*(missed-missedBefore) && e.board.Outranks(w.port.Queue.Best()) {
			return
		}
	}
}

// enter starts on a taken shard.
func (w *worker) enter(shard int) {
	e, port := w.engine, &w.port
	w.shard = shard
	w.collect(shard)
	port.Lo, port.Hi = e.run.Layout.Range(shard)
	words := e.queued.Range(port.Lo, port.Hi)
	port.Queue.Reset(words)
	for i, left := 0, e.counts[shard]; left > 0 && e.policy != scheduler.Sweep; i++ {
		for word := words[i]; word != 0; word &= word - 1 {
			w.push(port.Lo + uint32(64*i+bits.TrailingZeros64(word)))
			left--
		}
	}
	w.report()
}

// push puts a queued vertex of the shard in order.
func (w *worker) push(position uint32) {
	var priority float64
	if w.port.Prioritised && w.engine.signalled.Has(position) {
		priority = w.Runner.Priority(position)
	}
	w.port.Queue.Push(position-w.port.Lo, priority)
}

func (w *worker) isInShard() bool { return w.port.Lo != w.port.Hi }

func (w *worker) leave() {
	w.port.Flush()
	w.report()
	w.port.Lo, w.port.Hi = 0, 0
	w.engine.board.GiveBack(w.shard, w.engine.counts[w.shard] > 0, w.port.Queue.Best())
}

// turn takes some vertices, posts their signals, and reports whether there may be more to take.
func (w *worker) turn() bool {
	e := w.engine
	for range turnUpdates {
		if len(w.pending) > 0 {
			w.retryPending(locks.EntriesEach - 1)
		}
		if len(w.free) == 0 {
			return false
		}
		member, ok := w.port.Queue.Pop()
		if !ok {
			return false
		}
		if position := w.port.Lo + member; e.queued.Has(position) && !e.table.Holds(position) && !w.start(position) {
			return false
		}
	}
	w.port.Flush()
	w.report()
	return true
}

// report adds what the worker has counted to the run, and takes the running total back.
func (w *worker) report() {
	e := w.engine
	e.run.Updates.Add(w.updates)
	e.count(w.shard, w.port.Enqueued)
	e.mu.Lock()
	defer e.mu.Unlock()
	e.run.Stats.Stalls += w.stalls
	e.run.Stats.LockWait += w.lockWait
	w.updates, w.port.Enqueued, w.stalls, w.lockWait = 0, 0, 0, 0
	w.Runner.ShareTally()
}

// collect delivers the mail of a shard that the worker has taken.
func (w *worker) collect(shard int) {
	e, queued := w.engine, 0
	e.board.Collect(shard, func(signals []byte) { queued += w.Runner.Deliver(signals, e.run.Step.Phase) })
	e.count(shard, queued)
}

var errAbandoned = errors.New("another worker failed")

// post hands signals to the board. While that is full, it merges mail into inboxes.
func (w *worker) post(signals []byte, priorities []float64) {
	e := w.engine
	for len(signals) > 0 {
		posted := e.board.Post(signals, priorities)
		signals = signals[posted*e.run.Spec.SignalBytes:]
		priorities = priorities[min(posted, len(priorities)):]
		if len(signals) == 0 {
			return
		}
		w.collect(w.shard)
		if !w.mergeFullest() {
			if e.run.Failed() {
				fault.Throw(errAbandoned)
			}
			runtime.Gosched() // the rest is for shards whose own workers will collect it
		}
	}
}

// mergeFullest delivers the mail of the free shard that has the most, if any has some.
func (w *worker) mergeFullest() bool {
	e := w.engine
	shard, priority, ok := e.board.TakeFullest()
	if ok {
		w.collect(shard)
		e.board.GiveBack(shard, e.counts[shard] > 0, priority)
	}
	return ok
}
