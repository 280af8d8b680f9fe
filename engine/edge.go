package engine

import (
	"reflect"

	"github.com/ooc/ooc/internal/paged"
	"github.com/ooc/ooc/internal/raw"
	"github.com/ooc/ooc/shards"
)

// An Edge is one of a vertex's edges.
type Edge struct {
	// Neighbor is the vertex at the other end.
	Neighbor Position

	walk  *walk
	index int // in the walk's piece
}

// IsOut reports whether the edge leaves the vertex. An undirected edge always does.
func (e *Edge) IsOut() bool {
	side, _ := e.walk.origin(e.index)
	return side == shards.Out || !e.walk.walker.graph.Directed
}

// Weight returns the weight that Program.Weights picks.
func (e *Edge) Weight() float64 { return e.walk.weights()[e.index] }

// EdgeData is a value of type E on every edge, which starts as zero and is the same from both ends.
// Name it in Program.EdgeData. It belongs to the run, and is checkpointed with it.
type EdgeData[E any] struct{}

// An EdgeColumn is an [EdgeData] of any type.
type EdgeColumn interface{ elementType() reflect.Type }

func (EdgeData[E]) elementType() reflect.Type { return reflect.TypeFor[E]() }

// Get returns an edge's value. In Scatter it may be used only on the edge being scattered over.
func (d EdgeData[E]) Get(e *Edge) E {
	cursor, slot := d.locate(e)
	guard := e.walk.walker.guard
	guard.lock(slot)
	defer guard.unlock(slot)
	return *raw.First[E](cursor.Read(slot))
}

// Update changes an edge's value, atomically. It is for the edge being scattered over.
// change must not Send, or use EdgeData.
func (d EdgeData[E]) Update(e *Edge, change func(value *E)) {
	walker := e.walk.walker
	if walker.scattering != e {
		panic("EdgeData.Update is for the edge that Scatter.Func is given")
	}
	cursor, slot := d.locate(e)
	walker.guard.lock(slot)
	defer walker.guard.unlock(slot)
	walker.updating = true
	change(raw.First[E](cursor.Write(slot)))
	walker.updating = false
}

func (d EdgeData[E]) locate(e *Edge) (*paged.Cursor, int) {
	walker := e.walk.walker
	if _, declared := walker.declared.(EdgeData[E]); !declared {
		panic("this EdgeData is not the one in Program.EdgeData")
	}
	if walker.updating {
		panic("EdgeData cannot be used inside EdgeData.Update")
	}
	if walker.scattering != nil && walker.scattering != e {
		panic("in Scatter, EdgeData.Get is for the edge that it is given: others may be changing")
	}
	side, index := e.walk.origin(e.index)
	return walker.edgeData, int(e.walk.lists[side].Slot(index, walker.search))
}
