package shards

import "math/bits"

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
