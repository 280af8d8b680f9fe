package ooc

import (
	"context"
	"encoding/json"
	"io"
	"time"

	"github.com/ooc/ooc/engine"
	"github.com/ooc/ooc/internal/delegate"
)

// RunOptions say how to run a job. The zero value is ready to use.
type RunOptions struct {
	// Name names the run. The default is made from the program, its parameters, the engine and the
	// version of the graph. A name that another job has is refused, unless Fresh is set. One that a
	// finished run of the program has on another version passes to this run when it has finished.
	Name string
	// Fresh starts again, in place of whatever is stored under the name.
	Fresh bool
	// SameCode vouches that the program does what it did in the executable that began the run.
	// Otherwise another executable computes a finished run again, and is refused an unfinished one.
	// A program with TrustVersion, as the built-in ones are, goes by its Version alone.
	SameCode bool
	// Engine and Scheduler are chosen from the program and the graph unless they are set.
	Engine    engine.Kind
	Scheduler engine.Scheduler
	// IDsFrom is the path of an earlier export, whose names components or communities are to keep.
	// A group takes the name of a member that named a group there: that of the largest, and then the
	// least. IDsColumn is the export's column of names, if it is not called as this run's is.
	IDsFrom, IDsColumn string
	// Memory is this run's budget, in bytes. 0 is that of the store's Limits.
	Memory int64
	// CheckpointEvery is counted from the end of the last checkpoint. 0 is 30 seconds.
	CheckpointEvery time.Duration
	// KeepCheckpoints is how many to keep. 0 is two while the run lasts, and then only the result.
	KeepCheckpoints int

	// Recipe is a little JSON to keep with a new run, such as what is needed to build its job again.
	Recipe json.RawMessage
	// Attach, if set, writes what is too large for the Recipe of a new run: see [Store.Attachment].
	Attach func(io.Writer) error
	// Settings are kept with the run, each in place of what an earlier attempt gave under its name.
	Settings Settings
	// Delegate is for package cluster to set. It does the work in place of this process.
	Delegate delegate.Delegate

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

	// Restarted says that the run under this name was of an earlier Version of a program that sets
	// TrustVersion, and so was started again.
	Restarted bool
	// Rejoined says that a cluster had the work already under way.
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
	r, err := s.newRunner(ctx, job, options)
	if err != nil {
		return nil, err
	}
	run, err := r.stored(ctx)
	r.attempt.Stored = run != nil
	if run == nil && err == nil {
		run, err = r.work(ctx)
	}
	if err != nil {
		return nil, err
	}
	result, err := s.newResult(run, run.Status.Latest())
	if err != nil {
		return nil, err
	}
	r.attempt.Duration = time.Since(began)
	result.Attempt = r.attempt
	return result, nil
}
