package input

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/ooc/ooc/internal/fault"
)

// A table is what is known of a file's columns when they are given their roles.
type table struct {
	file string
	// names is nil if there is no header. Then examples has the first row.
	names, examples []string
	// numeric says of each column whether it holds numbers, or nothing yet.
	numeric []bool
}

func (t table) describe(column int) string {
	switch {
	case column == none:
		return ""
	case t.names != nil && t.names[column] != "":
		return t.names[column]
	}
	return fmt.Sprint("column ", column+1)
}

func (t table) list() string {
	const most = 20
	shown, what := t.names, "the columns are "
	if shown == nil {
		shown, what = t.examples, "there is no header, and the first row is "
	}
	var items []string
	for i, text := range shown[:min(len(shown), most)] {
		items = append(items, fmt.Sprintf("%d %s", i+1, quote(text)))
	}
	if len(shown) > most {
		items = append(items, "...")
	}
	return what + strings.Join(items, ", ")
}

// indexOfName prefers an exact match to one in another case.
func indexOfName(names []string, name string) int {
	if i := slices.Index(names, name); i >= 0 {
		return i
	}
	return slices.IndexFunc(names, func(other string) bool { return strings.EqualFold(other, name) })
}

// find returns the column that a flag gives, or none if the flag is empty.
func (t table) find(flag, value string) (int, error) {
	if value == "" {
		return none, nil
	}
	if number, err := strconv.Atoi(value); err == nil && 1 <= number && number <= len(t.numeric) {
		return number - 1, nil
	}
	if column := indexOfName(t.names, value); column >= 0 {
		return column, nil
	}
	return none, fault.Invalid("%s has no column %s for %s: %s", t.file, quote(value), flag, t.list())
}

func (t table) vertexColumns(options Options) (c columns, err error) {
	c = columns{none, none, none, none}
	if c.source, err = t.find("--id-column", options.IDColumn); err != nil {
		return c, err
	}
	if c.source == none {
		c.source = 0
		if len(t.names) > 1 && isIndexName(t.names[0]) && (t.names[0] == "" || isIDName(t.names[1])) {
			c.source = 1
		}
	}
	c.label, err = t.find("--label-column", options.LabelColumn)
	return c, err
}

func (t table) edgeColumns(options Options) (c columns, err error) {
	c.label = none
	if c.source, err = t.find("--source-column", options.SourceColumn); err != nil {
		return c, err
	}
	if c.target, err = t.find("--target-column", options.TargetColumn); err != nil {
		return c, err
	}
	if c.weight, err = t.find("--weight-column", options.WeightColumn); err != nil {
		return c, err
	}
	if c.source == none || c.target == none {
		t.guessEnds(&c)
	}
	switch {
	case len(t.numeric) < 2:
		return c, fault.Invalid("%s has only one column, and an edge needs two: %s", t.file, t.list())
	case c.source == none || c.target == none:
		advice := "pass --source-column and --target-column"
		if t.names == nil {
			advice += ", or --format adjacency"
		}
		return c, fault.Invalid("%s: cannot tell the source and the target: %s; %s", t.file, t.list(), advice)
	case c.source == c.target || c.weight == c.source || c.weight == c.target:
		return c, fault.Invalid("%s: the source, the target and the weight must be different columns: %s", t.file, t.list())
	case c.weight == none && !options.NoWeights:
		c.weight, err = t.guessWeight(c)
	}
	return c, err
}

// unnamed returns the columns, less any index, if none has a name that means anything.
func (t table) unnamed() (found []int) {
	for column := range t.numeric {
		if t.names == nil || placeholder.MatchString(t.names[column]) {
			found = append(found, column)
		} else if !isIndexName(t.names[column]) {
			return nil
		}
	}
	return found
}

// guessEnds fills in the ends that no flag gave, if it can.
func (t table) guessEnds(c *columns) {
	pairs := namedEnds(t.names)
	if len(pairs) == 0 {
		pairs = t.onlyEnds(c.weight)
	}
	if len(pairs) != 1 {
		return
	}
	source, target := pairs[0][0], pairs[0][1]
	if c.source == target || c.target == source {
		source, target = target, source
	}
	if c.source == none {
		c.source = source
	}
	if c.target == none {
		c.target = target
	}
}

// onlyEnds returns the two columns that are left to be the ends when names do not say.
func (t table) onlyEnds(weight int) [][2]int {
	if unnamed := t.unnamed(); len(unnamed) > 0 {
		unnamed = slices.DeleteFunc(unnamed, func(column int) bool { return column == weight })
		if len(unnamed) < 2 || len(unnamed) > 4 {
			return nil
		}
		return [][2]int{{unnamed[0], unnamed[1]}}
	}
	var left []int
	for column, name := range t.names {
		if column != weight && !isIndexName(name) && (weightRank(name) == 0 || !t.numeric[column]) {
			left = append(left, column)
		}
	}
	if len(left) != 2 || slices.Contains(t.names[left[0]:left[1]], "") {
		return nil
	}
	first, second := strings.ToLower(t.names[left[0]]), strings.ToLower(t.names[left[1]])
	if targetWords[first] >= usual || sourceWords[second] >= usual {
		slices.Reverse(left)
	}
	return [][2]int{{left[0], left[1]}}
}

func (t table) guessWeight(c columns) (int, error) {
	if unnamed := t.unnamed(); len(unnamed) > 0 {
		if len(unnamed) > 2 && len(unnamed) <= 4 && t.numeric[unnamed[2]] && c.source != unnamed[2] && c.target != unnamed[2] &&
			max(c.source, c.target) == unnamed[1] {
			return unnamed[2], nil
		}
		return none, nil
	}
	// The name decides, so that a column with many bad values is refused and not passed over.
	best, bestRank, tied := none, 1, false
	for column, name := range t.names {
		rank := 2 * weightRank(name)
		if rank == 2 && !t.numeric[column] {
			rank-- // distance_unit yields to distance_km
		}
		if column == c.source || column == c.target || rank < bestRank {
			continue
		}
		best, bestRank, tied = column, rank, rank == bestRank && best != none
	}
	if tied {
		return none, fault.Invalid("%s: more than one column may be the weight: %s; pass --weight-column or --no-weights", t.file, t.list())
	}
	return best, nil
}
