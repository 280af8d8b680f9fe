package algo_test

import (
	"errors"
	"math"
	"slices"
	"testing"

	"github.com/ooc/ooc"
	"github.com/ooc/ooc/algo"
	"github.com/ooc/ooc/engine"
)

// shortestPaths returns the hops and the number of shortest paths between all pairs.
func (s *sample) shortestPaths() (hops, counts [][]float64) {
	out := make([][]int, s.vertices)
	for _, e := range s.arcs() {
		if !slices.Contains(out[e.from], e.to) {
			out[e.from] = append(out[e.from], e.to)
		}
	}
	for source := range s.vertices {
		far, count := slices.Repeat([]float64{math.Inf(1)}, s.vertices), make([]float64, s.vertices)
		far[source], count[source] = 0, 1
		for queue := []int{source}; len(queue) > 0; queue = queue[1:] {
			for _, next := range out[queue[0]] {
				if count[next] == 0 {
					far[next] = far[queue[0]] + 1
					queue = append(queue, next)
				}
				if far[next] == far[queue[0]]+1 {
					count[next] += count[queue[0]]
				}
			}
		}
		hops, counts = append(hops, far), append(counts, count)
	}
	return hops, counts
}

// betweenness follows the definition, pair by pair.
func (s *sample) betweenness(sources []int) []float64 {
	hops, counts := s.shortestPaths()
	want, weight := make([]float64, s.vertices), 1.0
	if s.undirected {
		weight = 0.5
	}
	for _, from := range slices.Compact(slices.Sorted(slices.Values(sources))) {
		for v := range s.vertices {
			for to := range s.vertices {
				if v != from && v != to && counts[from][to] > 0 && hops[from][v]+hops[v][to] == hops[from][to] {
					want[v] += weight * counts[from][v] * counts[v][to] / counts[from][to]
				}
			}
		}
	}
	return want
}

func (s *sample) hits(iterations int) (hubs, authorities []float64) {
	distinct := map[[2]int]bool{}
	for _, e := range s.arcs() {
		distinct[[2]int{e.from, e.to}] = true
	}
	across := func(scores []float64, from int) []float64 {
		next := make([]float64, s.vertices)
		for ends := range distinct {
			next[ends[1-from]] += scores[ends[from]]
		}
		total := sum(next)
		for i := range next {
			next[i] /= total
		}
		return next
	}
	hubs = slices.Repeat([]float64{1}, s.vertices)
	for range iterations {
		authorities = across(hubs, 0)
		hubs = across(authorities, 1)
	}
	return hubs, authorities
}

func (s *sample) harmonic() []float64 {
	hops, _ := s.shortestPaths()
	want := make([]float64, s.vertices)
	for from := range hops {
		for to, far := range hops[from] {
			if to != from {
				want[to] += 1 / far
			}
		}
	}
	return want
}

func TestCentralitiesConform(t *testing.T) {
	for i, s := range samples() {
		t.Run(s.name, func(t *testing.T) {
			t.Parallel()
			store, sources, harmonic := s.open(t), s.sources(4), s.harmonic()
			for j, c := range []contract{
				{job: algo.Betweenness(algo.BetweennessOptions{Sources: s.ids(sources)}), want: columns(s.betweenness(sources)), slack: 1e-7},
				{job: algo.HITS(algo.HITSOptions{Iterations: 6}), want: columns(s.hits(6)), slack: 1e-12},
				{job: algo.Harmonic([]int{512, 1024}[i%2]), want: columns(harmonic), slack: 0.06 * sum(harmonic)},
			} {
				c.engines = onlySync
				c.check(t, s, store, ooc.RunOptions{Engine: engine.Sync}, (i+j)%2 == 0)
			}
		})
	}
}

func TestBetweennessFromAllVertices(t *testing.T) {
	s := draw(sample{vertices: 150, undirected: true}, 7, hubs)
	all := make([]int, s.vertices)
	for v := range all {
		all[v] = v
	}
	store, want := s.open(t), s.betweenness(all)
	for _, c := range []contract{
		{job: algo.Betweenness(algo.BetweennessOptions{Exact: true}), slack: 1e-7, facts: map[string]float64{"sources": 150, "scaled_by": 1}},
		{job: algo.Betweenness(algo.BetweennessOptions{}), slack: 1e-7, facts: map[string]float64{"sources": 150, "scaled_by": 1}},
	} {
		c.want, c.engines = columns(want), onlySync
		c.check(t, s, store, ooc.RunOptions{Engine: engine.Sync}, false)
	}
}

// On a cycle every source adds the same to the total, so a sample that is scaled rightly has the exact total.
func TestASampleOfBetweennessIsScaledUp(t *testing.T) {
	const vertices = 40
	s := &sample{vertices: vertices}
	for v := range vertices {
		s.edges = append(s.edges, edge{from: v, to: (v + 1) % vertices})
	}
	store := s.open(t)
	var drawn [2][]float64
	for seed := range drawn {
		result, err := store.Run(t.Context(), algo.Betweenness(algo.BetweennessOptions{Samples: 5, Seed: uint64(seed)}), ooc.RunOptions{})
		must(t, err)
		drawn[seed] = s.read(t, result)[0]
		if got, want := sum(drawn[seed]), float64(vertices*(vertices-1)*(vertices-2)/2); got != want {
			t.Errorf("the total is %v, want %v", got, want)
		}
	}
	if slices.Equal(drawn[0], drawn[1]) {
		t.Error("two seeds drew the same sample")
	}
}

func TestBetweennessRefusesTooManyPaths(t *testing.T) {
	const layers = 1100 // of two vertices, each with an edge to both of the next
	s := &sample{vertices: 2 * layers}
	for v := range s.vertices - 2 {
		s.edges = append(s.edges, edge{from: v, to: v/2*2 + 2}, edge{from: v, to: v/2*2 + 3})
	}
	_, err := s.open(t).Run(t.Context(), algo.Betweenness(algo.BetweennessOptions{Sources: s.ids([]int{0})}), ooc.RunOptions{})
	if !errors.Is(err, ooc.ErrInvalid) {
		t.Errorf("got %v, want a refusal", err)
	}
}

func TestCentralitiesOfAGraphWithNoEdges(t *testing.T) {
	s := &sample{vertices: 4}
	store, zeros, equal := s.open(t), make([]float64, 4), slices.Repeat([]float64{0.25}, 4)
	for _, c := range []contract{
		{job: algo.Betweenness(algo.BetweennessOptions{}), want: columns(zeros)},
		{job: algo.Harmonic(0), want: columns(zeros), facts: map[string]float64{"effective_diameter": 0}},
		{job: algo.HITS(algo.HITSOptions{}), want: columns(equal, equal)},
	} {
		c.engines = onlySync
		c.check(t, s, store, ooc.RunOptions{Engine: engine.Sync}, false)
	}
}

func TestTheEffectiveDiameterOfAPath(t *testing.T) {
	s := &sample{vertices: 300}
	for v := 1; v < s.vertices; v++ {
		s.edges = append(s.edges, edge{from: v - 1, to: v})
	}
	result, err := s.open(t).Run(t.Context(), algo.Harmonic(256), ooc.RunOptions{})
	must(t, err)
	// The pairs within d hops are 1-(1-d/n)² of all.
	if got, want := result.Facts[1].Value, 300*(1-math.Sqrt(0.1)); math.Abs(got-want) > 0.06*want {
		t.Errorf("got %v, want about %v", result.Facts, want)
	}
}
