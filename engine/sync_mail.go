package engine

import (
	"cmp"
	"encoding/binary"
	"errors"
	"fmt"
	"io"

	"github.com/ooc/ooc/bitmap"
	"github.com/ooc/ooc/internal/budget"
	"github.com/ooc/ooc/internal/extsort"
	"github.com/ooc/ooc/internal/fault"
	"github.com/ooc/ooc/internal/paged"
	"github.com/ooc/ooc/internal/raw"
	"github.com/ooc/ooc/shards"
)

// A mailLog holds messages by the shard that they are for. It lives in a column, so it spills and
// is checkpointed like any other. A message's key is its target's number in the shard, its lane,
// and its sender's position: in that order it is folded.
type mailLog[M any] struct {
	*extsort.Spill[M]
	column *paged.Column
}

type lane uint64

const (
	applyLane lane = iota
	// scatterLane is for Scatter.Func and for in-edges. The one after it is for out-edges.
	scatterLane
)

func keyOf(member uint32, lane lane, order uint32) uint64 {
	return uint64(member)<<48 | uint64(lane)<<32 | uint64(order)
}

func memberOf(key uint64) uint32 { return uint32(key >> 48) }

var errEnough = errors.New("no more batches are wanted")

func newMailLog[M any](pool *paged.Pool, name string, layout *shards.Layout) *mailLog[M] {
	column := pool.Column(name, 1)
	return &mailLog[M]{extsort.NewSpill[M](column, layout.Count()), column}
}

func (l *mailLog[M]) reset() {
	if l.End > paged.PageBytes { // a thin superstep's one page is cheaper to keep
		fault.Throw(l.column.Discard())
	}
	if l.End > 0 {
		l.Reset()
	}
}

// next returns the first shard from this one on that has mail, or the number of shards.
func (l *mailLog[M]) next(shard int) int {
	for shard < len(l.Buckets) && l.Buckets[shard].Count == 0 {
		shard++
	}
	return shard
}

func (l *mailLog[M]) writeState(to io.Writer) error {
	return cmp.Or(binary.Write(to, binary.LittleEndian, l.End), binary.Write(to, binary.LittleEndian, l.Buckets))
}

func (l *mailLog[M]) readState(from io.Reader) error {
	return cmp.Or(binary.Read(from, binary.LittleEndian, &l.End), binary.Read(from, binary.LittleEndian, l.Buckets))
}

// leastMailRoom and leastSortRoom are what a hand needs to write a log, and to read one.
func leastMailRoom[M any](layout *shards.Layout) int {
	return raw.Room[extsort.Record[M]](layout.Count() * max(4, 1024/raw.Size[extsort.Record[M]]()))
}

func leastSortRoom[M any]() int { return raw.Room[extsort.Record[M]](extsort.LeastSorter[M]()) }

// equip gives each hand its mail buffers, unless it has them. Every stage leaves them empty.
func (e *syncEngine[V, M, A]) equip() {
	if e.equipped {
		return
	}
	layout, size := e.graph.Layout, raw.Size[extsort.Record[M]]()
	share := e.spareRoom() / 2 / len(e.hands)
	writing := max(leastMailRoom[M](layout), min(share/3, layout.Count()*16*budget.KiB)) / size
	sorting := max(leastSortRoom[M](), min(share*2/3, 16*budget.MiB)) / size
	space := e.lend(len(e.hands) * (raw.Room[extsort.Record[M]](writing) + raw.Room[extsort.Record[M]](sorting)))
	for _, h := range e.hands {
		buffer := raw.Carve[extsort.Record[M]](&space, writing)
		h.writers = map[*mailLog[M]]*extsort.Writer[M]{e.arrived: e.arrived.Writer(buffer), e.sent: e.sent.Writer(buffer)}
		h.buffer, h.scratch = raw.Carve[extsort.Record[M]](&space, sorting), e.pool.Column(fmt.Sprint("scratch", h.number), 1)
		h.sorter = extsort.NewSorter(h.buffer, h.scratch)
	}
	e.equipped = true
}

// spareRoom returns the part of the pool that no Cursor can pin.
func (e *syncEngine[V, M, A]) spareRoom() int { return e.pool.Size() - int(e.shares.pinned) }

// sendingTo makes a pass one whose messages go to a log.
func (e *syncEngine[V, M, A]) sendingTo(log *mailLog[M], p pass) pass {
	e.equip()
	for _, h := range e.hands {
		h.writer = h.writers[log]
	}
	p.flush = func(worker int) { fault.Throw(e.hands[worker].writer.Flush()) }
	return p
}

// post is Vertex.Send.
func (h *hand[V, M, A]) post(to uint32, message M) {
	layout := h.run.graph.Layout
	shard := layout.Of(to)
	key := keyOf(to-layout.Starts[shard], h.lane, h.vertex.position)
	if sortKey := h.run.phase().SortKey; sortKey != nil {
		key = keyOf(to-layout.Starts[shard], 0, sortKey(message))
	}
	h.writer.Add(shard, extsort.Record[M]{Value: message, Key: key})
}

// push delivers a thin declared Scatter: each sender walks its lists, and logs a message for each edge.
func (e *syncEngine[V, M, A]) push() {
	if e.scattering.Count() == 0 {
		return
	}
	phase := e.sender()
	e.forShards(e.sendingTo(e.arrived, e.overEdges(e.scattering, phase.Scatter.Edges)), func(w *worker[V, M, A], shard int) {
		h, lo := e.hands[w.number], e.graph.Layout.Starts[shard]
		for _, member := range e.scattering.Members(shard, h.members) {
			w.vertex.position = lo + member
			h.push(phase, lo+member, *raw.First[M](h.outbox.Read(int(lo + member))))
		}
		fault.Throw(h.writer.Err())
	})
}

func (h *hand[V, M, A]) push(phase *Phase[V, M, A], sender uint32, value M) {
	layout, along, writer := h.run.graph.Layout, phase.Merge.fold.Along, h.writer
	edges := h.walker.open(sender, phase.Scatter.Edges)
	for edges.next() {
		order := keyOf(0, scatterLane+lane(edges.side), sender)
		if phase.SortKey != nil {
			order = keyOf(0, 0, phase.SortKey(value))
		}
		for i, to := range edges.neighbors {
			message, crosses := value, true
			if along != nil {
				message, crosses = along(value, edges.weights()[i])
			}
			if shard := layout.Of(to); crosses {
				writer.Add(shard, extsort.Record[M]{Value: message, Key: keyOf(to-layout.Starts[shard], 0, 0) | order})
			}
		}
	}
	h.walker.close()
}

// exchange hands each master the messages that were logged for it. It merges them into the inbox, or,
// if they are to arrive one by one, only notes who has any.
func (e *syncEngine[V, M, A]) exchange() {
	if e.arrived.End == 0 {
		return
	}
	merge := &e.sender().Merge
	e.equip()
	p := pass{next: e.arrived.next, work: e.arrived.End / int64(4*raw.Size[extsort.Record[M]]())}
	e.forShards(p, func(w *worker[V, M, A], shard int) {
		h, lo, bucket := e.hands[w.number], e.graph.Layout.Starts[shard], e.arrived.Buckets[shard]
		switch {
		case e.retired.CountIn(shard) == e.masters(shard):
		case merge.isSet() && !merge.fold.AnyOrder:
			for batch := range e.sorted(h, bucket) {
				h.merge(merge, lo, batch)
			}
		default:
			fault.Throw(e.arrived.Scan(bucket, h.buffer, func(batch []extsort.Record[M]) error {
				h.merge(merge, lo, batch)
				return nil
			}))
		}
		h.signalled.MoveTo(e.signalled, shard)
	})
	if merge.isSet() {
		e.arrived.reset()
	}
}

func (h *hand[V, M, A]) merge(merge *Fold[M], lo uint32, batch []extsort.Record[M]) {
	combine := merge.fold.Combine
	for i := range batch {
		member, message := memberOf(batch[i].Key), batch[i].Value
		first := !h.signalled.Has(member)
		if first {
			h.signalled.Mark(member)
		}
		if combine == nil {
			continue
		}
		h.vertex.position = lo + member
		inbox := raw.First[M](h.inbox.Write(int(lo + member)))
		if !first {
			message = combine(*inbox, message)
		}
		*inbox = message
	}
}

// edgesOf estimates the edges that the members of a set have in a direction. The vertices of a
// shard have much the same degree, so it is close.
func (e *syncEngine[V, M, A]) edgesOf(set *bitmap.Set, direction Direction) (edges int64) {
	for shard := set.Next(0); shard < e.graph.Layout.Count(); shard = set.Next(shard + 1) {
		edges += int64(float64(e.shardEdges(shard, direction)) * float64(set.CountIn(shard)) / float64(e.masters(shard)))
	}
	return edges
}

func (e *syncEngine[V, M, A]) shardEdges(shard int, direction Direction) (edges int64) {
	for side, last := direction.sides(e.graph.Directed); side <= last; side++ {
		edges += e.graph.ShardEdges(side, shard)
	}
	return edges
}

// overEdges returns the pass over the edges of a set's members.
func (e *syncEngine[V, M, A]) overEdges(set *bitmap.Set, direction Direction) pass {
	return pass{next: set.Next, work: set.Count() + e.edgesOf(set, direction)/8}
}
