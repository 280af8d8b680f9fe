package superstep

import (
	"github.com/ooc/ooc/bitmap"
	"github.com/ooc/ooc/internal/engine/exec"
)

// CanHandOver reports whether the engine is between two supersteps, and waits for no later one.
func (e *Engine) CanHandOver() bool {
	return e.run.Place.Stage == exec.Starting && e.run.Shared.Superstep > 0 && e.alarms.log.IsEmpty()
}

// Deliver does the start of a superstep, so that every message is merged into the inbox. HandOver
// must follow. A checkpoint on the way is of a superstep like any other.
func (e *Engine) Deliver() {
	place := &e.run.Place
	for ; place.Stage != activating; place.Stage++ {
		e.do(place.Stage)
	}
	e.activate()
	e.run.Shared.Superstep--
	place.Stage = exec.Starting
}

// HandOver moves the engine's state to an empty frontier.
func (e *Engine) HandOver(to exec.Frontier) {
	for shard := range e.current.Occupied() {
		lo, hi := e.layout.Range(shard)
		e.current.Words(shard, to.Queued.Range(lo, hi))
		e.signalled.Words(shard, to.Signalled.Range(lo, hi))
	}
	copy(to.Retired, e.retired)
	e.current.Clear()
	e.signalled.Clear()
}

// TakeOver makes a frontier that of the next superstep.
func (e *Engine) TakeOver(from exec.Frontier) {
	copy(e.retired, from.Retired)
	for shard := range e.layout.Count() {
		lo, hi := e.layout.Range(shard)
		e.retiredIn[shard] = e.retired.Range(lo, hi).Count()
		addAny(e.current, shard, from.Queued.Range(lo, hi))
		addAny(e.signalled, shard, from.Signalled.Range(lo, hi))
	}
	e.saved = savedState{savedStateV1: savedStateV1{SendingPhase: int32(e.run.Step.Phase), Swapped: e.saved.Swapped}}
}

func addAny(to *bitmap.Set, shard int, words bitmap.Dense) {
	if words.Count() > 0 {
		to.AddWords(shard, words)
	}
}
