package sized

import (
	"bytes"
	"fmt"
	"strings"

	"github.com/ooc/ooc/internal/edgeio"
	"github.com/ooc/ooc/internal/input/delimited"
	"github.com/ooc/ooc/internal/input/number"
	"github.com/ooc/ooc/internal/input/record"
)

// A Header is what stands above the entries of a Matrix Market or DIMACS file.
type Header struct {
	Size
	// Start is where the entries do.
	Start      edgeio.Place
	Undirected bool
	// NoWeight says why the values of an entry are no weight, if they are not.
	NoWeight string
	// values is how many numbers follow the two vertices of an entry.
	values int
	tag    byte
}

// Layout returns how to parse the entries, and what their columns mean.
func (h Header) Layout(weighted bool) (delimited.Layout, record.Mapping) {
	first := 0
	if h.tag != 0 {
		first = 1
	}
	width := first + 2 + h.values
	mapping := record.Ends(first, width)
	if weighted && h.values > 0 {
		mapping.Weight = first + 2
	}
	return delimited.Layout{
		Dialect: delimited.Dialect{Separator: delimited.Spaces, Percent: true}, Least: width, Most: width,
		Entries: &delimited.Entries{Rows: h.Rows, Columns: h.Columns, Tag: h.tag},
	}, mapping
}

const (
	matrixBanner   = "%%matrixmarket"
	dimacsComments = "c%#"
	// BannerAdvice says what to do about a matrix that has none.
	BannerAdvice = "put a line such as %%MatrixMarket matrix coordinate real general above it, with pattern for real if it has no values, " +
		"and symmetric for general if it is undirected"
)

// Banner returns the words of the first line, in lower case.
func Banner(head []byte) []string {
	line, _, _ := bytes.Cut(head[:min(len(head), 1024)], []byte{'\n'})
	return strings.Fields(strings.ToLower(string(line)))
}

// IsMatrixMarket reports whether a file starts with that format's banner.
func IsMatrixMarket(head []byte) bool {
	banner := Banner(head)
	return len(banner) > 0 && (banner[0] == matrixBanner || banner[0] == matrixBanner[1:])
}

// IsDIMACS reports whether a file starts with that format's problem line.
func IsDIMACS(head []byte) bool {
	words, _ := FirstLine(head, dimacsComments)
	return len(words) == 4 && words[0] == "p" && !number.Is(words[1]) && number.IsInteger(words[2]) && number.IsInteger(words[3])
}

// ReadMatrixMarket reads the banner and the size line.
func ReadMatrixMarket(name string, head []byte) (h Header, err error) {
	banner := Banner(head)
	if !IsMatrixMarket(head) || len(banner) != 5 {
		return h, edgeio.InvalidAt(name, 1, "the matrix has no banner: %s", BannerAdvice)
	}
	values, known := map[string]int{"pattern": 0, "real": 1, "double": 1, "integer": 1, "complex": 2}[banner[3]]
	h.values = values
	h.Undirected = banner[4] == "symmetric" || banner[4] == "hermitian" || banner[4] == "skew-symmetric"
	if banner[1] != "matrix" || banner[2] != "coordinate" || !known || !h.Undirected && banner[4] != "general" {
		return h, edgeio.InvalidAt(name, 1, "only a coordinate matrix of a standard kind is a graph, not %s", edgeio.Quote(strings.Join(banner[1:], " ")))
	}
	if values == 2 || banner[4] == "skew-symmetric" {
		h.NoWeight = "a complex or skew-symmetric matrix has no single weight for an edge"
	}
	var words []string
	words, h.Start = FirstLine(head, "%#")
	if len(words) != 3 {
		return h, edgeio.InvalidAt(name, h.Start.Lines, "expected the size line: rows, columns and entries")
	}
	h.Size, err = ReadSize(name, h.Start.Lines, words[0], words[1], words[2])
	return h, err
}

// ReadDIMACS reads the problem line, and looks at the first entry.
func ReadDIMACS(name string, head []byte) (h Header, err error) {
	var words []string
	words, h.Start = FirstLine(head, dimacsComments)
	if !IsDIMACS(head) {
		return h, edgeio.InvalidAt(name, max(h.Start.Lines, 1), "expected the problem line, such as p sp VERTICES ARCS")
	}
	entry, _ := FirstLine(head[h.Start.Offset:], dimacsComments+"n")
	h.Undirected = len(entry) > 0 && entry[0] == "e"
	h.tag = 'a'
	if h.Undirected {
		h.tag = 'e'
	}
	h.values = max(len(entry)-3, 0)
	if words[1] == "sp" {
		h.values = 1
	}
	if h.values > 1 {
		h.NoWeight = fmt.Sprintf("its arcs have %d values, so none is the weight", h.values)
	}
	h.Size, err = ReadSize(name, h.Start.Lines, words[2], words[2], words[3])
	return h, err
}
