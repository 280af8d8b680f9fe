package cluster

import (
	"encoding/json"
	"errors"
	"fmt"

	"go.temporal.io/sdk/temporal"

	"github.com/ooc/ooc/engine"
	"github.com/ooc/ooc/internal/engine/partition"
	"github.com/ooc/ooc/internal/engine/plan"
	"github.com/ooc/ooc/internal/fault"
)

// protocolVersion changes with the layout of anything that workers exchange.
const protocolVersion = 2

// The names by which Temporal knows the workflow, its query and its activities.
const (
	runWorkflow   = "ooc-run"
	statusQuery   = "status"
	roundActivity = "round"
	listActivity  = "list-workers"
	pingActivity  = "ping"
	tidyActivity  = "tidy"
)

// A job is what a worker needs to know of a run. It lies in the bucket, as a recipe can be long.
type job struct {
	Protocol int
	Graph    string
	Recipe   json.RawMessage
	Identity plan.Identity
}

// All of a run's keys have one prefix. Its bundles sort by round, and before its job.
func runPrefix(run string) string              { return "runs/" + run + "." }
func jobKey(run string) string                 { return runPrefix(run) + "job" }
func roundPrefix(run string, round int) string { return fmt.Sprintf("%s%010d", runPrefix(run), round) }

// An order asks a worker to do one round of one partition.
type order struct {
	Run                          string
	Round, Partition, Partitions int
	// Parcels and Before are from the round before.
	Parcels []section
	Before  trail
	// Save asks for the partition's state.
	Save bool
}

// A trail is the way to a partition's state after a round: the State itself if it was saved, and
// else the Order that led to it.
type trail struct{ Order, State section }

// An output is the answer to an order. Its bundle has a parcel for each partition, the order, and
// the state or nothing. That of the final round has only the values.
type output struct {
	Bundle   bundle
	Standing partition.Status
	// Fetched is the bytes of the graph that the round took from the bucket.
	Fetched int64
}

func (o *output) trail() trail {
	sections := len(o.Bundle.Ends)
	return trail{o.Bundle.section(sections - 2), o.Bundle.section(sections - 1)}
}

// A status is how far a run has come.
type status struct {
	Standing            partition.Status
	Partitions, Workers int
	// Exchanged counts the bytes of all parcels, Saved those of all states, and Fetched those of the graph.
	Exchanged, Saved, Fetched int64
	Saves                     int
	// Trouble is the latest failure that the run is working its way round.
	Trouble string
}

// An outcome is what the workflow returns.
type outcome struct {
	status
	Values []section
}

// The types of failure that another attempt would only repeat.
const (
	invalidFailure = "invalid"
	damagedFailure = "damaged"
	panicFailure   = "panic"
)

// toFailure marks an error that is not worth retrying.
func toFailure(err error) error {
	var kind string
	switch _, panicked := errors.AsType[*engine.PanicError](err); {
	case errors.Is(err, fault.ErrInvalid):
		kind = invalidFailure
	case errors.Is(err, fault.ErrDamaged):
		kind = damagedFailure
	case panicked:
		kind = panicFailure
	default:
		return err
	}
	return temporal.NewNonRetryableApplicationError(err.Error(), kind, nil)
}

// fromFailure undoes toFailure. It returns nil for any other error.
func fromFailure(err error) error {
	failure, ok := errors.AsType[*temporal.ApplicationError](err)
	switch {
	case !ok || !failure.NonRetryable():
		return nil
	case failure.Type() == invalidFailure:
		return fault.Invalid("%s", failure.Message())
	case failure.Type() == damagedFailure:
		return fault.Damaged("what a worker read", errors.New(failure.Message()))
	}
	return errors.New(failure.Message())
}
