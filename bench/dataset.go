package main

import (
	"fmt"
	"io"
	"iter"
	"path/filepath"
	"strconv"
	"sync"

	"github.com/ooc/ooc/bench/plain"
	"github.com/ooc/ooc/internal/generate"
	"github.com/ooc/ooc/internal/human"
	"github.com/ooc/ooc/internal/outfile"
)

// rmatDegree is Graph500's number of edges for each id.
const rmatDegree = 16

// A dataset is a graph. Each of its forms is made when it is first wanted.
type dataset struct {
	// rows counts the edges in its text, repeats included.
	rows                 int64
	undirected, weighted bool
	name, title          string
	graph                func() *plain.Graph
	// text returns the path of the edge list.
	text func() (string, error)
}

func (b *bench) rmat(scale, degree int, weights bool) *dataset {
	title := fmt.Sprintf("R-MAT %d", scale)
	if degree != rmatDegree {
		title += fmt.Sprintf(" of degree %d", degree)
	}
	return b.newDataset(generate.Spec{Kind: generate.RMAT, Scale: scale, Degree: degree, Weights: weights, Seed: 1}, title)
}

// uniformDegree gives the uniform graph about as many edges as the crawl.
const uniformDegree = 12

func (b *bench) uniform() *dataset {
	return b.newDataset(generate.Spec{Kind: generate.Uniform, Scale: b.scale, Degree: uniformDegree, Seed: 1}, fmt.Sprint("uniform ", b.scale))
}

func (b *bench) grid() *dataset {
	d := b.newDataset(generate.Spec{Kind: generate.Grid, Scale: b.scale, Weights: true, Seed: 1}, "").bothWays()
	d.title = fmt.Sprintf("%d × %d grid", 1<<((b.scale+1)/2), 1<<(b.scale/2))
	return d
}

func (b *bench) newDataset(spec generate.Spec, title string) *dataset {
	name := fmt.Sprintf("%s-%d-%d", spec.Kind, spec.Scale, spec.Count())
	if spec.Weights {
		name += "-weighted"
	}
	d := b.datasetOf(name, title, 1<<spec.Scale, spec.Edges(), spec.Weights)
	d.rows = spec.Count()
	return d
}

// datasetOf takes edges whose ends are below ids, and which are the same each time that they are read.
func (b *bench) datasetOf(name, title string, ids int, edges iter.Seq[generate.Edge], weighted bool) *dataset {
	d := &dataset{name: name, title: title, weighted: weighted}
	d.graph = sync.OnceValue(func() *plain.Graph { return plain.Build(ids, edges, weighted) })
	d.text = func() (string, error) {
		path := filepath.Join(b.dir, name+d.textExtension())
		return path, writeEdges(path, edges, d.appendLine)
	}
	return d
}

// textExtension is how GAP tells whether an edge list has weights.
func (d *dataset) textExtension() string {
	if d.weighted {
		return ".wel"
	}
	return ".el"
}

func (d *dataset) appendLine(to []byte, e generate.Edge) []byte {
	to = strconv.AppendUint(to, uint64(e.Source), 10)
	to = strconv.AppendUint(append(to, ' '), uint64(e.Target), 10)
	if d.weighted {
		to = strconv.AppendUint(append(to, ' '), uint64(e.Weight), 10)
	}
	return append(to, '\n')
}

// renumbered returns the path of a list of the distinct edges, with no gaps among their ids.
// The peers in memory would take each unused id for a vertex, and be the slower for it.
func (b *bench) renumbered(d *dataset) (string, error) {
	path := filepath.Join(b.dir, d.name+"-renumbered"+d.textExtension())
	return path, writeEdges(path, d.graph().Out.Edges(), func(to []byte, e generate.Edge) []byte {
		if d.undirected && e.Source > e.Target {
			return to
		}
		return d.appendLine(to, e)
	})
}

// bothWays returns the same edge list, read as undirected.
func (d *dataset) bothWays() *dataset {
	if d.undirected {
		return d
	}
	return &dataset{
		rows: d.rows, weighted: d.weighted, undirected: true, name: d.name + "-undirected", title: "undirected " + d.title, text: d.text,
		graph: sync.OnceValue(func() *plain.Graph { return d.graph().Undirected() }),
	}
}

// edges counts the distinct edges, and an undirected one once.
func (d *dataset) edges() int {
	if d.undirected {
		return d.graph().Out.Len() / 2
	}
	return d.graph().Out.Len()
}

func (d *dataset) describe() string {
	g := d.graph()
	return fmt.Sprintf("%s: %s vertices, and %s edges as generated.", d.title, human.Int(len(g.IDs)), human.Int(d.rows))
}

func writeOnce(path string, write func(io.Writer) error) error {
	if exists(path) {
		return nil
	}
	return outfile.Write(path, write)
}

// writeEdges writes edges as spell appends them, unless the file is there.
func writeEdges(path string, edges iter.Seq[generate.Edge], spell func([]byte, generate.Edge) []byte) error {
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
