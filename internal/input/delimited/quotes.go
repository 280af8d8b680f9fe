package delimited

import (
	"bytes"

	"github.com/ooc/ooc/internal/input/stream"
)

// quotedField is plainField for a field that starts with a quote, in a line that stops at end.
func (d *Dialect) quotedField(text []byte, start, end int, r *Row) (int, error) {
	cutOff := end == len(text)
	if d.Separator == Spaces {
		text = text[:end]
	}
	closing, stop, ok := d.closeQuote(text, start)
	if !ok {
		if !d.quotesAreOptional() || cutOff && closing == len(text) {
			if bytes.Contains(text[start:end], []byte(`\"`)) {
				return end, errBackslash
			}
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
		r.Breaks += int64(bytes.Count(field, []byte{'\n'}))
	}
	if n := bytes.IndexByte(field, '"'); n >= 0 {
		from := len(r.unescaped)
		for ; n >= 0; n = bytes.IndexByte(field, '"') {
			r.unescaped = append(r.unescaped, field[:n+1]...)
			field = field[n+len(`""`):]
		}
		r.unescaped = append(r.unescaped, field...)
		field = r.unescaped[from:]
	}
	r.Fields = append(r.Fields, field)
	return stop, nil
}

// swallowsRows reports quoted text that is more likely rows between two stray quotes than one field.
func (d *Dialect) swallowsRows(field []byte) bool {
	return d.Separator == "\t" && bytes.IndexByte(field, '\n') >= 0 && bytes.IndexByte(field, '\t') >= 0
}

// closeQuote finds the quote that closes the one at start, or else len(text), and the separator or
// line end after it. ok is false if anything else follows, or if there is no such quote.
func (d *Dialect) closeQuote(text []byte, start int) (closing, stop int, ok bool) {
	for closing = start + 1; ; closing += 2 {
		n := bytes.IndexByte(text[closing:], '"')
		if n < 0 {
			return len(text), len(text), false
		}
		closing += n
		if closing+1 == len(text) || text[closing+1] != '"' {
			break
		}
	}
	stop = d.skipPadding(text, closing+1)
	if d.Separator == Spaces {
		return closing, closing + 1, stop > closing+1 || stop == len(text)
	}
	return closing, stop, stop == len(text) || d.separatesAt(text, stop) || text[stop] == '\n'
}

// WholeRows returns how much of text, which starts at a row and goes on, is whole rows.
// It agrees with Split, but visits only the quotes.
func (d *Dialect) WholeRows(text []byte) int {
	start := d.closedLines(text)
	for at := start; ; {
		n := bytes.IndexByte(text[at:], '"')
		if n < 0 || d.Separator == Spaces {
			n = len(text) - at
		}
		if last := bytes.LastIndexByte(text[at:at+n], '\n'); last >= 0 {
			start = at + last + 1
		}
		at += n
		if at == len(text) {
			return start
		}
		before := bytes.TrimPrefix(text[start:at], []byte(stream.ByteOrderMark))
		if !d.opensField(before) || d.IsComment(text[at-len(before):]) {
			at++
			continue
		}
		switch closing, stop, ok := d.closeQuote(text, at); {
		case len(text)-stop < len(d.Separator) && bytes.IndexByte(text[stop:], '\n') < 0: // what follows is not all here
			return start
		case ok && !d.swallowsRows(text[at:closing]):
			at = stop
		case d.quotesAreOptional():
			at++
		default:
			at = lineEnd(text, at)
		}
	}
}

// closedLines is the fast path of WholeRows. It returns how much of text is lines that surely leave no
// quote open: their last quote follows plain text, so it either closes a field, or is part of one that
// has no quotes around it.
func (d *Dialect) closedLines(text []byte) int {
	if len(d.Separator) > 1 || d.quotesAreOptional() {
		return 0
	}
	start := 0
	for {
		rest := text[start:]
		first := bytes.IndexByte(rest, '"')
		if first < 0 {
			return start
		}
		end := lineEnd(rest, first)
		last := first + bytes.LastIndexByte(rest[first:end], '"')
		if end == len(rest) || last == first || !d.endsText(rest[last-1]) {
			return start
		}
		start += end + 1
	}
}

// endsText reports whether a quote after c can neither open a field nor be the second of a pair.
func (d *Dialect) endsText(c byte) bool {
	return c != '"' && c != d.Separator[0] && !d.isPadding(c)
}

// opensField reports whether a field starts after the given start of a row.
func (d *Dialect) opensField(before []byte) bool {
	for len(before) > 0 && d.isPadding(before[len(before)-1]) {
		before = before[:len(before)-1]
	}
	return len(before) == 0 || len(before) >= len(d.Separator) && d.separatesAt(before, len(before)-len(d.Separator))
}
