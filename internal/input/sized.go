package input

import (
	"bytes"
	"fmt"
	"math"
	"strconv"
	"strings"

	"github.com/ooc/ooc/internal/edgeio"
	"github.com/ooc/ooc/internal/fault"
)

// A sizeLine is what a Matrix Market, DIMACS or METIS file declares. Its vertices count from 1.
type sizeLine struct {
	line                   int64
	rows, columns, entries int64
	// tag is the letter that starts the entries of a DIMACS file.
	tag byte
}

// readSize reads the numbers of rows, columns and entries.
func readSize(name string, line int64, rows, columns, entries string) (*sizeLine, error) {
	var counts [3]int64
	for i, text := range []string{rows, columns, entries} {
		count, err := strconv.ParseUint(text, 10, 62)
		if err != nil {
			return nil, edgeio.NewBadRow(name, line, fmt.Sprintf("the size line has %s where a count should be", quote(text)))
		}
		counts[i] = int64(count)
	}
	if max(counts[0], counts[1]) > math.MaxUint32 {
		return nil, edgeio.NewBadRow(name, line, fmt.Sprintf("the number of vertices exceeds the limit of %d", uint32(math.MaxUint32)))
	}
	return &sizeLine{line: line, rows: counts[0], columns: counts[1], entries: counts[2]}, nil
}

func (s *sizeLine) vertices(bipartite bool) int64 {
	if bipartite {
		return s.rows + s.columns
	}
	return s.rows
}

// declare fills batch with the vertices that follow those done, and returns how many are done then.
func (s *sizeLine) declare(done int64, bipartite bool, batch *edgeio.Batch) int64 {
	var room [20]byte
	for ; done < s.vertices(bipartite) && !batch.Full(); done++ {
		switch {
		case !bipartite:
			batch.AddNumber(uint64(done+1), false)
		case done < s.rows:
			batch.AddPrefixed(edgeio.SourcePrefix, strconv.AppendInt(room[:0], done+1, 10))
		default:
			batch.AddPrefixed(edgeio.TargetPrefix, strconv.AppendInt(room[:0], done+1-s.rows, 10))
		}
	}
	return done
}

// isRemark reports a DIMACS line that is no entry: a comment, or a note on a vertex.
func (s *sizeLine) isRemark(line []byte) bool {
	return s.tag != 0 && len(line) > 0 && (line[0] == 'c' || line[0] == 'n')
}

// countEntries counts the lines that are entries, good or bad.
func (s *sizeLine) countEntries(text []byte, d dialect) (count int64) {
	for line := range bytes.Lines(text) {
		if first := line[0]; first == 'a' || '1' <= first && first <= '9' {
			count++
		} else if line = bytes.TrimSpace(line); len(line) > 0 && !d.isComment(line) && !s.isRemark(line) {
			count++
		}
	}
	return count
}

func (s *sizeLine) mismatch(name string, found int64) error {
	if found > s.entries {
		return edgeio.NewBadRow(name, s.line, fmt.Sprintf("%d entries are declared, but the file has more", s.entries))
	}
	return edgeio.NewBadRow(name, s.line, fmt.Sprintf("%d entries are declared, but the file has %d: it looks cut off", s.entries, found))
}

// check refuses an entry that the size line does not allow.
func (s *sizeLine) check(first, source, target []byte) error {
	if s.tag != 0 && (len(first) != 1 || first[0] != s.tag) {
		return fmt.Errorf("the line starts with %s, not %c", quote(string(first)), s.tag)
	}
	if _, err := vertexNumber(source, s.rows); err != nil {
		return err
	}
	_, err := vertexNumber(target, s.columns)
	return err
}

func vertexNumber(text []byte, count int64) (uint64, error) {
	number, _, ok := edgeio.ParseInteger(text)
	if !ok || number < 1 || number > uint64(count) {
		return 0, fmt.Errorf("the vertex %s is not a number from 1 to %d", quote(string(text)), count)
	}
	return number, nil
}

// firstLine returns the words of the first line that is neither blank nor starts with one of
// comments, and the place after it.
func firstLine(head []byte, comments string) (words []string, after edgeio.Place) {
	for line := range bytes.Lines(head) {
		after.Offset += int64(len(line))
		after.Lines++
		if line = bytes.TrimSpace(line); len(line) > 0 && strings.IndexByte(comments, line[0]) < 0 {
			return strings.Fields(string(line[:min(len(line), 1024)])), after
		}
	}
	return nil, after
}

const (
	matrixBanner   = "%%matrixmarket"
	dimacsComments = "c%#"
)

func bannerOf(head []byte) []string {
	return strings.Fields(strings.ToLower(string(head[:min(lineEnd(head, 0), 1024)])))
}

func isMatrixMarket(head []byte) bool {
	banner := bannerOf(head)
	return len(banner) > 0 && (banner[0] == matrixBanner || banner[0] == matrixBanner[1:])
}

func isDIMACS(head []byte) bool {
	words, _ := firstLine(head, dimacsComments)
	return len(words) == 4 && words[0] == "p" && !isNumber(words[1]) && isInteger(words[2]) && isInteger(words[3])
}

func (p *part) sniffMatrixMarket(head []byte, options Options) error {
	name, banner := displayName(p.Name), bannerOf(head)
	if !isMatrixMarket(head) || len(banner) != 5 {
		return edgeio.NewBadRow(name, 1, "the banner is missing, such as %%MatrixMarket matrix coordinate real general: or pass --format edgelist")
	}
	values, known := map[string]int{"pattern": 0, "real": 1, "double": 1, "integer": 1, "complex": 2}[banner[3]]
	symmetric := banner[4] == "symmetric" || banner[4] == "hermitian" || banner[4] == "skew-symmetric"
	switch {
	case banner[1] != "matrix" || banner[2] != "coordinate" || !known || !symmetric && banner[4] != "general":
		return edgeio.NewBadRow(name, 1, "only a coordinate matrix of a standard kind is a graph, not "+quote(strings.Join(banner[1:], " ")))
	case !options.NoWeights && (values == 2 || banner[4] == "skew-symmetric"):
		return edgeio.NewBadRow(name, 1, "a complex or skew-symmetric matrix has no single weight for an edge: pass --no-weights")
	case symmetric && options.Bipartite:
		return edgeio.NewBadRow(name, 1, "a symmetric matrix stores half of its entries, so it does not go with --bipartite")
	}
	words, after := firstLine(head, "%#")
	if len(words) != 3 {
		return edgeio.NewBadRow(name, after.Lines, "expected the size line: rows, columns and entries")
	}
	size, err := readSize(name, after.Lines, words[0], words[1], words[2])
	if err != nil {
		return err
	}
	if size.rows != size.columns && !options.Bipartite {
		return edgeio.NewBadRow(name, size.line, fmt.Sprintf("the matrix is %d by %d, not square: pass --bipartite", size.rows, size.columns))
	}
	p.undirected = symmetric
	p.setEntries(size, after, 0, values, options)
	return nil
}

func (p *part) sniffDIMACS(head []byte, options Options) error {
	name := displayName(p.Name)
	words, after := firstLine(head, dimacsComments)
	if !isDIMACS(head) {
		return edgeio.NewBadRow(name, max(after.Lines, 1), "expected the problem line, such as p sp VERTICES ARCS")
	}
	size, err := readSize(name, after.Lines, words[2], words[2], words[3])
	if err != nil {
		return err
	}
	entry, _ := firstLine(head[after.Offset:], dimacsComments+"n")
	size.tag = 'a'
	if len(entry) > 0 && entry[0] == "e" {
		size.tag, p.undirected = 'e', true
	}
	values := max(len(entry)-3, 0)
	if words[1] == "sp" {
		values = 1
	}
	if values > 1 && !options.NoWeights {
		return fault.Invalid("%s: its arcs have %d values, so none is the weight: pass --no-weights", name, values)
	}
	p.setEntries(size, after, 1, values, options)
	return nil
}

// setEntries lays out rows that have two vertices from the column first on, and then values.
func (p *part) setEntries(size *sizeLine, start edgeio.Place, first, values int, options Options) {
	width := first + 2 + values
	p.start, p.weighted = start, values > 0 && !options.NoWeights
	p.layout = &layout{
		dialect: dialect{separator: spaces, percent: true},
		columns: columns{first, first + 1, none, none},
		name:    displayName(p.Name), width: width, least: width, most: width,
		decimalMark: '.', bipartite: p.bipartite, size: size,
	}
	if p.weighted {
		p.layout.weight = first + 2
	}
}
