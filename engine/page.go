package engine

import (
	"github.com/ooc/ooc/internal/raw"
	"github.com/ooc/ooc/shards"
)

// A Page is some vertices of consecutive positions, all of which run in this superstep. A loop over
// its slices costs a fraction of a call of Apply for each. It is valid only during the call.
//
// Where pages begin and end depends on the frontier, so a result must not.
type Page[V, M, A any] struct {
	// Values has each vertex's own, to change. Gathered has what each gathered, or is nil if the
	// phase has no Gather.
	Values   []V
	Gathered []M
	// Tally, Total and Global are as in a Vertex.
	Tally, Total, Global *A

	first   uint32
	vertex  *Vertex[V, M, A]
	degrees [2][]uint32
}

// Emitted returns the values that the vertices' neighbours gather, to change: see Vertex.Emit.
func (p *Page[V, M, A]) Emitted() []M {
	worker := p.vertex.worker
	mustHaveMirrors(worker)
	return raw.View[M](worker.Mirrors.Write(int(p.first)), len(p.Values))
}

// InDegrees returns the number of edges into each vertex.
func (p *Page[V, M, A]) InDegrees() []uint32 { return p.degreesOf(shards.In) }

// OutDegrees returns the number of edges out of each vertex.
func (p *Page[V, M, A]) OutDegrees() []uint32 { return p.degreesOf(shards.Out) }

func (p *Page[V, M, A]) degreesOf(side shards.Side) []uint32 {
	p.degrees[side] = p.vertex.worker.Reader.AppendDegrees(p.degrees[side][:0], side, p.first, len(p.Values))
	return p.degrees[side]
}

// Vertex returns the i-th vertex, for what a Page does not give, such as Rank, IsSource or Fail.
// Its Value and Gathered are not filled in. It is valid until the next call.
func (p *Page[V, M, A]) Vertex(i int) *Vertex[V, M, A] {
	_ = p.Values[i]
	p.vertex.position = p.first + uint32(i)
	return p.vertex
}
