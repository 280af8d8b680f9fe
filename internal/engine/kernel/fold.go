// Package kernel holds the inner loops that fold values along the edges of a block.
//
// Go calls a generic program's functions through a pointer, which would cost more than the edge
// itself. The common folds are therefore declared, and get loops with no call and no branch.
package kernel

import (
	"math"

	"github.com/ooc/ooc/internal/raw"
	"github.com/ooc/ooc/shards"
)

// Number is a type that the declared folds work on.
type Number interface {
	~int8 | ~int16 | ~int32 | ~int64 | ~int | ~uint8 | ~uint16 | ~uint32 | ~uint64 | ~uint | ~float32 | ~float64
}

// A Fold is a way to make one value of many.
type Fold[M any] struct {
	Combine func(a, b M) M
	// Along, if set, is what an edge does to the value that crosses it. It may stop it.
	Along func(value M, weight float64) (M, bool)
	// Empty is the fold of no values.
	Empty M
	// AnyOrder says that the order of the values cannot change a bit of the result.
	AnyOrder bool
	// Declared is nil if the fold costs a call for each edge.
	Declared *Declared[M]
}

// Declared is the tight form of a Fold.
type Declared[M any] struct {
	// Sweep folds a block's edges into their masters' accumulators, up to the end of the window.
	Sweep func(block *shards.Block, window Window[M], accumulators []M)

	// Blanks says that a blank value changes no accumulator along any edge, so that Sweep can run
	// over vertices that sent nothing. Tells adds that only blanks leave an accumulator blank.
	Blanks, Tells bool
	// Blank blanks the values whose bits are not set, and reports whether one was blank already.
	Blank func(values []M, keep []uint64) bool
	// MarkFilled sets the bit of each accumulator that is not blank.
	MarkFilled func(accumulators []M, marks []uint64)

	// Plus and Times return the same fold of each value plus, or times, its edge's weight.
	Plus, Times func() Fold[M]
}

// A Window is the values of a range of positions.
type Window[M any] struct {
	First  uint32
	Values []M
	// Senders has a bit for each value that counts. It is nil if all do.
	Senders []uint64
}

// An operation and a weighing are array types that differ in length. That makes each a constant in
// its own instance of a loop, so the compiler removes the switches on them.
type (
	sum      = [0]byte
	least    = [1]byte
	greatest = [2]byte

	plain = [0]byte
	plus  = [1]byte
	times = [2]byte

	choice interface{ [0]byte | [1]byte | [2]byte }
)

// Sum returns the fold that adds.
func Sum[M Number]() Fold[M] { return declare[M, sum, plain]() }

// Min returns the fold that keeps the least.
func Min[M Number]() Fold[M] { return declare[M, least, plain]() }

// Max returns the fold that keeps the greatest.
func Max[M Number]() Fold[M] { return declare[M, greatest, plain]() }

func combine[M Number, Op choice](a, b M) M {
	var op Op
	switch len(op) {
	case len(sum{}):
		return a + b
	case len(least{}):
		return min(a, b)
	}
	return max(a, b)
}

// weigh works on floats in 64 bits, where every weight is finite, so that a blank never becomes NaN.
func weigh[M Number, Weighing choice](value M, weight float64) M {
	var weighing Weighing
	switch adds, isFloat := len(weighing) == len(plus{}), M(1)/2 != 0; {
	case adds && isFloat:
		return M(float64(value) + weight)
	case adds:
		return value + M(weight)
	case isFloat:
		// The conversion forbids a fused multiply-add, which rounds otherwise. Adding 0 makes -0 into 0,
		// as the product of a blank may.
		return M(float64(value)*weight) + 0 //nolint:staticcheck // see above
	}
	return value * M(weight)
}

func declare[M Number, Op, Weighing choice]() Fold[M] {
	var op Op
	var weighing Weighing
	lowest, highest, isFloat := limits[M]()
	// Minus zero is the one float that leaves any other as it is when added, and no other sum gives it.
	blank := [...]M{-M(0), highest, lowest}[len(op)]
	if isFloat && len(op) == len(sum{}) {
		blank = M(math.Copysign(0, -1))
	}
	fold := Fold[M]{
		Combine:  func(a, b M) M { return combine[M, Op](a, b) },
		Empty:    [...]M{0, highest, lowest}[len(op)],
		AnyOrder: !isFloat || len(op) != len(sum{}),
		Declared: &Declared[M]{
			Sweep:      sweep[M, Op, Weighing],
			Blank:      func(values []M, keep []uint64) bool { return blankOut(values, keep, blank) },
			MarkFilled: func(accumulators []M, marks []uint64) { markFilled(accumulators, marks, blank) },
			Plus:       declare[M, Op, plus],
			Times:      declare[M, Op, times],
		},
	}
	adds, declared := len(op) == len(sum{}), fold.Declared
	switch len(weighing) {
	case len(plain{}):
		declared.Blanks, declared.Tells = true, isFloat || !adds
		return fold
	case len(plus{}):
		if declared.Blanks, declared.Tells = isFloat && !adds, true; declared.Blanks {
			// A sum that is blank, which here is infinite, does not cross: a sweep could not tell that it had.
			declared.Blank = func(values []M, keep []uint64) bool {
				blankOut(values, keep, blank)
				return false
			}
			fold.Along = func(value M, weight float64) (M, bool) {
				value = weigh[M, plus](value, weight)
				return value, value != blank
			}
			return fold
		}
	default:
		declared.Blanks = adds
	}
	fold.Along = func(value M, weight float64) (M, bool) { return weigh[M, Weighing](value, weight), true }
	return fold
}

func limits[M Number]() (lowest, highest M, isFloat bool) {
	var zero M
	switch bits := 8 * raw.Size[M](); {
	case (zero+1)/2 != 0:
		return M(math.Inf(-1)), M(math.Inf(1)), true
	case zero-1 > 0:
		return 0, zero - 1, false
	default:
		highest = M(uint64(1)<<(bits-1) - 1)
		return -highest - 1, highest, false
	}
}
