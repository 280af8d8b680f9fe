package ingest

import (
	"fmt"
	"io"
	"math"
	"math/rand/v2"
	"strconv"
	"strings"
	"sync/atomic"

	"github.com/ooc/ooc/internal/edgeio"
)

// A row is an edge; or a declared vertex, if it has no target; or a bad row, if it has no source.
type row struct {
	source, target, label string
	weight                float64
}

// memorySource gives rows in small chunks. A part has either edges or vertices.
type memorySource struct {
	shape     edgeio.Shape
	parts     [][]row
	chunkRows int
	once      bool
	// beforeChunk, if set, may fail or hold up a read.
	beforeChunk func(part, line int) error
	rowsRead    atomic.Int64
}

func (s *memorySource) Shape() edgeio.Shape { return s.shape }

func (s *memorySource) Parts() (parts []edgeio.Part) {
	for i, rows := range s.parts {
		parts = append(parts, edgeio.Part{Name: fmt.Sprint("part", i), Size: int64(len(rows)), Once: s.once, Listed: len(listedIDs(rows)) > 0})
	}
	return parts
}

func (s *memorySource) Open(part int, from edgeio.Place) (edgeio.Reader, error) {
	return &memoryReader{s, part, int(from.Lines)}, nil
}

type memoryReader struct {
	*memorySource
	part, line int
}

func (r *memoryReader) Close() error { return nil }

func (r *memoryReader) Next(chunk *edgeio.Chunk) error {
	if r.beforeChunk != nil {
		if err := r.beforeChunk(r.part, r.line); err != nil {
			return err
		}
	}
	rows := r.parts[r.part][r.line:]
	if rows = rows[:min(len(rows), r.chunkRows)]; len(rows) == 0 {
		return io.EOF
	}
	batch := chunk.Decoded()
	for _, row := range rows {
		r.line++
		r.add(batch, row)
	}
	chunk.End, chunk.Bytes = edgeio.Place{Seekable: true, Lines: int64(r.line)}, int64(len(rows))
	r.rowsRead.Add(chunk.Bytes)
	return nil
}

func (r *memoryReader) add(batch *edgeio.Batch, row row) {
	file, line := fmt.Sprint("part", r.part), int64(r.line)
	switch {
	case row.source == "":
		batch.Skipped, batch.Bad = batch.Skipped+1, append(batch.Bad, edgeio.BadRow{File: file, Line: line, Cause: "no source"})
	case row.target == "":
		batch.Listed = true
		batch.AddVertex([]byte(row.source))
		if r.shape.Labelled {
			batch.Labels.Append([]byte(row.label))
		}
	default:
		batch.AddEdge([]byte(row.source), []byte(row.target))
		if r.shape.Weighted {
			batch.Weights = append(batch.Weights, row.weight)
		}
	}
	if batch.FirstText.Line == 0 && batch.Text.Len() > 0 {
		batch.FirstText = edgeio.TextID{File: file, Line: line, ID: row.source}
	}
}

// idKinds name the vertex with a given number.
var idKinds = map[string]func(uint64) string{
	"dense":  func(n uint64) string { return strconv.FormatUint(n, 10) },
	"spaced": func(n uint64) string { return strconv.FormatUint(n<<32, 10) },
	"hashes": func(n uint64) string { return strconv.FormatUint(n*0x9e3779b97f4a7c15, 10) },
	"signed": func(n uint64) string { // neighbours share their 64 bits
		switch bits := [3]uint64{math.MaxUint64 - n/6, 1<<63 + n/6, 1<<63 - 1 - n/6}[n/2%3]; n % 2 {
		case 0:
			return strconv.FormatUint(bits, 10)
		default:
			return strconv.FormatInt(int64(bits), 10)
		}
	},
	"hosts": func(n uint64) string { return fmt.Sprintf("com.example.host-%d.some-long-name.%d", n%3, n) },
	"zeros": func(n uint64) string {
		return string(rune('a'+n%3)) + strings.Repeat("\x00", int(n/3%200)) + "x"[:n/600%2]
	},
	"long": func(n uint64) string { return fmt.Sprintf("%0*d", 5+int(n%4)*(edgeio.MaxIDBytes-5)/3, n) },
}

var awkwardWeights = []float64{1, 2, 0.1, 0.3, -0.7, 1e-300, 1e17, -1e17, 3e200, -3e200, 5e-324, 0}

// randomSource has three parts of skewed edges, an empty part, and one of vertices.
func randomSource(seed uint64, shape edgeio.Shape, name func(uint64) string, vertices, edges int) *memorySource {
	random := rand.New(rand.NewPCG(seed, 1))
	pick := func() string { return name(uint64(float64(vertices) * math.Pow(random.Float64(), 3))) }
	source := &memorySource{shape: shape, parts: make([][]row, 5), chunkRows: 1 + edges/12}
	for range edges {
		part := random.IntN(3)
		source.parts[part] = append(source.parts[part], row{pick(), pick(), "", awkwardWeights[random.IntN(len(awkwardWeights))]})
	}
	for range vertices / 2 {
		label := []string{"", "north", "south", "Zoë"}[random.IntN(4)]
		source.parts[4] = append(source.parts[4], row{source: name(random.Uint64N(uint64(vertices + 20))), label: label})
	}
	return source
}
