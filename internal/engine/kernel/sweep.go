package kernel

import (
	"math"
	"math/bits"

	"github.com/ooc/ooc/internal/raw"
	"github.com/ooc/ooc/shards"
)

// sweep needs accumulators to have the capacity of a full shard, which spares it a bounds check.
// The common kinds of group are folded where they lie, and the others are unpacked first.
func sweep[M Number, Op, Weighing choice](block *shards.Block, window Window[M], accumulators []M) {
	into := (*[shards.MaxMasters]M)(accumulators[:shards.MaxMasters])
	for {
		if len(block.Masters) == 0 {
			sweepGroups[M, Op, Weighing](block, window, into)
		}
		if !block.Unpack() {
			return
		}
		block.Consume(sweepUnpacked[M, Op, Weighing](block.Masters, block.Neighbors, block.Weights, window.Values, window.First, into))
		if len(block.Masters) > 0 {
			return
		}
	}
}

// sweepGroups stops at a group that is of a rare kind, or in which the window ends.
func sweepGroups[M Number, Op, Weighing choice](block *shards.Block, window Window[M], into *[shards.MaxMasters]M) {
	var weighing Weighing
	groups, at := block.Groups, int(block.Previous)-int(window.First)
	folded := 0
	for len(groups) > 0 {
		var last int
		group, edges, rest := shards.SplitGroup(groups)
		count, shift := group.Edges(), group.MasterBits()
		switch group.EdgeBytes() {
		case 1:
			folded, last = sweepJoined[M, Op, Weighing](edges, shift, &block.Weights, window.Values, at, into[group.Base:])
		case 2:
			folded, last = sweepJoined[M, Op, Weighing](raw.View[uint16](edges, count), shift, &block.Weights, window.Values, at, into[group.Base:])
		case 3:
			folded, last = sweepApart[M, Op, Weighing](raw.View[uint16](edges, count), edges[2*count:], &block.Weights, window.Values, at, into)
		}
		if folded < count {
			break
		}
		if len(weighing) != len(plain{}) {
			block.Weights = block.Weights[count:]
		}
		groups, at = rest, last
		folded = 0
	}
	block.Groups, block.Previous = groups, uint32(at+int(window.First))
	if folded > 0 {
		block.Unpack()
		block.Consume(folded)
	}
}

// sweepJoined folds edges until one lies outside values. It returns how many it folded and, if that
// is all, the index in values of the last one's neighbour. at is that of the neighbour before them.
//
//go:noinline
func sweepJoined[M Number, Op, Weighing choice, E uint8 | uint16](edges []E, shift uint, weights *[]float64, values []M, at int, into []M) (int, int) {
	var weighing Weighing
	shift &= 31
	mask := uint(1)<<shift - 1
	_ = into[mask]
	for i, edge := range edges {
		at += int(uint(edge) >> shift)
		if uint(at) >= uint(len(values)) {
			return i, at
		}
		value := values[at]
		if len(weighing) != len(plain{}) {
			value = weigh[M, Weighing](value, (*weights)[i])
		}
		master := uint(edge) & mask
		into[master] = combine[M, Op](into[master], value)
	}
	return len(edges), at
}

// sweepApart is sweepJoined for a group that keeps masters and gaps apart.
//
//go:noinline
func sweepApart[M Number, Op, Weighing choice](masters []uint16, gaps []uint8, weights *[]float64, values []M, at int, into *[shards.MaxMasters]M) (int, int) {
	var weighing Weighing
	gaps = gaps[:len(masters)]
	_ = into[0]
	for i, master := range masters {
		at += int(gaps[i])
		if uint(at) >= uint(len(values)) {
			return i, at
		}
		value := values[at]
		if len(weighing) != len(plain{}) {
			value = weigh[M, Weighing](value, (*weights)[i])
		}
		into[master] = combine[M, Op](into[master], value)
	}
	return len(masters), at
}

// sweepUnpacked returns how many edges it folded. first is the position of the first of the values.
//
//go:noinline
func sweepUnpacked[M Number, Op, Weighing choice](masters []uint16, neighbors []uint32, weights []float64, values []M, first uint32, into *[shards.MaxMasters]M) int {
	var weighing Weighing
	neighbors = neighbors[:len(masters)]
	_ = into[0]
	for i, master := range masters {
		at := uint(neighbors[i] - first)
		if at >= uint(len(values)) {
			return i
		}
		value := values[at]
		if len(weighing) != len(plain{}) {
			value = weigh[M, Weighing](value, weights[i])
		}
		into[master] = combine[M, Op](into[master], value)
	}
	return len(masters)
}

// MarkReached sets the bit of each master that has an edge from one of the window's senders.
// It leaves the block as it is.
func MarkReached[M any](block *shards.Block, window Window[M], marks []uint64) {
	saved := *block
	markReached(block, window.First, uint32(len(window.Values)), window.Senders, marks)
	*block = saved
}

func markReached(block *shards.Block, first, length uint32, senders, marks []uint64) {
	for !block.IsEmpty() {
		masters, neighbors, _ := block.Take()
		for i, master := range masters {
			at := neighbors[i] - first
			if at >= length {
				return
			}
			marks[master/64] |= senders[at/64] >> (at % 64) & 1 << (master % 64)
		}
	}
}

// Call is Declared.Sweep for any fold. marks says which accumulators hold a value. Before each
// call it stores the master's position, counted from lo, in *current,
// so that a panic can be blamed on its vertex.
func (f *Fold[M]) Call(block *shards.Block, window Window[M], accumulators []M, marks []uint64, lo uint32, current *uint32) {
	for block.Unpack() {
		neighbors := block.Neighbors
		for i, master := range block.Masters {
			at := uint(neighbors[i] - window.First)
			if at >= uint(len(window.Values)) {
				block.Consume(i)
				return
			}
			if window.Senders != nil && window.Senders[at/64]>>(at%64)&1 == 0 {
				continue
			}
			*current = lo + uint32(master)
			value, crosses := window.Values[at], true
			if f.Along != nil {
				value, crosses = f.Along(value, block.Weights[i])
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
		block.Consume(len(neighbors))
	}
}

// bitsOf returns a number whose bits are equal exactly where the values' bits are.
func bitsOf[M Number](value M) uint64 {
	if M(1)/2 != 0 {
		return math.Float64bits(float64(value))
	}
	return uint64(value)
}

func maskValues[M Number](values []M, keep []uint64, identity M) (keptIdentity bool) {
	for start := 0; start < len(values); start += 64 {
		group, word := values[start:min(start+64, len(values))], keep[start/64]
		keptIdentity = keptIdentity || word != 0 && word&^filled(group, identity) != 0
		if word == 0 {
			for i := range group {
				group[i] = identity
			}
			continue
		}
		for rest := ^word << (64 - len(group)) >> (64 - len(group)); rest != 0; rest &= rest - 1 {
			group[bits.TrailingZeros64(rest)] = identity
		}
	}
	return keptIdentity
}

func markFilled[M Number](accumulators []M, marks []uint64, identity M) {
	for start := 0; start < len(accumulators); start += 64 {
		marks[start/64] |= filled(accumulators[start:min(start+64, len(accumulators))], identity)
	}
}

// filled returns a bit for each of up to 64 values that is not the identity, with no branch on them.
func filled[M Number](group []M, identity M) (word uint64) {
	pattern := bitsOf(identity)
	for i := len(group) - 1; i >= 0; i-- {
		difference := bitsOf(group[i]) ^ pattern
		word = word<<1 | (difference|-difference)>>63
	}
	return word
}
