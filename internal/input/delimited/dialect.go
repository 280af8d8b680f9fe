// Package delimited parses text whose rows are fields between separators: CSV, edge lists, and the entries
// of a matrix. It is told the layout, and guesses nothing. It may import record, stream and what lies
// below them.
package delimited

import (
	"bytes"
	"errors"
	"fmt"

	"github.com/ooc/ooc/internal/input/number"
	"github.com/ooc/ooc/internal/input/stream"
)

const (
	// Spaces is the separator that stands for any run of spaces and tabs.
	Spaces = " "
	// MaxColumns is the most fields that a row may have.
	MaxColumns = 4096
)

var (
	errBrokenQuote = errors.New("a quoted field does not end in a quote")
	errBackslash   = errors.New(`a quote is escaped with a backslash, where CSV doubles it: in Spark, write with the option escape='"'`)
	errStrayQuote  = errors.New("a quote opens a field that runs over tabs and line ends: double it inside a pair of quotes, or save the file as CSV")
	errTooWide     = fmt.Errorf("the row exceeds the limit of %d columns", MaxColumns)
)

// A Dialect says how text divides into rows and fields.
type Dialect struct {
	Separator string
	// Percent says that % starts a comment whatever follows it. Otherwise %20a is an id.
	Percent bool
	Hash    Hash
	// Braces says that a field which starts with { runs to the end of the line, as networkx's attributes do.
	Braces bool
}

// Hash says when a line such as #go is a row. One with a space or another # after the first never is.
type Hash int

// The choices of Hash.
const (
	HashNever Hash = iota
	// HashIfDivided takes a line that has a separator.
	HashIfDivided
	// HashIfOneWord takes a line that has no space.
	HashIfOneWord
)

// A Row is the fields of one row. They point into the text, or into unescaped.
type Row struct {
	Fields    [][]byte
	unescaped []byte
	null      bool // some field was \N, and is now empty
	stray     bool // some quote would have swallowed other rows
	// Breaks counts the line ends inside quotes.
	Breaks int64
}

// IsEmpty reports a comment, or a row with nothing in it.
func (r *Row) IsEmpty() bool { return !r.null && r.filled() == 0 }

// filled returns the number of fields up to the last that is not empty.
func (r *Row) filled() int {
	n := len(r.Fields)
	for n > 0 && len(r.Fields[n-1]) == 0 {
		n--
	}
	return n
}

// IsComment reports whether line, which may go on past its end, is a comment.
func (d *Dialect) IsComment(line []byte) bool {
	if d.Separator == Spaces {
		line = line[d.skipPadding(line, 0):]
	}
	switch {
	case len(line) == 0 || line[0] != '%' && line[0] != '#', number.StartsWithCellError(line):
		return false
	case len(line) == 1 || line[1] <= ' ' || line[1] == line[0]:
		return true
	case line[0] == '%':
		return d.Percent
	}
	line = bytes.TrimRight(line[:lineEnd(line, 0)], " \r")
	switch {
	case d.Hash == HashIfOneWord:
		return bytes.IndexByte(line, ' ') >= 0
	case d.Hash == HashIfDivided && d.Separator == Spaces:
		return !bytes.ContainsAny(line, " \t")
	}
	return d.Hash == HashNever || d.indexSeparator(line) < 0
}

func (d *Dialect) indexSeparator(text []byte) int {
	if len(d.Separator) == 1 {
		return bytes.IndexByte(text, d.Separator[0])
	}
	return bytes.Index(text, []byte(d.Separator))
}

func (d *Dialect) separatesAt(text []byte, at int) bool {
	return text[at] == d.Separator[0] && (len(d.Separator) == 1 || bytes.HasPrefix(text[at:], []byte(d.Separator)))
}

func (d *Dialect) isPadding(c byte) bool {
	return c == ' ' || c == '\r' || c == '\t' && d.Separator[0] != '\t'
}

func (d *Dialect) skipPadding(text []byte, at int) int {
	for at < len(text) && d.isPadding(text[at]) {
		at++
	}
	return at
}

// quotesAreOptional says that a quote which encloses no field is part of the text. Files with tabs
// or spaces are mostly written with no thought of quoting.
func (d *Dialect) quotesAreOptional() bool { return d.Separator == "\t" || d.Separator == Spaces }

func lineEnd(text []byte, from int) int {
	if n := bytes.IndexByte(text[from:], '\n'); n >= 0 {
		return from + n
	}
	return len(text)
}

// Split reads the first row of text into r, and returns the text after it. A comment has no fields.
func (d *Dialect) Split(text []byte, r *Row) (rest []byte, err error) {
	*r = Row{Fields: r.Fields[:0], unescaped: r.unescaped[:0]}
	text = bytes.TrimPrefix(text, []byte(stream.ByteOrderMark)) // left by joining files
	end := lineEnd(text, 0)
	for at, more := 0, !d.IsComment(text[:end]); more && err == nil; at += len(d.Separator) {
		at = d.skipPadding(text[:end], at)
		switch {
		case at == end && d.Separator == Spaces:
		case len(r.Fields) == MaxColumns:
			err = errTooWide
		case at < end && text[at] == '"':
			at, err = d.quotedField(text, at, end, r)
			if at > end {
				end = lineEnd(text, at)
			}
		case d.Braces && at < end && text[at] == '{':
			r.Fields = append(r.Fields, bytes.TrimSpace(text[at:end]))
			at = end
		default:
			at = d.plainField(text[:end], at, r)
		}
		more = at < end
	}
	if r.stray {
		err = errStrayQuote
	}
	return text[min(end+1, len(text)):], err
}

// plainField takes the field at start and returns where its separator is.
func (d *Dialect) plainField(line []byte, start int, r *Row) int {
	stop := start
	if d.Separator == Spaces {
		for stop < len(line) && (line[stop] > ' ' || !d.isPadding(line[stop])) {
			stop++
		}
	} else if n := d.indexSeparator(line[start:]); n >= 0 {
		stop += n
	} else {
		stop = len(line)
	}
	field := line[start:stop]
	for len(field) > 0 && d.isPadding(field[len(field)-1]) {
		field = field[:len(field)-1]
	}
	if string(field) == `\N` {
		field = nil
		r.null = true
	}
	r.Fields = append(r.Fields, field)
	return stop
}
