// Package kernel holds the inner loops that fold values along edges.
//
// Go calls a generic program's functions through a pointer, which would cost more than the edge
// itself. The common folds are therefore declared, and get loops with no call and no branch.
//
// It may import shards, bitmap and paged, and no other part of the engine.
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

// Declared holds the loops of a Fold that need no call for each edge.
type Declared[M any] struct {
	Laws
	// Sweep folds a block's edges into their masters' accumulators, up to the end of the window.
	Sweep func(block *shards.Block, window Window[M], accumulators []M)
	// FoldList folds the values of some neighbours into a total, where they lie.
	FoldList func(total M, neighbors []uint32, weights []float64, values []M) M
	// Push folds a value into the accumulator of each target. It is nil unless the fold is unweighted
	// and AnyOrder.
	Push func(targets []uint32, value M, into *Pushed)
	// Mask puts the identity in place of the values whose bits are not set. It reports whether one
	// of the others is the identity too.
	Mask func(values []M, keep []uint64) bool
	// MarkFilled sets the bit of each accumulator that is not the identity.
	MarkFilled func(accumulators []M, marks []uint64)

	// Plus and Times return the same fold of each value plus, or times, its edge's weight.
	Plus, Times func() Fold[M]

	cross func(edges *Edges, values, messages []M) int
}

// Laws are the properties of a declared fold that allow short cuts.
type Laws struct {
	// IdentityIsSilent is true if the identity changes no accumulator along any edge, so that a
	// sweep can run over vertices that sent nothing.
	IdentityIsSilent bool
	// IdentityMeansUnreached is true if folding any other value moves an accumulator off the
	// identity, so that no separate marks are needed.
	IdentityMeansUnreached bool
	// Idempotent is true if a value that arrives over several edges counts as one.
	Idempotent bool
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
	or       = [3]byte

	plain = [0]byte
	plus  = [1]byte
	times = [2]byte

	choice interface {
		[0]byte | [1]byte | [2]byte | [3]byte
	}
)

// Sum returns the fold that adds.
func Sum[M Number]() Fold[M] { return declare[M, sum, plain]() }

// Min returns the fold that keeps the least.
func Min[M Number]() Fold[M] { return declare[M, least, plain]() }

// Max returns the fold that keeps the greatest.
func Max[M Number]() Fold[M] { return declare[M, greatest, plain]() }

// Or returns the fold that keeps every flag that is set.
func Or() Fold[uint8] { return declare[uint8, or, plain]() }

func combine[M Number, Op choice](a, b M) M {
	var op Op
	switch len(op) {
	case len(sum{}):
		return a + b
	case len(least{}):
		return min(a, b)
	case len(or{}):
		return M(uint8(a) | uint8(b))
	}
	return max(a, b)
}

func declare[M Number, Op, Weighing choice]() Fold[M] {
	var op Op
	var weighing Weighing
	lowest, highest := limits[M]()
	adds := len(op) == len(sum{})
	empty := [...]M{0, highest, lowest, 0}[len(op)]
	identity := empty
	if adds && isFloat[M]() {
		// Minus zero is the one float that leaves any other as it is when added, and no other sum gives it.
		identity = M(math.Copysign(0, -1))
	}
	declared := &Declared[M]{
		Sweep:      sweep[M, Op, Weighing],
		FoldList:   foldList[M, Op, Weighing],
		Mask:       func(values []M, keep []uint64) bool { return maskValues(values, keep, identity) },
		MarkFilled: func(accumulators []M, marks []uint64) { markFilled(accumulators, marks, identity) },
		Plus:       declare[M, Op, plus],
		Times:      declare[M, Op, times],
	}
	fold := Fold[M]{
		Combine:  func(a, b M) M { return combine[M, Op](a, b) },
		Along:    func(value M, weight float64) (M, bool) { return weigh[M, Weighing](value, weight), true },
		Empty:    empty,
		AnyOrder: !adds || !isFloat[M](),
		Declared: declared,
	}
	stops := false
	declared.cross = func(edges *Edges, values, messages []M) int {
		return cross[M, Weighing](edges, values, messages, stops, identity)
	}
	switch {
	case len(weighing) == len(plain{}):
		fold.Along = nil
		declared.Laws = Laws{IdentityIsSilent: true, IdentityMeansUnreached: isFloat[M]() || !adds, Idempotent: !adds}
		if fold.AnyOrder {
			declared.Push = push[M, Op]
		}
	case len(weighing) == len(times{}):
		declared.IdentityIsSilent = adds
	case isFloat[M]() && !adds:
		// An infinite sum does not cross its edge, because a sweep could not tell that it had.
		stops = true
		declared.Laws = Laws{IdentityIsSilent: true, IdentityMeansUnreached: true}
		declared.Mask = func(values []M, keep []uint64) bool {
			maskValues(values, keep, identity)
			return false
		}
		fold.Along = func(value M, weight float64) (M, bool) {
			value = weigh[M, plus](value, weight)
			return value, value != identity
		}
	}
	return fold
}

func isFloat[M Number]() bool { return M(1)/2 != 0 }

// limits returns the least and the greatest M, which for floats are infinite.
func limits[M Number]() (lowest, highest M) {
	var zero M
	switch {
	case isFloat[M]():
		return M(math.Inf(-1)), M(math.Inf(1))
	case zero-1 > 0:
		return 0, zero - 1
	}
	highest = M(uint64(1)<<(8*raw.Size[M]()-1) - 1)
	return -highest - 1, highest
}
