package input

import (
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/ooc/ooc/internal/edgeio"
	"github.com/ooc/ooc/internal/fault"
	"github.com/ooc/ooc/internal/input/delimited"
	"github.com/ooc/ooc/internal/input/jsonl"
	"github.com/ooc/ooc/internal/input/listing"
	"github.com/ooc/ooc/internal/input/metis"
	"github.com/ooc/ooc/internal/input/parquetfile"
	"github.com/ooc/ooc/internal/input/record"
	"github.com/ooc/ooc/internal/input/sized"
	"github.com/ooc/ooc/internal/input/stream"
)

// mostParts bounds the parts that the files of edges, or of vertices, make. Ingest holds and saves a state
// for each part, so where there are more files, a part is several of them.
const mostParts = 1024

func (in *Input) group(files []file, listed bool) {
	for group := range slices.Chunk(files, max(1, (len(files)+mostParts-1)/mostParts)) {
		part := edgeio.Part{Name: group[0].path, Listed: listed}
		for _, f := range group {
			part.Size += f.size
			part.Once = part.Once || f.pipe != nil
			part.Memory = max(part.Memory, f.plan.memory)
			part.LeastMemory = max(part.LeastMemory, f.plan.leastMemory())
		}
		in.groups = append(in.groups, group)
		in.parts = append(in.parts, part)
	}
}

// Parts implements edgeio.Source. The files of edges come first, then those of vertices.
func (in *Input) Parts() []edgeio.Part { return slices.Clone(in.parts) }

// Open implements edgeio.Source. Different parts may be opened at once.
func (in *Input) Open(part int, from edgeio.Place) (edgeio.Reader, error) {
	r := &partReader{in: in, files: in.groups[part], at: from.File}
	if r.at >= len(r.files) {
		return nil, fault.Invalid("%s: the files changed while they were read", in.parts[part].Name)
	}
	from.File = 0
	var err error
	if r.reader, err = in.open(&r.files[r.at], from); err != nil {
		return nil, err
	}
	return r, nil
}

// A partReader reads the files of a part in turn.
type partReader struct {
	in     *Input
	files  []file
	at     int
	reader edgeio.Reader // nil after an error
}

func (r *partReader) Next(chunk *edgeio.Chunk) error {
	for {
		err := r.reader.Next(chunk)
		chunk.End.File = r.at
		if !errors.Is(err, io.EOF) || r.at == len(r.files)-1 {
			return err
		}
		if err := r.Close(); err != nil {
			return err
		}
		r.at++
		if r.reader, err = r.in.open(&r.files[r.at], edgeio.Place{}); err != nil {
			return err
		}
	}
}

func (r *partReader) Close() error {
	reader := r.reader
	r.reader = nil
	if reader == nil {
		return nil
	}
	return reader.Close()
}

// open returns the reader of a file's format.
func (in *Input) open(f *file, from edgeio.Place) (edgeio.Reader, error) {
	p := f.plan
	rows := record.File{Mapping: &p.choice.Mapping, Name: f.name(), IDs: in.ids}
	_, rows.Partition = listing.Partition(f.path)
	want := stream.Edges
	if p.choice.Target == nil {
		want = stream.Vertices
		rows.IDs[0] = min(in.ids[0], in.ids[1])
	}
	if p.empty {
		return &emptyReader{bytes: f.size}, nil
	}
	if p.format == Parquet {
		opened, err := parquetfile.Open(f.path, f.size)
		if err != nil {
			return nil, err
		}
		return opened.NewReader(rows, from)
	}
	s, at, err := f.openText(from, want)
	if err != nil {
		return nil, err
	}
	switch p.format {
	case Adjacency, SIF:
		return p.adjacency.NewReader(s, at, rows), nil
	case METIS:
		return metis.NewReader(s, at, p.metis), nil
	case MatrixMarket, DIMACS:
		return sized.NewReader(s, at, &delimited.Parser{Layout: &p.layout, File: rows}, p.size), nil
	case JSONLines:
		return stream.NewCutter(s, at, jsonl.NewParser(rows, p.jsonKeys), rows.AddedBytes()), nil
	}
	return stream.NewCutter(s, at, &delimited.Parser{Layout: &p.layout, File: rows}, rows.AddedBytes()), nil
}

// openText returns the text from a place on, and that place.
func (f *file) openText(from edgeio.Place, want stream.Want) (s *stream.Stream, _ edgeio.Place, err error) {
	switch {
	case f.pipe == nil:
		if s, err = stream.Open(f.path, nil, want); err != nil {
			return nil, from, err
		}
	case f.pipe.stream == nil:
		return nil, from, fmt.Errorf("%s can be read only once", f.name())
	default:
		s = f.pipe.stream
		s.Unread(f.pipe.head)
		*f.pipe = pipe{}
	}
	resumed := from != edgeio.Place{}
	if !resumed {
		from = f.start()
	}
	if from, err = s.SkipTo(from, resumed); err != nil {
		return nil, from, errors.Join(err, s.Close())
	}
	return s, from, nil
}

// An emptyReader stands for a file that was seen to have no rows.
type emptyReader struct{ bytes int64 }

func (r *emptyReader) Next(chunk *edgeio.Chunk) error {
	chunk.Decoded()
	chunk.End, chunk.Bytes = edgeio.Place{}, r.bytes
	r.bytes = 0
	if chunk.Bytes == 0 {
		return io.EOF
	}
	return nil
}

func (*emptyReader) Close() error { return nil }
