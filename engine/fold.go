package engine

import "github.com/ooc/ooc/internal/engine/kernel"

// A Fold makes one value of many: a vertex's messages, or what its neighbours emitted.
//
// [Sum], [Min] and [Max], alone or with PlusWeight or TimesWeight, run in tight loops. [Combine] and
// Along cost a call for each edge.
type Fold[M any] struct{ fold kernel.Fold[M] }

// Number is any integer or floating-point type.
type Number = kernel.Number

// Sum adds values. The sum of none is 0.
func Sum[M Number]() Fold[M] { return Fold[M]{kernel.Sum[M]()} }

// Min keeps the least value. The least of none is the greatest M, or +Inf.
func Min[M Number]() Fold[M] { return Fold[M]{kernel.Min[M]()} }

// Max keeps the greatest value. The greatest of none is the least M, or -Inf.
func Max[M Number]() Fold[M] { return Fold[M]{kernel.Max[M]()} }

// Combine folds with a function of your own. The fold of no values is the zero M.
func Combine[M any](combine func(a, b M) M) Fold[M] { return Fold[M]{kernel.Fold[M]{Combine: combine}} }

// PlusWeight adds to each value the weight of the edge that it crosses, less its fraction if M is an integer.
// It is for Sum, Min and Max. With Min +Inf crosses no edge, and with Max -Inf does not.
// An integer never wraps: it stops at the greatest or least M, and no weight moves it from the
// greatest, or from a negative least.
func (f Fold[M]) PlusWeight() Fold[M] { return Fold[M]{f.declared().Plus()} }

// TimesWeight multiplies each value by the weight of the edge that it crosses, less its fraction if M is an integer.
// It is for Sum, Min and Max. An integer stops at its limits, as with PlusWeight.
func (f Fold[M]) TimesWeight() Fold[M] { return Fold[M]{f.declared().Times()} }

func (f Fold[M]) declared() *kernel.Declared[M] {
	if f.fold.Declared == nil || f.fold.Along != nil {
		panic("engine: PlusWeight and TimesWeight go straight after Sum, Min or Max; use Along")
	}
	return f.fold.Declared
}

// Along passes each value that crosses an edge through a function, which may change it, or stop it
// by returning false. It acts after whatever f already does along an edge.
// What Vertex.Send sends crosses no edge.
func (f Fold[M]) Along(along func(value M, weight float64) (M, bool)) Fold[M] {
	before := f.fold.Along
	f.fold.Along = along
	f.fold.Declared = nil
	if before != nil {
		f.fold.Along = func(value M, weight float64) (M, bool) {
			if value, crosses := before(value, weight); crosses {
				return along(value, weight)
			}
			return value, false
		}
	}
	return f
}

// InAnyOrder promises that the order of the values cannot change a bit of the fold, as with a union
// or a sum of integers. Messages then need not be sorted.
func (f Fold[M]) InAnyOrder() Fold[M] {
	f.fold.AnyOrder = true
	return f
}

func (f *Fold[M]) isSet() bool { return f.fold.Combine != nil }

func (f *Fold[M]) isWeighted() bool { return f.fold.Along != nil }
