package extsort

import (
	"math/bits"

	"github.com/ooc/ooc/internal/raw"
)

const (
	maxDigitBits   = 12
	insertionLimit = 40
	// cachedBytes of records, and as many spare, stay in the L2 cache from one pass to the next.
	cachedBytes = 384 << 10
	// octaveBits is the log2 of the parts that splitByOctave makes of each power of two.
	octaveBits  = 5
	octaveParts = 64 << octaveBits
)

// counters has one entry for each value of a digit.
type counters [1 << maxDigitBits]uint32

// Radix sorts records stably by the bits of their keys that are set in mask. spare is as long as
// records. It returns the two slices again, with the one that holds the result first.
func Radix[V any](records, spare []Record[V], mask uint64) (sorted, other []Record[V]) {
	if len(records) <= insertionLimit {
		insertionSort(records, mask)
		return records, spare
	}
	differing := differingBits(records) & mask
	oneDigit := differing>>bits.TrailingZeros64(differing) < 1<<8
	if oneDigit || len(records)*raw.Size[Record[V]]() <= cachedBytes {
		return lowDigitsFirst(records, spare, differing)
	}
	// One pass through memory makes parts that fit the cache. All use the same spare room.
	start := uint32(0)
	for _, end := range splitByOctave(records, spare, differing) {
		if part := spare[start:end]; len(part) > 1 {
			if sorted, _ := Radix(part, records[:len(part)], mask); &sorted[0] != &part[0] {
				copy(part, sorted)
			}
		}
		start = end
	}
	return spare, records
}

// differingBits returns the bits in which some keys differ.
func differingBits[V any](records []Record[V]) uint64 {
	first, differing := records[0].Key, uint64(0)
	for i := range records {
		differing |= records[i].Key ^ first
	}
	return differing
}

// splitByOctave deals records by the logarithm of the bits in which their keys differ, which splits
// both even and skewed keys well. It returns where each part ends.
func splitByOctave[V any](from, to []Record[V], differing uint64) *[octaveParts]uint32 {
	part := func(key uint64) uint64 {
		key &= differing
		dropped := uint64(bits.Len64(key|1<<octaveBits)-1-octaveBits) & 63
		return (dropped<<octaveBits + key>>dropped) % octaveParts
	}
	var starts [octaveParts]uint32
	for i := range from {
		starts[part(from[i].Key)]++
	}
	CountsToStarts(starts[:])
	for _, record := range from {
		start := &starts[part(record.Key)]
		at := *start
		to[at] = record
		*start = at + 1
	}
	return &starts
}

func lowDigitsFirst[V any](records, spare []Record[V], differing uint64) (sorted, other []Record[V]) {
	widest := min(maxDigitBits, bits.Len(uint(len(records))))
	for ; differing != 0; records, spare = spare, records {
		// Digits of even width have the fewest counters.
		shift := bits.TrailingZeros64(differing)
		left := bits.Len64(differing >> shift)
		passes := (left + widest - 1) / widest
		digit := differing >> shift & (1<<((left+passes-1)/passes) - 1)
		distribute(records, spare, uint(shift), digit)
		differing &^= digit << shift
	}
	return records, spare
}

// distribute is one counting pass, on the bits digit<<shift.
func distribute[V any](from, to []Record[V], shift uint, digit uint64) {
	var starts counters
	shift, digit = shift&63, digit&(1<<maxDigitBits-1)
	for i := range from {
		starts[from[i].Key>>shift&digit]++
	}
	CountsToStarts(starts[:digit+1])
	for _, record := range from {
		start := &starts[record.Key>>shift&digit]
		at := *start
		to[at] = record
		*start = at + 1
	}
}

// CountsToStarts replaces each count with the sum of those before it, and returns the slice.
func CountsToStarts(counts []uint32) []uint32 {
	var total uint32
	for i, count := range counts {
		counts[i] = total
		total += count
	}
	return counts
}

func insertionSort[V any](records []Record[V], mask uint64) {
	for i := 1; i < len(records); i++ {
		record, j := records[i], i
		for ; j > 0 && records[j-1].Key&mask > record.Key&mask; j-- {
			records[j] = records[j-1]
		}
		records[j] = record
	}
}
