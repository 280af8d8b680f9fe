package scheduler

import "github.com/ooc/ooc/bitmap"

// A Signal is a message on its way to a vertex. Code that does not know M finds To at its start.
type Signal[M any] struct {
	To      uint32
	Message M
}

// OutgoingSignals is how many signals a worker collects for one trip to the Board.
const OutgoingSignals = 2048

// A Port is where one worker's signals go: straight into the shard that it has taken, and otherwise
// to the Board.
type Port struct {
	// The sets are shared by all workers, each of which touches only the shards that it has taken.
	Queued, Signalled, Retired bitmap.Dense
	// Prioritised says that the Queue and the Board want the priority of each message.
	Prioritised bool

	// Lo and Hi bound the shard that the worker is running, whose vertices Queue orders.
	Lo, Hi uint32
	Queue  *Queue
	// Enqueued counts the vertices that the worker's own signals have queued there.
	Enqueued int

	// Post hands signals for other shards to the Board, with their priorities if Prioritised.
	Post func(signals []byte, priorities []float64)
	// Flush posts what the worker has collected. The typed side sets it.
	Flush func()
}
