// Package sized reads the formats that declare their size: Matrix Market and DIMACS. It has the size line
// of METIS too. It may import delimited, record, stream and what lies below them.
package sized

import (
	"bytes"
	"errors"
	"io"
	"math"
	"strconv"
	"strings"

	"github.com/ooc/ooc/internal/edgeio"
	"github.com/ooc/ooc/internal/input/delimited"
	"github.com/ooc/ooc/internal/input/stream"
)

// A Size is what a file declares. Its vertices count from 1.
type Size struct {
	// Line is where it says so.
	Line                   int64
	Rows, Columns, Entries int64
}

// ReadSize reads the numbers of rows, columns and entries.
func ReadSize(name string, line int64, rows, columns, entries string) (Size, error) {
	var counts [3]int64
	for i, text := range []string{rows, columns, entries} {
		count, err := strconv.ParseUint(text, 10, 62)
		if err != nil {
			return Size{}, edgeio.InvalidAt(name, line, "the size line has %s where a count should be", edgeio.Quote(text))
		}
		counts[i] = int64(count)
	}
	if max(counts[0], counts[1]) > math.MaxUint32 {
		return Size{}, edgeio.InvalidAt(name, line, "the number of vertices exceeds the limit of %d", uint32(math.MaxUint32))
	}
	return Size{line, counts[0], counts[1], counts[2]}, nil
}

// Vertices returns how many vertices are declared.
func (s Size) Vertices(bipartite bool) int64 {
	if bipartite {
		return s.Rows + s.Columns
	}
	return s.Rows
}

// Declare fills batch with the vertices that follow those done, and returns how many are done then.
func (s Size) Declare(done int64, bipartite bool, batch *edgeio.Batch) int64 {
	var room [20]byte
	for ; done < s.Vertices(bipartite) && !batch.Full(); done++ {
		switch {
		case !bipartite:
			batch.AddNumber(uint64(done+1), false)
		case done < s.Rows:
			batch.AddPrefixed(edgeio.SourcePrefix, strconv.AppendInt(room[:0], done+1, 10))
		default:
			batch.AddPrefixed(edgeio.TargetPrefix, strconv.AppendInt(room[:0], done+1-s.Rows, 10))
		}
	}
	return done
}

// FirstLine returns the words of the first line that is neither blank nor starts with one of
// comments, and the place after it.
func FirstLine(head []byte, comments string) (words []string, after edgeio.Place) {
	for line := range bytes.Lines(head) {
		after.Offset += int64(len(line))
		after.Lines++
		if line = bytes.TrimSpace(line); len(line) > 0 && strings.IndexByte(comments, line[0]) < 0 {
			return strings.Fields(string(line[:min(len(line), 1024)])), after
		}
	}
	return nil, after
}

// A reader gives the declared vertices, and then the entries, which it counts.
type reader struct {
	*stream.Cutter
	parser *delimited.Parser
	size   Size
}

// NewReader reads on from a place that s has moved to.
func NewReader(s *stream.Stream, at edgeio.Place, parser *delimited.Parser, size Size) edgeio.Reader {
	return &reader{stream.NewCutter(s, at, parser, 0), parser, size}
}

func (r *reader) Next(chunk *edgeio.Chunk) error {
	if r.At.Declared < r.size.Vertices(r.parser.Bipartite) {
		r.At.Declared = r.size.Declare(r.At.Declared, r.parser.Bipartite, chunk.Decoded())
		chunk.End, chunk.Bytes = r.At, 0
		return nil
	}
	err := r.Cutter.Next(chunk)
	if err != nil && !errors.Is(err, io.EOF) {
		return err
	}
	r.At.Rows += r.countEntries(chunk.Text)
	chunk.End = r.At
	switch {
	case r.At.Rows > r.size.Entries:
		return edgeio.InvalidAt(r.Name, r.size.Line, "%d entries are declared, but the file has more", r.size.Entries)
	case r.At.Rows < r.size.Entries && len(chunk.Text) == 0:
		return edgeio.InvalidAt(r.Name, r.size.Line, "%d entries are declared, but the file has %d: it looks cut off", r.size.Entries, r.At.Rows)
	}
	return err
}

// countEntries counts the lines that are entries, good or bad.
func (r *reader) countEntries(text []byte) (count int64) {
	for line := range bytes.Lines(text) {
		if first := line[0]; first == 'a' || '1' <= first && first <= '9' {
			count++
		} else if line := bytes.TrimSpace(line); len(line) > 0 && !r.parser.IsComment(line) && !r.parser.Entries.IsRemark(line) {
			count++
		}
	}
	return count
}
