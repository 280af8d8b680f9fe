package program

import (
	"github.com/ooc/ooc/internal/engine/scheduler"
	"github.com/ooc/ooc/internal/paged"
)

// An AsyncRunner is the part of a Runner that the async engines call.
type AsyncRunner interface {
	// Attach makes the worker's signals go through a port. With nil they go to the logs of supersteps.
	Attach(port *scheduler.Port)
	// Update gathers, applies and scatters some vertices of a taken shard, one after another. They
	// have just left the queue. Their signals are delivered, or left for Flush, before it returns.
	Update(positions []uint32, how *Updating)
	// Flush posts the signals for other shards.
	Flush()
	// Deliver merges signals for a shard that the worker has taken.
	Deliver(signals []byte, phase int)
	// Priority ranks the merged message of a vertex that is signalled.
	Priority(position uint32) float64
	// ShareTally adds the worker's tally to the Instance's, and makes the sum its Vertex.Total.
	ShareTally()
}

// Updating says how AsyncRunner.Update runs its vertices.
type Updating struct {
	Phase int
	// LeavesMessages runs them as if they had no message, and keeps any that they have for later.
	LeavesMessages bool
	// SharesValues says that vertices read their neighbours' values, so each must be stored at once.
	SharesValues bool
	// Gathered, if set, holds what each vertex of the running shard has gathered already.
	Gathered []byte
}

// BatchVertices returns the most vertices that Update takes in one call.
func BatchVertices(valueSize, messageSize int) int {
	return min(64, paged.PageLen(max(valueSize, messageSize)))
}
