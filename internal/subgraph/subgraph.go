// Package subgraph is a part of a stored graph: some of its vertices, and the edges among them.
//
// It may import shards, bitmap, extsort and what lies below them, and knows nothing of stores or runs.
// Its functions throw: see fault.Catch.
package subgraph

import (
	"github.com/ooc/ooc/shards"
)

// A Subgraph keeps some vertices of a graph, and those edges among them that are heavy enough.
type Subgraph struct {
	Graph *shards.Graph
	// Keep has the positions of the vertices. If it is nil, all are kept.
	Keep *Set
	// Rule picks the weight of a repeated edge.
	Rule shards.Rule
	// MinWeight, if set, drops the edges that weigh less. The graph must be weighted.
	MinWeight *float64
}

// IsWhole reports whether nothing is left out.
func (s *Subgraph) IsWhole() bool { return s.Keep == nil && s.MinWeight == nil }

// Has reports whether the vertex at a position is kept.
func (s *Subgraph) Has(position uint32) bool { return s.Keep == nil || s.Keep.Has(position) }

// Resident returns the memory that the open graph and the set of vertices hold.
func (s *Subgraph) Resident() int64 {
	if s.Keep == nil {
		return s.Graph.Resident()
	}
	return s.Graph.Resident() + SetBytes(s.Graph.Vertices)
}

// Sides returns the sides that list all of a vertex's edges between them.
func Sides(graph *shards.Graph) []shards.Side {
	if graph.Directed {
		return []shards.Side{shards.In, shards.Out}
	}
	return []shards.Side{shards.Out}
}
