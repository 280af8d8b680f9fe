// Package switching runs a program of AnyOrder in whichever of the sync and async engines is faster
// at the time, after PowerSwitch (Xie and others, PPoPP 2015).
//
// The engines share the columns, so a switch hands over only the frontier. One engine has the run at
// a time, and a checkpoint says which.
//
// It may import superstep and async, and what lies below them.
package switching

import (
	"cmp"
	"encoding/binary"
	"io"
	"time"

	"github.com/ooc/ooc/engine"
	"github.com/ooc/ooc/internal/engine/async"
	"github.com/ooc/ooc/internal/engine/exec"
	"github.com/ooc/ooc/internal/engine/program"
	"github.com/ooc/ooc/internal/engine/superstep"
	"github.com/ooc/ooc/internal/fault"
)

// Applies reports whether a job runs under a Driver. Its saved state depends on the answer, so that
// must not depend on what engine was asked for, beyond the job's Kind.
func Applies(job *exec.Job) bool {
	lacksMerge := job.Spec.AnyPhase(func(p program.Phase) bool { return p.Merge == nil })
	return job.Spec.Order == program.AnyOrder && job.Kind != engine.Serializable && !lacksMerge
}

// Widen adds to the demand of the engine that a job starts in the least that the other needs.
func Widen(d exec.Demand, job *exec.Job) exec.Demand {
	inSteps, inRounds := superstep.Demand(job), async.Demand(job)
	// The sync engine keeps its retired vertices throughout, and is measured with one more set.
	d.Fixed = max(inSteps.Fixed, inRounds.Fixed) + int64(job.Graph.Vertices)/8*2
	d.Heap = inSteps.Heap + inRounds.Heap - exec.NewDemand(job).Heap
	d.Loan = max(inSteps.Loan, inRounds.Loan)
	return d
}

// A Driver implements exec.Driver.
type Driver struct {
	// Driver is the engine that has the run.
	exec.Driver

	run *exec.Run
	// steps is nil until it first has the run, and rounds whenever it does not have it.
	steps  *superstep.Engine
	rounds *async.Engine
	// isFree says that it may switch as it sees fit. Otherwise it only returns to the job's Kind.
	isFree bool
	// noRoom is the refusal of a budget that has room only for the job's Kind, or nil.
	noRoom error
	judge  judge
}

// New returns a Driver that starts in the job's Kind. It throws.
func New(run *exec.Run, isFree bool, noRoom error) *Driver {
	d := &Driver{run: run, isFree: isFree && noRoom == nil, noRoom: noRoom, judge: judge{run: run}}
	if run.Job.Kind == engine.Sync {
		d.useSteps()
	} else {
		d.useRounds()
	}
	return d
}

func (d *Driver) useRounds() {
	d.rounds = async.New(d.run)
	d.Driver = d.rounds
}

func (d *Driver) useSteps() {
	if d.steps == nil {
		// A budget that was divided for the async engine has no room to pin the outbox.
		pins := d.run.Shares.Pins
		if d.run.Job.Kind != engine.Sync {
			d.run.Shares.Pins = 1
		}
		d.steps = superstep.New(d.run)
		d.steps.Exchange = watched{d.steps.Exchange, &d.judge}
		d.run.Shares.Pins = pins
	}
	d.rounds = nil
	d.Driver = d.steps
}

// Advance does one superstep, or runs asynchronously until no vertex is queued, or first the one and
// then the other.
func (d *Driver) Advance() {
	if d.rounds == nil && d.steps.CanHandOver() && d.wantsRounds() {
		d.steps.Deliver()
		d.useRounds()
		d.rounds.TakeOver(d.steps.HandOver)
		d.noteSwitch(engine.Async)
	}
	for d.rounds != nil && !d.rounds.IsQuiet() {
		wantsSteps := d.round()
		if d.run.Interrupted() {
			d.run.Pause()
		}
		if wantsSteps && !d.rounds.IsQuiet() && d.rounds.CanHandOver() {
			frontier := d.rounds.HandOver()
			d.useSteps()
			d.steps.TakeOver(frontier)
			d.noteSwitch(engine.Sync)
		}
	}
	if d.rounds == nil {
		d.steps.Advance()
	}
}

func (d *Driver) wantsRounds() bool {
	if d.isFree {
		return d.judge.prefersAsync()
	}
	return d.run.Job.Kind != engine.Sync
}

// round runs the async engine for a while, and reports whether the sync engine should follow.
func (d *Driver) round() bool {
	if !d.isFree && d.run.Job.Kind != engine.Sync {
		d.rounds.Round(time.Time{})
		return false
	}
	began, before := time.Now(), d.rounds.FirstRuns()
	d.rounds.Round(began.Add(d.judge.roundTime()))
	return !d.isFree || d.judge.prefersSync(d.rounds.FirstRuns()-before, time.Since(began))
}

func (d *Driver) noteSwitch(to engine.Kind) {
	d.judge.switched()
	d.run.Stats.Switches++
	d.run.Progress.Switched(to)
}

// savedState comes before the state of the engine that has the run. Version 1 lacks it.
type savedState struct {
	IsAsync, HasRunAsync bool
}

// WriteState implements exec.Driver.
func (d *Driver) WriteState(to io.Writer) error {
	saved := savedState{d.rounds != nil, d.run.Shared.HasRunAsync}
	return cmp.Or(binary.Write(to, binary.LittleEndian, saved), d.Driver.WriteState(to))
}

// ReadState implements exec.Driver.
func (d *Driver) ReadState(from io.Reader, version int) error {
	saved := savedState{d.rounds != nil, d.rounds != nil}
	if version > 1 {
		fault.Throw(binary.Read(from, binary.LittleEndian, &saved))
	}
	if saved.IsAsync != (d.rounds != nil) {
		fault.Throw(d.noRoom)
		if saved.IsAsync {
			d.useRounds()
		} else {
			d.rounds.HandOver()
			d.useSteps()
		}
	}
	d.run.Shared.HasRunAsync = saved.HasRunAsync
	return d.Driver.ReadState(from, version)
}
