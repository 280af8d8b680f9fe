package cluster

import (
	"github.com/ooc/ooc/engine"
	"github.com/ooc/ooc/internal/engine/partition"
	"github.com/ooc/ooc/internal/fault"
)

var splitOption = fault.Option("SplitGathers", "--split-gathers")

// SplitGathers returns job with leave to split a gather that sums floats: each partition adds up its own
// edges into a hub, and sends one number. That changes the last bits, so the run is another than job's.
// They are the same for the same number of partitions. Other declared folds are split without leave.
//
// It is for the caller of [ooc.Store.Run]. Workers follow by themselves.
func SplitGathers(job engine.Job) engine.Job { return partition.SplitGathers(job) }
