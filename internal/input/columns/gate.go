package columns

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/ooc/ooc/internal/edgeio"
	"github.com/ooc/ooc/internal/fault"
	"github.com/ooc/ooc/internal/input/number"
	"github.com/ooc/ooc/internal/input/option"
	"github.com/ooc/ooc/internal/input/record"
)

// gate refuses guessed ends that do not look like ids. byPlace says that not even their names told.
func (t Table) gate(m *record.Mapping, byPlace bool) error {
	cause := ""
	if byPlace {
		cause = cmp.Or(t.doubtNames(m), t.doubtRelation(m))
	}
	for _, column := range slices.Concat(m.Source, m.Target) {
		cause = cmp.Or(cause, t.doubtPunctuation(column))
	}
	if cause == "" {
		return nil
	}
	return fault.Invalid("%s: %s; to say which columns are the ends, use %s and %s", t.File, cause, option.SourceColumn, option.TargetColumn)
}

// doubtNames notices an end that is named like something else, and a partition key that is named like an end.
func (t Table) doubtNames(m *record.Mapping) string {
	source, target := t.name(m.Source[0]), t.name(m.Target[0])
	likeEnds := NamesKind(source) && NamesKind(target) || LikelyEnds([]string{source, target}) != nil
	for _, key := range t.Keys {
		if likeEnds || IndexOfName(t.Names, key) != none {
			continue
		}
		if name := strings.ToLower(key); IsIDName(key) || isOneOf(key, vertexWords) || isOneOf(key, kindWords) ||
			t.Names == nil && max(sourceWords[name], targetWords[name]) >= usual {
			return fmt.Sprintf("the partition key %s may be an end of the edges: %s", edgeio.Quote(key), t.list())
		}
	}
	switch {
	case isOneOf(source, timeWords) != isOneOf(target, timeWords):
		return "one of the two columns is a time, and no id: " + t.list()
	case (IsIDName(source) || isOneOf(source, vertexWords)) && isOneOf(target, traitWords):
		return "it looks like a list of vertices, and not of edges: " + t.list()
	}
	return ""
}

// isDenseMatrix reports a square of numbers that are all 0 or 1, or are symmetric about a diagonal of zeros.
func (t Table) isDenseMatrix() bool {
	const fewest = 3 // two rows of two are more likely edges
	skip := 0
	if len(t.Names) > 0 && IsIndexName(t.Names[0]) {
		skip = 1
	}
	size := t.width() - skip
	if t.Typed || size < fewest {
		return false
	}
	if rows := len(t.values(skip)); rows != size && (t.Whole || rows > size || rows < fewest) {
		return false
	}
	cells := make([][]string, size)
	binary, symmetric := true, true
	for column := range cells {
		cells[column] = t.values(skip + column)
		for row, cell := range cells[column] {
			value, err := strconv.ParseFloat(cell, 64)
			binary = binary && (value == 0 || value == 1)
			if row == column {
				symmetric = symmetric && value == 0
			} else if row < column && column < len(cells[row]) {
				symmetric = symmetric && cell == cells[row][column]
			}
			if err != nil || !binary && !symmetric {
				return false
			}
		}
	}
	return true
}

var arrows = []string{"->", "-->", "--", "=>", "<-", "<->", "→"}

// doubtRelation notices triples, whose second column has a few words that are never at the ends.
func (t Table) doubtRelation(m *record.Mapping) string {
	third := m.Target[0] + 1
	if t.Typed || third >= t.width() || t.Names != nil && t.unnamed() == nil {
		return ""
	}
	sources, relations, thirds := t.values(m.Source[0]), t.values(m.Target[0]), t.values(third)
	left, middle, right := distinct(sources), distinct(relations), distinct(thirds)
	isArrow := slices.Contains(arrows, first(relations))
	apart := !slices.ContainsFunc(relations, number.Is) && !overlap(middle, left) && !overlap(middle, right)
	alike := kindOf(first(sources)) == kindOf(first(thirds)) && !slices.Contains(thirds, "")
	linked := overlap(left, right)
	if kindOf(first(sources)) == numberKind {
		linked = (linked || len(middle) == 1) && len(middle) < len(right) // or else they are ratings of some named things
	} else {
		stem := WithoutDigits(first(sources))
		sameStem := stem == WithoutDigits(first(thirds)) && stem != WithoutDigits(first(relations))
		linked = linked || sameStem || 2*len(middle) <= len(right) && len(right) >= min(len(left), 3)
	}
	if isArrow || apart && alike && linked {
		return fmt.Sprintf("column %d has %s, which looks like a relation between columns %d and %d, and not like a target",
			m.Target[0]+1, edgeio.Quote(first(relations)), m.Source[0]+1, third+1)
	}
	return ""
}

type kind int

const (
	textKind kind = iota
	numberKind
	// measureKind is a fraction, a date, or a dictionary of attributes.
	measureKind
)

var dateOrFraction = regexp.MustCompile(`^(\d{1,4}[-/.]\d\d?[-/.]\d|[-+]?\d*[.,]\d+([eE][-+]?\d+)?$|\{)`)

func kindOf(value string) kind {
	switch {
	case dateOrFraction.MatchString(value):
		return measureKind
	case number.Is(value):
		return numberKind
	}
	return textKind
}

func distinct(lists ...[]string) map[string]bool {
	set := map[string]bool{}
	for _, value := range slices.Concat(lists...) {
		set[value] = true
	}
	delete(set, "")
	return set
}

func overlap(a, b map[string]bool) bool {
	for value := range a {
		if b[value] {
			return true
		}
	}
	return false
}

// doubtPunctuation notices pieces of another syntax, such as (1 and 2) from a tuple, or 2; from a statement.
func (t Table) doubtPunctuation(column int) string {
	if t.Typed {
		return ""
	}
	values := t.values(column)
	pieces := slices.DeleteFunc(slices.Clone(values), func(value string) bool {
		bare := strings.TrimRight(value, ",;:")
		marks := len(value) - len(bare) // an IPv6 address may end in two
		isPiece := marks == 1 || marks > 1 && number.IsInteger(bare) || hasLoneBracket(bare)
		return !isPiece
	})
	if 2*len(pieces) <= len(values) {
		return ""
	}
	return fmt.Sprintf("most ids in column %d have a bracket or a mark that belongs to no id, such as %s: save the edges as CSV", column+1, edgeio.Quote(pieces[0]))
}

func hasLoneBracket(value string) bool {
	for _, pair := range []string{"()", "[]", "{}", "<>"} {
		opens, closes := pair[:1], pair[1:]
		if strings.HasPrefix(value, opens) && !strings.Contains(value, closes) || strings.HasSuffix(value, closes) && !strings.Contains(value, opens) {
			return true
		}
	}
	return false
}

var unit = regexp.MustCompile(`(?i)^(u?int(eger)?\d*|bigint|long|str(ing)?|text|varchar|id|-|[(\[<][\pL #-]{1,12}[)\]>])$`)

// units returns the ends of the first row below a header, if they are unlike those of all the others.
func (t Table) units(m *record.Mapping) (ends [2]string) {
	const enough = 5
	if t.Typed || t.Names == nil || t.Commented != nil || len(m.Source) > 1 || len(m.Target) > 1 {
		return ends
	}
	sources, targets := t.values(m.Source[0]), t.values(m.Target[0])
	if len(sources) < 2 || len(targets) < 2 || number.Is(sources[0]) || number.Is(targets[0]) {
		return ends
	}
	others := slices.Concat(sources[1:], targets[1:])
	row := [2]string{sources[0], targets[0]}
	areUnits := unit.MatchString(row[0]) && unit.MatchString(row[1])
	alike := areUnits && row[0][0] == row[1][0] && !slices.ContainsFunc(others, unit.MatchString)
	if alike || number.All(others) && (len(sources) > enough || areUnits || NamedEnds(row[:]) != nil) {
		return row
	}
	return ends
}
