package input

import (
	"bytes"
	"slices"

	"github.com/ooc/ooc/internal/edgeio"
	"github.com/ooc/ooc/internal/input/delimited"
	"github.com/ooc/ooc/internal/input/option"
	"github.com/ooc/ooc/internal/input/sample"
	"github.com/ooc/ooc/internal/input/sized"
	"github.com/ooc/ooc/internal/input/stream"
)

// Some tools start a file with a row of counts, which would pass for an edge.

// refuseBareMatrix notices a Matrix Market file that has lost its banner, whose size line would be an edge.
func (s *sniffer) refuseBareMatrix(h head, text sample.Text) error {
	// A few edges may fit a size line by chance, unless that is square.
	const fewest, fewestIfOblong = 2, 10
	first := text.First()
	if text.Names != nil || s.Header == HeaderNo || len(first) != 3 || len(text.Rows) <= fewest {
		return nil
	}
	size, err := sized.ReadSize("", 0, first[0], first[1], first[2])
	entries := int64(len(text.Rows) - 1)
	whole := h.ended && text.Whole
	fits := entries == size.Entries && (size.Rows == size.Columns || entries >= fewestIfOblong)
	if !whole {
		fits = entries <= size.Entries && size.Rows == size.Columns
	}
	if err != nil || !fits {
		return nil //nolint:nilerr // it is no size line
	}
	for column, count := range []int64{size.Rows, size.Columns} {
		isOutside := func(id string) bool {
			_, err := delimited.VertexNumber([]byte(id), count)
			return err != nil
		}
		if slices.ContainsFunc(text.Rows.Column(column), isOutside) {
			return nil
		}
	}
	return edgeio.InvalidAt(h.name(), text.Start.Lines+1, "the row looks like the size line of a matrix with no banner: %s; if it is an edge, use %s",
		sized.BannerAdvice, option.NoHeader)
}

// refuseCounts notices a first row that gives the number of vertices and that of the edges below it.
// One of many parts may look so by chance, so any other that starts with an edge settles it.
func (s *sniffer) refuseCounts(h head, text sample.Text) error {
	const fewest = 3 // fewer edges often fit by chance
	if s.noCounts || text.Names != nil || s.Header == HeaderNo || len(text.First()) != 2 || len(text.Rows) <= fewest {
		return nil
	}
	sources, targets := text.Rows.Column(0), text.Rows.Column(1)
	if isTraversal(sources[:1+fewest], targets) || !h.startsWithCounts(text, slices.Concat(sources[1:], targets[1:])) {
		s.noCounts = true
		return nil
	}
	return edgeio.InvalidAt(h.name(), text.Start.Lines+1, "the row looks like the counts of the vertices and the edges: skip it with %s, or if it is an edge, use %s",
		option.Header, option.NoHeader)
}

// isTraversal reports whether each row starts at an end of the row above, as in a path or a list of neighbours.
func isTraversal(sources, targets []string) bool {
	for i := 1; i < len(sources); i++ {
		if sources[i] != sources[i-1] && sources[i] != targets[i-1] {
			return false
		}
	}
	return true
}

// startsWithCounts reports whether the first row fits the ids below it, and the number of rows.
func (h head) startsWithCounts(text sample.Text, ids []string) bool {
	natural := func(field string) (uint64, bool) {
		number, negative, ok := edgeio.ParseInteger([]byte(field))
		return number, ok && !negative
	}
	first, below := text.First(), uint64(len(text.Rows)-1)
	vertices, isCount := natural(first[0])
	edges, isEdgeCount := natural(first[1])
	isOutside := func(field string) bool {
		id, ok := natural(field)
		return !ok || id > vertices
	}
	if !isCount || !isEdgeCount || edges < below || slices.ContainsFunc(ids, isOutside) {
		return false
	}
	lines := uint64(text.Start.Lines) + 1 + edges
	switch {
	case slices.Contains(ids, "0") && slices.Contains(ids, first[0]): // that is one vertex too many
		return false
	case h.ended && text.Whole:
		return edges == below
	case h.ended:
		return countLines(h.text) == lines
	case h.pipe != nil: // its lines cannot be counted, so the number must be far from any id
		return edges/2 > vertices
	}
	return h.hasLines(lines)
}

// countLines leaves out the empty lines at the end.
func countLines(text []byte) uint64 {
	filled := bytes.TrimRight(text, " \t\r\n")
	if len(filled) == 0 {
		return 0
	}
	return uint64(bytes.Count(filled, []byte{'\n'})) + 1
}

// hasLines reports whether a file has so many lines, not counting empty ones at its end.
// It is false after any error, which reading will report.
func (f *file) hasLines(count uint64) bool {
	opened, err := stream.Open(f.path, nil, stream.Edges)
	if err != nil {
		return false
	}
	defer opened.Close()
	var text []byte
	var ends, lines uint64
	for err == nil && !opened.Ended() && lines <= count {
		text, err = opened.Fill(text[:0], stream.ChunkBytes, 0)
		if more := countLines(text); more > 0 {
			lines = ends + more
		}
		ends += uint64(bytes.Count(text, []byte{'\n'}))
	}
	return err == nil && lines == count
}
