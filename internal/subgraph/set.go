package subgraph

import (
	"iter"
	"math/bits"

	"github.com/ooc/ooc/bitmap"
	"github.com/ooc/ooc/internal/budget"
	"github.com/ooc/ooc/internal/fault"
	"github.com/ooc/ooc/internal/raw"
)

// A Set has a bit for each vertex of a graph, outside the Go heap. Only the parts that are touched
// become resident.
type Set struct {
	bitmap.Dense
	memory *budget.Block
}

// SetBytes returns the memory that a Set of so many vertices can take.
func SetBytes(vertices uint32) int64 { return 8 * int64(bitmap.WordsFor(vertices)) }

// NewSet returns an empty Set.
func NewSet(vertices uint32) *Set {
	memory, err := budget.Alloc(int(SetBytes(vertices)))
	fault.Throw(err)
	return &Set{raw.View[uint64](memory.Bytes, bitmap.WordsFor(vertices)), memory}
}

// Free gives the memory back. It does nothing on a nil Set.
func (s *Set) Free() {
	if s != nil {
		s.Dense = nil
		s.memory.Free()
	}
}

// Intersect removes the members that other lacks.
func (s *Set) Intersect(other bitmap.Dense) {
	for i, word := range other {
		s.Dense[i] &= word
	}
}

// CountIn returns how many of some vertices are members.
func (s *Set) CountIn(vertices []uint32) (count int) {
	members := s.Dense
	for _, vertex := range vertices {
		count += bitmap.Bit(members.Has(vertex))
	}
	return count
}

// All yields the members in order.
func (s *Set) All() iter.Seq[uint32] {
	return func(yield func(uint32) bool) {
		for i, word := range s.Dense {
			for ; word != 0; word &= word - 1 {
				if !yield(uint32(64*i + bits.TrailingZeros64(word))) {
					return
				}
			}
		}
	}
}
