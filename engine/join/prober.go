package join

import (
	"math"

	"github.com/ooc/ooc/internal/raw"
	"github.com/ooc/ooc/shards"
)

// Triangles counts the triangles through a vertex, with direction and self-loops ignored.
type Triangles struct {
	Count uint64
	// Links is the edges among the vertex's neighbours: one for each triangle, or two if its far
	// side has an edge each way. An undirected edge goes both ways.
	Links uint64
}

// Add adds more to t.
func (t *Triangles) Add(more Triangles) { t.Count, t.Links = t.Count+more.Count, t.Links+more.Links }

// A tally is Triangles in one word, the Count in its low half. That is enough within one lower list.
type tally uint64

const (
	overOneWay tally = 1 | 1<<32
	overMutual tally = 1 | 2<<32
)

func (t tally) triangles() Triangles { return Triangles{uint64(uint32(t)), uint64(t >> 32)} }

// A member is an entry in the lower list of the vertex being probed.
type member struct {
	position uint32
	// next is the member before it in its bucket, or 0.
	next uint32
	// edge is what a triangle adds to the corner that faces the member's edge.
	edge, found tally
}

// buckets is few enough to stay in the cache, and gives each of the greatest hubs its own.
const buckets = 1 << 16

// TableBytes is the space that a Prober needs.
const TableBytes = 5 * buckets

// HeapBytes is about the most that a Prober and its Lists take from the Go heap.
func HeapBytes(graph *shards.Graph) int64 { return 64 * LongestList(graph) }

// LongestList bounds a lower list, unless repeated edges have misplaced its vertex: all of its d
// members have a degree of at least d/2.
func LongestList(graph *shards.Graph) int64 { return 2*int64(math.Sqrt(float64(graph.Edges))) + 16 }

// A Prober joins one vertex after another with a Block. It is for one goroutine.
type Prober struct {
	lists  *Lists
	credit func(position uint32, found Triangles)

	// members, from 1 on, is a hash table. occupied is 1 for each bucket that has a head.
	members    []member
	heads      *[buckets]uint32
	occupied   *[buckets]uint8
	candidates []uint32
}

// NewProber returns a Prober that hands what it finds to credit. It carves TableBytes from space.
func NewProber(lists *Lists, space *[]byte, credit func(position uint32, found Triangles)) *Prober {
	clear((*space)[:TableBytes])
	return &Prober{
		lists: lists, credit: credit, members: make([]member, 1),
		heads: (*[buckets]uint32)(raw.Carve[uint32](space, buckets)), occupied: (*[buckets]uint8)(raw.Carve[uint8](space, buckets)),
	}
}

// Probe credits all three corners of each triangle that ends at a vertex, and whose middle is in
// the block, from a position on.
func (p *Prober) Probe(block *Block, from, vertex uint32) {
	lists := p.lists
	if lists.read(vertex, min(vertex, block.Hi), false) < from || len(lists.sides[0])+len(lists.sides[1]) < 2 {
		return
	}
	lists.split()
	p.enter(lists.oneWay, overOneWay)
	p.enter(lists.mutual, overMutual)
	var own Triangles
	for i := 1; i < len(p.members); i++ {
		if middle := &p.members[i]; middle.position >= from {
			oneWay, mutual := block.lower(middle.position)
			singles, doubles := p.meet(middle, oneWay), p.meet(middle, mutual)
			own.Add(Triangles{singles + doubles, singles + 2*doubles})
		}
	}
	for _, m := range p.members[1:] {
		if p.heads[uint16(m.position)], p.occupied[uint16(m.position)] = 0, 0; m.found != 0 {
			p.credit(m.position, m.found.triangles())
		}
	}
	if p.members = p.members[:1]; own.Count > 0 {
		p.credit(vertex, own)
	}
}

func (p *Prober) enter(positions []uint32, edge tally) {
	for _, position := range positions {
		bucket := uint16(position)
		p.members = append(p.members, member{position: position, next: p.heads[bucket], edge: edge})
		p.heads[bucket], p.occupied[bucket] = uint32(len(p.members)-1), 1
	}
}

// meet tallies the triangles that a middle makes with part of its lower list, and counts them.
func (p *Prober) meet(middle *member, lower []uint32) uint64 {
	if len(lower) == 0 {
		return 0
	}
	if len(lower) > len(p.candidates) {
		p.candidates = make([]uint32, len(lower)*5/4)
	}
	members, heads, edge := p.members, p.heads, middle.edge
	var found tally
	for _, position := range sift(lower, p.occupied, p.candidates) {
		for at := heads[uint16(position)]; at != 0; at = members[at].next {
			if first := &members[at]; first.position == position {
				first.found += edge
				found += first.edge
				break
			}
		}
	}
	middle.found += found
	return found.triangles().Count
}

// sift keeps the positions whose buckets are occupied. Nearly all of the join's time is spent here,
// where a branch would be a coin toss.
//
//go:noinline
func sift(positions []uint32, occupied *[buckets]uint8, into []uint32) []uint32 {
	kept := 0
	for _, position := range positions {
		into[kept] = position
		kept += int(occupied[uint16(position)])
	}
	return into[:kept]
}
