package sample

import (
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/ooc/ooc/internal/input/columns"
	"github.com/ooc/ooc/internal/input/number"
)

// A verdict says what a row is.
type verdict int

const (
	isData verdict = iota
	isHeader
	isEither
)

// nameLike matches what could be the name of a column: words, with one digit at most.
var nameLike = regexp.MustCompile(`^[\pL_:][\pL _:()-]*\d?[\pL _:()-]*$`)

// A judge tells headers from data.
type judge struct {
	Hint
	// edgeList says that a row in doubt is an edge, as such files seldom have a header.
	edgeList bool
}

// findStart returns the first row that is no title, and the verdict on it.
func (j judge) findStart(rows Rows) (int, verdict) {
	for i := 1; i < min(len(rows), TitleRows+1) && couldBeTitle(rows[i-1], rows[i:]); i++ {
		if j.isHeaderUnder(rows, i) {
			return i, isHeader
		}
	}
	if j.Vertices && len(rows) > 1 && rows[0].isCaption() && !j.namesColumns(rows) && j.isLoneHeader(rows[1:]) {
		return 1, isHeader
	}
	at := 0
	for !j.Vertices && at < min(len(rows)-1, TitleRows) && rows[at].isCaption() {
		at++
	}
	if at > 0 && rows[at].startsWithIntegers() {
		return at, isData
	}
	return 0, j.judge(rows)
}

// couldBeTitle reports a row that has another shape than those below, or is set apart from them.
func couldBeTitle(r row, below Rows) bool {
	switch {
	case r.startsWithIntegers():
		return false
	case len(r.fields) != below.width(), r.cells() < below[0].cells(), r.end.Lines < below[0].start.Lines:
		return true
	}
	return !slices.ContainsFunc(r.fields, number.Is) && below[1:].isAllNumbers(0) && !number.Is(below[0].fields[0])
}

// isHeaderUnder reports whether the given row is a header, and a likelier one than the first row.
func (j judge) isHeaderUnder(rows Rows, at int) bool {
	first, row := rows[0], rows[at]
	if len(row.fields) < rows[at:].width() || row.cells() < 2 && !j.isLoneHeader(rows[at:]) || j.judge(rows[at:]) != isHeader {
		return false
	}
	if j.namesColumns(rows) && len(first.fields) == rows[1:].width() {
		return false
	}
	return len(first.fields) != len(row.fields) || first.cells() < row.cells() || j.namesColumns(rows[at:])
}

// isLoneHeader reports whether the first of rows is surely the header of one column of vertices.
func (j judge) isLoneHeader(rows Rows) bool {
	name := strings.ToLower(rows[0].fields[0])
	return j.Vertices && rows[0].filled() == 1 && (name == "id" || strings.HasSuffix(name, "_id") ||
		columns.IndexOfName(j.Named, name) >= 0 || j.IntegerIDs && j.judge(rows) == isHeader)
}

// judge gives the verdict on the first of rows.
func (j judge) judge(rows Rows) verdict {
	first := rows[0].fields
	below := slices.DeleteFunc(slices.Clone(rows), func(r row) bool { return slices.Equal(r.fields, first) })
	switch {
	case rows[0].broken:
		return isData
	case j.namesColumns(rows), first[0] == "" && len(first) > 2 && below.isNumbered():
		return isHeader
	case !j.Vertices && len(below) > 2 && countsColumns(first) && !slices.ContainsFunc(slices.Concat(below.Column(0), below.Column(1)), number.Is):
		return isEither
	case j.Vertices:
		if j.IntegerIDs && nameLike.MatchString(rows[0].field(j.IDColumn)) && below.isAllNumbers(j.IDColumn) {
			return isHeader
		}
		return isData
	case slices.ContainsFunc(first, number.Is), rows[0].cells() < 2 && len(first) > 1:
		return isData
	case slices.ContainsFunc(first[min(2, len(first)):], columns.IsWeightName):
		return isHeader
	case resembles(first, below):
		return isData
	}
	return j.judgeWords(first, below)
}

// judgeWords gives the verdict on a row of text that nothing below resembles.
func (j judge) judgeWords(first []string, below Rows) verdict {
	likeNames := couldBeNames(first)
	for column, name := range slices.Backward(first) {
		switch {
		case name == "":
		case column >= 2 && below.isNumeric(column), likeNames && below.isAllNumbers(column):
			return isHeader
		case below.isAllNumbers(column):
			return isEither
		}
	}
	if j.edgeList || !likeNames {
		return isData
	}
	return isEither
}

// namesColumns reports whether the first of rows has names that say what its columns are.
func (j judge) namesColumns(rows Rows) bool {
	first := rows[0].fields
	if slices.ContainsFunc(j.Named, func(name string) bool { return columns.IndexOfName(first, name) >= 0 }) {
		return true
	}
	if j.Vertices {
		name := first[0]
		if name == "" && len(first) > 1 {
			name = first[1]
		}
		if j.Bare && len(first) == 1 && !columns.IsIDName(name) {
			return rows[1:].isAllNumbers(0) && namesVertices(name) // else node may be an id like the others
		}
		if slices.ContainsFunc(first, columns.DeclaresVertices) {
			return true
		}
		label := strings.ToLower(rows[0].field(j.LabelColumn))
		return namesVertices(name) || namesVertices(rows[0].field(j.IDColumn)) || label == "label" || label == "name"
	}
	first = slices.Concat(first, j.Keys)
	pairs := columns.NamedEnds(first)
	if len(pairs) == 0 {
		pairs = columns.LikelyEnds(first)
	}
	pairs = slices.DeleteFunc(pairs, func(pair [2]int) bool { return min(pair[0], pair[1]) >= len(rows[0].fields) })
	if len(pairs) == 0 {
		first = rows[0].fields
		ids := slices.DeleteFunc(slices.Clone(first), func(name string) bool { return !columns.IsIDName(name) || !nameLike.MatchString(name) })
		return (len(ids) > 1 || strings.EqualFold(first[0], "id") && len(first) > 1 && couldBeNames(first)) && !resembles(first, rows[1:])
	}
	// Data may say so too: u v, node1 node2, or two sentences.
	source, target := first[pairs[0][0]], first[pairs[0][1]]
	if columns.IsSureSource(source) || strings.EqualFold(source+" "+target, "from to") {
		return true
	}
	return !slices.ContainsFunc(first, number.Is) && !resembles(first, rows[1:]) && !strings.ContainsAny(source+target, "/@")
}

// countsColumns matches 0,1,2, which pandas writes above columns that have no names.
func countsColumns(fields []string) bool {
	for i, field := range fields {
		if field != strconv.Itoa(i) {
			return false
		}
	}
	return len(fields) > 1
}

func namesVertices(name string) bool {
	return columns.IsIDName(name) && !strings.ContainsAny(name, "./@") || slices.Contains([]string{"node", "vertex", "name"}, strings.ToLower(name))
}

// couldBeNames reports a row with nothing in it that is unlike the name of a column.
func couldBeNames(fields []string) bool {
	return !slices.ContainsFunc(fields, func(name string) bool { return name != "" && !nameLike.MatchString(name) && !columns.IsIDName(name) })
}

// resembles reports whether a field of first comes again below, give or take its digits.
func resembles(first []string, below Rows) bool {
	stems := map[string]bool{}
	for _, field := range first {
		if stem := columns.WithoutDigits(field); stem != "" {
			stems[stem] = true
		}
	}
	return below.count(func(r row) bool {
		return !slices.Equal(r.fields, first) && slices.ContainsFunc(r.fields, func(field string) bool { return stems[columns.WithoutDigits(field)] })
	}) > 0
}
