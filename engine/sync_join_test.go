package engine_test

import (
	"fmt"
	"testing"

	"github.com/ooc/ooc/engine"
	"github.com/ooc/ooc/internal/budget"
	"github.com/ooc/ooc/internal/engine/plan"
)

// countTwice adds up two joins, so that whatever the first leaves behind shows.
func countTwice() engine.Job {
	type triangles = engine.Triangles
	return engine.Program[triangles, triangles, engine.None]{
		Name:   "join",
		Gather: engine.Gather[triangles, triangles, engine.None]{Triangles: func(t triangles) triangles { return t }},
		Apply: func(v *engine.Vertex[triangles, triangles, engine.None]) {
			v.Value = plus(v.Value, v.Gathered)
			if v.Superstep() == 1 {
				v.Wake()
			}
		},
	}
}

func (s sample) trianglesTwice() []engine.Triangles {
	want, near, links := make([]engine.Triangles, s.vertices), make([][]int, s.vertices), map[[2]int]uint64{}
	for _, list := range s.neighbors(engine.Out) {
		for _, e := range list {
			ends := [2]int{min(e.from, e.to), max(e.from, e.to)}
			if links[ends]++; links[ends] == 1 && e.from != e.to {
				near[ends[0]] = append(near[ends[0]], ends[1])
			}
		}
	}
	for a, greater := range near {
		for _, b := range greater {
			for _, c := range near[b] {
				if ac := links[[2]int{a, c}]; ac > 0 {
					want[a] = plus(want[a], engine.Triangles{Count: 2, Links: 2 * links[[2]int{b, c}]})
					want[b] = plus(want[b], engine.Triangles{Count: 2, Links: 2 * ac})
					want[c] = plus(want[c], engine.Triangles{Count: 2, Links: 2 * links[[2]int{a, b}]})
				}
			}
		}
	}
	return want
}

// banded joins each vertex to a few of those just after it, and to those whose buckets in the join
// are the same as theirs.
func banded(vertices int) sample {
	s := sample{vertices: vertices}
	for v := range vertices {
		for _, gap := range []int{0, 1, 2, 1 << 16, 1<<16 + 1} {
			if coin := mix(uint64(v), uint64(gap)) % 4; v+gap < vertices && coin > 0 {
				s.edges = append(s.edges, edge{v, v + gap, 1})
				if coin == 1 && gap > 0 {
					s.edges = append(s.edges, edge{v + gap, v, 1})
				}
			}
		}
	}
	return s
}

func TestJoinSurvivesStopsAndChangesOfBudget(t *testing.T) {
	for i, s := range []sample{skewed(1, 2000, 40000, false), skewed(2, 2000, 20000, true), banded(70000)} {
		t.Run(fmt.Sprint(i), func(t *testing.T) {
			graph, want := s.build(t), s.trianglesTwice()
			same(t, finish[engine.Triangles](t, newTrial(t, graph, countTwice(), engine.Sync, ""), roomy(3)), want)

			stopped := newTrial(t, graph, countTwice(), engine.Sync, "")
			configs := []plan.Config{roomy(2), squeezed(roomy(1), 1), squeezed(roomy(2), 3*budget.MiB), squeezed(roomy(1), 1)}
			for attempt := 0; !stopped.stopAtCheckpoint(t, configs[attempt%len(configs)], 1+attempt/4); attempt++ {
			}
			same(t, valuesOf[engine.Triangles](t, stopped), want)
		})
	}
}

func plus(a, b engine.Triangles) engine.Triangles {
	return engine.Triangles{Count: a.Count + b.Count, Links: a.Links + b.Links}
}
