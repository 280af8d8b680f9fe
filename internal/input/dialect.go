package input

import (
	"bytes"
	"errors"
	"fmt"
)

const (
	// spaces is the separator that stands for any run of spaces and tabs.
	spaces     = ' '
	maxColumns = 4096
)

var (
	errBrokenQuote = errors.New("a quoted field does not end in a quote")
	errStrayQuote  = errors.New("a quote opens a field that runs over tabs and line ends: double it inside a pair of quotes, or save the file as CSV")
	errTooWide     = fmt.Errorf("the row exceeds the limit of %d columns", maxColumns)
	separatorNames = map[byte]string{',': "comma", ';': "semicolon", '\t': "tab", '|': "bar", spaces: "spaces"}
)

// A dialect says how text divides into rows and fields.
type dialect struct {
	separator byte
	// percent says that % starts a comment whatever follows it. Otherwise %20a is an id.
	percent bool
}

// A row is the fields of one record. They point into the text, or into unescaped.
type row struct {
	fields    [][]byte
	unescaped []byte
	null      bool // some field was \N, and is now empty
	stray     bool // some quote would have swallowed other rows
	breaks    int64
}

func (r *row) isEmpty() bool { return !r.null && r.filled() == 0 }

// filled returns the number of fields up to the last that is not empty.
func (r *row) filled() int {
	n := len(r.fields)
	for n > 0 && len(r.fields[n-1]) == 0 {
		n--
	}
	return n
}

func (d dialect) isComment(line []byte) bool {
	if d.separator == spaces {
		line = line[d.skipPadding(line, 0):]
	}
	if len(line) == 0 || line[0] != '%' {
		return len(line) > 0 && line[0] == '#'
	}
	return d.percent || len(line) == 1 || line[1] <= ' ' || line[1] == '%'
}

func (d dialect) isPadding(c byte) bool {
	return c == ' ' || c == '\r' || c == '\t' && d.separator != '\t'
}

func (d dialect) skipPadding(text []byte, at int) int {
	for at < len(text) && d.isPadding(text[at]) {
		at++
	}
	return at
}

// quotesAreOptional says that a quote which encloses no field is part of the text. Files with tabs
// or spaces are mostly written with no thought of quoting.
func (d dialect) quotesAreOptional() bool { return d.separator == '\t' || d.separator == spaces }

func lineEnd(text []byte, from int) int {
	if n := bytes.IndexByte(text[from:], '\n'); n >= 0 {
		return from + n
	}
	return len(text)
}

// split reads the first record of text into r, and returns the text after it. A comment has no fields.
func (d dialect) split(text []byte, r *row) (rest []byte, err error) {
	*r = row{fields: r.fields[:0], unescaped: r.unescaped[:0]}
	text = bytes.TrimPrefix(text, []byte(byteOrderMark)) // left by joining files
	end := lineEnd(text, 0)
	for at, more := 0, !d.isComment(text[:end]); more && err == nil; at++ {
		at = d.skipPadding(text[:end], at)
		switch {
		case at == end && d.separator == spaces:
		case len(r.fields) == maxColumns:
			err = errTooWide
		case at < end && text[at] == '"':
			at, err = d.quotedField(text, at, end, r)
			if at > end {
				end = lineEnd(text, at)
			}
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
func (d dialect) plainField(line []byte, start int, r *row) int {
	stop := start
	if d.separator == spaces {
		for stop < len(line) && (line[stop] > ' ' || !d.isPadding(line[stop])) {
			stop++
		}
	} else if stop += bytes.IndexByte(line[start:], d.separator); stop < start {
		stop = len(line)
	}
	field := line[start:stop]
	for len(field) > 0 && d.isPadding(field[len(field)-1]) {
		field = field[:len(field)-1]
	}
	if string(field) == `\N` {
		field, r.null = nil, true
	}
	r.fields = append(r.fields, field)
	return stop
}

// quotedField is plainField for a field that starts with a quote, in a line that stops at end.
func (d dialect) quotedField(text []byte, start, end int, r *row) (int, error) {
	cutOff := end == len(text)
	if d.separator == spaces {
		text = text[:end]
	}
	closing, stop, ok := d.closeQuote(text, start)
	if !ok {
		if !d.quotesAreOptional() || cutOff && closing == len(text) {
			return end, errBrokenQuote
		}
		return d.plainField(text[:end], start, r), nil
	}
	field := text[start+1 : closing]
	if closing > end {
		if d.swallowsRows(field) {
			r.stray = true
			return d.plainField(text[:end], start, r), nil
		}
		r.breaks += countLines(field)
	}
	if bytes.IndexByte(field, '"') >= 0 {
		from := len(r.unescaped)
		for i := 0; i < len(field); i++ {
			r.unescaped = append(r.unescaped, field[i])
			if field[i] == '"' {
				i++
			}
		}
		field = r.unescaped[from:]
	}
	r.fields = append(r.fields, field)
	return stop, nil
}

// swallowsRows reports quoted text that is more likely rows between two stray quotes than one field.
func (d dialect) swallowsRows(field []byte) bool {
	return d.separator == '\t' && bytes.IndexByte(field, '\n') >= 0 && bytes.IndexByte(field, '\t') >= 0
}

// closeQuote finds the quote that closes the one at start, or else len(text), and the separator or
// line end after it. ok is false if anything else follows, or if there is no such quote.
func (d dialect) closeQuote(text []byte, start int) (closing, stop int, ok bool) {
	for closing = start + 1; ; closing += 2 {
		n := bytes.IndexByte(text[closing:], '"')
		if n < 0 {
			return len(text), len(text), false
		}
		if closing += n; closing+1 == len(text) || text[closing+1] != '"' {
			break
		}
	}
	stop = d.skipPadding(text, closing+1)
	if d.separator == spaces {
		return closing, closing + 1, stop > closing+1 || stop == len(text)
	}
	return closing, stop, stop == len(text) || text[stop] == d.separator || text[stop] == '\n'
}

// wholeRecords returns how much of text, which starts at a record and goes on, is whole records.
// It agrees with split, but visits only the quotes.
func (d dialect) wholeRecords(text []byte) int {
	record := 0
	for at := 0; ; {
		n := bytes.IndexByte(text[at:], '"')
		if n < 0 || d.separator == spaces {
			n = len(text) - at
		}
		if last := bytes.LastIndexByte(text[at:at+n], '\n'); last >= 0 {
			record = at + last + 1
		}
		if at += n; at == len(text) {
			return record
		}
		before := bytes.TrimPrefix(text[record:at], []byte(byteOrderMark))
		if !d.opensField(before) || d.isComment(text[at-len(before):]) {
			at++
			continue
		}
		switch closing, stop, ok := d.closeQuote(text, at); {
		case stop == len(text):
			return record
		case ok && !d.swallowsRows(text[at:closing]):
			at = stop
		case d.quotesAreOptional():
			at++
		default:
			at = lineEnd(text, at)
		}
	}
}

// opensField reports whether a field starts after the given start of a record.
func (d dialect) opensField(before []byte) bool {
	for len(before) > 0 && d.isPadding(before[len(before)-1]) {
		before = before[:len(before)-1]
	}
	return len(before) == 0 || before[len(before)-1] == d.separator
}
