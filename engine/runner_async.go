package engine

import (
	"github.com/ooc/ooc/internal/engine/program"
	"github.com/ooc/ooc/internal/engine/scheduler"
	"github.com/ooc/ooc/internal/engine/walk"
	"github.com/ooc/ooc/internal/paged"
	"github.com/ooc/ooc/internal/raw"
	"github.com/ooc/ooc/shards"
)

// An updater is the part of a runner that only the async engines use. It works on a batch of
// vertices in stages, each a short loop: fetch, apply, store, read lists, deliver.
type updater[V, M, A any] struct {
	// port is nil in the sync engine.
	port *scheduler.Port
	// merge is that of the phase that is running.
	merge *Fold[M]
	total A
	// emitsInPlace says that Emit may write to a page of mirrors with no guard.
	emitsInPlace bool

	batchValues   []V
	batchMessages []M
	batchLists    *shards.Batch
	// senders are the vertices of the batch that scatter a value as it is, and carried has those values.
	senders []uint32
	carried []M

	signaller[V, M]
}

func (r *runner[V, M, A]) Attach(port *scheduler.Port) {
	r.port = port
	if port == nil {
		r.vertex.Total = &r.instance.step.Total
		return
	}
	r.vertex.Total = &r.total
	if r.batchLists == nil {
		most := program.BatchVertices(raw.Size[V](), raw.Size[M]())
		r.batchValues, r.batchMessages = make([]V, most), make([]M, most)
		r.batchLists = r.worker.Reader.NewBatch()
		r.signaller = newSignaller[V, M](r.worker.Graph.Layout)
	}
}

func (r *runner[V, M, A]) ShareTally() {
	r.instance.Reduce(raw.BytesOf(&r.tally))
	clear(raw.BytesOf(&r.tally))
	r.total = r.instance.tally
	if elsewhere, reduce := r.worker.TallyElsewhere, r.instance.program.Reduce; elsewhere != nil && reduce != nil {
		reduce(&r.total, *raw.First[A](elsewhere))
	}
}

func (r *runner[V, M, A]) Update(positions []uint32, how *program.Updating) {
	phase := &r.instance.phases[how.Phase]
	r.merge = &phase.Merge
	r.emitsInPlace = how.Mirrors != nil || how.Gathered != nil
	r.vertex.position = positions[0]
	paged.Pick(r.worker.Values, positions, r.batchValues)
	var signalled uint64
	if !how.LeavesMessages {
		signalled = r.takeMessages(positions)
	}
	r.applyBatch(positions, signalled, phase, how)
	if !how.SharesValues {
		paged.Put(r.worker.Values, positions, r.batchValues)
	}
	r.vertex.mirrors = nil
	if len(r.senders) > 0 {
		r.scatterCarried(walk.Direction(phase.Scatter.Edges))
	}
	r.deliverLocal()
}

// takeMessages returns a bit for each vertex of a batch that has a message. It takes all before any
// vertex runs, so that a signal that comes meanwhile queues its vertex anew.
func (r *runner[V, M, A]) takeMessages(positions []uint32) (signalled uint64) {
	set := r.port.Signalled
	for i, position := range positions {
		signalled |= set[position/64] >> (position % 64) & 1 << (i % 64)
		set.Remove(position)
	}
	if signalled != 0 && raw.Size[M]() > 0 {
		paged.Pick(r.worker.Inbox, positions, r.batchMessages)
	}
	return signalled
}

func (r *runner[V, M, A]) applyBatch(positions []uint32, signalled uint64, phase *Phase[V, M, A], how *program.Updating) {
	v, gather := &r.vertex, &phase.Gather
	values, messages := r.batchValues[:len(positions)], r.batchMessages[:len(positions)]
	gathers := gather.Edges != 0 || gather.Func != nil
	var ahead listsAhead
	v.Gathered = *new(M)
	for i, position := range positions {
		v.position = position
		v.Value = values[i]
		v.Signalled = signalled>>(i%64)&1 != 0
		v.Message = *new(M)
		if v.Signalled {
			v.Message = messages[i]
		}
		switch {
		case !gathers:
		case how.Mirrors != nil && ahead.next < ahead.count:
			v.Gathered = r.foldAhead(&gather.Fold, &ahead, how.Mirrors)
		default:
			r.gatherFor(positions[i:], gather, &ahead, how)
		}
		v.call = inApply
		phase.Apply(v)
		values[i] = v.Value
		if how.SharesValues {
			program.Store(r.worker.Values, int(position), v.Value, r.worker.Guard)
		}
		if v.effects != 0 {
			r.carryOut(phase)
		}
	}
}

// listsAhead counts the lists that are in batchLists, and those that have been folded.
type listsAhead struct{ next, count int }

func (r *runner[V, M, A]) foldAhead(fold *Fold[M], ahead *listsAhead, mirrors paged.Resident) M {
	lists := r.batchLists
	from, to := lists.Starts[ahead.next], lists.Starts[ahead.next+1]
	ahead.next++
	return fold.fold.Declared.FoldList(fold.fold.Empty, lists.Neighbors[from:to], lists.Weights[from:to], mirrors)
}

// gatherFor gathers for the first of some positions. In place, it also reads the lists of those after it.
func (r *runner[V, M, A]) gatherFor(positions []uint32, gather *Gather[V, M, A], ahead *listsAhead, how *program.Updating) {
	v, fold, direction := &r.vertex, &gather.Fold.fold, walk.Direction(gather.Edges)
	v.Gathered = *new(M)
	if how.Gathered != nil {
		v.Gathered = *raw.First[M](how.Gathered[int(v.position-r.port.Lo)*raw.Size[M]():])
		return
	}
	if how.Mirrors == nil {
		v.Gathered = r.gather(gather, r.worker.Mirrors)
		return
	}
	if sides := direction.Sides(r.worker.Graph.Directed); len(sides) == 1 && direction != walk.Neighbors {
		*ahead = listsAhead{count: r.batchLists.Read(sides[0], positions, r.ruleOf(&gather.Fold))}
		if ahead.count > 0 {
			v.Gathered = r.foldAhead(&gather.Fold, ahead, how.Mirrors)
			return
		}
	}
	v.Gathered = fold.Empty
	for edges := r.worker.Walker.Open(v.position, direction); edges.Next(); {
		v.Gathered = fold.Declared.FoldList(v.Gathered, edges.Neighbors, weightsFor(&gather.Fold, edges), how.Mirrors)
	}
	r.worker.Walker.Close()
}

// ruleOf returns the rule for the weights that a fold reads, or nil if it reads none.
func (r *runner[V, M, A]) ruleOf(fold *Fold[M]) *shards.Rule {
	if fold.fold.Along == nil {
		return nil
	}
	return r.worker.Weights
}

func weightsFor[M any](fold *Fold[M], edges *walk.Walk) []float64 {
	if fold.fold.Along == nil {
		return nil
	}
	return edges.Weights()
}

// carryOut does what Apply asked for.
func (r *runner[V, M, A]) carryOut(phase *Phase[V, M, A]) {
	v, effects := &r.vertex, r.vertex.effects
	v.effects = 0
	if effects&program.Retires != 0 {
		r.port.Retire(v.position)
	} else if effects&program.Wakes != 0 && !r.port.Queued.Has(v.position) {
		r.port.Enqueue(v.position, 0)
	}
	if effects&program.Scatters == 0 {
		return
	}
	mustHaveEdges(phase.Scatter.Edges)
	if phase.Scatter.Func != nil {
		r.scatter(&phase.Scatter, v.carried, program.EveryEdge)
		return
	}
	r.senders = append(r.senders, v.position)
	r.carried = append(r.carried, v.carried)
}
