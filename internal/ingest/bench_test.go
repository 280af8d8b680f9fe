package ingest

import (
	"encoding/hex"
	"io"
	"math/rand/v2"
	"path/filepath"
	"testing"

	"github.com/ooc/ooc/internal/budget"
	"github.com/ooc/ooc/internal/edgeio"
	"github.com/ooc/ooc/internal/raw"
)

// endsSource gives edges that need no parsing.
type endsSource []uint64

func (endsSource) Shape() edgeio.Shape { return edgeio.Shape{} }
func (s endsSource) Parts() []edgeio.Part {
	return []edgeio.Part{{Name: "ends", Size: int64(8 * len(s))}}
}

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

// textSource gives the same edges with ids of 32 letters.
type textSource struct{ endsSource }

func (s textSource) Open(_ int, from edgeio.Place) (edgeio.Reader, error) {
	return &textReader{endsReader{s.endsSource, int(from.Offset)}}, nil
}

type textReader struct{ endsReader }

func (r *textReader) Next(chunk *edgeio.Chunk) error {
	first := r.at
	if err := r.endsReader.Next(chunk); err != nil {
		return err
	}
	batch := chunk.Decoded()
	for _, end := range r.ends[first:r.at] {
		batch.Text.Bytes = hex.AppendEncode(batch.Text.Bytes, raw.BytesOf(&end))
		batch.Text.Append([]byte("0123456789abcdef"))
	}
	batch.Edges = batch.Len() / 2
	return nil
}

func BenchmarkBuild(b *testing.B) {
	const scale = 20
	dense, hashes := rmat(scale, 0x9e3779b97f4a7c15, 1<<scale-1), rmat(scale, 0x9e3779b97f4a7c15, 1<<64-1)
	for _, run := range []struct {
		name   string
		source edgeio.Source
		memory int64
	}{{"dense", dense, 256}, {"hashes", hashes, 256}, {"text", textSource{hashes}, 256}, {"least-memory", dense, 64}} {
		b.Run(run.name, func(b *testing.B) {
			dir := b.TempDir()
			config := Config{Dir: filepath.Join(dir, "graph"), Scratch: filepath.Join(dir, "scratch"), Memory: run.memory * budget.MiB}
			for b.Loop() {
				must(Build(b.Context(), run.source, config))
			}
			b.ReportMetric(float64(b.N*len(dense)/2)/1e6/b.Elapsed().Seconds(), "Medges/s")
		})
	}
}
