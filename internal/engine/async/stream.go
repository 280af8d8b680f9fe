package async

import (
	"github.com/ooc/ooc/engine"
	"github.com/ooc/ooc/internal/engine/exec"
	"github.com/ooc/ooc/internal/engine/program"
	"github.com/ooc/ooc/internal/engine/sweep"
	"github.com/ooc/ooc/internal/engine/walk"
	"github.com/ooc/ooc/internal/fault"
	"github.com/ooc/ooc/internal/paged"
)

// streamShare is the part of the vertices, as a divisor, whose random reads cost as much as a sweep.
const streamShare = 512

// shouldStream reports whether a sweep would gather for the queued vertices sooner than their lists
// would. A sweep shows them values that are a little old, so it is not serializable. It takes the loan
// that would hold the mail, so it is for programs that send no signals.
func (e *Engine) shouldStream() bool {
	run, gather := e.run, &e.run.Phase().Gather
	return gather.Kind == program.FoldGather && gather.Edges != walk.Neighbors && !run.Shares.ColumnsFit() &&
		run.Job.Kind != engine.Serializable && !maySignal(run.Spec) && !run.Shared.Partitioned &&
		run.Progress.Active.Load() > int64(run.Graph.Vertices/streamShare)
}

// stream runs the queued vertices from sweeps, for as long as that pays. The shards go in waves, as
// many as can be swept at once, so each wave sees what those before it emitted.
func (e *Engine) stream() {
	for e.shouldStream() && !e.isStopping() {
		shape := sweep.BestShape(e.run, e.run.Phase().Gather.Fold.Weighted)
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

// applyGathered runs once each vertex that is queued in a shard.
func (w *worker) applyGathered(shard int, gathered *paged.Column) {
	e, size := w.engine, w.engine.run.Spec.MessageSize()
	if w.gathered == nil {
		w.gathered = make([]byte, e.run.Layout.Span()*size)
	}
	w.how = e.how
	w.how.Gathered = w.gathered[:e.run.Masters(shard)*size]
	_, err := gathered.ReadAt(w.how.Gathered, int64(e.run.Layout.Starts[shard])*int64(size))
	fault.Throw(err)

	e.board.TakeThis(shard)
	w.enter(shard)
	w.port.Queue.Swept = 0
	for left := e.shards[shard].queued; left > 0; {
		left -= w.runBatch(min(left, len(w.batch)), false)
	}
	w.leave(false)
	w.report()
}
