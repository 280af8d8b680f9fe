package cluster

import (
	"errors"
	"fmt"

	"go.temporal.io/sdk/temporal"

	"github.com/ooc/ooc/cluster/internal/bucket"
	"github.com/ooc/ooc/engine"
	"github.com/ooc/ooc/internal/fault"
)

// The types of failure. Only the program's own end a run. Any failure without a type, such as a full
// disk, is retried, and then the partition moves.
const (
	// The program refused its input, or panicked, as it would on any worker.
	invalidFailure = "invalid"
	panicFailure   = "panic"
	// The worker cannot run the job, though another may.
	unfitFailure = "unfit"
	// The state of a partition is on no worker, and doing its rounds again would not give the same.
	lostFailure = "lost"
	// A bundle is damaged, or the worker's swap or its copy of the graph.
	bundleFailure = "bundle"
	copyFailure   = "copy"
)

// An unfitError says why this worker cannot run a job.
type unfitError struct{ error }

func (e unfitError) Unwrap() error { return e.error }

var errLost = errors.New("its state was lost")

func failureType(err error) string {
	_, unfit := errors.AsType[unfitError](err)
	_, inBundle := errors.AsType[bucket.BundleError](err)
	_, panicked := errors.AsType[*engine.PanicError](err)
	switch {
	case unfit:
		return unfitFailure
	case errors.Is(err, errLost):
		return lostFailure
	case inBundle:
		return bundleFailure
	case errors.Is(err, fault.ErrDamaged):
		return copyFailure
	case errors.Is(err, fault.ErrInvalid):
		return invalidFailure
	case panicked:
		return panicFailure
	}
	return ""
}

// toFailure gives an error its type, and tells Temporal whether the same worker is to try again.
func toFailure(err error) error {
	kind := failureType(err)
	final := kind != "" && kind != bundleFailure && kind != copyFailure
	return temporal.NewApplicationErrorWithOptions(fault.ForCommand(err), kind, temporal.ApplicationErrorOptions{NonRetryable: final})
}

// A failure is a round's, as the workflow sees it. Its message is empty if the worker went silent.
type failure struct{ worker, kind, message string }

func failureOf(worker string, err error) failure {
	if reported, ok := errors.AsType[*temporal.ApplicationError](err); ok {
		return failure{worker, reported.Type(), reported.Message()}
	}
	return failure{worker: worker}
}

func (f failure) endsRun() bool { return f.kind == invalidFailure || f.kind == panicFailure }

func (f failure) isSilence() bool { return f.message == "" }

func (f failure) describe(round int) string {
	if f.isSilence() {
		return fmt.Sprintf("Worker %s went silent in round %d.", f.worker, round)
	}
	return fmt.Sprintf("Worker %s failed in round %d: %s.", f.worker, round, f.message)
}

// fromFailure returns the error that ended a run, in its class. It returns nil if no worker reported it.
func fromFailure(err error) error {
	switch f := failureOf("", err); f.kind {
	case invalidFailure:
		return fault.Invalid("%s", f.message)
	case panicFailure:
		return errors.New(f.message)
	}
	return nil
}
