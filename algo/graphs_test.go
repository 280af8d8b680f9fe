package algo_test

import (
	"fmt"
	"math/rand/v2"
	"strconv"
	"testing"

	"github.com/ooc/ooc"
)

type edge struct {
	from, to int
	weight   float64
}

// A sample is a graph whose vertices are numbered in id order.
type sample struct {
	name             string
	vertices         int
	edges            []edge
	undirected, text bool
}

func (s *sample) id(vertex int) string {
	if s.text {
		return fmt.Sprintf("node %04d", vertex)
	}
	return strconv.Itoa(3*vertex - 50)
}

func (s *sample) ids(vertices []int) (ids []string) {
	for _, vertex := range vertices {
		ids = append(ids, s.id(vertex))
	}
	return ids
}

// sources are the ends of a few edges, so that a search goes somewhere in both directions.
func (s *sample) sources(count int) (vertices []int) {
	for i := range count {
		vertices = append(vertices, s.edges[len(s.edges)*(2*i+1)/(2*count)].from)
	}
	return vertices
}

// arcs lists the edges, repeats included, with an undirected one both ways.
func (s *sample) arcs() (arcs []edge) {
	for _, e := range s.edges {
		arcs = append(arcs, e)
		if s.undirected && e.from != e.to {
			arcs = append(arcs, edge{e.to, e.from, e.weight})
		}
	}
	return arcs
}

func (s *sample) open(t testing.TB) *ooc.Store {
	t.Helper()
	dir := t.TempDir()
	_, err := ooc.IngestEdges(t.Context(), dir, ooc.Stream{
		Undirected: s.undirected, Weighted: true,
		Edges: func(yield func(ooc.Edge, error) bool) {
			for _, e := range s.edges {
				if !yield(ooc.Edge{Source: s.id(e.from), Target: s.id(e.to), Weight: e.weight}, nil) {
					return
				}
			}
		},
		Vertices: func(yield func(string, error) bool) {
			for vertex := 0; vertex < s.vertices && yield(s.id(vertex), nil); vertex++ {
			}
		},
	}, ooc.IngestOptions{Limits: limits})
	must(t, err)
	store, err := ooc.Open(dir, limits)
	must(t, err)
	t.Cleanup(func() { must(t, store.Close()) })
	return store
}

var limits = ooc.Limits{Memory: 64 << 20, Threads: 3}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// A shape calls link for each edge among so many vertices.
type shape func(random *rand.Rand, vertices int, link func(from, to int))

// draw shuffles the ids, leaves a few vertices with no edge, and adds loops and repeats.
func draw(s sample, seed uint64, shape shape) *sample {
	random := rand.New(rand.NewPCG(seed, 0))
	shuffled := random.Perm(s.vertices)
	add := func(from, to int) {
		s.edges = append(s.edges, edge{shuffled[from], shuffled[to], float64(random.IntN(16)) / 8})
	}
	shape(random, s.vertices-5, func(from, to int) {
		add(from, to)
		switch random.IntN(20) {
		case 0:
			add(from, from)
		case 1, 2:
			add(from, to)
		}
	})
	return &s
}

func sparse(random *rand.Rand, vertices int, link func(from, to int)) {
	for range vertices * 13 / 10 {
		link(random.IntN(vertices), random.IntN(vertices))
	}
}

func hubs(random *rand.Rand, vertices int, link func(from, to int)) {
	pick := func() int { return random.IntN(1 + random.IntN(1+random.IntN(vertices))) }
	for range 6 * vertices {
		link(pick(), pick())
	}
}

// chain is a path in which some steps can be taken back, and some skipped.
func chain(random *rand.Rand, vertices int, link func(from, to int)) {
	for v := 2; v < vertices; v++ {
		link(v-1, v)
		switch random.IntN(4) {
		case 0, 1:
			link(v, v-1)
		case 2:
			link(v-2, v)
		}
	}
}

// islands are dense clusters, with bridges that all lead one way.
func islands(random *rand.Rand, vertices int, link func(from, to int)) {
	for range 4 * vertices {
		from := random.IntN(vertices)
		if random.IntN(30) == 0 {
			link(from, random.IntN(from+1))
		} else {
			link(from, min(from/8*8+random.IntN(8), vertices-1))
		}
	}
}

func samples() []*sample {
	return []*sample{
		draw(sample{name: "sparse", vertices: 900}, 1, sparse),
		draw(sample{name: "hubs", vertices: 1100}, 2, hubs),
		draw(sample{name: "undirected hubs", vertices: 400, undirected: true, text: true}, 3, hubs),
		draw(sample{name: "chain", vertices: 400}, 4, chain),
		draw(sample{name: "islands", vertices: 600, text: true}, 5, islands),
		draw(sample{name: "undirected sparse", vertices: 300, undirected: true}, 6, sparse),
	}
}
