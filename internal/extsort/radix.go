package extsort

import "math/bits"

const (
	maxDigitBits   = 11
	insertionLimit = 40
)

// Radix sorts records stably by the bits of their keys that are set in mask. spare is as long as
// records. It returns the two slices again, with the one that holds the result first.
func Radix[V any](records, spare []Record[V], mask uint64) (sorted, other []Record[V]) {
	if len(records) <= insertionLimit {
		insertionSort(records, mask)
		return records, spare
	}
	var differing uint64
	for i := range records {
		differing |= records[i].Key ^ records[0].Key
	}
	digitBits := min(maxDigitBits, bits.Len(uint(len(records))))
	for differing &= mask; differing != 0; records, spare = spare, records {
		shift := bits.TrailingZeros64(differing)
		digit := differing >> shift & (1<<digitBits - 1)
		distribute(records, spare, uint(shift), digit)
		differing &^= digit << shift
	}
	return records, spare
}

// distribute is one counting pass, on the bits digit<<shift.
func distribute[V any](from, to []Record[V], shift uint, digit uint64) {
	var starts [1 << maxDigitBits]uint32
	shift, digit = shift&63, digit&(1<<maxDigitBits-1)
	for i := range from {
		starts[from[i].Key>>shift&digit]++
	}
	var total uint32
	for i, count := range starts[:digit+1] {
		starts[i], total = total, total+count
	}
	for i := range from {
		start := &starts[from[i].Key>>shift&digit]
		to[*start] = from[i]
		*start++
	}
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
