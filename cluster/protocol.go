package cluster

import (
	"encoding/json"
	"fmt"

	"github.com/ooc/ooc/cluster/internal/bucket"
	"github.com/ooc/ooc/cluster/internal/replica"
	"github.com/ooc/ooc/internal/engine/partition"
	"github.com/ooc/ooc/internal/engine/plan"
)

// protocolVersion changes with the layout of anything that workers exchange.
const protocolVersion = 3

// The names by which Temporal knows the workflow, its query and its activities.
const (
	runWorkflow    = "ooc-run"
	statusQuery    = "status"
	roundActivity  = "round"
	listActivity   = "list-workers"
	delistActivity = "delist-worker"
	pingActivity   = "ping"
	tidyActivity   = "tidy"
)

// A job is what a worker needs to know of a run. It lies in the bucket, as a recipe can be long.
type job struct {
	Protocol int
	Parts    []replica.Part
	Recipe   json.RawMessage
	// Attachment is nil if the run has none.
	Attachment   *bucket.Section
	SplitGathers bool
	Request      plan.Request
	Identity     plan.Identity
}

const runsPrefix, jobSuffix = "runs/", ".job"

// All of a run's keys have one prefix. Its bundles sort by serial, and before its job and its attachment.
func runPrefix(run string) string     { return runsPrefix + run + "." }
func jobKey(run string) string        { return runsPrefix + run + jobSuffix }
func attachmentKey(run string) string { return jobKey(run) + "-attachment" }
func serialPrefix(run string, serial int) string {
	return fmt.Sprintf("%s%010d", runPrefix(run), serial)
}

// An order asks a worker to do one round of one partition.
type order struct {
	Run                          string
	Round, Partition, Partitions int
	// Serial rises with every round. Unlike Round, it does not fall when the run goes back.
	Serial int
	// Parcels and Before are from the round before.
	Parcels []bucket.Section
	Before  trail
	// Save asks for the partition's state.
	Save bool
}

// A trail is the way to a partition's state after a round: the State itself if it was saved, and
// else the Order that led to it.
type trail struct{ Order, State bucket.Section }

// An output is the answer to an order. Its bundle has a parcel for each partition, the order, and
// the state or nothing. That of the final round has only the values.
type output struct {
	Bundle bucket.Bundle
	Status partition.Status
	// Fetched is the bytes of the graph that the round took from the bucket.
	Fetched int64
}

func (o *output) trail() trail {
	sections := len(o.Bundle.Ends)
	return trail{o.Bundle.Section(sections - 2), o.Bundle.Section(sections - 1)}
}

// A status is how far a run has come.
type status struct {
	// Status is summed over the partitions, and its Stalls and LockWait over the rounds too.
	partition.Status
	Partitions, Workers int
	// Rounds and Saves count those that were completed, even if the run then went back.
	Rounds, Saves int
	// Exchanged counts the bytes of all parcels, Saved those of all states, and Fetched those of the graph.
	Exchanged, Saved, Fetched int64
	// Trouble is the latest failure that the run is working its way round.
	Trouble string
	// GraphInDoubt says that fresh copies of the graph have been found damaged, time after time.
	GraphInDoubt bool
}

// An outcome is what the workflow returns.
type outcome struct {
	status
	Values []bucket.Section
}
