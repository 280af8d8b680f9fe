package scheduler

import (
	"math"

	"github.com/ooc/ooc/bitmap"
	"github.com/ooc/ooc/internal/raw"
	"github.com/ooc/ooc/shards"
)

// A Signal is a message on its way to a vertex. Code that does not know M finds To at its start.
type Signal[M any] struct {
	To      uint32
	Message M
}

// A Port is where one worker's signals go: straight into the shard that it is running, and
// otherwise to Post.
type Port struct {
	// The sets are shared by all workers, each of which touches only the shards that it has taken.
	Queued, Signalled, Retired bitmap.Dense
	// Prioritised says that the Queue and the Board want the priority of each message.
	Prioritised bool

	// Lo and Hi bound the shard that the worker is running, whose vertices Queue orders.
	Lo, Hi uint32
	Queue  *Queue
	// Enqueued counts the vertices that have been queued there. Elsewhere lists those queued in
	// another shard, which the worker has taken but is not running.
	Enqueued  int
	Elsewhere []uint32

	// Post sends signals to a shard, with the least of their priorities if Prioritised.
	Post func(shard int, signals []byte, best float64)
}

// IsRunning reports whether a position is in the shard that the worker is running.
func (p *Port) IsRunning(position uint32) bool { return position-p.Lo < p.Hi-p.Lo }

// Enqueue queues a vertex of a taken shard. If it is queued already, its priority may improve.
func (p *Port) Enqueue(position uint32, priority float64) {
	isNew := !p.Queued.Has(position)
	p.Queued.Add(position)
	switch {
	case p.IsRunning(position):
		p.Enqueued += bitmap.Bit(isNew)
		if isNew || p.Prioritised {
			p.Queue.Push(position, priority)
		}
	case isNew:
		p.Elsewhere = append(p.Elsewhere, position)
	}
}

// Retire drops whatever a vertex that is running has been sent, and all that it will be.
func (p *Port) Retire(position uint32) {
	p.Enqueued -= bitmap.Bit(p.Queued.Has(position))
	p.Queued.Remove(position)
	p.Signalled.Remove(position)
	p.Retired.Add(position)
}

// OutboxSignals is how many signals a worker collects before it posts them.
const OutboxSignals = 2048

// OutboxBytes bounds the memory of an Outbox.
func OutboxBytes(shards, signalBytes int) int64 {
	return int64(OutboxSignals*(2*signalBytes+12) + 4*shards)
}

// An Outbox collects one worker's signals for other shards, and posts them a shard at a time.
type Outbox[M any] struct {
	// Signals has room for OutboxSignals.
	Signals []Signal[M]

	layout  *shards.Layout
	grouped []Signal[M]
	shardOf []int32
	// ends counts the signals for each shard, and is all zero between calls. touched lists those with any.
	ends    []int32
	touched []int32
}

// NewOutbox returns an empty Outbox.
func NewOutbox[M any](layout *shards.Layout) *Outbox[M] {
	return &Outbox[M]{
		Signals: make([]Signal[M], 0, OutboxSignals), layout: layout, grouped: make([]Signal[M], OutboxSignals),
		shardOf: make([]int32, OutboxSignals), ends: make([]int32, layout.Count()),
	}
}

// Add needs room for the signal.
func (o *Outbox[M]) Add(to uint32, message M) {
	count := len(o.Signals)
	o.Signals = o.Signals[:count+1]
	o.Signals[count] = Signal[M]{to, message}
}

// Flush posts the signals, keeping the order of those for one shard. priority may be nil.
func (o *Outbox[M]) Flush(port *Port, priority func(M) float64) {
	o.group()
	o.Signals = o.Signals[:0]
	var start int32
	for _, shard := range o.touched {
		group := o.grouped[start:o.ends[shard]]
		start = o.ends[shard]
		o.ends[shard] = 0
		best := math.Inf(1)
		for i := 0; priority != nil && i < len(group); i++ {
			if p := priority(group[i].Message); p < best {
				best = p
			}
		}
		port.Post(int(shard), raw.Bytes(group), best)
	}
}

// group is a counting sort by shard.
func (o *Outbox[M]) group() {
	ends, shardOf := o.ends, o.shardOf[:len(o.Signals)]
	o.touched = o.touched[:0]
	for i := range o.Signals {
		shard := int32(o.layout.Of(o.Signals[i].To))
		shardOf[i] = shard
		if ends[shard] == 0 {
			o.touched = append(o.touched, shard)
		}
		ends[shard]++
	}
	var start int32
	for _, shard := range o.touched {
		count := ends[shard]
		ends[shard] = start
		start += count
	}
	for i, shard := range shardOf {
		o.grouped[ends[shard]] = o.Signals[i]
		ends[shard]++
	}
}
