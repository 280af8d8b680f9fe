// Package exec is what the engines share during one attempt at a run: its memory, its columns, its
// workers, passes over the shards, the call of Between, and checkpoints.
//
// Inside an attempt errors are thrown (see package fault), and caught where a worker or the attempt ends.
//
// It may import package engine for the types that users see, and program with what lies below it.
// It imports no engine: an engine plugs in as a [Driver].
package exec

import (
	"time"

	"github.com/RoaringBitmap/roaring/v2"

	"github.com/ooc/ooc/engine"
	"github.com/ooc/ooc/internal/engine/program"
	"github.com/ooc/ooc/internal/fault"
	"github.com/ooc/ooc/shards"
)

// ValuesColumn names the column of every checkpoint that holds the vertices' values, by position.
const ValuesColumn = "values"

// A Job is a program that has been checked against a graph, and given an engine.
type Job struct {
	Spec      *program.Spec
	Graph     *shards.Graph
	Kind      engine.Kind
	Scheduler engine.Scheduler
	// Sources holds the positions of the sources. MissingSources counts those that were passed over.
	Sources        *roaring.Bitmap
	MissingSources int64
	// ValuesSum and EdgeValuesSum add up the hashes of the starting values, when they were first read.
	ValuesSum, EdgeValuesSum uint64
}

// Config is what may change between the attempts at a run. None of it changes the result.
type Config struct {
	// Memory is the whole budget, in bytes.
	Memory int64
	// Threads caps the workers, as the budget does too. 0 is every core.
	Threads int
	// CheckpointEvery is counted from the end of the last checkpoint. 0 is 30 seconds.
	CheckpointEvery time.Duration
	// Keep is how many checkpoints to keep. 0 is two while it runs, and then only the result.
	Keep int
	// Progress, if set, is called one call at a time: after each of the first supersteps, several
	// times a second after that, and for each checkpoint.
	Progress func(engine.Progress)

	// Held is the bytes of the budget that the caller holds meanwhile.
	Held int64
	// Usable, if set, replaces the usable part of Memory, so that small tests run out of core.
	Usable int64
}

// Find returns the position of an id, or throws. role says what the id was given as.
func Find(reader *shards.Reader, id, role string) uint32 {
	rank, found := reader.Find(id)
	if !found {
		fault.Throw(fault.Invalid("the %s %q is not a vertex of this graph", role, id))
	}
	return reader.Position(rank)
}
