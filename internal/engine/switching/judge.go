package switching

import (
	"time"

	"github.com/ooc/ooc/bitmap"
	"github.com/ooc/ooc/internal/engine/exec"
	"github.com/ooc/ooc/internal/engine/superstep"
)

const (
	// A small world is covered in fewer than patientSteps supersteps, and patientUpdates updates a
	// vertex. Supersteps are not measured before that.
	patientSteps, patientUpdates = 24, 5
	// A sample of supersteps ends after sampleSteps of them, or sampleUpdates updates a vertex.
	sampleSteps, sampleUpdates = 16, 2
	// The async engine's samples take from firstRound to longestRound.
	firstRound, longestRound = 10 * time.Millisecond, time.Second

	// A frontier is thin below thinFrontier vertices. It is wide above that, and 1/wideShare of the graph.
	thinFrontier, wideShare = 4096, 32
	// Supersteps are wasteful if they make wastefulUpdates updates for each first run.
	wastefulUpdates = 4
	// margin is how much faster the other engine must have been.
	margin = 1.5
)

// A judge measures throughput, and says when to switch. Where a program has priorities, a vertex that
// runs again was run too soon, so throughput counts only the first run of each since the last switch.
//
// An engine that has not been measured is tried if the frontier suits it. Each switch doubles the
// length of a sample, so a run makes few.
type judge struct {
	run      *exec.Run
	switches int

	// These are throughputs at the last sample, and hold only if their engine has been measured.
	async, sync, wideSync rate
	roundsDone            int

	// ran holds the vertices that supersteps have run. It is nil while they are not measured.
	ran     bitmap.Dense
	members []uint32
	sample  sample
}

// A rate is in vertices a second.
type rate struct {
	isKnown bool
	value   float64
}

func rateOf(vertices int64, elapsed time.Duration) rate {
	return rate{true, float64(vertices) / max(elapsed.Seconds(), 1e-9)}
}

// mayBeat reports whether r is unknown, or clearly above another.
func (r rate) mayBeat(other rate) bool { return !r.isKnown || r.value > margin*other.value }

// A sample is some consecutive supersteps.
type sample struct {
	began                     time.Time
	steps, updates, firstRuns int64
}

func (j *judge) switched() {
	j.switches++
	j.roundsDone = 0
	j.ran = nil
}

// watched is an Exchange that shows each frontier to a judge.
type watched struct {
	superstep.Exchange
	judge *judge
}

func (w watched) Activated(frontier *bitmap.Set) {
	w.Exchange.Activated(frontier)
	if w.judge.ran != nil {
		w.judge.count(frontier)
	}
}

func (j *judge) count(frontier *bitmap.Set) {
	j.sample.steps++
	j.sample.updates += frontier.Count()
	j.sample.firstRuns += frontier.Count()
	if !j.run.Spec.HasPriority {
		return
	}
	for shard := range frontier.Occupied() {
		ran := j.ran.Range(j.run.Layout.Range(shard))
		for _, member := range frontier.Members(shard, j.members) {
			j.sample.firstRuns -= int64(bitmap.Bit(ran.Has(member)))
			ran.Add(member)
		}
	}
}

// prefersAsync is asked before each superstep.
func (j *judge) prefersAsync() bool {
	run, s := j.run, j.sample
	vertices, doublings := int64(run.Graph.Vertices), min(j.switches, 20)
	if j.ran == nil {
		if j.switches > 0 || run.Shared.Superstep >= patientSteps || run.Updates.Load() > patientUpdates*vertices {
			j.ran = bitmap.NewDense(run.Graph.Vertices)
			j.members = make([]uint32, run.Layout.Span())
			j.sample = sample{began: time.Now()}
		}
		return false
	}
	if s.steps < sampleSteps<<doublings && s.updates < sampleUpdates*vertices<<(doublings/2) {
		return false
	}
	j.sample = sample{began: time.Now()}
	j.sync = rateOf(s.firstRuns, time.Since(s.began))
	isThin := s.updates < thinFrontier*s.steps
	if !isThin {
		j.wideSync = j.sync
	}
	return s.updates > wastefulUpdates*s.firstRuns || isThin && j.async.mayBeat(j.sync)
}

// roundTime returns how long the async engine's next sample is to take.
func (j *judge) roundTime() time.Duration {
	return min(firstRound<<min(j.roundsDone, 10), longestRound) << min(j.switches/2, 10)
}

// prefersSync is asked after each of the async engine's samples.
func (j *judge) prefersSync(firstRuns int64, elapsed time.Duration) bool {
	if elapsed < firstRound { // it was cut short
		return false
	}
	j.roundsDone++
	j.async = rateOf(firstRuns, elapsed)
	if queued := j.run.Progress.Active.Load(); queued > max(thinFrontier, int64(j.run.Graph.Vertices/wideShare)) {
		return j.wideSync.mayBeat(j.async)
	}
	return j.sync.isKnown && j.sync.mayBeat(j.async)
}
