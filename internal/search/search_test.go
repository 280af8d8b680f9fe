package search

import (
	"cmp"
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"slices"
	"strconv"
	"testing"

	"github.com/ooc/ooc/engine"
	"github.com/ooc/ooc/internal/budget"
	"github.com/ooc/ooc/internal/edgeio"
	"github.com/ooc/ooc/internal/graphtest"
)

const vertices = 400

// A sample is a graph whose ids are the numbers below vertices, and a plain copy of it.
type sample struct {
	graphtest.Graph
	*Space
	arcs []arc
}

type arc struct {
	from, to int
	weight   float64
}

// newSample has hubs, long chains, loops, repeats, weights of zero, ties, and sums that round.
func newSample(t *testing.T, seed uint64, undirected bool, direction engine.Direction, weighted bool) *sample {
	random := rand.New(rand.NewPCG(seed, 1))
	rows, s := &graphtest.Rows{Shape: edgeio.Shape{Undirected: undirected, Weighted: true}}, &sample{}
	for v := range vertices {
		rows.IDs = append(rows.IDs, strconv.Itoa(v))
	}
	for range 2 * vertices {
		from := random.IntN(vertices)
		to := (from + random.IntN(4)) % vertices
		if random.IntN(3) == 0 {
			to = random.IntN(1+random.IntN(1+random.IntN(vertices))) * 7 % vertices
		}
		weight := float64(random.IntN(5)) / 10
		rows.Edges = append(rows.Edges, edgeio.Edge{Source: strconv.Itoa(from), Target: strconv.Itoa(to), Weight: weight})
		if !weighted {
			weight = 1
		}
		if undirected || direction != engine.In {
			s.arcs = append(s.arcs, arc{from, to, weight})
		}
		if undirected || direction != engine.Out {
			s.arcs = append(s.arcs, arc{to, from, weight})
		}
	}
	s.Graph = graphtest.Ingest(t, rows)
	s.Space = &Space{Graph: s.Graph.Graph, Direction: direction, Weighted: weighted, Memory: budget.Least, Threads: 2, TempDir: t.TempDir()}
	return s
}

func (s *sample) position(v int) uint32  { return s.PositionOf(strconv.Itoa(v)) }
func (s *sample) id(position uint32) int { return int(s.Rank(position)) }

// relax is Bellman and Ford's method, over the arcs that have a length.
func (s *sample) relax(sources []int, length func(arc) (float64, bool)) []float64 {
	distances := slices.Repeat([]float64{math.Inf(1)}, vertices)
	for _, source := range sources {
		distances[source] = 0
	}
	for changed := true; changed; {
		changed = false
		for _, a := range s.arcs {
			if l, ok := length(a); ok && distances[a.from]+l < distances[a.to] {
				distances[a.to] = distances[a.from] + l
				changed = true
			}
		}
	}
	return distances
}

func (s *sample) distances(sources ...int) []float64 {
	return s.relax(sources, func(a arc) (float64, bool) { return a.weight, true })
}

// path follows the definition: the least distance, then the fewest edges, then the least ids going back.
func (s *sample) path(source, target int) (path []int) {
	distances := s.distances(source)
	if math.IsInf(distances[target], 1) {
		return nil
	}
	isTight := func(a arc) bool { return distances[a.from]+a.weight == distances[a.to] }
	hops := s.relax([]int{source}, func(a arc) (float64, bool) { return 1, isTight(a) })
	for at := target; at != source; {
		path = append(path, at)
		parent := vertices
		for _, a := range s.arcs {
			if a.to == at && isTight(a) && hops[a.from]+1 == hops[at] {
				parent = min(parent, a.from)
			}
		}
		at = parent
	}
	return append(path, source)
}

// eachSample tries every kind of search with room, with too little for one start, and with so little
// that the engine does most of the work. tries is how many searches are worth the time.
func eachSample(t *testing.T, test func(t *testing.T, s *sample, random *rand.Rand, tries int)) {
	for i, direction := range []engine.Direction{engine.Out, engine.In, engine.All, engine.Out} {
		for _, weighted := range []bool{false, true} {
			t.Run(fmt.Sprint(i, weighted), func(t *testing.T) {
				t.Parallel()
				s, random := newSample(t, uint64(i), i == 3, direction, weighted), rand.New(rand.NewPCG(7, uint64(i)))
				for _, memory := range []struct{ bytes, tries int }{{0, 60}, {60_000, 30}, {400, 2}} {
					s.searchBytes = int64(memory.bytes)
					test(t, s, random, memory.tries)
				}
				if left, err := os.ReadDir(s.TempDir); err != nil || len(left) > 0 {
					t.Fatalf("the temporary directory has %v (%v)", left, err)
				}
			})
		}
	}
}

func TestThePathIsTheOneThatIsDefined(t *testing.T) {
	eachSample(t, func(t *testing.T, s *sample, random *rand.Rand, tries int) {
		for try := range tries {
			source, target := random.IntN(vertices), random.IntN(vertices)
			if try == 9 {
				target = source
			}
			var got []int
			s.Path(t.Context(), s.position(source), s.position(target), func(position uint32) { got = append(got, s.id(position)) })
			if want := s.path(source, target); !slices.Equal(got, want) {
				t.Fatalf("from %d to %d in %d bytes: got %v, want %v", source, target, s.searchBytes, got, want)
			}
		}
	})
}

func TestDistancesAgreeToTheBit(t *testing.T) {
	eachSample(t, func(t *testing.T, s *sample, random *rand.Rand, tries int) {
		var pairs []Pair
		want := map[uint32][]float64{}
		for try := range tries {
			source := random.IntN(vertices)
			want[s.position(source)] = s.distances(source)
			for range []int{30, 1, 3}[try%3] {
				pairs = append(pairs, Pair{Source: s.position(source), Target: s.position(random.IntN(vertices))})
			}
		}
		random.Shuffle(len(pairs), func(i, j int) { pairs[i], pairs[j] = pairs[j], pairs[i] })
		s.Distances(t.Context(), pairs)
		for _, pair := range pairs {
			if want := want[pair.Source][s.id(pair.Target)]; pair.Distance != want {
				t.Fatalf("from %d to %d in %d bytes: got %v, want %v", s.id(pair.Source), s.id(pair.Target), s.searchBytes, pair.Distance, want)
			}
		}
	})
}

func TestWithinGivesEachVertexItsHops(t *testing.T) {
	eachSample(t, func(t *testing.T, s *sample, random *rand.Rand, tries int) {
		for try := 0; try < tries && !s.Weighted; try++ {
			sources, limit := random.Perm(vertices)[:3], 1+random.IntN(8)
			got := slices.Repeat([]float64{math.Inf(1)}, vertices)
			s.Within(t.Context(), []uint32{s.position(sources[0]), s.position(sources[1]), s.position(sources[2])}, limit,
				func(position uint32, hops int) { got[s.id(position)] = float64(hops) })
			for v, want := range s.distances(sources...) {
				if want > float64(limit) {
					want = math.Inf(1)
				}
				if got[v] != want {
					t.Fatalf("within %d of %v, vertex %d has %v hops, want %v", limit, sources, v, got[v], want)
				}
			}
		}
	})
}

func TestSimilarIsJaccard(t *testing.T) {
	for _, undirected := range []bool{false, true} {
		s := newSample(t, 5, undirected, engine.All, false)
		var adjacent [vertices][vertices]bool
		for _, a := range s.arcs {
			adjacent[a.from][a.to] = a.from != a.to
		}
		for v := range 40 {
			var want []Match
			for other := range vertices {
				var both, either float64
				for n := range vertices {
					if adjacent[v][n] && adjacent[other][n] {
						both++
					}
					if adjacent[v][n] || adjacent[other][n] {
						either++
					}
				}
				if both > 0 && other != v {
					want = append(want, Match{uint32(other), both / either})
				}
			}
			slices.SortStableFunc(want, func(a, b Match) int { return cmp.Compare(b.Similarity, a.Similarity) })
			top := []int{1, 3, 1000}[v%3]
			s.searchBytes = int64(v % 2 * 100) // which makes it count in several passes
			if got := s.Similar(t.Context(), s.position(v), top); !slices.Equal(got, want[:min(top, len(want))]) {
				t.Fatalf("the top %d for %d are %v, want the start of %v", top, v, got, want)
			}
		}
	}
}
