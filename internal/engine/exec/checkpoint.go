package exec

import (
	"cmp"
	"context"
	"encoding/binary"
	"io"
	"math"
	"time"

	"github.com/ooc/ooc/checkpoint"
	"github.com/ooc/ooc/internal/engine/program"
	"github.com/ooc/ooc/internal/fault"
	"github.com/ooc/ooc/internal/paged"
)

const (
	defaultInterval = 30 * time.Second
	defaultKeep     = 2
)

// StateVersion is raised whenever the bytes of an engine's saved state, or their meaning, change
// after a release. A state starts with minus its version. Version 1 has no such mark: it starts with
// its Stage, which is never negative.
const StateVersion = 2

// savedStep is the part of a run's state that follows its Stage.
type savedStep struct {
	Shard                    int32
	Number, Superstep, Phase int64
	Change, Done             float64
}

func (r *Run) startCheckpoints(store *checkpoint.Run) {
	r.store = store
	r.Config.CheckpointEvery = cmp.Or(r.Config.CheckpointEvery, defaultInterval)
	r.timer = time.AfterFunc(r.Config.CheckpointEvery, r.Interrupt)
}

// Interrupt asks the workers to come back for a Pause.
func (r *Run) Interrupt() { r.interrupt.Store(true) }

// Interrupted reports whether the workers are to come back.
func (r *Run) Interrupted() bool { return r.interrupt.Load() }

// Pause takes the checkpoint that the interrupt asked for. If the context has ended, it then throws.
// No worker may be running.
func (r *Run) Pause() {
	if r.store == nil { // only the end of its context interrupts a partition
		fault.Throw(cmp.Or(r.ctx.Err(), context.Canceled))
	}
	began := time.Now()
	r.timer.Stop()
	r.interrupt.Store(false)
	stopping := r.ctx.Err()
	marker := checkpoint.Marker{Superstep: r.Step.Number}
	columns := r.Columns(&marker)
	r.save(marker, columns, r.WriteState, cmp.Or(r.Config.Keep, defaultKeep))
	r.Stats.Paused += time.Since(began)
	if stopping != nil {
		fault.Throw(cmp.Or(r.store.Wait(), stopping))
	}
}

// Columns returns those that a saved state needs, and fills in the engine's counts.
func (r *Run) Columns(marker *checkpoint.Marker) []*paged.Column {
	columns := append(r.Driver.Snapshot(marker), r.Values, r.Mirrors)
	if r.EdgeData != nil {
		columns = append(columns, r.EdgeData)
	}
	return columns
}

func (r *Run) finish() {
	columns := []*paged.Column{r.Values}
	if r.Spec.EdgeData.Keep {
		columns = append(columns, r.EdgeData)
	}
	r.save(r.Conclude(), columns, func(io.Writer) error { return nil }, cmp.Or(r.Config.Keep, 1))
	fault.Throw(r.store.Wait())
}

// Conclude has the program check its result and sum it up, and returns the result's marker.
func (r *Run) Conclude() checkpoint.Marker {
	if r.Spec.HasCheck {
		r.Spread(r.Own, func(w *Worker, shard int) { w.Runner.Check(r.Layout.Range(shard)) })
	}
	facts := r.Instance.Summary(&r.Step)
	if r.Spec.SkipMissing {
		facts = append(facts, program.Fact{Name: "missing_sources", Value: float64(r.Job.MissingSources)})
	}
	marker := checkpoint.Marker{Superstep: r.Step.Number, Final: true, Converged: r.Step.Converged}
	for _, fact := range facts {
		if !math.IsNaN(fact.Value) && !math.IsInf(fact.Value, 0) { // JSON has no place for them
			marker.Facts = append(marker.Facts, checkpoint.Fact(fact))
		}
	}
	return marker
}

func (r *Run) save(marker checkpoint.Marker, columns []*paged.Column, state func(io.Writer) error, keep int) {
	r.releaseCursors()
	marker.Updates = r.Updates.Load()
	r.Stats.Checkpoints++
	done := func(id int, err error) {
		if err != nil {
			r.Interrupt() // the next Save reports it
			return
		}
		r.timer.Reset(r.Config.CheckpointEvery)
		r.Progress.report(id)
	}
	fault.Throw(r.store.Save(r.Pool, checkpoint.Cut{Marker: marker, Columns: columns, State: state, Keep: keep, Done: done}))
}

// WriteState writes all that a run needs to carry on, beside its columns and its count of updates.
func (r *Run) WriteState(to io.Writer) error {
	step := savedStep{r.Place.Shard, r.Step.Number, r.Shared.Superstep, int64(r.Step.Phase), r.Step.Change, r.Step.Done}
	err := cmp.Or(binary.Write(to, binary.LittleEndian, [2]int32{-StateVersion, int32(r.Place.Stage)}), binary.Write(to, binary.LittleEndian, step))
	for _, aggregate := range r.Instance.Aggregates() {
		_, writeErr := to.Write(aggregate)
		err = cmp.Or(err, writeErr)
	}
	return cmp.Or(err, r.Driver.WriteState(to))
}

func (r *Run) resume(from *checkpoint.Checkpoint) {
	state, err := r.store.OpenState(from)
	fault.Throw(err)
	r.ReadState(state)
	r.Updates.Store(from.Updates)
	r.Progress.step(&r.Step)
}

// ReadState reads what WriteState wrote, in this or an earlier version. It throws.
func (r *Run) ReadState(state io.Reader) {
	version := 1
	fault.Throw(binary.Read(state, binary.LittleEndian, &r.Place.Stage))
	if r.Place.Stage < 0 {
		version = -int(r.Place.Stage)
		fault.Throw(binary.Read(state, binary.LittleEndian, &r.Place.Stage))
	}
	if version > StateVersion {
		fault.Throw(fault.Invalid("the checkpoint has version %d of the engine's state, and this ooc reads up to version %d: use a later ooc", version, StateVersion))
	}
	var saved savedStep
	fault.Throw(binary.Read(state, binary.LittleEndian, &saved))
	r.Place.Shard = saved.Shard
	r.Shared.Superstep = saved.Superstep
	r.Step.Number = saved.Number
	r.Step.Phase = int(saved.Phase)
	r.Step.Change, r.Step.Done = saved.Change, saved.Done
	for _, aggregate := range r.Instance.Aggregates() {
		_, err := io.ReadFull(state, aggregate)
		fault.Throw(err)
	}
	fault.Throw(r.Driver.ReadState(state, version))
}
