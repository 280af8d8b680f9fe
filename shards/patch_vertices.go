package shards

import (
	"cmp"
	"slices"
	"sort"

	"github.com/ooc/ooc/internal/raw"
)

// A VertexPatch is all that updates have done to the Columns since those were written. Ranks stay
// dense, so each vertex that comes or goes shifts all after it. A vertex that got another position
// or label is removed and added. The patch is held in memory, so an update keeps it small.
type VertexPatch struct {
	// Stored is the number of vertices in the Columns.
	Stored uint32
	// Removed lists ranks in the Columns, in order.
	Removed []uint32
	// Added is in order of rank.
	Added []Vertex
}

// A Vertex is one that a VertexPatch adds.
type Vertex struct {
	Rank, Position uint32
	// Number is its id if that is an integer, and else Text is.
	Number      uint64
	Text, Label []byte
}

// VertexBytes is the memory that an open graph holds for an added Vertex, beside its strings.
const VertexBytes = 80

// Bytes returns the memory that an open graph holds for p, which may be nil.
func (p *VertexPatch) Bytes() (bytes int64) {
	if p == nil {
		return 0
	}
	for _, vertex := range p.Added {
		bytes += int64(VertexBytes + len(vertex.Text) + len(vertex.Label))
	}
	return bytes + 4*int64(len(p.Removed))
}

// PatchVertices returns the graph's VertexPatch after a further change. removed has ranks from
// before that change, and added those from after it. Both are in order.
func (g *Graph) PatchVertices(removed []uint32, added []Vertex) *VertexPatch {
	before := g.vertices
	if before == nil {
		before = newVertexIndex(&VertexPatch{Stored: g.Vertices})
	}
	next := &VertexPatch{Stored: before.Stored, Removed: slices.Clone(before.Removed), Added: slices.Clone(added)}
	var run shift
	for _, rank := range removed {
		if stored, ok := run.across(rank, before.ranks, before.Removed); ok {
			next.Removed = append(next.Removed, stored)
		}
	}
	run = shift{}
	addedRanks := ranksOf(added)
	for _, vertex := range before.Added {
		if rank, ok := run.across(vertex.Rank, removed, addedRanks); ok {
			vertex.Rank = rank
			next.Added = append(next.Added, vertex)
		}
	}
	slices.Sort(next.Removed)
	slices.SortFunc(next.Added, func(a, b Vertex) int { return cmp.Compare(a.Rank, b.Rank) })
	return next
}

func ranksOf(vertices []Vertex) []uint32 {
	ranks := make([]uint32, len(vertices))
	for i := range vertices {
		ranks[i] = vertices[i].Rank
	}
	return ranks
}

// A vertexIndex is an open VertexPatch.
type vertexIndex struct {
	*VertexPatch
	ranks []uint32
	// byPosition has position<<32|rank for each of Added, in order.
	byPosition []uint64
}

func newVertexIndex(p *VertexPatch) *vertexIndex {
	v := &vertexIndex{VertexPatch: p, ranks: ranksOf(p.Added), byPosition: make([]uint64, len(p.Added))}
	for i, vertex := range p.Added {
		v.byPosition[i] = uint64(vertex.Position)<<32 | uint64(vertex.Rank)
	}
	slices.Sort(v.byPosition)
	return v
}

// A shift is a run of count ranks from first on, which all move by the same offset, modulo 2^32.
// Ranks mostly come in order, so the last run spares most of them a search.
type shift struct{ first, count, offset uint32 }

// across maps a rank from one order to another, which lacks the ranks in lost and has those in
// gained, counted its own way. For a rank that is lost it returns false, with its index there.
func (s *shift) across(rank uint32, lost, gained []uint32) (uint32, bool) {
	if rank-s.first < s.count {
		return rank + s.offset, true
	}
	before, isLost := slices.BinarySearch(lost, rank)
	if isLost {
		return uint32(before), false
	}
	// common is its place among the vertices that both orders have.
	common := rank - uint32(before)
	inserted := sort.Search(len(gained), func(i int) bool { return gained[i]-uint32(i) > common })
	*s = shift{first: rank, count: MaxVertices - rank, offset: uint32(inserted - before)}
	if before < len(lost) {
		s.count = lost[before] - rank
	}
	if inserted < len(gained) {
		s.count = min(s.count, gained[inserted]-uint32(inserted)-common)
	}
	return rank + s.offset, true
}

// locate returns the rank that a vertex has in the Columns, or else the Vertex that a patch added.
func (r *Reader) locate(rank uint32) (uint32, *Vertex) {
	v := r.graph.vertices
	if v == nil {
		return rank, nil
	}
	return v.locate(&r.shift, rank)
}

func (v *vertexIndex) locate(recent *shift, rank uint32) (uint32, *Vertex) {
	index, stored := recent.across(rank, v.ranks, v.Removed)
	if stored {
		return index, nil
	}
	return 0, &v.Added[index]
}

// Numbers is Number for a rank and for some that follow it. They are valid until the Reader is next used.
func (r *Reader) Numbers(rank uint32) []uint64 {
	stored, added := r.locate(rank)
	if added != nil {
		return raw.View[uint64](raw.BytesOf(&added.Number), 1)
	}
	page := r.pins.Page(r.graph.ids.firstKey + uint64(stored/floatsPerPage))
	numbers := raw.View[uint64](page, len(page)/8)[stored%floatsPerPage:]
	if r.graph.vertices != nil {
		return numbers[:min(uint32(len(numbers)), r.shift.first+r.shift.count-rank)]
	}
	return numbers
}

// loadPatchedRanks makes a page of the graph's ranks from the stored one, which may be longer, shorter or absent.
func (r *Reader) loadPatchedRanks(number uint32, frame []byte) ([]byte, error) {
	g, first := r.graph, number*wordsPerPage
	if g.ranks.Refs[number] != 0 {
		if _, err := r.loadStored(&g.ranks, uint64(number), frame); err != nil {
			return nil, err
		}
	}
	ranks := raw.View[uint32](frame, int(min(wordsPerPage, g.Vertices-first)))
	g.vertices.patchRanks(first, ranks)
	return raw.Bytes(ranks), nil
}

func (v *vertexIndex) patchRanks(first uint32, ranks []uint32) {
	var run shift
	for i := range min(uint32(len(ranks)), max(v.Stored, first)-first) {
		ranks[i], _ = run.across(ranks[i], v.Removed, v.ranks) // one that was removed is overwritten below
	}
	start, _ := slices.BinarySearch(v.byPosition, uint64(first)<<32)
	for _, added := range v.byPosition[start:] {
		index := uint32(added>>32) - first
		if index >= uint32(len(ranks)) {
			return
		}
		ranks[index] = uint32(added)
	}
}
