package algo_test

import (
	"cmp"
	"math"
	"slices"

	"gonum.org/v1/gonum/graph"
	"gonum.org/v1/gonum/graph/path"
	"gonum.org/v1/gonum/graph/simple"
	"gonum.org/v1/gonum/graph/topo"
)

// An oracle gives one number for each vertex. Where that is a vertex, it is its number in the sample.

// adjacent returns each vertex's distinct out-neighbours, and all its neighbours, without itself.
func (s *sample) adjacent() (out, near []map[int]bool) {
	for range s.vertices {
		out, near = append(out, map[int]bool{}), append(near, map[int]bool{})
	}
	for _, e := range s.arcs() {
		if e.from != e.to {
			out[e.from][e.to], near[e.from][e.to], near[e.to][e.from] = true, true, true
		}
	}
	return out, near
}

// build puts the vertices in a gonum graph, and the edges of at least some weight.
func build[G graph.Builder](s *sample, g G, least float64) G {
	for vertex := range s.vertices {
		g.AddNode(simple.Node(vertex))
	}
	for _, e := range s.arcs() {
		if e.from != e.to && e.weight >= least {
			g.SetEdge(simple.Edge{F: simple.Node(e.from), T: simple.Node(e.to)})
		}
	}
	return g
}

func (s *sample) leastIn(components [][]graph.Node) []float64 {
	want := make([]float64, s.vertices)
	for _, members := range components {
		least := slices.MinFunc(members, func(a, b graph.Node) int { return cmp.Compare(a.ID(), b.ID()) })
		for _, member := range members {
			want[member.ID()] = float64(least.ID())
		}
	}
	return want
}

func (s *sample) wcc(least float64) []float64 {
	return s.leastIn(topo.ConnectedComponents(build(s, simple.NewUndirectedGraph(), least)))
}

func (s *sample) scc() []float64 {
	return s.leastIn(topo.TarjanSCC(build(s, simple.NewDirectedGraph(), 0)))
}

func (s *sample) distances(sources []int, weighted, reverse bool) []float64 {
	g, start := simple.NewWeightedDirectedGraph(0, math.Inf(1)), s.vertices
	link := func(from, to int, weight float64) {
		if old, _ := g.Weight(int64(from), int64(to)); weight < old {
			g.SetWeightedEdge(simple.WeightedEdge{F: simple.Node(from), T: simple.Node(to), W: weight})
		}
	}
	for _, e := range s.arcs() {
		if reverse {
			e.from, e.to = e.to, e.from
		}
		if !weighted {
			e.weight = 1
		}
		link(e.from, e.to, e.weight)
	}
	for _, source := range sources {
		link(start, source, 0)
	}
	want, tree := make([]float64, s.vertices), path.DijkstraFrom(simple.Node(start), g)
	for vertex := range want {
		want[vertex] = tree.WeightTo(int64(vertex))
	}
	return want
}

func (s *sample) pageRank(iterations int, weighted bool, sources []int) []float64 {
	shares, totals := map[[2]int]float64{}, make([]float64, s.vertices)
	for _, e := range s.arcs() {
		shares[[2]int{e.from, e.to}] += e.weight
		if !weighted {
			shares[[2]int{e.from, e.to}] = 1
		}
	}
	for ends, share := range shares {
		totals[ends[0]] += share
	}
	rank := slices.Repeat([]float64{1 / float64(s.vertices)}, s.vertices)
	landing := slices.Clone(rank)
	if sources = slices.Compact(slices.Sorted(slices.Values(sources))); len(sources) > 0 {
		clear(landing)
		for _, source := range sources {
			landing[source] = 1 / float64(len(sources))
		}
	}
	for range iterations {
		next, followed := make([]float64, s.vertices), 0.0
		for ends, share := range shares {
			if share > 0 {
				moved := 0.85 * rank[ends[0]] * share / totals[ends[0]]
				next[ends[1]] += moved
				followed += moved
			}
		}
		for vertex := range next {
			rank[vertex] = next[vertex] + (1-followed)*landing[vertex]
		}
	}
	return rank
}

func (s *sample) cdlp(iterations int) []float64 {
	out, near := s.adjacent()
	labels := make([]float64, s.vertices)
	for vertex := range labels {
		labels[vertex] = float64(vertex)
	}
	for range iterations {
		before := slices.Clone(labels)
		for vertex := range labels {
			votes := map[float64]int{}
			for other := range near[vertex] {
				votes[before[other]]++
				if out[vertex][other] && out[other][vertex] {
					votes[before[other]]++
				}
			}
			for label, count := range votes {
				if most := votes[labels[vertex]]; count > most || count == most && label < labels[vertex] {
					labels[vertex] = label
				}
			}
		}
	}
	return labels
}

func (s *sample) triangles() (triangles, clustering []float64) {
	out, near := s.adjacent()
	triangles, clustering = make([]float64, s.vertices), make([]float64, s.vertices)
	for vertex, neighbors := range near {
		for a := range neighbors {
			for b := range near[a] {
				if neighbors[b] {
					triangles[vertex] += 0.5
				}
				if neighbors[b] && out[a][b] {
					clustering[vertex]++
				}
			}
		}
		clustering[vertex] /= float64(max(1, len(neighbors)*(len(neighbors)-1)))
	}
	return triangles, clustering
}

func (s *sample) cores() []float64 {
	want := make([]float64, s.vertices)
	_, shells := topo.DegeneracyOrdering(build(s, simple.NewUndirectedGraph(), 0))
	for k, shell := range shells {
		for _, member := range shell {
			want[member.ID()] = float64(k)
		}
	}
	return want
}

func (s *sample) degrees() (out, in []float64) {
	out, in = make([]float64, s.vertices), make([]float64, s.vertices)
	seen := map[[2]int]bool{}
	for _, e := range s.arcs() {
		if ends := [2]int{e.from, e.to}; !seen[ends] {
			seen[ends] = true
			out[e.from]++
			in[e.to]++
		}
	}
	return out, in
}

// leastFree equals colors exactly when that is a finished greedy colouring.
func (s *sample) leastFree(colors []float64) []float64 {
	_, near := s.adjacent()
	want := make([]float64, s.vertices)
	for vertex, neighbors := range near {
		taken := map[float64]bool{}
		for other := range neighbors {
			taken[colors[other]] = true
		}
		for taken[want[vertex]] {
			want[vertex]++
		}
	}
	return want
}
