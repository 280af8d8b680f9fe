package engine

import (
	"slices"
	"sync/atomic"

	"github.com/ooc/ooc/bitmap"
	"github.com/ooc/ooc/internal/engine/kernel"
	"github.com/ooc/ooc/internal/fault"
	"github.com/ooc/ooc/internal/paged"
	"github.com/ooc/ooc/internal/raw"
	"github.com/ooc/ooc/shards"
)

// What things cost, in edges of a sweep.
const (
	listEdgeCost    = 10
	listVertexCost  = 40
	sweepVertexCost = 3
	// rereadBytes is how many bytes of a column can be read back for the cost of one.
	rereadBytes = 4
	// missCost is for a random read of a page that is not in memory.
	missCost = 3000
)

// scatterIsWide reports whether a sweep would deliver the pending Scatter sooner than a push.
// Both ways give the same bits, so the choice may depend on memory.
func (e *syncEngine[V, M, A]) scatterIsWide() bool {
	phase := e.sender()
	if e.scattering.Count() == 0 || !phase.Merge.isSet() || phase.Scatter.Edges == Neighbors {
		return false
	}
	push := listEdgeCost*e.edgesOf(e.scattering, phase.Scatter.Edges) + listVertexCost*e.scattering.Count()
	return push > e.sweepCost(push, e.nextUnretired, phase.Scatter.Edges.reversed())
}

// gatherIsWide is the same choice for a Gather.
func (e *syncEngine[V, M, A]) gatherIsWide(direction Direction) bool {
	if direction == Neighbors {
		return false
	}
	edgeCost := int64(listEdgeCost)
	if int64(e.graph.Vertices)*int64(raw.Size[M]()) > int64(e.pool.Size()/2) {
		edgeCost = missCost
	}
	lists := edgeCost*e.edgesOf(e.current, direction) + listVertexCost*e.current.Count()
	return lists > e.sweepCost(lists, e.current.Next, direction)
}

// sweepCost stops counting once it passes enough.
func (e *syncEngine[V, M, A]) sweepCost(enough int64, next func(int) int, direction Direction) int64 {
	cost := sweepVertexCost * int64(e.graph.Vertices)
	group, fits := e.sweepGroupSize(e.Weights != 0)
	// Where the values do not fit, they are read again for each group and side.
	first, last := direction.sides(e.graph.Directed)
	rereading := int64(oneIf(!fits)*int(last-first+1)*raw.Size[M]()) * int64(e.graph.Vertices) / rereadBytes / int64(group)
	for shard := 0; cost < enough && next(shard) < e.graph.Layout.Count(); shard = next(shard) + 1 {
		cost += e.shardEdges(next(shard), direction) + rereading
	}
	return cost
}

func (e *syncEngine[V, M, A]) nextUnretired(shard int) int {
	for shard < e.graph.Layout.Count() && e.retired.CountIn(shard) == e.masters(shard) {
		shard++
	}
	return shard
}

func (d Direction) reversed() Direction {
	if d == In || d == Out {
		return In + Out - d
	}
	return d
}

// A sweep folds a column of values along edges into another, by streaming shards' blocks.
// A worker holds the accumulators of a group of shards, and slides a window over the values.
// If they all fit, there is one window, which is shared, and a group is one shard.
type sweep[V, M, A any] struct {
	*syncEngine[V, M, A]
	fold     *kernel.Fold[M]
	sides    []shards.Side
	from, to *paged.Column
	// senders and receivers are nil in a gather, where every value counts and every master gets one.
	senders, receivers *bitmap.Set

	tight   bool // the fold's declared loop is used
	weights *shards.Rule
	shared  *window[M]
}

type window[M any] struct {
	kernel.Window[M]
	// ambiguous says that a sender's value looks blank, so accumulators do not tell who was reached.
	ambiguous atomic.Bool
}

// A target is one shard of a group.
type target[M any] struct {
	shard        int
	accumulators []M
	marks        []uint64
	blocks       shards.Sweep
	tight        bool
}

func (e *syncEngine[V, M, A]) sweepGather(gather *Gather[V, M, A]) {
	first, last := gather.Edges.sides(e.graph.Directed)
	s := sweep[V, M, A]{syncEngine: e, fold: &gather.Fold.fold, sides: slices.Compact([]shards.Side{first, last}), from: e.mirrors, to: e.gathered}
	s.tight = s.fold.Declared != nil
	s.cover(e.current.Next)
}

func (e *syncEngine[V, M, A]) sweepScatter() {
	phase := e.sender()
	first, last := phase.Scatter.Edges.sides(e.graph.Directed)
	s := sweep[V, M, A]{
		syncEngine: e, fold: &phase.Merge.fold, sides: slices.Compact([]shards.Side{first.Opposite(), last.Opposite()}),
		from: e.outbox, to: e.inbox, senders: e.scattering, receivers: e.signalled,
	}
	s.tight = s.fold.Declared != nil && s.fold.Declared.Blanks
	s.cover(e.nextUnretired)
}

func windowRoom[M any](positions int) int {
	return raw.Room[M](positions) + raw.Room[uint64](wordsFor(uint32(positions)))
}

func targetRoom[M any](layout *shards.Layout, weighted bool) int {
	return windowRoom[M](layout.Span()) + shards.SweepBytes(weighted)
}

// overhang is the room that a declared loop needs after the last accumulators, and never touches.
func overhang[M any](layout *shards.Layout) int {
	return (shards.MaxMasters - layout.Span()) * min(raw.Size[M](), 8)
}

func leastSweepRoom[M any](layout *shards.Layout) int {
	return windowRoom[M](layout.Span()) + targetRoom[M](layout, true) + overhang[M](layout)
}

// sweepGroupSize returns how many shards a worker sweeps at once, and whether all the values fit in one window.
func (e *syncEngine[V, M, A]) sweepGroupSize(weighted bool) (group int, fits bool) {
	layout, workers := e.graph.Layout, len(e.workers)
	// No Cursor is in use, so all but a few frames can be had.
	room, each := e.pool.Size()-workers*spareEach/4-overhang[M](layout), targetRoom[M](layout, weighted)
	if windowRoom[M](int(e.graph.Vertices))+workers*each <= room {
		return 1, true
	}
	return min((room/workers-windowRoom[M](layout.Span()))/each, (e.own.count()+workers-1)/workers), false
}

// cover sweeps the shards that next picks.
func (s *sweep[V, M, A]) cover(next func(int) int) {
	if s.fold.Along != nil {
		s.weights = s.rule()
	}
	layout, vertices, workers := s.graph.Layout, int(s.graph.Vertices), len(s.workers)
	each, own, shared := targetRoom[M](layout, s.weights != nil), 0, windowRoom[M](vertices)
	group, fits := s.sweepGroupSize(s.weights != nil)
	if !fits {
		own, shared = windowRoom[M](layout.Span()), 0
	}
	space := s.lend(shared + workers*(own+group*each) + overhang[M](layout))
	if s.equipped = false; shared > 0 {
		s.shared = carveWindow[M](&space, vertices)
		var taken atomic.Int64
		s.parallel(workers, func(*worker[V, M, A]) {
			for shard := int(taken.Add(1)) - 1; shard < layout.Count(); shard = int(taken.Add(1)) - 1 {
				s.load(s.shared, shard)
			}
		})
	}
	s.forGroups(pass{next: next, work: int64(vertices), group: group}, func(w *worker[V, M, A], shards []int) {
		s.sweepGroup(w, shards, space[w.number*(own+group*each):])
	})
}

func carveWindow[M any](space *[]byte, positions int) *window[M] {
	return &window[M]{Window: kernel.Window[M]{Values: raw.Carve[M](space, positions), Senders: raw.Carve[uint64](space, wordsFor(uint32(positions)))}}
}

// load fills one shard's part of a window.
func (s *sweep[V, M, A]) load(into *window[M], shard int) {
	lo, hi := s.graph.Layout.Range(shard)
	values := into.Values[lo-into.First : hi-into.First]
	if s.senders == nil || s.senders.CountIn(shard) > 0 {
		_, err := s.from.ReadAt(raw.Bytes(values), int64(lo)*int64(raw.Size[M]()))
		fault.Throw(err)
	}
	if s.senders != nil {
		senders := denseSet(into.Senders).within(lo-into.First, hi-into.First)
		if s.senders.Words(shard, senders); s.tight && s.fold.Declared.Blank(values, senders) {
			into.ambiguous.Store(true)
		}
	}
}

func (s *sweep[V, M, A]) sweepGroup(w *worker[V, M, A], group []int, space []byte) {
	layout, targets := s.graph.Layout, make([]target[M], len(group))
	for i, shard := range group {
		// The accumulators' capacity runs on into whatever follows them: see overhang.
		if targets[i].accumulators = raw.View[M](space, s.masters(shard)); s.tight {
			targets[i].accumulators = raw.View[M](space, shards.MaxMasters)[:s.masters(shard)]
		}
		targets[i].shard, targets[i].marks = shard, carveWindow[M](&space, layout.Span()).Senders
		s.begin(&targets[i])
	}
	var own *window[M]
	if s.shared == nil {
		own = carveWindow[M](&space, layout.Span())
	}
	for _, side := range s.sides {
		buffers := space
		for i := range targets {
			targets[i].blocks = w.reader.Sweep(side, targets[i].shard, s.weights, &buffers)
		}
		if s.shared != nil {
			s.pour(w, s.shared, &targets[0])
			continue
		}
		for shard := range layout.Count() {
			own.First, own.Values = layout.Starts[shard], own.Values[:s.masters(shard)]
			own.ambiguous.Store(false)
			s.load(own, shard)
			for i := range targets {
				s.pour(w, own, &targets[i])
			}
		}
	}
	for i := range targets {
		s.end(&targets[i])
	}
}

func (s *sweep[V, M, A]) offset(shard int) int64 {
	return int64(s.graph.Layout.Starts[shard]) * int64(raw.Size[M]())
}

// begin starts a shard's accumulators: empty in a gather, and else from the messages it already has.
func (s *sweep[V, M, A]) begin(t *target[M]) {
	if t.tight = s.tight; s.receivers == nil {
		clear(t.marks)
		for i, empty := 0, s.fold.Empty; i < len(t.accumulators); i++ {
			t.accumulators[i] = empty
		}
		return
	}
	if s.receivers.Words(t.shard, t.marks); s.receivers.CountIn(t.shard) > 0 {
		_, err := s.to.ReadAt(raw.Bytes(t.accumulators), s.offset(t.shard))
		fault.Throw(err)
	}
	// A message that looks blank may not survive the blanks: a weighted sum would turn its -0 into 0.
	t.tight = s.tight && !s.fold.Declared.Blank(t.accumulators, t.marks)
}

// pour folds in a shard's edges that come from within the window.
func (s *sweep[V, M, A]) pour(w *worker[V, M, A], from *window[M], t *target[M]) {
	values := from.Window
	if s.senders == nil {
		values.Senders = nil
	}
	for block := &t.blocks.Block; t.blocks.More(); {
		if !t.tight {
			s.fold.Call(block, values, t.accumulators, t.marks, s.graph.Layout.Starts[t.shard], &w.vertex.position)
		} else {
			if s.senders != nil && (!s.fold.Declared.Tells || from.ambiguous.Load()) {
				kernel.MarkReached(block, values, t.marks)
			}
			s.fold.Declared.Sweep(block, values, t.accumulators)
		}
		if len(block.Masters) > 0 {
			return
		}
	}
}

func (s *sweep[V, M, A]) end(t *target[M]) {
	if s.receivers != nil {
		if t.tight && s.fold.Declared.Tells {
			s.fold.Declared.MarkFilled(t.accumulators, t.marks)
		}
		if s.receivers.AddWords(t.shard, t.marks); s.receivers.CountIn(t.shard) == 0 {
			return
		}
	}
	_, err := s.to.WriteAt(raw.Bytes(t.accumulators), s.offset(t.shard))
	fault.Throw(err)
}
