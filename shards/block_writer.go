package shards

import (
	"math"
	"math/bits"
	"slices"

	"github.com/ooc/ooc/internal/raw"
	"github.com/ooc/ooc/storage"
)

const (
	// stepEdges is how many edges a group grows by.
	stepEdges = 16
	// newGroupBytes is what starting a group must save: its header, and a sweep's mispredicted branch.
	newGroupBytes = groupHeaderBytes + 8
)

// A BlockWriter writes the blocks of one Half after another.
type BlockWriter struct {
	sink
	lo      uint32
	edges   []uint64 // of the block that is being filled
	weights weightPacker
	blocks  Blocks
}

// NewBlockWriter returns a BlockWriter. Blocks are read in order, so write nothing else to tables
// between Begin and Finish if you can help it.
func NewBlockWriter(tables *storage.Writer) *BlockWriter {
	return &BlockWriter{sink: sink{tables: tables}}
}

// Begin starts the Half of the shard whose first position is lo.
func (w *BlockWriter) Begin(lo uint32) {
	w.lo = lo
	w.blocks = Blocks{}
}

// Add appends distinct edges, each neighbour<<32|master, in order of neighbour.
// weights has one for each, or is nil.
func (w *BlockWriter) Add(edges []uint64, weights []Weight) {
	for len(edges) > 0 {
		take := min(len(edges), BlockEdges-len(w.edges))
		w.edges = append(w.edges, edges[:take]...)
		edges = edges[take:]
		if weights != nil {
			for _, weight := range weights[:take] {
				w.weights.add(weight)
			}
			weights = weights[take:]
		}
		if len(w.edges) == BlockEdges {
			w.flush()
		}
	}
}

// Finish ends the Half.
func (w *BlockWriter) Finish() (Blocks, error) {
	w.flush()
	return w.blocks, w.err
}

func (w *BlockWriter) flush() {
	if len(w.edges) == 0 {
		return
	}
	w.blocks.First = append(w.blocks.First, uint32(w.edges[0]>>32))
	w.put(&w.blocks.Edges, appendBlock(w.buffer[:0], w.edges, w.lo))
	if len(w.weights.least) > 0 {
		w.put(&w.blocks.Weights, w.weights.drain(w.buffer[:0]))
	}
	w.edges = w.edges[:0]
}

// bounds sums up consecutive edges: their least and greatest master, and all their gaps ORed.
type bounds struct {
	edges                 int
	least, greatest, gaps uint32
}

func boundsOf(edges []uint64, previous uint32) bounds {
	least, greatest, gaps := uint32(math.MaxUint32), uint32(0), uint32(0)
	for _, edge := range edges {
		least, greatest = min(least, uint32(edge)), max(greatest, uint32(edge))
		gaps |= uint32(edge>>32) - previous
		previous = uint32(edge >> 32)
	}
	return bounds{len(edges), least, greatest, gaps}
}

func (b bounds) union(other bounds) bounds {
	return bounds{b.edges + other.edges, min(b.least, other.least), max(b.greatest, other.greatest), b.gaps | other.gaps}
}

func (b bounds) masterBits() int { return bits.Len32(b.greatest - b.least) }

func (b bounds) edgeBytes() int {
	switch gapBits := bits.Len32(b.gaps); {
	case b.masterBits()+gapBits <= 8:
		return 1
	case b.masterBits()+gapBits <= 16:
		return 2
	case gapBits <= 8:
		return 3
	case gapBits <= 16:
		return 4
	}
	return 6
}

func (b bounds) bytes() int { return b.edges * b.edgeBytes() }

// appendBlock cuts edges into groups. A group grows step by step while that is cheaper than a new one.
func appendBlock(out []byte, edges []uint64, lo uint32) []byte {
	header := blockHeader{Edges: uint32(len(edges)), First: uint32(edges[0] >> 32)}
	out = append(out, raw.BytesOf(&header)...)
	previous := header.First
	group := boundsOf(edges[:min(stepEdges, len(edges))], previous)
	for len(edges) > 0 {
		last := uint32(edges[group.edges-1] >> 32)
		step := boundsOf(edges[group.edges:min(group.edges+stepEdges, len(edges))], last)
		grown := group.union(step)
		if step.edges > 0 && grown.edges <= storedGroupEdges && grown.bytes() <= group.bytes()+step.bytes()+newGroupBytes {
			group = grown
			continue
		}
		out = appendGroup(out, edges[:group.edges], group, lo, previous)
		edges = edges[group.edges:]
		previous = last
		group = step
	}
	return out
}

func appendGroup(out []byte, edges []uint64, b bounds, lo, previous uint32) []byte {
	count, shift := len(edges), uint(b.masterBits())
	base := min(b.least-lo, MaxMasters-1<<shift)
	out = little.AppendUint16(append(out, byte(count-1), byte(b.edgeBytes()<<5)|byte(shift)), uint16(base))
	at := len(out)
	out = slices.Grow(out, b.bytes())[:at+b.bytes()]
	switch body := out[at:]; b.edgeBytes() {
	case 1:
		packJoined(body, edges, lo+base, previous, shift)
	case 2:
		packJoined(raw.View[uint16](body, count), edges, lo+base, previous, shift)
	case 3:
		packApart[uint8](body, edges, lo, previous)
	case 4:
		packApart[uint16](body, edges, lo, previous)
	default:
		packApart[uint32](body, edges, lo, previous)
	}
	return out
}

func packJoined[E uint8 | uint16](into []E, edges []uint64, base, previous uint32, shift uint) {
	into = into[:len(edges)]
	for i, edge := range edges {
		into[i] = E((uint32(edge>>32)-previous)<<(shift&31) | (uint32(edge) - base))
		previous = uint32(edge >> 32)
	}
}

func packApart[G uint8 | uint16 | uint32](body []byte, edges []uint64, lo, previous uint32) {
	masters, gaps := raw.View[uint16](body, len(edges)), raw.View[G](body[2*len(edges):], len(edges))
	for i, edge := range edges {
		masters[i], gaps[i] = uint16(uint32(edge)-lo), G(uint32(edge>>32)-previous)
		previous = uint32(edge >> 32)
	}
}
