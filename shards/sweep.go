package shards

import (
	"github.com/ooc/ooc/internal/fault"
	"github.com/ooc/ooc/internal/raw"
	"github.com/ooc/ooc/storage"
)

// A Block is the edges of one stored block that a sweep has not yet consumed, in order of neighbour.
type Block struct {
	// Masters holds each edge's master, less the first position of the shard.
	Masters []uint16
	// Gaps holds, in GapBytes each, how far each edge's neighbour is past the one before.
	Gaps     []byte
	GapBytes int
	// Neighbor is the position that the first gap counts from.
	Neighbor uint32
	// Weights has one for each edge, if the sweep asked for them.
	Weights []float64
}

// Consume drops the first count edges, the last of which had the given neighbour.
func (b *Block) Consume(count int, neighbor uint32) {
	b.Masters, b.Gaps, b.Neighbor = b.Masters[count:], b.Gaps[count*b.GapBytes:], neighbor
	if b.Weights != nil {
		b.Weights = b.Weights[count:]
	}
}

const (
	blockBytes       = 12 + 6*BlockEdges + storage.Envelope
	blockWeightBytes = 8 * BlockEdges
)

// SweepBytes returns the memory that a Sweep takes from its caller.
func SweepBytes(weighted bool) int {
	if weighted {
		return raw.Room[byte](blockBytes) + blockWeightBytes
	}
	return raw.Room[byte](blockBytes)
}

// A Sweep streams one side of a shard, going round the cache. Its blocks lie in order, so the system
// reads ahead by itself. Asking it to is slower: Linux then fills its cache in the smallest pages.
type Sweep struct {
	Block
	reader  *Reader
	blocks  Blocks
	next    int
	rule    Rule
	buffer  []byte
	weights []float64
}

// Sweep starts on a shard, in memory that it carves from space. weights is nil if none are wanted.
func (r *Reader) Sweep(s Side, shard int, weights *Rule, space *[]byte) Sweep {
	sweep := Sweep{reader: r, blocks: r.graph.sides[s].halves[shard].Blocks, buffer: raw.Carve[byte](space, blockBytes)}
	if weights != nil {
		sweep.rule, sweep.weights = *weights, raw.Carve[float64](space, BlockEdges)
	}
	return sweep
}

// More reports whether Block has edges, reading the next block if it had none. It throws.
func (s *Sweep) More() bool {
	if len(s.Masters) > 0 || s.next == len(s.blocks.Edges) {
		return len(s.Masters) > 0
	}
	data, err := s.reader.read(s.blocks.Edges[s.next], s.buffer)
	fault.Throw(err)
	header := raw.View[blockHeader](data, 1)[0]
	data = data[raw.Size[blockHeader]():]
	s.Block = Block{Masters: raw.View[uint16](data, int(header.Edges)), Gaps: data[2*header.Edges:], GapBytes: int(header.GapBytes), Neighbor: header.First}
	if s.weights != nil {
		data, err = s.reader.read(s.blocks.Weights[s.next], s.reader.stored)
		fault.Throw(err)
		s.reader.stored = widened(s.reader.stored, len(data))
		s.Weights = readWeights(data, s.rule, 0, s.weights)
	}
	s.next++
	return true
}

// widened returns a buffer that a value of the given size, or a little more, can be read into.
func widened(buffer []byte, size int) []byte {
	if size+storage.Envelope > len(buffer) {
		return make([]byte, size+size/4)
	}
	return buffer
}
