package ingest

import (
	"math"
	"math/big"
)

// exactBits holds any sum of up to 2^64 finite float64 values.
const exactBits = 1024 + 1074 + 64

// An exactSum adds floats without rounding, so the order of its terms does not matter.
// Its value is high + low + rest. Two floats nearly always suffice, and then rest is nil.
type exactSum struct {
	high, low float64
	rest      *big.Float
}

// twoSum returns the rounded sum and what rounding lost, which is not finite on overflow (Knuth).
func twoSum(a, b float64) (sum, lost float64) {
	sum = a + b
	partOfB := sum - a
	return sum, (a - (sum - partOfB)) + (b - partOfB)
}

func (s *exactSum) add(term float64) {
	high, carry := twoSum(s.high, term)
	if low, lost := twoSum(s.low, carry); lost == 0 {
		s.high, s.low = high, low
		return
	}
	if s.rest == nil {
		s.rest = new(big.Float).SetPrec(exactBits)
	}
	s.rest.Add(s.rest, big.NewFloat(term))
}

// round returns the nearest float64, and whether that is finite.
func (s *exactSum) round() (float64, bool) {
	sum := s.high + s.low
	if s.rest != nil {
		total := new(big.Float).Copy(s.rest)
		sum, _ = total.Add(total, big.NewFloat(s.high)).Add(total, big.NewFloat(s.low)).Float64()
	}
	return sum, !math.IsInf(sum, 0)
}
