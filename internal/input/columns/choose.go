package columns

import (
	"reflect"
	"slices"
	"strings"

	"github.com/ooc/ooc/internal/fault"
	"github.com/ooc/ooc/internal/input/option"
	"github.com/ooc/ooc/internal/input/record"
	"github.com/ooc/ooc/internal/input/where"
)

// A Request is what the options, and the files before, say of a table of edges.
type Request struct {
	Source, Target, Weight          string
	NoWeights, Directed, Undirected bool
	Bipartite, SharedIDs, TextIDs   bool
	Filter                          *where.Filter
	// ManyDatasets says that Splink's rows are known to name more than one data set.
	ManyDatasets bool
}

// A Choice is the roles of a table's columns, and their names.
type Choice struct {
	record.Mapping
	SourceName, TargetName, WeightColumn, BackwardName, LabelName string
	// Header says that the columns have names.
	Header bool
	// Undirected says that the table declares itself so.
	Undirected bool
	// Spaces names the kinds of vertex at each end, if the header declares two.
	Spaces [2]string
	// ManyDatasets says that ids start with their data set. Otherwise Dataset is the one that Splink's first rows name.
	ManyDatasets bool
	Dataset      string
	Notes        Notes
}

// Edges gives the columns of a table of edges their roles.
func Edges(t Table, r Request) (Choice, error) {
	plain, plainErr := t.edges(r)
	if t.Commented == nil {
		return plain, plainErr
	}
	// A comment counts as a header only where it changes the reading, as other parts may lack it.
	t.Names = t.Commented
	named, err := t.edges(r)
	reading := named.Mapping
	reading.WeightName = ""
	if err == nil && plainErr == nil && named.Undirected == plain.Undirected && reflect.DeepEqual(reading, plain.Mapping) {
		plain.Notes = named.Notes
		return plain, nil
	}
	return named, err
}

func (t Table) edges(r Request) (c Choice, err error) {
	c.Mapping = record.Mapping{Width: t.width(), Label: none, DecimalMark: '.', Bipartite: r.Bipartite}
	if c.Source, err = t.findKey(option.SourceColumn, r.Source); err != nil {
		return c, err
	}
	if c.Target, err = t.findKey(option.TargetColumn, r.Target); err != nil {
		return c, err
	}
	if c.Weight, err = t.find(option.WeightColumn, r.Weight); err != nil {
		return c, err
	}
	guessed := c.Source == nil || c.Target == nil
	named := guessed && t.guessEnds(&c.Mapping)
	byPlace := r.Source+r.Target == "" && !named
	if byPlace && t.isDenseMatrix() {
		return c, fault.Invalid("%s looks like a dense adjacency matrix: write an edge in each row, or if they are edges already, use %s and %s",
			t.File, option.SourceColumn, option.TargetColumn)
	}
	if err := t.checkEnds(&c.Mapping); err != nil {
		return c, err
	}
	if c.Weight == none && !r.NoWeights {
		if c.Weight, err = t.guessWeight(&c.Mapping); err != nil {
			return c, err
		}
	}
	if guessed {
		if err := t.gate(&c.Mapping, byPlace); err != nil {
			return c, err
		}
	}
	if !r.TextIDs {
		c.Units = t.units(&c.Mapping)
	}
	t.followDeclarations(&c, r)
	c.Notes = t.notes(&c.Mapping, r)
	c.SourceName, c.TargetName, c.WeightColumn = t.describe(c.Source...), t.describe(c.Target...), t.describe(c.Weight)
	c.WeightName = t.name(c.Weight)
	c.Header = t.Names != nil
	return c, t.bindFilter(&c.Mapping, r.Filter)
}

func (t Table) checkEnds(m *record.Mapping) error {
	switch {
	case (m.Source == nil || m.Target == nil) && t.width() < 2 && len(t.Keys) == 0:
		return fault.Invalid("%s has only one column, and an edge needs two: %s; if something else separates them, use %s", t.File, t.list(), option.Separator)
	case (m.Source == nil || m.Target == nil) && t.Names == nil:
		return fault.Invalid("%s: cannot tell the source and the target: %s; use %s and %s, or %s if each line is a vertex and its neighbours",
			t.File, t.list(), option.SourceColumn, option.TargetColumn, option.FormatAdjacency)
	case m.Source == nil || m.Target == nil:
		return fault.Invalid("%s: cannot tell the source and the target: %s; use %s and %s", t.File, t.list(), option.SourceColumn, option.TargetColumn)
	case slices.Equal(m.Source, m.Target) || isEnd(m, m.Weight):
		return fault.Invalid("%s: the source, the target and the weight must be different columns: %s", t.File, t.list())
	}
	return nil
}

func isEnd(m *record.Mapping, column int) bool {
	return slices.Contains(m.Source, column) || slices.Contains(m.Target, column)
}

// unnamed returns the columns, less any index, if none has a name that means anything.
func (t Table) unnamed() (found []int) {
	for column := range t.width() {
		if t.Names == nil || placeholder.MatchString(t.Names[column]) {
			found = append(found, column)
		} else if !IsIndexName(t.Names[column]) {
			return nil
		}
	}
	return found
}

// guessEnds fills in the ends that no option gave, if it can, and reports whether their names told.
func (t Table) guessEnds(m *record.Mapping) (named bool) {
	pairs := NamedEnds(t.Names)
	if len(pairs) == 0 && len(t.Keys) > 0 {
		pairs = NamedEnds(t.allNames())
	}
	named = len(pairs) > 0
	if len(pairs) == 0 {
		pairs = t.onlyEnds(m.Weight)
	}
	if len(pairs) == 0 {
		pairs = LikelyEnds(t.allNames())
		named = len(pairs) > 0
	}
	if len(pairs) == 0 && len(t.Names) >= 2 && (t.Commented != nil || areNumbered(t.Names[0], t.Names[1])) {
		pairs = [][2]int{{0, 1}}
	}
	if len(pairs) != 1 {
		return false
	}
	source, target := pairs[0][0], pairs[0][1]
	if slices.Contains(m.Source, target) || slices.Contains(m.Target, source) {
		source, target = target, source
	}
	if m.Source == nil {
		m.Source = record.Key{source}
	}
	if m.Target == nil {
		m.Target = record.Key{target}
	}
	return named
}

// onlyEnds returns the two columns that are left to be the ends when names do not say.
func (t Table) onlyEnds(weight int) [][2]int {
	if unnamed := t.unnamed(); len(unnamed) > 0 {
		unnamed = slices.DeleteFunc(unnamed, func(column int) bool { return column == weight })
		if len(unnamed) < 2 || len(unnamed) > 4 {
			return nil
		}
		return [][2]int{{unnamed[0], unnamed[1]}}
	}
	var left []int
	for column, name := range t.Names {
		if column != weight && !IsIndexName(name) && (weightRank(name) == 0 || !t.Numeric[column]) {
			left = append(left, column)
		}
	}
	if len(left) != 2 || slices.Contains(t.Names[left[0]:left[1]], "") {
		return nil
	}
	first, second := strings.ToLower(t.Names[left[0]]), strings.ToLower(t.Names[left[1]])
	if targetWords[first] >= usual || sourceWords[second] >= usual {
		slices.Reverse(left)
	}
	return [][2]int{{left[0], left[1]}}
}

// thirdColumn returns the one of some columns that is the weight by its place, or none.
func (t Table) thirdColumn(m *record.Mapping, columns []int) int {
	if len(columns) > 2 && len(columns) <= 4 && t.Numeric[columns[2]] && slices.Max(slices.Concat(m.Source, m.Target)) == columns[1] {
		return columns[2]
	}
	return none
}

func (t Table) guessWeight(m *record.Mapping) (int, error) {
	if unnamed := t.unnamed(); len(unnamed) > 0 {
		return t.thirdColumn(m, unnamed), nil
	}
	// The name decides, so that a column with many bad values is refused and not passed over.
	best, bestRank, tied := none, 1, false
	for column, name := range t.Names {
		rank := 2 * weightRank(name)
		if rank == 2 && !t.Numeric[column] {
			rank-- // distance_unit yields to distance_km
		}
		if isEnd(m, column) || rank < bestRank {
			continue
		}
		tied = rank == bestRank && best != none
		best, bestRank = column, rank
	}
	if tied {
		return none, fault.Invalid("%s: more than one column may be the weight: %s; use %s or %s", t.File, t.list(), option.WeightColumn, option.NoWeights)
	}
	if best == none && t.Commented != nil && t.width() > 2 && t.width() <= 4 && !isNoMeasure(t.Names[2]) {
		return t.thirdColumn(m, []int{0, 1, 2}), nil // as it is without the comment
	}
	return best, nil
}
