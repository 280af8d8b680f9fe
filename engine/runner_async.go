package engine

import (
	"github.com/ooc/ooc/internal/engine/program"
	"github.com/ooc/ooc/internal/engine/scheduler"
	"github.com/ooc/ooc/internal/engine/walk"
	"github.com/ooc/ooc/internal/paged"
	"github.com/ooc/ooc/internal/raw"
)

// An updater is the part of a runner that only the async engines use. It works on a batch of
// vertices in stages, each a short loop: fetch, apply, store, read lists, deliver.
type updater[V, M, A any] struct {
	// port is nil in the sync engine.
	port *scheduler.Port
	// merge is that of the phase that is running.
	merge *Fold[M]
	total A

	batchValues   []V
	batchMessages []M
	batchLists    *walk.Batch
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
		r.batchLists = r.worker.Walker.NewBatch(crossedLen[M]())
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
	r.vertex.position = positions[0]
	var signalled uint64
	if !how.LeavesMessages {
		signalled = r.takeMessages(positions)
	}
	if values := r.valuesInPlace(positions, how); values != nil {
		r.applyBatch(positions, values, signalled, phase, how)
	} else {
		paged.Pick(r.worker.Values, positions, r.batchValues)
		r.applyBatch(positions, r.batchValues, signalled, phase, how)
		if !how.SharesValues {
			paged.Put(r.worker.Values, positions, r.batchValues)
		}
	}
	r.vertex.mirrors = nil
	if len(r.senders) > 0 {
		r.scatterCarried(walk.Direction(phase.Scatter.Edges))
	}
	r.deliverLocal()
}

// valuesInPlace returns the page's own values, if the positions are consecutive ones on it, and
// nothing can move the cursor while they run.
func (r *runner[V, M, A]) valuesInPlace(positions []uint32, how *program.Updating) []V {
	if how.SharesValues || r.merge.isSet() || raw.Size[M]() == 0 {
		return nil
	}
	for i, position := range positions {
		if position != positions[0]+uint32(i) {
			return nil
		}
	}
	if values := raw.All[V](r.worker.Values.Write(int(positions[0]))); len(values) >= len(positions) {
		return values
	}
	return nil
}

// takeMessages returns a bit for each vertex of a batch that has a message. It takes all before any
// vertex runs, so that a signal that comes meanwhile queues its vertex anew.
func (r *runner[V, M, A]) takeMessages(positions []uint32) (signalled uint64) {
	set := r.port.Signalled
	for i, position := range positions {
		if set.Has(position) {
			signalled |= 1 << (i % 64)
			set.Remove(position)
		}
	}
	if signalled != 0 && raw.Size[M]() > 0 {
		paged.Pick(r.worker.Inbox, positions, r.batchMessages)
	}
	return signalled
}

func (r *runner[V, M, A]) applyBatch(positions []uint32, values []V, signalled uint64, phase *Phase[V, M, A], how *program.Updating) {
	v, gather, lists := &r.vertex, &phase.Gather, r.batchLists
	values, messages := values[:len(positions)], r.batchMessages[:len(positions)]
	gathers := gather.Edges != 0 || gather.Func != nil
	gathered, mirrors := flat[M](how.Gathered), flat[M](r.worker.FlatMirrors)
	// The lists of the positions from readFrom up to readTo have been read.
	var readFrom, readTo int
	v.Gathered = *new(M)
	for i, position := range positions {
		v.position = position
		v.Value = values[i]
		v.Signalled = signalled>>(i%64)&1 != 0
		v.Message = *new(M)
		if v.Signalled {
			v.Message = messages[i]
		}
		if gathers && gathered == nil && mirrors != nil && gather.Func == nil && i >= readTo {
			readFrom = i
			readTo = i + lists.Read(positions[i:], walk.Direction(gather.Edges), gather.Fold.isWeighted())
		}
		switch {
		case !gathers:
		case i < readTo:
			fold := &gather.Fold.fold
			neighbors, weights := lists.Of(i - readFrom)
			v.Gathered = fold.Declared.FoldList(fold.Empty, neighbors, weights, mirrors)
		case gathered != nil:
			v.Gathered = gathered[position-r.port.Lo]
		default:
			r.gatherAlone(gather, mirrors)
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

// flat views bytes as values, and keeps nil as it is.
func flat[M any](bytes []byte) []M {
	if len(bytes) == 0 {
		return nil
	}
	return raw.All[M](bytes)
}

// gatherAlone does any gather for the current vertex.
func (r *runner[V, M, A]) gatherAlone(gather *Gather[V, M, A], mirrors []M) {
	v, fold := &r.vertex, &gather.Fold.fold
	v.Gathered = *new(M)
	if mirrors == nil || gather.Func != nil {
		v.Gathered = r.gather(gather, r.worker.Mirrors)
		return
	}
	v.Gathered = fold.Empty
	for edges := r.worker.Walker.Open(v.position, walk.Direction(gather.Edges)); edges.Next(); {
		v.Gathered = fold.Declared.FoldList(v.Gathered, edges.Neighbors, weightsFor(&gather.Fold, edges), mirrors)
	}
	r.worker.Walker.Close()
}

func weightsFor[M any](fold *Fold[M], edges *walk.Walk) []float64 {
	if !fold.isWeighted() {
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
