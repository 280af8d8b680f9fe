package kernel

import (
	"math"
	"testing"
)

func checkWeighing[M Number](t *testing.T, value M, weight float64, plussed, multiplied M) {
	t.Helper()
	if got := weigh[M, plus](value, weight); got != plussed {
		t.Errorf("%T %v plus %v is %v, want %v", value, value, weight, got, plussed)
	}
	if got := weigh[M, times](value, weight); got != multiplied {
		t.Errorf("%T %v times %v is %v, want %v", value, value, weight, got, multiplied)
	}
}

func TestIntegersSaturateAlongAnEdge(t *testing.T) {
	checkWeighing[uint32](t, 7, 5.9, 12, 35)
	checkWeighing[uint32](t, math.MaxUint32, 5, math.MaxUint32, math.MaxUint32)
	checkWeighing[uint32](t, math.MaxUint32, -5, math.MaxUint32, math.MaxUint32)
	checkWeighing[uint32](t, math.MaxUint32-2, 5, math.MaxUint32, math.MaxUint32)
	checkWeighing[uint32](t, 7, -5, 2, 0)
	checkWeighing[uint8](t, 0, 1e300, 255, 0)
	checkWeighing[int8](t, -100, -100, -128, 127)
	checkWeighing[int8](t, -100, 220, 120, -128)
	checkWeighing[int64](t, math.MinInt64, 5, math.MinInt64, math.MinInt64)
	checkWeighing[int64](t, math.MaxInt64-1, -1e300, math.MinInt64, math.MinInt64)
	checkWeighing[uint64](t, 1<<63+1, 2, 1<<63+3, math.MaxUint64)
}
