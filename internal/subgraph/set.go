package subgraph

import (
	"iter"
	"math/bits"

	"github.com/ooc/ooc/internal/budget"
	"github.com/ooc/ooc/internal/fault"
	"github.com/ooc/ooc/internal/raw"
)

// A Set has a bit for each vertex of a graph, outside the Go heap. Only the parts that are touched
// become resident.
type Set struct {
	words  []uint64
	memory *budget.Block
}

// SetBytes returns the memory that a Set of so many vertices can take.
func SetBytes(vertices uint32) int64 { return (int64(vertices) + 63) / 64 * 8 }

// NewSet returns an empty Set.
func NewSet(vertices uint32) *Set {
	memory, err := budget.Alloc(int(SetBytes(vertices)))
	fault.Throw(err)
	return &Set{raw.View[uint64](memory.Bytes, len(memory.Bytes)/8), memory}
}

// Free gives the memory back. It does nothing on a nil Set.
func (s *Set) Free() {
	if s != nil {
		s.words = nil
		s.memory.Free()
	}
}

// Has reports whether a vertex is a member.
func (s *Set) Has(vertex uint32) bool { return s.words[vertex/64]>>(vertex%64)&1 != 0 }

// Add makes a vertex a member.
func (s *Set) Add(vertex uint32) { s.words[vertex/64] |= 1 << (vertex % 64) }

// Remove makes a vertex no member.
func (s *Set) Remove(vertex uint32) { s.words[vertex/64] &^= 1 << (vertex % 64) }

// Fill adds every vertex of a graph that has so many.
func (s *Set) Fill(vertices uint32) {
	for i := range vertices / 64 {
		s.words[i] = ^uint64(0)
	}
	for vertex := vertices &^ 63; vertex < vertices; vertex++ {
		s.Add(vertex)
	}
}

// Intersect removes the members that other lacks.
func (s *Set) Intersect(other *Set) {
	for i, word := range other.words {
		s.words[i] &= word
	}
}

// CountIn returns how many of some vertices are members.
func (s *Set) CountIn(vertices []uint32) int {
	words, count := s.words, uint64(0)
	for _, vertex := range vertices {
		count += words[vertex/64] >> (vertex % 64) & 1
	}
	return int(count)
}

// All yields the members in order.
func (s *Set) All() iter.Seq[uint32] {
	return func(yield func(uint32) bool) {
		for i, word := range s.words {
			for ; word != 0; word &= word - 1 {
				if !yield(uint32(64*i + bits.TrailingZeros64(word))) {
					return
				}
			}
		}
	}
}
