package edgeio

import (
	"io"
	"iter"
	"math"

	"github.com/ooc/ooc/internal/fault"
)

// A Stream is a Source of iterators, with one part for edges and one for vertices. Either may be nil.
type Stream struct {
	Edges                iter.Seq2[Edge, error]
	Vertices             iter.Seq2[string, error]
	Undirected, Weighted bool
}

// Shape implements Source.
func (s Stream) Shape() Shape {
	return Shape{Undirected: s.Undirected, Weighted: s.Weighted}
}

// Parts implements Source.
func (Stream) Parts() []Part {
	return []Part{{Name: "edges", Once: true}, {Name: "vertices", Once: true}}
}

// Open implements Source.
func (s Stream) Open(part int, _ Place) (Reader, error) {
	if part == 0 {
		return newStreamReader(s.Edges, s.addEdge), nil
	}
	return newStreamReader(s.Vertices, addVertex), nil
}

func (s Stream) addEdge(batch *Batch, edge Edge, number int64) error {
	if !isID(edge.Source) || !isID(edge.Target) {
		return fault.Invalid("edge %d: an id must have 1 to %d bytes", number, MaxIDBytes)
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

func addVertex(batch *Batch, id string, number int64) error {
	if !isID(id) {
		return fault.Invalid("vertex %d: an id must have 1 to %d bytes", number, MaxIDBytes)
	}
	batch.AddVertex([]byte(id))
	return nil
}

func isID(id string) bool { return id != "" && len(id) <= MaxIDBytes }

// A streamReader pulls from an iterator a chunk at a time, which spares each row a switch of goroutines.
type streamReader struct {
	batch *Batch
	rows  int64
	fill  func() (error, bool)
	stop  func()
}

func newStreamReader[T any](items iter.Seq2[T, error], add func(*Batch, T, int64) error) *streamReader {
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

func (r *streamReader) Next(chunk *Chunk) error {
	before := r.rows
	r.batch = chunk.Decoded()
	err, _ := r.fill()
	chunk.End, chunk.Bytes = Place{Rows: r.rows}, 0
	if r.rows == before {
		return io.EOF
	}
	return err
}

func (r *streamReader) Close() error {
	r.stop()
	return nil
}
