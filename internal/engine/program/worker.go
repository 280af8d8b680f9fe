package program

import (
	"sync/atomic"

	"github.com/RoaringBitmap/roaring/v2"

	"github.com/ooc/ooc/internal/engine/msglog"
	"github.com/ooc/ooc/internal/engine/walk"
	"github.com/ooc/ooc/internal/paged"
	"github.com/ooc/ooc/shards"
)

// Shared is what all the workers of an attempt read. It changes only while none of them is running.
type Shared struct {
	Graph *shards.Graph
	// Sources holds the positions of the sources, and SourceCount their number.
	Sources     *roaring.Bitmap
	SourceCount int64
	// Weights is Spec.Weights.
	Weights *shards.Rule
	// Superstep counts the supersteps. Vertex.Superstep returns it, unless an async engine has run.
	Superstep   int64
	HasRunAsync bool
	// FlatMirrors, if set, stands in for the column of mirrors, in the async engines. They are then
	// numbers, which workers read and write whole with no guard.
	FlatMirrors []byte
	// Partitioned says that other machines hold the masters of some shards.
	Partitioned bool
	// TallyElsewhere, if not nil, is what they have tallied, for the running total of the async engines.
	TallyElsewhere []byte
	// Edge data has a guard of its own, because a program may read a value while it holds an edge.
	Guard, EdgeGuard *Guard
	// HasEdgeCopies says that edge data is right at both ends, and UsesEdgeCopies that the engine keeps it so.
	HasEdgeCopies  atomic.Bool
	UsesEdgeCopies bool
}

// A Worker is what a Runner reads and writes through. It belongs to one goroutine at a time.
type Worker struct {
	*Shared
	Reader *shards.Reader
	Walker *walk.Walker
	// ShortLists is what reads a list at a time, once something does.
	ShortLists *walk.ReadAhead
	// Mirrors and EdgeData are nil if the program has none.
	Values, Inbox, Mirrors, EdgeData *paged.Cursor
	Fetched                          Fetched

	// The sync engine sets these. WakeAt is Vertex.WakeAt.
	Outbox, Gathered *paged.Cursor
	EdgeChanges      msglog.Client
	WakeAt           func(position uint32, superstep int64)
}

// ID returns the id of the vertex at a position.
func (w *Worker) ID(position uint32) string {
	return string(w.Reader.AppendID(nil, w.Reader.Rank(position)))
}
