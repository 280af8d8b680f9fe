package async

import (
	"slices"
	"time"

	"github.com/ooc/ooc/internal/engine/exec"
	"github.com/ooc/ooc/internal/engine/locks"
	"github.com/ooc/ooc/internal/engine/program"
	"github.com/ooc/ooc/internal/engine/scheduler"
)

const (
	// turnUpdates is how many vertices a worker runs between two exchanges of mail.
	turnUpdates = 256
	// reportUpdates is how many it runs between two reports.
	reportUpdates = 1024
	// updatesPerMiss is how many updates repay each page that a visit reads, however good another shard looks.
	updatesPerMiss = 16
)

// A worker holds one goroutine's queue and entries of the lock table.
type worker struct {
	*exec.Worker
	engine *Engine
	port   scheduler.Port
	how    program.Updating
	// maySignal is that of the program.
	maySignal bool
	// shard is the one that it has taken.
	shard int
	batch []uint32
	// notices lists the shards with mail that the board has not been told of.
	notices []int
	members []uint16
	// gathered is what a sweep gathered for a shard, and blocks the room for that sweep.
	gathered, blocks []byte

	// pending holds its parked vertices, oldest first. They are all in its shard.
	pending, free []*locks.Entry

	unreported counts
}

// counts are of a worker's recent work.
type counts struct {
	// firstRuns counts the updates of vertices that had not run, where the pace keeps track.
	updates, firstRuns int64
	// queued is the change in the number of queued vertices.
	queued, visits, stalls int64
	lockWait               time.Duration
}

func (e *Engine) newWorker(base *exec.Worker) *worker {
	spec := e.run.Spec
	w := &worker{Worker: base, engine: e, maySignal: maySignal(spec), batch: make([]uint32, program.BatchVertices(spec.ValueSize(), spec.MessageSize()))}
	w.port = scheduler.Port{
		Queued: e.queued, Signalled: e.signalled, Retired: e.retired, Prioritised: e.policy == scheduler.Priority,
		Queue: scheduler.NewQueue(e.policy, e.run.Layout.Span()), Post: w.post,
	}
	w.how.SharesValues = spec.AnyPhase(func(p program.Phase) bool { return p.Gather.Kind == program.FuncGather || p.HasScatterFunc })
	if e.table != nil {
		entries := e.table.Entries(w.Number)
		for i := range entries {
			w.free = append(w.free, &entries[i])
		}
	}
	return w
}

// work runs vertices until none is left anywhere, or the round is to stop.
func (w *worker) work() {
	e := w.engine
	defer e.board.Halt(true) // whatever brings one worker back brings them all
	for {
		shard, ok := e.board.Take()
		if !ok {
			return
		}
		w.enter(shard)
		isCutShort := w.visit()
		w.settlePending()
		w.leave(isCutShort)
		if e.isStopping() {
			return
		}
	}
}

// visit works in the shard for as long as that pays, and reports whether the round's end cut it short.
func (w *worker) visit() (isCutShort bool) {
	e := w.engine
	least := e.leastVisit(w.shard)
	_, missedBefore := w.Reader.CacheCounts()
	w.unreported.visits++
	for done := w.sweepShard(); ; {
		turn := w.turn()
		done += turn
		w.flush()
		w.collect(w.shard)
		if w.unreported.updates >= reportUpdates {
			w.report()
		}
		if e.isStopping() {
			return !w.port.Queue.IsAtEnd()
		}
		if turn == 0 && !w.goesRoundAgain(done, least) {
			return false
		}
		_, missed := w.Reader.CacheCounts()
		if done >= least+updatesPerMiss*int(missed-missedBefore) && e.board.Outranks(w.port.Queue.Best()) {
			return false
		}
	}
}

// goesRoundAgain restarts a Sweep for vertices that have only woken themselves, while their lists
// are in memory. Where there are signals, it pays to wait for those of other shards.
func (w *worker) goesRoundAgain(done, least int) bool {
	e := w.engine
	w.countEnqueued()
	if e.policy != scheduler.Sweep || maySignal(e.run.Spec) || e.shards[w.shard].queued <= len(w.pending) || done >= least {
		return false
	}
	w.port.Queue.Swept = 0
	return true
}

// turn runs vertices until it is time to exchange mail, and returns how many it took.
func (w *worker) turn() (taken int) {
	e := w.engine
	isStrict := e.pace.isStrict.Load()
	for {
		count := w.runBatch(len(w.batch), e.pace.ran != nil && !isStrict)
		taken += count
		if count == 0 || taken >= turnUpdates || isStrict || e.run.Interrupted() {
			return taken
		}
	}
}

// runBatch takes at most so many vertices from the queue, runs or parks them, and returns how many.
func (w *worker) runBatch(most int, isLoose bool) int {
	e, queue := w.engine, w.port.Queue
	if e.table != nil && !w.makeRoom() {
		return 0
	}
	// A batch takes its messages before any of it runs. Without priorities to say that they are alike,
	// its vertices would miss each other's signals, and run several times as often.
	missesSignals := e.policy != scheduler.Priority && w.maySignal
	if e.table != nil || e.unstarted.Load() > 0 || missesSignals {
		most = 1
	}
	batch := queue.Take(w.batch[:0:most], isLoose)
	for len(batch) == 0 && queue.NeedsRefill() {
		w.refill()
		batch = queue.Take(batch, isLoose)
	}
	taken := len(batch)
	w.port.Enqueued -= taken
	if e.Withheld != nil {
		batch = slices.DeleteFunc(batch, w.deferIfWithheld)
	}
	switch {
	case len(batch) == 0:
	case e.table != nil:
		w.start(batch[0])
	default:
		w.update(batch)
	}
	return taken
}

// update runs vertices that have left the queue. A source that has not started must be alone.
func (w *worker) update(batch []uint32) {
	e := w.engine
	w.unreported.updates += int64(len(batch))
	w.unreported.firstRuns += e.pace.noteRuns(batch)
	w.how.LeavesMessages = e.startSource(batch[0])
	w.Runner.Update(batch, &w.how)
	if w.how.LeavesMessages && e.signalled.Has(batch[0]) {
		w.port.Enqueue(batch[0], w.priorityOf(batch[0]))
	}
}

// priorityOf ranks a queued vertex of a taken shard.
func (w *worker) priorityOf(position uint32) float64 {
	if w.port.Prioritised && w.engine.signalled.Has(position) {
		return w.Runner.Priority(position)
	}
	return 0
}

func (w *worker) deferIfWithheld(position uint32) bool {
	if !w.engine.Withheld.Has(position) {
		return false
	}
	w.engine.deferred.Add(position)
	return true
}

// requeueDeferred puts the withheld vertices back in the queue. It runs alone.
func (w *worker) requeueDeferred() {
	e := w.engine
	for shard := e.run.Own.First; e.deferred != nil && shard < e.run.Own.End; shard++ {
		lo, hi := e.run.Layout.Range(shard)
		positions := e.deferred.Range(lo, hi).AppendMembers(nil, lo)
		clear(e.deferred.Range(lo, hi))
		for _, position := range positions {
			w.port.Enqueue(position, 0)
		}
		w.announce(shard, positions)
	}
}

// report adds what the worker has counted to the run, and takes the running total back.
func (w *worker) report() {
	e, counted := w.engine, w.unreported
	w.unreported = counts{}
	e.run.Updates.Add(counted.updates)
	e.run.Progress.Active.Add(counted.queued)
	e.mu.Lock()
	defer e.mu.Unlock()
	e.run.Stats.Stalls += counted.stalls
	e.run.Stats.LockWait += counted.lockWait
	e.pace.adjust(counted, e.board)
	w.Runner.ShareTally()
}
