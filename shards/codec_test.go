package shards

import (
	"math/rand/v2"
	"slices"
	"testing"
)

func TestGroupsOfEveryWidthGiveBackTheirEdges(t *testing.T) {
	random, seen := rand.New(rand.NewPCG(1, 1)), map[int]bool{}
	const lo = 3 * MaxMasters
	for range 50 {
		var want, got []uint64
		for neighbor := uint64(0); len(want) < 2000 && neighbor < 1<<31; {
			span, gaps := uint64(1)<<random.IntN(17), uint64(1)<<random.IntN(20)
			least := min(random.Uint64N(2*MaxMasters), MaxMasters-span)
			for range 1 + random.IntN(300) {
				neighbor += random.Uint64N(gaps)
				want = append(want, neighbor<<32|(lo+least+random.Uint64N(span)))
			}
		}
		var block Block
		block.open(appendBlock(nil, want, lo))
		for !block.IsEmpty() {
			group, _, _ := SplitGroup(block.Groups)
			seen[group.EdgeBytes()] = true
			if int(group.Base)+1<<group.MasterBits() > MaxMasters {
				t.Fatalf("the group %v reaches past the accumulators", group)
			}
			masters, neighbors, _ := block.Take()
			for i, master := range masters {
				got = append(got, uint64(neighbors[i])<<32|(lo+uint64(master)))
			}
		}
		if !slices.Equal(got, want) {
			t.Fatal("the edges changed")
		}
	}
	if len(seen) != 5 {
		t.Errorf("only the widths %v were tried", seen)
	}
}

func TestFirstNeighborsAreTheSameWithoutTheirColumn(t *testing.T) {
	graph := buildSample(300)
	defer graph.Close()
	pages := must(graph.NewCache(0, 2))
	defer pages.Close()
	for _, hasColumn := range []bool{true, false} {
		for i := range graph.sides[In].halves {
			graph.sides[In].halves[i].hasFirstNeighbors = hasColumn
		}
		reader := graph.NewReader(pages)
		for position := uint32(0); position < graph.Vertices; position += 13 {
			for i, got := range reader.FirstNeighbors(In, position) {
				if want := append(list(position+uint32(i)), NoNeighbor)[0]; got != want {
					t.Fatalf("the first neighbour of %d is %d, want %d", position+uint32(i), got, want)
				}
			}
		}
	}
}

func TestKeptBlocksAreNotReadAgain(t *testing.T) {
	graph := buildSample(300)
	defer graph.Close()
	pages := must(graph.NewCache(0, 1))
	defer pages.Close()
	reader, rule := graph.NewReader(pages), Sum
	sweep := func(kept *Kept) (total float64, read int64) {
		space, before := make([]byte, SweepBytes(true)), reader.BytesRead
		blocks := reader.Sweep(In, 0, &rule, &space)
		blocks.Keep(kept)
		for blocks.More() {
			masters, neighbors, weights := blocks.Take()
			for i, master := range masters {
				total += float64(master) * float64(neighbors[i]) * max(weights[i], 0)
			}
		}
		return total, reader.BytesRead - before
	}
	want, all := sweep(nil)
	room := graph.BlockBytes(In, 0) + graph.WeightBytes(In, 0)
	for _, short := range []int{0, 1} {
		kept := NewKept(make([]byte, room-short))
		first, _ := sweep(kept)
		second, read := sweep(kept)
		if first != want || second != want || (read > 0) != (short > 0) || read >= all {
			t.Errorf("%d bytes short: the sums are %v and %v, want %v; %d bytes of %d were read again", short, first, second, want, read, all)
		}
	}
}
