package join

import (
	"math"
	"math/bits"
	"slices"

	"github.com/ooc/ooc/internal/engine/program"
	"github.com/ooc/ooc/internal/raw"
	"github.com/ooc/ooc/shards"
)

// A tally is Triangles in one word, the Count in its low half. That is enough within one block.
type tally uint64

const (
	overOneWay tally = 1 | 1<<32
	overMutual tally = 1 | 2<<32
)

func (t tally) triangles() program.Triangles {
	return program.Triangles{Count: uint64(uint32(t)), Links: uint64(t >> 32)}
}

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

// tableBytes is the space that a prober needs.
const tableBytes = 5 * buckets

// heapBytes is about the most that a prober and its lowerLists take from the Go heap.
func heapBytes(graph *shards.Graph) int64 { return 64 * longestList(graph) }

// longestList bounds a lower list, unless repeated edges have misplaced its vertex: all of its d
// members have a degree of at least d/2.
func longestList(graph *shards.Graph) int64 { return 2*int64(math.Sqrt(float64(graph.Edges))) + 16 }

// A prober joins one vertex after another with a block. It is for one goroutine.
type prober struct {
	lists  *lowerLists
	credit func(position uint32, found program.Triangles)

	// members, from 1 on, is a hash table. occupied is 1 for each bucket that has a head.
	members  []member
	heads    *[buckets]uint32
	occupied *[buckets]uint8
	// fetched keeps the compiler from dropping block.fetch.
	fetched uint32
}

// newProber returns a prober that passes what it finds to credit. It carves tableBytes from space.
func newProber(lists *lowerLists, space *[]byte, credit func(position uint32, found program.Triangles)) *prober {
	clear((*space)[:tableBytes])
	return &prober{
		lists: lists, credit: credit, members: make([]member, 1),
		heads: (*[buckets]uint32)(raw.Carve[uint32](space, buckets)), occupied: (*[buckets]uint8)(raw.Carve[uint8](space, buckets)),
	}
}

// Probe credits all three corners of each triangle that has a vertex as its middle, and that ends in
// the block, from a position on.
func (p *prober) Probe(block *block, from, middle uint32) {
	lists := p.lists
	from = max(from, middle+1)
	if !lists.reaches(middle, from, block.Hi) || lists.read(middle) == 0 {
		return
	}
	p.enter(lists.oneWay, overOneWay)
	p.enter(lists.mutual, overMutual)
	var own program.Triangles
	for side := range lists.sides {
		lists.between(side, middle, from, block.Hi, func(lasts []uint32) {
			for batch := range slices.Chunk(lasts, 32) {
				p.fetched += block.fetch(batch)
				for _, last := range batch {
					own.Add(p.close(block, shards.Side(side), middle, last))
				}
			}
		})
	}
	for _, m := range p.members[1:] {
		p.heads[uint16(m.position)], p.occupied[uint16(m.position)] = 0, 0
		if m.found != 0 {
			p.credit(m.position, m.found.triangles())
		}
	}
	p.members = p.members[:1]
	if own.Count > 0 {
		p.credit(middle, own)
	}
}

// close finds the triangles on one edge. It credits the last vertex, and returns the middle's share.
func (p *prober) close(block *block, side shards.Side, middle, last uint32) program.Triangles {
	oneWay, mutual := block.lower(last)
	edge := overMutual
	if len(p.lists.sides) > 1 {
		if _, isMutual := slices.BinarySearch(mutual, middle); !isMutual {
			edge = overOneWay
		} else if side == shards.Out {
			return program.Triangles{} // side In has it too
		}
	}
	singles, doubles := p.meet(oneWay, middle, edge), p.meet(mutual, middle, edge)
	found := (singles + doubles).triangles()
	if found.Count > 0 {
		p.credit(last, found)
	}
	return program.Triangles{Count: found.Count, Links: found.Count + doubles.triangles().Count}
}

func (p *prober) enter(positions []uint32, edge tally) {
	for _, position := range positions {
		bucket := uint16(position)
		p.members = append(p.members, member{position: position, next: p.heads[bucket], edge: edge})
		p.heads[bucket], p.occupied[bucket] = uint32(len(p.members)-1), 1
	}
}

// meet tallies the members that are in part of a last vertex's list, and returns that vertex's share.
func (p *prober) meet(lower []uint32, middle uint32, edge tally) (found tally) {
	members, heads := p.members, p.heads
	for len(lower) > 0 && lower[0] < middle {
		batch := lower[:min(64, len(lower))]
		for hits := sift(batch, middle, p.occupied); hits != 0; hits &= hits - 1 {
			position := batch[bits.TrailingZeros64(hits)]
			for at := heads[uint16(position)]; at != 0; at = members[at].next {
				if first := &members[at]; first.position == position {
					first.found += edge
					found += first.edge
					break
				}
			}
		}
		lower = lower[len(batch):]
	}
	return found
}

// sift returns a bit for each position whose bucket is occupied, though it may stop at a limit.
// It has no branch on what it finds, which could not be predicted.
func sift(batch []uint32, limit uint32, occupied *[buckets]uint8) (hits uint64) {
	bit := func(position uint32) uint64 { return uint64(occupied[uint16(position)]) }
	shift := uint(0)
	for ; len(batch) >= 8; batch, shift = batch[8:], shift+8 {
		low := bit(batch[0]) + 2*bit(batch[1]) + 4*(bit(batch[2])+2*bit(batch[3]))
		high := bit(batch[4]) + 2*bit(batch[5]) + 4*(bit(batch[6])+2*bit(batch[7]))
		hits |= (low | high<<4) << (shift & 63)
		if batch[7] >= limit {
			return hits
		}
	}
	for i, position := range batch {
		hits |= bit(position) << ((shift + uint(i)) & 63)
	}
	return hits
}
