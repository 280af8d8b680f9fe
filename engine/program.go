// Package engine is the program model, and the two engines that run it.
//
// A [Program] says what one vertex does when it runs: it gathers from its neighbours, applies what
// it learned to its own value, and scatters signals that make others run. The sync engine does that
// in supersteps, where what is sent in one is seen in the next. The async engine has no barrier.
// A program knows nothing of pages, budgets or checkpoints. docs/programs.md is the guide.
package engine

import (
	"iter"

	"github.com/ooc/ooc/checkpoint"
	"github.com/ooc/ooc/shards"
)

// A Program computes a value of type V for every vertex. Its vertices exchange values of type M, and
// add to an aggregate of type A. All three are of fixed size and hold no pointers.
//
// Its functions are called on many goroutines, and again after a crash, so they must keep their
// state in V, in A, or in [EdgeData]. Only Name and Apply are required.
type Program[V, M, A any] struct {
	// Name, Version and Params identify the program: a run is only ever carried on, or handed back,
	// by the same three. Params spells out every parameter that changes the result, other than
	// Sources and Values. Raise Version when the code changes.
	Name    string
	Version int
	Params  string
	// TrustVersion says that Version is raised with every change to the code, as it is in package algo.
	// Without it, a run belongs to the build of the executable that began it.
	TrustVersion bool

	// Output says how values are written out.
	Output Output
	// Order says which engines can run the program.
	Order Order
	// Scheduler is the one that suits the program in the async engines.
	Scheduler Scheduler
	// Weights says whether the program reads weights, and which one of a repeated edge.
	Weights Weights
	// NonNegative refuses a graph that has a weight below zero.
	NonNegative bool
	// EdgeData is an [EdgeData], if the program keeps a value on each edge.
	EdgeData EdgeColumn

	// Values gives starting values by id. Init sees them. It is iterated more than once.
	Values iter.Seq2[string, V]
	// Sources are the ids of the vertices that run first. With none, every vertex does.
	Sources []string
	// Init is called once for every vertex, before anything runs.
	Init func(v *Vertex[V, M, A])

	// Gather, Apply, Scatter, Merge and SortKey are those of phase 0: see [Phase].
	Gather  Gather[V, M, A]
	Apply   func(v *Vertex[V, M, A])
	Scatter Scatter[V, M, A]
	Merge   Fold[M]
	SortKey func(message M) uint32
	// Phases are numbered from 1. Between moves the program from one to another.
	Phases []Phase[V, M, A]

	// Priority ranks a vertex's merged message for the priority scheduler. The least runs first,
	// and a vertex with no message has priority 0.
	Priority func(message M) float64
	// Ignores is a hint that lets the async engines drop a message at once: it reports that a
	// vertex with this value would do nothing with it.
	Ignores func(value V, message M) bool
	// Reduce adds a part of the aggregate to a total. Both start as the zero A.
	Reduce func(total *A, part A)
	// Between is called after Init and after every superstep. The async engines call it after Init
	// and whenever no vertex is left to run.
	Between func(step *Step[A])
	// Summary returns the figures that sum up the result, from the last Step.
	Summary func(step *Step[A]) []Fact
}

// A Phase is what a vertex does each time it runs.
type Phase[V, M, A any] struct {
	// Gather, if set, fills in Vertex.Gathered.
	Gather Gather[V, M, A]
	// Apply updates the vertex. It then halts until it is signalled, unless it calls Wake.
	Apply func(v *Vertex[V, M, A])
	// Scatter says what Vertex.Scatter does.
	Scatter Scatter[V, M, A]
	// Merge makes one Vertex.Message of all that this phase sends to a vertex. Without it they
	// arrive one by one, in Vertex.Messages, which only the sync engine can do.
	Merge Fold[M]
	// SortKey orders messages that arrive one by one, in place of their senders' positions.
	// Those with equal keys come in any order, so that must not matter.
	SortKey func(message M) uint32
}

// Gather says how a vertex learns about its neighbours. Set Edges and Fold, or Func, or Triangles.
type Gather[V, M, A any] struct {
	// Edges and Fold fold what the neighbours last gave Vertex.Emit, in order of position. This
	// streams from disk at full speed, however little fits in memory.
	Edges Direction
	Fold  Fold[M]
	// Func computes anything else, from Vertex.Edges, Vertex.ValueOf and EdgeData. Those are random
	// reads, which are slow when they do not fit in memory.
	Func func(v *Vertex[V, M, A]) M
	// Triangles picks what the vertex wants from its triangles. Each superstep of the phase counts
	// those of the whole graph, in passes that stream from disk. Only the sync engine can.
	Triangles func(t Triangles) M
}

func (g *Gather[V, M, A]) isSet() bool { return g.Edges != 0 || g.Func != nil || g.Triangles != nil }

// Scatter says what becomes of the value that Apply gives Vertex.Scatter.
type Scatter[V, M, A any] struct {
	// Edges are the edges to scatter over. Without Func, each neighbour is sent the value.
	Edges Direction
	// Func is called for each edge in place of that. It may Send, and update the edge's EdgeData.
	Func func(v *Vertex[V, M, A], e *Edge, carried M)
}

// A Step is the state of a run between two supersteps, for Program.Between to read and change.
type Step[A any] struct {
	// Number counts the supersteps done. It stays 0 in the async engines.
	Number int64
	// Vertices is the number of vertices in the graph.
	Vertices int64
	// Total is the sum of what the vertices tallied since Between was last called.
	Total A
	// Quiet says that nothing is woken or on its way: the run ends, converged, unless WakeAll is called.
	Quiet bool

	// Global is the program's own. Vertices read it, and it keeps its value from step to step.
	Global A
	// Phase is the phase that runs next.
	Phase int
	// Change and Done are shown as progress: a measure of convergence, and the fraction of the work done.
	Change, Done float64

	wakeAll, revive, stop, converged bool
}

// WakeAll makes every vertex run, unless it has retired.
func (s *Step[A]) WakeAll() { s.wakeAll = true }

// Revive undoes every Vertex.Retire.
func (s *Step[A]) Revive() { s.revive = true }

// Stop ends the run, and says whether it reached its fixed point.
func (s *Step[A]) Stop(converged bool) { s.stop, s.converged = true, converged }

// A Fact is a figure that sums up a result, such as a total.
type Fact = checkpoint.Fact

// None is the type of a message or an aggregate that a program has no use for.
type None = struct{}

// A Position is a vertex's address in its store, from 0. Vertices of high degree come first.
type Position uint32

// A Rank is a vertex's place in id order, from 0. In a result, a Rank is written as that vertex's id.
type Rank uint32

// A Direction picks some of a vertex's edges. In an undirected graph In, Out and All are the same.
type Direction uint8

// The directions.
const (
	// In picks the edges into the vertex.
	In Direction = iota + 1
	// Out picks the edges out of it.
	Out
	// All picks both, so a neighbour with an edge each way comes twice.
	All
	// Neighbors picks one edge to each other vertex that All reaches.
	Neighbors
)

// Weights picks one of the weights of an edge that the input repeats.
type Weights uint8

// The choices of weight. The zero Weights is a program that reads none.
const (
	LeastWeight    = Weights(shards.Least + 1)
	GreatestWeight = Weights(shards.Greatest + 1)
	TotalWeight    = Weights(shards.Sum + 1)
)

// Order says how much the order in which vertices run matters to a program.
type Order uint8

// The orders.
const (
	// Lockstep, the default, relies on supersteps. Only the sync engine runs it.
	Lockstep Order = iota
	// AnyOrder gives the very same result in every engine, so Auto picks the fastest.
	AnyOrder
	// Tolerant gives a right result in every engine, but not the same bits. Auto picks sync.
	Tolerant
	// Exclusive is right only if neighbours never run together. Only the serializable engine runs it.
	Exclusive
)

// Output describes a program's result. Each exported field of a struct V is a column, named in lower
// case or by its `ooc:"name"` tag. Unexported fields, and those tagged "-", are left out.
type Output struct {
	// Name is the column's name when V is not a struct. The default is "value".
	Name string
	// Distance says that the first column is one: the least values matter most, and the greatest
	// that its type can hold stands for a vertex that was not reached.
	Distance bool
}
