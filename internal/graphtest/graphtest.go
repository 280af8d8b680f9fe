// Package graphtest builds small sealed graphs in memory, for the tests of packages that read them.
// It may import ingest and what lies below it.
package graphtest

import (
	"io"
	"testing"

	"github.com/cockroachdb/pebble/v2/vfs"

	"github.com/ooc/ooc/internal/budget"
	"github.com/ooc/ooc/internal/edgeio"
	"github.com/ooc/ooc/internal/ingest"
	"github.com/ooc/ooc/shards"
	"github.com/ooc/ooc/storage"
)

// Rows is an input: edges, and the ids of any further vertices.
type Rows struct {
	edgeio.Shape
	Edges []edgeio.Edge
	IDs   []string
}

// source is an edgeio.Source with one chunk of edges and one of vertices.
type source struct {
	rows   *Rows
	chunks int
}

func (s *source) Shape() edgeio.Shape                           { return s.rows.Shape }
func (s *source) Parts() []edgeio.Part                          { return []edgeio.Part{{Name: "rows", Once: true}} }
func (s *source) Open(int, edgeio.Place) (edgeio.Reader, error) { return s, nil }
func (s *source) Close() error                                  { return nil }

func (s *source) Next(chunk *edgeio.Chunk) error {
	s.chunks++
	batch := chunk.Decoded()
	switch s.chunks {
	case 1:
		for _, edge := range s.rows.Edges {
			batch.AddEdge([]byte(edge.Source), []byte(edge.Target))
			if s.rows.Weighted {
				batch.Weights = append(batch.Weights, edge.Weight)
			}
		}
	case 2:
		for _, id := range s.rows.IDs {
			batch.AddVertex([]byte(id))
		}
	default:
		return io.EOF
	}
	return nil
}

// NewConfig returns a place for a graph, on a simulated disk of its own.
func NewConfig() ingest.Config {
	return ingest.Config{FS: storage.Simulated(vfs.NewMem()), Dir: "graph", Scratch: "scratch", Memory: budget.Least, Threads: 2}
}

// A Graph is open, with a Reader, until its test ends.
type Graph struct {
	*shards.Graph
	*shards.Reader
}

// Ingest builds a graph and opens it.
func Ingest(t testing.TB, rows *Rows) Graph {
	t.Helper()
	config := NewConfig()
	if _, err := ingest.Build(t.Context(), &source{rows: rows}, config); err != nil {
		t.Fatal(err)
	}
	return Open(t, config)
}

// Open opens the graph that was built with config.
func Open(t testing.TB, config ingest.Config) Graph {
	t.Helper()
	graph, err := shards.Open(config.FS, config.Dir)
	if err != nil {
		t.Fatal(err)
	}
	pages, err := graph.NewCache(budget.MiB, 1)
	if err != nil {
		t.Fatal(err)
	}
	reader := graph.NewReader(pages)
	t.Cleanup(func() {
		reader.Release()
		pages.Close()
		graph.Close()
	})
	return Graph{graph, reader}
}

// IDAt returns the id of the vertex at a position.
func (g Graph) IDAt(position uint32) string { return string(g.AppendID(nil, g.Rank(position))) }

// PositionOf returns the position of an id that is a vertex.
func (g Graph) PositionOf(id string) uint32 {
	rank, _ := g.Find(id)
	return g.Position(rank)
}
