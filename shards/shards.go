// Package shards is the part of a store that never changes: ids, edges and weights.
//
// A vertex has a rank, its place in id order, and a position, its place in the store. A shard is a
// range of positions, its masters. For each Side it holds their edges twice: as blocks in order of
// neighbour, which sweeps stream, and as adjacency pages in order of master, which are read through
// the cache. docs/architecture.md gives the bytes.
//
// A later version of a graph shares the tables of earlier ones, and lays patches over them. Nothing
// that reads a Graph can tell: positions and ranks are dense, and every order is the same.
//
// It may import storage, cache, packing, raw and fault.
package shards

import (
	"math/bits"
	"slices"
)

// A Side is one of the two ways to look at an edge. An undirected graph's sides are the same.
type Side int

// The sides.
const (
	// In holds the edges into each master.
	In Side = iota
	// Out holds the edges out of each master.
	Out
)

// Opposite returns the side from which the neighbour sees the same edge.
func (s Side) Opposite() Side { return 1 - s }

// A Weight sums up the weights that an edge was given. They differ only if it was repeated.
type Weight struct{ Least, Greatest, Sum float64 }

// A Rule picks one of a repeated edge's weights.
type Rule int

// The rules, in the order of Weight's fields.
const (
	Least Rule = iota
	Greatest
	Sum
)

const (
	// MaxVertices is the most that a graph may have.
	MaxVertices = 1<<32 - 1<<17
	// MaxMasters is the most vertices in a shard, so that 16 bits tell them apart.
	MaxMasters = 1 << 16

	// grain divides the start of every shard, so that no two share a word of a bitmap.
	grainBits = 6
	grain     = 1 << grainBits
	// shardEnds is the total degree at which a shard ends early: hubs are shared out by their edges.
	shardEnds = 4 << 20
	// leastShards keeps every core busy on a small graph.
	leastShards = 32
)

// A Layout divides positions into shards. It depends on the graph alone.
type Layout struct {
	// Starts holds the first position of each shard, and then the number of vertices.
	Starts []uint32

	// Shards from firstRegular on all have 1<<spanBits masters. early lists those before, by grain.
	spanBits     uint
	firstRegular int
	regularFrom  uint32
	early        []uint32
}

func spanBits(vertices uint32) uint {
	return uint(min(max(bits.Len32(vertices/leastShards)-1, grainBits), bits.Len(MaxMasters)-1))
}

// NewLayout returns the Layout that has the given Starts.
func NewLayout(starts []uint32) *Layout {
	l := &Layout{Starts: starts, spanBits: spanBits(starts[len(starts)-1]), firstRegular: len(starts) - 2}
	for l.firstRegular > 0 && starts[l.firstRegular]-starts[l.firstRegular-1] == 1<<l.spanBits {
		l.firstRegular--
	}
	l.regularFrom = starts[l.firstRegular]
	l.early = make([]uint32, l.regularFrom/grain)
	for shard := range l.firstRegular {
		for at := starts[shard]; at < starts[shard+1]; at += grain {
			l.early[at/grain] = uint32(shard)
		}
	}
	return l
}

// Resized returns the Layout with the same shards for another number of vertices: it adds some at
// the end or drops some, and the last may change its length. It is nil if that number has another Span.
func (l *Layout) Resized(vertices uint32) *Layout {
	if spanBits(vertices) != l.spanBits {
		return nil
	}
	kept, _ := slices.BinarySearch(l.Starts[:l.Count()], vertices)
	starts, span := slices.Clone(l.Starts[:kept]), uint32(l.Span())
	for next := starts[kept-1]/span*span + span; next < vertices; next += span {
		starts = append(starts, next)
	}
	return NewLayout(append(starts, vertices))
}

// Count returns the number of shards.
func (l *Layout) Count() int { return len(l.Starts) - 1 }

// Span bounds the number of masters in a shard.
func (l *Layout) Span() int { return 1 << l.spanBits }

// Range returns a shard's first position, and the one after its last.
func (l *Layout) Range(shard int) (lo, hi uint32) { return l.Starts[shard], l.Starts[shard+1] }

// Of returns the shard of a position.
func (l *Layout) Of(position uint32) int {
	if position < l.regularFrom {
		return int(l.early[position/grain])
	}
	return l.firstRegular + int((position-l.regularFrom)>>(l.spanBits&31))
}

// A Cutter makes a Layout from the degrees of the vertices.
type Cutter struct {
	starts     []uint32
	span, next uint32
	ends       uint64
}

// NewCutter returns a Cutter for a graph of at least one vertex.
func NewCutter(vertices uint32) *Cutter {
	return &Cutter{starts: []uint32{0}, span: 1 << spanBits(vertices)}
}

// Add takes the next position's degree: in and out together, repeats included.
func (c *Cutter) Add(degree uint64) {
	if c.next > 0 && (c.next%c.span == 0 || c.next%grain == 0 && c.ends >= shardEnds) {
		c.starts, c.ends = append(c.starts, c.next), 0
	}
	c.next++
	c.ends += degree
}

// Layout returns the result, once every position is added.
func (c *Cutter) Layout() *Layout { return NewLayout(append(c.starts, c.next)) }
