package packing

import (
	"slices"
	"testing"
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
		got := make([]uint32, count)
		UnpackList(append(page, make([]byte, 8)...), 0, got)
		if !slices.Equal(got, want) || len(page) > 6+count {
			t.Fatalf("%d neighbours took %d bytes, and came back as %v", count, len(page), got)
		}
	}
}
