package lists

import (
	"math"
	"math/bits"
	"reflect"

	"github.com/ooc/ooc/internal/budget"
	"github.com/ooc/ooc/internal/engine/walk"
	"github.com/ooc/ooc/internal/raw"
)

// SumsBytes returns the most that a Sums takes of the Go heap. It grows with the graph, so that no list
// is read more than a few hundred times, and does not depend on the budget, so that no order does.
func SumsBytes(vertices uint32) int {
	return max(int(vertices)/8, min(64*int(vertices), 2*budget.MiB), 64*budget.KiB)
}

// A Sum is an engine.KeySum.
type Sum[M any] struct {
	Value  M
	Weight float64
}

// Sums is a flat hash table that adds up the weights of a list by key. If the keys outgrow it, the
// list is read once for each range of their hashes. The zero value is ready to use.
type Sums[M any] struct {
	// slots holds one more than an index of sums, or 0.
	slots []uint32
	sums  []Sum[M]
	// Once it has begun on a list, the next pass takes the keys whose hashes are from first to first+span.
	hasBegun    bool
	first, span uint32
}

// Two odd multipliers, so that the keys of one range still spread over the slots.
const slotHash, rangeHash = 0x9e3779b1, 0x85ebca6b

func keyOf[M any](value *M) uint32 { return raw.FirstWord(value) }

// Reset makes Next begin on a list.
func (s *Sums[M]) Reset() { s.hasBegun = false }

// Next returns more sums of a list. At the end it returns none, and resets.
func (s *Sums[M]) Next(list *Reader[M]) []Sum[M] {
	if !s.hasBegun {
		s.first, s.span = 0, math.MaxUint32
	}
	for !s.hasBegun || s.first != 0 {
		if !s.pass(list) {
			s.span /= 2
			continue
		}
		s.hasBegun = true
		s.first += s.span + 1
		if len(s.sums) > 0 {
			return s.sums
		}
	}
	s.Reset()
	return nil
}

func (s *Sums[M]) allocate(vertices uint32) {
	key := reflect.TypeFor[M]()
	if key.Kind() == reflect.Struct && key.NumField() > 0 {
		key = key.Field(0).Type
	}
	if key.Kind() != reflect.Uint32 && key.Kind() != reflect.Int32 {
		panic("NextSums needs values that are integers of 32 bits, or structs that start with one")
	}
	most := SumsBytes(vertices) / (raw.Size[Sum[M]]() + 4*4) // each has two to four slots
	s.sums = make([]Sum[M], most)
	s.slots = make([]uint32, 2<<bits.Len(uint(most)))
}

// pass reads the list once, and reports whether the keys in the range fitted.
func (s *Sums[M]) pass(list *Reader[M]) bool {
	if s.slots == nil {
		s.allocate(list.worker.Graph.Vertices)
	}
	s.sums = s.sums[:0]
	list.Rewind()
	if !list.Next() {
		return true
	}
	edges := len(list.Values)
	if list.state == inLong {
		edges = list.walker.Count(list.vertex, min(list.direction, walk.All))
	}
	slots := s.slots[:min(4<<bits.Len(uint(edges)), len(s.slots))]
	clear(slots)
	for more := true; more; more = list.Next() {
		if !s.add(list, slots) {
			return false
		}
	}
	return true
}

// add adds a piece. Neighbours mostly agree, so it looks up a key once for all that repeat it in a row.
func (s *Sums[M]) add(list *Reader[M], slots []uint32) bool {
	values, neighbors, vertex := list.Values, list.Neighbors[:len(list.Values)], list.vertex
	for end := 0; end < len(values); {
		start, key := end, keyOf(&values[end])
		end++
		if neighbors[start] == vertex || key*rangeHash-s.first > s.span {
			continue
		}
		for end < len(values) && keyOf(&values[end]) == key && neighbors[end] != vertex {
			end++
		}
		at := int(uint64(key*slotHash) * uint64(len(slots)) >> 32)
		for slots[at] != 0 && keyOf(&s.sums[slots[at]-1].Value) != key {
			at = (at + 1) & (len(slots) - 1)
		}
		if count := len(s.sums); slots[at] == 0 {
			if count == cap(s.sums) {
				return false
			}
			s.sums = s.sums[:count+1]
			s.sums[count].Value = values[start]
			s.sums[count].Weight = 0
			slots[at] = uint32(count + 1)
		}
		sum := &s.sums[slots[at]-1].Weight
		if list.Weights == nil {
			*sum += float64(end - start)
			continue
		}
		for _, weight := range list.Weights[start:end] { // one by one, so that where a piece ends changes no bit
			*sum += weight
		}
	}
	return true
}
