package main

import (
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/ooc/ooc/bench/internal/measure"
)

// A row has a sample for each contender at one job.
type row struct {
	Job     string
	Samples []measure.Sample
}

func (r row) of(who string) (measure.Sample, bool) {
	if at := slices.IndexFunc(r.Samples, func(s measure.Sample) bool { return s.Who == who }); at >= 0 {
		return r.Samples[at], true
	}
	return measure.Sample{}, false
}

// race runs the contenders in turn, round after round, so that a slow spell of the machine hits them all.
// A failure does not end the suite, but it shows in the table and in the exit status.
func (b *bench) race(job string, contenders ...measure.Contender) row {
	best := make([]measure.Sample, len(contenders))
	for range b.runs {
		for i, c := range contenders {
			if best[i].Finished() && (best[i].Runs == 0 || best[i].Seconds <= b.onceOver.Seconds()) {
				best[i] = better(best[i], b.attempt(job, c))
			}
		}
	}
	return row{job, best}
}

func (b *bench) attempt(job string, c measure.Contender) measure.Sample {
	b.noteMethod(c.Method)
	s, err := c.Run()
	s.Who, s.TimedOut = c.Who, errors.Is(err, measure.ErrTimeout)
	s.Failed = err != nil && !s.TimedOut
	if s.Failed {
		b.faults = append(b.faults, fmt.Errorf("%s, %s: %w", job, c.Who, err))
	}
	fmt.Fprintf(b.log, "%s  %s, %s: %s\n", time.Now().Format(time.TimeOnly), job, c.Who, timeOf(s))
	return s
}

// better keeps the quicker sample, but lets no good run hide a failed one.
func better(old, next measure.Sample) measure.Sample {
	best := old
	if old.Runs == 0 || next.Failed || next.Finished() && next.Seconds < old.Seconds {
		best = next
	}
	best.Runs, best.RSS = old.Runs+1, max(old.RSS, next.RSS)
	return best
}
