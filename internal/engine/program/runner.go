package program

import (
	"github.com/ooc/ooc/bitmap"
	"github.com/ooc/ooc/internal/engine/msglog"
	"github.com/ooc/ooc/internal/paged"
)

// An Instance holds a program's aggregates during one attempt. It is for one goroutine at a time.
type Instance interface {
	NewRunner(worker *Worker) Runner
	// Aggregates returns the bytes of Step.Total, of Step.Global, and of the tally since Between.
	Aggregates() [][]byte
	// Reduce adds a part to the tally.
	Reduce(part []byte)
	// Between moves the tally to Step.Total, and calls Program.Between.
	Between(step *Step)
	Summary(step *Step) []Fact
}

// A Step is the part of an engine.Step that does not depend on the program's types.
type Step struct {
	Number, Vertices, Sources int64
	Directed, Quiet           bool
	Phase                     int
	Change, Done              float64
	Requests
	// Source looks up the source that engine.Step.WakeSource names.
	Source func(number int64) (position, rank uint32)
}

// Requests are what Between asks of the engine.
type Requests struct {
	WakeAll, Revive, Stop, Converged bool
	// Woken has positions, and Deferred supersteps.
	Woken    []uint32
	Deferred []int64
}

// A Fact is an engine.Fact.
type Fact struct {
	Name  string
	Value float64
}

// A Runner calls a program's functions for one worker. Its methods throw, and pass on the program's panics.
type Runner interface {
	// Current returns where the position of the current vertex is kept, so that a panic can name it.
	Current() *uint32
	// TakeTally moves what the worker's vertices have tallied into part.
	TakeTally(part []byte)
	// Init and Check call the functions of those names for the positions from lo up to hi.
	Init(lo, hi uint32)
	Check(lo, hi uint32)

	// Messages returns the worker's access to the logs of supersteps.
	Messages() msglog.Client
	// Filter marks the members that Phase.Filter picks.
	Filter(batch *Batch, picked *bitmap.Marks)
	// GatherByFunc calls Gather.Func, and stores its results in the column of what is gathered.
	GatherByFunc(batch *Batch)
	// GatherLists calls Gather.List, or folds each list into that column. The neighbours' values are
	// in mirrors, unless the worker has Fetched them.
	GatherLists(batch *Batch, mirrors *paged.Cursor)
	// GatherTriangles and GatherComponents do the same from a figure for each vertex of the shard.
	GatherTriangles(batch *Batch, counts []Triangles)
	GatherComponents(batch *Batch, least []uint32)
	Apply(batch *Batch)
	// Scatter calls Scatter.Func on some of the members' edges.
	Scatter(batch *Batch, edges EdgeFilter)

	AsyncRunner
}

// A Batch is the vertices of one shard that take part in a stage of a superstep.
type Batch struct {
	Phase int
	// Members are in order, and count from Lo, the first position of the shard.
	Lo      uint32
	Members []uint32
	// Signalled marks the members that have messages, and is nil if none has. Merged says that
	// those are in the inbox.
	Signalled *bitmap.Marks
	Merged    bool
	// Gathers says that the phase has a Gather. Gathered, if not nil, has its result for each vertex
	// of the shard, and stands in for the column.
	Gathers  bool
	Gathered []byte

	// Apply marks the members that scatter, are woken and are deferred. It adds to Retired, which
	// is by position, and counts those in Retirements.
	Scatters, Wakes, Defers *bitmap.Marks
	Retired                 bitmap.Dense
	Retirements             int
}

// An EdgeFilter picks edges by the positions of their ends. With edge data, the sync engine covers an
// edge from its two ends in two passes, so that they never race.
type EdgeFilter uint8

// The filters.
const (
	EveryEdge EdgeFilter = iota
	// DownwardEdges lead to a position no greater than the vertex's own, and UpwardEdges to a greater.
	DownwardEdges
	UpwardEdges
)

// Effects are what Apply asked for, as bits.
type Effects uint8

// The effects.
const (
	Scatters Effects = 1 << iota
	Wakes
	Retires
	Defers
)

// Triangles is an engine.Triangles.
type Triangles struct{ Count, Links uint64 }

// Add adds more to t.
func (t *Triangles) Add(more Triangles) {
	t.Count += more.Count
	t.Links += more.Links
}
