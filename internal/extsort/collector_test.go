package extsort

import (
	"cmp"
	"math/rand/v2"
	"os"
	"slices"
	"testing"
)

func TestACollectorSortsStablyInMemoryAndOnDisk(t *testing.T) {
	dir, files := t.TempDir(), 0
	c := NewCollector[int](0, func() (File, error) {
		files++
		return os.CreateTemp(dir, "")
	})
	defer c.Close()
	random := rand.New(rand.NewPCG(1, 1))
	for _, count := range []int{0, c.Room(), 20 * c.Room(), 3} {
		var got, want []Record[int]
		for i := range count {
			want = append(want, Record[int]{Value: i, Key: random.Uint64N(1 << random.IntN(20))})
			c.Add(want[i])
		}
		for batch := range c.Drain() {
			got = append(got, batch...)
		}
		slices.SortStableFunc(want, func(a, b Record[int]) int { return cmp.Compare(a.Key, b.Key) })
		if !slices.Equal(got, want) {
			t.Fatalf("%d records came back as %d, or out of order", count, len(got))
		}
	}
	if files != 2 {
		t.Fatalf("it made %d files, want 2", files)
	}
}
