package ooc

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"time"

	"github.com/ooc/ooc/checkpoint"
	"github.com/ooc/ooc/engine"
	"github.com/ooc/ooc/internal/fault"
	"github.com/ooc/ooc/internal/history"
	"github.com/ooc/ooc/storage"
)

// RunOptions say how to run a job. The zero value is ready to use.
type RunOptions struct {
	// Name names the run. The default is made from the program, its parameters and the engine.
	// A name that another job has is refused, unless Fresh is set.
	Name string
	// Fresh starts again, in place of whatever is stored under the name.
	Fresh bool
	// Engine and Scheduler are chosen from the program and the graph unless they are set.
	Engine    engine.Kind
	Scheduler engine.Scheduler
	// CheckpointEvery is counted from the end of the last checkpoint. 0 is 30 seconds.
	CheckpointEvery time.Duration
	// KeepCheckpoints is how many to keep. 0 is two while the run lasts, and then only the result.
	KeepCheckpoints int
	// Recipe is any JSON to keep with a new run, such as what is needed to build its job again.
	Recipe json.RawMessage
	// Settings are kept with the run, each in place of what an earlier attempt gave under its name.
	Settings Settings
	// Delegate, if set, does the work in place of this process. Package cluster sets it.
	Delegate Delegate

	// Started, if set, is called before the work, unless the result is already stored.
	Started func(Attempt)
	// Progress, if set, is called several times a second, one call at a time.
	Progress func(engine.Progress)
}

// An Attempt is one call of [Store.Run].
type Attempt struct {
	// Run is the name of the run.
	Run    string
	Engine engine.Kind
	// Reason says why the engine was chosen. It is empty if one was asked for.
	Reason string
	// From is the checkpoint that the attempt carries on from. Its ID is 0 if there is none.
	From Checkpoint
	// Damage lists the newer checkpoints that were passed over.
	Damage []error

	// Rejoined says that a Delegate found the work already under way.
	Rejoined bool
	// Stored says that the run had already finished, so that no work was done.
	Stored bool
	// Duration and Stats are known at the end.
	Duration time.Duration
	Stats    engine.Stats
}

// Run runs a job to its end, or carries on with it, or returns its stored result.
// When ctx ends, Run takes a checkpoint and returns ctx's error.
func (s *Store) Run(ctx context.Context, job engine.Job, options RunOptions) (*Result, error) {
	began := time.Now()
	r, err := s.newRunner(job, options)
	if err != nil {
		return nil, err
	}
	record, err := r.stored(ctx)
	if r.attempt.Stored = record != nil; record == nil && err == nil {
		record, err = r.work(ctx)
	}
	if err != nil {
		return nil, err
	}
	result := s.newResult(r.name, record, record.status.Latest())
	r.attempt.Duration = time.Since(began)
	result.Attempt = r.attempt
	return result, nil
}

// A runner is one attempt at a run.
type runner struct {
	*Store
	name    string
	options RunOptions
	plan    *engine.Plan
	config  engine.Config
	attempt Attempt
}

func (s *Store) newRunner(job engine.Job, options RunOptions) (*runner, error) {
	if job == nil {
		return nil, fault.Invalid("there is no job to run")
	}
	if options.CheckpointEvery < 0 || options.KeepCheckpoints < 0 {
		return nil, fault.Invalid("neither the time between checkpoints nor the number to keep can be negative")
	}
	graph, err := s.sealed()
	if err != nil {
		return nil, err
	}
	plan, err := job.Plan(graph, options.Engine, options.Scheduler)
	if err != nil {
		return nil, err
	}
	name := cmp.Or(options.Name, defaultName(plan.Identity))
	return &runner{
		Store: s, name: name, options: options, plan: plan,
		config:  engine.Config{Memory: s.limits.Memory, Threads: s.limits.Threads, CheckpointEvery: options.CheckpointEvery, Keep: options.KeepCheckpoints},
		attempt: Attempt{Run: name, Engine: plan.Identity.Engine, Reason: plan.Reason},
	}, checkName(name)
}

// earlier returns the record of the run to carry on, or nil.
func (r *runner) earlier() (*runRecord, error) {
	if r.options.Fresh {
		return nil, nil
	}
	record, err := r.readRun(r.name)
	if record == nil || record.Identity == r.plan.Identity {
		return record, r.suggestFresh(err)
	}
	return nil, fault.Invalid("the name %s is taken by a run with %s: choose another --name, or replace that run with --fresh",
		r.name, difference(record.Identity, r.plan.Identity))
}

func difference(stored, wanted engine.Identity) string {
	switch {
	case stored.Program != wanted.Program:
		return "another program, " + stored.Program
	case stored.Engine != wanted.Engine:
		return fmt.Sprintf("the %s engine", stored.Engine)
	case stored.Scheduler != wanted.Scheduler:
		return fmt.Sprintf("the %s scheduler", stored.Scheduler)
	case stored.Version != wanted.Version:
		return fmt.Sprintf("version %d of %s", stored.Version, stored.Program)
	case stored.Params != wanted.Params:
		return fmt.Sprintf("other parameters (%s)", cmp.Or(stored.Params, "none"))
	}
	return "other sources, starting values or types"
}

func (r *runner) suggestFresh(err error) error {
	if isDamage(err) {
		return fmt.Errorf("run %s: %w; --fresh starts it again", r.name, err)
	}
	return err
}

// stored returns the record of the run if it has finished and its result is whole. It writes nothing.
func (r *runner) stored(ctx context.Context) (*runRecord, error) {
	if record, err := r.earlier(); record == nil || !record.status.Finished() {
		return nil, err
	}
	run, err := r.shareRun(r.name)
	if err != nil {
		return nil, err
	}
	defer run.close()
	record, err := r.earlier() // it may have changed before it was locked
	if record == nil || !record.status.Finished() {
		return nil, err
	}
	if err = run.Verify(ctx, record.status.Latest()); isDamage(err) {
		return nil, nil
	}
	r.attempt.From = describeCheckpoint(record.status.Latest())
	return record, err
}

// work brings the run to its end.
func (r *runner) work(ctx context.Context) (_ *runRecord, err error) {
	if err := cmp.Or(r.checkPlan(), ctx.Err()); err != nil {
		return nil, err
	}
	lock, err := r.lockRun(r.name, storage.Exclusive)
	if err != nil {
		return nil, err
	}
	defer lock.Close()
	run, err := r.open()
	if err != nil {
		return nil, err
	}
	defer func() { err = cmp.Or(err, run.Close()) }()
	if r.attempt.Damage, err = run.Recover(ctx); err != nil {
		return nil, r.suggestFresh(err)
	}
	if latest := run.Status().Latest(); latest != nil {
		r.attempt.From = describeCheckpoint(latest)
	}
	if r.attempt.Stored = run.Status().Finished(); !r.attempt.Stored {
		err = r.execute(ctx, run)
	}
	return &runRecord{Identity: r.plan.Identity, Schema: r.plan.Schema, status: run.Status()}, err
}

func (r *runner) open() (*checkpoint.Run, error) {
	dir := r.runDir(r.name)
	record, err := r.earlier()
	if err != nil {
		return nil, err
	}
	if record != nil {
		if err := r.keepSettings(); err != nil {
			return nil, err
		}
		return checkpoint.Open(r.fs, dir)
	}
	owner, err := json.Marshal(runRecord{Identity: r.plan.Identity, Schema: r.plan.Schema, Recipe: r.options.Recipe})
	if err != nil {
		return nil, fault.Invalid("the recipe is not JSON: %w", err)
	}
	if err := cmp.Or(r.fs.MkdirAll(dir), history.Clear(r.fs, dir), r.fs.RemoveAll(r.settingsPath(r.name)), r.keepSettings()); err != nil {
		return nil, err
	}
	return checkpoint.Create(r.fs, dir, owner)
}

func (r *runner) execute(ctx context.Context, run *checkpoint.Run) (err error) {
	if r.options.Started != nil {
		r.options.Started(r.attempt)
	}
	log := history.Begin(r.fs, r.runDir(r.name), r.config.Memory, progressAt(r.attempt.From))
	defer log.Close()
	r.config.Progress = func(progress engine.Progress) {
		if log.Observe(progress); r.options.Progress != nil {
			r.options.Progress(progress)
		}
	}
	if err = r.runPlan(ctx, run); err == nil {
		log.Add(history.Finished, progressAt(describeCheckpoint(run.Status().Latest())))
	}
	return err
}

func progressAt(c Checkpoint) engine.Progress {
	return engine.Progress{Superstep: c.Superstep, Updates: c.Updates, Active: c.Active, Checkpoint: c.ID}
}
