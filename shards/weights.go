package shards

import (
	"math/bits"
	"sort"

	"github.com/ooc/ooc/cache"
)

// The weights of a block, or a page of them, are stored as two counts, every edge's least weight,
// and then the index, the greatest weight and the sum of each edge that was repeated.

// weightPacker gathers the weights of one block or page.
type weightPacker struct {
	floats               floatPacker
	least, greatest, sum []float64
	repeated             []uint32
	// width bounds the bits that each of least takes.
	width int
}

func widthOf(weight float64) int {
	if isWhole(weight) {
		return bits.Len64(uint64(weight))
	}
	return 64
}

// fitsPage reports whether the weights would still make a page with one more.
func (p *weightPacker) fitsPage(weight Weight) bool {
	const headers, repeatBytes = 64, 2 + 8 + 8
	count := len(p.least) + 1
	return count <= BlockEdges && headers+count*max(p.width, widthOf(weight.Least))/8+(len(p.repeated)+1)*repeatBytes <= cache.PageBytes
}

func (p *weightPacker) add(weight Weight) {
	if weight.Greatest != weight.Least || weight.Sum != weight.Least {
		p.repeated = append(p.repeated, uint32(len(p.least)))
		p.greatest, p.sum = append(p.greatest, weight.Greatest), append(p.sum, weight.Sum)
	}
	p.least = append(p.least, weight.Least)
	p.width = max(p.width, widthOf(weight.Least))
}

// drain appends the weights, and starts afresh.
func (p *weightPacker) drain(out []byte) []byte {
	out = little.AppendUint32(little.AppendUint32(out, uint32(len(p.least))), uint32(len(p.repeated)))
	out = p.floats.append(out, p.least)
	if len(p.repeated) > 0 {
		out = p.floats.append(p.floats.append(appendIntegers(out, p.repeated), p.greatest), p.sum)
	}
	*p = weightPacker{floats: p.floats, least: p.least[:0], greatest: p.greatest[:0], sum: p.sum[:0], repeated: p.repeated[:0]}
	return out
}

// readWeights decodes weights from the start-th on, and returns as much of into as they fill.
func readWeights(data []byte, rule Rule, start int, into []float64) []float64 {
	into = into[:min(len(into), int(little.Uint32(data))-start)]
	readFloats(data[8:], start, into)
	if rule != Least {
		readRepeats(data, rule, start, into)
	}
	return into
}

// readRepeats puts the greatest weight or the sum in place of the least, where an edge was repeated.
func readRepeats(data []byte, rule Rule, start int, into []float64) {
	count, repeats := int(little.Uint32(data)), int(little.Uint32(data[4:]))
	if repeats == 0 {
		return
	}
	data = afterFloats(data[8:], count)
	indexes, others := openPacked(data), afterPacked(data, repeats)
	if rule == Sum {
		others = afterFloats(others, repeats)
	}
	first := sort.Search(repeats, func(i int) bool { return int(indexes.at(i)) >= start })
	for i := first; i < repeats && int(indexes.at(i)) < start+len(into); i++ {
		readFloats(others, i, into[int(indexes.at(i))-start:][:1])
	}
}
