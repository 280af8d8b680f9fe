package superstep

import (
	"math/bits"
	"slices"

	"github.com/ooc/ooc/bitmap"
	"github.com/ooc/ooc/internal/budget"
	"github.com/ooc/ooc/internal/engine/exec"
	"github.com/ooc/ooc/internal/engine/msglog"
	"github.com/ooc/ooc/internal/extsort"
	"github.com/ooc/ooc/internal/fault"
)

const (
	alarmBuckets = 64
	// alarmBytes is a worker's buffer for alarms, which it takes from the heap when it sets its first.
	alarmBytes = 64 * budget.KiB
)

// An alarm has a vertex's position as its value, and the superstep that it is due in as its key.
type alarm = extsort.Record[uint32]

// alarms are the pending calls of Vertex.WakeAt, in a radix heap: an alarm's bucket is the highest
// bit in which its superstep differs from the current one. Each superstep empties one bucket into
// lower ones, so an alarm is moved a logarithmic number of times. The buckets are in a log, and spill.
type alarms struct {
	run     *exec.Run
	log     *msglog.Log
	writers []*extsort.Writer[uint32]
	buffer  []alarm
}

func newAlarms(run *exec.Run) *alarms {
	return &alarms{run: run, log: msglog.New[uint32](run.Pool, "alarms", alarmBuckets), writers: make([]*extsort.Writer[uint32], len(run.Workers))}
}

func (a *alarms) add(worker int, now uint64, pending alarm) {
	if a.writers[worker] == nil {
		a.writers[worker] = msglog.Typed[uint32](a.log).Writer(make([]alarm, alarmBytes/16))
	}
	a.writers[worker].Add(bits.Len64(now^pending.Key), pending)
}

// setter returns a worker's Vertex.WakeAt.
func (a *alarms) setter(worker int) func(position uint32, superstep int64) {
	return func(position uint32, superstep int64) {
		a.add(worker, uint64(a.run.Shared.Superstep), alarm{Value: position, Key: uint64(superstep)})
	}
}

func (a *alarms) flush(worker int) error {
	if a.writers[worker] == nil {
		return nil
	}
	return a.writers[worker].Flush()
}

// ring adds to woken the vertices that are due in the next superstep. marks is spare, and empty.
func (a *alarms) ring(woken *bitmap.Set, retired bitmap.Dense, marks *bitmap.Marks) {
	now := uint64(a.run.Shared.Superstep)
	bucket := &a.log.Buckets[bits.Len64(now^(now+1))]
	if bucket.Count == 0 {
		return
	}
	if a.buffer == nil {
		a.buffer = make([]alarm, extsort.LeastBuffer[uint32]())
	}
	layout, shard := a.run.Layout, 0
	fault.Throw(msglog.Typed[uint32](a.log).Scan(*bucket, a.buffer, func(batch []alarm) error {
		for _, pending := range batch {
			if pending.Key > now+1 {
				a.add(0, now+1, pending)
			} else if !retired.Has(pending.Value) {
				if next := layout.Of(pending.Value); next != shard {
					marks.MoveTo(woken, shard)
					shard = next
				}
				marks.Mark(pending.Value - layout.Starts[shard])
			}
		}
		return nil
	}))
	marks.MoveTo(woken, shard)
	fault.Throw(a.flush(0))
	*bucket = extsort.Bucket{}
	if !slices.ContainsFunc(a.log.Buckets, func(b extsort.Bucket) bool { return b.Count > 0 }) {
		a.log.Reset()
	}
}
