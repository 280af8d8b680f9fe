package engine

import (
	"bytes"
	"slices"

	"github.com/ooc/ooc/internal/engine/msglog"
	"github.com/ooc/ooc/internal/engine/program"
	"github.com/ooc/ooc/internal/paged"
	"github.com/ooc/ooc/internal/raw"
)

// instance implements program.Instance.
type instance[V, M, A any] struct {
	program       *Program[V, M, A]
	phases        []Phase[V, M, A]
	scattersFlags bool
	step          Step[A]
	// tally is of the vertices that have run since Between.
	tally A
}

func (n *instance[V, M, A]) Aggregates() [][]byte {
	return [][]byte{raw.BytesOf(&n.step.Total), raw.BytesOf(&n.step.Global), raw.BytesOf(&n.tally)}
}

func (n *instance[V, M, A]) Reduce(part []byte) {
	if n.program.Reduce != nil {
		n.program.Reduce(&n.tally, *raw.First[A](part))
	} else {
		mustBeUntallied(part)
	}
}

func isZero(value []byte) bool {
	return !slices.ContainsFunc(value, func(b byte) bool { return b != 0 })
}

func mustBeUntallied(part []byte) {
	if !isZero(part) {
		panic("a vertex changed its Tally, but the program has no Reduce")
	}
}

// show brings the typed Step up to date.
func (n *instance[V, M, A]) show(step *program.Step) {
	n.step = Step[A]{
		Number: step.Number, Vertices: step.Vertices, Sources: step.Sources, Directed: step.Directed, Total: n.step.Total, Quiet: step.Quiet,
		Global: n.step.Global, Phase: step.Phase, Change: step.Change, Done: step.Done, source: step.Source,
	}
}

func (n *instance[V, M, A]) Between(step *program.Step) {
	n.step.Total = n.tally
	n.tally = *new(A)
	n.show(step)
	if n.program.Between != nil {
		n.program.Between(&n.step)
	}
	step.Phase = n.step.Phase
	step.Change, step.Done = n.step.Change, n.step.Done
	step.Requests = n.step.requests
}

func (n *instance[V, M, A]) Summary(step *program.Step) (facts []program.Fact) {
	if n.program.Summary == nil {
		return nil
	}
	n.show(step)
	for _, fact := range n.program.Summary(&n.step) {
		facts = append(facts, program.Fact(fact))
	}
	return facts
}

// runner implements program.Runner. This file has what all engines share.
type runner[V, M, A any] struct {
	vertex   Vertex[V, M, A]
	page     Page[V, M, A]
	tally    A
	instance *instance[V, M, A]
	worker   *program.Worker
	edges    *edgeAccess
	list     List[M]
	values   List[V]
	messages *msglog.ClientOf[M]
	// flags takes the place of messages in a program that scatters flags.
	flags msglog.Client
	// visited is the value as it was before a function that must not change it.
	visited []byte
	// listMayScatter says that the phase has no Apply, which might scatter too.
	listMayScatter bool

	updater[V, M, A]
}

func (n *instance[V, M, A]) NewRunner(worker *program.Worker) program.Runner {
	r := &runner[V, M, A]{instance: n, worker: worker}
	r.vertex = Vertex[V, M, A]{Tally: &r.tally, Total: &n.step.Total, Global: &n.step.Global, worker: worker, runner: r}
	r.page = Page[V, M, A]{Tally: &r.tally, Total: &n.step.Total, Global: &n.step.Global, vertex: &r.vertex}
	r.edges = &edgeAccess{worker: worker, program: n.program.Name, declared: n.program.EdgeData, search: worker.Reader.NewList()}
	rules := make([]msglog.Rules[M], len(n.phases))
	for i := range rules {
		rules[i] = msglog.Rules[M]{Merge: &n.phases[i].Merge.fold, SortKey: n.phases[i].SortKey}
	}
	r.messages = msglog.NewClient(worker.Graph.Layout, rules, r.Current())
	if n.scattersFlags {
		r.flags = msglog.NewFlagClient(worker.Graph.Layout, len(rules), r.Current())
	}
	return r
}

func (r *runner[V, M, A]) Current() *uint32 { return &r.vertex.position }

func (r *runner[V, M, A]) TakeTally(part []byte) {
	copy(part, raw.BytesOf(&r.tally))
	clear(raw.BytesOf(&r.tally))
}

func (r *runner[V, M, A]) Init(lo, hi uint32) {
	v, p := &r.vertex, r.instance.program
	v.call = inInit
	pageLen := uint32(paged.PageLen(max(raw.Size[V](), raw.Size[M]())))
	for lo < hi {
		values := raw.View[V](r.worker.Values.Write(int(lo)), int(min(pageLen-lo%pageLen, hi-lo)))
		if p.InitPage != nil {
			v.position = lo
			r.page.first = lo
			r.page.Values, r.page.Gathered = values, nil
			p.InitPage(&r.page)
		} else {
			for i := range values {
				v.position = lo + uint32(i)
				v.Value = values[i]
				p.Init(v)
				values[i] = v.Value
			}
		}
		lo += uint32(len(values))
	}
	v.mirrors = nil
}

func (r *runner[V, M, A]) Check(lo, hi uint32) {
	v, check := &r.vertex, r.instance.program.Check
	for lo < hi {
		values := raw.All[V](r.worker.Values.Read(int(lo)))
		values = values[:min(len(values), int(hi-lo))]
		for i := range values {
			v.position = lo + uint32(i)
			if err := check(values[i]); err != nil {
				v.Fail(err)
			}
		}
		lo += uint32(len(values))
	}
}

// visit points the Vertex at a position, and gives it its merged message if it is signalled.
func (r *runner[V, M, A]) visit(position uint32) {
	v := &r.vertex
	v.position = position
	v.Value = *raw.First[V](r.worker.Values.Read(int(position)))
	v.Gathered = *new(M)
	r.receiveNothing()
}

func (r *runner[V, M, A]) receiveNothing() {
	v := &r.vertex
	v.Signalled = false
	v.Message, v.Flags = *new(M), 0
}

// receive gives the current vertex, which is a member of a batch, its merged message.
func (r *runner[V, M, A]) receive(batch *program.Batch, member uint32) {
	v := &r.vertex
	v.Signalled = batch.Signalled != nil && batch.Signalled.Has(member)
	switch {
	case !v.Signalled || !batch.Merged:
		v.Message, v.Flags = *new(M), 0
	case r.flags != nil:
		v.Flags = r.worker.Inbox.Read(int(v.position))[0]
	default:
		v.Message = *raw.First[M](r.worker.Inbox.Read(int(v.position)))
	}
}

// beginReading and endReading go round a function that must not change the vertex's value.
func (r *runner[V, M, A]) beginReading(in call) {
	r.vertex.call = in
	r.visited = append(r.visited[:0], raw.BytesOf(&r.vertex.Value)...)
}

func (r *runner[V, M, A]) endReading() {
	if !bytes.Equal(r.visited, raw.BytesOf(&r.vertex.Value)) {
		panic("a Filter, a Gather.Func or a Scatter.Func changed Value, which only Init, Gather.List and Apply may do")
	}
}

// gather does a Gather for the visited vertex, through its adjacency lists.
func (r *runner[V, M, A]) gather(gather *Gather[V, M, A], mirrors *paged.Cursor) M {
	if gather.List != nil {
		r.gatherList(gather)
		return *new(M)
	}
	if gather.Func != nil {
		r.beginReading(inGather)
		gathered := gather.Func(&r.vertex)
		r.endReading()
		return gathered
	}
	return r.list.open(r.worker, r.vertex.position, gather.Edges, mirrors).reader.Fold(&gather.Fold.fold)
}

// scatter calls a Scatter.Func on edges of the visited vertex.
func (r *runner[V, M, A]) scatter(scatter *Scatter[V, M, A], carried M, filter program.EdgeFilter) {
	v := &r.vertex
	v.Signalled = false
	v.Message, v.Gathered = *new(M), *new(M)
	r.beginReading(inScatter)
	r.edges.scatter(v.position, scatter.Edges, filter, func(e *Edge) { scatter.Func(v, e, carried) })
	r.endReading()
}

func mustHaveEdges(scatter Direction) {
	if scatter == 0 {
		panic("a vertex called Scatter, but its phase has no Scatter.Edges")
	}
}
