package engine

// A Fact is a figure that sums up a result, such as a total.
type Fact struct {
	Name  string  `json:"name"`
	Value float64 `json:"value"`
}

// Triangles counts the triangles through a vertex, with direction and self-loops ignored.
type Triangles struct {
	Count uint64
	// Links is the edges among the vertex's neighbours: one for each triangle, or two if its far
	// side has an edge each way. An undirected edge goes both ways.
	Links uint64
}

// None is the type of a message or an aggregate that a program has no use for.
type None = struct{}

// A Position is a vertex's address in its store, from 0. Vertices of high degree come first.
type Position uint32

// A Rank is a vertex's place in id order, from 0. In a result, a Rank is written as that vertex's id.
type Rank uint32

// A Direction picks some of a vertex's edges. In an undirected graph In, Out and All are the same.
type Direction uint8

// The directions.
const (
	// In picks the edges into the vertex.
	In Direction = iota + 1
	// Out picks the edges out of it.
	Out
	// All picks both, so a neighbour with an edge each way comes twice.
	All
	// Neighbors picks one edge to each other vertex that All reaches.
	Neighbors
)

// Weights picks one of the weights of an edge that the input repeats.
type Weights uint8

// The choices of weight. The zero Weights is a program that reads none.
const (
	LeastWeight Weights = iota + 1
	GreatestWeight
	TotalWeight
)

// Order says how much the order in which vertices run matters to a program.
type Order uint8

// The orders.
const (
	// Lockstep, the default, relies on supersteps. Only the sync engine runs it.
	Lockstep Order = iota
	// AnyOrder gives the very same result in every engine, so Auto picks the fastest.
	AnyOrder
	// Tolerant gives a right result in every engine, but not the same bits. Auto picks sync.
	Tolerant
	// Exclusive is right only if neighbours never run together. Only the serializable engine runs it.
	Exclusive
)

// Output describes a program's result. Each exported field of a struct V is a column, named in lower
// case or by its `ooc:"name"` tag. Unexported fields, and those tagged "-", are left out.
type Output struct {
	// Name is the column's name when V is not a struct. The default is "value".
	Name string
	// Distance says that the first column is one: the least values matter most, and the greatest
	// that its type can hold stands for a vertex that was not reached.
	Distance bool
	// Edges says that the rows are edges, of which each vertex holds at most one. The first two columns
	// are Ranks, its source and its target. A vertex in which they are equal holds none.
	Edges bool
}
