package main

import (
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/ooc/ooc/engine"
)

// A sample is what one run measured, or the best run of several. Figures that do not apply are 0.
type sample struct {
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

func (s sample) finished() bool { return !s.TimedOut && !s.Failed }

// A contender does a job once, and checks the result outside the time that it reports.
type contender struct {
	who string
	// method says what its time includes and how its result is checked.
	method string
	run    func() (sample, error)
}

// A row has a sample for each contender at one job.
type row struct {
	Job     string
	Samples []sample
}

func (r row) of(who string) (sample, bool) {
	if at := slices.IndexFunc(r.Samples, func(s sample) bool { return s.Who == who }); at >= 0 {
		return r.Samples[at], true
	}
	return sample{}, false
}

// race runs the contenders in turn, round after round, so that a slow spell of the machine hits them all.
// A failure does not end the suite, but it shows in the table and in the exit status.
func (b *bench) race(job string, contenders ...contender) row {
	best := make([]sample, len(contenders))
	for range b.runs {
		for i, c := range contenders {
			if best[i].finished() && (best[i].Runs == 0 || best[i].Seconds <= b.onceOver.Seconds()) {
				best[i] = better(best[i], b.attempt(job, c))
			}
		}
	}
	return row{job, best}
}

func (b *bench) attempt(job string, c contender) sample {
	b.noteMethod(c.method)
	s, err := c.run()
	s.Who, s.TimedOut = c.who, errors.Is(err, errTimeout)
	if s.Failed = err != nil && !s.TimedOut; s.Failed {
		b.faults = append(b.faults, fmt.Errorf("%s, %s: %w", job, c.who, err))
	}
	fmt.Fprintf(b.log, "%s  %s, %s: %s\n", time.Now().Format(time.TimeOnly), job, c.who, s.time())
	return s
}

// better keeps the quicker sample, but lets no good run hide a failed one.
func better(old, next sample) sample {
	best := old
	if old.Runs == 0 || next.Failed || next.finished() && next.Seconds < old.Seconds {
		best = next
	}
	best.Runs, best.RSS = old.Runs+1, max(old.RSS, next.RSS)
	return best
}
