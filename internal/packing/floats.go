package packing

import (
	"math"

	"github.com/ooc/ooc/internal/raw"
)

// The first byte of a list of floats says what its packed integers are. From tenths on, they are
// the floats times one power of ten after another: scores and prices are mostly written so.
const (
	wholeNumbers = iota
	floatBits
	tenths

	mostDecimals = 9
)

// IsWhole reports whether a float is stored as a whole number.
func IsWhole(value float64) bool {
	return !math.Signbit(value) && value <= 1<<53 && value == math.Trunc(value)
}

// FloatPacker appends lists of floats, as whole numbers or decimals where that keeps every bit.
type FloatPacker struct{ scaled []uint64 }

// Append appends one list.
func (p *FloatPacker) Append(out []byte, values []float64) []byte {
	if p.scale(values, 1) {
		return AppendIntegers(append(out, wholeNumbers), p.scaled)
	}
	for decimals := 1; decimals <= mostDecimals; decimals++ {
		if p.scale(values, math.Pow10(decimals)) {
			return AppendIntegers(append(out, byte(tenths+decimals-1)), p.scaled)
		}
	}
	return AppendIntegers(append(out, floatBits), raw.View[uint64](raw.Bytes(values), len(values)))
}

// scale multiplies values by a factor into p.scaled, and reports whether dividing gives them all back.
func (p *FloatPacker) scale(values []float64, factor float64) bool {
	p.scaled = p.scaled[:0]
	for _, value := range values {
		whole := math.RoundToEven(value * factor)
		if math.Signbit(whole) || whole > 1<<53 || whole/factor != value {
			return false
		}
		p.scaled = append(p.scaled, uint64(int64(whole)))
	}
	return true
}

// ReadFloats fills into from a list of floats, from its start-th on.
func ReadFloats(data []byte, start int, into []float64) {
	list := Open(data[1:])
	if data[0] == floatBits {
		Unpack(list, start, raw.View[uint64](raw.Bytes(into), len(into)))
		return
	}
	Unpack(list, start, into)
	if data[0] >= tenths {
		factor := math.Pow10(int(data[0]) - tenths + 1)
		for i := range into {
			into[i] /= factor
		}
	}
}

// AfterFloats is After for a list of floats.
func AfterFloats(data []byte, count int) []byte { return After(data[1:], count) }
