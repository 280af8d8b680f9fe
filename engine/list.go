package engine

import (
	"math"

	"github.com/ooc/ooc/internal/engine/lists"
	"github.com/ooc/ooc/internal/engine/program"
	"github.com/ooc/ooc/internal/engine/walk"
	"github.com/ooc/ooc/internal/paged"
	"github.com/ooc/ooc/internal/raw"
)

// A List is what a vertex's neighbours last gave Vertex.Emit, in the order of Vertex.Edges. A long
// one comes in several pieces, so a hub takes no more memory than any other vertex:
//
//	for list.Next() {
//		for i, value := range list.Values { … list.Weights[i] … }
//	}
//
// Once Next has returned false the list is at its start again. It is valid only during the call.
type List[M any] struct {
	// Neighbors, Values and Weights are the piece that Next found, and must not be changed. Weights is
	// nil unless Program.Weights is set.
	Neighbors []Position
	Values    []M
	Weights   []float64

	reader *lists.Reader[M]
	sums   lists.Sums[M]
}

// Next moves to the next piece, which is never empty, and reports whether there is one.
func (l *List[M]) Next() bool {
	r := l.reader
	if !r.Next() {
		return false
	}
	l.Neighbors = raw.View[Position](raw.Bytes(r.Neighbors), len(r.Neighbors))
	l.Values = r.Values
	l.Weights = r.Weights
	return true
}

// Rewind goes back to the start of the list.
func (l *List[M]) Rewind() { l.reader.Rewind() }

// SumByKey reads the whole list, less any self-loop, and adds up the weights of the values that have
// the same key. Without Program.Weights each weighs 1. It calls visit for each key, with one of
// the values that have it. Neither function may use the list. Memory does not grow with the number of keys.
func (l *List[M]) SumByKey(key func(value M) uint32, visit func(value M, weight float64)) {
	l.sums.Each(l.reader, key, visit)
}

// gatherList calls a Gather.List on the visited vertex.
func (r *runner[V, M, A]) gatherList(gather *Gather[V, M, A]) {
	list := r.list.open(r.worker, r.vertex.position, gather.Edges, r.worker.Mirrors)
	r.vertex.call = inList
	gather.List(&r.vertex, list)
	list.reader.Finish()
}

// ValuesOf returns the values of some of the vertex's neighbours, in Gather.Func. They are random
// reads, as those of ValueOf are, but take no call each. The List is valid until the next call.
func (v *Vertex[V, M, A]) ValuesOf(direction Direction) *List[V] {
	v.call.mustBe(inGather, "ValuesOf is for Gather.Func")
	return v.runner.values.open(v.worker, v.position, direction, v.worker.Values)
}

func (l *List[M]) open(worker *program.Worker, vertex uint32, direction Direction, from *paged.Cursor) *List[M] {
	if l.reader == nil {
		l.reader = lists.NewReader[M](worker)
	}
	l.reader.Open(vertex, walk.Direction(direction), from)
	return l
}

func (r *runner[V, M, A]) GatherLists(batch *program.Batch) {
	gather := &r.instance.phases[batch.Phase].Gather
	if gather.List == nil {
		r.gatherEach(batch, func(uint32) M { return r.gather(gather, r.worker.Mirrors) })
		return
	}
	for _, member := range batch.Members {
		position := batch.Lo + member
		value := raw.First[V](r.worker.Values.Write(int(position)))
		r.visit(position, batch.Merged && batch.Signalled != nil && batch.Signalled.Has(member))
		r.gatherList(gather)
		*value = r.vertex.Value
	}
}

// NoGroup is the group of a vertex that gives, or asks for, nothing.
const NoGroup = math.MaxUint32

// Groups adds up parts of type T by group, over all vertices, and gives each vertex the total of one
// group. A group is any number below Count, such as a Position or a Rank. It streams,
// and parts are added in order of position. T is of fixed size and holds no pointers.
type Groups[V, M, T any] struct {
	// Count is the number of groups. 0 stands for that of the vertices.
	Count int64
	// Give returns a vertex's part, and the group that it goes to.
	Give func(value *V) (group uint32, part T)
	// Add adds a part to a total, which starts as the zero T.
	Add func(total *T, part T)
	// Ask returns the group whose total the vertex wants. Neither it nor Give may change the value.
	Ask func(value *V) (group uint32)
	// Take receives that total, and may change the value. The vertex emits what it returns.
	Take func(value *V, total T) M
}

// A Grouping is a [Groups] with totals of any type.
type Grouping[V, M any] interface {
	grouping(*V, *M) program.Grouping
}

// grouping returns nil if a function is missing.
func (g Groups[V, M, T]) grouping(*V, *M) program.Grouping {
	if g.Give == nil || g.Add == nil || g.Ask == nil || g.Take == nil {
		return nil
	}
	return lists.Groups[V, M, T]{Groups: uint32(min(max(g.Count, 0), NoGroup)), GivePart: g.Give, AddPart: g.Add, AskGroup: g.Ask, TakeTotal: g.Take}
}
