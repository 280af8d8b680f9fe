package algo_test

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"testing"

	"github.com/ooc/ooc"
	"github.com/ooc/ooc/algo"
	"github.com/ooc/ooc/engine"
)

// routes relaxes every arc until nothing changes: first for the distances, and then along those that are tight.
func (s *sample) routes(search algo.Search, sources []int, weighted bool) (rows [][]string) {
	var arcs []edge
	for _, e := range s.arcs() {
		if !weighted {
			e.weight = 1
		}
		if search.Direction != engine.In {
			arcs = append(arcs, e)
		}
		if search.Direction != engine.Out {
			arcs = append(arcs, edge{e.to, e.from, e.weight})
		}
	}
	distances := slices.Repeat([]float64{math.Inf(1)}, s.vertices)
	ways := slices.Repeat([][3]int{{math.MaxInt32}}, s.vertices) // edges, source and parent
	for _, source := range sources {
		distances[source] = 0
		ways[source] = [3]int{0, source, -1}
	}
	settle := func(relax func(edge) bool) {
		for changed := true; changed; {
			changed = false
			for _, e := range arcs {
				changed = relax(e) || changed
			}
		}
	}
	settle(func(e edge) bool {
		before := distances[e.to]
		if offer := distances[e.from] + e.weight; search.Limit == nil || offer <= *search.Limit {
			distances[e.to] = min(before, offer)
		}
		return distances[e.to] < before
	})
	settle(func(e edge) bool {
		offer := [3]int{ways[e.from][0] + 1, ways[e.from][1], e.from}
		better := distances[e.from]+e.weight == distances[e.to] && slices.Compare(offer[:], ways[e.to][:]) < 0
		if better {
			ways[e.to] = offer
		}
		return better
	})
	for vertex, way := range ways {
		row := []string{"", "", ""}
		if !math.IsInf(distances[vertex], 1) {
			row[0], row[1] = fmt.Sprint(distances[vertex]), s.id(way[1])
		}
		if row[0] != "" && way[2] >= 0 {
			row[2] = s.id(way[2])
		}
		rows = append(rows, row)
	}
	return rows
}

func TestPathsLimitsAndDirections(t *testing.T) {
	t.Parallel()
	s := draw(sample{vertices: 400}, 3, sparse)
	for i := range s.edges {
		s.edges[i].weight = float64(i*7%4) / 10 // zeros, and sums that differ only in their last bit
	}
	store, sources := s.open(t), s.sources(3)
	for _, search := range []algo.Search{
		{Direction: engine.Out, Paths: true},
		{Direction: engine.All, Paths: true},
		{Direction: engine.In, Paths: true, Limit: new(2.0)},
		{Direction: engine.All, Paths: true, Limit: new(0.3)},
		{Direction: engine.All, Limit: new(1.0)},
	} {
		search.Sources = s.ids(sources)
		for weighted, job := range map[bool]engine.Job{false: algo.BFS(search), true: algo.SSSP(search)} {
			want := s.routes(search, sources, weighted)
			for _, options := range []ooc.RunOptions{{Engine: engine.Sync}, {Engine: engine.Async}, {Engine: engine.Async, Scheduler: engine.Sweep}} {
				result, err := store.Run(t.Context(), job, options)
				must(t, err)
				vertex := 0
				for row, err := range result.Rows(t.Context(), 0) {
					must(t, err)
					if !slices.EqualFunc(row.Value, want[vertex][:len(row.Value)], func(cell ooc.Cell, text string) bool { return cell.Text == text }) {
						t.Fatalf("%+v, weighted %t, %s: %v, want %q", search, weighted, cmp.Or(string(options.Scheduler), string(options.Engine)), row, want[vertex])
					}
					vertex++
				}
			}
		}
	}
}
