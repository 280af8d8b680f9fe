// Package exact adds floats without rounding, so that the order of the terms does not matter.
// It imports only the standard library.
package exact

import (
	"math"
	"math/big"
)

// exactBits holds any sum of up to 2^64 finite float64 values.
const exactBits = 1024 + 1074 + 64

// A Sum starts at zero. Its value is high + low + rest. Two floats nearly always suffice, and then
// rest is nil.
type Sum struct {
	high, low float64
	rest      *big.Float
}

// SumOf returns the Sum of one term.
func SumOf(term float64) Sum { return Sum{high: term} }

// TwoSum returns the rounded sum and what rounding lost, which is not finite on overflow (Knuth).
func TwoSum(a, b float64) (sum, lost float64) {
	sum = a + b
	partOfB := sum - a
	return sum, (a - (sum - partOfB)) + (b - partOfB)
}

// Add adds a finite term.
func (s *Sum) Add(term float64) {
	high, carry := TwoSum(s.high, term)
	low, lost := TwoSum(s.low, carry)
	if lost == 0 {
		s.high, s.low = high, low
		return
	}
	if s.rest == nil {
		s.rest = new(big.Float).SetPrec(exactBits)
	}
	s.rest.Add(s.rest, big.NewFloat(term))
}

// Round returns the nearest float64, which is infinite on overflow, and the nearest to what is left.
func (s *Sum) Round() (sum, rest float64) {
	if s.rest == nil {
		return TwoSum(s.high, s.low)
	}
	total := new(big.Float).Copy(s.rest)
	total.Add(total, big.NewFloat(s.high))
	total.Add(total, big.NewFloat(s.low))
	sum, _ = total.Float64()
	if !math.IsInf(sum, 0) {
		rest, _ = total.Sub(total, big.NewFloat(sum)).Float64()
	}
	return sum, rest
}
