package async

import (
	"math"
	"sync/atomic"

	"github.com/ooc/ooc/bitmap"
	"github.com/ooc/ooc/internal/engine/exec"
	"github.com/ooc/ooc/internal/engine/program"
	"github.com/ooc/ooc/internal/engine/scheduler"
)

const (
	// visitUpdates is how many updates repay entering a shard.
	visitUpdates = 1024
	// repeatsEach is how many times, on average, a search may run a vertex again before it turns strict.
	repeatsEach = 3
	// exactShare is the part of the updates, as a divisor, below which repeats count as none.
	exactShare = 64
	// soloUpdates is the mean length of a visit below which a second worker is only in the way.
	soloUpdates = 8
)

// A pace decides how closely the workers keep to the order of priorities.
//
// Long visits are quick, but run some vertices before their best message has come. In a program of
// AnyOrder each run after the first is then wasted, and on some graphs that would be quadratic. So
// first runs earn credit and repeats spend it. Without credit the pace is strict: a worker leaves a
// shard as soon as another has better work.
type pace struct {
	// ran holds the vertices that have run. It is nil if repeats are not counted.
	ran                bitmap.Dense
	updates, firstRuns int64
	// isExact says that hardly any vertex has run again, so longer visits would waste nothing.
	isStrict, isExact atomic.Bool
	isSolo            bool
}

func countsRepeats(job *exec.Job) bool {
	return policyOf(job) == scheduler.Priority && job.Spec.Order == program.AnyOrder
}

// noteRuns returns how many vertices of a batch run for the first time: all, if repeats are not counted.
func (p *pace) noteRuns(batch []uint32) int64 {
	first := len(batch)
	if ran := p.ran; ran != nil {
		for _, position := range batch {
			first -= bitmap.Bit(ran.Has(position))
			ran.Add(position)
		}
	}
	return int64(first)
}

// adjust takes a worker's report.
func (p *pace) adjust(counted counts, board *scheduler.Board) {
	p.updates += counted.updates
	p.firstRuns += counted.firstRuns
	repeats := p.updates - p.firstRuns
	p.isStrict.Store(repeats > repeatsEach*p.firstRuns)
	p.isExact.Store(p.ran != nil && p.firstRuns > exactShare*(repeats+visitUpdates))
	isSolo := counted.updates < soloUpdates*counted.visits
	if counted.updates < reportUpdates || isSolo == p.isSolo {
		return
	}
	p.isSolo = isSolo
	if isSolo {
		board.Limit(1)
	} else {
		board.Limit(math.MaxInt)
	}
}

// leastVisit returns how many updates a worker makes in a shard, however good another looks. With
// priorities, short visits waste the fewest. Without them, or if the columns must be read back for
// each visit, it is about once round the shard. Vertices that only wake themselves get several turns.
func (e *Engine) leastVisit(shard int) int {
	switch {
	case e.pace.isStrict.Load():
		return 0
	case e.policy == scheduler.Priority && e.run.Shares.ColumnsFit() && !e.pace.isExact.Load():
		return visitUpdates + e.shards[shard].queued
	case !maySignal(e.run.Spec):
		return 4 * e.run.Masters(shard)
	}
	return e.run.Masters(shard)
}
