package kernel

import (
	"math"
	"math/bits"

	"github.com/ooc/ooc/internal/raw"
	"github.com/ooc/ooc/shards"
)

type gap interface{ uint8 | uint16 | uint32 }

// sweep needs accumulators to have the capacity of a full shard, which spares it a bounds check.
func sweep[M Number, Op, Weighing choice](block *shards.Block, window Window[M], accumulators []M) {
	into, at := (*[shards.MaxMasters]M)(accumulators[:shards.MaxMasters]), int(block.Neighbor)-int(window.First)
	var count int
	switch block.GapBytes {
	case 1:
		count, at = sweepGaps[M, Op, Weighing](block.Gaps, block.Masters, block.Weights, window.Values, at, into)
	case 2:
		count, at = sweepGaps[M, Op, Weighing](gapsOf[uint16](block), block.Masters, block.Weights, window.Values, at, into)
	default:
		count, at = sweepGaps[M, Op, Weighing](gapsOf[uint32](block), block.Masters, block.Weights, window.Values, at, into)
	}
	block.Consume(count, uint32(at+int(window.First)))
}

func gapsOf[G gap](block *shards.Block) []G { return raw.View[G](block.Gaps, len(block.Masters)) }

// sweepGaps returns how many edges it folded, and the index in values of the last one's neighbour.
//
//go:noinline
func sweepGaps[M Number, Op, Weighing choice, G gap](gaps []G, masters []uint16, weights []float64, values []M, at int, into *[shards.MaxMasters]M) (int, int) {
	var weighing Weighing
	if gaps = gaps[:len(masters)]; len(weighing) != len(plain{}) {
		weights = weights[:len(masters)]
	}
	_ = into[0]
	for i, master := range masters {
		at += int(gaps[i])
		if uint(at) >= uint(len(values)) {
			return i, at - int(gaps[i])
		}
		value := values[at]
		if len(weighing) != len(plain{}) {
			value = weigh[M, Weighing](value, weights[i])
		}
		into[master] = combine[M, Op](into[master], value)
	}
	return len(masters), at
}

// gapAt reads a gap of any width. The bytes after a block's last gap may be loaded.
func gapAt(block *shards.Block, i int) int {
	word := raw.View[uint32](block.Gaps[i*block.GapBytes:][:4], 1)[0]
	return int(word & uint32(uint64(1)<<(8*block.GapBytes&63)-1))
}

// MarkReached sets the bit of each master that has an edge from one of the window's senders.
// It leaves the block as it is.
func MarkReached[M any](block *shards.Block, window Window[M], marks []uint64) {
	at := int(block.Neighbor) - int(window.First)
	for i, master := range block.Masters {
		if at += gapAt(block, i); at >= len(window.Values) {
			return
		}
		marks[master/64] |= window.Senders[uint(at)/64] >> (uint(at) % 64) & 1 << (master % 64)
	}
}

// Call is Declared.Sweep for any fold. marks says which accumulators hold a value. Before each
// call it stores the master's position, counted from lo, in *current,
// so that a panic can be blamed on its vertex.
func (f *Fold[M]) Call(block *shards.Block, window Window[M], accumulators []M, marks []uint64, lo uint32, current *uint32) {
	count, at := 0, int(block.Neighbor)-int(window.First)
	for ; count < len(block.Masters) && at+gapAt(block, count) < len(window.Values); count++ {
		at += gapAt(block, count)
		if window.Senders != nil && window.Senders[uint(at)/64]>>(uint(at)%64)&1 == 0 {
			continue
		}
		master, value, crosses := block.Masters[count], window.Values[at], true
		if *current = lo + uint32(master); f.Along != nil {
			value, crosses = f.Along(value, block.Weights[count])
		}
		if !crosses {
			continue
		}
		if marks[master/64]>>(master%64)&1 != 0 {
			value = f.Combine(accumulators[master], value)
		}
		accumulators[master] = value
		marks[master/64] |= 1 << (master % 64)
	}
	block.Consume(count, uint32(at+int(window.First)))
}

// bitsOf returns a number whose bits are equal exactly where the values' bits are.
func bitsOf[M Number](value M) uint64 {
	if M(1)/2 != 0 {
		return math.Float64bits(float64(value))
	}
	return uint64(value)
}

func blankOut[M Number](values []M, keep []uint64, blank M) (wasBlank bool) {
	for start := 0; start < len(values); start += 64 {
		group, word := values[start:min(start+64, len(values))], keep[start/64]
		wasBlank = wasBlank || word != 0 && word&^filled(group, blank) != 0
		if word == 0 {
			for i := range group {
				group[i] = blank
			}
			continue
		}
		for rest := ^word << (64 - len(group)) >> (64 - len(group)); rest != 0; rest &= rest - 1 {
			group[bits.TrailingZeros64(rest)] = blank
		}
	}
	return wasBlank
}

func markFilled[M Number](accumulators []M, marks []uint64, blank M) {
	for start := 0; start < len(accumulators); start += 64 {
		marks[start/64] |= filled(accumulators[start:min(start+64, len(accumulators))], blank)
	}
}

// filled returns a bit for each of up to 64 values that is not blank, with no branch on them.
func filled[M Number](group []M, blank M) (word uint64) {
	pattern := bitsOf(blank)
	for i := len(group) - 1; i >= 0; i-- {
		difference := bitsOf(group[i]) ^ pattern
		word = word<<1 | (difference|-difference)>>63
	}
	return word
}
