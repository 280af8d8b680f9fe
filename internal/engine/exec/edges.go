package exec

import (
	"slices"

	"github.com/ooc/ooc/internal/engine/walk"
	"github.com/ooc/ooc/internal/fault"
	"github.com/ooc/ooc/shards"
)

// EdgesColumn names the column of a checkpoint that holds edge data: see program.EdgeData.
const EdgesColumn = "edges"

// supplyEdges stores the starting values of edge data.
func (r *Run) supplyEdges() {
	data := &r.Spec.EdgeData
	if data.FromWeight != nil {
		r.Spread(r.Own, func(w *Worker, shard int) {
			fault.Throw(r.ctx.Err())
			for vertex, end := r.Layout.Range(shard); vertex < end; vertex++ {
				*w.Runner.Current() = vertex
				for edges := w.Walker.Open(vertex, walk.All); edges.Next(); {
					for i, weight := range edges.Weights() {
						data.FromWeight(weight, w.EdgeData.Write(int(edges.OwnSlot(i))))
					}
				}
				w.Walker.Close()
			}
		})
	}
	if data.Values != nil {
		r.supplyEdgesByID()
	}
	r.Shared.HasEdgeCopies.Store(data.Values == nil)
}

// supplyEdgesByID writes only homes. As with a vertex's, the values must be those that identify the run.
func (r *Run) supplyEdgesByID() {
	w, column := r.Workers[0], r.Pool.Column("supplied edges", 1)
	list, supplied := w.Reader.NewList(), column.Cursor(1)
	var sum uint64
	for value := range r.Spec.EdgeData.Values {
		fault.Throw(r.ctx.Err())
		const role = "end of an edge with a starting value"
		slot, found := findHome(list, Find(w.Reader, value.ID, role), Find(w.Reader, value.Target, role))
		if !found {
			fault.Throw(fault.Invalid("there is a starting value for the edge from %q to %q, which is not in this graph", value.ID, value.Target))
		}
		mark := &supplied.Write(slot)[0]
		if *mark != 0 {
			fault.Throw(fault.Invalid("the edge from %q to %q is given two starting values", value.ID, value.Target))
		}
		*mark = 1
		copy(w.EdgeData.Write(slot), value.Bytes)
		sum += value.Hash
	}
	supplied.Release()
	fault.Throw(column.Discard())
	fault.Throw(r.ctx.Err())
	if sum != r.Job.EdgeValuesSum {
		fault.Throw(fault.Invalid("the Values of the EdgeData of %s gave other values, or fewer, when they were read a second time: they must be the same each time", r.Spec.Name))
	}
}

func findHome(list *shards.List, source, target uint32) (slot int, found bool) {
	if source > target {
		list.Open(shards.Out, source)
	} else {
		list.Open(shards.In, target)
	}
	for list.Next() {
		if i, found := slices.BinarySearch(list.Neighbors, min(source, target)); found {
			return int(list.OwnSlot(i)), true
		}
	}
	return 0, false
}

// EachHome calls visit for the edges whose home is at a vertex, with the side that it sees them on.
func EachHome(walker *walk.Walker, vertex uint32, visit func(side shards.Side, neighbor uint32, slot int)) {
	defer walker.Close()
	for edges := walker.Open(vertex, walk.All); edges.Next(); {
		for i, neighbor := range edges.Neighbors {
			if neighbor < vertex || neighbor == vertex && edges.Side == shards.In {
				visit(edges.Side, neighbor, int(edges.OwnSlot(i)))
			}
		}
	}
}
