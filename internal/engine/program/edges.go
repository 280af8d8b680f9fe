package program

import (
	"iter"

	"github.com/ooc/ooc/internal/engine/msglog"
	"github.com/ooc/ooc/shards"
)

// EdgeData is an engine.EdgeData.
//
// Its column has a slot for each entry of each list, and so two for most edges. The one at the end with
// the greater position is the edge's home, and is right in every checkpoint. Supersteps keep a copy in
// the other, so that every vertex finds its edges' data in order. The async engines use only homes.
type EdgeData struct {
	// FromWeight and Values are nil if the program has none.
	FromWeight func(weight float64, into []byte)
	Values     iter.Seq[StartingEdge]
	Keep       bool
	// Log describes the records that carry a change to an edge's other end.
	Log       msglog.Format
	NewClient func(layout *shards.Layout) msglog.EdgeClient
}

// A StartingEdge is one of EdgeData.Values. Its ID is that of the source.
type StartingEdge struct {
	StartingValue
	Target string
}

// LogEdge logs an edge's data for its other end. The vertex sees the edge on a side. A self-loop has
// only its home.
func (w *Worker) LogEdge(vertex uint32, side shards.Side, neighbor uint32, value []byte) {
	if neighbor == vertex {
		return
	}
	if w.Graph.Directed {
		side = side.Opposite()
	}
	shard := w.Graph.Layout.Of(neighbor)
	w.EdgeChanges.Add(shard, neighbor-w.Graph.Layout.Starts[shard], side, vertex, value)
}
