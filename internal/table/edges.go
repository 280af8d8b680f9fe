package table

import (
	"context"
	"iter"

	"github.com/ooc/ooc/internal/fault"
)

// edgeEnds is the fields that start a value that is an edge: its source and its target.
const edgeEnds = 2

// hasEdges reports whether the rows are edges, of which each vertex holds at most one.
func (r *Reader) hasEdges() bool { return len(r.sources) == 1 && r.sources[0].Schema.Edges }

// edges yields the rank and the value of each vertex that holds an edge, which is one with two different ends.
func (r *Reader) edges(ctx context.Context) iter.Seq2[uint32, []byte] {
	return func(yield func(uint32, []byte) bool) {
		w := r.workers[0]
		for rank := range r.Graph.Vertices {
			if rank%progressRows == 0 {
				fault.Throw(ctx.Err())
			}
			value := w.values[0].Read(int(w.lookup.Position(rank)))
			if r.columns[0].in(value) != r.columns[1].in(value) && !yield(rank, value) {
				return
			}
		}
	}
}

// keyedEdges yields the ranks of edges with keys that sort them by their ends' ids, or else best first.
func (r *Reader) keyedEdges(ctx context.Context, bestFirst bool) iter.Seq2[uint32, uint64] {
	return func(yield func(uint32, uint64) bool) {
		for rank, value := range r.edges(ctx) {
			key := r.columns[0].in(value)<<32 | r.columns[1].in(value)
			if bestFirst {
				key = r.sortKey(r.workers[0], r.main().in(value))
			}
			if !yield(rank, key) {
				return
			}
		}
	}
}
