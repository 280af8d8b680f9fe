package main

import (
	"fmt"
	"time"

	"github.com/ooc/ooc/bench/internal/measure"
	"github.com/ooc/ooc/bench/internal/workload"
	"github.com/ooc/ooc/internal/human"
)

const (
	defaultInterval = 30 * time.Second
	shortInterval   = 100 * time.Millisecond
	// checkpointedIterations makes a run long enough for many checkpoints.
	checkpointedIterations = 40
)

// checkpoints divides the time that frequent checkpoints add by their number.
func (b *bench) checkpoints() error {
	t := b.PageRank(b.RMAT(b.Scale, workload.RMATDegree, false), checkpointedIterations)
	every := func(name string, interval time.Duration) measure.Contender {
		return b.oocRun(t, setting{name: name, memory: b.Memory, flags: []string{"--checkpoint-every", interval.String()}})
	}
	samples := b.race(t.Title(), every("Only at the end", 24*time.Hour), every("Every "+shortInterval.String(), shortInterval)).Samples
	var lines [][]string
	for _, s := range samples {
		lines = append(lines, []string{s.Who, b.timeCell(s), human.Int(s.Stats.Checkpoints), figure(s.Stats.Paused.Seconds())})
	}
	b.printTable(fmt.Sprintf("Checkpoints of %s, in %s.", t.Title(), human.Bytes(b.Memory)), []string{"", "Seconds", "Checkpoints", "Seconds paused"}, lines)
	rare, frequent := samples[0], samples[1]
	if extra := frequent.Stats.Checkpoints - rare.Stats.Checkpoints; extra > 0 && rare.Finished() && frequent.Finished() {
		each := (frequent.Seconds - rare.Seconds) / float64(extra)
		fmt.Fprintf(b.out, "\nEach extra checkpoint added %.1f ms, which is %.2f%% of the default interval of %v.\n",
			1000*each, 100*each/defaultInterval.Seconds(), defaultInterval)
	}
	return nil
}
