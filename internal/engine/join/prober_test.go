package join

import (
	"math/rand/v2"
	"slices"
	"testing"
)

func ascending(random *rand.Rand, count, below int) []uint32 {
	var numbers []uint32
	for _, number := range random.Perm(below)[:count] {
		numbers = append(numbers, uint32(number))
	}
	slices.Sort(numbers)
	return numbers
}

func TestALowerListSeparatesMutualNeighbours(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	var lists lowerLists
	for range 100 {
		in, out := ascending(random, random.IntN(40), 60), ascending(random, random.IntN(40), 60)
		var oneWay, mutual []uint32
		for position := range uint32(60) {
			if isIn, isOut := slices.Contains(in, position), slices.Contains(out, position); isIn && isOut {
				mutual = append(mutual, position)
			} else if isIn || isOut {
				oneWay = append(oneWay, position)
			}
		}
		lists.merge(in, out)
		if !slices.Equal(lists.oneWay, oneWay) || !slices.Equal(lists.mutual, mutual) {
			t.Fatalf("%v and %v gave %v and %v", in, out, lists.oneWay, lists.mutual)
		}
	}
}

// Positions run past the number of buckets, so that some share one.
func TestMeetCountsExactlyTheCommonMembers(t *testing.T) {
	const positions = 3 * buckets
	random := rand.New(rand.NewPCG(2, 2))
	for range 5 {
		space := make([]byte, tableBytes)
		p := newProber(nil, &space, nil)
		own, other := ascending(random, 20_000, positions), ascending(random, 1+random.IntN(5000), positions)
		p.enter(own, overOneWay)
		var common uint64
		for _, position := range other {
			if _, found := slices.BinarySearch(own, position); found {
				common++
			}
		}
		if got := p.meet(other, positions, overMutual).triangles(); got.Count != common || got.Links != common {
			t.Fatalf("the last vertex got %+v, want %d of each", got, common)
		}
		for _, m := range p.members[1:] {
			if _, isCommon := slices.BinarySearch(other, m.position); isCommon != (m.found == overMutual) {
				t.Fatalf("member %d is credited %x", m.position, m.found)
			}
		}
	}
}
