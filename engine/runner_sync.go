package engine

import (
	"math"

	"github.com/ooc/ooc/bitmap"
	"github.com/ooc/ooc/internal/engine/msglog"
	"github.com/ooc/ooc/internal/engine/program"
	"github.com/ooc/ooc/internal/paged"
	"github.com/ooc/ooc/internal/raw"
)

func (r *runner[V, M, A]) Messages() msglog.Client {
	if r.flags != nil {
		return r.flags
	}
	return r.messages
}

func (r *runner[V, M, A]) Filter(batch *program.Batch, picked *bitmap.Marks) {
	v, filter := &r.vertex, r.instance.phases[batch.Phase].Filter
	v.Gathered = *new(M)
	r.receiveNothing()
	var values []V
	var first uint32
	for _, member := range batch.Members {
		v.position = batch.Lo + member
		if member-first >= uint32(len(values)) {
			first = member
			values = raw.All[V](r.worker.Values.Read(int(v.position)))
		}
		v.Value = values[member-first]
		r.beginReading(inFilter)
		picked.MarkIf(member, filter(v))
		r.endReading()
	}
	if !isZero(raw.BytesOf(&r.tally)) {
		panic("a Filter changed Tally, which it may not do")
	}
}

// gatherEach stores what gather returns for each member of a batch.
func (r *runner[V, M, A]) gatherEach(batch *program.Batch, gather func(member uint32) M) {
	var page []M
	var first uint32
	for _, member := range batch.Members {
		if member-first >= uint32(len(page)) {
			first = member
			page = raw.All[M](r.worker.Gathered.Write(int(batch.Lo + member)))
		}
		r.vertex.position = batch.Lo + member
		page[member-first] = gather(member)
	}
}

func (r *runner[V, M, A]) GatherByFunc(batch *program.Batch) {
	gather := &r.instance.phases[batch.Phase].Gather
	r.gatherEach(batch, func(member uint32) M {
		r.visit(batch.Lo + member)
		r.receive(batch, member)
		return r.gather(gather, nil)
	})
}

func (r *runner[V, M, A]) GatherTriangles(batch *program.Batch, counts []program.Triangles) {
	pick := r.instance.phases[batch.Phase].Gather.Triangles
	r.gatherEach(batch, func(member uint32) M { return pick(Triangles(counts[member])) })
}

func (r *runner[V, M, A]) GatherComponents(batch *program.Batch, least []uint32) {
	pick := r.instance.phases[batch.Phase].Gather.Components.Func
	var page []M
	var first uint32
	var picked M
	// Most vertices are in the component of the one before.
	previous := uint32(math.MaxUint32)
	for _, member := range batch.Members {
		if member-first >= uint32(len(page)) {
			first = member
			page = raw.All[M](r.worker.Gathered.Write(int(batch.Lo + member)))
		}
		if least[member] != previous {
			previous = least[member]
			r.vertex.position = batch.Lo + member
			picked = pick(Rank(previous))
		}
		page[member-first] = picked
	}
}

// columns are the pages that Apply needs, from the member first on. Those it does not need are nil.
type columns[V, M any] struct {
	first                   uint32
	values                  []V
	gathered, inbox, outbox []M
	// These take the place of inbox and outbox in a program that scatters flags.
	flagsIn, flagsOut []uint8
}

// Apply fetches each page once for all the members on it.
func (r *runner[V, M, A]) Apply(batch *program.Batch) {
	phase, v := &r.instance.phases[batch.Phase], &r.vertex
	if phase.Apply == nil && phase.ApplyPage == nil {
		return
	}
	v.Gathered = *new(M)
	r.receiveNothing()
	pageLen := paged.PageLen(max(raw.Size[V](), raw.Size[M]()))
	for members := batch.Members; len(members) > 0; {
		at := int(batch.Lo + members[0])
		count := min(pageLen-at&(pageLen-1), int(members[len(members)-1]-members[0])+1)
		page := columns[V, M]{first: members[0], values: raw.View[V](r.worker.Values.Write(at), count)}
		if batch.Gathered != nil {
			page.gathered = raw.View[M](batch.Gathered[int(page.first)*raw.Size[M]():], count)
		} else if batch.Gathers {
			page.gathered = raw.View[M](r.worker.Gathered.Read(at), count)
		}
		if phase.ApplyPage != nil {
			members = r.applyPages(batch, &page, phase.ApplyPage, members)
			continue
		}
		if batch.Signalled != nil && r.flags != nil {
			page.flagsIn = r.worker.Inbox.Read(at)
		} else if batch.Signalled != nil && batch.Merged {
			page.inbox = raw.View[M](r.worker.Inbox.Read(at), count)
		}
		members = r.applyEach(batch, &page, phase, members)
	}
	v.mirrors = nil
}

// applyEach calls Apply on the members that are on a page, and returns the rest.
func (r *runner[V, M, A]) applyEach(batch *program.Batch, page *columns[V, M], phase *Phase[V, M, A], members []uint32) []uint32 {
	v, apply := &r.vertex, phase.Apply
	v.call = inApply
	for n, member := range members {
		i := uint(member - page.first)
		if i >= uint(len(page.values)) {
			return members[n:]
		}
		v.position = batch.Lo + member
		v.Value = page.values[i]
		if i < uint(len(page.gathered)) {
			v.Gathered = page.gathered[i]
		}
		if batch.Signalled != nil {
			v.Signalled = batch.Signalled.Has(member)
			v.Message = *new(M)
			if v.Signalled && i < uint(len(page.inbox)) {
				v.Message = page.inbox[i]
			}
			if i < uint(len(page.flagsIn)) {
				v.Flags = page.flagsIn[i] * uint8(bitmap.Bit(v.Signalled))
			}
		}
		apply(v)
		page.values[i] = v.Value
		if v.effects != 0 {
			r.record(batch, page, phase, member)
		}
	}
	return nil
}

// record notes what Apply asked for.
func (r *runner[V, M, A]) record(batch *program.Batch, page *columns[V, M], phase *Phase[V, M, A], member uint32) {
	v := &r.vertex
	switch {
	case v.effects&program.Scatters == 0:
	case r.flags != nil:
		if page.flagsOut == nil {
			mustHaveEdges(phase.Scatter.Edges)
			page.flagsOut = r.worker.Outbox.Write(int(batch.Lo + page.first))
		}
		page.flagsOut[member-page.first] = v.carriedFlags
		batch.Scatters.Mark(member)
	default:
		if page.outbox == nil {
			mustHaveEdges(phase.Scatter.Edges)
			page.outbox = raw.View[M](r.worker.Outbox.Write(int(batch.Lo+page.first)), len(page.values))
		}
		page.outbox[member-page.first] = v.carried
		batch.Scatters.Mark(member)
	}
	if v.effects&program.Defers != 0 {
		batch.Defers.Mark(member)
	}
	if v.effects&program.Retires != 0 {
		batch.Retired.Add(v.position)
		batch.Retirements++
	} else if v.effects&program.Wakes != 0 {
		batch.Wakes.Mark(member)
	}
	v.effects = 0
}

// applyPages calls ApplyPage on each range of consecutive members on a page, and returns the rest.
func (r *runner[V, M, A]) applyPages(batch *program.Batch, page *columns[V, M], apply func(*Page[V, M, A]), members []uint32) []uint32 {
	r.vertex.call = inApplyPage
	for len(members) > 0 && int(members[0]-page.first) < len(page.values) {
		start := int(members[0] - page.first)
		count := bitmap.LeadingRange(members[:min(len(members), len(page.values)-start)])
		r.page.first = batch.Lo + members[0]
		r.page.Values = page.values[start : start+count]
		r.page.Gathered = nil
		if page.gathered != nil {
			r.page.Gathered = page.gathered[start : start+count]
		}
		r.vertex.position = r.page.first
		apply(&r.page)
		members = members[count:]
	}
	return members
}

func (r *runner[V, M, A]) Scatter(batch *program.Batch, filter program.EdgeFilter) {
	scatter := &r.instance.phases[batch.Phase].Scatter
	for _, member := range batch.Members {
		position := batch.Lo + member
		r.visit(position)
		r.scatter(scatter, *raw.First[M](r.worker.Outbox.Read(int(position))), filter)
	}
}
