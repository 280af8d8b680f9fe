package engine

import (
	"fmt"
	"iter"
	"slices"

	"github.com/ooc/ooc/internal/fault"
	"github.com/ooc/ooc/shards"
)

// A Vertex is what a program's functions see of the vertex that they run on. It is valid only
// during the call.
type Vertex[V, M, A any] struct {
	// Value is the vertex's own. Changes are kept if Init or Apply makes them.
	Value V
	// Message merges what was sent to the vertex, if Signalled. Otherwise it is zero.
	Message   M
	Signalled bool
	// Gathered is the result of the phase's Gather, in Apply.
	Gathered M

	// Tally is a part of the aggregate, for the vertex to add to.
	Tally *A
	// Total is the aggregate of the superstep before. In the async engines it is the running total,
	// a little out of date. Global is Step.Global. Neither may be changed.
	Total, Global *A

	position uint32
	call     call
	effects  effects
	carried  M
	emitting stretch[M] // the mirrors from here on, while a shard's vertices come in order
	worker   *worker[V, M, A]
}

// A call is one of a program's functions, as a bit.
type call uint8

const (
	inInit call = 1 << iota
	inGather
	inApply
	inScatter
)

// effects are what Apply asked for, as bits.
type effects uint8

const (
	scatters effects = 1 << iota
	wakes
	retires
)

func (v *Vertex[V, M, A]) mustBe(allowed call, rule string) {
	if v.call&allowed == 0 {
		panic(rule)
	}
}

// Position returns the vertex's address, for Send.
func (v *Vertex[V, M, A]) Position() Position { return Position(v.position) }

// Rank returns the vertex's place in id order.
func (v *Vertex[V, M, A]) Rank() Rank { return Rank(v.worker.reader.Rank(v.position)) }

// ID returns the vertex's id. It is much slower than Rank.
func (v *Vertex[V, M, A]) ID() string { return string(v.worker.reader.AppendID(nil, uint32(v.Rank()))) }

// IsSource reports whether the vertex is one of Program.Sources.
func (v *Vertex[V, M, A]) IsSource() bool {
	_, found := slices.BinarySearch(v.worker.run.sources, v.position)
	return found
}

// Vertices returns the number of vertices in the graph.
func (v *Vertex[V, M, A]) Vertices() int64 { return v.worker.run.step.Vertices }

// Superstep returns the number of this superstep, from 1. It is 0 in Init, and in the async engines.
func (v *Vertex[V, M, A]) Superstep() int64 { return v.worker.run.superstep }

// InDegree returns the number of edges into the vertex.
func (v *Vertex[V, M, A]) InDegree() int { return int(v.worker.reader.Degree(shards.In, v.position)) }

// OutDegree returns the number of edges out of the vertex.
func (v *Vertex[V, M, A]) OutDegree() int { return int(v.worker.reader.Degree(shards.Out, v.position)) }

// OutWeight returns the sum of the weights of the edges out of the vertex, repeats included.
func (v *Vertex[V, M, A]) OutWeight() float64 {
	v.worker.walker.mustHaveWeights()
	return v.worker.reader.Strength(shards.Out, v.position)
}

// Edges yields some of the vertex's edges, in order of neighbour. All gives those of In first.
// An Edge is valid until the next is yielded.
func (v *Vertex[V, M, A]) Edges(direction Direction) iter.Seq[*Edge] {
	walker, position := v.worker.walker, v.position
	return func(yield func(*Edge) bool) { walker.each(position, direction, yield) }
}

// warmEdges is how many neighbours' values are fetched together.
const warmEdges = 64

// ValueOf returns the value at the other end of an edge, in Gather or Scatter.
func (v *Vertex[V, M, A]) ValueOf(e *Edge) V {
	v.mustBe(inGather|inScatter, "ValueOf is for Gather and Scatter: elsewhere the neighbour may be changing")
	if v.call == inScatter {
		v.worker.run.mustSeeAllValues()
	}
	if e.index%warmEdges == 0 {
		ahead := e.walk.neighbors[e.index:]
		v.worker.values.Warm(ahead[:min(len(ahead), warmEdges)])
	}
	return loadShared[V](v.worker.values, int(e.Neighbor), v.worker.run.guard)
}

// Messages yields, once, the messages of a phase that has no Merge, in Apply.
func (v *Vertex[V, M, A]) Messages() iter.Seq[M] {
	v.mustBe(inApply, "Messages is for Apply")
	if v.Signalled && !v.worker.letters.areOpen() {
		panic("these messages were merged: read Message, not Messages")
	}
	return func(yield func(M) bool) { v.worker.letters.each(v.position, yield) }
}

// Emit sets the value that the vertex's neighbours gather from now on, in Init or Apply.
// Until then they gather zero.
func (v *Vertex[V, M, A]) Emit(value M) {
	if i := uint(v.position - v.emitting.first); i < uint(len(v.emitting.values)) {
		v.emitting.values[i] = value
		return
	}
	v.mustBe(inInit|inApply, "Emit is for Init and Apply")
	w := v.worker
	if w.mirrors == nil {
		panic("Emit was called, but no phase has Gather.Edges")
	}
	if storeShared(w.mirrors, int(v.position), value, w.run.guard); v.call == inInit || w.run.kind == Sync {
		v.emitting = stretchAt[M](w.mirrors.Write(int(v.position)), v.position)
	}
}

// Scatter makes the vertex scatter a value once Apply returns: see [Scatter].
func (v *Vertex[V, M, A]) Scatter(value M) {
	v.mustBe(inApply, "Scatter is for Apply")
	v.effects, v.carried = v.effects|scatters, value
}

// Send sends a message to any vertex, which makes it run. It is for Apply and Scatter.
func (v *Vertex[V, M, A]) Send(to Position, message M) {
	v.mustBe(inApply|inScatter, "Send is for Apply and Scatter")
	if int64(to) >= v.Vertices() {
		panic(fmt.Sprintf("Send to position %d, in a graph of %d vertices", to, v.Vertices()))
	}
	if v.worker.walker.updating {
		panic("Send cannot be used inside EdgeData.Update")
	}
	v.worker.send(uint32(to), message)
}

// Fail ends the run with an error that names the vertex, because the program cannot take its input.
// It does not return.
func (v *Vertex[V, M, A]) Fail(reason error) {
	fault.Throw(fault.Invalid("vertex %q: %w", v.ID(), reason))
}

// Wake makes the vertex run again even if nothing signals it. It is for Apply.
func (v *Vertex[V, M, A]) Wake() {
	v.mustBe(inApply, "Wake is for Apply")
	v.effects |= wakes
}

// Retire makes this the vertex's last run, unless Step.Revive is called. Signals to it are dropped,
// and sweeps skip shards whose vertices have all retired. It is for Apply.
func (v *Vertex[V, M, A]) Retire() {
	v.mustBe(inApply, "Retire is for Apply")
	v.effects |= retires
}
