package update

import (
	"iter"
	"math/bits"
	"sort"

	"github.com/ooc/ooc/internal/ingest/scratch"
)

// groupWords is how many words of a rankedSet share a count.
const groupWords = 8

// A rankedSet is a set of numbers that, once counted, gives the place of any among the members and back.
type rankedSet struct {
	words []uint64
	// before has the members before each group of words, and then their number.
	before []uint32
}

func rankedSetBytes(size int64) int64 { return size/8 + size/(16*groupWords) + 256 }

// newRankedSet returns an empty set, for numbers up to size.
func newRankedSet(owner *scratch.Scope, size int64) rankedSet {
	groups := int(size/64/groupWords + 1)
	return rankedSet{scratch.Make[uint64](owner, groups*groupWords), scratch.Make[uint32](owner, groups+1)}
}

func (s rankedSet) add(number uint32)      { s.words[number/64] |= 1 << (number % 64) }
func (s rankedSet) has(number uint32) bool { return s.words[number/64]>>(number%64)&1 != 0 }

// count comes after the last add, and before any of the methods below.
func (s rankedSet) count() {
	var members uint32
	for i, word := range s.words {
		members += uint32(bits.OnesCount64(word))
		s.before[i/groupWords+1] = members
	}
}

func (s rankedSet) size() uint32 { return s.before[len(s.before)-1] }

// below returns how many members are less than a number.
func (s rankedSet) below(number uint32) uint32 {
	last := number / 64
	members := s.before[last/groupWords]
	for _, word := range s.words[last/groupWords*groupWords : last] {
		members += uint32(bits.OnesCount64(word))
	}
	return members + uint32(bits.OnesCount64(s.words[last]&(1<<(number%64)-1)))
}

// gapAt returns how many numbers from one on are not members, up to the end of its group of words at most.
func (s rankedSet) gapAt(number uint32) uint32 {
	index := number / 64
	word := s.words[index] >> (number % 64) << (number % 64)
	for word == 0 && (index+1)%groupWords != 0 {
		index++
		word = s.words[index]
	}
	return index*64 + uint32(bits.TrailingZeros64(word)) - number
}

// member returns the member that has so many before it.
func (s rankedSet) member(place uint32) uint32 {
	group := sort.Search(len(s.before), func(i int) bool { return s.before[i] > place }) - 1
	return s.find(group, place-s.before[group], 0)
}

// other returns the number outside the set that has so many such before it.
func (s rankedSet) other(place uint32) uint32 {
	others := func(group int) int64 { return int64(group)*64*groupWords - int64(s.before[group]) }
	least := int(place / 64 / groupWords)
	most := min(int((int64(place)+int64(s.size()))/64/groupWords), len(s.before)-2)
	group := least + sort.Search(most-least, func(i int) bool { return others(least+i+1) > int64(place) })
	return s.find(group, place-uint32(others(group)), ^uint64(0))
}

// find returns the set bit that has so many before it from a group on, in words that are flipped by a mask.
func (s rankedSet) find(group int, skip uint32, flip uint64) uint32 {
	index := group * groupWords
	for ; skip >= uint32(bits.OnesCount64(s.words[index]^flip)); index++ {
		skip -= uint32(bits.OnesCount64(s.words[index] ^ flip))
	}
	word, number := s.words[index]^flip, uint32(index*64)
	for width := uint32(32); width > 0; width /= 2 {
		if low := uint32(bits.OnesCount64(word & (1<<width - 1))); skip >= low {
			skip, word, number = skip-low, word>>width, number+width
		}
	}
	return number
}

// all yields the members in order.
func (s rankedSet) all() iter.Seq[uint32] {
	return func(yield func(uint32) bool) {
		for i, word := range s.words {
			for ; word != 0; word &= word - 1 {
				if !yield(uint32(i*64 + bits.TrailingZeros64(word))) {
					return
				}
			}
		}
	}
}
