package engine

import (
	"fmt"
	"iter"

	"github.com/ooc/ooc/internal/engine/program"
	"github.com/ooc/ooc/internal/engine/walk"
	"github.com/ooc/ooc/internal/fault"
	"github.com/ooc/ooc/internal/raw"
	"github.com/ooc/ooc/shards"
)

// A Vertex is what a program's functions see of the vertex that they run on. It is valid only
// during the call.
type Vertex[V, M, A any] struct {
	// Value is the vertex's own. Only Init, Gather.List and Apply may change it.
	Value V
	// Message merges what was sent to the vertex, if Signalled. Otherwise it is zero, as it always
	// is in Scatter.Func.
	Message   M
	Signalled bool
	// Flags takes the place of Message in a program that scatters flags.
	Flags uint8
	// Gathered is the result of the phase's Gather, in Apply. Elsewhere it is zero.
	Gathered M

	// Tally is a part of the aggregate, for the vertex to add to.
	Tally *A
	// Total is the aggregate of the superstep before. In the async engines it is the running total,
	// a little out of date. Global is Step.Global. Neither may be changed.
	Total, Global *A

	position uint32
	call     call
	effects  program.Effects
	// carried is what Scatter was given.
	carried      M
	carriedFlags uint8
	// mirrors is the page that Emit wrote to last, from the position firstMirror on.
	mirrors     []M
	firstMirror uint32
	worker      *program.Worker
	runner      *runner[V, M, A]
}

// A call is one of a program's functions, as a bit.
type call uint8

const (
	inInit call = 1 << iota
	inGather
	inList
	inApply
	inApplyPage
	inScatter
	inFilter
)

func (c call) mustBe(allowed call, rule string) {
	if c&allowed == 0 {
		panic(rule)
	}
}

// Position returns the vertex's address, for Send.
func (v *Vertex[V, M, A]) Position() Position { return Position(v.position) }

// Rank returns the vertex's place in id order.
func (v *Vertex[V, M, A]) Rank() Rank { return Rank(v.worker.Reader.Rank(v.position)) }

// RankOf returns the place in id order of the vertex at the other end of an edge. It is a random read.
func (v *Vertex[V, M, A]) RankOf(e *Edge) Rank { return Rank(v.worker.Reader.Rank(uint32(e.Neighbor))) }

// ID returns the vertex's id. It is much slower than Rank.
func (v *Vertex[V, M, A]) ID() string { return v.worker.ID(v.position) }

// IsSource reports whether the vertex is one of the program's sources.
func (v *Vertex[V, M, A]) IsSource() bool { return v.worker.Sources.Contains(v.position) }

// Sources returns the number of the program's sources.
func (v *Vertex[V, M, A]) Sources() int64 { return v.worker.SourceCount }

// Vertices returns the number of vertices in the graph.
func (v *Vertex[V, M, A]) Vertices() int64 { return int64(v.worker.Graph.Vertices) }

// Superstep returns the number of this superstep, from 1. It is 0 in Init, in the async engines, and
// in the supersteps that follow a switch from one.
func (v *Vertex[V, M, A]) Superstep() int64 {
	if v.worker.HasRunAsync {
		return 0
	}
	return v.worker.Superstep
}

// InDegree returns the number of edges into the vertex.
func (v *Vertex[V, M, A]) InDegree() int { return int(v.worker.Reader.Degree(shards.In, v.position)) }

// OutDegree returns the number of edges out of the vertex.
func (v *Vertex[V, M, A]) OutDegree() int { return int(v.worker.Reader.Degree(shards.Out, v.position)) }

// Degree returns how many edges Edges would yield. For Neighbors it reads the vertex's lists.
func (v *Vertex[V, M, A]) Degree(direction Direction) int {
	return v.worker.Walker.Count(v.position, walk.Direction(direction))
}

// OutWeight returns the sum of the weights of the edges out of the vertex, repeats included.
func (v *Vertex[V, M, A]) OutWeight() float64 {
	v.worker.Walker.MustHaveWeights()
	return v.worker.Reader.Strength(shards.Out, v.position)
}

// Edges yields some of the vertex's edges, in order of neighbour. All gives those of In first.
// An Edge is valid until the next is yielded.
func (v *Vertex[V, M, A]) Edges(direction Direction) iter.Seq[*Edge] {
	edges, position := v.runner.edges, v.position
	return func(yield func(*Edge) bool) { edges.each(position, direction, yield) }
}

// ValueOf returns the value at the other end of an edge, in Gather or Scatter.
func (v *Vertex[V, M, A]) ValueOf(e *Edge) V {
	v.runner.edges.prepareValue(e, v.call)
	return program.Load[V](v.worker.Values, int(e.Neighbor), v.worker.Guard)
}

// Messages yields, once, the messages of a phase that has no Merge, in Apply.
func (v *Vertex[V, M, A]) Messages() iter.Seq[M] {
	v.call.mustBe(inApply, "Messages is for Apply")
	if v.Signalled && !v.runner.messages.IsOpen() {
		panic("these messages were merged: read Message, not Messages")
	}
	return func(yield func(M) bool) { v.runner.messages.Each(v.position, yield) }
}

// Emit sets the value that the vertex's neighbours gather from now on, in Init or Apply.
// Until then they gather zero.
//
//go:norace
func (v *Vertex[V, M, A]) Emit(value M) {
	// Other workers may be reading this number, which the race detector must allow: see FlatMirrors.
	if i := uint(v.position - v.firstMirror); i < uint(len(v.mirrors)) {
		v.mirrors[i] = value
		return
	}
	v.emitOnNewPage(value)
}

// Emitted returns what the vertex's neighbours gather from it, in Gather.List or Apply.
func (v *Vertex[V, M, A]) Emitted() M {
	if i := uint(v.position - v.firstMirror); i < uint(len(v.mirrors)) {
		return v.mirrors[i]
	}
	v.call.mustBe(inList|inApply, "Emitted is for Gather.List and Apply")
	mustHaveMirrors(v.worker)
	if flat := v.worker.FlatMirrors; flat != nil {
		return raw.All[M](flat)[v.position]
	}
	return *raw.First[M](v.worker.Mirrors.Read(int(v.position)))
}

func (v *Vertex[V, M, A]) emitOnNewPage(value M) {
	v.call.mustBe(inInit|inApply|inApplyPage, "Emit is for Init and Apply")
	mustHaveMirrors(v.worker)
	if flat := v.worker.FlatMirrors; flat != nil {
		v.firstMirror = 0
		v.mirrors = raw.All[M](flat)
		v.Emit(value)
		return
	}
	program.Store(v.worker.Mirrors, int(v.position), value, v.worker.Guard)
	// In Init and in supersteps, vertices come in order and nothing else uses the cursor.
	if v.call == inInit || v.runner.port == nil {
		v.firstMirror = v.position
		v.mirrors = raw.All[M](v.worker.Mirrors.Write(int(v.position)))
	}
}

func mustHaveMirrors(worker *program.Worker) {
	if worker.Mirrors == nil {
		panic("a value was emitted, but no phase has Gather.Edges")
	}
}

// Scatter makes the vertex scatter a value once Apply returns: see [Scatter]. Apply may call it once, or
// in its place Gather.List, if the phase has no Apply.
func (v *Vertex[V, M, A]) Scatter(value M) {
	mayScatter := v.call == inApply || v.call == inList && v.runner.listMayScatter
	if !mayScatter || v.effects&program.Scatters != 0 || v.runner.flags != nil {
		panic("Scatter is for one call in Apply, or in the Gather.List of a phase with no Apply, unless the program scatters flags")
	}
	v.effects |= program.Scatters
	v.carried = value
}

// ScatterFlags is Scatter for a phase that has Scatter.Flags.
func (v *Vertex[V, M, A]) ScatterFlags(flags uint8) {
	if v.call != inApply || v.effects&program.Scatters != 0 || v.runner.flags == nil {
		panic("ScatterFlags is for Apply in a phase that has Scatter.Flags, which may call it once")
	}
	v.effects |= program.Scatters
	v.carriedFlags = flags
}

// Send sends a message to any vertex, which makes it run. It is for Apply and Scatter.
func (v *Vertex[V, M, A]) Send(to Position, message M) {
	v.call.mustBe(inApply|inScatter, "Send is for Apply and Scatter")
	r := v.runner
	if r.flags != nil {
		panic("Send cannot be used in a program that scatters flags")
	}
	if uint32(to) >= v.worker.Graph.Vertices || r.edges.updating {
		r.edges.refuseSend(to)
	}
	if r.port != nil {
		r.signal(uint32(to), message)
	} else {
		r.messages.Send(v.position, uint32(to), message)
	}
}

func (a *edgeAccess) refuseSend(to Position) {
	if a.updating {
		panic("Send cannot be used inside EdgeData.Update")
	}
	panic(fmt.Sprintf("Send to position %d, in a graph of %d vertices", to, a.worker.Graph.Vertices))
}

// Fail ends the run with an error that names the vertex, because the program cannot take its input.
// It does not return.
func (v *Vertex[V, M, A]) Fail(reason error) {
	fault.Throw(fault.Invalid("vertex %q: %w", v.ID(), reason))
}

// Wake makes the vertex run again even if nothing signals it. It is for Apply.
func (v *Vertex[V, M, A]) Wake() {
	v.call.mustBe(inApply, "Wake is for Apply")
	v.effects |= program.Wakes
}

// WakeAt makes the vertex run in a later superstep, whatever it does until then. The vertex costs
// nothing while it waits. It is for Apply, and in supersteps for Gather.List.
// With a superstep that is not past the next, and in the
// async engines, it is Wake.
func (v *Vertex[V, M, A]) WakeAt(superstep int64) {
	if v.call == inList && v.worker.Superstep > 0 {
		v.worker.WakeAt(v.position, max(superstep, v.worker.Superstep+1))
		return
	}
	v.call.mustBe(inApply, "WakeAt is for Apply, and in supersteps for Gather.List")
	if v.runner.port != nil || superstep <= v.worker.Superstep+1 {
		v.effects |= program.Wakes
	} else {
		v.worker.WakeAt(v.position, superstep)
	}
}

// Defer notes the vertex, so that Step.WakeDeferred can wake it with the others of this superstep. That
// takes a few bits. It is for Apply, in a program whose Order is Lockstep.
func (v *Vertex[V, M, A]) Defer() {
	if v.call != inApply || v.runner.instance.program.Order != Lockstep {
		panic("Defer is for Apply, in a program whose Order is Lockstep")
	}
	v.effects |= program.Defers
}

// Retire makes this the vertex's last run, unless Step.Revive is called. Messages to it are dropped,
// and the engine spends less on a graph as more of it retires. It is for Apply.
func (v *Vertex[V, M, A]) Retire() {
	v.call.mustBe(inApply, "Retire is for Apply")
	v.effects |= program.Retires
}
