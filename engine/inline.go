package engine

// Generic code is compiled in the package that gives it its types, which is a user's. There the compiler
// can inline a function of one of our other packages only if this one passes its body on, and this one
// passes on only what it has inlined itself. So it compiles one program, which the linker drops.
// Without that, the loops over edges make calls, and take up to twice as long.
var _ Job = Program[float64, float64, float64]{
	Gather:   Gather[float64, float64, float64]{Groups: Groups[float64, float64, float64]{}},
	EdgeData: EdgeData[float64]{},
}

var _ = Sum[float64]
