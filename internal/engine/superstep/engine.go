// Package superstep is the sync engine.
//
// A superstep first delivers what the one before it sent, and then gathers, applies and scatters,
// each stage over all shards before the next begins. Most stages can be done in several ways, and
// the engine picks the cheapest for the frontier and the budget. The choice never changes a bit:
// whichever way a value travels, it is folded in one order. That is first what Apply sent, then what
// was scattered over in-edges, then over out-edges, each in order of the sender's position.
//
// It may import exec, sweep, windows, join and components, and what lies below them.
package superstep

import (
	"slices"

	"github.com/ooc/ooc/bitmap"
	"github.com/ooc/ooc/internal/engine/components"
	"github.com/ooc/ooc/internal/engine/exec"
	"github.com/ooc/ooc/internal/engine/join"
	"github.com/ooc/ooc/internal/engine/kernel"
	"github.com/ooc/ooc/internal/engine/msglog"
	"github.com/ooc/ooc/internal/engine/program"
	"github.com/ooc/ooc/internal/engine/sweep"
	"github.com/ooc/ooc/internal/engine/windows"
	"github.com/ooc/ooc/internal/paged"
	"github.com/ooc/ooc/shards"
)

// The stages of a superstep after exec.Starting, in order. Checkpoints hold these numbers.
const (
	pushing        exec.Stage = 2
	merging        exec.Stage = 3
	pulling        exec.Stage = 4
	activating     exec.Stage = 5
	wholeGraph     exec.Stage = 6
	gathering      exec.Stage = 7
	applying       exec.Stage = 8
	scatteringDown exec.Stage = 9
	scatteringUp   exec.Stage = 10
	atBarrier      exec.Stage = 11
)

// An Exchange decides how what was scattered gets to its receivers. On one machine every sender is
// local. On a cluster, those of other partitions have sent their values ahead to mirrors.
type Exchange interface {
	// Pulls reports whether the receivers are to fetch the pending scatter from the outbox.
	Pulls() bool
	// Push delivers it otherwise: to the inbox, or to the log of messages that have arrived.
	Push()
	// Activated is told which vertices run in this superstep.
	Activated(frontier *bitmap.Set)
	// IsQuiet reports whether nothing is woken or on its way anywhere.
	IsQuiet() bool
}

// An Engine runs supersteps. It implements exec.Driver.
type Engine struct {
	// Scattering holds the vertices that have a value in Outbox, yet to be scattered.
	Scattering *bitmap.Set
	Outbox     *paged.Column
	// Arrived holds the messages for this superstep, and sent those for the next.
	Arrived, sent *msglog.Log
	// Exchange starts as the one for a single machine.
	Exchange Exchange
	// Partials is set while a gather is split over a cluster: see sweep.Sweep.
	Partials *paged.Column

	run     *exec.Run
	layout  *shards.Layout
	workers []*worker
	// current holds the vertices that run in this superstep, and next those woken for the one after.
	// They swap at the barrier. signalled have a message, and have not retired.
	current, next, signalled *bitmap.Set
	retired                  bitmap.Dense
	retiredIn                []int
	gathered                 *paged.Column
	// oldMirrors is a copy of the mirrors from before the superstep: see fusedGather.
	oldMirrors *paged.Column

	alarms     *alarms
	deferred   *deferred
	edgeCopies edgeCopies
	triangles  *join.Counter
	grouper    *windows.Grouper
	components *components.Finder

	saved savedState
	loan  loan
	// kept lies in the loan, while its use is fusing.
	kept *sweep.Kept
	// emptiedFor is the fold by which the accumulators of direct pushes are empty, while the loan has those.
	emptiedFor *kernel.Untyped
	// uniform is the one value that all of Scattering have in the outbox, or nil.
	uniform []byte
	// everyMember is the numbers from 0 up to the span of a shard.
	everyMember []uint32
}

// A worker holds one goroutine's cursors and buffers.
type worker struct {
	*exec.Worker
	messages   msglog.Client
	oldMirrors *paged.Cursor
	list       *shards.List
	members    []uint32
	// signalled is written in one stage and read in another. The others collect Apply's effects.
	signalled, scatters, wakes, defers *bitmap.Marks
	pushed                             kernel.Pushed
	batch                              program.Batch
}

// New returns the engine for a run.
func New(run *exec.Run) *Engine {
	layout, size := run.Layout, run.Spec.MessageSize()
	set := func() *bitmap.Set { return bitmap.NewSet(layout.Count()) }
	e := &Engine{
		run: run, layout: layout, Scattering: set(), current: set(), next: set(), signalled: set(),
		retired: bitmap.NewDense(run.Graph.Vertices), retiredIn: make([]int, layout.Count()),
		Outbox: run.VertexColumn("outbox", run.Spec.SentSize()), gathered: run.VertexColumn("gathered", size), oldMirrors: run.VertexColumn("old mirrors", size),
		Arrived: run.Spec.Log.New(run.Pool, "log0", layout.Count()), sent: run.Spec.Log.New(run.Pool, "log1", layout.Count()),
		alarms: newAlarms(run), deferred: newDeferred(run), triangles: join.NewCounter(run), grouper: windows.NewGrouper(run), everyMember: make([]uint32, layout.Span()),
	}
	e.Exchange = local{e}
	e.components = components.NewFinder(run, e.retired)
	for i := range e.everyMember {
		e.everyMember[i] = uint32(i)
	}
	for _, w := range run.Workers {
		w.Outbox = w.NewCursor(e.Outbox, run.MessagePins(1))
		w.Gathered = w.NewCursor(e.gathered, 1)
		w.WakeAt = e.alarms.setter(w.Number)
		marks := func() *bitmap.Marks { return bitmap.NewMarks(layout.Span()) }
		e.workers = append(e.workers, &worker{
			Worker: w, messages: w.Runner.Messages(), oldMirrors: w.NewCursor(e.oldMirrors, 1), members: make([]uint32, layout.Span()),
			list: w.Reader.NewList(), signalled: marks(), scatters: marks(), wakes: marks(), defers: marks(),
		})
	}
	return e
}

// SendingPhase returns the number of the phase whose messages are being delivered.
func (e *Engine) SendingPhase() int { return int(e.saved.SendingPhase) }

// Sender returns that phase.
func (e *Engine) Sender() *program.Phase { return &e.run.Spec.Phases[e.saved.SendingPhase] }

// Advance does what is left of a superstep.
func (e *Engine) Advance() {
	e.copyEdges()
	e.run.Shared.UsesEdgeCopies = true
	defer func() { e.run.Shared.UsesEdgeCopies = false }()
	place := &e.run.Place
	for ; place.Stage != atBarrier; place.Stage++ {
		e.do(place.Stage)
	}
	e.alarms.ring(e.next, e.retired, e.workers[0].wakes)
	e.deferred.push()
	e.Arrived.Reset()
	e.current, e.next = e.next, e.current
	e.Arrived, e.sent = e.sent, e.Arrived
	e.saved = savedState{savedStateV1: savedStateV1{SendingPhase: int32(e.run.Step.Phase), Swapped: !e.saved.Swapped}}
	place.Stage = exec.Starting
}

func (e *Engine) do(stage exec.Stage) {
	switch stage {
	case exec.Starting:
		e.run.Shared.Superstep++
		e.uniform = e.uniformValue()
		e.saved.Pulls = e.Scattering.Count() > 0 && e.Exchange.Pulls()
	case pushing:
		if e.Scattering.Count() > 0 && !e.saved.Pulls {
			e.Exchange.Push()
		}
	case merging:
		e.merge()
	case pulling:
		if e.saved.Pulls {
			e.pull()
		}
	case activating:
		e.activate()
		e.group()
	case wholeGraph:
		e.computeWholeGraph()
	case gathering:
		e.gather()
	case applying:
		e.apply()
	case scatteringDown, scatteringUp:
		e.scatter(stage)
	}
}

// forShards is exec.Run.ForShards with this engine's workers.
func (e *Engine) forShards(pass exec.Pass, do func(w *worker, shard int)) {
	e.run.ForShards(pass, func(w *exec.Worker, shard int) { do(e.workers[w.Number], shard) })
}

// membersOf returns a set's members in a shard, which are valid until the worker's next call.
func (e *Engine) membersOf(set *bitmap.Set, shard int, w *worker) []uint32 {
	if masters := e.run.Masters(shard); set.CountIn(shard) == masters {
		return e.everyMember[:masters]
	}
	return set.Members(shard, w.members)
}

// activate settles which vertices run.
func (e *Engine) activate() {
	for shard := range e.signalled.Occupied() {
		e.current.Union(shard, e.signalled)
	}
	e.filter()
	e.Scattering.Clear()
	e.run.Progress.Active.Store(e.current.Count())
	e.Exchange.Activated(e.current)
}

// filter leaves in the frontier only the vertices that the phase's Filter picks. It takes no checkpoint.
func (e *Engine) filter() {
	if !e.run.Phase().HasFilter {
		return
	}
	e.share(slices.Collect(e.current.Occupied()), e.run.WorkersFor(e.current.Count()), func(w *worker, shard int) {
		w.Runner.Filter(e.batchOf(e.current, shard, w), w.wakes)
		e.current.Drop(shard)
		w.wakes.MoveTo(e.current, shard)
		e.signalled.Intersect(shard, e.current)
	})
}

// IsQuiet implements exec.Driver.
func (e *Engine) IsQuiet() bool { return e.Exchange.IsQuiet() }

// IsIdle reports whether nothing is woken or on its way from this engine's own shards.
func (e *Engine) IsIdle() bool {
	return e.current.Count() == 0 && e.Scattering.Count() == 0 && e.Arrived.IsEmpty() && e.alarms.log.IsEmpty()
}

// Wake implements exec.Driver.
func (e *Engine) Wake(position uint32) {
	if shard := e.layout.Of(position); e.run.Own.Has(shard) && !e.retired.Has(position) {
		e.current.Add(shard, position-e.layout.Starts[shard])
	}
}

// WakeAll implements exec.Driver.
func (e *Engine) WakeAll() {
	var words bitmap.Dense
	for shard := e.NextUnretired(e.run.Own.First); shard < e.run.Own.End; shard = e.NextUnretired(shard + 1) {
		masters := e.run.Masters(shard)
		if e.retiredIn[shard] == 0 {
			e.current.Fill(shard, masters)
			continue
		}
		if words == nil {
			words = bitmap.NewDense(uint32(e.layout.Span()))
		}
		e.current.AddWords(shard, e.unretired(shard, words))
	}
}

// unretired returns the vertices of a shard that have not retired, in the room of words.
func (e *Engine) unretired(shard int, words bitmap.Dense) bitmap.Dense {
	lo, hi := e.layout.Range(shard)
	words = words.Range(0, hi-lo)
	words.Complement(e.retired.Range(lo, hi), hi-lo)
	return words
}

// NextUnretired returns the first shard from this one on with a vertex that has not retired, or the
// number of shards.
func (e *Engine) NextUnretired(shard int) int {
	for shard < e.layout.Count() && e.retiredIn[shard] == e.run.Masters(shard) {
		shard++
	}
	return shard
}

// Revive implements exec.Driver.
func (e *Engine) Revive() {
	clear(e.retired)
	clear(e.retiredIn)
}
