// Package sample looks at the first rows of a table of text, and finds its separator, its header and where
// its data starts. It may import columns, delimited and what lies below them.
package sample

import (
	"slices"

	"github.com/ooc/ooc/internal/edgeio"
	"github.com/ooc/ooc/internal/input/columns"
	"github.com/ooc/ooc/internal/input/delimited"
	"github.com/ooc/ooc/internal/input/number"
)

// A Hint is what a file's name, the options and the other files say of it.
type Hint struct {
	// Table says that it is a CSV or TSV file, and EdgeList that it is none.
	Table, EdgeList bool
	// Single says that rows with no separator are one column, whatever spaces they have.
	Single    bool
	Separator string
	// Header and NoHeader overrule what the first row looks like.
	Header, NoHeader bool
	// Named has the columns that options give by name, and Keys the names of the partition keys.
	Named, Keys []string
	// Borrowed is the header of a file beside this one that has nothing else.
	Borrowed []string

	// Vertices says that it is a list of vertices, and Bare that no edges are read with it.
	Vertices, Bare bool
	// IntegerIDs says that the edges have such ids, so a word above them in a list of vertices is none.
	IntegerIDs bool
	// IDColumn and LabelColumn are those that options give by number, and else 0 and record.None.
	IDColumn, LabelColumn int
}

// A Text is what the first rows show.
type Text struct {
	Dialect delimited.Dialect
	// Names is nil if there is no header. Commented is then a comment that may be one.
	Names, Commented []string
	// HeaderRow is how the header is written, should it come again.
	HeaderRow []string
	// Width is the number of columns, and 0 if there is no row at all.
	Width int
	// Rows are data, and Start is where they do.
	Rows  Rows
	Start edgeio.Place
	// Doubt says that the first of Rows may as well be a header.
	Doubt bool
	// Hashed says that there are only lines such as #go,ann, which may as well be rows as comments.
	Hashed bool
	// Ruled says that a rule below the header was passed over.
	Ruled bool
	// Whole says that Rows has all the data that was looked at.
	Whole bool
}

// IsEdgeList reports whether the text is called that, and not CSV.
func (t Text) IsEdgeList(h Hint) bool {
	return t.Dialect.Separator == delimited.Spaces || t.Dialect.Separator == "\t" && !h.Table
}

// First returns the fields of the first row of data.
func (t Text) First() []string {
	if len(t.Rows) == 0 {
		return nil
	}
	return t.Rows[0].fields
}

// Look reads head, which is whole lines from the start of a file.
func Look(head []byte, h Hint) Text {
	var t Text
	t.Dialect, t.Start = detectDialect(head, h)
	rows := take(head, t.Start, t.Dialect, judgedRows)
	if len(rows) == 0 && !h.Vertices {
		rows = t.findHashtags(head, h)
	}
	if len(rows) > 0 {
		t.findHeader(head, rows, h)
	}
	t.Dialect.Hash = t.hashRule(h)
	t.Rows = take(head, t.Start, t.Dialect, mostRows)
	t.Whole = len(t.Rows) < mostRows
	if t.Names == nil && len(t.Rows) > 0 {
		t.Start = t.Rows[0].start
		t.Width = t.Rows[:min(len(t.Rows), judgedRows)].filledWidth()
	}
	return t
}

// findHeader sets Names or Commented, and moves Start past any title and header.
func (t *Text) findHeader(head []byte, rows Rows, h Hint) {
	at, verdict := judge{h, t.IsEdgeList(h)}.findStart(rows)
	switch {
	case h.Vertices:
		// The option may have been meant for the edges alone.
		if h.Header && couldBeNames(rows[at].fields) && !resembles(rows[at].fields[:1], rows[at+1:]) {
			verdict = isHeader
		}
	case h.Header, slices.Equal(rows[at].fields, h.Borrowed):
		verdict = isHeader
	case h.NoHeader:
		at, verdict = 0, isData
	}
	t.Rows = rows[at:]
	if at > 0 {
		t.Start = rows[at].start
	}
	switch {
	case verdict == isHeader:
		t.takeHeader()
	case h.NoHeader && !h.Vertices:
	case len(h.Borrowed) == t.Rows.width():
		t.Names = h.Borrowed
	default:
		t.Commented = commentedHeader(head[:t.Rows[0].start.Offset], t.Dialect, t.Rows.filledWidth(), h)
		t.Doubt = verdict == isEither && columns.NamedEnds(t.Commented) == nil
		t.passCommented(head)
	}
	t.Width = len(t.Names)
	if t.Names != nil {
		t.HeaderRow = t.Names
	}
}

func (t *Text) takeHeader() {
	header := t.Rows[0]
	t.Names, t.Start, t.Rows = header.fields, header.end, t.Rows[1:]
	if len(t.Rows) > 0 && t.Rows[0].isRule() {
		t.Start, t.Rows = t.Rows[0].end, t.Rows[1:]
		t.Ruled = true
	}
	if t.Rows.haveRowNames(header) {
		t.Names = slices.Insert(t.Names, 0, "")
	}
}

// haveRowNames reports rows from R's write.table, which leaves their names out of the header.
// The extra field could otherwise be a weight.
func (s Rows) haveRowNames(header row) bool {
	last := len(header.fields)
	if len(s) == 0 || !s.isRegular() || s.width() != last+1 {
		return false
	}
	if header.quoted && s.count(func(r row) bool { return r.quoted && number.IsInteger(r.fields[0]) }) == len(s) {
		return true
	}
	return s.isNumbered() && (!s.isNumeric(last) || columns.IsWeightName(header.fields[last-1]))
}

// filledWidth is the usual number of fields, less those at the end that are always empty.
func (s Rows) filledWidth() (width int) {
	usual := s.width()
	for _, r := range s {
		if len(r.fields) == usual {
			width = max(width, r.filled(), min(usual, 2))
		}
	}
	return width
}
