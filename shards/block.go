package shards

import "github.com/ooc/ooc/internal/raw"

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
