package lists

import (
	"math"
	"math/bits"

	"github.com/ooc/ooc/internal/budget"
	"github.com/ooc/ooc/internal/raw"
)

// SumsBytes returns the most that a Sums takes of the Go heap. It grows with the graph, so that no list
// is read more than a few hundred times, and does not depend on the budget, so that no order does.
func SumsBytes(vertices uint32) int {
	return max(int(vertices)/8, min(64*int(vertices), 3*budget.MiB/2), 64*budget.KiB)
}

// keyBytes covers a sum, and the two to four slots that it has.
func keyBytes(size int) int { return 4*4 + 8 + (4+size+7)&^7 }

// Sums is a flat hash table that adds up the weights of a list by key. If the keys outgrow it, the
// list is read once for each range of their hashes. The zero value is ready to use.
type Sums[M any] struct {
	// slots holds one more than an index of sums, or 0.
	slots []uint32
	sums  []sum[M]
}

type sum[M any] struct {
	weight float64
	key    uint32
	value  M
}

// Two odd multipliers, so that the keys of one range still spread over the slots.
const slotHash, rangeHash = 0x9e3779b1, 0x85ebca6b

// Each is engine.List.SumByKey.
func (s *Sums[M]) Each(list *Reader[M], key func(M) uint32, visit func(M, float64)) {
	if s.sums == nil {
		most := SumsBytes(list.worker.Graph.Vertices) / keyBytes(raw.Size[M]())
		s.sums = make([]sum[M], most)
		s.slots = make([]uint32, 2<<bits.Len(uint(most)))
	}
	// A pass takes the keys whose hashes are from first to first+span.
	for first, span := uint32(0), uint32(math.MaxUint32); ; {
		sums, fits := s.add(list, key, first, span)
		if !fits {
			span /= 2
			continue
		}
		for i := range sums {
			visit(sums[i].value, sums[i].weight)
		}
		first += span + 1
		if first == 0 {
			return
		}
	}
}

// add makes one pass over the list.
func (s *Sums[M]) add(list *Reader[M], key func(M) uint32, first, span uint32) (_ []sum[M], fits bool) {
	list.Rewind()
	if !list.Next() {
		return nil, true
	}
	expected := len(s.sums)
	if list.state == wholeRead {
		expected = min(expected, len(list.Values))
	}
	slotBits := bits.Len(uint(expected)) + 1
	slots, sums, count := s.slots[:1<<slotBits], s.sums, uint32(0)
	clear(slots)
	for more := true; more; more = list.Next() {
		values, weights, vertex := list.Values[:len(list.Neighbors)], list.Weights, list.vertex
		for i, neighbor := range list.Neighbors {
			k := key(values[i])
			if neighbor == vertex || k*rangeHash-first > span {
				continue
			}
			weight := 1.0
			if i < len(weights) {
				weight = weights[i]
			}
			at := int(k * slotHash >> ((32 - slotBits) & 31))
			for slots[at] != 0 && sums[slots[at]-1].key != k {
				at = (at + 1) & (len(slots) - 1)
			}
			if slots[at] != 0 {
				sums[slots[at]-1].weight += weight
				continue
			}
			if int(count) == len(sums) {
				return nil, false
			}
			sums[count] = sum[M]{weight, k, values[i]}
			count++
			slots[at] = count
		}
	}
	return sums[:count], true
}
