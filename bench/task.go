package main

import (
	"cmp"
	"fmt"
	"math"
	"runtime"
	"strconv"
	"time"

	"github.com/ooc/ooc/bench/plain"
)

const (
	loopName   = "Go loop"
	loopMethod = "Go loop: the algorithm alone, on flat arrays already in memory. PageRank (pull, float64), HITS, label propagation and triangles use the threads. " +
		"BFS, Dijkstra, union-find, greedy colouring, peeling, Kosaraju and Brandes are serial. Its results are what the others are checked against."

	iterations = 10
	tolerance  = 1e-6
	// rankError allows for another order of summing float64.
	rankError = 1e-9
	// null stands for the distance of an unreachable vertex.
	null = plain.Unreached
)

// A task is an algorithm on a dataset, and the means to tell a right answer.
type task struct {
	name string
	// ooc runs on data. The loop runs on loopData, if that is set: the same graph with direction ignored.
	data, loopData *dataset
	// args follow "ooc run".
	args []string
	// loop is nil if a plain loop would take too long, and verify is then set.
	loop func(*plain.Graph) ([]float64, time.Duration)
	// slack is the relative error allowed against the loop's values.
	slack float64
	// verify, if set, judges values in place of that comparison, where many answers are right.
	verify func(*plain.Graph, []float64) error

	solved []float64
}

func (t *task) algorithm() string { return t.args[0] }

func (t *task) graph() *plain.Graph { return cmp.Or(t.loopData, t.data).graph() }

func (t *task) title() string { return t.name + ", " + t.data.title }

func (t *task) expected() []float64 {
	if t.solved == nil {
		t.solved, _ = t.loop(t.graph())
	}
	return t.solved
}

// check judges a value for each vertex, in the order of their ids.
func (t *task) check(values []float64) error {
	if t.verify != nil {
		return t.verify(t.graph(), values)
	}
	return compare(values, t.expected(), t.slack)
}

func (t *task) loopContender() contender {
	return contender{loopName, loopMethod, func() (sample, error) {
		var took time.Duration
		t.solved, took = t.loop(t.graph())
		return sample{Seconds: took.Seconds()}, t.check(t.solved)
	}}
}

// timed times a loop, and then turns its values to float64.
func timed[V uint32 | uint64 | float64](loop func(*plain.Graph) []V) func(*plain.Graph) ([]float64, time.Duration) {
	return func(g *plain.Graph) ([]float64, time.Duration) {
		runtime.GC()
		began := time.Now()
		values := loop(g)
		took := time.Since(began)
		return floats(values), took
	}
}

func floats[V int32 | uint32 | uint64 | float32 | float64](values []V) []float64 {
	converted := make([]float64, len(values))
	for i, value := range values {
		converted[i] = float64(value)
	}
	return converted
}

func (b *bench) pageRank(d *dataset, iterations int) *task {
	return &task{
		name: fmt.Sprintf("PageRank, %d iterations", iterations), data: d, slack: rankError,
		args: []string{"pagerank", "--iterations", strconv.Itoa(iterations)},
		loop: timed(func(g *plain.Graph) []float64 { return g.PageRank(iterations, b.threads) }),
	}
}

func (b *bench) convergedPageRank(d *dataset) *task {
	return &task{
		name: fmt.Sprintf("PageRank to %g", tolerance), data: d, args: []string{"pagerank", "--tolerance", fmt.Sprint(tolerance)},
		verify: func(g *plain.Graph, ranks []float64) error {
			next, change := floats(ranks), 0.0
			g.Iterate(next, 1, b.threads)
			for v, rank := range ranks {
				change += math.Abs(next[v] - rank)
			}
			if !(change <= tolerance+rankError) {
				return fmt.Errorf("one more iteration changes the ranks by %g", change)
			}
			return nil
		},
	}
}

// Searches start at id 0, which is R-MAT's greatest hub and a corner of the grid.
func bfs(d *dataset) *task {
	return &task{name: "BFS", data: d, args: []string{"bfs", "--source", "0"}, loop: timed((*plain.Graph).BFS)}
}

func sssp(d *dataset) *task {
	return &task{name: "SSSP", data: d, args: []string{"sssp", "--source", "0"}, loop: timed((*plain.Graph).Dijkstra)}
}

func wcc(d *dataset) *task {
	return &task{name: "Components", data: d, args: []string{"wcc"}, loop: timed((*plain.Graph).Components)}
}

func scc(d *dataset) *task {
	return &task{name: "Strong components", data: d, args: []string{"scc"}, loop: timed((*plain.Graph).StrongComponents)}
}

func kcore(d, undirected *dataset) *task {
	return &task{name: "Core numbers", data: d, loopData: undirected, args: []string{"kcore"}, loop: timed((*plain.Graph).Cores)}
}

func (b *bench) triangles(d *dataset) *task {
	return &task{name: "Triangles", data: d, args: []string{"triangles"}, loop: timed(func(g *plain.Graph) []uint64 { return g.Triangles(b.threads) })}
}

func coloring(d, undirected *dataset) *task {
	return &task{
		name: "Colouring", data: d, loopData: undirected, args: []string{"color"},
		loop: timed((*plain.Graph).Color), verify: verifyColors,
	}
}

func (b *bench) clustering(d *dataset) *task {
	loop := timed(func(g *plain.Graph) []float64 { return g.Clustering(b.threads) })
	return &task{name: "Clustering", data: d, args: []string{"lcc"}, loop: loop, slack: rankError}
}

func (b *bench) cdlp(d *dataset) *task {
	loop := timed(func(g *plain.Graph) []uint32 { return g.Labels(iterations, b.threads) })
	return &task{name: "Label propagation", data: d, args: []string{"cdlp"}, loop: loop}
}

func degree(d *dataset) *task {
	return &task{name: "Degrees", data: d, args: []string{"degree"}, loop: timed((*plain.Graph).OutDegrees)}
}

func (b *bench) hits(d *dataset) *task {
	return &task{
		name: fmt.Sprintf("HITS, %d iterations", iterations), data: d, slack: rankError,
		args: []string{"hits", "--iterations", strconv.Itoa(iterations)},
		loop: timed(func(g *plain.Graph) []float64 { return g.Hubs(iterations, b.threads) }),
	}
}

func betweenness(d *dataset) *task {
	return &task{
		name: "Betweenness, one source", data: d, slack: rankError,
		args: []string{"betweenness", "--source", "0"}, loop: timed((*plain.Graph).Dependencies),
	}
}

// harmonic is held to exact searches to a few vertices, within three times its expected error.
func harmonic(d *dataset) *task {
	const registers, targets, expectedError = 16, 4, 0.26
	return &task{
		name: "Harmonic centrality, 16 registers", data: d, args: []string{"harmonic", "--registers", strconv.Itoa(registers)},
		verify: func(g *plain.Graph, values []float64) error {
			var got, want []float64
			for i := range targets {
				target := len(values) * i / targets
				got, want = append(got, values[target]), append(want, g.Harmonic(uint32(target)))
			}
			return compare(got, want, 3*expectedError)
		},
	}
}
