package engine

import (
	"cmp"
	"encoding/binary"
	"io"

	"github.com/ooc/ooc/bitmap"
	"github.com/ooc/ooc/checkpoint"
	"github.com/ooc/ooc/internal/extsort"
	"github.com/ooc/ooc/internal/fault"
	"github.com/ooc/ooc/internal/paged"
	"github.com/ooc/ooc/internal/raw"
)

// A syncEngine runs supersteps. Each first delivers what the one before it sent, and then gathers,
// applies and scatters, every stage over all shards before the next begins.
//
// Whichever way a value travels, it is folded in one order: first what Apply sent, then what was
// scattered over in-edges, then over out-edges, each in order of the sender's position.
type syncEngine[V, M, A any] struct {
	*run[V, M, A]
	hands []*hand[V, M, A]

	// current holds the vertices that run in this superstep, and next those woken for the one after.
	// They swap at the barrier.
	current, next *bitmap.Set
	// signalled have a message. scattering have a value in the outbox, yet to be scattered.
	signalled, scattering, retired *bitmap.Set
	outbox, gathered               *paged.Column
	// arrived holds the messages for this superstep, and sent those for the next.
	arrived, sent *mailLog[M]
	join          joinState

	saved savedSync
	// equipped says that the pool's loan is the hands' mail buffers, not a sweep's.
	equipped bool
}

// savedSync is the part of the engine's state that is neither a set nor a column.
type savedSync struct {
	// SendingPhase is the phase whose messages are being delivered, and Sweeps says how.
	SendingPhase int32
	Sweeps       bool
	// Swapped says which of the two logs is which.
	Swapped bool
}

// A hand is a worker's equipment for the sync engine.
type hand[V, M, A any] struct {
	*worker[V, M, A]
	outbox, gathered *paged.Cursor
	members          []uint32
	// signalled is read in one stage and written in another. The others collect Apply's effects.
	signalled, scatters, wakes, retires *bitmap.Marks

	writers map[*mailLog[M]]*extsort.Writer[M]
	// writer and lane are where Send puts a message.
	writer  *extsort.Writer[M]
	lane    lane
	scratch *paged.Column
	sorter  *extsort.Sorter[M]
	buffer  []extsort.Record[M]
}

func newSyncEngine[V, M, A any](r *run[V, M, A]) *syncEngine[V, M, A] {
	layout := r.graph.Layout
	set := func() *bitmap.Set { return bitmap.NewSet(layout.Count()) }
	e := &syncEngine[V, M, A]{
		run: r, current: set(), next: set(), signalled: set(), scattering: set(), retired: set(),
		outbox: r.messageColumn("outbox"), gathered: r.messageColumn("gathered"),
		arrived: newMailLog[M](r.pool, "log0", layout), sent: newMailLog[M](r.pool, "log1", layout),
		join: newJoinState(r.pool, layout),
	}
	for _, w := range r.workers {
		marks := func() *bitmap.Marks { return bitmap.NewMarks(layout.Span()) }
		h := &hand[V, M, A]{
			worker: w, outbox: w.cursor(e.outbox), gathered: w.cursor(e.gathered), members: make([]uint32, layout.Span()),
			signalled: marks(), scatters: marks(), wakes: marks(), retires: marks(),
		}
		w.send, w.letters = h.post, new(letters[M])
		e.hands = append(e.hands, h)
	}
	return e
}

func (e *syncEngine[V, M, A]) sender() *Phase[V, M, A] { return &e.phases[e.saved.SendingPhase] }

func (e *syncEngine[V, M, A]) advance() {
	for ; e.place.Stage != atBarrier; e.place.Stage++ {
		e.do(e.place.Stage)
	}
	e.arrived.reset()
	e.current, e.next, e.arrived, e.sent = e.next, e.current, e.sent, e.arrived
	e.saved = savedSync{SendingPhase: int32(e.step.Phase), Swapped: !e.saved.Swapped}
	e.place.Stage = starting
}

func (e *syncEngine[V, M, A]) do(stage stage) {
	switch phase := e.phase(); stage {
	case starting:
		if e.interrupt.Load() || e.ctx.Err() != nil {
			e.pause()
		}
		e.superstep++
		e.saved.Sweeps = e.scatterIsWide()
	case pushing:
		if !e.saved.Sweeps {
			e.push()
		}
	case exchanging:
		e.exchange()
	case sweeping:
		if e.saved.Sweeps {
			e.sweepScatter()
		}
	case activating:
		e.activate()
	case joining:
		if phase.Gather.Triangles != nil && e.current.Count() > 0 {
			e.countTriangles()
		}
	case gathering:
		e.gather(&phase.Gather)
	case applying:
		e.apply()
	case scatteringDown, scatteringUp:
		e.scatter(&phase.Scatter, stage)
	}
}

// over returns the pass over the shards that have a member in a set.
func over(set *bitmap.Set) pass { return pass{next: set.Next, work: set.Count()} }

// activate settles which vertices run.
func (e *syncEngine[V, M, A]) activate() {
	for shard := e.signalled.Next(0); shard < e.graph.Layout.Count(); shard = e.signalled.Next(shard + 1) {
		e.signalled.Subtract(shard, e.retired)
		e.current.Union(shard, e.signalled)
	}
	e.scattering.Clear()
	e.progress.active.Store(e.current.Count())
}

func (e *syncEngine[V, M, A]) gather(gather *Gather[V, M, A]) {
	if gather.Triangles != nil {
		e.gatherTriangles(gather.Triangles)
	}
	if gather.Edges == 0 && gather.Func == nil {
		return
	}
	if gather.Func == nil && e.gatherIsWide(gather.Edges) {
		e.sweepGather(gather)
		return
	}
	merged := e.sender().Merge.isSet()
	e.equip()
	e.forShards(e.overEdges(e.current, All), func(w *worker[V, M, A], shard int) {
		h, lo := e.hands[w.number], e.graph.Layout.Starts[shard]
		h.signalled.Load(e.signalled, shard)
		for _, member := range e.current.Members(shard, h.members) {
			w.visit(lo+member, inGather)
			w.receive(merged && h.signalled.Has(member))
			gathered := w.gather(gather)
			*raw.First[M](h.gathered.Write(int(lo + member))) = gathered
		}
		h.signalled.Reset()
	})
}

// scatter runs a Scatter.Func. A declared Scatter is left for the next superstep to deliver.
func (e *syncEngine[V, M, A]) scatter(scatter *Scatter[V, M, A], stage stage) {
	pass := everyEdge
	if e.EdgeData != nil {
		pass = downwardEdges + scatterPass(stage-scatteringDown)
	}
	if scatter.Func != nil && (stage == scatteringDown || pass != everyEdge) {
		e.forShards(e.sendingTo(e.sent, e.overEdges(e.scattering, scatter.Edges)), func(w *worker[V, M, A], shard int) {
			h, lo := e.hands[w.number], e.graph.Layout.Starts[shard]
			h.lane = scatterLane
			for _, member := range e.scattering.Members(shard, h.members) {
				w.visit(lo+member, inScatter)
				w.receive(false)
				w.scatter(scatter, *raw.First[M](h.outbox.Read(int(lo + member))), pass)
			}
		})
	}
	if scatter.Func != nil && stage == scatteringUp {
		e.scattering.Clear()
	}
}

func (e *syncEngine[V, M, A]) isQuiet() bool {
	return e.current.Count() == 0 && e.scattering.Count() == 0 && e.arrived.End == 0
}

func (e *syncEngine[V, M, A]) wake(position uint32) {
	shard := e.graph.Layout.Of(position)
	e.current.Add(shard, position-e.graph.Layout.Starts[shard])
}

func (e *syncEngine[V, M, A]) wakeAll() {
	for shard := range e.graph.Layout.Count() {
		if masters := e.masters(shard); e.retired.CountIn(shard) < masters {
			e.current.Fill(shard, masters)
			e.current.Subtract(shard, e.retired)
		}
	}
}

func (e *syncEngine[V, M, A]) revive() { e.retired.Clear() }

func (e *syncEngine[V, M, A]) masters(shard int) int {
	lo, hi := e.graph.Layout.Range(shard)
	return int(hi - lo)
}

func (e *syncEngine[V, M, A]) snapshot(marker *checkpoint.Marker) []*paged.Column {
	marker.Active = e.current.Count() + e.next.Count() + e.scattering.Count()
	var columns []*paged.Column
	keep := func(column *paged.Column, needed bool) {
		if needed {
			columns = append(columns, column)
		}
	}
	keep(e.inbox, e.signalled.Count() > 0)
	keep(e.outbox, e.scattering.Count() > 0)
	keep(e.gathered, e.place.Stage == gathering || e.place.Stage == applying)
	keep(e.arrived.column, e.arrived.End > 0)
	keep(e.sent.column, e.sent.End > 0)
	keep(e.join.counts, e.place.Stage == joining || e.place.Stage == gathering)
	keep(e.join.credits.column, e.join.credits.End > 0)
	return columns
}

func (e *syncEngine[V, M, A]) sets() []*bitmap.Set {
	return []*bitmap.Set{e.current, e.next, e.signalled, e.scattering, e.retired}
}

func (e *syncEngine[V, M, A]) writeState(to io.Writer) error {
	err := cmp.Or(binary.Write(to, binary.LittleEndian, e.saved), e.arrived.writeState(to), e.sent.writeState(to), e.join.writeState(to))
	for _, set := range e.sets() {
		err = cmp.Or(err, set.WriteShards(to, 0, e.graph.Layout.Count()))
	}
	return err
}

func (e *syncEngine[V, M, A]) readState(from io.Reader) error {
	fault.Throw(binary.Read(from, binary.LittleEndian, &e.saved))
	if e.saved.Swapped {
		e.arrived, e.sent = e.sent, e.arrived
	}
	err := cmp.Or(e.arrived.readState(from), e.sent.readState(from), e.join.readState(from))
	for _, set := range e.sets() {
		err = cmp.Or(err, set.ReadShards(from))
	}
	return err
}
