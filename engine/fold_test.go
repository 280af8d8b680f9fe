package engine_test

import (
	"math"
	"testing"

	"github.com/ooc/ooc/engine"
)

// A sweep passes the identity along the edges of silent vertices, and a push passes nothing.
func TestASilentVertexSendsNothingInASweep(t *testing.T) {
	const named, crowd = 5, 1000
	// Vertex 0 scatters 1, or sends -0. Vertex 2 is silent, and its weights overflow a float32.
	s := sample{vertices: named + crowd, edges: []edge{{0, 1, 2}, {0, 4, 0}, {2, 1, 1e39}, {2, 3, -1e39}, {2, 4, -3}}}
	for i := range 5 * crowd {
		s.edges = append(s.edges, edge{named + i/5, named + (i/5+1+i%5)%crowd, 1})
	}
	graph := s.build(t)
	type vertex = engine.Vertex[[2]uint32, float32, engine.None]
	for name, fold := range map[string]engine.Fold[float32]{
		"min plus": engine.Min[float32]().PlusWeight(), "max plus": engine.Max[float32]().PlusWeight(), "sum times": engine.Sum[float32]().TimesWeight(),
	} {
		for _, sends := range []bool{false, true} {
			received := func(crowded bool) [][2]uint32 {
				job := engine.Program[[2]uint32, float32, engine.None]{
					Name: "silent", Weights: engine.LeastWeight, Merge: fold,
					Scatter: engine.Scatter[[2]uint32, float32, engine.None]{Edges: engine.Out},
					Apply: func(v *vertex) {
						switch {
						case v.Signalled:
							v.Value = [2]uint32{1, math.Float32bits(v.Message)}
						case v.Rank() == 0 && sends:
							for e := range v.Edges(engine.Out) {
								v.Send(e.Neighbor, float32(math.Copysign(0, -1)))
							}
						case v.Rank() == 0 || v.Rank() >= named && crowded:
							v.Scatter(1)
						}
					},
				}
				return finish[[2]uint32](t, newTrial(t, graph, job, engine.Sync, ""), roomy(1))[:named]
			}
			t.Run(name, func(t *testing.T) { same(t, received(true), received(false)) })
		}
	}
}
