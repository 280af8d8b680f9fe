package extsort

import (
	"cmp"
	"errors"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/ooc/ooc/internal/fault"
)

func device(t *testing.T) *os.File {
	file, err := os.Create(filepath.Join(t.TempDir(), "spill"))
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { file.Close() })
	return file
}

func TestSortIsStableInAnyMemory(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	for name, key := range map[string]func() uint64{
		"wide":   random.Uint64,
		"skewed": func() uint64 { return random.Uint64() >> random.IntN(64) },
		"few":    func() uint64 { return random.Uint64N(3) << 40 },
	} {
		for _, count := range []int{0, 1, 30, 1000, 100_000} {
			spill := NewSpill[int](device(t), 2)
			writer := spill.Writer(make([]Record[int], 600))
			want := make([]Record[int], count)
			for i := range want {
				want[i] = Record[int]{i, key()}
				writer.Add(int(want[i].Key>>63), want[i])
			}
			slices.SortStableFunc(want, func(a, b Record[int]) int { return cmp.Compare(a.Key, b.Key) })

			var got []Record[int]
			err := writer.Flush()
			sorter := NewSorter(make([]Record[int], LeastSorter[int]()), device(t))
			for _, bucket := range spill.Buckets {
				err = errors.Join(err, sorter.Sort(spill, bucket, func(batch, _ []Record[int]) error {
					got = append(got, batch...)
					return nil
				}))
			}
			if err != nil || !slices.Equal(got, want) {
				t.Errorf("%d %s keys are not in stable order (error %v)", count, name, err)
			}
		}
	}
}

func TestScanFindsDamage(t *testing.T) {
	file := device(t)
	spill := NewSpill[struct{}](file, 1)
	writer := spill.Writer(make([]Record[struct{}], 100))
	for key := range uint64(1000) {
		writer.Add(0, Record[struct{}]{Key: key})
	}
	err := writer.Flush()
	if _, writeErr := file.WriteAt([]byte{0xff}, 4001); err != nil || writeErr != nil {
		t.Fatal(err, writeErr)
	}
	buffer := make([]Record[struct{}], LeastBuffer[struct{}]())
	if err := spill.Scan(spill.Buckets[0], buffer, func([]Record[struct{}]) error { return nil }); !errors.Is(err, fault.ErrDamaged) {
		t.Fatalf("got %v, want damage", err)
	}
}
