// Package program is the contract between a typed engine.Program and the engines, which know none of
// its types and so are compiled once.
//
// A [Spec] describes a program. An [Instance] holds its aggregates during one attempt, and a [Runner]
// calls its functions for one worker, a page of vertices at a time. Package engine implements both.
//
// It may import kernel, walk, msglog and scheduler, and the packages below the engine.
package program

import (
	"iter"
	"reflect"
	"slices"

	"github.com/ooc/ooc/internal/engine/kernel"
	"github.com/ooc/ooc/internal/engine/msglog"
	"github.com/ooc/ooc/internal/engine/walk"
	"github.com/ooc/ooc/shards"
)

// A Target is where a job is to run, which picks among its forms.
type Target struct {
	// Async is set if either async engine was asked for, Serializable if that one was, and Partitioned on a cluster.
	Async, Serializable, Partitioned bool
	// Vertices counts those of the graph.
	Vertices int64
}

// A Spec is an engine.Program without its types. Fields of the same name mean the same.
type Spec struct {
	Name, Params     string
	Version          int
	TrustVersion     bool
	SameResultsSince int
	// SplitGathers lets a cluster split a gather even where that changes the last bits of a sum.
	SplitGathers bool

	// Edge is nil if the program has no edge data.
	Value, Message, Aggregate, Edge reflect.Type
	EdgeData                        EdgeData
	Output                          Output
	Order                           Order
	Scheduler                       string
	// Weights is nil if the program reads none.
	Weights     *shards.Rule
	NonNegative bool

	// Sources and Values are nil if the program has none.
	Sources     iter.Seq2[string, error]
	SkipMissing bool
	Values      iter.Seq[StartingValue]
	Inputs      []Input
	// Steps is nil unless the job is an engine.Pipeline.
	Steps func(Graph) Outcome

	Phases                         []Phase
	HasInit, HasCheck, HasPriority bool

	// ScattersFlags says that messages are flags, and only mirrors are of the type Message.
	ScattersFlags bool
	// Log describes the messages of supersteps, and SignalBytes is the size of a scheduler.Signal.
	Log         msglog.Format
	SignalBytes int

	NewInstance func() Instance
}

// Output is engine.Output, with Program.ColumnNames.
type Output struct {
	Name     string
	Columns  []string
	Distance bool
	Edges    bool
}

// An Order is an engine.Order.
type Order uint8

// The orders.
const (
	Lockstep Order = iota
	AnyOrder
	Tolerant
	Exclusive
)

// A StartingValue is one of Program.Values. Bytes is valid until the next is yielded.
type StartingValue struct {
	ID    string
	Bytes []byte
	// Hash covers the id and the value, but not the padding in it.
	Hash uint64
}

// A Phase is an engine.Phase.
type Phase struct {
	HasFilter bool
	Gather    Gather
	// ScatterEdges is zero if the phase does not scatter.
	ScatterEdges   walk.Direction
	HasScatterFunc bool
	// Merge is nil if messages arrive one by one.
	Merge *kernel.Untyped
}

// ScattersValue reports whether the engine itself sends what Vertex.Scatter is given.
func (p *Phase) ScattersValue() bool { return p.ScatterEdges != 0 && !p.HasScatterFunc }

// A GatherKind says which field of an engine.Gather is set.
type GatherKind uint8

// The kinds of gather.
const (
	NoGather GatherKind = iota
	FoldGather
	FuncGather
	TrianglesGather
	ComponentsGather
	ListGather
)

// A Gather is an engine.Gather.
type Gather struct {
	Kind GatherKind
	// Edges belongs to a FoldGather or a ListGather, and Fold to the first.
	Edges walk.Direction
	Fold  *kernel.Untyped
	// Joining belongs to a ComponentsGather.
	Joining Joining
	// Groups is nil if the phase has none.
	Groups Grouping
}

// HasResult reports whether the gather fills in Vertex.Gathered.
func (g *Gather) HasResult() bool { return g.Kind != NoGather && g.Kind != ListGather }

// ReadsLists reports whether supersteps do the gather a list at a time, however wide the frontier.
func (g *Gather) ReadsLists() bool { return g.Kind == ListGather || g.Edges == walk.Neighbors }

// Joining says which edges join vertices into a component: see engine.Components.
type Joining struct {
	Strong    bool
	MinWeight *float64
}

// ValueSize returns the bytes in a vertex's value.
func (s *Spec) ValueSize() int { return int(s.Value.Size()) }

// MessageSize returns the bytes in a mirror and, unless the program scatters flags, in a message.
func (s *Spec) MessageSize() int { return int(s.Message.Size()) }

// SentSize returns the bytes in a message of any program.
func (s *Spec) SentSize() int {
	if s.ScattersFlags {
		return 1
	}
	return s.MessageSize()
}

// AggregateSize returns the bytes in an aggregate.
func (s *Spec) AggregateSize() int { return int(s.Aggregate.Size()) }

// AnyPhase reports whether some phase passes a test.
func (s *Spec) AnyPhase(test func(Phase) bool) bool { return slices.ContainsFunc(s.Phases, test) }

// Gathers reports whether some phase has a gather of a kind.
func (s *Spec) Gathers(kind GatherKind) bool {
	return s.AnyPhase(func(p Phase) bool { return p.Gather.Kind == kind })
}

// Emits reports whether vertices have mirrors, which Vertex.Emit sets.
func (s *Spec) Emits() bool {
	return s.AnyPhase(func(p Phase) bool { return p.Gather.Edges != 0 || p.Gather.Groups != nil })
}

// Sends reports whether the program declares messages. Vertex.Send needs no declaration.
func (s *Spec) Sends() bool {
	return s.AnyPhase(func(p Phase) bool { return p.Merge != nil || p.ScatterEdges != 0 })
}

// ReadsNeighbors reports whether a vertex may read what belongs to a neighbour, or to an edge.
func (s *Spec) ReadsNeighbors() bool {
	return s.Emits() || s.Gathers(FuncGather) || s.AnyPhase(func(p Phase) bool { return p.HasScatterFunc })
}
