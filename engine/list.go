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
	// Sums is the piece that NextSums found.
	Sums []KeySum[M]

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
func (l *List[M]) Rewind() {
	l.reader.Rewind()
	l.sums.Reset()
}

// A KeySum is one of the values in a list that have the same key, and the weight of them all.
type KeySum[M any] struct {
	Value  M
	Weight float64
}

// NextSums adds up the weights of the whole list by key, less any self-loop. Without Program.Weights each
// weighs 1. A key is the value itself or its first field, and must be an integer of 32 bits. The sums
// come in pieces, as the values do, so memory does not grow with the number of keys:
//
//	for list.NextSums() {
//		for _, sum := range list.Sums { … }
//	}
func (l *List[M]) NextSums() bool {
	sums := l.sums.Next(l.reader)
	l.Sums = raw.View[KeySum[M]](raw.Bytes(sums), len(sums))
	return len(sums) > 0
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
	l.readerOf(worker).Open(vertex, walk.Direction(direction), from)
	l.sums.Reset()
	return l
}

func (l *List[M]) readerOf(worker *program.Worker) *lists.Reader[M] {
	if l.reader == nil {
		l.reader = lists.NewReader[M](worker)
	}
	return l.reader
}

func (r *runner[V, M, A]) GatherLists(batch *program.Batch, mirrors *paged.Cursor) {
	phase, reader := &r.instance.phases[batch.Phase], r.list.readerOf(r.worker)
	gather := &phase.Gather
	reader.Expect(batch.Lo, batch.Members)
	defer reader.Expect(0, nil)
	if gather.List == nil {
		r.gatherEach(batch, func(uint32) M { return r.gather(gather, mirrors) })
		return
	}
	v, direction := &r.vertex, walk.Direction(gather.Edges)
	v.call = inList
	v.Gathered = *new(M)
	r.receiveNothing()
	r.listMayScatter = phase.Apply == nil
	var values []V
	var first uint32
	for _, member := range batch.Members {
		v.position = batch.Lo + member
		if member-first >= uint32(len(values)) {
			first = member
			values = raw.All[V](r.worker.Values.Write(int(v.position)))
		}
		v.Value = values[member-first]
		if batch.Signalled != nil {
			r.receive(batch, member)
		}
		reader.Open(v.position, direction, mirrors)
		r.list.sums.Reset()
		gather.List(v, &r.list)
		reader.Finish()
		values[member-first] = v.Value
		if v.effects != 0 {
			mustHaveEdges(phase.Scatter.Edges)
			*raw.First[M](r.worker.Outbox.Write(int(v.position))) = v.carried
			batch.Scatters.Mark(member)
			v.effects = 0
		}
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
	Give func(rank Rank, value *V) (group uint32, part T)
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
	return lists.Groups[V, M, T, Rank]{Groups: uint32(min(max(g.Count, 0), NoGroup)), GivePart: g.Give, AddPart: g.Add, AskGroup: g.Ask, TakeTotal: g.Take}
}
