package lists

import (
	"math"
	"math/bits"

	"github.com/ooc/ooc/bitmap"
	"github.com/ooc/ooc/internal/budget"
	"github.com/ooc/ooc/internal/raw"
)

// SumsBytes returns the most that a Sums takes of the Go heap. It grows with the graph, so that no list
// is read more than a few hundred times, and does not depend on the budget, so that no order does.
func SumsBytes(vertices uint32) int { return tableBytes(vertices) + 2*pieceBytes }

func tableBytes(vertices uint32) int {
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
	// keys and streaks have room for those of a piece.
	keys    []uint32
	streaks []streak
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
		most := tableBytes(list.worker.Graph.Vertices) / keyBytes(raw.Size[M]())
		s.sums = make([]sum[M], most)
		s.slots = make([]uint32, 2<<bits.Len(uint(most)))
		s.keys = make([]uint32, cap(list.Neighbors))
		s.streaks = make([]streak, cap(list.Neighbors))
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
	slots, count := s.slots[:2<<bits.Len(uint(expected))], uint32(0)
	clear(slots)
	for more := true; more; more = list.Next() {
		keys := s.keys[:len(list.Values)]
		findKeys(keys, list.Values, key)
		for _, streak := range findStreaks(s.streaks, keys, list.Neighbors, list.Weights, list.vertex) {
			if streak.key*rangeHash-first > span {
				continue
			}
			at := int(uint64(streak.key*slotHash) * uint64(len(slots)) >> 32)
			for slots[at] != 0 && s.sums[slots[at]-1].key != streak.key {
				at = (at + 1) & (len(slots) - 1)
			}
			switch {
			case slots[at] != 0:
				s.sums[slots[at]-1].weight += streak.weight
			case int(count) == len(s.sums):
				return nil, false
			default:
				s.sums[count] = sum[M]{streak.weight, streak.key, list.Values[streak.index]}
				count++
				slots[at] = count
			}
		}
	}
	return s.sums[:count], true
}

// findKeys is not inlined, so that there is little to save and restore around each call of key.
//
//go:noinline
func findKeys[M any](keys []uint32, values []M, key func(M) uint32) {
	for i := range keys {
		keys[i] = key(values[i])
	}
}

// A streak is consecutive entries of a piece that have one key. index is that of one of them.
type streak struct {
	weight     float64
	key, index uint32
}

// findStreaks leaves out the entries for the vertex itself. Neighbours mostly agree, so there are far
// fewer streaks to look up than entries.
func findStreaks(room []streak, keys, neighbors []uint32, weights []float64, vertex uint32) []streak {
	neighbors, room = neighbors[:len(keys)], room[:len(keys)]
	if weights != nil {
		return findWeightedStreaks(room, keys, neighbors, weights, vertex)
	}
	// With no branch, since streaks end at random. Until the next loop, key counts the entries so far.
	at, counted, previous := 0, 0, keys[0]
	for i, key := range keys {
		at += bitmap.Bit(key != previous)
		counted += bitmap.Bit(neighbors[i] != vertex)
		room[at].key = uint32(counted)
		room[at].index = uint32(i)
		previous = key
	}
	kept, before := 0, uint32(0)
	for _, found := range room[:at+1] {
		room[kept] = streak{float64(found.key - before), keys[found.index], found.index}
		kept += bitmap.Bit(found.key != before)
		before = found.key
	}
	return room[:kept]
}

func findWeightedStreaks(room []streak, keys, neighbors []uint32, weights []float64, vertex uint32) []streak {
	room = room[:0]
	for i, key := range keys {
		switch weight := weights[i]; {
		case neighbors[i] == vertex:
		case len(room) > 0 && room[len(room)-1].key == key:
			room[len(room)-1].weight += weight
		default:
			room = append(room, streak{weight, key, uint32(i)})
		}
	}
	return room
}
