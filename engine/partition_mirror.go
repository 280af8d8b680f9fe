package engine

import (
	"bytes"
	"iter"
	"slices"

	"github.com/ooc/ooc/bitmap"
	"github.com/ooc/ooc/internal/engine/kernel"
	"github.com/ooc/ooc/internal/extsort"
	"github.com/ooc/ooc/internal/paged"
	"github.com/ooc/ooc/internal/raw"
	"github.com/ooc/ooc/shards"
)

// A mirroredColumn is one that vertices read their neighbours' entries of.
type mirroredColumn struct {
	// published is a copy of the own entries as other partitions know them.
	live, published *paged.Column
	size            int
	// changed holds the vertices whose entries this round publishes.
	changed *bitmap.Set
}

func (p *partition[V, M, A]) mirroredColumns() (columns []*mirroredColumn) {
	add := func(live *paged.Column, name string, size int) {
		columns = append(columns, &mirroredColumn{live, p.pool.Column(name, size), size, p.newSet()})
	}
	if slices.ContainsFunc(p.phases, func(phase Phase[V, M, A]) bool { return phase.Gather.Edges != 0 }) {
		add(p.mirrors, "published mirrors", raw.Size[M]())
	}
	if slices.ContainsFunc(p.phases, func(phase Phase[V, M, A]) bool { return phase.Gather.Func != nil }) {
		add(p.values, "published values", raw.Size[V]())
	}
	return columns
}

// membered yields the shards in which a set has members.
func membered(set *bitmap.Set) iter.Seq[int] {
	return func(yield func(int) bool) {
		for shard := set.Next(0); shard < set.Shards() && yield(shard); shard = set.Next(shard + 1) {
		}
	}
}

// findChanges settles what to publish: everything after Init, and then what differs from before.
func (p *partition[V, M, A]) findChanges() {
	h := p.hands[0]
	for shard := p.own.first; p.superstep == 0 && shard < p.own.end; shard++ {
		p.ran.Fill(shard, p.masters(shard))
	}
	for _, column := range p.mirrored {
		live, published := column.live.Cursor(1), column.published.Cursor(1)
		column.changed.Clear()
		for shard := range membered(p.ran) {
			lo := p.graph.Layout.Starts[shard]
			for _, member := range p.ran.Members(shard, h.members) {
				now, before := live.Read(int(lo + member))[:column.size], published.Write(int(lo + member))[:column.size]
				if p.superstep == 0 || !bytes.Equal(now, before) {
					copy(before, now)
					h.wakes.Mark(member)
				}
			}
			h.wakes.MoveTo(column.changed, shard)
		}
		live.Release()
		published.Release()
	}
}

// mirroredSides returns the sides on which some phase takes values from neighbours.
func (p *partition[V, M, A]) mirroredSides() (sides []shards.Side) {
	add := func(direction Direction) {
		first, last := direction.sides(p.graph.Directed)
		sides = append(sides, first, last)
	}
	for _, phase := range p.phases {
		if phase.Gather.Func != nil {
			add(All)
		}
		if phase.Gather.Edges != 0 {
			add(phase.Gather.Edges)
		}
		if phase.canMirror() {
			add(phase.Scatter.Edges.reversed())
		}
	}
	slices.Sort(sides)
	return slices.Compact(sides)
}

// canMirror reports whether a receiver can deliver the phase's Scatter from its own blocks.
func (p *Phase[V, M, A]) canMirror() bool {
	edges := p.Scatter.Edges
	return edges != 0 && edges != Neighbors && p.Scatter.Func == nil && (p.Merge.isSet() || p.Merge.fold.Along == nil)
}

// findStrangers reads the own shards' blocks, to learn which vertices need no mirror here.
func (p *partition[V, M, A]) findStrangers() {
	sides, known, neighbors := p.mirroredSides(), p.newSet(), bitmapOf(p.graph.Vertices)
	space := make([]byte, shards.SweepBytes(false))
	for _, side := range sides {
		for shard := p.own.first; shard < p.own.end && p.ctx.Err() == nil; shard++ {
			eachEdge(p.workers[0].reader, side, shard, space, func(_ uint16, neighbor uint32) { neighbors.set(neighbor) })
		}
	}
	p.strangers = p.newSet()
	for shard := range p.graph.Layout.Count() {
		known.AddWords(shard, neighbors.within(p.graph.Layout.Range(shard)))
		p.strangers.Fill(shard, p.masters(shard))
		p.strangers.Subtract(shard, known)
		known.Drop(shard)
	}
}

func eachEdge(reader *shards.Reader, side shards.Side, shard int, space []byte, visit func(master uint16, neighbor uint32)) {
	for blocks := reader.Sweep(side, shard, nil, &space); blocks.More(); {
		kernel.EachEdge(&blocks.Block, visit)
	}
}

// pushIfThin turns the pending Scatter into mail, unless it is to go to the mirrors. Mail is folded
// before mirrored values are, so where the order matters every partition must do the same.
func (p *partition[V, M, A]) pushIfThin() {
	phase := p.sender()
	if p.scattering.Count() == 0 {
		return
	}
	ordered := phase.Merge.isSet() && !phase.Merge.fold.AnyOrder
	wide := listEdgeCost*p.edgesOf(p.scattering, phase.Scatter.Edges)*int64(len(p.ranges)) > p.graph.Ends()
	if !phase.canMirror() || !ordered && !wide {
		p.push()
		p.scattering.Clear()
	}
}

// pull arranges for the Scatter that went to the mirrors to be delivered: by a sweep if it merges,
// and else as the very mail that its senders would have pushed.
func (p *partition[V, M, A]) pull() {
	phase, layout := p.sender(), p.graph.Layout
	if p.saved.Sweeps = p.scattering.Count() > 0 && phase.Merge.isSet(); p.saved.Sweeps || p.scattering.Count() == 0 {
		return
	}
	senders := bitmapOf(p.graph.Vertices)
	for shard := range membered(p.scattering) {
		p.scattering.Words(shard, senders.within(layout.Range(shard)))
	}
	first, last := phase.Scatter.Edges.sides(p.graph.Directed)
	p.forShards(p.sendingTo(p.arrived, pass{next: p.nextUnretired, work: p.graph.Ends()}), func(w *worker[V, M, A], shard int) {
		h, space := p.hands[w.number], make([]byte, shards.SweepBytes(false))
		for side := first; side <= last; side++ {
			eachEdge(w.reader, side.Opposite(), shard, space, func(master uint16, sender uint32) {
				if !senders.has(sender) {
					return
				}
				value, key := *raw.First[M](h.outbox.Read(int(sender))), keyOf(uint32(master), scatterLane+lane(side), sender)
				if phase.SortKey != nil {
					key = keyOf(uint32(master), 0, phase.SortKey(value))
				}
				h.writer.Add(shard, extsort.Record[M]{Value: value, Key: key})
			})
		}
	})
}
