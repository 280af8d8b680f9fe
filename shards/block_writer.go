package shards

import (
	"github.com/ooc/ooc/internal/raw"
	"github.com/ooc/ooc/storage"
)

// BlockEdges is the most edges in a block.
const BlockEdges = 1 << 14

// A block is this header; each edge's master, less the shard's first, in 16 bits; and the gap from
// the edge before to each edge's neighbour, in GapBytes.
type blockHeader struct {
	Edges, First, GapBytes uint32
}

// A BlockWriter writes the blocks of one Half after another.
type BlockWriter struct {
	sink
	lo        uint32
	masters   []uint16
	neighbors []uint32
	weights   weightPacker
	blocks    Blocks
}

// NewBlockWriter returns a BlockWriter. Blocks are read in order, so write nothing else to tables
// between Begin and Finish if you can help it.
func NewBlockWriter(tables *storage.Writer) *BlockWriter {
	return &BlockWriter{sink: sink{tables: tables}}
}

// Begin starts the Half of the shard whose first position is lo.
func (w *BlockWriter) Begin(lo uint32) { w.lo, w.blocks = lo, Blocks{} }

// Add appends distinct edges, each neighbour<<32|master, in order of neighbour.
// weights has one for each, or is nil.
func (w *BlockWriter) Add(edges []uint64, weights []Weight) {
	for len(edges) > 0 {
		at := len(w.masters)
		take := min(len(edges), BlockEdges-at)
		w.masters, w.neighbors = append(w.masters, make([]uint16, take)...), append(w.neighbors, make([]uint32, take)...)
		masters, neighbors := w.masters[at:], w.neighbors[at:]
		for i, edge := range edges[:take] {
			masters[i], neighbors[i] = uint16(uint32(edge)-w.lo), uint32(edge>>32)
		}
		if edges = edges[take:]; weights != nil {
			for _, weight := range weights[:take] {
				w.weights.add(weight)
			}
			weights = weights[take:]
		}
		if len(w.masters) == BlockEdges {
			w.flush()
		}
	}
}

func (w *BlockWriter) flush() {
	if len(w.masters) == 0 {
		return
	}
	header := blockHeader{Edges: uint32(len(w.masters)), First: w.neighbors[0], GapBytes: 4}
	gaps, previous, all := w.neighbors, header.First, uint32(0)
	for i, neighbor := range gaps {
		gaps[i], previous = neighbor-previous, neighbor
		all |= gaps[i]
	}
	appendGaps := appendNarrowed[uint32]
	if all < 1<<8 {
		header.GapBytes, appendGaps = 1, appendNarrowed[uint8]
	} else if all < 1<<16 {
		header.GapBytes, appendGaps = 2, appendNarrowed[uint16]
	}
	block := append(append(w.buffer[:0], raw.BytesOf(&header)...), raw.Bytes(w.masters)...)
	w.put(&w.blocks.Edges, appendGaps(block, gaps))
	if len(w.weights.least) > 0 {
		w.put(&w.blocks.Weights, w.weights.drain(w.buffer[:0]))
	}
	w.masters, w.neighbors = w.masters[:0], w.neighbors[:0]
}

func appendNarrowed[T uint8 | uint16 | uint32](out []byte, values []uint32) []byte {
	at := len(out)
	out = append(out, make([]byte, len(values)*raw.Size[T]())...)
	narrow := raw.View[T](out[at:], len(values))
	for i, value := range values {
		narrow[i] = T(value)
	}
	return out
}

// Finish ends the Half.
func (w *BlockWriter) Finish() (Blocks, error) {
	w.flush()
	return w.blocks, w.err
}
