// Package engine is the program model: all that the author of a program sees.
//
// A [Program] says what one vertex does when it runs: it gathers from its neighbours, applies what
// it learned to its own value, and scatters messages that make others run. The sync engine does that
// in supersteps, where what is sent in one is seen in the next. The async engines have no barrier.
// A program knows nothing of budgets or checkpoints. docs/programs.md is the guide.
//
// The package also holds the only loops that depend on a program's types. The engines call them
// through internal/engine/program, which it may import with the packages below that, and no engine.
package engine

import (
	"iter"

	"github.com/ooc/ooc/internal/engine/program"
)

// A Program computes a value of type V for every vertex. Its vertices exchange values of type M, and
// add to an aggregate of type A. All three are of fixed size and hold no pointers.
//
// Its functions are called on many goroutines, and again after a crash, so they must keep their
// state in V, in A, or in [EdgeData]. Only Name and Apply are required.
type Program[V, M, A any] struct {
	// Name, Version and Params identify the program: a run is only ever carried on, or handed back,
	// by the same three. Params spells out every parameter that changes the result, other than
	// Sources and Values.
	Name    string
	Version int
	Params  string
	// TrustVersion says that Version is raised with every change to the code, as it is in package algo.
	// Without it, a run belongs to the build of the executable that began it.
	TrustVersion bool
	// SameResultsSince, with TrustVersion, is the earliest Version whose results are those of this one.
	// A finished run of such a version stands, and an unfinished one starts again. 0 means none.
	SameResultsSince int

	// Output says how values are written out.
	Output Output
	// ColumnNames, if set, renames the columns of the result in order, and leaves out any beyond them.
	ColumnNames []string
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

	// Values gives starting values by id. Init sees them. It is iterated twice, and a run whose
	// second pass differs from its first fails.
	Values iter.Seq2[string, V]
	// Inputs bring in the values of other runs, in order, after Values and before Init: see [From].
	// They are part of what identifies the run.
	Inputs []Input[V]
	// Sources are the ids of the vertices that run first. With none, every vertex does.
	Sources []string
	// SourceIDs, if set, yields more of them: for a list too long to hold, or one that is being read.
	SourceIDs iter.Seq2[string, error]
	// SkipMissing passes over sources that are not vertices, and counts them in the fact missing_sources.
	SkipMissing bool
	// Init is called once for every vertex, before anything runs.
	Init func(v *Vertex[V, M, A])
	// InitPage, in place of Init, is called for many vertices at once, if the Order is Lockstep.
	InitPage func(p *Page[V, M, A])

	// Filter, Gather, Apply, ApplyPage, Scatter, Merge and SortKey are those of phase 0: see [Phase].
	Filter    func(v *Vertex[V, M, A]) bool
	Gather    Gather[V, M, A]
	Apply     func(v *Vertex[V, M, A])
	ApplyPage func(p *Page[V, M, A])
	Scatter   Scatter[V, M, A]
	Merge     Fold[M]
	SortKey   func(message M) uint32
	// Phases are numbered from 1. Between moves the program from one to another.
	Phases []Phase[V, M, A]

	// Priority ranks a vertex's merged message for the priority scheduler. The least runs first,
	// and a vertex with no message has priority 0.
	Priority func(message M) float64
	// Ignores is a hint that lets the async engines drop a message at once: it reports that a
	// vertex with this value would do nothing with it.
	Ignores func(value V, message M) bool
	// Reduce adds a part of the aggregate to a total. Both start as the zero A. A program that
	// never changes Vertex.Tally needs none.
	Reduce func(total *A, part A)
	// Between is called after Init and after every superstep. The async engines call it after Init
	// and whenever no vertex is left to run.
	Between func(step *Step[A])
	// Check, if set, sees every value of the result. An error fails the run, and names the vertex.
	Check func(value V) error
	// Summary returns the figures that sum up the result, from the last Step.
	Summary func(step *Step[A]) []Fact
}

// A Phase is what a vertex does each time it runs.
type Phase[V, M, A any] struct {
	// Filter, if set, picks which of the vertices that are woken or signalled run in a superstep. The
	// others lose their messages. It sees none, and cannot change Value or Tally. It needs the Order Lockstep.
	Filter func(v *Vertex[V, M, A]) bool
	// Gather, if set, fills in Vertex.Gathered.
	Gather Gather[V, M, A]
	// Apply updates the vertex. It then halts until it is signalled, unless it calls Wake. With the
	// Order Lockstep, a phase whose Gather.List or Gather.Groups does all its work needs none.
	Apply func(v *Vertex[V, M, A])
	// ApplyPage, in place of Apply, updates many vertices in one call. It is for supersteps, and for
	// vertices that neither read nor send messages.
	ApplyPage func(p *Page[V, M, A])
	// Scatter says what Vertex.Scatter does.
	Scatter Scatter[V, M, A]
	// Merge makes one Vertex.Message of all that this phase sends to a vertex. Without it they
	// arrive one by one, in Vertex.Messages, which only the sync engine can do. Messages of
	// type None need no Merge in any engine.
	Merge Fold[M]
	// SortKey orders messages that arrive one by one, in place of their senders' positions.
	// Those with equal keys come in any order, so that must not matter.
	SortKey func(message M) uint32
}

// Gather says how a vertex learns about its neighbours. Set Edges with Fold or List, or one of
// Func, Triangles and Components. Groups goes with any of them, or alone.
type Gather[V, M, A any] struct {
	// Edges and Fold fold what the neighbours last gave Vertex.Emit, in order of position. This
	// streams from disk at full speed, however little fits in memory.
	Edges Direction
	Fold  Fold[M]
	// List, in place of Fold, is given the neighbours' values themselves. It streams too. It runs
	// before Apply, and keeps what it learns in Vertex.Value, which it may change.
	List func(v *Vertex[V, M, A], list *List[M])
	// Groups, if set, is a [Groups] that comes first in each superstep of the phase, and covers every
	// vertex, whether it runs or not. Only the sync engine can do that, on one machine.
	Groups Grouping[V, M]
	// Func computes anything else, from Vertex.Edges, Vertex.ValueOf and EdgeData. Those are random
	// reads, which are slow when they do not fit in memory.
	Func func(v *Vertex[V, M, A]) M
	// Triangles picks what the vertex wants from its triangles. Each superstep of the phase counts
	// those of the whole graph, in passes that stream from disk. Only the sync engine can.
	Triangles func(t Triangles) M
	// Components tells the vertex which component it lies in. Each superstep of the phase finds those
	// of the whole graph, less the vertices that have retired. Only the sync engine can.
	Components Components[M]
}

// Components is a [Gather] of connected components.
type Components[M any] struct {
	// Func is given the vertex with the least id in the component.
	Func func(least Rank) M
	// Strong asks for strongly connected components, which a depth-first search finds with random
	// reads. Otherwise direction is ignored, and union-find streams the edges.
	Strong bool
	// MinWeight, if set, leaves out the edges that weigh less, by Program.Weights.
	MinWeight *float64
}

// Scatter says what becomes of the value that Apply gives Vertex.Scatter.
type Scatter[V, M, A any] struct {
	// Edges are the edges to scatter over. Without Func, each neighbour is sent the value.
	Edges Direction
	// Func is called for each edge in place of that. It may Send, and update the edge's EdgeData.
	Func func(v *Vertex[V, M, A], e *Edge, carried M)
	// Flags makes the program's messages eight flags, which are ORed, and leaves M to what vertices emit.
	// It has Vertex.ScatterFlags and Vertex.Flags in place of Scatter, Send, Merge and Message.
	// Only the sync engine can do that, on one machine.
	Flags bool
}

// A Step is the state of a run between two supersteps, for Program.Between to read and change.
type Step[A any] struct {
	// Number counts the supersteps done. It stays 0 in the async engines.
	Number int64
	// Vertices is the number of vertices in the graph, and Sources how many of them are sources.
	Vertices, Sources int64
	// Directed is false if the graph is undirected.
	Directed bool
	// Total is the sum of what the vertices tallied since Between was last called.
	Total A
	// Quiet says that nothing is woken or on its way: the run ends, converged, unless Between wakes a vertex.
	Quiet bool

	// Global is the program's own. Vertices read it, and it keeps its value from step to step.
	Global A
	// Phase is the phase that runs next.
	Phase int
	// Change and Done are shown as progress: a measure of convergence, and the fraction of the work done.
	Change, Done float64

	requests program.Requests
	source   func(number int64) (position, rank uint32)
}

// WakeAll makes every vertex run, unless it has retired.
func (s *Step[A]) WakeAll() { s.requests.WakeAll = true }

// WakeSource makes one source run, unless it has retired, and returns its rank. Sources are numbered from 0.
// In a program that has none, number is the rank of any vertex. It is for supersteps.
func (s *Step[A]) WakeSource(number int64) Rank {
	position, rank := s.source(number)
	s.requests.Woken = append(s.requests.Woken, position)
	return Rank(rank)
}

// WakeDeferred makes the vertices run that called Vertex.Defer in a superstep, unless they have retired.
// The supersteps form a stack: once Between returns, that one and all after it are forgotten.
func (s *Step[A]) WakeDeferred(superstep int64) {
	s.requests.Deferred = append(s.requests.Deferred, superstep)
}

// Revive undoes every Vertex.Retire.
func (s *Step[A]) Revive() { s.requests.Revive = true }

// Stop ends the run, and says whether it reached its fixed point.
func (s *Step[A]) Stop(converged bool) {
	s.requests.Stop = true
	s.requests.Converged = converged
}
