package extsort

import (
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"testing"
)

func TestNarrowKeysInRunsComeBackSorted(t *testing.T) {
	file, err := os.Create(filepath.Join(t.TempDir(), "spill"))
	if err != nil {
		t.Fatal(err)
	}
	defer file.Close()
	random := rand.New(rand.NewPCG(1, 1))
	for _, runLength := range []int{2, 100, 40_000} {
		spill := NewSpill[uint64](file, 1)
		spill.KeyBytes = 5
		spill.Aligned = runLength > 2
		writer := spill.Writer(make([]Record[uint64], 1000))
		want := make([]uint64, 40_000)
		for i := range want {
			want[i] = random.Uint64N(1<<12) << 28
		}
		for run := range slices.Chunk(want, runLength) {
			slices.Sort(run)
			for _, key := range run {
				writer.Add(0, Record[uint64]{^key, key})
			}
		}
		sorter := NewSorter(make([]Record[uint64], 3*len(want)), nil)
		sorter.InRuns = true
		var got []uint64
		if err := writer.Flush(); err != nil {
			t.Fatal(err)
		}
		err := sorter.Sort(spill, spill.Buckets[0], func(batch, _ []Record[uint64]) error {
			for _, record := range batch {
				if record.Value == ^record.Key {
					got = append(got, record.Key)
				}
			}
			return nil
		})
		slices.Sort(want)
		if err != nil || !slices.Equal(got, want) || spill.End > 14*int64(len(want)) {
			t.Errorf("runs of %d: %d records came back from %d bytes, with error %v", runLength, len(got), spill.End, err)
		}
	}
}
