// Package ooc computes on graphs that are larger than memory, and carries on after a crash.
//
// A store is a directory that holds one graph and the runs on it. [Ingest] and [IngestEdges] make
// one, and [Open] opens it. [Store.Run] runs a job, from package algo or your own engine.Program,
// and returns a [Result] to read by id, iterate or export.
//
// Every call that writes can be stopped, by its context or by the death of the process, and the same
// call then carries on. One that had finished returns what it stored.
//
// Any number of processes may share a store, and one at a time may work on each run. The package
// prints nothing and sets nothing process-wide. Ids are strings, spelled as the input spelled them.
package ooc
