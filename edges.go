package ooc

import (
	"context"
	"io"
	"iter"
	"math"

	"github.com/ooc/ooc/internal/edgeio"
	"github.com/ooc/ooc/internal/fault"
)

// An Edge joins two ids, its Source and its Target. Its Weight counts only in a Stream that is Weighted.
type Edge = edgeio.Edge

// A Stream is a graph that a program supplies. Each of its iterators is used once, and may be nil.
type Stream struct {
	// Edges ends the ingest with the first error that it yields.
	Edges iter.Seq2[Edge, error]
	// Vertices yields the ids of further vertices, which need have no edge.
	Vertices             iter.Seq2[string, error]
	Undirected, Weighted bool
}

// IngestEdges is [Ingest] from iterators. Like any stream they are never the same input twice, so
// it needs Replace on a store that has a graph, and starts again if it was stopped.
func IngestEdges(ctx context.Context, dir string, stream Stream, options IngestOptions) (Ingested, error) {
	return makeStore(ctx, dir, originOf(streamSource{stream}, Description{}, false, options), options)
}

// streamSource implements edgeio.Source, with one part for edges and one for vertices.
type streamSource struct{ Stream }

func (s streamSource) Shape() edgeio.Shape {
	return edgeio.Shape{Undirected: s.Undirected, Weighted: s.Weighted}
}

func (streamSource) Parts() []edgeio.Part {
	return []edgeio.Part{{Name: "edges", Once: true}, {Name: "vertices", Once: true}}
}

func (s streamSource) Open(part int, _ edgeio.Place) (edgeio.Reader, error) {
	if part == 0 {
		return newStreamReader(s.Edges, s.addEdge), nil
	}
	return newStreamReader(s.Vertices, addVertex), nil
}

func (s streamSource) addEdge(batch *edgeio.Batch, edge Edge, number int64) error {
	if !isID(edge.Source) || !isID(edge.Target) {
		return fault.Invalid("edge %d: an id must have 1 to %d bytes", number, edgeio.MaxIDBytes)
	}
	if s.Weighted && (math.IsNaN(edge.Weight) || math.IsInf(edge.Weight, 0)) {
		return fault.Invalid("edge %d: the weight %v is not a finite number", number, edge.Weight)
	}
	batch.AddEdge([]byte(edge.Source), []byte(edge.Target))
	if s.Weighted {
		batch.Weights = append(batch.Weights, edge.Weight)
	}
	return nil
}

func addVertex(batch *edgeio.Batch, id string, number int64) error {
	if !isID(id) {
		return fault.Invalid("vertex %d: an id must have 1 to %d bytes", number, edgeio.MaxIDBytes)
	}
	batch.AddVertex([]byte(id))
	return nil
}

func isID(id string) bool { return id != "" && len(id) <= edgeio.MaxIDBytes }

// A streamReader pulls from an iterator a chunk at a time, which spares each row a switch of goroutines.
type streamReader struct {
	batch *edgeio.Batch
	rows  int64
	fill  func() (error, bool)
	stop  func()
}

func newStreamReader[T any](items iter.Seq2[T, error], add func(*edgeio.Batch, T, int64) error) *streamReader {
	r := &streamReader{}
	r.fill, r.stop = iter.Pull(func(pause func(error) bool) {
		if items == nil {
			return
		}
		for item, err := range items {
			r.rows++
			if err == nil {
				err = add(r.batch, item, r.rows)
			}
			if (err != nil || r.batch.Full()) && !pause(err) {
				return
			}
		}
	})
	return r
}

func (r *streamReader) Next(chunk *edgeio.Chunk) error {
	before := r.rows
	r.batch = chunk.Decoded()
	err, _ := r.fill()
	chunk.End, chunk.Bytes = edgeio.Place{Rows: r.rows}, 0
	if r.rows == before {
		return io.EOF
	}
	return err
}

func (r *streamReader) Close() error {
	r.stop()
	return nil
}
