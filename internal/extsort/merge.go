package extsort

import (
	"cmp"
	"math"
	"slices"
	"sort"
)

// mostRuns bounds the sorted runs that mergeRuns keeps in order.
const mostRuns = 1 << 13

// mergeRuns is Radix for records that are a few sorted runs. It copies a run for as long as no other
// has a lesser key, so it is quick only if that is mostly long.
func mergeRuns[V any](records, spare []Record[V]) (sorted, other []Record[V]) {
	var runs [][]Record[V]
	for rest := records; len(rest) > 0; {
		if len(runs) == mostRuns {
			return Radix(records, spare, math.MaxUint64)
		}
		length := 1
		for length < len(rest) && rest[length-1].Key <= rest[length].Key {
			length++
		}
		runs = append(runs, rest[:length])
		rest = rest[length:]
	}
	if len(runs) <= 1 {
		return records, spare
	}
	// The run with the least key is last, near to where it is put back.
	byFirstKey := func(a, b []Record[V]) int { return cmp.Compare(b[0].Key, a[0].Key) }
	slices.SortFunc(runs, byFirstKey)
	merged := spare[:0]
	for len(runs) > 1 {
		least, limit := runs[len(runs)-1], runs[len(runs)-2][0].Key
		runs = runs[:len(runs)-1]
		length := sort.Search(len(least), func(i int) bool { return least[i].Key > limit })
		merged = append(merged, least[:length]...)
		if rest := least[length:]; len(rest) > 0 {
			at, _ := slices.BinarySearchFunc(runs, rest, byFirstKey)
			runs = slices.Insert(runs, at, rest)
		}
	}
	return append(merged, runs[0]...), records
}
