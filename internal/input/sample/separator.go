package sample

import (
	"bytes"
	"cmp"
	"regexp"
	"strings"

	"github.com/ooc/ooc/internal/edgeio"
	"github.com/ooc/ooc/internal/input/columns"
	"github.com/ooc/ooc/internal/input/delimited"
)

// escapedID matches a start such as %41 or %C3%A9, but not a comment that holds only counts.
var escapedID = regexp.MustCompile(`^%[0-9A-F]{2}[0-9 ]*[^0-9 \r\n]|^%(?:[A-F][0-9]|[0-9][A-F])`)

// attributes matches a row that ends in one of networkx's dictionaries, and the separator before that.
var attributes = regexp.MustCompile(`(?m)^[^{"#\n]+?([\t,;| ]) *\{(?:'.*)?\}\s*$`)

// detectDialect picks the separator that divides most rows. It returns where the rows may start.
func detectDialect(head []byte, h Hint) (d delimited.Dialect, from edgeio.Place) {
	percent := bytes.HasPrefix(head, []byte("%")) && !escapedID.Match(head)
	with := func(separator string) delimited.Dialect {
		return delimited.Dialect{Separator: separator, Percent: percent && (separator == delimited.Spaces || separator == "\t" && !h.Table)}
	}
	line := firstLine(head)
	if named, ok := bytes.CutPrefix(bytes.Trim(line, "\"\r "), []byte("sep=")); ok && len(named) == 1 {
		return with(cmp.Or(h.Separator, string(named))), edgeio.Place{Offset: int64(min(len(line)+1, len(head))), Lines: 1}
	}
	if bytes.IndexByte(head, '{') >= 0 && !h.Vertices {
		if found := attributes.FindAllSubmatch(head, judgedRows); 2*len(found) > len(take(head, from, with(delimited.Spaces), judgedRows)) {
			d = with(cmp.Or(h.Separator, string(found[0][1])))
			d.Braces = true
			return d, from
		}
	}
	if h.Separator != "" {
		return with(h.Separator), from
	}
	var best string
	var bestRows Rows
	bestScore := 0
	for _, separator := range []string{"\t", ";", ",", "|"} {
		if bytes.IndexByte(head, separator[0]) < 0 {
			continue
		}
		rows := take(head, from, with(separator), judgedRows)
		if score := rows.score(); score > bestScore {
			best, bestRows, bestScore = separator, rows, score
		}
	}
	switch {
	case bestScore == 0 && h.Single:
		return with(","), from
	case bestScore == 0, !h.Table && prefersSpaces(take(head, from, with(delimited.Spaces), judgedRows), bestRows, best, h):
		return with(delimited.Spaces), from
	}
	return with(best), from
}

// score rates a separator by the rows that it divides, and above all by a header that it reveals.
// It is 0 if the separator divides less than half of the rows.
func (s Rows) score() int {
	isDivided := func(r row) bool { return len(r.fields) > 1 && !strings.HasSuffix(r.fields[0], ",") }
	divided := s.count(isDivided)
	for i, row := range s[:min(len(s), TitleRows+1)] {
		if isDivided(row) && len(columns.NamedEnds(row.fields)) > 0 && s[i:].width() == len(row.fields) {
			return judgedRows + divided
		}
	}
	if 2*divided < len(s) {
		return 0
	}
	return divided
}

// prefersSpaces reports whether a separator that is in most rows is no separator after all, or is a
// tab that takes turns with spaces.
func prefersSpaces(spaced, separated Rows, separator string, h Hint) bool {
	if len(spaced) == 0 || !spaced.isRegular() || len(spaced[0].fields) < 2 {
		return false
	}
	if separator == "\t" && separated.count(func(r row) bool { return len(r.fields) == 1 }) > 0 {
		return true
	}
	source, target := spaced[0].fields[0], spaced[0].fields[1]
	inBoth := strings.Contains(source, separator) && strings.Count(source, separator) == strings.Count(target, separator)
	if separator != "\t" && (h.EdgeList || inBoth) && !strings.HasSuffix(source, separator) && !strings.HasPrefix(target, separator) {
		return true
	}
	integers := spaced.count(row.startsWithIntegers)
	return integers >= len(spaced)-1 && integers > separated.count(row.startsWithIntegers)
}
