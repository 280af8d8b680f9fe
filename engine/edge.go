package engine

import (
	"fmt"
	"iter"
	"reflect"

	"github.com/zeebo/xxh3"

	"github.com/ooc/ooc/internal/engine/msglog"
	"github.com/ooc/ooc/internal/engine/program"
	"github.com/ooc/ooc/internal/engine/walk"
	"github.com/ooc/ooc/internal/fault"
	"github.com/ooc/ooc/internal/raw"
	"github.com/ooc/ooc/shards"
)

// An Edge is one of a vertex's edges.
type Edge struct {
	// Neighbor is the vertex at the other end.
	Neighbor Position

	index  int // in the walk's piece
	walk   *walk.Walk
	access *edgeAccess
}

// IsOut reports whether the edge leaves the vertex. An undirected edge always does.
func (e *Edge) IsOut() bool {
	side, _ := e.walk.Origin(e.index)
	return side == shards.Out || !e.access.worker.Graph.Directed
}

// Weight returns the weight that Program.Weights picks.
func (e *Edge) Weight() float64 { return e.walk.Weights()[e.index] }

// edgeAccess gives a program one worker's edges.
type edgeAccess struct {
	worker  *program.Worker
	program string
	// open has an Edge for each depth of nested walks.
	open []*Edge

	declared EdgeColumn
	search   *shards.List
	// scattering is the edge that Scatter.Func is running on, and updating is set inside EdgeData.Update.
	// changed says that the call has updated its edge.
	scattering        *Edge
	updating, changed bool
}

func (a *edgeAccess) each(vertex uint32, direction Direction, yield func(*Edge) bool) {
	walker := a.worker.Walker
	for len(a.open) <= walker.Depth() {
		a.open = append(a.open, &Edge{access: a})
	}
	edge := a.open[walker.Depth()]
	edge.walk = walker.Open(vertex, walk.Direction(direction))
	defer walker.Close()
	for edge.walk.Next() {
		for i, neighbor := range edge.walk.Neighbors {
			edge.Neighbor = Position(neighbor)
			edge.index = i
			if !yield(edge) {
				return
			}
		}
	}
}

// scatter calls do for the edges of a vertex that pass a filter.
func (a *edgeAccess) scatter(vertex uint32, direction Direction, filter program.EdgeFilter, do func(*Edge)) {
	a.each(vertex, direction, func(e *Edge) bool {
		if filter == program.EveryEdge || (filter == program.DownwardEdges) == (uint32(e.Neighbor) <= vertex) {
			a.scattering = e
			do(e)
			if a.changed {
				a.passOn(e)
			}
		}
		return true
	})
	a.scattering = nil
}

// warmEdges is how many neighbours' values are fetched together.
const warmEdges = 64

// prepareValue refuses a call of ValueOf that is out of place, and fetches the values that follow.
func (a *edgeAccess) prepareValue(e *Edge, in call) {
	in.mustBe(inGather|inScatter, "ValueOf is for Gather and Scatter: elsewhere the neighbour may be changing")
	if in == inScatter && a.worker.Partitioned && !a.worker.HasRunAsync {
		fault.Throw(fault.Invalid("%s does not run on a cluster: its Scatter.Func reads neighbours' values, which other workers are changing", a.program))
	}
	if e.index%warmEdges == 0 {
		ahead := e.walk.Neighbors[e.index:]
		a.worker.Values.Warm(ahead[:min(len(ahead), warmEdges)])
	}
}

// slot returns an edge's place in the column of edge data.
func (a *edgeAccess) slot(e *Edge, isDeclared bool) int {
	switch {
	case !isDeclared:
		panic("this EdgeData is not the one in Program.EdgeData")
	case a.updating:
		panic("EdgeData cannot be used inside EdgeData.Update")
	case a.scattering != nil && a.scattering != e:
		panic("in Scatter, EdgeData.Get is for the edge that it is given: others may be changing")
	case a.worker.UsesEdgeCopies && uint32(e.Neighbor) != e.walk.Vertex():
		return int(e.walk.OwnSlot(e.index))
	}
	return int(e.walk.Slot(e.index, a.search))
}

// passOn sees to the copy of the edge data that Scatter.Func has changed.
func (a *edgeAccess) passOn(e *Edge) {
	a.changed = false
	worker := a.worker
	if worker.UsesEdgeCopies {
		side, _ := e.walk.Origin(e.index)
		worker.LogEdge(e.walk.Vertex(), side, uint32(e.Neighbor), worker.EdgeData.Read(int(e.walk.OwnSlot(e.index))))
	} else if worker.HasEdgeCopies.Load() {
		worker.HasEdgeCopies.Store(false)
	}
}

// EdgeData is a value of type E on every edge, which is the same from both ends. Name it in
// Program.EdgeData. It belongs to the run, and is checkpointed with it. In supersteps it streams.
// With the zero EdgeData the values start as zero, and are dropped when the run ends.
type EdgeData[E any] struct {
	// FromWeight, if set, gives each edge its starting value from the weight that Program.Weights picks.
	FromWeight func(weight float64) E
	// Values then gives starting values by the ids of source and target. It is iterated twice, as
	// Program.Values is.
	Values iter.Seq2[[2]string, E]
	// Keep makes the values part of the result, for ooc.EdgeValues to read.
	Keep bool
}

// An EdgeColumn is an [EdgeData] of any type.
type EdgeColumn interface {
	describe() (reflect.Type, program.EdgeData)
}

func (d EdgeData[E]) describe() (reflect.Type, program.EdgeData) {
	data := program.EdgeData{Keep: d.Keep, Log: msglog.FormatOf[E](), NewClient: msglog.NewEdgeClient[E]}
	if d.FromWeight != nil {
		data.FromWeight = func(weight float64, into []byte) { *raw.First[E](into) = d.FromWeight(weight) }
	}
	if d.Values != nil {
		data.Values = func(yield func(program.StartingEdge) bool) {
			for ends, value := range d.Values {
				hash := xxh3.Hash(fmt.Appendf(nil, "%q %#v", ends, value))
				if !yield(program.StartingEdge{StartingValue: program.StartingValue{ID: ends[0], Bytes: raw.BytesOf(&value), Hash: hash}, Target: ends[1]}) {
					return
				}
			}
		}
	}
	return reflect.TypeFor[E](), data
}

// Get returns an edge's value. In Scatter it may be used only on the edge being scattered over.
func (d EdgeData[E]) Get(e *Edge) E {
	slot, worker := d.slot(e), e.access.worker
	worker.EdgeGuard.Lock(slot)
	defer worker.EdgeGuard.Unlock(slot)
	return *raw.First[E](worker.EdgeData.Read(slot))
}

// Update changes an edge's value, atomically. It is for the edge being scattered over.
// change must not Send, or use EdgeData.
func (d EdgeData[E]) Update(e *Edge, change func(value *E)) {
	if e.access.scattering != e {
		panic("EdgeData.Update is for the edge that Scatter.Func is given")
	}
	slot, worker := d.slot(e), e.access.worker
	worker.EdgeGuard.Lock(slot)
	defer worker.EdgeGuard.Unlock(slot)
	e.access.updating = true
	change(raw.First[E](worker.EdgeData.Write(slot)))
	e.access.updating = false
	e.access.changed = true
}

func (d EdgeData[E]) slot(e *Edge) int {
	_, isDeclared := e.access.declared.(EdgeData[E])
	return e.access.slot(e, isDeclared)
}
