package bitmap

import "iter"

// Occupied yields the shards in which the set has members.
func (s *Set) Occupied() iter.Seq[int] {
	return func(yield func(int) bool) {
		for shard := s.Next(0); shard < s.Shards(); shard = s.Next(shard + 1) {
			if !yield(shard) {
				return
			}
		}
	}
}

// LeadingRange returns how many of some ascending numbers follow the first with no gap, itself included.
func LeadingRange(numbers []uint32) int {
	if int(numbers[len(numbers)-1]-numbers[0]) == len(numbers)-1 {
		return len(numbers)
	}
	count := 1
	for numbers[count] == numbers[0]+uint32(count) {
		count++
	}
	return count
}
