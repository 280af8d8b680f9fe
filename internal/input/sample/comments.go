package sample

import (
	"bytes"
	"cmp"
	"regexp"
	"slices"
	"strings"

	"github.com/ooc/ooc/internal/edgeio"
	"github.com/ooc/ooc/internal/input/columns"
	"github.com/ooc/ooc/internal/input/delimited"
	"github.com/ooc/ooc/internal/input/number"
)

// hashRule says when a line such as #go,ann is a row. Above numbers it is one that was commented out.
func (t *Text) hashRule(h Hint) delimited.Hash {
	isHashtag := func(id string) bool { return len(id) > 1 && id[0] == '#' }
	switch {
	case t.Dialect.Hash != delimited.HashNever:
		return t.Dialect.Hash
	case t.Commented != nil && t.HeaderRow == nil, h.IntegerIDs, number.Mostly(t.Rows.Column(0)):
		return delimited.HashNever
	case h.Vertices && max(len(t.Names), t.Rows.width()) <= 1:
		return delimited.HashIfOneWord
	case t.HeaderRow != nil, h.Vertices, slices.ContainsFunc(t.Rows.Column(1), isHashtag):
		return delimited.HashIfDivided
	}
	return delimited.HashNever
}

// hashtagRow matches a line that starts with a word such as #go, and the separator after that.
var hashtagRow = regexp.MustCompile(`(?m)^#[\pL_][\pL\pN_-]*([\t,;| ])`)

// findHashtags returns the rows of a text in which every line starts with #, if their targets do too.
func (t *Text) findHashtags(head []byte, h Hint) Rows {
	found := hashtagRow.FindSubmatch(head)
	if found == nil {
		return nil
	}
	d := delimited.Dialect{Separator: cmp.Or(h.Separator, string(found[1])), Hash: delimited.HashIfDivided}
	rows := take(head, t.Start, d, judgedRows)
	if len(rows) == 0 || !rows.isRegular() {
		return nil
	}
	if !strings.HasPrefix(rows[0].field(1), "#") {
		t.Hashed = len(rows) > 1 // one line is most likely the header of an empty part
		return nil
	}
	t.Dialect = d
	return rows
}

// commentedHeader returns a comment that names so many columns, if any does: the first, or the last to name the ends.
func commentedHeader(comments []byte, d delimited.Dialect, width int, h Hint) (found []string) {
	for line := range bytes.Lines(comments) {
		line = bytes.TrimSpace(line)
		text := bytes.TrimLeft(line, "#% \t")
		if len(line) == 0 || line[0] != '#' && line[0] != '%' {
			continue
		}
		if label, rest, _ := bytes.Cut(text, []byte(": ")); len(rest) > 0 && !bytes.ContainsAny(label, ",;|\t") {
			text = rest // as in "Columns: source target"
		}
		for _, separator := range []string{",", "\t", d.Separator, delimited.Spaces} {
			rows := take(text, edgeio.Place{}, delimited.Dialect{Separator: separator}, 1)
			if len(rows) == 1 && len(rows[0].fields) == width && namesColumnsBehindHash(rows[0].fields, separator, h) {
				if found == nil || columns.NamedEnds(rows[0].fields) != nil {
					found = rows[0].fields
				}
				break
			}
		}
	}
	return found
}

// namesColumnsBehindHash is strict with words between spaces, which are usually a sentence.
func namesColumnsBehindHash(names []string, separator string, h Hint) bool {
	switch {
	case slices.ContainsFunc(h.Named, func(name string) bool { return columns.IndexOfName(names, name) >= 0 }):
		return true
	case h.Vertices:
		return len(names) > 1 && namesVertices(names[0]) && couldBeNames(names)
	case len(names) < 2, slices.ContainsFunc(names, number.Is):
		return false
	}
	pairs := columns.NamedEnds(names)
	if len(pairs) == 0 {
		pairs = columns.LikelyEnds(names)
	}
	if separator == delimited.Spaces {
		return len(pairs) == 1 && pairs[0][0]+pairs[0][1] == 1 || len(names[0]) == 1 && len(names[1]) == 1 ||
			columns.NamesKind(names[0]) && columns.NamesKind(names[1])
	}
	return len(pairs) == 1 || couldBeNames(names) && !slices.ContainsFunc(names, func(name string) bool { return strings.Contains(name, " ") })
}

// passCommented moves Start past a header such as #source,target, which is written as a row is. The
// lines below it may then be rows too, though they start with #.
func (t *Text) passCommented(head []byte) {
	d := t.Dialect
	d.Hash = delimited.HashIfDivided
	if columns.NamedEnds(t.Commented) == nil || d.Separator == delimited.Spaces {
		return
	}
	for _, r := range take(head[:t.Rows[0].start.Offset], t.Start, d, judgedRows) {
		if r.fields[0] == "#"+t.Commented[0] {
			t.HeaderRow, t.Start = r.fields, r.end
		}
	}
}
