package packing

import (
	"slices"
	"testing"

	"github.com/ooc/ooc/internal/raw"
)

func TestAListOfRunsSkipsItsZeroGaps(t *testing.T) {
	for count := 2; count <= 1+2*GroupGaps; count++ {
		want := []uint32{7}
		for i := 1; i < count; i++ {
			want = append(want, want[i-1]+1+uint32(i%8/7)<<28)
		}
		page := little.AppendUint32(nil, want[0])
		for at := 1; at < count; at += GroupGaps {
			page = AppendGaps(page, slices.Clone(want[at:min(at+GroupGaps, count)]), want[at-1])
		}
		got, stored := make([]uint32, count+Overrun), new(raw.Page)
		copy(stored[:], page)
		UnpackLists([]StoredList{{stored, 0, uint32(count)}}, got)
		if !slices.Equal(got[:count], want) || len(page) > 6+count {
			t.Fatalf("%d neighbours took %d bytes, and came back as %v", count, len(page), got)
		}
	}
}

func TestGapsOfEveryWidthComeBack(t *testing.T) {
	for width := range 33 {
		for _, count := range []int{1, 2, 5, 6, GroupGaps + 1, GroupGaps + 4} {
			// The sums wrap round, which the codec allows.
			want := []uint32{3}
			for i := 1; i < count; i++ {
				want = append(want, want[i-1]+1+uint32(uint64(1)<<width-1)&^uint32(i&2))
			}
			page := little.AppendUint32([]byte{0xff}, want[0])
			for at := 1; at < count; at += GroupGaps {
				page = AppendGaps(page, slices.Clone(want[at:min(at+GroupGaps, count)]), want[at-1])
			}
			got, stored := make([]uint32, 2*count+Overrun), new(raw.Page)
			copy(stored[:], append(page, 0xff, 0xff, 0xff))
			UnpackLists([]StoredList{{stored, 1, uint32(count)}, {stored, 0, 0}, {stored, 1, uint32(count)}}, got)
			if !slices.Equal(got[:2*count], slices.Concat(want, want)) {
				t.Fatalf("gaps of %d bits: got %v, want twice %v", width, got, want)
			}
		}
	}
}
