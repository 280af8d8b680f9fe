package shards

import (
	"math"

	"github.com/ooc/ooc/internal/raw"
)

const (
	// BlockEdges is the most edges in a block.
	BlockEdges = 1 << 14
	// GroupEdges is the most edges in a Group.
	GroupEdges = 256
)

// A stored block is this header and then groups. In format 1 it has no groups: it has every edge's
// master in 16 bits, and then every edge's gap in GapBytes, which is otherwise 0.
type blockHeader struct {
	Edges, First, GapBytes uint32
}

// A Group is the header of some consecutive edges that take the same number of bytes. An edge is
// its master, less the first position of the shard, and the gap from the neighbour before to its own.
//
// If EdgeBytes is 1 or 2, an edge is one number: the master less Base in the low MasterBits, and the
// gap above. Otherwise all the masters come first, in 16 bits each, and the gaps take the other bytes.
type Group struct {
	last   uint8 // one less than the number of edges
	widths uint8 // EdgeBytes<<5 | MasterBits
	// Base plus any number of MasterBits is below MaxMasters.
	Base uint16
}

const groupHeaderBytes = 4

// Edges returns the number of edges.
func (g Group) Edges() int { return int(g.last) + 1 }

// EdgeBytes returns what each edge takes: 1, 2, 3, 4 or 6.
func (g Group) EdgeBytes() int { return int(g.widths >> 5) }

// MasterBits returns the width of a master, where it shares a number with its gap.
func (g Group) MasterBits() uint { return uint(g.widths & 31) }

// SplitGroup returns the first of some groups, the bytes of its edges, and the other groups.
func SplitGroup(groups []byte) (first Group, edges, rest []byte) {
	first = Group{groups[0], groups[1], little.Uint16(groups[2:4])}
	end := groupHeaderBytes + first.Edges()*first.EdgeBytes()
	return first, groups[groupHeaderBytes:end], groups[end:]
}

// A Block is the edges of one stored block that a sweep has not yet consumed, in order of neighbour:
// first those that are unpacked, and then those in groups.
type Block struct {
	// Masters and Neighbors hold the unpacked edges. A master is less the first position of the shard.
	Masters   []uint16
	Neighbors []uint32
	// Groups has the rest, and Previous is the neighbour that its first gap counts from.
	Groups   []byte
	Previous uint32
	// Weights has one for each edge, unpacked or not, if the sweep asked for them.
	Weights []float64

	format1   ungrouped
	masters   [GroupEdges]uint16
	neighbors [GroupEdges]uint32
}

// ungrouped is the edges of a block of format 1 that are not yet unpacked.
type ungrouped struct {
	masters  []uint16
	gaps     []byte
	gapBytes int
}

// open starts on a stored block.
func (b *Block) open(stored []byte) {
	header := *raw.First[blockHeader](stored)
	body := stored[raw.Size[blockHeader]():]
	b.Previous = header.First
	if header.GapBytes == 0 {
		b.Groups = body
	} else {
		b.format1 = ungrouped{raw.View[uint16](body, int(header.Edges)), body[2*header.Edges:], int(header.GapBytes)}
	}
}

// moveTo gives the edges to an empty Block. They last until b is opened again.
func (b *Block) moveTo(to *Block) {
	to.Masters, to.Neighbors, to.Weights = b.Masters, b.Neighbors, b.Weights
	to.Groups, to.Previous, to.format1 = b.Groups, b.Previous, b.format1
	b.Masters, b.Groups, b.format1 = nil, nil, ungrouped{}
}

// IsEmpty reports whether every edge is consumed.
func (b *Block) IsEmpty() bool { return len(b.Masters)+len(b.Groups)+len(b.format1.masters) == 0 }

// Unpack unpacks the next group, unless Masters has edges, and reports whether it now has.
func (b *Block) Unpack() bool {
	switch {
	case len(b.Masters) > 0:
	case len(b.Groups) > 0:
		b.unpackGroup()
	case len(b.format1.masters) > 0:
		rest := &b.format1
		count := min(len(rest.masters), GroupEdges)
		b.unpackApart(rest.masters[:count], rest.gaps, rest.gapBytes)
		rest.masters, rest.gaps = rest.masters[count:], rest.gaps[count*rest.gapBytes:]
	default:
		return false
	}
	return true
}

func (b *Block) unpackGroup() {
	group, edges, rest := SplitGroup(b.Groups)
	b.Groups = rest
	switch count := group.Edges(); group.EdgeBytes() {
	case 1:
		unpackJoined(b, group, edges)
	case 2:
		unpackJoined(b, group, raw.View[uint16](edges, count))
	default:
		b.unpackApart(raw.View[uint16](edges, count), edges[2*count:], group.EdgeBytes()-2)
	}
}

func unpackJoined[E uint8 | uint16](b *Block, group Group, edges []E) {
	masters, neighbors := b.masters[:len(edges)], b.neighbors[:len(edges)]
	shift, neighbor := group.MasterBits()&31, b.Previous
	mask := uint16(uint32(1)<<shift - 1)
	for i, edge := range edges {
		neighbor += uint32(edge) >> shift
		masters[i], neighbors[i] = group.Base+uint16(edge)&mask, neighbor
	}
	b.Masters, b.Neighbors = masters, neighbors
	b.Previous = neighbor
}

func (b *Block) unpackApart(masters []uint16, gaps []byte, gapBytes int) {
	b.Masters, b.Neighbors = masters, b.neighbors[:len(masters)]
	switch gapBytes {
	case 1:
		b.Previous = addGaps(b.Neighbors, b.Previous, gaps[:len(masters)])
	case 2:
		b.Previous = addGaps(b.Neighbors, b.Previous, raw.View[uint16](gaps, len(masters)))
	default:
		b.Previous = addGaps(b.Neighbors, b.Previous, raw.View[uint32](gaps, len(masters)))
	}
}

func addGaps[G uint8 | uint16 | uint32](neighbors []uint32, neighbor uint32, gaps []G) (last uint32) {
	neighbors = neighbors[:len(gaps)]
	for i, gap := range gaps {
		neighbor += uint32(gap)
		neighbors[i] = neighbor
	}
	return neighbor
}

// Consume drops the first count of the unpacked edges.
func (b *Block) Consume(count int) {
	b.Masters, b.Neighbors = b.Masters[count:], b.Neighbors[count:]
	if b.Weights != nil {
		b.Weights = b.Weights[count:]
	}
}

// Take consumes and returns the next edges, which are valid until the next call. There are none
// only if the Block is empty. weights is nil unless the sweep asked for them.
func (b *Block) Take() (masters []uint16, neighbors []uint32, weights []float64) {
	b.Unpack()
	masters, neighbors = b.Masters, b.Neighbors
	if b.Weights != nil {
		weights = b.Weights[:len(masters)]
	}
	b.Consume(len(masters))
	return masters, neighbors, weights
}

// A storedGroup is the group that a splicer has come to.
type storedGroup struct {
	// format has no count, and no Base if masters and gaps lie apart. Otherwise they are the same bytes.
	format        Group
	masters, gaps []byte
	masterMask    uint16
	gapShift      uint
	// The edges from next up to count are left. previous is the neighbour that next's gap counts from.
	next, count int
	previous    uint32
	// No edit that is left comes before the edge at from, whose gap counts from fromPrevious.
	from         int
	fromPrevious uint32
}

func groupApart(gapBytes int) Group { return Group{widths: uint8(2+gapBytes) << 5} }

func (g *storedGroup) isEmpty() bool { return g.next == g.count }

// take takes the next group of a block that nothing else unpacks, and reports whether there is one.
func (g *storedGroup) take(block *Block) bool {
	switch rest := &block.format1; {
	case len(block.Groups) > 0:
		group, edges, others := SplitGroup(block.Groups)
		block.Groups = others
		if count := group.Edges(); group.EdgeBytes() > 2 {
			g.open(groupApart(group.EdgeBytes()-2), count, edges, edges[2*count:])
		} else {
			g.open(group, count, edges, edges)
		}
	case len(rest.masters) > 0:
		count := min(len(rest.masters), storedGroupEdges)
		g.open(groupApart(rest.gapBytes), count, raw.Bytes(rest.masters), rest.gaps)
		rest.masters, rest.gaps = rest.masters[count:], rest.gaps[count*rest.gapBytes:]
	default:
		return false
	}
	return true
}

func (g *storedGroup) open(format Group, count int, masters, gaps []byte) {
	g.format, g.masters, g.gaps = format, masters, gaps
	g.masterMask, g.gapShift = math.MaxUint16, format.MasterBits()
	if format.EdgeBytes() <= 2 {
		g.masterMask = uint16(uint32(1)<<g.gapShift - 1)
	}
	g.next, g.count = 0, count
	g.from, g.fromPrevious = 0, g.previous
}

// locate returns the index of the first edge whose key, neighbour<<16|master, is not below one, and the
// neighbour before that edge. It goes eight edges at a time, and has no branch on those of the last step.
func locate[M, G lane](g *storedGroup, masters []M, gaps []G, key int64) (index int, previous uint32) {
	shift, mask := g.gapShift&31, int64(g.masterMask)
	high := ^uint32(0) << shift
	key -= int64(g.format.Base)
	index, previous = g.from, g.fromPrevious
	for ; index+8 <= len(gaps); index += 8 {
		step := (*[8]G)(gaps[index : index+8])
		sum := uint32(step[0])&high + uint32(step[1])&high + uint32(step[2])&high + uint32(step[3])&high +
			uint32(step[4])&high + uint32(step[5])&high + uint32(step[6])&high + uint32(step[7])&high
		last := previous + sum>>shift
		if int64(last)<<16|int64(masters[index+7])&mask >= key {
			break
		}
		previous = last
	}
	g.from, g.fromPrevious = index, previous
	gaps = gaps[index:min(index+8, len(gaps))]
	masters = masters[index:][:len(gaps)]
	neighbor := previous
	for i, packed := range gaps {
		gap := uint32(packed) >> shift
		neighbor += gap
		below := (int64(neighbor)<<16 | int64(masters[i])&mask - key) >> 63 // all ones or all zeros
		index -= int(below)
		previous += gap & uint32(below)
	}
	return index, previous
}

// A groupWriter appends groups to bytes.
type groupWriter struct {
	bytes []byte
	// count edges wait in the lanes of gaps, and of masters if the two lie apart.
	count   int
	masters []uint16
	gaps    []byte
	// previous is the neighbour of the last edge.
	previous uint32
}

// flush writes the edges that wait, which are in a format.
func (w *groupWriter) flush(format Group) {
	gapBytes, apart := format.EdgeBytes(), format.EdgeBytes() > 2
	if apart {
		gapBytes -= 2
	}
	for first := 0; first < w.count; first += GroupEdges {
		end := min(first+GroupEdges, w.count)
		w.bytes = little.AppendUint32(w.bytes, uint32(end-first-1)|uint32(format.widths)<<8|uint32(format.Base)<<16)
		if apart {
			w.bytes = append(w.bytes, raw.Bytes(w.masters[first:end])...)
		}
		w.bytes = append(w.bytes, w.gaps[first*gapBytes:end*gapBytes]...)
	}
	w.count = 0
}

// addAlone flushes the edges that wait in a format, and then writes a group of one edge.
func (w *groupWriter) addAlone(format Group, master uint16, neighbor uint32) {
	w.flush(format)
	gap, alone := neighbor-w.previous, groupApart(4)
	if gap <= math.MaxUint8 {
		alone = groupApart(1)
	}
	w.masters[0] = master
	little.PutUint32(w.gaps, gap)
	w.count, w.previous = 1, neighbor
	w.flush(alone)
}
