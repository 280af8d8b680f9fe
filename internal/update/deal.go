package update

import (
	"github.com/ooc/ooc/internal/budget"
	"github.com/ooc/ooc/internal/extsort"
	"github.com/ooc/ooc/internal/fault"
	"github.com/ooc/ooc/internal/ingest"
	"github.com/ooc/ooc/internal/ingest/scratch"
	"github.com/ooc/ooc/internal/raw"
	"github.com/ooc/ooc/shards"
)

// A payload is what a record carries beside its key: the start of a shards.Value, or nothing.
type payload interface{ sums | struct{} }

type sums struct {
	shards.Weight
	Rest float64
}

func payloadOf[P payload](value shards.Value) (p P) {
	copy(raw.BytesOf(&p), raw.BytesOf(&value))
	return p
}

func valueOf[P payload](p P) (value shards.Value) {
	copy(raw.BytesOf(&value), raw.BytesOf(&p))
	return value
}

// A step is one thing that happens to an edge. Steps are taken in this order.
type step uint64

const (
	// stepClear drops an edge at a position that its vertex leaves, and stepMove puts it where that goes.
	stepClear step = iota
	stepMove
	stepRemove
	stepAdd
)

// The key of a record is, from the top: the master within its shard (16 bits), the neighbour (32),
// the step (2), and how many rows give the edge (14). An edge of more rows takes several records.
const (
	rowBits  = 14
	mostRows = 1<<rowBits - 1
	tagBits  = 16
)

// bucketBytes is what a dealer buffers for each bucket, memory allowing.
const bucketBytes = 32 * budget.KiB

// A dealer gives changed edges to the buckets of their halves.
type dealer[P payload] struct {
	layout   *shards.Layout
	vertices uint32
	// firstOut is the first bucket of side Out.
	firstOut int
	spill    *extsort.Spill[P]
	writer   *extsort.Writer[P]
}

// newDealer adds to the spill of the state, which flush brings up to date.
func newDealer[P payload](u *updater, owner *scratch.Scope, layout *shards.Layout, memory int64) *dealer[P] {
	d := &dealer[P]{layout: layout, vertices: layout.Starts[layout.Count()]}
	if u.base.Directed {
		d.firstOut = layout.Count()
	}
	buckets, s := d.firstOut+layout.Count(), u.state
	if s.SpillFile == 0 {
		s.SpillFile, s.Spill = scratch.NewFile(), extsort.State{Buckets: make([]extsort.Bucket, buckets)}
	}
	d.spill = extsort.NewSpill[P](owner.Device(s.SpillFile), buckets)
	d.spill.End = s.Spill.End
	copy(d.spill.Buckets, s.Spill.Buckets)
	each := max(4, int(min(memory/int64(buckets), bucketBytes))/raw.Size[extsort.Record[P]]())
	d.writer = d.spill.Writer(scratch.Make[extsort.Record[P]](owner, each*buckets))
	return d
}

func (d *dealer[P]) deal(side shards.Side, master, neighbor uint32, what step, value shards.Value) {
	if master >= d.vertices {
		return // its list is gone
	}
	shard := d.layout.Of(master)
	key := (uint64(master-d.layout.Starts[shard])<<32|uint64(neighbor))<<tagBits | uint64(what)<<rowBits
	for rows := value.Extra + 1; rows > 0; rows -= min(rows, mostRows) {
		d.writer.Add(int(side)*d.firstOut+shard, extsort.Record[P]{Key: key | min(rows, mostRows), Value: payloadOf[P](value)})
		value.Sum, value.Rest = 0, 0
	}
}

func (d *dealer[P]) flush(u *updater) {
	fault.Throw(d.writer.Flush())
	u.state.Spill.End = d.spill.End
	copy(u.state.Spill.Buckets, d.spill.Buckets)
	delete(u.journal.synced, u.state.SpillFile)
}

func sidesOf(graph *shards.Graph) []shards.Side {
	if graph.Directed {
		return []shards.Side{shards.In, shards.Out}
	}
	return []shards.Side{shards.In}
}

// dealLeaving deals the edges of each vertex that leaves its position, whether it is erased or moved.
func dealLeaving[P payload](p *placer, layout *shards.Layout, memory int64) {
	owner := scratch.Scope{Dir: p.scratch}
	defer owner.Clear()
	d, list := newDealer[P](p.updater, &owner, layout, memory), &listCursor{graph: p.base, list: p.reader.NewList()}
	for _, side := range sidesOf(p.base) {
		leave := func(master uint32) {
			p.checkCancelled()
			for list.open(side, master); list.nextRun(noNeighbor); {
				list.each(func(neighbor uint32, value shards.Value) { d.leave(p, side, master, neighbor, value) })
			}
		}
		for position := range p.holes.all() {
			if position < p.info.Vertices {
				leave(position)
			}
		}
		for position := p.info.Vertices; position < p.base.Vertices; position++ {
			leave(position)
		}
	}
	d.flush(p.updater)
}

func (d *dealer[P]) leave(p *placer, side shards.Side, master, neighbor uint32, value shards.Value) {
	d.deal(side, master, neighbor, stepClear, shards.Value{})
	d.deal(side.Opposite(), neighbor, master, stepClear, shards.Value{})
	switch {
	case p.holes.has(master):
		// An edge between two erased vertices is met from both, and counted from one.
		if !p.holes.has(neighbor) || p.base.Directed && side == shards.In || !p.base.Directed && neighbor <= master {
			p.state.Repeats -= int64(value.Extra)
		}
	case !p.holes.has(neighbor):
		d.deal(side, p.moved(master), p.moved(neighbor), stepMove, value)
		if neighbor < d.vertices { // else it moves too, and its own list gives this entry
			d.deal(side.Opposite(), neighbor, p.moved(master), stepMove, value)
		}
	}
}

// dealStaged deals the edges to remove and those to add.
func dealStaged[P payload](u *updater) {
	for s := u.state; s.Dealt.Source <= added; s.Dealt = (dealt{Source: s.Dealt.Source + 1}) {
		if staged := u.staged[s.Dealt.Source]; s.Dealt.Source != erased && staged != nil {
			u.beginPhase(ingest.Progress{Phase: "dealing edges", Total: staged.Ends(), Unit: "edges"})
			for s.Dealt.From < staged.Vertices {
				dealWindow[P](u, staged)
			}
		}
	}
}

// dealWindow deals the edges whose neighbours lie in one window of the staged graph's positions.
// The map of those is in memory, and that of the masters is read in order.
func dealWindow[P payload](u *updater, staged *shards.Graph) {
	owner, at := scratch.Scope{Dir: u.scratch}, &u.state.Dealt
	defer owner.Clear()
	layout, file := shards.NewLayout(u.state.Placed.Starts), u.state.Placed.Maps[at.Source]
	memory := u.usable(readerBytes+4*budget.MiB) - readerBytes - 2*scratch.BufferBytes
	forBuckets := min(memory/4, int64(len(u.state.Spill.Buckets))*bucketBytes)
	// A window that an attempt with more memory began is finished in parts.
	size := uint32(min(int64(u.windowFor(staged, memory-forBuckets)), int64(staged.Vertices-at.From)))
	if at.To == at.From {
		at.To, at.Shard = at.From+size, 0
	}
	size = min(size, at.To-at.From)
	window, neighbors := scratch.Make[uint32](&owner, int(size)), owner.Open(file)
	for position := range at.From + size {
		mapped := neighbors.Uint32()
		if position >= at.From {
			window[position-at.From] = mapped
		}
	}
	reader, free := newReader(staged)
	defer free()
	w := windowDealer[P]{
		dealer: newDealer[P](u, &owner, layout, forBuckets), updater: u, step: stepRemove,
		list: listCursor{graph: staged, list: reader.NewList()}, first: at.From, window: window,
	}
	if at.Source == added {
		w.step = stepAdd
	}
	whole, masters := at.From+size == at.To, owner.Open(file)
	for range staged.Layout.Starts[at.Shard] {
		masters.Uint32()
	}
	for shard := at.Shard; shard < staged.Layout.Count(); shard++ {
		for master, end := staged.Layout.Range(shard); master < end; master++ {
			mapped := masters.Uint32()
			if reader.Degree(shards.In, master) > 0 {
				w.dealList(master, mapped)
			}
		}
		u.advance(staged.ShardEdges(shards.In, shard) * int64(size) / int64(staged.Vertices))
		if whole && u.isDue(u.round) {
			at.Shard = shard + 1
			w.flush(u)
			u.settle()
		}
	}
	at.From += size
	w.flush(u)
	u.settle()
}

type windowDealer[P payload] struct {
	*dealer[P]
	updater *updater
	step    step
	list    listCursor
	// window has the new positions of the staged ones from first on.
	first  uint32
	window []uint32
}

func (w *windowDealer[P]) dealList(staged, master uint32) {
	directed := w.list.graph.Directed
	w.list.open(shards.In, staged)
	for w.list.nextRun(w.first) {
	}
	for w.list.nextRun(w.first + uint32(len(w.window))) {
		w.list.each(func(stagedNeighbor uint32, value shards.Value) {
			neighbor := w.window[stagedNeighbor-w.first]
			if master == nowhere || neighbor == nowhere {
				if w.step == stepAdd && (directed || stagedNeighbor <= staged) {
					w.updater.state.UnlistedRows += int64(value.Extra) + 1
				}
				return
			}
			if w.step == stepRemove {
				value = shards.Value{}
			}
			w.deal(shards.In, master, neighbor, w.step, value)
			if directed { // else the neighbour's own list gives the other entry
				w.deal(shards.Out, neighbor, master, w.step, value)
			}
		})
	}
}
