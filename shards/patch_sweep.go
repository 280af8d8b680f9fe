package shards

import (
	"github.com/ooc/ooc/internal/packing"
	"github.com/ooc/ooc/internal/raw"
	"github.com/ooc/ooc/storage"
)

const (
	// A splicer stops adding to a Block once that has splicedEdges, so it has at most mostSplicedEdges.
	splicedEdges     = 4 * GroupEdges
	mostSplicedEdges = splicedEdges + GroupEdges + 1
	splicedBytes     = mostSplicedEdges * (groupHeaderBytes + 6)
	editPageBytes    = 64 + pageEdits*(32+16+opBits)/8 + storage.Envelope
)

func spliceBytes(weighted bool) int {
	bytes := raw.Room[byte](editPageBytes) + raw.Room[uint64](pageEdits) + raw.Room[byte](splicedBytes)
	if weighted {
		bytes += raw.Room[float64](pageEdits) + raw.Room[float64](mostSplicedEdges)
	}
	return bytes
}

// A splicer merges a patch's edits into the stored blocks of its half, as they are swept. Each edit
// takes its place in order of neighbour, so a master gets its edges in the order of its list.
//
// Unpacking the edges would cost as much again as folding them, so they are copied as they are
// packed, a run at a time. A sweep without weights leaves the result in its Kept, if it has one.
type splicer struct {
	stored Sweep
	// group is what is left of the stored group that was taken last.
	group packedEdges
	out   groupWriter

	// used counts the edits that have been merged. words and weights are those left in their page.
	pages   Blocks
	used    int
	words   []uint64
	weights []float64

	page, room             []byte
	wordRoom               []uint64
	weightRoom, outWeights []float64

	kept *keptSplice
	// replay says that kept has not been given out yet, and keeping that the output goes on from it.
	replay, keeping bool
}

// A keptSplice is the groups that a splicer made of a half's first blocks, and where that left it.
type keptSplice struct {
	groups        []byte
	blocks, edits int
	previous      uint32
}

func newSplicer(stored Sweep, pages Blocks, space *[]byte) *splicer {
	s := &splicer{stored: stored, pages: pages}
	s.page, s.room = raw.Carve[byte](space, editPageBytes), raw.Carve[byte](space, splicedBytes)
	s.wordRoom = raw.Carve[uint64](space, pageEdits)
	if stored.weights != nil {
		s.weightRoom, s.outWeights = raw.Carve[float64](space, pageEdits), raw.Carve[float64](space, mostSplicedEdges)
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
		kept.spliced, kept.free = &keptSplice{groups: kept.free[:0:len(kept.free)]}, nil
	}
	s.kept, s.replay, s.keeping = kept.spliced, true, true
}

// nextWord returns the next edit, or noEdit.
func (s *splicer) nextWord() uint64 {
	if len(s.words) == 0 {
		s.readPage()
	}
	return s.words[0]
}

func (s *splicer) readPage() {
	if number := s.used / pageEdits; number < len(s.pages.Edges) {
		page := s.stored.read(s.pages.Edges[number], s.page)
		s.words = s.wordRoom[:int(little.Uint32(page))-s.used%pageEdits]
		packing.Unpack(packing.Open(page[4:]), s.used%pageEdits, s.words)
		if s.weightRoom != nil {
			s.weights = readWeights(s.stored.read(s.pages.Weights[number], s.stored.reader.stored), s.stored.rule, 0, s.weightRoom)
		}
	}
	if len(s.words) == 0 {
		s.words = append(s.wordRoom[:0], noEdit)
	}
}

// fill gives an empty Block the next edges, and reports whether there are any.
func (s *splicer) fill(block *Block) bool {
	if s.replay {
		s.replay = false
		s.stored.next, s.used, s.out.previous = s.kept.blocks, s.kept.edits, s.kept.previous
		s.out.bytes = s.kept.groups
		block.Groups, block.Previous = s.kept.groups, 0
	}
	for block.IsEmpty() {
		startsBlock := s.isBetweenBlocks()
		more, word := s.group.count > 0 || s.stored.More(), s.nextWord()
		if !more && word == noEdit {
			return false
		}
		s.keeping = s.keeping && cap(s.out.bytes)-len(s.out.bytes) >= splicedBytes
		if startsBlock && more && !s.keeping && s.isUntouched(word) {
			s.stored.moveTo(block)
		} else {
			s.splice(block, !more)
		}
	}
	return true
}

func (s *splicer) isBetweenBlocks() bool { return s.group.count == 0 && s.stored.IsEmpty() }

// isUntouched reports whether the next edit is known to come after the stored block.
func (s *splicer) isUntouched(word uint64) bool {
	firsts, next := s.stored.blocks.First, s.stored.next
	return word == noEdit || next < len(firsts) && uint32(word>>(16+opBits)) > firsts[next]
}

// splice merges edits with the stored block, up to its end at most. ended says that no block is left.
func (s *splicer) splice(block *Block, ended bool) {
	out := &s.out
	if !s.keeping {
		out.bytes = s.room[:0]
	}
	start, edges := len(out.bytes), 0
	block.Previous = out.previous
	for edges < splicedEdges && (s.group.count > 0 || s.group.take(&s.stored.Block) || ended) {
		word := s.nextWord()
		neighbor, master := uint32(word>>(16+opBits)), uint16(word>>opBits)
		if count, last := s.group.before(neighbor, master); count > 0 {
			out.copy(&s.group, count, last)
			s.takeWeights(edges, count)
			edges += count
		}
		if s.group.count == 0 && !ended {
			continue // the edit may belong among the next group
		}
		if word == noEdit {
			break
		}
		if Op(word&opMask) != Insert {
			s.group.drop(1, neighbor)
			s.takeWeights(edges, 1) // which is overwritten
		}
		if s.outWeights != nil {
			s.outWeights[edges] = s.weights[s.used%pageEdits]
		}
		if Op(word&opMask) != Delete {
			out.add(s.group.format, master, neighbor)
			edges++
		}
		s.words = s.words[1:]
		s.used++
	}
	out.endGroup()
	block.Groups = out.bytes[start:]
	if s.outWeights != nil {
		block.Weights = s.outWeights[:edges]
	}
	if s.keeping && s.isBetweenBlocks() {
		*s.kept = keptSplice{out.bytes, s.stored.next, s.used, out.previous}
	}
}

func (s *splicer) takeWeights(at, count int) {
	if s.outWeights != nil {
		copy(s.outWeights[at:], s.stored.Weights[:count])
		s.stored.Weights = s.stored.Weights[count:]
	}
}

// A groupFormat says how a group packs its edges. Each has a lane in one array, which has its master
// and perhaps its gap. Otherwise its gap has a lane in a second.
type groupFormat struct {
	Group                 // with no count
	masterBytes, gapBytes int
}

func formatOf(group Group) groupFormat {
	group.last = 0
	masterBytes := min(group.EdgeBytes(), 2)
	return groupFormat{group, masterBytes, group.EdgeBytes() - masterBytes}
}

func formatApart(gapBytes int) groupFormat { return formatOf(Group{widths: uint8(2+gapBytes) << 5}) }

// packedEdges is some consecutive edges of one group.
type packedEdges struct {
	format        groupFormat
	count         int
	masters, gaps []byte
	// previous is the neighbour that the first gap counts from.
	previous uint32
}

// take takes the next group of a block that nothing else unpacks, and reports whether there is one.
func (p *packedEdges) take(block *Block) bool {
	switch rest := &block.format1; {
	case len(block.Groups) > 0:
		var group Group
		group, p.masters, block.Groups = SplitGroup(block.Groups)
		p.format, p.count = formatOf(group), group.Edges()
		p.gaps = p.masters[p.count*p.format.masterBytes:]
	case len(rest.masters) > 0:
		p.format, p.count = formatApart(rest.gapBytes), min(len(rest.masters), GroupEdges)
		p.masters, p.gaps = raw.Bytes(rest.masters), rest.gaps
		rest.masters, rest.gaps = rest.masters[p.count:], rest.gaps[p.count*rest.gapBytes:]
	default:
		p.format = formatApart(1)
		return false
	}
	// Only a block's first group counts from the block's own Previous, which is never below the last neighbour.
	p.previous = max(p.previous, block.Previous)
	return true
}

func (p *packedEdges) drop(count int, last uint32) {
	p.masters, p.gaps = p.masters[count*p.format.masterBytes:], p.gaps[count*p.format.gapBytes:]
	p.count -= count
	p.previous = last
}

func lane(lanes []byte, width, i int) uint32 {
	return uint32(raw.WordAt(lanes[:cap(lanes)], uint32(i*width)) & (1<<(8*width&63) - 1))
}

// at returns the master and the gap of an edge.
func (p *packedEdges) at(i int) (uint16, uint32) {
	first := lane(p.masters, p.format.masterBytes, i)
	if p.format.gapBytes > 0 {
		return uint16(first), lane(p.gaps, p.format.gapBytes, i)
	}
	return p.format.Base + uint16(first&(1<<p.format.MasterBits()-1)), first >> p.format.MasterBits()
}

// before returns how many of the edges come before one, and the neighbour of the last of them.
func (p *packedEdges) before(neighbor uint32, master uint16) (count int, last uint32) {
	count, last = p.skipWords(neighbor)
	for ; count < p.count; count++ {
		own, gap := p.at(count)
		if last+gap > neighbor || last+gap == neighbor && own >= master {
			break
		}
		last += gap
	}
	return count, last
}

// skipWords is a first part of before: it adds up the gaps eight bytes at a time.
func (p *packedEdges) skipWords(neighbor uint32) (count int, last uint32) {
	const everyLane = 0x0001000100010001
	lanes, width, shift := p.gaps, p.format.gapBytes, uint(0)
	if width == 0 {
		lanes, width, shift = p.masters, p.format.masterBytes, p.format.MasterBits()
	}
	if p.count == 0 || width > 2 || width == 2 && shift < 2 { // the sum might not fit in 16 bits
		return 0, p.previous
	}
	low := uint64(1<<(8*width)-1) >> shift * everyLane
	high := low * uint64(2-width)
	at, end, last := 0, p.count*width-8, p.previous
	for ; at <= end; at += 8 {
		word := little.Uint64(lanes[at:]) >> (shift & 63)
		next := last + uint32((word&low+word>>8&high)*everyLane>>48)
		if next >= neighbor {
			break
		}
		last = next
	}
	return at >> (width - 1), last
}

// A groupWriter appends groups.
type groupWriter struct {
	bytes []byte
	// previous is the neighbour of the last edge.
	previous uint32

	// The last group is open if it has a count. Its header is at start, and gaps waits to follow its masters.
	format       groupFormat
	start, count int
	gaps         []byte
}

// room makes a group of a format the open one, and returns how many more edges it can take.
func (w *groupWriter) room(format groupFormat) int {
	if w.count == 0 || w.count == GroupEdges || w.format.Group != format.Group {
		w.endGroup()
		w.format, w.start = format, len(w.bytes)
		w.bytes = append(w.bytes, 0, format.widths, byte(format.Base), byte(format.Base>>8))
	}
	return GroupEdges - w.count
}

func (w *groupWriter) endGroup() {
	if w.count > 0 {
		w.bytes[w.start] = uint8(w.count - 1)
		w.bytes = append(w.bytes, w.gaps...)
		w.count, w.gaps = 0, w.gaps[:0]
	}
}

// add appends one edge, in a format if it fits that, and else in the widest.
func (w *groupWriter) add(format groupFormat, master uint16, neighbor uint32) {
	first, gap := uint64(master), uint64(neighbor-w.previous)
	fits := gap>>(8*format.gapBytes&63) == 0
	if format.gapBytes == 0 {
		offset := uint64(master - format.Base)
		first = gap<<format.MasterBits() | offset
		fits = offset>>format.MasterBits() == 0 && first>>(8*format.masterBytes&63) == 0
	}
	if !fits {
		format, first = formatApart(4), uint64(master)
	}
	w.room(format)
	w.bytes = little.AppendUint16(w.bytes, uint16(first))[:len(w.bytes)+format.masterBytes]
	w.gaps = little.AppendUint32(w.gaps, uint32(gap))[:len(w.gaps)+format.gapBytes]
	w.count++
	w.previous = neighbor
}

// copy moves edges over. last is the neighbour of the last of them.
func (w *groupWriter) copy(from *packedEdges, count int, last uint32) {
	if from.previous != w.previous { // so the first gap changes
		master, gap := from.at(0)
		w.add(from.format, master, from.previous+gap)
		from.drop(1, w.previous)
		count--
	}
	for count > 0 {
		some := min(count, w.room(from.format))
		w.bytes = append(w.bytes, from.masters[:some*from.format.masterBytes]...)
		if from.format.gapBytes > 0 {
			w.gaps = append(w.gaps, from.gaps[:some*from.format.gapBytes]...)
		}
		w.count += some
		from.drop(some, last)
		count -= some
	}
	w.previous = last
}
