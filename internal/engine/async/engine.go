// Package async is the async and the serializable engine, which run vertices as they are signalled,
// with no barrier.
//
// The scheduler's queue is a bit for each queued vertex, and its merged message in the inbox column,
// which spills like any other. Only the worker that has taken a shard touches either. A checkpoint is
// taken between rounds, when no vertex is running and all mail is merged, so it can neither lose a
// signal nor deliver one twice.
//
// It may import exec, sweep, scheduler and locks, and what lies below them.
package async

import (
	"cmp"
	"math"
	"sync"
	"sync/atomic"
	"time"

	"github.com/ooc/ooc/bitmap"
	"github.com/ooc/ooc/engine"
	"github.com/ooc/ooc/internal/engine/exec"
	"github.com/ooc/ooc/internal/engine/locks"
	"github.com/ooc/ooc/internal/engine/program"
	"github.com/ooc/ooc/internal/engine/scheduler"
	"github.com/ooc/ooc/internal/paged"
	"github.com/ooc/ooc/internal/raw"
)

// An Engine runs the vertices of its run's own shards. It implements exec.Driver.
type Engine struct {
	// Remote is given the signals for a shard that is not one of the run's own. Many workers call it.
	Remote func(w *exec.Worker, signals []byte)
	// Withheld, if not nil, holds vertices that stay queued and do not run. It may change between rounds.
	Withheld bitmap.Dense

	run     *exec.Run
	policy  scheduler.Policy
	mail    *scheduler.Mail
	board   *scheduler.Board
	workers []*worker
	// table is nil if neighbours may run together, or there is only one worker.
	table *locks.Table
	// loanBytes covers the mail and the flat mirrors.
	loanBytes int
	// overdue says that the round's deadline has passed.
	overdue atomic.Bool

	// deferred holds the withheld vertices that have come up in this round, and are not in queued.
	queued, signalled, retired, deferred bitmap.Dense
	shards                               []shardState
	// order has each shard's queued members under FIFO, from the shard's first position on.
	order *paged.Column
	// started holds the sources that have had their first run, and unstarted counts the others.
	started   *bitmap.Set
	unstarted atomic.Int64

	// mu guards the run's tally and stats, pace and parked.
	mu   sync.Mutex
	pace pace
	// parked is the lock table as the last pause left it, oldest first. Its vertices are in queued.
	parked []parkedVertex
}

var policies = map[engine.Scheduler]scheduler.Policy{engine.FIFO: scheduler.FIFO, engine.Priority: scheduler.Priority, engine.Sweep: scheduler.Sweep}

// policyOf returns FIFO for a program that has nothing to rank its vertices by.
func policyOf(job *exec.Job) scheduler.Policy {
	policy := policies[cmp.Or(job.Scheduler, engine.Scheduler(job.Spec.Scheduler))]
	hasPriorities := job.Spec.HasPriority && maySignal(job.Spec)
	if policy == scheduler.Priority && !hasPriorities {
		return scheduler.FIFO
	}
	return policy
}

// maySignal is false if Vertex.Send would be refused, for want of a Merge.
func maySignal(spec *program.Spec) bool { return spec.Sends() || spec.MessageSize() == 0 }

// New returns the engine for a run. It throws.
func New(run *exec.Run) *Engine {
	layout, vertices := run.Layout, run.Graph.Vertices
	e := &Engine{
		run: run, policy: policyOf(run.Job), shards: make([]shardState, layout.Count()), started: bitmap.NewSet(layout.Count()),
		queued: bitmap.NewDense(vertices), signalled: bitmap.NewDense(vertices), retired: bitmap.NewDense(vertices),
		order: run.VertexColumn("queue", orderBytes),
	}
	for sources := run.Job.Sources.Iterator(); sources.HasNext(); {
		e.unstarted.Add(int64(bitmap.Bit(run.Own.Has(layout.Of(sources.Next())))))
	}
	if run.Job.Kind == engine.Serializable && len(run.Workers) > 1 {
		e.table = locks.NewTable(len(run.Workers), vertices)
	}
	for _, w := range run.Workers {
		e.workers = append(e.workers, e.newWorker(w))
	}
	if countsRepeats(run.Job) {
		e.pace.ran = bitmap.NewDense(vertices)
	}
	e.attach()
	return e
}

// attach takes over the run's workers and its loan.
func (e *Engine) attach() {
	run := e.run
	run.Shared.HasRunAsync = true
	if run.Job.Kind != engine.Serializable && run.Spec.ReadsNeighbors() {
		run.Shared.Guard, run.Shared.EdgeGuard = new(program.Guard), new(program.Guard)
	}
	mailBytes := e.mailBytes()
	flatBytes := e.flatBytes(mailBytes)
	e.loanBytes = mailBytes + raw.Room[byte](flatBytes)
	space := run.Lend(e.loanBytes)
	e.mail = scheduler.NewMail(run.Layout.Count(), run.Spec.SignalBytes, raw.Carve[byte](&space, mailBytes))
	if flatBytes > 0 {
		run.Shared.FlatMirrors = space[:flatBytes]
		paged.ReadValues(run.Mirrors, 0, run.Shared.FlatMirrors)
	}
	e.board = scheduler.NewBoard(e.policy, e.mail)
	for _, w := range e.workers {
		w.Runner.Attach(&w.port)
	}
}

// Advance runs vertices until none is queued.
func (e *Engine) Advance() {
	for !e.IsQuiet() {
		e.Round(time.Time{})
		if e.run.Interrupted() {
			e.run.Pause()
		}
	}
}

// Round runs vertices until none is left that may run, a deadline passes, or the run is interrupted.
// The zero deadline is none. It leaves no mail, and only an interrupt leaves a vertex parked.
func (e *Engine) Round(deadline time.Time) {
	e.overdue.Store(false)
	if !deadline.IsZero() {
		defer time.AfterFunc(time.Until(deadline), func() { e.overdue.Store(true) }).Stop()
	}
	if e.Withheld != nil && e.deferred == nil {
		e.deferred = bitmap.NewDense(e.run.Graph.Vertices)
	}
	e.parallel(1, (*worker).runParked)
	e.stream()
	e.board.Halt(false)
	if !e.board.IsIdle() && !e.shouldStream() {
		e.parallel(len(e.workers), (*worker).work)
	}
	if !e.board.IsIdle() {
		e.parallel(len(e.workers), (*worker).mergeAllMail)
	}
	e.parallel(1, (*worker).requeueDeferred)
}

func (e *Engine) parallel(count int, work func(*worker)) {
	e.run.Parallel(count, func(base *exec.Worker) {
		w := e.workers[base.Number]
		w.how.Phase = e.run.Step.Phase
		work(w)
		w.report()
	})
}

func (e *Engine) isStopping() bool { return e.run.Interrupted() || e.overdue.Load() }

// IsQuiet implements exec.Driver.
func (e *Engine) IsQuiet() bool { return e.board.IsIdle() }

// Best returns the least priority of a queued vertex, between rounds. It is +Inf if none is queued,
// and otherwise 0 unless the scheduler is priority.
func (e *Engine) Best() float64 {
	if best, ok := e.board.Best(); ok {
		return best
	}
	return math.Inf(1)
}

// Receive delivers signals for the run's own shards, between rounds. It is quickest if they are in
// order of target. It throws.
func (e *Engine) Receive(signals []byte) {
	e.parallel(1, func(w *worker) { w.receive(signals) })
}

// Wake implements exec.Driver.
func (e *Engine) Wake(position uint32) {
	if shard := e.run.Layout.Of(position); e.run.Own.Has(shard) && !e.queued.Has(position) {
		e.queued.Add(position)
		e.shards[shard].queued++
		e.shards[shard].kept.Forget()
		e.run.Progress.Active.Add(1)
		e.board.Announce(shard, 0)
	}
}

// WakeAll implements exec.Driver.
func (e *Engine) WakeAll() {
	lo, hi := e.run.Layout.Starts[e.run.Own.First], e.run.Layout.Starts[e.run.Own.End]
	e.queued.Range(lo, hi).Complement(e.retired.Range(lo, hi), hi-lo)
	e.recount(0)
}

// recount brings the shards and the board into line with the queued bits. The priority is an estimate for all.
func (e *Engine) recount(priority float64) {
	var line []scheduler.Waiting
	var active int64
	for shard := range e.shards {
		state := &e.shards[shard]
		state.queued = e.queued.Range(e.run.Layout.Range(shard)).Count()
		state.kept.Forget()
		active += int64(state.queued)
		if state.queued > 0 {
			line = append(line, scheduler.Waiting{Shard: int32(shard), Priority: priority})
		}
	}
	e.board.SetLine(line)
	e.run.Progress.Active.Store(active)
}

// WakeDeferred implements exec.Driver. No vertex can have been deferred.
func (e *Engine) WakeDeferred(int64) {}

// Revive implements exec.Driver.
func (e *Engine) Revive() { clear(e.retired) }

// locate returns a position's shard, and its number there.
func (e *Engine) locate(position uint32) (shard int, member uint32) {
	shard = e.run.Layout.Of(position)
	return shard, position - e.run.Layout.Starts[shard]
}

// startSource notes a source's first run, and reports whether this is one. As in a first superstep,
// that run has no message, even if another source got to it sooner.
func (e *Engine) startSource(position uint32) bool {
	if e.unstarted.Load() == 0 || !e.run.Job.Sources.Contains(position) {
		return false
	}
	shard, member := e.locate(position)
	if e.started.Contains(shard, member) {
		return false
	}
	e.started.Add(shard, member)
	e.unstarted.Add(-1)
	return true
}
