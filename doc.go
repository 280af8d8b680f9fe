// Package ooc computes on graphs that are larger than memory, and carries on after a crash.
//
// A store is a directory that holds one graph and the runs on it. [Ingest] and [IngestEdges] make
// one, and [Open] opens it. [Store.Run] runs a job, from package algo or your own engine.Program,
// and returns a [Result] to read by id, iterate or export.
//
// [Update] makes the next version of the graph, [Rollback] undoes that, and [Compact] lays it out afresh.
//
// Every call that writes can be stopped, by its context or by the death of the process, and the same
// call then carries on. One that had finished returns what it stored.
//
// Any number of processes may share a store, and one at a time may work on each run. The package
// prints nothing and sets nothing process-wide. Ids are strings, spelled as the input spelled them.
//
// The package is the API alone. It may import any other of this module but cli.
package ooc

import (
	"errors"

	"github.com/ooc/ooc/internal/fault"
)

// The classes of error. Test for them with errors.Is. Any other error is the system's, such as a
// full disk, or the context's.
var (
	// ErrInvalid is a wrong call or bad input.
	ErrInvalid = fault.ErrInvalid
	// ErrDamaged is stored data that is not what was written.
	ErrDamaged = fault.ErrDamaged
	// ErrInUse is a store or run that another process, or another call, is using.
	ErrInUse = fault.ErrInUse
)

func isDamage(err error) bool { return errors.Is(err, ErrDamaged) }
