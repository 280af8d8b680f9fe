package sample

import (
	"bytes"
	"strings"

	"github.com/ooc/ooc/internal/edgeio"
	"github.com/ooc/ooc/internal/input/delimited"
	"github.com/ooc/ooc/internal/input/number"
	"github.com/ooc/ooc/internal/input/record"
)

const (
	// judgedRows is how many rows settle the separator and the header, and mostRows how many are profiled.
	judgedRows = 64
	mostRows   = 256
	// TitleRows is how many rows may stand above a header.
	TitleRows = 10
)

// Rows are the first rows of a file that are neither empty nor comments.
type Rows []row

type row struct {
	fields     []string
	start, end edgeio.Place
	// broken says that the row has a bad quote, and quoted that it starts with a quote.
	broken, quoted bool
}

func take(head []byte, from edgeio.Place, d delimited.Dialect, count int) (rows Rows) {
	var split delimited.Row
	rows = make(Rows, 0, min(count, bytes.Count(head[from.Offset:], []byte{'\n'})+1))
	for at, rest := from, head[from.Offset:]; len(rest) > 0 && len(rows) < count; {
		start := at
		line := firstLine(rest)
		var err error
		rest, err = d.Split(rest, &split)
		if err != nil && split.IsEmpty() {
			split.Fields = append(split.Fields[:0], line) // a broken row keeps its place, to be reported when it is parsed
		}
		at.Offset = int64(len(head) - len(rest))
		at.Lines += 1 + split.Breaks
		if split.IsEmpty() {
			continue
		}
		fields := make([]string, len(split.Fields))
		for i, field := range split.Fields {
			fields[i] = string(field)
		}
		rows = append(rows, row{fields, start, at, err != nil, bytes.HasPrefix(line, []byte(`"`))})
	}
	return rows
}

func firstLine(text []byte) []byte {
	line, _, _ := bytes.Cut(text, []byte{'\n'})
	return line
}

func (r row) filled() int {
	n := len(r.fields)
	for n > 0 && r.fields[n-1] == "" {
		n--
	}
	return n
}

// field is empty for a column that the row does not have.
func (r row) field(column int) string {
	if column == record.None || column >= len(r.fields) {
		return ""
	}
	return r.fields[column]
}

// cells counts the fields that are not empty.
func (r row) cells() (count int) {
	for _, field := range r.fields {
		if field != "" {
			count++
		}
	}
	return count
}

// isCaption reports a row of one cell with several words in it.
func (r row) isCaption() bool {
	word, _, several := strings.Cut(r.fields[0], " ")
	return r.filled() == 1 && several && !number.Is(word)
}

func (r row) startsWithIntegers() bool {
	return len(r.fields) > 1 && number.IsInteger(r.fields[0]) && number.IsInteger(r.fields[1])
}

func (s Rows) count(is func(row) bool) (count int) {
	for _, row := range s {
		if is(row) {
			count++
		}
	}
	return count
}

// width returns the commonest number of fields, the greatest on a tie.
func (s Rows) width() (width int) {
	votes := map[int]int{}
	for _, row := range s {
		n := len(row.fields)
		votes[n]++
		if votes[n] > votes[width] || votes[n] == votes[width] && n > width {
			width = n
		}
	}
	return width
}

func (s Rows) isRegular() bool {
	return s.count(func(r row) bool { return len(r.fields) == len(s[0].fields) }) == len(s)
}

// isNumbered reports whether the first column counts the rows, from 0 or 1.
func (s Rows) isNumbered() bool {
	var first uint64
	for i, row := range s {
		count, _, ok := edgeio.ParseInteger([]byte(row.fields[0]))
		if i == 0 {
			first = count
		}
		if !ok || first > 1 || count != first+uint64(i) {
			return false
		}
	}
	return len(s) > 0
}

// Column returns a column's field in each row.
func (s Rows) Column(column int) []string {
	values := make([]string, len(s))
	for i, row := range s {
		values[i] = row.field(column)
	}
	return values
}

func (s Rows) isNumeric(column int) bool { return number.Mostly(s.Column(column)) }

func (s Rows) isAllNumbers(column int) bool { return number.All(s.Column(column)) }

// isRule reports a line that is drawn under a header.
func (r row) isRule() bool {
	line := strings.Join(r.fields, "")
	return len(line) >= 2*r.cells() && strings.Trim(line, "-=+:_| ") == ""
}
