// Package workload has the graphs and tasks of the benchmarks, and tells a right result from a wrong one.
// It may import measure, plain, generate, human and outfile.
package workload

import (
	"fmt"
	"io"
	"iter"
	"path/filepath"
	"strconv"
	"sync"

	"github.com/ooc/ooc/bench/internal/measure"
	"github.com/ooc/ooc/bench/plain"
	"github.com/ooc/ooc/internal/generate"
	"github.com/ooc/ooc/internal/human"
	"github.com/ooc/ooc/internal/outfile"
)

// RMATDegree is Graph500's number of edges for each id.
const RMATDegree = 16

// A Maker makes datasets and tasks.
type Maker struct {
	measure.Meter
	// Scale is the log2 of the range of ids.
	Scale int
	// Crawl is the path of a real web crawl's edge list, and crawlSource the page that searches start from.
	Crawl       string
	CrawlSource uint32
}

// A Dataset is a graph. Each of its forms is made when it is first wanted.
type Dataset struct {
	// Rows counts the edges in its text, repeats included.
	Rows                 int64
	Undirected, Weighted bool
	Name, Title          string
	Graph                func() *plain.Graph
	// Text returns the path of the edge list.
	Text func() (string, error)
}

// RMAT has 2^scale ids, and degree edges for each.
func (m *Maker) RMAT(scale, degree int, weights bool) *Dataset {
	title := fmt.Sprintf("R-MAT %d", scale)
	if degree != RMATDegree {
		title += fmt.Sprintf(" of degree %d", degree)
	}
	return m.newDataset(generate.Spec{Kind: generate.RMAT, Scale: scale, Degree: degree, Weights: weights, Seed: 1}, title)
}

// uniformDegree gives the uniform graph about as many edges as the crawl.
const uniformDegree = 12

// Uniform draws both ends of each edge at random.
func (m *Maker) Uniform() *Dataset {
	return m.newDataset(generate.Spec{Kind: generate.Uniform, Scale: m.Scale, Degree: uniformDegree, Seed: 1}, fmt.Sprint("uniform ", m.Scale))
}

// Grid is undirected and weighted, like a road map.
func (m *Maker) Grid() *Dataset {
	d := m.newDataset(generate.Spec{Kind: generate.Grid, Scale: m.Scale, Weights: true, Seed: 1}, "").BothWays()
	d.Title = fmt.Sprintf("%d × %d grid", 1<<((m.Scale+1)/2), 1<<(m.Scale/2))
	return d
}

func (m *Maker) newDataset(spec generate.Spec, title string) *Dataset {
	name := fmt.Sprintf("%s-%d-%d", spec.Kind, spec.Scale, spec.Count())
	if spec.Weights {
		name += "-weighted"
	}
	d := m.datasetOf(name, title, 1<<spec.Scale, spec.Edges(), spec.Weights)
	d.Rows = spec.Count()
	return d
}

// datasetOf takes edges whose ends are below ids, and which are the same each time that they are read.
func (m *Maker) datasetOf(name, title string, ids int, edges iter.Seq[generate.Edge], weighted bool) *Dataset {
	d := &Dataset{Name: name, Title: title, Weighted: weighted}
	d.Graph = sync.OnceValue(func() *plain.Graph { return plain.Build(ids, edges, weighted) })
	d.Text = func() (string, error) {
		path := filepath.Join(m.Dir, name+d.textExtension())
		return path, WriteEdges(path, edges, d.appendLine)
	}
	return d
}

// textExtension is how GAP tells whether an edge list has weights.
func (d *Dataset) textExtension() string {
	if d.Weighted {
		return ".wel"
	}
	return ".el"
}

func (d *Dataset) appendLine(to []byte, e generate.Edge) []byte {
	to = strconv.AppendUint(to, uint64(e.Source), 10)
	to = strconv.AppendUint(append(to, ' '), uint64(e.Target), 10)
	if d.Weighted {
		to = strconv.AppendUint(append(to, ' '), uint64(e.Weight), 10)
	}
	return append(to, '\n')
}

// Renumbered returns the path of a list of the distinct edges, with no gaps among their ids.
// The peers in memory would take each unused id for a vertex, and be the slower for it.
func (m *Maker) Renumbered(d *Dataset) (string, error) {
	path := filepath.Join(m.Dir, d.Name+"-renumbered"+d.textExtension())
	return path, WriteEdges(path, d.Graph().Out.Edges(), func(to []byte, e generate.Edge) []byte {
		if d.Undirected && e.Source > e.Target {
			return to
		}
		return d.appendLine(to, e)
	})
}

// BothWays returns the same edge list, read as undirected.
func (d *Dataset) BothWays() *Dataset {
	if d.Undirected {
		return d
	}
	return &Dataset{
		Rows: d.Rows, Weighted: d.Weighted, Undirected: true, Name: d.Name + "-undirected", Title: "undirected " + d.Title, Text: d.Text,
		Graph: sync.OnceValue(func() *plain.Graph { return d.Graph().Undirected() }),
	}
}

// Edges counts the distinct edges, and an undirected one once.
func (d *Dataset) Edges() int {
	if d.Undirected {
		return d.Graph().Out.Len() / 2
	}
	return d.Graph().Out.Len()
}

// Describe gives the graph's size in a sentence.
func (d *Dataset) Describe() string {
	g := d.Graph()
	return fmt.Sprintf("%s: %s vertices, and %s edges as generated.", d.Title, human.Int(len(g.IDs)), human.Int(d.Rows))
}

func writeOnce(path string, write func(io.Writer) error) error {
	if measure.Exists(path) {
		return nil
	}
	return outfile.Write(path, write)
}

// WriteEdges writes edges as spell appends them, unless the file is there.
func WriteEdges(path string, edges iter.Seq[generate.Edge], spell func([]byte, generate.Edge) []byte) error {
	const bufferBytes = 1 << 20
	return writeOnce(path, func(to io.Writer) (err error) {
		var buffer []byte
		for e := range edges {
			buffer = spell(buffer, e)
			if len(buffer) >= bufferBytes {
				if _, err := to.Write(buffer); err != nil {
					return err
				}
				buffer = buffer[:0]
			}
		}
		_, err = to.Write(buffer)
		return err
	})
}
