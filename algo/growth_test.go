package algo_test

import (
	"errors"
	"testing"

	"github.com/ooc/ooc"
	"github.com/ooc/ooc/algo"
	"github.com/ooc/ooc/engine"
)

// These shapes make the plain form of some algorithm quadratic: thousands of updates a vertex here.
func TestUpdatesGrowGently(t *testing.T) {
	const vertices = 1 << 13
	for name, links := range map[string]func(v int) []edge{
		"star":  func(v int) []edge { return []edge{{from: 0, to: v}, {from: v, to: 0}} },
		"path":  func(v int) []edge { return []edge{{from: v - 1, to: v}} },
		"cycle": func(v int) []edge { return []edge{{from: v, to: v%(vertices-1) + 1}} },
		"ladder of pairs": func(v int) []edge {
			return []edge{{from: v, to: v ^ 1}, {from: v - 1, to: v}, {from: max(v-4, 0), to: v}}
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := &sample{vertices: vertices}
			for v := 1; v < vertices; v++ {
				s.edges = append(s.edges, links(v)...)
			}
			store := s.open(t)
			for _, c := range []contract{
				{job: algo.SCC(), want: columns(s.scc())},
				{job: algo.WCC(algo.WCCOptions{}), want: columns(s.wcc(0))},
				{job: algo.KCore()},
			} {
				result, err := store.Run(t.Context(), c.job, ooc.RunOptions{})
				must(t, err)
				c.compare(t, s, result)
				if result.Updates > 200*vertices {
					t.Errorf("%s took %d updates a vertex", result.Run, result.Updates/vertices)
				}
			}
		})
	}
}

func TestCDLPSaysWhetherItSettled(t *testing.T) {
	pair := &sample{vertices: 2, edges: []edge{{from: 0, to: 1}}}
	triangle := &sample{vertices: 3, edges: []edge{{from: 0, to: 1}, {from: 1, to: 2}, {from: 2, to: 0}}}
	for s, settles := range map[*sample]bool{pair: false, triangle: true, {vertices: 1}: true} {
		result, err := s.open(t).Run(t.Context(), algo.CDLP(10), ooc.RunOptions{})
		must(t, err)
		if result.Converged != settles {
			t.Errorf("%d vertices: converged is %t", s.vertices, result.Converged)
		}
	}
}

func TestWrongParametersAreRefused(t *testing.T) {
	store := (&sample{vertices: 2, edges: []edge{{0, 1, -1}}}).open(t)
	for name, job := range map[string]engine.Job{
		"no iterations":   algo.CDLP(0),
		"no source":       algo.BFS(algo.Search{}),
		"unknown source":  algo.BFS(algo.Search{Sources: []string{"nobody"}}),
		"negative weight": algo.PageRank(algo.PageRankOptions{Weighted: true}),
		"damping":         algo.PageRank(algo.PageRankOptions{Damping: 2}),
	} {
		if _, err := store.Run(t.Context(), job, ooc.RunOptions{}); !errors.Is(err, ooc.ErrInvalid) {
			t.Errorf("%s: got %v, want a refusal", name, err)
		}
	}
}
