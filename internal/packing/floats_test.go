package packing

import (
	"math"
	"slices"
	"testing"
)

func TestFloatsKeepEveryBit(t *testing.T) {
	for _, test := range []struct {
		values []float64
		kind   byte
	}{
		{[]float64{0, 7, 1 << 53}, wholeNumbers},
		{[]float64{0.1, 3, 19.9}, tenths},
		{[]float64{0.5, 0.999999, 0.000001}, tenths + 5},
		{[]float64{0.1, math.Nextafter(0.3, 1)}, floatBits},
		{[]float64{0.5, math.Copysign(0, -1)}, floatBits},
		{[]float64{0.5, -0.5}, floatBits},
		{[]float64{0.5, 1 << 53}, floatBits},
		{[]float64{5e-324, 1e308, math.Inf(1), math.NaN()}, floatBits},
	} {
		packed := slices.Grow(new(FloatPacker).Append(nil, test.values), 8)
		got := make([]float64, len(test.values)-1)
		ReadFloats(packed, 1, got)
		same := slices.EqualFunc(got, test.values[1:], func(a, b float64) bool { return math.Float64bits(a) == math.Float64bits(b) })
		if !same || packed[0] != test.kind {
			t.Errorf("%v came back as %v, from kind %d, want %d", test.values, got, packed[0], test.kind)
		}
	}
}
