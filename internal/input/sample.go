package input

import (
	"bytes"
	"regexp"
	"slices"
	"strings"

	"github.com/ooc/ooc/internal/edgeio"
)

const (
	sampleRows = 64
	// titleRows is how many rows may stand above a header.
	titleRows = 10
)

// A sample is the first rows of a file that are neither empty nor comments.
type sample []sampleRow

type sampleRow struct {
	fields     []string
	start, end edgeio.Place
	broken     bool
}

func takeSample(head []byte, from edgeio.Place, d dialect) (rows sample) {
	var r row
	for at, rest := from, head[from.Offset:]; len(rest) > 0 && len(rows) < sampleRows; {
		start := at
		line := rest[:lineEnd(rest, 0)]
		var err error
		if rest, err = d.split(rest, &r); err != nil && r.isEmpty() {
			r.fields = append(r.fields[:0], line) // a broken row keeps its place, to be reported when it is parsed
		}
		at.Offset, at.Lines = int64(len(head)-len(rest)), at.Lines+1+r.breaks
		if r.isEmpty() {
			continue
		}
		fields := make([]string, len(r.fields))
		for i, field := range r.fields {
			fields[i] = string(field)
		}
		rows = append(rows, sampleRow{fields, start, at, err != nil})
	}
	return rows
}

func (r sampleRow) filled() int {
	n := len(r.fields)
	for n > 0 && r.fields[n-1] == "" {
		n--
	}
	return n
}

// field is empty for a column that the row does not have.
func (r sampleRow) field(column int) string {
	if column == none || column >= len(r.fields) {
		return ""
	}
	return r.fields[column]
}

// cells counts the fields that are not empty.
func (r sampleRow) cells() (count int) {
	for _, field := range r.fields {
		if field != "" {
			count++
		}
	}
	return count
}

// isCaption reports a row of one cell with several words in it.
func (r sampleRow) isCaption() bool {
	word, _, several := strings.Cut(r.fields[0], " ")
	return r.filled() == 1 && several && !isNumber(word)
}

func (r sampleRow) startsWithIntegers() bool {
	return len(r.fields) > 1 && isInteger(r.fields[0]) && isInteger(r.fields[1])
}

func (s sample) count(is func(sampleRow) bool) (count int) {
	for _, row := range s {
		if is(row) {
			count++
		}
	}
	return count
}

// width returns the commonest number of fields, the greatest on a tie.
func (s sample) width() (width int) {
	votes := map[int]int{}
	for _, row := range s {
		n := len(row.fields)
		if votes[n]++; votes[n] > votes[width] || votes[n] == votes[width] && n > width {
			width = n
		}
	}
	return width
}

func (s sample) isRegular() bool {
	return s.count(func(r sampleRow) bool { return len(r.fields) == len(s[0].fields) }) == len(s)
}

// column returns the values in a column that are not empty.
func (s sample) column(column int) (values []string) {
	for _, row := range s {
		if column < len(row.fields) && row.fields[column] != "" {
			values = append(values, row.fields[column])
		}
	}
	return values
}

// missing matches what tools write for a number that they do not have.
var missing = regexp.MustCompile(`(?i)^(#?n/?a|<na>|null|none|[-?.])$`)

// isNumeric reports whether a column has a number, and at least half of the values in it are.
func (s sample) isNumeric(column int) bool {
	values, numbers := slices.DeleteFunc(s.column(column), missing.MatchString), 0
	for _, value := range values {
		if isNumber(value) {
			numbers++
		}
	}
	return numbers > 0 && 2*numbers >= len(values)
}

func (s sample) isAllNumbers(column int) bool {
	values := s.column(column)
	return len(values) > 0 && !slices.ContainsFunc(values, func(value string) bool { return !isNumber(value) })
}

// isNumbered reports whether the first column counts the rows, from 0 or 1.
func (s sample) isNumbered() bool {
	var first uint64
	for i, row := range s {
		number, _, ok := edgeio.ParseInteger([]byte(row.fields[0]))
		if i == 0 {
			first = number
		}
		if !ok || first > 1 || number != first+uint64(i) {
			return false
		}
	}
	return len(s) > 0
}

// A hint is what a file's name and the flags say of its separator.
type hint struct {
	table    bool // a CSV or TSV file
	edgeList bool // --format edgelist
	// single says that rows with no separator are one column, whatever spaces they have.
	single bool
}

// escapedID matches a start such as %41 or %C3%A9, but not a comment that holds only counts.
var escapedID = regexp.MustCompile(`^%[0-9A-F]{2}[0-9 ]*[^0-9 \r\n]|^%(?:[A-F][0-9]|[0-9][A-F])`)

// detectDialect picks the separator that divides most rows, and takes a sample with it.
func detectDialect(head []byte, h hint) (dialect, sample) {
	d := dialect{separator: spaces, percent: bytes.HasPrefix(head, []byte("%")) && !escapedID.Match(head)}
	line := strings.TrimSpace(string(head[:min(lineEnd(head, 0), 16)]))
	if named, ok := strings.CutPrefix(strings.Trim(line, `"`), "sep="); ok && len(named) == 1 && separatorNames[named[0]] != "" {
		d.separator = named[0]
		return d, takeSample(head, edgeio.Place{Offset: int64(min(lineEnd(head, 0)+1, len(head))), Lines: 1}, d)
	}
	spaced := takeSample(head, edgeio.Place{}, d)
	best, bestRows, bestScore := d, spaced, 0
	for _, separator := range []byte("\t;,|") {
		if bytes.IndexByte(head, separator) < 0 {
			continue
		}
		candidate := dialect{separator, d.percent && separator == '\t' && !h.table}
		rows := takeSample(head, edgeio.Place{}, candidate)
		if score := rows.score(); score > bestScore {
			best, bestRows, bestScore = candidate, rows, score
		}
	}
	switch {
	case bestScore == 0 && h.single:
		d = dialect{separator: ','}
		return d, takeSample(head, edgeio.Place{}, d)
	case bestScore > 0 && !h.table && prefersSpaces(spaced, bestRows, best.separator, h):
		return d, spaced
	}
	return best, bestRows
}

// score rates a separator by the rows that it divides, and above all by a header that it reveals.
// It is 0 if the separator divides less than half of the rows.
func (s sample) score() int {
	isDivided := func(r sampleRow) bool { return len(r.fields) > 1 && !strings.HasSuffix(r.fields[0], ",") }
	divided := s.count(isDivided)
	for i, row := range s[:min(len(s), titleRows+1)] {
		if isDivided(row) && len(namedEnds(row.fields)) > 0 && s[i:].width() == len(row.fields) {
			return sampleRows + divided
		}
	}
	if 2*divided < len(s) {
		return 0
	}
	return divided
}

// prefersSpaces reports whether a separator that is in most rows is no separator after all, or is a
// tab that takes turns with spaces.
func prefersSpaces(spaced, separated sample, separator byte, h hint) bool {
	if len(spaced) == 0 || !spaced.isRegular() || len(spaced[0].fields) < 2 {
		return false
	}
	if separator == '\t' && separated.count(func(r sampleRow) bool { return len(r.fields) == 1 }) > 0 {
		return true
	}
	source, target, mark := spaced[0].fields[0], spaced[0].fields[1], string(separator)
	inBoth := strings.Contains(source, mark) && strings.Count(source, mark) == strings.Count(target, mark)
	if separator != '\t' && (h.edgeList || inBoth) && !strings.HasSuffix(source, mark) && !strings.HasPrefix(target, mark) {
		return true
	}
	integers := spaced.count(sampleRow.startsWithIntegers)
	return integers >= len(spaced)-1 && integers > separated.count(sampleRow.startsWithIntegers)
}
