// Package measure times a command and takes its peak RSS. It may import engine, for its Stats.
package measure

import "github.com/ooc/ooc/engine"

// A Meter measures commands.
type Meter struct {
	// Dir keeps graphs, stores and results between suites.
	Dir     string
	Threads int
}

// A Sample is what one run measured, or the best run of several. Figures that do not apply are 0.
type Sample struct {
	Who     string
	Seconds float64
	// RSS is the greatest of all the runs.
	RSS  int64
	Runs int
	// Disk is the size of what an ingest made.
	Disk                int64
	Supersteps, Updates int64
	Stats               engine.Stats
	TimedOut, Failed    bool
}

// Finished reports whether the run ended in time with a right result.
func (s Sample) Finished() bool { return !s.TimedOut && !s.Failed }

// A Contender does a job once, and checks the result outside the time that it reports.
type Contender struct {
	Who string
	// Method says what its time includes and how its result is checked.
	Method string
	Run    func() (Sample, error)
}
