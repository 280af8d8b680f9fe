package msglog

import (
	"github.com/ooc/ooc/internal/raw"
	"github.com/ooc/ooc/shards"
)

// An EdgeClient is a Client whose messages are for entries of lists. It takes them with Add, where
// the side is that of the receiver's list, and the sender is the entry.
type EdgeClient interface {
	Client
	// Drain yields those for a shard in order of member, side and entry.
	Drain(log *Log, shard int, yield func(member uint32, side shards.Side, entry uint32, message []byte))
}

// NewEdgeClient returns the EdgeClient for messages of type M. Its one phase is 0.
func NewEdgeClient[M any](layout *shards.Layout) EdgeClient {
	return NewClient(layout, []Rules[M]{{}}, new(uint32))
}

// Drain implements [EdgeClient].
func (c *ClientOf[M]) Drain(log *Log, shard int, yield func(member uint32, side shards.Side, entry uint32, message []byte)) {
	for batch := range c.sorted(log, shard) {
		for i := range batch {
			key := batch[i].Key
			yield(memberOf(key), shards.Side(Lane(uint16(key>>32))-ScatterLane), uint32(key), raw.BytesOf(&batch[i].Value))
		}
	}
}
