package shards

import (
	"github.com/ooc/ooc/internal/packing"
	"github.com/ooc/ooc/internal/raw"
	"github.com/ooc/ooc/storage"
)

const (
	// splicedEdges is the most edges that a splicer gives at a time.
	splicedEdges  = 2 * GroupEdges
	editPageBytes = 64 + pageEdits*(32+16+opBits)/8 + storage.Envelope
)

func spliceBytes(weighted bool) int {
	bytes := raw.Room[byte](editPageBytes) + raw.Room[uint64](pageEdits) + raw.Room[uint16](splicedEdges) + raw.Room[uint32](splicedEdges)
	if weighted {
		bytes += raw.Room[float64](pageEdits) + raw.Room[float64](splicedEdges)
	}
	return bytes
}

// A splicer merges a patch's edits into the stored blocks of its half, as they are swept. Each edit
// takes its place in order of neighbour, so a master gets its edges in the order of its list.
type splicer struct {
	stored Sweep
	// pages are those of edits from next on. words is what is left of the one before.
	pages   Blocks
	next    int
	words   []uint64
	weights []float64

	page, wordRoom []byte
	weightRoom     []float64
	// These hold the merged edges.
	outMasters   *[splicedEdges]uint16
	outNeighbors *[splicedEdges]uint32
	outWeights   []float64
}

func newSplicer(stored Sweep, pages Blocks, space *[]byte) *splicer {
	s := &splicer{stored: stored, pages: pages, page: raw.Carve[byte](space, editPageBytes), wordRoom: raw.Carve[byte](space, 8*pageEdits)}
	s.outMasters = (*[splicedEdges]uint16)(raw.Carve[uint16](space, splicedEdges))
	s.outNeighbors = (*[splicedEdges]uint32)(raw.Carve[uint32](space, splicedEdges))
	if stored.weights != nil {
		s.weightRoom, s.outWeights = raw.Carve[float64](space, pageEdits), raw.Carve[float64](space, splicedEdges)
	}
	return s
}

// nextWord returns the next edit, or noEdit.
func (s *splicer) nextWord() uint64 {
	if len(s.words) == 0 && s.next < len(s.pages.Edges) {
		s.readPage()
	}
	if len(s.words) == 0 {
		return noEdit
	}
	return s.words[0]
}

func (s *splicer) readPage() {
	page := s.stored.read(s.pages.Edges[s.next], s.page)
	s.words = raw.View[uint64](s.wordRoom, int(little.Uint32(page)))
	packing.Unpack(packing.Open(page[4:]), 0, s.words)
	if s.weightRoom != nil {
		s.weights = readWeights(s.stored.read(s.pages.Weights[s.next], s.stored.reader.stored), s.stored.rule, 0, s.weightRoom)
	}
	s.next++
}

// fill gives an empty Block the next edges, and reports whether there are any.
func (s *splicer) fill(out *Block) bool {
	stored := &s.stored
	for {
		word, more := s.nextWord(), stored.More()
		switch {
		case !more && word == noEdit:
			return false
		case more && s.isUntouched(word):
			stored.moveTo(out) // still packed
			return true
		}
		if count := s.splice(!more); count > 0 {
			out.Masters, out.Neighbors = s.outMasters[:count], s.outNeighbors[:count]
			if s.outWeights != nil {
				out.Weights = s.outWeights[:count]
			}
			return true
		}
	}
}

// isUntouched reports whether the next edit is known to come after the stored block.
func (s *splicer) isUntouched(word uint64) bool {
	firsts, next := s.stored.blocks.First, s.stored.next
	return word == noEdit || next < len(firsts) && uint32(word>>(16+opBits)) > firsts[next]
}

// splice merges the next group of stored edges with the edits among them, until either runs out or
// the output is full, and returns how many edges that made. ended says that no stored edge is left.
func (s *splicer) splice(ended bool) (count int) {
	s.stored.Unpack()
	masters, neighbors := s.stored.Masters, s.stored.Neighbors[:len(s.stored.Masters)]
	outMasters, outNeighbors := s.outMasters, s.outNeighbors
	words := s.words[:min(len(s.words), splicedEdges-GroupEdges)]
	at, used := 0, 0
	for ; used < len(words); used++ {
		word, from := words[used], at
		neighbor, master := uint32(word>>(16+opBits)), uint16(word>>opBits)
		for ; at < len(masters) && neighbors[at] < neighbor; at++ {
			outMasters[count%splicedEdges], outNeighbors[count%splicedEdges] = masters[at], neighbors[at]
			count++
		}
		for ; at < len(masters) && neighbors[at] == neighbor && masters[at] < master; at++ {
			outMasters[count%splicedEdges], outNeighbors[count%splicedEdges] = masters[at], neighbor
			count++
		}
		if s.outWeights != nil {
			copy(s.outWeights[count-(at-from):], s.stored.Weights[from:at])
		}
		if at == len(masters) && !ended {
			break // the edit may belong among the next group
		}
		if Op(word&opMask) != Insert {
			at++
		}
		if Op(word&opMask) != Delete {
			outMasters[count], outNeighbors[count] = master, neighbor
			if s.outWeights != nil {
				s.outWeights[count] = s.weights[used]
			}
			count++
		}
	}
	s.stored.Consume(at)
	s.words = s.words[used:]
	if s.outWeights != nil {
		s.weights = s.weights[used:]
	}
	return count
}
