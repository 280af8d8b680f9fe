package workload

import (
	"cmp"
	"fmt"
	"math"
	"runtime"
	"strconv"
	"time"

	"github.com/ooc/ooc/bench/internal/measure"
	"github.com/ooc/ooc/bench/plain"
)

const (
	loopName   = "Go loop"
	loopMethod = "Go loop: the algorithm alone, on flat arrays already in memory. PageRank (pull, float64), HITS, label propagation and triangles use the threads. " +
		"BFS, Dijkstra, union-find, greedy colouring, peeling, Kosaraju and Brandes are serial. Its results are what the others are checked against."

	// Iterations is how many a task of fixed length runs.
	Iterations = 10
	// Tolerance is where a converged PageRank stops.
	Tolerance = 1e-6
	// rankError allows for another order of summing float64.
	rankError = 1e-9
	// null stands for the distance of an unreachable vertex.
	null = plain.Unreached
)

// A Task is an algorithm on a dataset, and the means to tell a right answer.
type Task struct {
	Name string
	// ooc runs on data. The loop runs on loopData, if that is set: the same graph with direction ignored.
	Data, LoopData *Dataset
	// Args follow "ooc run".
	Args []string
	// Loop is nil if a plain loop would take too long, and verify is then set.
	Loop func(*plain.Graph) ([]float64, time.Duration)
	// slack is the relative error allowed against the loop's values.
	slack float64
	// verify, if set, judges values in place of that comparison, where many answers are right.
	verify func(*plain.Graph, []float64) error

	solved []float64
}

// Algorithm is the name that "ooc run" takes.
func (t *Task) Algorithm() string { return t.Args[0] }

func (t *Task) graph() *plain.Graph { return cmp.Or(t.LoopData, t.Data).Graph() }

// Title names the task's row.
func (t *Task) Title() string { return t.Name + ", " + t.Data.Title }

// Expected returns the plain loop's values, which it keeps.
func (t *Task) Expected() []float64 {
	if t.solved == nil {
		t.solved, _ = t.Loop(t.graph())
	}
	return t.solved
}

// Check judges a value for each vertex, in the order of their ids.
func (t *Task) Check(values []float64) error {
	if t.verify != nil {
		return t.verify(t.graph(), values)
	}
	return Compare(values, t.Expected(), t.slack)
}

// LoopContender times the plain loop.
func (t *Task) LoopContender() measure.Contender {
	return measure.Contender{Who: loopName, Method: loopMethod, Run: func() (measure.Sample, error) {
		var took time.Duration
		t.solved, took = t.Loop(t.graph())
		return measure.Sample{Seconds: took.Seconds()}, t.Check(t.solved)
	}}
}

// timed times a loop, and then turns its values to float64.
func timed[V uint32 | uint64 | float64](loop func(*plain.Graph) []V) func(*plain.Graph) ([]float64, time.Duration) {
	return func(g *plain.Graph) ([]float64, time.Duration) {
		runtime.GC()
		began := time.Now()
		values := loop(g)
		took := time.Since(began)
		return Floats(values), took
	}
}

// Floats converts values to float64.
func Floats[V int32 | uint32 | uint64 | float32 | float64](values []V) []float64 {
	converted := make([]float64, len(values))
	for i, value := range values {
		converted[i] = float64(value)
	}
	return converted
}

// PageRank runs a fixed number of iterations.
func (m *Maker) PageRank(d *Dataset, iterations int) *Task {
	return &Task{
		Name: fmt.Sprintf("PageRank, %d iterations", iterations), Data: d, slack: rankError,
		Args: []string{"pagerank", "--iterations", strconv.Itoa(iterations)},
		Loop: timed(func(g *plain.Graph) []float64 { return g.PageRank(iterations, m.Threads) }),
	}
}

// ConvergedPageRank runs to Tolerance.
func (m *Maker) ConvergedPageRank(d *Dataset) *Task {
	return &Task{
		Name: fmt.Sprintf("PageRank to %g", Tolerance), Data: d, Args: []string{"pagerank", "--tolerance", fmt.Sprint(Tolerance)},
		verify: func(g *plain.Graph, ranks []float64) error {
			next, change := Floats(ranks), 0.0
			g.Iterate(next, 1, m.Threads)
			for v, rank := range ranks {
				change += math.Abs(next[v] - rank)
			}
			if !(change <= Tolerance+rankError) {
				return fmt.Errorf("one more iteration changes the ranks by %g", change)
			}
			return nil
		},
	}
}

// BFS starts at id 0, which is R-MAT's greatest hub and a corner of the grid.
func BFS(d *Dataset) *Task {
	return &Task{Name: "BFS", Data: d, Args: []string{"bfs", "--source", "0"}, Loop: timed((*plain.Graph).BFS)}
}

// SSSP finds weighted distances from id 0.
func SSSP(d *Dataset) *Task {
	return &Task{Name: "SSSP", Data: d, Args: []string{"sssp", "--source", "0"}, Loop: timed((*plain.Graph).Dijkstra)}
}

// WCC finds the weak components.
func WCC(d *Dataset) *Task {
	return &Task{Name: "Components", Data: d, Args: []string{"wcc"}, Loop: timed((*plain.Graph).Components)}
}

// SCC finds the strong components.
func SCC(d *Dataset) *Task {
	return &Task{Name: "Strong components", Data: d, Args: []string{"scc"}, Loop: timed((*plain.Graph).StrongComponents)}
}

// KCore finds the core numbers.
func KCore(d, undirected *Dataset) *Task {
	return &Task{Name: "Core numbers", Data: d, LoopData: undirected, Args: []string{"kcore"}, Loop: timed((*plain.Graph).Cores)}
}

// Triangles counts those at each vertex.
func (m *Maker) Triangles(d *Dataset) *Task {
	return &Task{Name: "Triangles", Data: d, Args: []string{"triangles"}, Loop: timed(func(g *plain.Graph) []uint64 { return g.Triangles(m.Threads) })}
}

// Coloring is right if it is greedy.
func Coloring(d, undirected *Dataset) *Task {
	return &Task{
		Name: "Colouring", Data: d, LoopData: undirected, Args: []string{"color"},
		Loop: timed((*plain.Graph).Color), verify: verifyColors,
	}
}

// Clustering finds the local clustering coefficients.
func (m *Maker) Clustering(d *Dataset) *Task {
	loop := timed(func(g *plain.Graph) []float64 { return g.Clustering(m.Threads) })
	return &Task{Name: "Clustering", Data: d, Args: []string{"lcc"}, Loop: loop, slack: rankError}
}

// CDLP propagates labels for Iterations.
func (m *Maker) CDLP(d *Dataset) *Task {
	loop := timed(func(g *plain.Graph) []uint32 { return g.Labels(Iterations, m.Threads) })
	return &Task{Name: "Label propagation", Data: d, Args: []string{"cdlp"}, Loop: loop}
}

// Degree counts the edges out of each vertex.
func Degree(d *Dataset) *Task {
	return &Task{Name: "Degrees", Data: d, Args: []string{"degree"}, Loop: timed((*plain.Graph).OutDegrees)}
}

// HITS finds the hub scores after Iterations.
func (m *Maker) HITS(d *Dataset) *Task {
	return &Task{
		Name: fmt.Sprintf("HITS, %d iterations", Iterations), Data: d, slack: rankError,
		Args: []string{"hits", "--iterations", strconv.Itoa(Iterations)},
		Loop: timed(func(g *plain.Graph) []float64 { return g.Hubs(Iterations, m.Threads) }),
	}
}

// Betweenness counts the shortest paths from id 0.
func Betweenness(d *Dataset) *Task {
	return &Task{
		Name: "Betweenness, one source", Data: d, slack: rankError,
		Args: []string{"betweenness", "--source", "0"}, Loop: timed((*plain.Graph).Dependencies),
	}
}

// Harmonic is held to exact searches to a few vertices, within three times its expected error.
func Harmonic(d *Dataset) *Task {
	const registers, targets, expectedError = 16, 4, 0.26
	return &Task{
		Name: "Harmonic centrality, 16 registers", Data: d, Args: []string{"harmonic", "--registers", strconv.Itoa(registers)},
		verify: func(g *plain.Graph, values []float64) error {
			var got, want []float64
			for i := range targets {
				target := len(values) * i / targets
				got, want = append(got, values[target]), append(want, g.Harmonic(uint32(target)))
			}
			return Compare(got, want, 3*expectedError)
		},
	}
}
