package extsort

import (
	"errors"
	"io"
	"iter"
	"math"

	"github.com/ooc/ooc/internal/budget"
	"github.com/ooc/ooc/internal/fault"
	"github.com/ooc/ooc/internal/raw"
)

// A File is a Device that its user closes.
type File interface {
	Device
	io.Closer
}

// A Collector takes any number of records, and gives them back in order of key, stably. It uses the
// disk only if they overflow half of its memory. It is for one goroutine, and its methods throw.
type Collector[V any] struct {
	// InOrder may have the low bits of the keys, if records are added in order of those. It saves sorting by them.
	InOrder uint64

	memory  *budget.Block
	buffer  []Record[V]
	pending []Record[V] // at the start of buffer

	create       func() (File, error)
	spilt, parts File
	spill        *Spill[V]
}

// NewCollector returns a Collector that holds about so many bytes. It calls create for each of the
// two empty files that it needs if they overflow.
func NewCollector[V any](bytes int64, create func() (File, error)) *Collector[V] {
	records := max(int(bytes)/raw.Size[Record[V]](), LeastSorter[V]())
	records = min(records, math.MaxInt32)
	memory, err := budget.Alloc(records * raw.Size[Record[V]]())
	fault.Throw(err)
	buffer := raw.View[Record[V]](memory.Bytes, records)
	return &Collector[V]{memory: memory, buffer: buffer, pending: buffer[: 0 : records/2], create: create}
}

// Close frees the memory and closes the files.
func (c *Collector[V]) Close() {
	c.memory.Free()
	for _, file := range []File{c.spilt, c.parts} {
		if file != nil {
			_ = file.Close() // nothing in it is wanted
		}
	}
}

// Room returns how many more records can be added without using the disk.
func (c *Collector[V]) Room() int { return cap(c.pending) - len(c.pending) }

// Add adds a record.
func (c *Collector[V]) Add(record Record[V]) {
	if len(c.pending) == cap(c.pending) {
		c.flush()
	}
	c.pending = append(c.pending, record)
}

func (c *Collector[V]) flush() {
	if c.spill == nil {
		var err error
		c.spilt, err = c.create()
		fault.Throw(err)
		c.parts, err = c.create()
		fault.Throw(err)
		c.spill = NewSpill[V](c.spilt, 1)
	}
	writer := c.spill.Writer(c.buffer[cap(c.pending):])
	for _, record := range c.pending {
		writer.Add(0, record)
	}
	fault.Throw(writer.Flush())
	c.pending = c.pending[:0]
}

var errStopped = errors.New("the caller wants no more records")

// Drain yields the records in sorted batches, and leaves the Collector empty.
func (c *Collector[V]) Drain() iter.Seq[[]Record[V]] {
	return func(yield func([]Record[V]) bool) {
		if c.spill == nil || c.spill.End == 0 {
			sorted, _ := Radix(c.pending, c.buffer[cap(c.pending):][:len(c.pending)], ^c.InOrder)
			c.pending = c.pending[:0]
			yield(sorted)
			return
		}
		c.flush()
		defer c.spill.Reset()
		err := NewSorter(c.buffer, c.parts).Sort(c.spill, c.spill.Buckets[0], func(batch, _ []Record[V]) error {
			if !yield(batch) {
				return errStopped
			}
			return nil
		})
		if !errors.Is(err, errStopped) {
			fault.Throw(err)
		}
	}
}

// All is Drain, a record at a time.
func (c *Collector[V]) All() iter.Seq[Record[V]] {
	return func(yield func(Record[V]) bool) {
		for batch := range c.Drain() {
			for _, record := range batch {
				if !yield(record) {
					return
				}
			}
		}
	}
}
