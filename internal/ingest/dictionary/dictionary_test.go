package dictionary

import (
	"fmt"
	"maps"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/cockroachdb/pebble/v2/vfs"

	"github.com/ooc/ooc/internal/budget"
	"github.com/ooc/ooc/internal/edgeio"
	"github.com/ooc/ooc/internal/ingest/scratch"
	"github.com/ooc/ooc/storage"
)

func newScope(t *testing.T) *scratch.Scope {
	scope := &scratch.Scope{Dir: scratch.Dir{FS: storage.Simulated(vfs.NewMem()), Path: "/"}}
	t.Cleanup(scope.Clear)
	return scope
}

func noTick() {}

func spell(entry *Entry) string {
	if len(entry.Text) > 0 {
		return string(entry.Text)
	}
	return string(edgeio.AppendInteger(nil, entry.Number, entry.Negative))
}

func writePositions(scope *scratch.Scope, count int64, position func(rank uint32) uint32) scratch.File {
	out := scope.Create()
	for rank := range uint32(count) {
		out.Uint32(position(rank))
	}
	return out.Finish()
}

// The tables are large enough to grow, for some hashes to collide, and for their runs to have many blocks.
func TestSlotsLeadBackToTheirIDsThroughAMergeInRanges(t *testing.T) {
	for kind, name := range map[Kind]func(uint64) string{
		{}:           func(n uint64) string { return fmt.Sprint(int64(n * 0x9e3779b97f4a7c15)) },
		{Text: true}: func(n uint64) string { return fmt.Sprintf("id-%x", n*0x9e3779b97f4a7c15) },
	} {
		scope, random := newScope(t), rand.New(rand.NewPCG(1, 1))
		table, degrees := NewTable(scope, kind, 1<<19, 32*budget.MiB), map[string]uint64{}
		var runs []SortedRun
		var given []map[uint32]string
		for _, ends := range []int{250_000, 30_000, 2} {
			ids := map[uint32]string{}
			for ends > 0 {
				var batch edgeio.Batch
				slots := make([]uint32, min(ends, 2*table.Room(), 1000))
				for range slots {
					batch.AddVertex([]byte(name(random.Uint64N(400_000))))
				}
				table.Add(&batch, 0, slots, 1)
				for i, slot := range slots {
					ids[slot] = batch.ID(i)
					degrees[ids[slot]]++
				}
				ends -= len(slots)
			}
			runs, given = append(runs, table.Write(scope)), append(given, ids)
		}

		var pieces []SortedRun
		for _, within := range Divide(scope, runs, 4) {
			pieces = append(pieces, Merge(scope, runs, within, noTick))
			if count := pieces[len(pieces)-1].Count; count > int64(len(degrees))*2/5 {
				t.Errorf("%+v: one of four ranges has %d of %d ids", kind, count, len(degrees))
			}
		}
		merged := Join(pieces)
		var byRank []string
		var last Entry
		for ids := merged.Open(scope); ids.Next(); {
			if len(byRank) > 0 && compareIDs(&last, &ids.Entry) >= 0 || ids.Degree != degrees[spell(&ids.Entry)] {
				t.Fatalf("%+v: after %+v comes %+v", kind, last, ids.Entry)
			}
			last = Entry{Negative: ids.Negative, Number: ids.Number, Text: slices.Clone(ids.Text)}
			byRank = append(byRank, spell(&last))
		}
		if len(byRank) != len(degrees) || merged.Count != int64(len(degrees)) {
			t.Fatalf("%+v: %d ids came back and %d were counted, of %d", kind, len(byRank), merged.Count, len(degrees))
		}

		merged.Positions = writePositions(scope, merged.Count, func(rank uint32) uint32 { return rank })
		for i, positions := range merged.PassDown(scope, len(runs), noTick) {
			runs[i].Positions = positions
			rankOf := make([]uint32, runs[i].Count)
			runs[i].MapSlots(scope.Dir, rankOf)
			for slot, id := range given[i] {
				if byRank[rankOf[slot]] != id {
					t.Fatalf("%+v: slot %d of run %d leads to %s, not %s", kind, slot, i, byRank[rankOf[slot]], id)
				}
			}
		}
	}
}

func TestDenseIDsAreCountedAndMapped(t *testing.T) {
	const bound, classes = 5000, 61
	scope, random := newScope(t), rand.New(rand.NewPCG(1, 1))
	census, degrees := NewCensus(scope, bound, 2), map[uint32]uint64{}
	defer census.Close()
	for item := range 40 {
		ends := make([]uint32, 2*ItemEdges)
		for i := range ends {
			ends[i] = bound - 1 - uint32(bound*math.Pow(random.Float64(), 20))
			degrees[ends[i]]++
		}
		census.Add(item%2, ends)
	}
	run, ids := census.Write(scope, noTick), slices.Sorted(maps.Keys(degrees))
	entries := run.Open(scope)
	for _, id := range ids {
		if !entries.Next() || entries.Number != uint64(id) || entries.Degree != degrees[id] {
			t.Fatalf("got %+v, want %d with degree %d", entries.Entry, id, degrees[id])
		}
	}

	// Each class has its own series of positions, and some ids have none.
	var next [classes]uint32
	var want []uint32
	run.Positions = writePositions(scope, run.Count, func(uint32) uint32 {
		position := uint32(math.MaxUint32)
		if class := random.Uint32N(classes + 1); class < classes {
			position = class<<26 + next[class]
			next[class]++
		}
		want = append(want, position)
		return position
	})
	positions := NewDenseMap(scope, run, bound)
	for some := range slices.Chunk(ids, 2*ItemEdges) {
		positions.Translate(some)
	}
	if !slices.Equal(ids, want) {
		t.Error("the ids do not map to their positions")
	}
}

func TestEdgesOfEveryWidthComeBack(t *testing.T) {
	scope, random := newScope(t), rand.New(rand.NewPCG(1, 1))
	out := scope.Create()
	var ends []uint32
	var weights []float64
	for width := range 33 {
		greatest := uint32(uint64(1)<<width - 1)
		for range ItemEdges {
			ends = append(ends, random.Uint32()&greatest, random.Uint32()&greatest)
			weights = append(weights, random.Float64())
		}
		WriteEdges(out, ends[2*width*ItemEdges:], greatest, weights[width*ItemEdges:])
	}
	var buffer [2 * ItemEdges]uint32
	var gotEnds []uint32
	var gotWeights []float64
	for in := scope.Open(out.Finish()); in.More(); {
		someEnds, someWeights := ReadEdges[float64](in, &buffer)
		gotEnds, gotWeights = append(gotEnds, someEnds...), append(gotWeights, someWeights...)
	}
	if !slices.Equal(gotEnds, ends) || !slices.Equal(gotWeights, weights) {
		t.Error("the edges differ")
	}
}
