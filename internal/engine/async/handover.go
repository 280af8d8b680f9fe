package async

import (
	"math"

	"github.com/ooc/ooc/internal/engine/exec"
)

// FirstRuns counts the vertices that have run since New. Where repeats are not counted as waste,
// it counts every update.
func (e *Engine) FirstRuns() int64 { return e.pace.firstRuns }

// CanHandOver reports whether a superstep could run every queued vertex as it stands.
func (e *Engine) CanHandOver() bool { return e.unstarted.Load() == 0 && len(e.parked) == 0 }

// HandOver gives up the run's workers between rounds, and returns the frontier. The Engine is then spent.
func (e *Engine) HandOver() exec.Frontier {
	e.saveMirrors()
	e.run.Shared.FlatMirrors = nil
	e.run.Shared.Guard, e.run.Shared.EdgeGuard = nil, nil
	for _, w := range e.workers {
		w.Runner.Attach(nil)
	}
	return e.frontier()
}

func (e *Engine) frontier() exec.Frontier {
	return exec.Frontier{Queued: e.queued, Signalled: e.signalled, Retired: e.retired}
}

// TakeOver has fill set the frontier of a new Engine, in a run whose sources have all started.
func (e *Engine) TakeOver(fill func(exec.Frontier)) {
	for sources := e.run.Job.Sources.Iterator(); sources.HasNext(); {
		e.startSource(sources.Next())
	}
	fill(e.frontier())
	e.recount(math.Inf(-1))
}
