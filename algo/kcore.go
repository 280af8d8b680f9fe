package algo

import (
	"cmp"

	"github.com/ooc/ooc/engine"
)

// KCore gives each vertex its core number, as a uint32: the greatest k for which it lies in a
// subgraph whose vertices all have at least k neighbours there. Direction is ignored.
//
// It peels. A vertex holds the number of its neighbours that are left, and goes when that is at most
// k. When no more can go, k rises. A vertex is woken once for each k up to its own, which is at most
// its degree, so the work is linear in the edges.
func KCore() engine.Job {
	type vertex = engine.Vertex[uint32, uint32, peeling]
	return engine.Program[uint32, uint32, peeling]{
		Name: "kcore", Version: 1, TrustVersion: true,
		Output: engine.Output{Name: "core"},
		Init:   func(v *vertex) { v.Value = uint32(v.Degree(engine.Neighbors)) },
		Apply: func(v *vertex) {
			v.Value -= v.Message
			if v.Value > v.Global.k {
				v.Tally.spare(v.Value)
				return
			}
			if v.Value > 0 {
				v.Scatter(1)
			}
			v.Value = v.Global.k
			v.Tally.peeled++
			v.Retire()
		},
		Scatter: engine.Scatter[uint32, uint32, peeling]{Edges: engine.Neighbors},
		Merge:   engine.Sum[uint32](),
		Reduce:  (*peeling).add,
		Between: raiseCore,
		Summary: func(step *engine.Step[peeling]) []engine.Fact {
			return []engine.Fact{
				{Name: "largest_core", Value: float64(step.Global.k)},
				{Name: "largest_core_size", Value: float64(step.Vertices - step.Global.peeledBefore)},
			}
		},

		Order: engine.AnyOrder, Scheduler: engine.Sweep,
	}
}

type peeling struct {
	// k is the core being peeled. nextK is the least degree above it that has been seen, or 0.
	k, nextK uint32
	// peeled counts the vertices that have gone, and peeledBefore those that went at a lesser k.
	peeled, peeledBefore int64
}

func (p *peeling) spare(degree uint32) {
	p.nextK = min(cmp.Or(p.nextK, degree), cmp.Or(degree, p.nextK))
}

func (p *peeling) add(part peeling) {
	p.spare(part.nextK)
	p.peeled += part.peeled
}

func raiseCore(step *engine.Step[peeling]) {
	p := &step.Global
	p.add(step.Total)
	step.Done = float64(p.peeled) / float64(step.Vertices)
	if step.Quiet && p.peeled < step.Vertices {
		*p = peeling{k: p.nextK, peeled: p.peeled, peeledBefore: p.peeled}
		step.WakeAll()
	}
}
