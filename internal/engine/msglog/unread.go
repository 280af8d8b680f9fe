package msglog

import (
	"errors"
	"iter"

	"github.com/ooc/ooc/internal/extsort"
	"github.com/ooc/ooc/internal/fault"
)

// unread is the unmerged messages of one shard that no vertex has read yet, in order of key.
type unread[M any] struct {
	lo    uint32
	batch []extsort.Record[M]
	// more returns the next batch. It is nil while no shard is open.
	more func() ([]extsort.Record[M], bool)
	stop func()
}

var errEnough = errors.New("no more batches are wanted")

// sorted yields the records for a shard in order of key, in batches.
func (c *ClientOf[M]) sorted(log *Log, shard int) iter.Seq[[]extsort.Record[M]] {
	return func(yield func([]extsort.Record[M]) bool) {
		err := c.sorter.Sort(Typed[M](log), log.Buckets[shard], func(batch, _ []extsort.Record[M]) error {
			if !yield(batch) {
				return errEnough
			}
			return nil
		})
		if !errors.Is(err, errEnough) {
			fault.Throw(err)
		}
		fault.Throw(c.scratch.Discard())
	}
}

// Open implements [Client].
func (c *ClientOf[M]) Open(log *Log, shard int) {
	c.unread = unread[M]{lo: c.layout.Starts[shard]}
	if log.Buckets[shard].Count > int64(extsort.LeastBuffer[M]()/2) {
		c.unread.more, c.unread.stop = iter.Pull(c.sorted(log, shard))
		return
	}
	// The records fit one batch, which stays in the buffer, so the cost of a coroutine is spared.
	for batch := range c.sorted(log, shard) {
		c.unread.batch = batch
	}
	c.unread.more = func() ([]extsort.Record[M], bool) { return nil, false }
}

// Close implements [Client].
func (c *ClientOf[M]) Close() {
	if c.unread.stop != nil {
		c.unread.stop()
	}
	c.unread = unread[M]{}
}

// IsOpen reports whether a shard's messages are open.
func (c *ClientOf[M]) IsOpen() bool { return c.unread.more != nil }

// Each yields a vertex's messages, and skips those that earlier vertices did not read.
func (c *ClientOf[M]) Each(position uint32, yield func(M) bool) {
	u := &c.unread
	for ok := c.IsOpen(); ok; u.batch, ok = u.more() {
		for len(u.batch) > 0 {
			record := &u.batch[0]
			to := u.lo + memberOf(record.Key)
			if to > position {
				return
			}
			u.batch = u.batch[1:]
			if to == position && !yield(record.Value) {
				return
			}
		}
	}
}
