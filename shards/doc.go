// Package shards is the part of a store that never changes: ids, edges and weights.
//
// A vertex has a rank, its place in id order, and a position, its place in the store. A shard is a
// range of positions, its masters. For each Side it holds their edges twice: as blocks in order of
// neighbour, which sweeps stream, and as adjacency pages in order of master, which are read through
// the cache. docs/architecture.md gives the bytes.
package shards

// A Side is one of the two ways to look at an edge. An undirected graph's sides are the same.
type Side int

// The sides.
const (
	// In holds the edges into each master.
	In Side = iota
	// Out holds the edges out of each master.
	Out
)

// Opposite returns the side from which the neighbour sees the same edge.
func (s Side) Opposite() Side { return 1 - s }

// A Weight sums up the weights that an edge was given. They differ only if it was repeated.
type Weight struct{ Least, Greatest, Sum float64 }

// A Rule picks one of a repeated edge's weights.
type Rule int

// The rules, in the order of Weight's fields.
const (
	Least Rule = iota
	Greatest
	Sum
)
