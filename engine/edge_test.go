package engine_test

import (
	"testing"

	"github.com/ooc/ooc/engine"
)

func TestEdgeDataStreams(t *testing.T) {
	s := skewed(5, 3000, 60_000, false)
	type vertex = engine.Vertex[uint64, engine.None, engine.None]
	type stamp = [8]uint64
	var stamps engine.EdgeData[stamp]
	job := engine.Program[uint64, engine.None, engine.None]{
		Name: "stamps", EdgeData: stamps,
		Apply: func(v *vertex) {
			for e := range v.Edges(engine.All) {
				v.Value += stamps.Get(e)[7]
			}
			if v.Superstep() == 1 {
				v.Scatter(engine.None{})
				v.Wake()
			}
		},
		Scatter: engine.Scatter[uint64, engine.None, engine.None]{Edges: engine.All, Func: func(v *vertex, e *engine.Edge, _ engine.None) {
			stamps.Update(e, func(s *stamp) { s[7] += mix(uint64(v.Rank()), 0) })
		}},
	}
	want := make([]uint64, s.vertices)
	for v, edges := range s.neighbors(engine.All) {
		for _, e := range edges {
			want[v] += mix(uint64(v), 0) + mix(uint64(e.to), 0)
		}
	}
	trial := newTrial(t, s.build(t), job, engine.Sync, "")
	stats, err := trial.attempt(t.Context(), squeezed(roomy(2), 1))
	must(t, err)
	same(t, valuesOf[uint64](t, trial), want)
	if each := stats.BytesRead / int64(len(s.edges)); each > 4096 {
		t.Errorf("read %d bytes for each edge, where a random read would take 16384", each)
	}
}
