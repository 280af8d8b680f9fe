package kernel

import (
	"math"
	"math/bits"
)

// weigh applies an edge's weight to the value that crosses it. Floats are weighed in 64 bits, where
// every weight is finite, so that an identity never becomes NaN.
func weigh[M Number, Weighing choice](value M, weight float64) M {
	var weighing Weighing
	if M(1)/2 == 0 {
		return weighInteger(value, weight, len(weighing) == len(plus{}))
	}
	if len(weighing) == len(plus{}) {
		return M(float64(value) + weight)
	}
	// The conversion forbids a fused multiply-add, which rounds otherwise. Adding 0 makes -0 into 0,
	// as the product of an identity may.
	return M(float64(value)*weight) + 0 //nolint:staticcheck // see above
}

// A wide integer is a sign and a magnitude. The greatest magnitude also stands for any beyond it.
type wide struct {
	magnitude uint64
	negative  bool
}

func widen[M Number](value M) wide {
	if value < 0 {
		return wide{-uint64(int64(value)), true}
	}
	return wide{uint64(value), false}
}

func (a wide) plus(b wide) wide {
	switch {
	case a.negative == b.negative:
		total, carry := bits.Add64(a.magnitude, b.magnitude, 0)
		return wide{total | -carry, a.negative}
	case a.magnitude >= b.magnitude:
		return wide{a.magnitude - b.magnitude, a.negative}
	}
	return wide{b.magnitude - a.magnitude, b.negative}
}

func (a wide) times(b wide) wide {
	high, low := bits.Mul64(a.magnitude, b.magnitude)
	if high != 0 {
		low = math.MaxUint64
	}
	return wide{low, a.negative != b.negative}
}

// weighInteger drops the weight's fraction, and saturates. The greatest M, and the least if it is
// negative, stand for infinities, which no weight changes: "unreached" plus 5 is still unreached.
func weighInteger[M Number](value M, weight float64, adds bool) M {
	lowest, highest := limits[M]()
	if value == highest || value == lowest && lowest < 0 {
		return value
	}
	whole := wide{math.MaxUint64, weight < 0}
	if size := math.Abs(weight); size < 1<<64 {
		whole.magnitude = uint64(size)
	}
	result := widen(value).times(whole)
	if adds {
		result = widen(value).plus(whole)
	}
	switch {
	case !result.negative:
		return M(min(result.magnitude, uint64(highest)))
	case result.magnitude >= widen(lowest).magnitude:
		return lowest
	}
	return -M(result.magnitude)
}
