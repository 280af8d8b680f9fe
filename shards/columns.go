package shards

import (
	"math"

	"github.com/ooc/ooc/internal/packing"
	"github.com/ooc/ooc/internal/raw"
)

// NoNeighbor is the first neighbour of a vertex whose list is empty.
const NoNeighbor = math.MaxUint32

// appendFirstNeighbors appends a page of first neighbours, which it overwrites. They are packed as
// one more than they are, so that NoNeighbor is 0 and widens nothing. The base takes that off again.
func appendFirstNeighbors(out []byte, neighbors []uint32) []byte {
	for i := range neighbors {
		neighbors[i]++
	}
	out = little.AppendUint32(out, uint32(len(neighbors)))
	at := len(out)
	out = packing.AppendIntegers(out, neighbors)
	*raw.First[uint64](out[at:])--
	return out
}

// FirstNeighbors returns the neighbour of least position, or NoNeighbor, of the vertex at a position
// and of some that follow it in its shard. They are valid until the Reader is next used.
func (r *Reader) FirstNeighbors(s Side, position uint32) []uint32 {
	page := &r.firstNeighbors[s]
	if !r.isRecent(page, position) {
		side, shard := r.graph.sides[s], r.graph.Layout.Of(position)
		half := &side.halves[shard]
		if !half.hasFirstNeighbors {
			return r.listFirstNeighbors(s, position, r.graph.Layout.Starts[shard+1])
		}
		r.remember(page, side.firstNeighbors.firstKey+half.firstNeighborPage, r.graph.Layout.Starts[shard], position)
	}
	return page.words[position-page.first:]
}

// listedNeighbors holds first neighbours that were read from the lists.
type listedNeighbors struct {
	list  *List
	side  Side
	first uint32
	words []uint32
}

// listFirstNeighbors is FirstNeighbors for a half that lacks the column, as all do in format 1.
func (r *Reader) listFirstNeighbors(s Side, position, end uint32) []uint32 {
	listed := &r.listed
	if listed.side == s && position-listed.first < uint32(len(listed.words)) {
		return listed.words[position-listed.first:]
	}
	if listed.list == nil {
		listed.list = r.NewList()
	}
	*listed = listedNeighbors{listed.list, s, position, listed.words[:0]}
	for master := position; master < min(end, position+grain); master++ {
		first := uint32(NoNeighbor)
		listed.list.Open(s, master)
		if listed.list.Next() {
			first = listed.list.Neighbors[0]
		}
		listed.words = append(listed.words, first)
	}
	return listed.words
}

// AppendDegrees appends the lengths of the lists of count vertices, from a position on.
func (r *Reader) AppendDegrees(out []uint32, s Side, position uint32, count int) []uint32 {
	for count > 0 {
		r.Degree(s, position) // makes its page the recent one
		out, position, count = r.degrees[s].take(out, position, count)
	}
	return out
}

// AppendRanks appends the ranks of count vertices, from a position on.
func (r *Reader) AppendRanks(out []uint32, position uint32, count int) []uint32 {
	for count > 0 {
		r.Rank(position) // makes its page the recent one
		out, position, count = r.ranks.take(out, position, count)
	}
	return out
}

// take appends up to count words from a position on, and returns the position and count that are left.
func (p *recentWords) take(out []uint32, position uint32, count int) ([]uint32, uint32, int) {
	words := p.words[position-p.first:]
	words = words[:min(len(words), count)]
	return append(out, words...), position + uint32(len(words)), count - len(words)
}
