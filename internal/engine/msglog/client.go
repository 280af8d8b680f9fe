package msglog

import (
	"slices"

	"github.com/ooc/ooc/bitmap"
	"github.com/ooc/ooc/internal/engine/kernel"
	"github.com/ooc/ooc/internal/engine/walk"
	"github.com/ooc/ooc/internal/extsort"
	"github.com/ooc/ooc/internal/fault"
	"github.com/ooc/ooc/internal/paged"
	"github.com/ooc/ooc/internal/raw"
	"github.com/ooc/ooc/shards"
)

// A Client is one worker's way to write and read logs. Its methods throw.
type Client interface {
	// SetBuffers gives it memory for writing and for reading, and a column for sorts that outgrow that.
	SetBuffers(writing, reading []byte, scratch *paged.Column)
	// WriteTo says where messages go, and by which phase's rules. What went before must be flushed.
	WriteTo(log *Log, phase int, lane Lane)
	Flush()

	// Push logs a message for each edge of a walk.
	Push(edges *walk.Walk, sender uint32, message []byte)
	// Add logs a message that was scattered over one edge, which the sender sees from a side.
	Add(shard int, member uint32, side shards.Side, sender uint32, message []byte)
	// AddRecords logs whole records, as Scan yields them.
	AddRecords(shard int, records []byte)

	// Scan yields the records for a shard, in the order they were written.
	Scan(log *Log, shard int, yield func(records []byte))
	// Merge marks each vertex of a shard that has a message, unless it is in retired, which may be
	// nil. If the phase has a Merge, it also folds the messages into the inbox.
	Merge(log *Log, shard, phase int, inbox *paged.Cursor, signalled *bitmap.Marks, retired bitmap.Dense)
	// Open makes a shard's messages ready for Vertex.Messages, until Close.
	Open(log *Log, shard int)
	Close()
}

// Rules say how one phase's messages are merged or ordered.
type Rules[M any] struct {
	Merge   *kernel.Fold[M]
	SortKey func(M) uint32
}

// A ClientOf is the Client for messages of type M.
type ClientOf[M any] struct {
	layout *shards.Layout
	phases []Rules[M]
	// current is where the position of the current vertex is kept, so that a panic can name it.
	current *uint32

	writing, reading []extsort.Record[M]
	scratch          *paged.Column
	sorter           *extsort.Sorter[M]
	writers          map[*Log]*extsort.Writer[M]

	writer *extsort.Writer[M]
	rules  *Rules[M]
	lane   Lane

	unread unread[M]
}

// NewClient returns a Client with no buffers yet.
func NewClient[M any](layout *shards.Layout, phases []Rules[M], current *uint32) *ClientOf[M] {
	return &ClientOf[M]{layout: layout, phases: phases, current: current, writers: map[*Log]*extsort.Writer[M]{}}
}

// NewFlagClient returns the Client for a program of so many phases that scatters flags.
func NewFlagClient(layout *shards.Layout, phases int, current *uint32) Client {
	return NewClient(layout, slices.Repeat([]Rules[uint8]{{Merge: new(kernel.Or())}}, phases), current)
}

// SetBuffers implements [Client].
func (c *ClientOf[M]) SetBuffers(writing, reading []byte, scratch *paged.Column) {
	c.writing = raw.All[extsort.Record[M]](writing)
	c.reading = raw.All[extsort.Record[M]](reading)
	c.scratch = scratch
	c.sorter = extsort.NewSorter(c.reading, scratch)
	clear(c.writers)
}

// WriteTo implements [Client].
func (c *ClientOf[M]) WriteTo(log *Log, phase int, lane Lane) {
	if c.writers[log] == nil {
		c.writers[log] = Typed[M](log).Writer(c.writing)
	}
	c.writer = c.writers[log]
	c.rules = &c.phases[phase]
	c.lane = lane
}

// Flush implements [Client].
func (c *ClientOf[M]) Flush() { fault.Throw(c.writer.Flush()) }

// order returns the part of a message's key that does not depend on its target.
func (c *ClientOf[M]) order(lane Lane, sender uint32, message M) uint64 {
	if c.rules.SortKey != nil {
		return Key(0, 0, c.rules.SortKey(message))
	}
	return Key(0, lane, sender)
}

func (c *ClientOf[M]) add(to uint32, order uint64, message M) {
	shard := c.layout.Of(to)
	c.writer.Add(shard, extsort.Record[M]{Value: message, Key: Key(to-c.layout.Starts[shard], 0, 0) | order})
}

// Send logs one message.
func (c *ClientOf[M]) Send(sender, to uint32, message M) {
	c.add(to, c.order(c.lane, sender, message), message)
}

// Push implements [Client].
func (c *ClientOf[M]) Push(edges *walk.Walk, sender uint32, bytes []byte) {
	value, along := *raw.First[M](bytes), c.rules.Merge.Along
	for edges.Next() {
		order := c.order(ScatterLane+Lane(edges.Side), sender, value)
		for i, to := range edges.Neighbors {
			message, crosses := value, true
			if along != nil {
				message, crosses = along(value, edges.Weights()[i])
			}
			if crosses {
				c.add(to, order, message)
			}
		}
	}
}

// Add implements [Client].
func (c *ClientOf[M]) Add(shard int, member uint32, side shards.Side, sender uint32, bytes []byte) {
	message := *raw.First[M](bytes)
	order := c.order(ScatterLane+Lane(side), sender, message)
	c.writer.Add(shard, extsort.Record[M]{Value: message, Key: Key(member, 0, 0) | order})
}

// AddRecords implements [Client].
func (c *ClientOf[M]) AddRecords(shard int, records []byte) {
	for _, record := range raw.All[extsort.Record[M]](records) {
		c.writer.Add(shard, record)
	}
}

func (c *ClientOf[M]) scan(log *Log, shard int, yield func([]extsort.Record[M])) {
	fault.Throw(Typed[M](log).Scan(log.Buckets[shard], c.reading, func(batch []extsort.Record[M]) error {
		yield(batch)
		return nil
	}))
}

// Scan implements [Client].
func (c *ClientOf[M]) Scan(log *Log, shard int, yield func(records []byte)) {
	c.scan(log, shard, func(batch []extsort.Record[M]) { yield(raw.Bytes(batch)) })
}

// Merge implements [Client].
func (c *ClientOf[M]) Merge(log *Log, shard, phase int, inbox *paged.Cursor, signalled *bitmap.Marks, retired bitmap.Dense) {
	fold, lo := c.phases[phase].Merge, c.layout.Starts[shard]
	merge := func(batch []extsort.Record[M]) {
		for i := range batch {
			member, message := memberOf(batch[i].Key), batch[i].Value
			if retired != nil && retired.Has(lo+member) {
				continue
			}
			first := !signalled.Has(member)
			if first {
				signalled.Mark(member)
			}
			if fold.Combine == nil {
				continue
			}
			*c.current = lo + member
			merged := raw.First[M](inbox.Write(int(lo + member)))
			if !first {
				message = fold.Combine(*merged, message)
			}
			*merged = message
		}
	}
	if fold.Combine == nil || fold.AnyOrder {
		c.scan(log, shard, merge)
		return
	}
	for batch := range c.sorted(log, shard) {
		merge(batch)
	}
}
