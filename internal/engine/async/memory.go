package async

import (
	"github.com/ooc/ooc/bitmap"
	"github.com/ooc/ooc/engine"
	"github.com/ooc/ooc/internal/budget"
	"github.com/ooc/ooc/internal/engine/exec"
	"github.com/ooc/ooc/internal/engine/program"
	"github.com/ooc/ooc/internal/engine/scheduler"
	"github.com/ooc/ooc/internal/engine/sweep"
	"github.com/ooc/ooc/internal/engine/walk"
	"github.com/ooc/ooc/internal/engine/windows"
	"github.com/ooc/ooc/internal/paged"
	"github.com/ooc/ooc/shards"
)

const (
	// mostMail is enough that merging a shard's mail is worth loading its pages.
	mostMail = 16 * budget.MiB
	// roadBytes is about what the edges of a road junction take in the cache.
	roadBytes = 32
	// batchBytes bounds the values, messages and lists of a worker's batch.
	batchBytes = 8*paged.PageBytes + walk.BatchBytes
	// shardBytes bounds a shard's state, its place on the board and its kept entries.
	shardBytes = 256 + 12*scheduler.KeptEntries
)

// Demand returns what a job asks of memory in the async engines.
func Demand(job *exec.Job) exec.Demand {
	spec, layout := job.Spec, job.Graph.Layout
	d := exec.NewDemand(job)
	d.CacheShare, d.PinShare = 2, 2
	d.Cursors = int64(2 + bitmap.Bit(spec.Emits()) + bitmap.Bit(spec.Edge != nil))
	// The sets are queued, signalled and retired, the lock table's bits, and those of the pace.
	sets := int64(3 + bitmap.Bit(job.Kind == engine.Serializable) + bitmap.Bit(countsRepeats(job)))
	d.Fixed += int64(job.Graph.Vertices)/8*sets + int64(layout.Count())*shardBytes
	d.Heap += scheduler.QueueBytes(layout.Span()) + scheduler.OutboxBytes(layout.Count(), spec.SignalBytes) + batchBytes
	d.Loan = int64(scheduler.LeastMail(layout.Count(), spec.SignalBytes))
	d.Column(int64(job.Graph.Vertices), orderBytes)
	d.Working = int64(layout.Span() * (spec.ValueSize() + spec.MessageSize() + roadBytes))
	if maySignal(spec) {
		d.Scratch = d.Columns / 4
		d.Messages = mostMail
	}
	if !maySignal(spec) && spec.Gathers(program.FoldGather) {
		d.Column(int64(job.Graph.Vertices), spec.MessageSize())
		d.Loan = max(d.Loan, int64(sweep.LeastBytes(layout, spec.MessageSize())))
		d.Heap += int64(accumulatorBytes(layout, spec.MessageSize()) + shards.SweepBytes(true))
	}
	if mayStreamLists(job) {
		windows.AddDemand(&d, job)
		d.CacheShare, d.PinShare = 8, 4 // the lists come in order, and the windows need the room
		d.Heap += int64(4*layout.Span() + accumulatorBytes(layout, spec.MessageSize()))
	}
	return d
}

// Divide shares out a budget. The cache gets half of it, or less if that lets the columns fit.
func Divide(demand exec.Demand, config exec.Config) (exec.Shares, error) {
	shares, err := demand.Divide(config)
	if err != nil || shares.ColumnsFit() {
		return shares, err
	}
	for demand.CacheShare < 8 {
		demand.CacheShare++
		if tight, err := demand.Divide(config); err == nil && tight.ColumnsFit() {
			return tight, nil
		}
	}
	return shares, nil
}

func (e *Engine) mailBytes() int {
	least := scheduler.LeastMail(e.run.Layout.Count(), e.run.Spec.SignalBytes)
	if !maySignal(e.run.Spec) {
		return least
	}
	return max(least, min(mostMail, e.run.SpareRoom()/2)&^63)
}
