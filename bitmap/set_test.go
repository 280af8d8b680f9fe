package bitmap

import (
	"bytes"
	"maps"
	"math/rand/v2"
	"slices"
	"testing"
)

const testShards, testSpan = 70, 1 << 13

// A plainSet is the model of a Set.
type plainSet [testShards]map[uint32]bool

func newPlainSet() (set plainSet) {
	for shard := range set {
		set[shard] = map[uint32]bool{}
	}
	return set
}

func agree(t *testing.T, got *Set, want plainSet) {
	t.Helper()
	count, next := 0, testShards
	for shard := testShards - 1; shard >= 0; shard-- {
		members := slices.Sorted(maps.Keys(want[shard]))
		count += len(members)
		if len(members) > 0 {
			next = shard
		}
		if !slices.Equal(got.Members(shard, make([]uint32, testSpan)), members) || got.Next(shard) != next {
			t.Fatalf("shard %d has %d members, want %d; the next is %d, want %d", shard, got.CountIn(shard), len(members), got.Next(shard), next)
		}
	}
	if got.Count() != int64(count) {
		t.Fatalf("the count is %d, want %d", got.Count(), count)
	}
}

func TestSetsAndMarksAgreeWithMaps(t *testing.T) {
	random, marks := rand.New(rand.NewPCG(1, 1)), NewMarks(testSpan)
	sets, models := [2]*Set{NewSet(testShards), NewSet(testShards)}, [2]plainSet{newPlainSet(), newPlainSet()}
	for range 150 {
		which, shard := random.IntN(2), []int{0, 63, 64, testShards - 1}[random.IntN(4)]
		set, other := sets[which], sets[1-which]
		model, otherModel := models[which][shard], models[1-which][shard]
		switch random.IntN(7) {
		case 0:
			set.Drop(shard)
			clear(model)
		case 1:
			masters := uint32(1 + random.IntN(300))
			set.Fill(shard, int(masters))
			clear(model)
			for member := range masters {
				model[member] = true
			}
		case 2:
			set.Union(shard, other)
			maps.Copy(model, otherModel)
		case 3:
			set.Subtract(shard, other)
			maps.DeleteFunc(model, func(member uint32, _ bool) bool { return otherModel[member] })
		case 4:
			marks.Load(other, shard)
			maps.Copy(model, otherModel)
			fallthrough
		default:
			// The counts lie on both sides of fewMarks, and of roaring's change from arrays to bitmaps.
			for range []int{1, fewMarks, fewMarks + 1, 1, fewMarks, fewMarks + 1, testSpan}[random.IntN(7)] {
				member := random.Uint32N(testSpan)
				marks.Mark(member)
				model[member] = true
			}
			marks.MoveTo(set, shard)
		}
		agree(t, set, models[which])
		agree(t, other, models[1-which])
	}
	var stream bytes.Buffer
	read := NewSet(testShards)
	if err := sets[0].WriteShards(&stream, 0, testShards); err != nil {
		t.Fatal(err)
	}
	if NewSet(0).ReadShards(bytes.NewReader(stream.Bytes())) == nil {
		t.Error("a set of another graph was read")
	}
	if err := read.ReadShards(&stream); err != nil {
		t.Fatal(err)
	}
	agree(t, read, models[0])
}
