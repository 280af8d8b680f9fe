package ingest

import (
	"io"
	"math/rand/v2"
	"path/filepath"
	"testing"

	"github.com/ooc/ooc/internal/budget"
	"github.com/ooc/ooc/internal/edgeio"
)

// endsSource gives edges that need no parsing.
type endsSource []uint64

func (endsSource) Shape() edgeio.Shape  { return edgeio.Shape{} }
func (endsSource) Parts() []edgeio.Part { return []edgeio.Part{{Name: "ends"}} }
func (s endsSource) Open(_ int, from edgeio.Place) (edgeio.Reader, error) {
	return &endsReader{s, int(from.Offset)}, nil
}

type endsReader struct {
	ends []uint64
	at   int
}

func (*endsReader) Close() error { return nil }

func (r *endsReader) Next(chunk *edgeio.Chunk) error {
	if r.at == len(r.ends) {
		return io.EOF
	}
	batch, end := chunk.Decoded(), min(r.at+1<<15, len(r.ends))
	batch.Numbers, batch.Edges = append(batch.Numbers, r.ends[r.at:end]...), (end-r.at)/2
	r.at, chunk.End = end, edgeio.Place{Seekable: true, Offset: int64(end)}
	return nil
}

// rmat has 16 edges a vertex, with about the skew of Graph500. Multiplying scatters the ids.
func rmat(scale int, factor, mask uint64) endsSource {
	random := rand.New(rand.NewPCG(1, 1))
	ends := make(endsSource, 32<<scale)
	for i := range ends {
		ends[i] = random.Uint64N(1<<scale) & random.Uint64() * factor & mask
	}
	return ends
}

func BenchmarkBuild(b *testing.B) {
	const scale = 20
	for _, run := range []struct {
		name         string
		mask, memory uint64
	}{{"dense", 1<<scale - 1, 256}, {"hashes", 1<<64 - 1, 256}, {"least-memory", 1<<scale - 1, 64}} {
		b.Run(run.name, func(b *testing.B) {
			source, dir := rmat(scale, 0x9e3779b97f4a7c15, run.mask), b.TempDir()
			config := Config{Dir: filepath.Join(dir, "graph"), Scratch: filepath.Join(dir, "scratch"), Memory: int64(run.memory) * budget.MiB}
			for b.Loop() {
				must(Build(b.Context(), source, config))
			}
			b.ReportMetric(float64(b.N*len(source)/2)/1e6/b.Elapsed().Seconds(), "Medges/s")
		})
	}
}
