package input

import (
	"regexp"
	"slices"
	"strconv"
	"strings"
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
	vertices bool
	// named has the columns that flags give by name.
	named []string
	// edgeList says that a row in doubt is an edge, as such files seldom have a header.
	edgeList bool
	// integerIDs says that the edges have such ids, so a word above them in a list of vertices is none.
	integerIDs bool
	// id and label are the columns of a list of vertices, if flags give them by number, and else 0 and none.
	id, label int
}

func (p *part) newJudge(options Options) judge {
	flags := []string{options.SourceColumn, options.TargetColumn, options.WeightColumn}
	if p.vertices {
		flags = []string{options.IDColumn, options.LabelColumn}
	}
	named := slices.DeleteFunc(flags, func(flag string) bool { return flag == "" || isInteger(flag) })
	return judge{p.vertices, named, p.format == EdgeList, p.integerIDs, max(numbered(options.IDColumn), 0), numbered(options.LabelColumn)}
}

// numbered returns the column that a flag gives by its number, or none.
func numbered(flag string) int {
	if number, err := strconv.Atoi(flag); err == nil && number > 0 {
		return number - 1
	}
	return none
}

// findStart returns the first row that is no title, and the verdict on it.
func (j judge) findStart(rows sample) (int, verdict) {
	for i := 1; i < min(len(rows), titleRows+1) && couldBeTitle(rows[i-1], rows[i:]); i++ {
		if j.isHeaderUnder(rows, i) {
			return i, isHeader
		}
	}
	if j.vertices && len(rows) > 1 && rows[0].isCaption() && !j.namesColumns(rows) && j.isLoneHeader(rows[1:]) {
		return 1, isHeader
	}
	at := 0
	for !j.vertices && at < min(len(rows)-1, titleRows) && rows[at].isCaption() {
		at++
	}
	if at > 0 && rows[at].startsWithIntegers() {
		return at, isData
	}
	return 0, j.judge(rows)
}

// couldBeTitle reports a row that has another shape than those below, or is set apart from them.
func couldBeTitle(row sampleRow, below sample) bool {
	switch {
	case row.startsWithIntegers():
		return false
	case len(row.fields) != below.width(), row.cells() < below[0].cells(), row.end.Lines < below[0].start.Lines:
		return true
	}
	return !slices.ContainsFunc(row.fields, isNumber) && below[1:].isAllNumbers(0) && !isNumber(below[0].fields[0])
}

// isHeaderUnder reports whether the given row is a header, and a likelier one than the first row.
func (j judge) isHeaderUnder(rows sample, at int) bool {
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
func (j judge) isLoneHeader(rows sample) bool {
	name := strings.ToLower(rows[0].fields[0])
	return j.vertices && rows[0].filled() == 1 && (name == "id" || strings.HasSuffix(name, "_id") ||
		indexOfName(j.named, name) >= 0 || j.integerIDs && j.judge(rows) == isHeader)
}

// judge gives the verdict on the first of rows.
func (j judge) judge(rows sample) verdict {
	first := rows[0].fields
	below := slices.DeleteFunc(slices.Clone(rows), func(row sampleRow) bool { return slices.Equal(row.fields, first) })
	switch {
	case rows[0].broken:
		return isData
	case j.namesColumns(rows), first[0] == "" && len(first) > 2 && below.isNumbered():
		return isHeader
	case j.vertices:
		if j.integerIDs && nameLike.MatchString(rows[0].field(j.id)) && below.isAllNumbers(j.id) {
			return isHeader
		}
		return isData
	case slices.ContainsFunc(first, isNumber), rows[0].cells() < 2 && len(first) > 1:
		return isData
	case slices.ContainsFunc(first[min(2, len(first)):], func(name string) bool { return weightRank(name) == 3 }):
		return isHeader
	case resembles(first, below):
		return isData
	}
	return j.judgeWords(first, below)
}

// judgeWords gives the verdict on a row of text that nothing below resembles.
func (j judge) judgeWords(first []string, below sample) verdict {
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
func (j judge) namesColumns(rows sample) bool {
	first := rows[0].fields
	if slices.ContainsFunc(j.named, func(name string) bool { return indexOfName(first, name) >= 0 }) {
		return true
	}
	if j.vertices {
		name := first[0]
		if name == "" && len(first) > 1 {
			name = first[1]
		}
		label := strings.ToLower(rows[0].field(j.label))
		return namesVertices(name) || namesVertices(rows[0].field(j.id)) || label == "label" || label == "name"
	}
	pairs := namedEnds(first)
	if len(pairs) == 0 {
		ids := slices.DeleteFunc(slices.Clone(first), func(name string) bool { return !isIDName(name) || !nameLike.MatchString(name) })
		return len(ids) > 1 && !resembles(first, rows[1:])
	}
	// Data may say so too: u v, node1 node2, or two sentences.
	source, target := first[pairs[0][0]], first[pairs[0][1]]
	if sourceWords[strings.ToLower(source)] == plain || strings.EqualFold(source+" "+target, "from to") {
		return true
	}
	return !slices.ContainsFunc(first, isNumber) && !resembles(first, rows[1:]) && !strings.ContainsAny(source+target, "/@")
}

func namesVertices(name string) bool {
	return isIDName(name) && !strings.ContainsAny(name, "./@") || slices.Contains([]string{"node", "vertex", "name"}, strings.ToLower(name))
}

// couldBeNames reports a row with nothing in it that is unlike the name of a column.
func couldBeNames(fields []string) bool {
	return !slices.ContainsFunc(fields, func(name string) bool { return name != "" && !nameLike.MatchString(name) && !isIDName(name) })
}

// resembles reports whether a field of first comes again below, give or take its digits.
func resembles(first []string, below sample) bool {
	stems := map[string]bool{}
	for _, field := range first {
		if stem := withoutDigits(field); stem != "" {
			stems[stem] = true
		}
	}
	return below.count(func(row sampleRow) bool {
		return !slices.Equal(row.fields, first) && slices.ContainsFunc(row.fields, func(field string) bool { return stems[withoutDigits(field)] })
	}) > 0
}

func withoutDigits(text string) string {
	return strings.Map(func(r rune) rune {
		if '0' <= r && r <= '9' {
			return -1
		}
		return r
	}, text)
}
