package derive

import (
	"math"
	"slices"

	"github.com/ooc/ooc/bitmap"
	"github.com/ooc/ooc/internal/extsort"
	"github.com/ooc/ooc/shards"
	"github.com/ooc/ooc/storage"
)

// A halfCopier writes the halves of a child that has the parent's order. It filters the parent's lists
// into the child's, and sorts the same edges by neighbour for the blocks.
type halfCopier[W struct{} | shards.Weight] struct {
	*deriving
	positions numbering
	layout    *shards.Layout
	parent    *parentReader
	lists     *shards.ListWriter
	repeats   *shards.RepeatWriter
	blocks    *shards.BlockWriter
	// byNeighbor has the keys neighbour<<32|master.
	byNeighbor *extsort.Collector[W]

	// targets has the child's position for each neighbour of a piece, or Dropped.
	targets []uint32
	edges   []uint64
	weights []W
	// written counts the edges in the half's lists.
	written int64
}

func newHalfCopier[W struct{} | shards.Weight](d *deriving, positions numbering, layout *shards.Layout, tables *storage.Writer, memory int64) *halfCopier[W] {
	c := &halfCopier[W]{
		deriving: d, positions: positions, layout: layout, parent: d.openParent(),
		lists: shards.NewListWriter(tables, d.Graph.Weighted), repeats: shards.NewRepeatWriter(tables), blocks: shards.NewBlockWriter(tables),
		targets: make([]uint32, pieceEdges), edges: make([]uint64, pieceEdges), weights: make([]W, pieceEdges),
	}
	c.byNeighbor = newCollector[W](d, memory-readerBytes, d.Graph.Ends())
	c.byNeighbor.InOrder = math.MaxUint32
	return c
}

// Close implements ingest.HalfSource.
func (c *halfCopier[W]) Close() {
	c.byNeighbor.Close()
	c.parent.close()
}

// Write implements ingest.HalfSource.
func (c *halfCopier[W]) Write(side shards.Side, shard int) (half shards.Half) {
	lo, hi := c.layout.Range(shard)
	c.written = 0
	c.lists.Begin(lo, hi)
	c.positions.each(lo, hi, func(master, child uint32) {
		for c.parent.list.Open(side, master); c.parent.list.Next(); {
			c.copyPiece(c.parent.list, child)
		}
	})
	half.Lists, half.Repeats = must(c.lists.Finish()), must(c.repeats.Finish())

	c.blocks.Begin(lo)
	for batch := range c.byNeighbor.Drain() {
		for some := range slices.Chunk(batch, batchEdges) {
			for i, record := range some {
				c.edges[i], c.weights[i] = record.Key, record.Value
			}
			c.blocks.Add(c.edges[:len(some)], c.firstWeights(len(some)))
		}
	}
	half.Blocks = must(c.blocks.Finish())
	return half
}

// firstWeights returns nil if the graph has none.
func (c *halfCopier[W]) firstWeights(count int) []shards.Weight {
	if weights, weighted := any(&c.weights).(*[]shards.Weight); weighted {
		return (*weights)[:count]
	}
	return nil
}

func (c *halfCopier[W]) copyPiece(list *shards.List, master uint32) {
	positions, targets := c.positions, c.targets[:len(list.Neighbors)]
	for i, neighbor := range list.Neighbors {
		targets[i] = positions.of(neighbor)
	}
	c.dropLight(list, targets)
	if c.Graph.Weighted {
		c.readWeights(list, c.firstWeights(len(targets)))
	}
	if c.keepsRepeats() {
		c.copyRepeats(list.Repeats(), targets)
	}
	edges, weights, count := c.edges, c.weights, 0
	for i, target := range targets {
		edges[count], weights[count] = uint64(master)<<32|uint64(target), weights[i]
		count += bitmap.Bit(target != Dropped)
	}
	c.lists.Add(edges[:count], c.firstWeights(count))
	c.written += int64(count)
	for i, edge := range edges[:count] {
		c.byNeighbor.Add(extsort.Record[W]{Key: edge<<32 | edge>>32, Value: weights[i]})
	}
}

// readWeights gives each edge of the piece its three weights, or thrice the one that is picked.
func (d *deriving) readWeights(list *shards.List, into []shards.Weight) {
	if !d.keepsRepeats() {
		for i, weight := range list.Weights(d.Rule) {
			into[i] = shards.Weight{Least: weight, Greatest: weight, Sum: weight}
		}
		return
	}
	for i, least := range list.Weights(shards.Least) {
		into[i].Least = least
	}
	for i, greatest := range list.Weights(shards.Greatest) {
		into[i].Greatest = greatest
	}
	for i, sum := range list.Weights(shards.Sum) {
		into[i].Sum = sum
	}
}

// dropLight drops the targets, which are for the start of the piece, whose edges weigh too little.
func (d *deriving) dropLight(list *shards.List, targets []uint32) {
	if d.MinWeight == nil {
		return
	}
	for i, weight := range list.Weights(d.Rule)[:len(targets)] {
		if weight < *d.MinWeight {
			targets[i] = Dropped
		}
	}
}

func (c *halfCopier[W]) copyRepeats(repeats []shards.Repeat, targets []uint32) {
	passed, edge := 0, c.written
	for _, repeat := range repeats {
		for ; passed < int(repeat.Edge); passed++ {
			edge += int64(bitmap.Bit(targets[passed] != Dropped))
		}
		if targets[passed] != Dropped {
			repeat.Edge = edge
			c.repeats.Add(repeat)
		}
	}
}
