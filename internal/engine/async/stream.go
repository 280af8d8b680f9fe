package async

import (
	"github.com/ooc/ooc/engine"
	"github.com/ooc/ooc/internal/engine/exec"
	"github.com/ooc/ooc/internal/engine/program"
	"github.com/ooc/ooc/internal/engine/sweep"
	"github.com/ooc/ooc/internal/engine/walk"
	"github.com/ooc/ooc/internal/fault"
	"github.com/ooc/ooc/internal/paged"
	"github.com/ooc/ooc/shards"
)

// streamShare is the part of the vertices, as a divisor, whose random reads cost as much as a sweep.
const streamShare = 512

// maySweep reports whether a sweep can do the phase's gather. It shows vertices values that are a little
// old, so it is not serializable, and a signal would have to be answered from newer ones.
func (e *Engine) maySweep() bool {
	run, gather := e.run, &e.run.Phase().Gather
	return gather.Kind == program.FoldGather && gather.Edges != walk.Neighbors && run.Job.Kind != engine.Serializable && !maySignal(run.Spec)
}

// shouldStream reports whether the mirrors are out of memory, and so many vertices are queued that a
// sweep is quicker than their random reads.
func (e *Engine) shouldStream() bool {
	run := e.run
	return (e.maySweep() || e.mayStreamLists()) && !run.Shares.ColumnsFit() &&
		run.Shared.FlatMirrors == nil && !run.Shared.Partitioned &&
		run.Progress.Active.Load() > int64(run.Graph.Vertices/streamShare)
}

// stream runs the queued vertices from sweeps, for as long as that pays. The shards go in waves, as
// many as can be swept at once, so each wave sees what those before it emitted.
func (e *Engine) stream() {
	for e.shouldStream() && !e.isStopping() {
		if e.mayStreamLists() {
			e.streamLists()
			continue
		}
		shape := sweep.BestShape(e.run, e.run.Spec.MessageSize(), e.run.Phase().Gather.Fold.Weighted)
		line := e.board.Line()
		if !shape.Shared {
			line = line[:min(len(line), shape.Group*len(e.workers))]
		}
		wave := make([]bool, len(e.shards))
		for _, waiting := range line {
			wave[waiting.Shard] = true
		}
		e.streamWave(wave, shape)
	}
}

func (e *Engine) streamWave(wave []bool, shape sweep.Shape) {
	run, gather := e.run, &e.run.Phase().Gather
	gathered := run.VertexColumn("gathered", run.Spec.MessageSize())
	s := sweep.Sweep{Run: run, Fold: gather.Fold, Sides: gather.Edges.Sides(run.Graph.Directed), From: run.Mirrors, To: gathered}
	run.Place.Shard = 0 // a checkpoint holds nothing of a sweep
	s.Do(exec.Pass{Next: func(shard int) int {
		for shard < len(wave) && !wave[shard] {
			shard++
		}
		return shard
	}}, shape, run.Lend(shape.Bytes))

	run.Lend(0)
	run.Spread(run.Own, func(base *exec.Worker, shard int) {
		if wave[shard] {
			e.workers[base.Number].applyGathered(shard, gathered)
		}
	})
	fault.Throw(gathered.Discard())
}

// applyGathered runs a free shard from its part of a column.
func (w *worker) applyGathered(shard int, gathered *paged.Column) {
	e := w.engine
	_, err := gathered.ReadAt(w.accumulators(shard), int64(e.run.Layout.Starts[shard])*int64(e.run.Spec.MessageSize()))
	fault.Throw(err)
	w.how.Phase = e.run.Step.Phase
	e.board.TakeThis(shard)
	w.enter(shard)
	w.runGathered()
	w.leave(false)
	w.report()
}

// accumulatorBytes returns the room for a shard's accumulators. A declared sweep needs a full shard's.
func accumulatorBytes(layout *shards.Layout, size int) int {
	return max(layout.Span()*size, shards.MaxMasters*min(size, 8))
}

func (w *worker) accumulators(shard int) []byte {
	run := w.engine.run
	if w.gathered == nil {
		w.gathered = make([]byte, accumulatorBytes(run.Layout, run.Spec.MessageSize()))
	}
	return w.gathered[:run.Masters(shard)*run.Spec.MessageSize()]
}

// runGathered runs once each vertex that is queued in the running shard, from the worker's
// accumulators, and returns how many there were.
func (w *worker) runGathered() int {
	queued := w.engine.shards[w.shard].queued
	w.how.Gathered = w.accumulators(w.shard)
	w.port.Queue.Swept = 0
	for left := queued; left > 0; {
		left -= w.runBatch(min(left, len(w.batch)), false)
	}
	w.how.Gathered = nil
	return queued
}
