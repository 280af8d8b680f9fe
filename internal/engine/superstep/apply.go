package superstep

import (
	"github.com/ooc/ooc/bitmap"
	"github.com/ooc/ooc/internal/engine/exec"
	"github.com/ooc/ooc/internal/engine/msglog"
	"github.com/ooc/ooc/internal/engine/program"
	"github.com/ooc/ooc/internal/fault"
)

// batchOf returns a set's members in a shard, which are valid until the worker's next call.
func (e *Engine) batchOf(set *bitmap.Set, shard int, w *worker) *program.Batch {
	w.batch = program.Batch{
		Phase: e.run.Step.Phase, Lo: e.layout.Starts[shard], Members: e.membersOf(set, shard, w),
		Gathers: e.run.Phase().Gather.HasResult(), Merged: e.Sender().Merge != nil,
		Scatters: w.scatters, Wakes: w.wakes, Defers: w.defers, Retired: e.retired,
	}
	return &w.batch
}

// signalledBatch returns the frontier in a shard, with the worker's marks set for those that have messages.
func (e *Engine) signalledBatch(shard int, w *worker) *program.Batch {
	batch := e.batchOf(e.current, shard, w)
	if e.signalled.CountIn(shard) > 0 {
		w.signalled.Load(e.signalled, shard)
		batch.Signalled = w.signalled
	}
	return batch
}

func (e *Engine) apply() {
	if e.saved.Fused {
		e.fusedGather()
	} else {
		e.forShards(e.applyPass(), func(w *worker, shard int) { e.applyShard(w, shard, nil) })
	}
	if e.saved.HasOldMirrors {
		for _, w := range e.workers {
			w.oldMirrors.Release()
		}
		fault.Throw(e.oldMirrors.Discard())
		e.saved.HasOldMirrors = false
	}
}

func (e *Engine) applyPass() exec.Pass {
	pass := exec.Over(e.current)
	pass.Work += e.Arrived.End / int64(e.run.Spec.Log.RecordBytes)
	pass.Tallies = true
	return e.WritingTo(e.sent, e.run.Step.Phase, msglog.ApplyLane, pass)
}

// applyShard runs the frontier in a shard. gathered is nil if what they gathered is in its column.
func (e *Engine) applyShard(w *worker, shard int, gathered []byte) {
	batch := e.signalledBatch(shard, w)
	batch.Gathered = gathered
	if !batch.Merged && e.Arrived.Buckets[shard].Count > 0 {
		w.messages.Open(e.Arrived, shard)
		defer w.messages.Close()
	}
	w.Runner.Apply(batch)
	e.run.Updates.Add(int64(len(batch.Members)))

	w.signalled.Reset()
	e.current.Drop(shard)
	e.signalled.Drop(shard)
	w.scatters.MoveTo(e.Scattering, shard)
	w.wakes.MoveTo(e.next, shard)
	w.defers.MoveTo(e.deferred.latest, shard)
	e.retiredIn[shard] += batch.Retirements
}

// scatter runs a Scatter.Func. A value that is scattered as it is waits for the next superstep.
func (e *Engine) scatter(stage exec.Stage) {
	phase := e.run.Phase()
	switch {
	case !phase.HasScatterFunc:
		return
	case e.run.EdgeData == nil && stage == scatteringDown:
		e.scatterOver(program.EveryEdge)
	case stage == scatteringDown:
		e.scatterOver(program.DownwardEdges)
	case e.run.EdgeData != nil:
		e.scatterOver(program.UpwardEdges)
	}
	if stage == scatteringUp {
		e.Scattering.Clear()
	}
}

func (e *Engine) scatterOver(edges program.EdgeFilter) {
	pass := e.overEdges(e.Scattering, e.run.Phase().ScatterEdges)
	pass.Tallies = true
	writing := func() exec.Pass { return e.WritingTo(e.sent, e.run.Step.Phase, msglog.ScatterLane, pass) }
	e.forShards(e.loggingEdges(writing), func(w *worker, shard int) {
		w.Runner.Scatter(e.batchOf(e.Scattering, shard, w), edges)
	})
}
