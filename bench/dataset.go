package main

import (
	"context"
	"fmt"
	"io"
	"iter"
	"path/filepath"
	"sync"

	"github.com/ooc/ooc/bench/plain"
	"github.com/ooc/ooc/internal/generate"
	"github.com/ooc/ooc/internal/human"
	"github.com/ooc/ooc/internal/outfile"
)

// rmatDegree is Graph500's number of edges for each id.
const rmatDegree = 16

// A dataset is a generated graph. Each of its forms is made when it is first wanted.
type dataset struct {
	spec        generate.Spec
	undirected  bool
	name, title string
	graph       func() *plain.Graph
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
	path := filepath.Join(b.dir, name+textExtension(spec))
	return &dataset{
		spec: spec, name: name, title: title,
		graph: sync.OnceValue(func() *plain.Graph { return plain.Build(spec) }),
		text: func() (string, error) {
			return path, writeOnce(path, func(to io.Writer) error { return spec.Write(context.Background(), to, 0, func(int64) {}) })
		},
	}
}

// textExtension is how GAP tells whether an edge list has weights.
func textExtension(spec generate.Spec) string {
	if spec.Weights {
		return ".wel"
	}
	return ".el"
}

// renumbered returns the path of a list of the distinct edges, with no gaps among their ids.
// The peers in memory would take each unused id for a vertex, and be the slower for it.
func (b *bench) renumbered(d *dataset) (string, error) {
	path := filepath.Join(b.dir, d.name+"-renumbered"+textExtension(d.spec))
	return path, writeEdges(path, d.graph().Out.Edges(), func(to []byte, e generate.Edge) []byte {
		if d.undirected && e.Source > e.Target {
			return to
		}
		if to = fmt.Appendf(to, "%d %d", e.Source, e.Target); d.spec.Weights {
			to = fmt.Appendf(to, " %d", e.Weight)
		}
		return append(to, '\n')
	})
}

// bothWays returns the same edge list, read as undirected.
func (d *dataset) bothWays() *dataset {
	return &dataset{
		spec: d.spec, undirected: true, name: d.name + "-undirected", title: "undirected " + d.title, text: d.text,
		graph: sync.OnceValue(func() *plain.Graph { return d.graph().Undirected() }),
	}
}

func (d *dataset) describe() string {
	g := d.graph()
	return fmt.Sprintf("%s: %s vertices, and %s edges as generated.", d.title, human.Int(len(g.IDs)), human.Int(d.spec.Count()))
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
			if buffer = spell(buffer, e); len(buffer) >= bufferBytes {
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
