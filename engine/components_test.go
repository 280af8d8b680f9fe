package engine_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/ooc/ooc/engine"
)

// leastReachable gives each vertex the least id that it can reach, by searching back from each in turn.
func leastReachable(vertices int, edges []edge) []engine.Rank {
	into := make([][]int, vertices)
	for _, e := range edges {
		into[e.to] = append(into[e.to], e.from)
	}
	least, seen := make([]engine.Rank, vertices), make([]bool, vertices)
	for start := range vertices {
		for stack := []int{start}; len(stack) > 0; {
			v := stack[len(stack)-1]
			stack = stack[:len(stack)-1]
			if !seen[v] {
				seen[v], least[v] = true, engine.Rank(start)
				stack = append(stack, into[v]...)
			}
		}
	}
	return least
}

// strongOf drops the edges between vertices that reach different least ids, one way or the other,
// until none is left to drop. All that then remain lie inside strong components.
func strongOf(vertices int, edges []edge) []engine.Rank {
	for before := -1; before != len(edges); {
		before = len(edges)
		for range 2 {
			least := leastReachable(vertices, edges)
			edges = reversed(slices.DeleteFunc(edges, func(e edge) bool { return least[e.from] != least[e.to] }))
		}
	}
	return leastReachable(vertices, edges)
}

func reversed(edges []edge) (back []edge) {
	for _, e := range edges {
		back = append(back, edge{e.to, e.from, e.weight})
	}
	return back
}

// componentsAfter retires the vertices that a test picks, and then gathers the components of the rest.
func componentsAfter(retires func(id int) bool, components engine.Components[engine.Rank]) engine.Job {
	type vertex = engine.Vertex[engine.Rank, engine.Rank, engine.None]
	components.Func = func(least engine.Rank) engine.Rank { return least }
	return engine.Program[engine.Rank, engine.Rank, engine.None]{
		Name: "components", Weights: engine.LeastWeight,
		Apply: func(v *vertex) {
			v.Value = v.Rank()
			v.Wake()
			if retires(int(v.Rank())) {
				v.Retire()
			}
		},
		Phases: []engine.Phase[engine.Rank, engine.Rank, engine.None]{{
			Gather: engine.Gather[engine.Rank, engine.Rank, engine.None]{Components: components},
			Apply:  func(v *vertex) { v.Value = v.Gathered },
		}},
		Between: func(step *engine.Step[engine.None]) { step.Phase = min(int(step.Number), 1) },
	}
}

// rings is short cycles in shuffled order, with some edges between them.
func rings(vertices int) sample {
	random := rand.New(rand.NewPCG(4, 4))
	s, order := sample{vertices: vertices}, random.Perm(vertices)
	for i := range vertices {
		s.edges = append(s.edges, edge{order[i], order[i/5*5+(i+1)%5], float64(random.IntN(9))})
		if i%8 == 0 {
			s.edges = append(s.edges, edge{order[i], order[(i+5+random.IntN(vertices-10))%vertices], 5})
		}
	}
	return s
}

// The rings are too many for one block in the least memory.
func TestComponentsInAnyBudgetAndAcrossStops(t *testing.T) {
	for i, s := range []sample{rings(300_000), skewed(13, 4000, 24_000, false), grid(60)} {
		graph := s.build(t)
		for j, c := range []struct {
			strong, retires bool
			minWeight       *float64
		}{{}, {retires: true, minWeight: new(1.0)}, {strong: true, retires: i > 0, minWeight: new(1.0)}} {
			t.Run(fmt.Sprint(i, " ", j), func(t *testing.T) {
				t.Parallel()
				retires := func(id int) bool { return c.retires && id%11 == 0 }
				edges := slices.DeleteFunc(slices.Clone(s.edges), func(e edge) bool {
					return retires(e.from) || retires(e.to) || c.minWeight != nil && e.weight < *c.minWeight
				})
				if !c.strong || s.undirected {
					edges = append(edges, reversed(edges)...)
				}
				want := strongOf(s.vertices, edges)
				job := componentsAfter(retires, engine.Components[engine.Rank]{Strong: c.strong, MinWeight: c.minWeight})
				same(t, finish[engine.Rank](t, newTrial(t, graph, job, engine.Sync, ""), roomy(3)), want)
				same(t, finish[engine.Rank](t, newTrial(t, graph, job, engine.Sync, ""), squeezed(roomy(1), 1)), want)
				same(t, finishInFits[engine.Rank](t, newTrial(t, graph, job, engine.Sync, ""), uint64(j)), want)
			})
		}
	}
}
