package shards

import (
	"github.com/ooc/ooc/internal/fault"
	"github.com/ooc/ooc/internal/raw"
	"github.com/ooc/ooc/storage"
)

const (
	blockBytes       = 12 + 6*BlockEdges + groupHeaderBytes*BlockEdges/stepEdges + storage.Envelope
	blockWeightBytes = 8 * BlockEdges
)

// SweepBytes returns the memory that a Sweep takes from its caller.
func SweepBytes(weighted bool) int {
	if weighted {
		return raw.Room[byte](blockBytes) + blockWeightBytes + spliceBytes(true)
	}
	return raw.Room[byte](blockBytes) + spliceBytes(false)
}

// A Sweep streams one side of a shard, going round the cache. Its blocks lie in order, so the system
// reads ahead by itself. Asking it to is slower: Linux then fills its cache in the smallest pages.
// It must not be copied once More has been called.
type Sweep struct {
	Block
	reader  *Reader
	blocks  Blocks
	next    int
	rule    Rule
	buffer  []byte
	weights []float64
	kept    *Kept
	// splicer, if the half has a patch, does the reading in place of the above.
	splicer *splicer
}

// Sweep starts on a shard, in memory that it carves from space. weights is nil if none are wanted.
func (r *Reader) Sweep(s Side, shard int, weights *Rule, space *[]byte) Sweep {
	half := &r.graph.sides[s].halves[shard]
	sweep := Sweep{reader: r, blocks: half.Blocks, buffer: raw.Carve[byte](space, blockBytes)}
	if weights != nil {
		sweep.rule = *weights
		sweep.weights = raw.Carve[float64](space, BlockEdges)
	}
	if half.patch != nil {
		return Sweep{splicer: newSplicer(sweep, half.patch.Blocks, space)}
	}
	return sweep
}

// More reports whether Block has edges, reading the next block if it had none. It throws.
func (s *Sweep) More() bool {
	if !s.IsEmpty() {
		return true
	}
	if s.splicer != nil {
		return s.splicer.fill(&s.Block)
	}
	if s.next == len(s.blocks.Edges) {
		return false
	}
	s.open(s.read(s.blocks.Edges[s.next], s.buffer))
	if s.weights != nil {
		stored := s.read(s.blocks.Weights[s.next], s.reader.stored)
		s.reader.stored = widened(s.reader.stored, len(stored))
		s.Weights = readWeights(stored, s.rule, 0, s.weights)
	}
	s.next++
	return true
}

// widened returns a buffer that a value of the given size, or a little more, can be read into.
func widened(buffer []byte, size int) []byte {
	if size+storage.Envelope > len(buffer) {
		return make([]byte, size+size/4+storage.Envelope)
	}
	return buffer
}

// Kept holds verified blocks of one side of one shard, so that later sweeps need not read them.
// One Sweep may use it at a time.
type Kept struct {
	free   []byte
	values map[storage.Ref][]byte
	// spliced, once a splicer has set it, has all the memory.
	spliced *keptSplice
}

// NewKept returns a Kept that fills memory with the first blocks that are swept. All of them fit in
// Graph.BlockBytes, and their weights in Graph.WeightBytes more.
func NewKept(memory []byte) *Kept { return &Kept{free: memory, values: map[storage.Ref][]byte{}} }

// Keep makes the Sweep take its blocks from kept, and leave there those that it has to read.
// kept may be nil.
func (s *Sweep) Keep(kept *Kept) {
	if s.splicer != nil {
		s.splicer.keep(kept)
	}
	s.kept = kept
}

func (s *Sweep) read(ref storage.Ref, buffer []byte) []byte {
	keeps := false
	if s.kept != nil {
		if value, found := s.kept.values[ref]; found {
			return value
		}
		size := s.reader.graph.storedBytes(ref)
		keeps = size <= len(s.kept.free)
		if keeps {
			buffer, s.kept.free = s.kept.free[:size:size], s.kept.free[size:]
		}
	}
	value, err := s.reader.read(ref, buffer)
	fault.Throw(err)
	if keeps {
		s.kept.values[ref] = value
	}
	return value
}

// BlockBytes returns the memory that keeps all the blocks of one side of a shard. It throws.
func (g *Graph) BlockBytes(s Side, shard int) int {
	half := &g.sides[s].halves[shard]
	if half.patch != nil {
		return g.storedBytes(half.Edges...) + g.storedBytes(half.patch.Blocks.Edges...) + splicedBytes
	}
	return g.storedBytes(half.Edges...)
}

// WeightBytes is BlockBytes for their weights.
func (g *Graph) WeightBytes(s Side, shard int) int {
	half := &g.sides[s].halves[shard]
	return g.storedBytes(half.Weights...) + g.storedBytes(half.patchBlocks().Weights...)
}

func (g *Graph) storedBytes(refs ...storage.Ref) (total int) {
	for _, ref := range refs {
		size, err := g.db.Size(ref)
		fault.Throw(err)
		total += size
	}
	return total
}
