package extsort

import (
	"cmp"
	"math"
	"math/rand/v2"
	"slices"
	"testing"
)

func TestRadixIsStableBeyondTheCache(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	for name, key := range map[string]func() uint64{
		"even":        random.Uint64,
		"skewed":      func() uint64 { return random.Uint64() >> random.IntN(64) },
		"two values":  func() uint64 { return 1<<40 - random.Uint64N(2) },
		"one outlier": func() uint64 { return 1<<50 + random.Uint64N(1<<20) - 1<<50*(random.Uint64N(9999)/9998) },
	} {
		for _, mask := range []uint64{math.MaxUint64, math.MaxUint32} {
			records := make([]Record[int], cachedBytes/8)
			for i := range records {
				records[i] = Record[int]{i, key()}
			}
			want := slices.Clone(records)
			slices.SortFunc(want, func(a, b Record[int]) int { return cmp.Or(cmp.Compare(a.Key&mask, b.Key&mask), a.Value-b.Value) })
			if got, _ := Radix(records, make([]Record[int], len(records)), mask); !slices.Equal(got, want) {
				t.Errorf("%s keys under mask %x are out of order", name, mask)
			}
		}
	}
}
