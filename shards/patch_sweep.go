package shards

import (
	"cmp"
	"slices"

	"github.com/ooc/ooc/internal/packing"
	"github.com/ooc/ooc/internal/raw"
	"github.com/ooc/ooc/storage"
)

const (
	// storedGroupEdges is the most that a group is written with. It leaves room for a patch's inserts,
	// since each further group costs every sweep a mispredicted branch.
	storedGroupEdges = GroupEdges - 16
	// A splicer stops adding to a Block once that has splicedEdges, so it has at most mostSplicedEdges.
	splicedEdges     = 4 * GroupEdges
	mostSplicedEdges = splicedEdges + GroupEdges + 1
	splicedBytes     = mostSplicedEdges * (groupHeaderBytes + 6)
	editPageBytes    = 64 + pageEdits*(32+16+opBits)/8 + storage.Envelope
	// pendingEdges is the most that a groupWriter holds: a full group, and then the rest of a stored one.
	pendingEdges = 2 * GroupEdges
)

func spliceBytes(weighted bool) int {
	bytes := raw.Room[byte](editPageBytes) + raw.Room[uint64](pageEdits) + raw.Room[byte](splicedBytes) +
		raw.Room[uint16](pendingEdges) + raw.Room[uint32](pendingEdges)
	if weighted {
		bytes += raw.Room[float64](pageEdits) + raw.Room[float64](mostSplicedEdges)
	}
	return bytes
}

// A splicer merges a patch's edits into the stored blocks of its half, as they are swept. Each edit
// takes its place in order of neighbour, so a master gets its edges in the order of its list.
//
// Unpacking the edges would cost as much again as folding them, so those between two edits are copied
// as they are packed. A sweep without weights leaves the result in its Kept, if it has one.
type splicer struct {
	stored Sweep
	group  storedGroup
	out    groupWriter
	// edges counts those that the Block being filled has been given.
	edges int

	// used counts the edits that have been merged. If hasPage, words and weights are those of the next one's page.
	pages   Blocks
	used    int
	hasPage bool
	words   []uint64
	weights []float64

	page, room []byte
	outWeights []float64

	// kept may be nil. replayed counts its blocks that have been given out.
	kept     *keptSplice
	replayed int
	// keeping says that out writes in kept's memory, where the present block began at keptStart.
	keeping      bool
	keptStart    int
	keptPrevious uint32
}

// A keptSplice is what a splicer made of a half's first stored blocks and edits.
type keptSplice struct {
	memory        []byte
	blocks        []keptBlock
	stored, edits int
}

type keptBlock struct {
	groups   []byte
	previous uint32
}

// KeepOrder returns the shards from first up to end, in the order in which they gain most from a Kept.
// Those with the most edits for their size come first, since one that is kept is spliced only once.
func (g *Graph) KeepOrder(s Side, first, end int) (order []int) {
	density := func(shard int) float64 {
		half := &g.sides[s].halves[shard]
		return float64(len(half.patchBlocks().Edges)) / float64(len(half.Edges)+1)
	}
	for shard := first; shard < end; shard++ {
		order = append(order, shard)
	}
	slices.SortStableFunc(order, func(a, b int) int { return cmp.Compare(density(b), density(a)) })
	return order
}

func newSplicer(stored Sweep, pages Blocks, space *[]byte) *splicer {
	s := &splicer{stored: stored, pages: pages}
	s.page, s.room = raw.Carve[byte](space, editPageBytes), raw.Carve[byte](space, splicedBytes)
	s.words = raw.Carve[uint64](space, pageEdits)
	s.out.masters, s.out.gaps = raw.Carve[uint16](space, pendingEdges), raw.Carve[byte](space, 4*pendingEdges)
	if stored.weights != nil {
		s.weights, s.outWeights = raw.Carve[float64](space, pageEdits), raw.Carve[float64](space, mostSplicedEdges)
	}
	return s
}

// keep comes before the first fill. A Kept serves one kind of sweep: whichever uses it first.
func (s *splicer) keep(kept *Kept) {
	if kept == nil || s.outWeights != nil || len(kept.values) > 0 {
		s.stored.kept = kept
		return
	}
	if kept.spliced == nil {
		kept.spliced = &keptSplice{memory: kept.free[:0:len(kept.free)]}
		kept.free = nil
	}
	s.kept, s.keeping = kept.spliced, true
	s.stored.next, s.used = s.kept.stored, s.kept.edits
	s.out.bytes = s.kept.memory
}

// readEdits reads the page of the next edit. Past the last edit comes noEdit.
func (s *splicer) readEdits() {
	s.hasPage = true
	count := 0
	if number := s.used / pageEdits; number < len(s.pages.Edges) {
		page := s.stored.read(s.pages.Edges[number], s.page)
		count = int(little.Uint32(page))
		packing.Unpack(packing.Open(page[4:]), 0, s.words[:count])
		if s.weights != nil {
			readWeights(s.stored.read(s.pages.Weights[number], s.stored.reader.stored), s.stored.rule, 0, s.weights)
		}
	}
	if count < pageEdits {
		s.words[count] = noEdit
	}
}

func (s *splicer) nextWord() uint64 { return s.words[uint(s.used)%pageEdits] }

// fill gives an empty Block the next edges, and reports whether there are any.
func (s *splicer) fill(block *Block) bool {
	if s.kept != nil && s.replayed < len(s.kept.blocks) {
		block.Groups, block.Previous = s.kept.blocks[s.replayed].groups, s.kept.blocks[s.replayed].previous
		s.replayed++
		return true
	}
	if !s.hasPage {
		s.readEdits()
	}
	for block.IsEmpty() {
		startsBlock := s.isBetweenBlocks()
		ended := startsBlock && !s.stored.More()
		if ended && s.nextWord() == noEdit {
			return false
		}
		if startsBlock {
			s.beginBlock(ended)
		}
		free := cap(s.out.bytes) - len(s.out.bytes)
		untouched := startsBlock && !ended && s.isUntouched()
		s.keeping = s.keeping && free >= splicedBytes && (!untouched || free >= len(s.stored.Groups))
		switch {
		case untouched && !s.keeping:
			s.stored.moveTo(block)
		case untouched && len(s.stored.Groups) > 0:
			s.out.bytes = append(s.out.bytes, s.stored.Groups...)
			s.stored.moveTo(block)
		default:
			s.splice(block, ended)
		}
		if s.keeping && s.isBetweenBlocks() {
			s.keepBlock()
		}
	}
	return true
}

func (s *splicer) isBetweenBlocks() bool { return s.group.isEmpty() && s.stored.IsEmpty() }

// beginBlock starts on a stored block, which may have edits before it, or on the edits after the last.
func (s *splicer) beginBlock(ended bool) {
	s.out.previous = uint32(s.nextWord() >> (16 + opBits))
	if !ended {
		s.group.previous = s.stored.Previous
		s.out.previous = min(s.out.previous, s.stored.Previous)
	}
	s.keptStart, s.keptPrevious = len(s.out.bytes), s.out.previous
}

// isUntouched reports whether the next edit is known to come after the stored block.
func (s *splicer) isUntouched() bool {
	word, firsts, next := s.nextWord(), s.stored.blocks.First, s.stored.next
	return word == noEdit || next < len(firsts) && uint32(word>>(16+opBits)) > firsts[next]
}

func (s *splicer) keepBlock() {
	kept := s.kept
	if groups := s.out.bytes[s.keptStart:]; len(groups) > 0 {
		kept.blocks = append(kept.blocks, keptBlock{groups, s.keptPrevious})
		s.replayed++
	}
	kept.memory, kept.stored, kept.edits = s.out.bytes, s.stored.next, s.used
}

// splice merges edits with the stored block, up to its end at most. ended says that no block is left.
func (s *splicer) splice(block *Block, ended bool) {
	g := &s.group
	if !s.keeping {
		s.out.bytes = s.room[:0]
	}
	start := len(s.out.bytes)
	block.Previous = s.out.previous
	s.edges = 0
	if ended {
		g.open(groupApart(4), 0, nil, nil)
		mergeGroup[uint16, uint32](s, true)
	}
	for s.edges < splicedEdges && (!g.isEmpty() || g.take(&s.stored.Block)) {
		switch g.format.EdgeBytes() {
		case 1:
			mergeGroup[uint8, uint8](s, false)
		case 2, 4:
			mergeGroup[uint16, uint16](s, false)
		case 3:
			mergeGroup[uint16, uint8](s, false)
		default:
			mergeGroup[uint16, uint32](s, false)
		}
	}
	block.Groups = s.out.bytes[start:]
	if s.outWeights != nil {
		block.Weights = s.outWeights[:s.edges]
	}
}

// A lane is one element of the arrays in a group.
type lane interface{ uint8 | uint16 | uint32 }

// mergeGroup merges the stored group with the edits up to its last edge or, if ended, with all that are left.
// It stops early if the Block is full. An edge that the group's format cannot hold gets a group of its own.
func mergeGroup[M, G lane](s *splicer, ended bool) {
	g, out := &s.group, &s.out
	masters, gaps := raw.View[M](g.masters, g.count), raw.View[G](g.gaps, g.count)
	outGaps := raw.View[G](out.gaps, pendingEdges)
	shift, apart := g.gapShift&31, g.format.EdgeBytes() > 2
	greatestGap := uint32(^G(0)) >> shift
	for s.edges < splicedEdges {
		word := s.nextWord()
		end, last := locate(g, masters, gaps, int64(word>>opBits))
		for g.next < end {
			first := g.next
			neighbor := g.previous + uint32(gaps[first])>>shift
			if neighbor-out.previous > greatestGap {
				out.addAlone(g.format, g.format.Base+uint16(masters[first])&g.masterMask, neighbor)
				s.pass(1, neighbor)
				continue
			}
			copy(outGaps[out.count:], gaps[first:end])
			if apart {
				copy(raw.View[M](raw.Bytes(out.masters), pendingEdges)[out.count:], masters[first:end])
			}
			outGaps[out.count] = gaps[first] + G((g.previous-out.previous)<<shift)
			out.count += end - first
			out.previous = last
			s.pass(end-first, last)
		}
		if word == noEdit || end == len(gaps) && !ended {
			break
		}
		neighbor, master, op := uint32(word>>(16+opBits)), uint16(word>>opBits), Op(word&opMask)
		if op != Insert {
			s.pass(1, neighbor)
			s.edges-- // so that its weight is overwritten
		}
		if op != Delete {
			if out.count >= GroupEdges {
				out.flush(g.format)
			}
			if gap, offset := neighbor-out.previous, master-g.format.Base; gap > greatestGap || offset > g.masterMask {
				out.addAlone(g.format, master, neighbor)
			} else {
				out.masters[out.count], outGaps[out.count] = master, G(gap<<shift|uint32(offset)&(1<<shift-1))
				out.count++
				out.previous = neighbor
			}
			if s.outWeights != nil {
				s.outWeights[s.edges] = s.weights[s.used%pageEdits]
			}
			s.edges++
		}
		s.used++
		if s.used%pageEdits == 0 {
			s.readEdits()
		}
	}
	out.flush(g.format)
}

// pass moves past some stored edges, the last of which has a neighbour, and copies their weights.
func (s *splicer) pass(count int, neighbor uint32) {
	if s.outWeights != nil {
		copy(s.outWeights[s.edges:], s.stored.Weights[:count])
		s.stored.Weights = s.stored.Weights[count:]
	}
	s.group.next += count
	s.group.previous = neighbor
	s.edges += count
}
