// Package async is the async and the serializable engine, which run vertices as they are signalled,
// with no barrier.
//
// The scheduler's queue is a bit for each queued vertex, and its merged message in the inbox column,
// which spills like any other. Only the worker that has taken a shard touches either. A vertex stays
// queued until it has run, so a checkpoint can neither lose a signal nor deliver one twice.
//
// It may import exec, scheduler and locks, and what lies below them.
package async

import (
	"cmp"
	"encoding/binary"
	"io"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/ooc/ooc/bitmap"
	"github.com/ooc/ooc/checkpoint"
	"github.com/ooc/ooc/engine"
	"github.com/ooc/ooc/internal/budget"
	"github.com/ooc/ooc/internal/engine/exec"
	"github.com/ooc/ooc/internal/engine/locks"
	"github.com/ooc/ooc/internal/engine/scheduler"
	"github.com/ooc/ooc/internal/paged"
)

// An Engine implements exec.Driver.
type Engine struct {
	run     *exec.Run
	policy  scheduler.Policy
	board   *scheduler.Board
	table   *locks.Table
	workers []*worker

	queued, signalled, retired bitmap.Dense
	// counts has the number of queued vertices in each shard.
	counts []int
	// started holds the sources that have had their first run, and unstarted counts the others.
	started   *bitmap.Set
	unstarted atomic.Int64

	// mu guards the run's tally and stats, and parked.
	mu sync.Mutex
	// parked is the lock table as the last pause left it.
	parked []parkedVertex
}

// A parkedVertex is an entry of the lock table in a checkpoint. Its message is in the inbox.
type parkedVertex struct {
	Ticket uint64
	Vertex uint32
	State  locks.State
}

const (
	// mostMail is enough that merging a shard's mail is worth loading its pages.
	mostMail = 16 * budget.MiB
	// denseSets counts queued, signalled, retired and the lock table's bits.
	denseSets = 4
	// roadBytes is about what the edges of a road junction take in the cache.
	roadBytes = 32
)

// Demand returns what a job asks of memory in the async engines.
func Demand(job *exec.Job) exec.Demand {
	spec, layout := job.Spec, job.Graph.Layout
	d := exec.NewDemand(job)
	d.CacheShare, d.PinShare = 2, 2
	d.Cursors = int64(2 + bitmap.Bit(spec.Emits()) + bitmap.Bit(spec.Edge != nil))
	d.Fixed += int64(job.Graph.Vertices) / 8 * denseSets
	d.Heap += scheduler.QueueBytes(layout.Span()) + 2*scheduler.OutgoingSignals*int64(spec.SignalBytes+8)
	d.Loan = int64(scheduler.LeastMail(layout, spec.SignalBytes))
	d.Scratch = d.Columns / 4
	d.Messages = mostMail
	d.Working = int64(layout.Span() * (spec.ValueSize() + spec.MessageSize() + roadBytes))
	return d
}

var policies = map[engine.Scheduler]scheduler.Policy{engine.FIFO: scheduler.FIFO, engine.Priority: scheduler.Priority, engine.Sweep: scheduler.Sweep}

// New returns the engine for a run. It throws.
func New(run *exec.Run) *Engine {
	layout, vertices := run.Layout, run.Graph.Vertices
	e := &Engine{
		run: run, policy: policies[run.Job.Scheduler], counts: make([]int, layout.Count()), started: bitmap.NewSet(layout.Count()),
		queued: bitmap.NewDense(vertices), signalled: bitmap.NewDense(vertices), retired: bitmap.NewDense(vertices),
	}
	e.unstarted.Store(run.Shared.SourceCount)
	var held bitmap.Dense
	if run.Job.Kind == engine.Serializable {
		held = bitmap.NewDense(vertices)
	}
	e.table = locks.NewTable(len(run.Workers), held)
	mail := max(scheduler.LeastMail(layout, run.Spec.SignalBytes), min(mostMail, run.SpareRoom()/2)&^63)
	e.board = scheduler.NewBoard(e.policy, layout, run.Spec.SignalBytes, run.Lend(mail))
	for _, w := range run.Workers {
		e.workers = append(e.workers, e.newWorker(w))
	}
	return e
}

// Advance runs vertices until none is queued.
func (e *Engine) Advance() {
	for !e.board.IsIdle() {
		e.board.Halt(false)
		e.run.Parallel(1, func(*exec.Worker) { e.workers[0].runParked() })
		e.run.Parallel(len(e.workers), func(w *exec.Worker) {
			defer e.board.Halt(true) // whatever brings one worker back brings them all
			e.workers[w.Number].work()
		})
		if e.run.Interrupted() {
			e.run.Parallel(len(e.workers), func(w *exec.Worker) {
				for e.workers[w.Number].mergeFullest() {
				}
			})
			e.run.Pause()
		}
	}
}

// IsQuiet implements exec.Driver.
func (e *Engine) IsQuiet() bool { return e.board.IsIdle() }

// count records a change in the number of queued vertices of a shard that the caller has taken.
func (e *Engine) count(shard, change int) {
	e.counts[shard] += change
	e.run.Progress.Active.Add(int64(change))
}

// Wake implements exec.Driver.
func (e *Engine) Wake(position uint32) {
	if !e.queued.Has(position) {
		shard := e.run.Layout.Of(position)
		e.queued.Add(position)
		e.count(shard, 1)
		e.board.Announce(shard)
	}
}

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

// WakeAll implements exec.Driver.
func (e *Engine) WakeAll() {
	e.queued.Complement(e.retired, e.run.Graph.Vertices)
	e.recount()
}

// recount brings counts and the board into line with the queued bits.
func (e *Engine) recount() {
	e.run.Progress.Active.Store(0)
	for shard := range e.counts {
		e.counts[shard] = 0
		e.count(shard, e.queued.Range(e.run.Layout.Range(shard)).Count())
		if e.counts[shard] > 0 {
			e.board.Announce(shard)
		}
	}
}

// Revive implements exec.Driver.
func (e *Engine) Revive() { clear(e.retired) }

// Snapshot implements exec.Driver.
func (e *Engine) Snapshot(marker *checkpoint.Marker) []*paged.Column {
	for _, count := range e.counts {
		marker.Active += int64(count)
	}
	marker.Locks = int64(len(e.parked))
	marker.Queued = marker.Active - marker.Locks
	return []*paged.Column{e.run.Inbox}
}

// WriteState writes the lock table, a byte for each source that says whether it has started, and the sets.
func (e *Engine) WriteState(to io.Writer) error {
	slices.SortFunc(e.parked, func(a, b parkedVertex) int { return cmp.Compare(a.Ticket, b.Ticket) })
	err := cmp.Or(binary.Write(to, binary.LittleEndian, int32(len(e.parked))), binary.Write(to, binary.LittleEndian, e.parked))
	for sources := e.run.Job.Sources.Iterator(); sources.HasNext(); {
		err = cmp.Or(err, binary.Write(to, binary.LittleEndian, e.started.Contains(e.locate(sources.Next()))))
	}
	for _, set := range []bitmap.Dense{e.queued, e.signalled, e.retired} {
		err = cmp.Or(err, set.WriteShards(to, e.run.Layout.Starts))
	}
	return err
}

// ReadState implements exec.Driver.
func (e *Engine) ReadState(from io.Reader, _ int) error {
	var parked int32
	err := binary.Read(from, binary.LittleEndian, &parked)
	e.parked = make([]parkedVertex, parked)
	err = cmp.Or(err, binary.Read(from, binary.LittleEndian, e.parked))
	for sources := e.run.Job.Sources.Iterator(); sources.HasNext(); {
		var started bool
		err = cmp.Or(err, binary.Read(from, binary.LittleEndian, &started))
		if source := sources.Next(); started {
			e.startSource(source)
		}
	}
	for _, set := range []bitmap.Dense{e.queued, e.signalled, e.retired} {
		err = cmp.Or(err, set.ReadShards(from, e.run.Layout.Starts))
	}
	e.recount()
	return err
}
