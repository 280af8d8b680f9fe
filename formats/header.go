package formats

import (
	"regexp"
	"slices"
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
}

func newJudge(options Options, vertices, edgeList bool) judge {
	flags := []string{options.SourceColumn, options.TargetColumn, options.WeightColumn}
	if vertices {
		flags = []string{options.IDColumn, options.LabelColumn}
	}
	named := slices.DeleteFunc(flags, func(flag string) bool { return flag == "" || isInteger(flag) })
	return judge{vertices, named, edgeList}
}

// findHeader returns the row that is the header, or else the verdict on the first row.
func (j judge) findHeader(rows sample) (int, verdict) {
	for i := 1; i < min(len(rows), titleRows+1) && couldBeTitle(rows[i-1], rows[i:]); i++ {
		if len(rows[i].fields) >= rows[i:].width() && rows[i].filled() > 1 && j.judge(rows[i:]) == isHeader &&
			(len(rows[0].fields) != len(rows[i].fields) || rows[0].filled() < rows[i].filled() || j.namesColumns(rows[i:]) && !j.namesColumns(rows)) &&
			!slices.Equal(rows[i].fields, rows[0].fields) {
			return i, isHeader
		}
	}
	return 0, j.judge(rows)
}

// couldBeTitle reports a row that is narrower than those below, or is set apart from them.
func couldBeTitle(row sampleRow, below sample) bool {
	switch width := below.width(); {
	case row.startsWithIntegers():
		return false
	case len(row.fields) != width, row.filled() < below[0].filled(), row.end.Lines < below[0].start.Lines:
		return true
	}
	return !slices.ContainsFunc(row.fields, isNumber) && below[1:].isNumeric(0) && !isNumber(below[0].fields[0])
}

// judge gives the verdict on the first of rows.
func (j judge) judge(rows sample) verdict {
	first, below := rows[0].fields, rows[1:]
	switch {
	case j.namesColumns(rows), first[0] == "" && len(first) > 2 && below.isNumbered():
		return isHeader
	case slices.ContainsFunc(first, isNumber):
		return isData
	case !j.vertices && slices.ContainsFunc(first[min(2, len(first)):], func(name string) bool { return weightRank(name) == 3 }):
		return isHeader
	case resembles(first, below):
		return isData
	}
	for column, name := range first {
		if name != "" && below.isNumeric(column) && (len(first) > 1 || nameLike.MatchString(name)) {
			return isHeader
		}
	}
	if j.vertices || j.edgeList || slices.ContainsFunc(first, func(name string) bool { return !nameLike.MatchString(name) }) {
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
		return isIDName(name) && !strings.ContainsAny(name, "./@") || slices.Contains([]string{"node", "vertex", "name"}, strings.ToLower(name))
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
