package ooc

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/zeebo/xxh3"

	"github.com/ooc/ooc/checkpoint"
	"github.com/ooc/ooc/engine"
	"github.com/ooc/ooc/internal/budget"
	"github.com/ooc/ooc/internal/catalog"
	"github.com/ooc/ooc/internal/delegate"
	"github.com/ooc/ooc/internal/engine/plan"
	"github.com/ooc/ooc/internal/fault"
	"github.com/ooc/ooc/internal/fingerprint"
	"github.com/ooc/ooc/internal/history"
	"github.com/ooc/ooc/internal/naming"
	"github.com/ooc/ooc/internal/table"
	"github.com/ooc/ooc/storage"
)

var (
	freshOption = fault.Option("RunOptions.Fresh", "--fresh")
	// thisBuild is a variable so that a test can pose as another executable.
	thisBuild = fingerprint.Executable
)

// A runner is one attempt at a run.
type runner struct {
	*Store
	slot    catalog.Slot
	options RunOptions
	plan    *plan.Plan
	// identity is the plan's, with any export in names added to its parameters.
	identity plan.Identity
	names    *naming.Earlier
	config   plan.Config
	attempt  Attempt
}

func (s *Store) newRunner(ctx context.Context, job engine.Job, options RunOptions) (*runner, error) {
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
	memory := cmp.Or(options.Memory, s.limits.Memory)
	if err := budget.Check(memory, int64(graph.Vertices)); err != nil {
		return nil, err
	}
	r := &runner{Store: s, options: options}
	r.config = plan.Config{Memory: memory, Threads: s.limits.Threads, CheckpointEvery: options.CheckpointEvery, Keep: options.KeepCheckpoints}
	request := plan.Request{Engine: options.Engine, Scheduler: options.Scheduler, Partitioned: options.Delegate != nil}
	if r.plan, err = plan.New(job, graph, request); err != nil {
		return nil, err
	}
	r.identity = r.plan.Identity
	if options.IDsFrom != "" {
		if r.names, err = naming.Open(ctx, options.IDsFrom, options.IDsColumn, r.plan.Schema); err != nil {
			return nil, err
		}
		r.identity.Params = strings.TrimSpace(r.identity.Params + " " + r.names.Params())
	}
	name := cmp.Or(options.Name, r.defaultName())
	r.slot = s.snapshot.Slot(name)
	r.attempt = Attempt{Run: name, Engine: r.identity.Engine, Reason: r.plan.Reason}
	return r, catalog.CheckName(name)
}

func (r *runner) defaultName() string {
	id := r.identity
	hash := xxh3.HashString(fmt.Sprintf("%q %d %q %q %q", id.Program, id.Version, id.Params, id.Digest, id.Scheduler))
	name := fmt.Sprintf("%s-%s-%010x", catalog.Slug(id.Program, "run"), id.Engine, hash>>24)
	if r.Version() > 1 {
		name += fmt.Sprint("-v", r.Version())
	}
	return name
}

// earlier returns the run to carry on, or nil.
func (r *runner) earlier() (*catalog.Run, error) {
	if err := r.slot.CheckNotOnCluster(); err != nil && r.options.Delegate == nil {
		return nil, err
	}
	if r.options.Fresh {
		return nil, nil
	}
	run, err := r.slot.Read()
	switch {
	case run == nil:
		return nil, r.suggestFresh(err)
	case r.supersedes(run.Identity) && !run.Status.Finished():
		r.attempt.Restarted = true
		return nil, nil
	case r.supersedes(run.Identity) && r.plan.HasResultsOf(run.Identity) && r.options.IDsFrom == "":
		return run, nil
	case run.Identity != r.identity:
		return nil, r.refuseName(run)
	case run.Build == "" || r.plan.TrustVersion || r.options.SameCode || run.Build == thisBuild():
		return run, nil
	case run.Status.Finished() || run.Status.Latest() == nil && !r.slot.IsOnCluster():
		return nil, nil
	}
	return nil, fault.Invalid("run %s was begun by another build of this program: %s carries on if its code is the same, and %s starts again",
		run.Name, fault.Option("RunOptions.SameCode", "--same-code"), freshOption)
}

// supersedes reports whether a stored run is this job by an earlier method, whose checkpoints it cannot use.
func (r *runner) supersedes(stored plan.Identity) bool {
	wanted := r.identity
	return r.plan.TrustVersion && stored.Program == wanted.Program && stored.Params == wanted.Params && stored.Version < wanted.Version
}

func (r *runner) refuseName(holder *catalog.Run) error {
	difference := "other sources, starting values or types"
	switch stored, wanted := holder.Identity, r.identity; {
	case stored.Program != wanted.Program:
		difference = "another program, " + stored.Program
	case stored.Engine != wanted.Engine:
		difference = fmt.Sprintf("the %s engine", stored.Engine)
	case stored.Scheduler != wanted.Scheduler:
		difference = fmt.Sprintf("the %s scheduler", stored.Scheduler)
	case stored.Version != wanted.Version:
		difference = fmt.Sprintf("version %d of %s", stored.Version, stored.Program)
	case stored.Params != wanted.Params:
		difference = fmt.Sprintf("other parameters (%s)", cmp.Or(stored.Params, "none"))
	}
	return fault.Invalid("the name %s is taken by a run with %s: choose another %s, or replace that run with %s",
		holder.Name, difference, fault.Option("RunOptions.Name", "--name"), freshOption)
}

func (r *runner) suggestFresh(err error) error {
	if isDamage(err) {
		return fault.Errorf("run %s: %w; %s starts it again", r.slot.Name, err, freshOption)
	}
	return err
}

// stored returns the run if it has finished and its result is whole. It writes nothing.
func (r *runner) stored(ctx context.Context) (*catalog.Run, error) {
	if run, err := r.earlier(); run == nil || !run.Status.Finished() {
		return nil, err
	}
	shared, err := r.slot.Share()
	if err != nil {
		return nil, err
	}
	defer shared.Close()
	run, err := r.earlier() // it may have changed before it was locked
	if run == nil || !run.Status.Finished() {
		return nil, err
	}
	if err = shared.Verify(ctx, run.Status.Latest()); isDamage(err) {
		return nil, nil
	}
	r.attempt.From = describeCheckpoint(run.Status.Latest())
	return run, err
}

// work brings the run to its end.
func (r *runner) work(ctx context.Context) (*catalog.Run, error) {
	if err := cmp.Or(r.checkPlan(), ctx.Err()); err != nil {
		return nil, err
	}
	if err := r.snapshot.PrepareToWrite(); err != nil {
		return nil, err
	}
	lock, err := r.lockRun(r.slot)
	if err != nil {
		return nil, err
	}
	defer lock.Close()
	predecessors, err := r.predecessors()
	if err != nil {
		return nil, err
	}
	checkpoints, err := r.open(predecessors)
	if err != nil {
		return nil, err
	}
	if err := cmp.Or(r.carryOn(ctx, checkpoints), checkpoints.Close()); err != nil {
		return nil, err
	}
	for _, run := range predecessors {
		_ = r.removeRun(run.Slot) // one that is being read stays, hidden by this run's later turn
	}
	if len(predecessors) > 0 {
		_ = r.dropUnusedVersions() // else the next update does
	}
	return r.slot.Read()
}

// predecessors returns the finished runs that have the name on other versions. It refuses to take
// the name from any other run, or with Fresh removes that.
func (r *runner) predecessors() (finished []*catalog.Run, err error) {
	slots, err := r.snapshot.Slots(r.slot.Name)
	if err != nil {
		return nil, err
	}
	for _, slot := range slices.DeleteFunc(slots, func(slot catalog.Slot) bool { return slot.Dir == r.slot.Dir }) {
		switch run, err := slot.Read(); {
		case run == nil && err == nil:
		case run != nil && run.Status.Finished() && (r.options.Fresh || run.Identity.Program == r.identity.Program):
			finished = append(finished, run)
		case slot.IsOnCluster():
			return nil, slot.CheckNotOnCluster()
		case r.options.Fresh:
			if err := r.removeRun(slot); err != nil {
				return nil, err
			}
		case err != nil:
			return nil, r.suggestFresh(err)
		case run.Status.Finished():
			return nil, r.refuseName(run)
		default:
			return nil, fault.Invalid("run %s is unfinished on version %d, and this is version %d: %s carries on with it there, and %s starts again here",
				run.Name, run.Version.Number, r.Version(), fault.Option("Store.At", fmt.Sprint("ooc resume, or --at ", run.Version.Number, ",")), freshOption)
		}
	}
	return finished, nil
}

func (r *runner) open(predecessors []*catalog.Run) (*checkpoint.Run, error) {
	run, err := r.earlier()
	if err != nil {
		return nil, err
	}
	if run != nil && run.Identity != r.identity { // its result is damaged, and its checkpoints are of an earlier method
		run, r.attempt.Restarted = nil, true
	}
	if run != nil {
		if err := run.AddSettings(r.options.Settings); err != nil {
			return nil, err
		}
		return checkpoint.Open(r.snapshot.FS, run.Dir)
	}
	record := catalog.Record{Identity: r.identity, Schema: r.plan.Schema, Recipe: r.options.Recipe, KeepsNames: r.names != nil}
	if !r.plan.TrustVersion {
		record.Build = thisBuild()
	}
	for _, predecessor := range predecessors {
		record.Turn = max(record.Turn, predecessor.Turn+1)
	}
	return r.slot.Create(record, r.options.Settings, r.options.Attach)
}

// carryOn works from the newest checkpoint that is whole.
func (r *runner) carryOn(ctx context.Context, checkpoints *checkpoint.Run) (err error) {
	if r.attempt.Damage, err = checkpoints.Recover(ctx); err != nil {
		return r.suggestFresh(err)
	}
	if latest := checkpoints.Status().Latest(); latest != nil {
		r.attempt.From = describeCheckpoint(latest)
	}
	r.attempt.Stored = checkpoints.Status().Finished() && (r.names == nil || catalog.HasKeptNames(checkpoints.Status()))
	if r.attempt.Stored {
		return nil
	}
	if r.options.Started != nil {
		r.options.Started(r.attempt)
	}
	log := history.Begin(r.snapshot.FS, r.slot.Dir, r.config.Memory, progressAt(r.attempt.From))
	defer log.Close()
	r.config.Progress = func(progress engine.Progress) {
		log.Observe(progress)
		if r.options.Progress != nil {
			r.options.Progress(progress)
		}
	}
	if !checkpoints.Status().Finished() {
		err = r.runPlan(ctx, checkpoints)
	}
	if err == nil && r.names != nil {
		err = r.names.Apply(ctx, checkpoints, table.Config{
			Graph: r.graph, Memory: r.config.Memory, Threads: r.config.Threads,
			Scratch: func() (storage.File, error) { return scratch(r.snapshot.FS, r.slot.Dir) },
		}, r.config.Keep)
	}
	if err == nil {
		log.Add(history.Finished, progressAt(describeCheckpoint(checkpoints.Status().Latest())))
	}
	return err
}

func progressAt(c Checkpoint) engine.Progress {
	return engine.Progress{Superstep: c.Superstep, Updates: c.Updates, Active: c.Active, Checkpoint: c.ID}
}

func (r *runner) checkPlan() error {
	if r.options.Delegate != nil {
		return r.options.Delegate.Accept(r.plan, r.config)
	}
	return r.plan.Fits(r.config)
}

func (r *runner) runPlan(ctx context.Context, checkpoints *checkpoint.Run) (err error) {
	if r.options.Delegate == nil {
		r.attempt.Stats, err = r.plan.Run(ctx, checkpoints, r.config)
		return err
	}
	var outcome delegate.Outcome
	err = r.options.Delegate.Run(ctx, delegate.Work{
		Slot: r.slot, Fresh: r.options.Fresh, Recipe: r.options.Recipe, Attach: r.options.Attach,
		Plan: r.plan, Config: r.config, Run: checkpoints, Graph: r.graph, GraphDirs: r.snapshot.GraphDirs(), Outcome: &outcome,
	})
	r.attempt.Rejoined, r.attempt.Stats = outcome.Rejoined, outcome.Stats
	return err
}
