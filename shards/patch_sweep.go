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
		more, word := !s.group.isEmpty() || s.stored.More(), s.nextWord()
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

func (s *splicer) isBetweenBlocks() bool { return s.group.isEmpty() && s.stored.IsEmpty() }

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
	for edges < splicedEdges && (!s.group.isEmpty() || s.group.take(&s.stored.Block) || ended) {
		word := s.nextWord()
		neighbor, master := uint32(word>>(16+opBits)), uint16(word>>opBits)
		if end, last := s.group.before(neighbor, master); end > s.group.next {
			count := int(end - s.group.next)
			out.copy(&s.group, end, last)
			s.takeWeights(edges, count)
			edges += count
		}
		if s.group.isEmpty() && !ended {
			continue // the edit may belong among the next group
		}
		if word == noEdit {
			break
		}
		if Op(word&opMask) != Insert {
			s.group.next, s.group.previous = s.group.next+1, neighbor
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
	masterBytes, gapBytes uint8
}

func formatOf(group Group) groupFormat {
	edgeBytes := uint8(group.EdgeBytes())
	return groupFormat{Group{0, group.widths, group.Base}, min(edgeBytes, 2), edgeBytes - min(edgeBytes, 2)}
}

func formatApart(gapBytes int) groupFormat { return formatOf(Group{widths: uint8(2+gapBytes) << 5}) }

// packedEdges is one stored group, of which the edges from next up to end are left.
type packedEdges struct {
	format    groupFormat
	next, end uint32
	// gaps reaches to the end of its buffer, and is masters if the two share lanes.
	masters, gaps []byte
	// A gap is a lane of gapWidth bytes, shifted right by gapShift.
	gapWidth, gapShift uint32
	// previous is the neighbour that the next gap counts from.
	previous uint32
}

func (p *packedEdges) isEmpty() bool { return p.next == p.end }

// take takes the next group of a block that nothing else unpacks, and reports whether there is one.
func (p *packedEdges) take(block *Block) bool {
	switch rest := &block.format1; {
	case len(block.Groups) > 0:
		var group Group
		group, p.masters, block.Groups = SplitGroup(block.Groups)
		p.format, p.end = formatOf(group), uint32(group.Edges())
		p.gaps = p.masters[p.end*uint32(p.format.masterBytes):]
	case len(rest.masters) > 0:
		p.format, p.end = formatApart(rest.gapBytes), uint32(min(len(rest.masters), GroupEdges))
		p.masters, p.gaps = raw.Bytes(rest.masters), rest.gaps
		rest.masters, rest.gaps = rest.masters[p.end:], rest.gaps[int(p.end)*rest.gapBytes:]
	default:
		p.format = formatApart(1)
		return false
	}
	p.next, p.gapWidth, p.gapShift = 0, uint32(p.format.gapBytes), 0
	if p.gapWidth == 0 {
		p.gaps, p.gapWidth, p.gapShift = p.masters, uint32(p.format.masterBytes), uint32(p.format.MasterBits())
	}
	p.gaps = p.gaps[:cap(p.gaps)]
	// Only a block's first group counts from the block's own Previous, which is never below the last neighbour.
	p.previous = max(p.previous, block.Previous)
	return true
}

func (p *packedEdges) gap(i uint32) uint32 {
	return uint32(raw.WordAt(p.gaps, i*p.gapWidth)&(1<<(8*p.gapWidth&63)-1)) >> (p.gapShift & 31)
}

func (p *packedEdges) master(i uint32) uint16 {
	if p.format.gapBytes > 0 {
		return little.Uint16(p.masters[2*i:])
	}
	return p.format.Base + uint16(raw.WordAt(p.gaps, i*p.gapWidth)&(1<<(p.gapShift&31)-1))
}

// before returns the index of the first edge that does not come before one, and the neighbour before that edge.
func (p *packedEdges) before(neighbor uint32, master uint16) (i, last uint32) {
	for i, last = p.skipWords(neighbor, master); i < p.end; i++ {
		next := last + p.gap(i)
		if next > neighbor || next == neighbor && p.master(i) >= master {
			break
		}
		last = next
	}
	return i, last
}

// skipWords is a first part of before: it adds up the gaps eight bytes at a time.
func (p *packedEdges) skipWords(neighbor uint32, master uint16) (i, last uint32) {
	const everyLane = 0x0001000100010001
	width, shift, gaps := p.gapWidth, p.gapShift&63, p.gaps
	if p.isEmpty() || width > 2 || width == 2 && shift < 2 { // or the sum might not fit in 16 bits
		return p.next, p.previous
	}
	low := uint64(1<<(8*width&63)-1) >> shift * everyLane
	high := low * uint64(2-width)
	at, end, last := p.next*width, p.end*width, p.previous
	for ; at < end; at += 8 {
		word := raw.WordAt(gaps, at)
		if end-at < 8 {
			word &= 1<<(8*(end-at)&63) - 1
		}
		word >>= shift
		next := last + uint32((word&low+word>>8&high)*everyLane>>48)
		if next >= neighbor && (next > neighbor || p.master(min(at+8, end)>>(width-1)-1) >= master) {
			break
		}
		last = next
	}
	return min(at, end) >> ((width - 1) & 1), last
}

// A groupWriter appends groups.
type groupWriter struct {
	bytes []byte
	// previous is the neighbour of the last edge.
	previous uint32

	// The last group is open if it has a count. Its header is at start, and gaps waits to follow its masters.
	format groupFormat
	start  int
	count  uint32
	gaps   []byte
}

// open makes a group of a format the open one, with room for count more edges.
func (w *groupWriter) open(format groupFormat, count uint32) {
	if w.count == 0 || w.count+count > GroupEdges || w.format != format {
		w.begin(format)
	}
	w.count += count
}

func (w *groupWriter) begin(format groupFormat) {
	w.endGroup()
	w.format, w.start = format, len(w.bytes)
	w.bytes = little.AppendUint32(w.bytes, uint32(format.widths)<<8|uint32(format.Base)<<16)
}

func (w *groupWriter) endGroup() {
	if w.count > 0 {
		w.bytes[w.start] = uint8(w.count - 1)
		w.count = 0
	}
	if len(w.gaps) > 0 {
		w.bytes = append(w.bytes, w.gaps...)
		w.gaps = w.gaps[:0]
	}
}

// add appends one edge, in a format if it fits that, and else in the widest.
func (w *groupWriter) add(format groupFormat, master uint16, neighbor uint32) {
	first, gap := uint64(master), uint64(neighbor-w.previous)
	fits := gap>>(8*format.gapBytes&63) == 0
	if format.gapBytes == 0 {
		offset := uint64(master - format.Base)
		first = gap<<format.MasterBits() | offset
		fits = offset>>format.MasterBits()|first>>(8*format.masterBytes&63) == 0
	}
	if !fits {
		format, first = formatApart(4), uint64(master)
	}
	w.open(format, 1)
	w.bytes = little.AppendUint16(w.bytes, uint16(first))[:len(w.bytes)+int(format.masterBytes)]
	if format.gapBytes > 0 {
		w.gaps = little.AppendUint32(w.gaps, uint32(gap))[:len(w.gaps)+int(format.gapBytes)]
	}
	w.previous = neighbor
}

// copy moves the edges below an index over. last is the neighbour of the last of them.
func (w *groupWriter) copy(from *packedEdges, end, last uint32) {
	format, next := from.format, from.next
	if from.previous != w.previous { // so the first gap changes
		w.add(format, from.master(next), from.previous+from.gap(next))
		next++
	}
	if next < end {
		w.open(format, end-next)
		w.bytes = append(w.bytes, from.masters[next*uint32(format.masterBytes):end*uint32(format.masterBytes)]...)
		if format.gapBytes > 0 {
			w.gaps = append(w.gaps, from.gaps[next*from.gapWidth:end*from.gapWidth]...)
		}
	}
	from.next, from.previous, w.previous = end, last, last
}
