package main

import (
	_ "embed"
	"encoding/json"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/ooc/ooc/bench/internal/measure"
	"github.com/ooc/ooc/bench/internal/peer"
	"github.com/ooc/ooc/bench/internal/workload"
	"github.com/ooc/ooc/internal/budget"
)

const (
	questionMethod = "A question: the whole command in 64 MiB, with the store in the OS cache. A path's distance and the number of " +
		"neighbours are checked against the plain loops."
	matrixMethod = "The matrix: ooc's time is the whole command, and igraph's that of one call of `distances`, on one thread, on a graph " +
		"already loaded. ooc's first row is checked against the plain loops, and igraph's whole matrix against ooc's."
	deriveMethod = "derive leaves out one vertex in a thousand, and is checked by its counts of vertices and edges."

	matrixSide = 50
)

func (b *bench) questions() error {
	social := b.RMAT(b.Scale, workload.RMATDegree, false)
	var lines [][]string
	for _, job := range []struct {
		name       string
		contenders func() []measure.Contender
	}{
		{"lookups", func() []measure.Contender { return b.lookups(social) }},
		{"matrix", b.matrix},
		{"derive", func() []measure.Contender {
			return []measure.Contender{{Who: "ingest", Method: oocMethod, Run: b.oocIngest(social).Run}, b.derive(social)}
		}},
	} {
		if !b.wants(job.name) {
			continue
		}
		for _, s := range b.race(job.name, job.contenders()...).Samples {
			lines = append(lines, []string{job.name, s.Who, b.timeCell(s), mebibytes(s.RSS)})
		}
	}
	b.printTable(fmt.Sprintf("Questions on %s. The matrix is on a grid of 2^%d cells.", social.Title, b.Scale-2),
		[]string{"Job", "", "Seconds", "Peak RSS, MiB"}, lines)
	return nil
}

// A reply has the keys of --json that this suite checks.
type reply struct {
	Vertices  int
	Distance  float64
	Neighbors []string
	Rows      []struct{ Distance float64 }
}

// question measures a command whose first argument is the dataset's store.
func (b *bench) question(d *workload.Dataset, memory int64, name string, args []string, check func(reply) error) (measure.Sample, error) {
	store, err := b.store(d)
	if err != nil {
		return measure.Sample{}, err
	}
	args = append([]string{b.ooc, name, store, "--json", "--quiet", "--threads", strconv.Itoa(b.Threads), "--memory", strconv.FormatInt(memory, 10)}, args...)
	s, output, err := b.Measure(measure.Command{Args: args, Reads: store})
	if err != nil {
		return s, err
	}
	if s.RSS > memory {
		return s, errors.New("the peak RSS is over the budget")
	}
	var got reply
	if err := json.Unmarshal(output, &got); err != nil {
		return s, err
	}
	return s, check(got)
}

// lookups asks about the first vertex, and the last of those that are farthest from it.
func (b *bench) lookups(d *workload.Dataset) []measure.Contender {
	g := d.Graph()
	hops, far := g.BFS(), 0
	for v, distance := range hops {
		if distance < uint32(len(hops)) && distance >= hops[far] {
			far = v
		}
	}
	first, last := fmt.Sprint(g.IDs[0]), fmt.Sprint(g.IDs[far])
	ask := func(name string, args []string, check func(reply) error) measure.Contender {
		return measure.Contender{Who: name, Method: questionMethod, Run: func() (measure.Sample, error) { return b.question(d, budget.Least, name, args, check) }}
	}
	return []measure.Contender{
		ask("info", nil, func(got reply) error { return workload.Same("vertices", got.Vertices, len(g.IDs)) }),
		ask("path", []string{first, last}, func(got reply) error { return workload.Same("hops", int(got.Distance), int(hops[far])) }),
		ask("neighbors", []string{last}, func(got reply) error {
			return workload.Same("neighbours", len(got.Neighbors), len(g.Out.Of(uint32(far))))
		}),
	}
}

//go:embed peer_igraph_distances.py
var igraphDistances string

// matrix is on a grid, whose ids have no gaps, and so are igraph's too. Its first source is vertex 0.
func (b *bench) matrix() []measure.Contender {
	smaller := *b
	smaller.Scale -= 2
	d := smaller.Grid()
	picked := rand.New(rand.NewPCG(1, 1)).Perm(len(d.Graph().IDs))[:min(2*matrixSide, len(d.Graph().IDs))]
	sources, targets := picked[:len(picked)/2], picked[len(picked)/2:]
	sources[0] = 0
	var pairs strings.Builder
	for _, source := range sources {
		for _, target := range targets {
			fmt.Fprintln(&pairs, source, target)
		}
	}
	var firstRow, matrix []float64
	fromFirst := d.Graph().Dijkstra()
	for _, target := range targets {
		firstRow = append(firstRow, float64(fromFirst[target]))
	}
	contenders := []measure.Contender{{Who: oocName, Method: matrixMethod, Run: func() (measure.Sample, error) {
		path := filepath.Join(b.Dir, "pairs.txt")
		if err := os.WriteFile(path, []byte(pairs.String()), 0o644); err != nil {
			return measure.Sample{}, err
		}
		return b.question(d, b.Memory, "path", []string{"--pairs", path, "--weighted"}, func(got reply) error {
			matrix = nil
			for _, row := range got.Rows {
				matrix = append(matrix, row.Distance)
			}
			return workload.Compare(matrix[:min(len(matrix), len(targets))], firstRow, 0)
		})
	}}}
	if b.Python == "" {
		return contenders
	}
	return append(contenders, measure.Contender{Who: "igraph", Method: matrixMethod, Run: func() (measure.Sample, error) {
		input, err := d.Text()
		if err != nil {
			return measure.Sample{}, err
		}
		s, output, err := b.Measure(measure.Command{Args: []string{b.Python, "-c", igraphDistances, input, commas(sources), commas(targets)}, Timeout: b.Timeout})
		numbers := peer.AllPrinted(output, `(\S+)`)
		if err != nil || len(numbers) == 0 {
			return s, errors.Join(err, errors.New("it gave no matrix"))
		}
		s.Seconds = numbers[0]
		return s, workload.Compare(numbers[1:], matrix, 0)
	}})
}

func commas(numbers []int) string {
	return strings.ReplaceAll(strings.Trim(fmt.Sprint(numbers), "[]"), " ", ",")
}

func (b *bench) derive(d *workload.Dataset) measure.Contender {
	g := d.Graph()
	isKept := func(v uint32) bool { return v%1000 != 999 }
	var except strings.Builder
	vertices, edges := len(g.IDs), 0
	for v, id := range g.IDs {
		if !isKept(uint32(v)) {
			fmt.Fprintln(&except, id)
			vertices--
		}
	}
	for e := range g.Out.Edges() {
		if isKept(e.Source) && isKept(e.Target) {
			edges++
		}
	}
	return measure.Contender{Who: "derive", Method: deriveMethod, Run: func() (measure.Sample, error) {
		list, child := filepath.Join(b.Dir, "except.txt"), filepath.Join(b.stores, "derived.ooc")
		parent, err := b.store(d)
		if err := errors.Join(err, os.WriteFile(list, []byte(except.String()), 0o644), os.RemoveAll(child)); err != nil {
			return measure.Sample{}, err
		}
		s, a, err := b.oocCommand(b.Memory, measure.Command{Args: []string{"derive", child, parent, "--except-file", list}, Reads: parent})
		if err != nil {
			return s, err
		}
		return s, errors.Join(workload.Same("vertices", int(a.Vertices), vertices), workload.Same("edges", int(a.Edges), edges), os.RemoveAll(child))
	}}
}
