// Package columns gives the columns of a table their roles, from options, names and the first rows, and
// refuses a choice that the rows do not bear out. It knows no file format, and may import record, where
// and what lies below them.
package columns

import (
	"cmp"
	"fmt"
	"strconv"
	"strings"

	"github.com/ooc/ooc/internal/edgeio"
	"github.com/ooc/ooc/internal/fault"
	"github.com/ooc/ooc/internal/input/number"
	"github.com/ooc/ooc/internal/input/option"
	"github.com/ooc/ooc/internal/input/record"
	"github.com/ooc/ooc/internal/input/where"
)

const none = record.None

// A Table is what is known of a file's columns.
type Table struct {
	File string
	// Names is nil if there is no header. Commented is then a comment that may be one.
	Names, Commented []string
	// Numeric says of each column whether it holds numbers, or nothing yet.
	Numeric []bool
	// Values returns a column's field in each of the first rows. Whole says that those are all.
	Values func(column int) []string
	Whole  bool
	// Typed says that the file declares its columns, so that their values need not be doubted.
	Typed bool
	// Bare says that it is a list of ids on its own, whose caller knows which option gave the column.
	Bare bool
	// Keys are the names of the partition keys. They are numbered after the file's own columns.
	Keys []string
}

func (t Table) width() int { return len(t.Numeric) }

// name is empty for a column that has none.
func (t Table) name(column int) string {
	switch {
	case column >= t.width():
		return t.Keys[column-t.width()]
	case column == none, t.Names == nil:
		return ""
	}
	return t.Names[column]
}

func (t Table) allNames() []string {
	names := make([]string, t.width(), t.width()+len(t.Keys))
	copy(names, t.Names)
	return append(names, t.Keys...)
}

// values is empty for a partition key.
func (t Table) values(column int) []string {
	if column == none || column >= t.width() {
		return nil
	}
	return t.Values(column)
}

// describe names some columns, as "a,b" or "column 2".
func (t Table) describe(columns ...int) string {
	var names []string
	for _, column := range columns {
		if column != none {
			names = append(names, cmp.Or(t.name(column), fmt.Sprint("column ", column+1)))
		}
	}
	return strings.Join(names, ",")
}

func (t Table) list() string {
	const most = 20
	what := "the columns are "
	if t.Names == nil {
		what = "there is no header, and the first row is "
	}
	var items []string
	for column := range min(t.width(), most) {
		text := t.name(column)
		if t.Names == nil {
			text = first(t.values(column))
		}
		items = append(items, fmt.Sprintf("%d %s", column+1, edgeio.Quote(text)))
	}
	if t.width() > most {
		items = append(items, "...")
	}
	for _, key := range t.Keys {
		items = append(items, "and the partition key "+edgeio.Quote(key))
	}
	return what + strings.Join(items, ", ")
}

func first(values []string) string {
	if len(values) == 0 {
		return ""
	}
	return values[0]
}

// find returns the column that an option gives, or none if the option is empty.
func (t Table) find(term fault.Term, value string) (int, error) {
	if value == "" {
		return none, nil
	}
	if number, err := strconv.Atoi(value); err == nil && 1 <= number && number <= t.width() {
		return number - 1, nil
	}
	if column := IndexOfName(t.allNames(), value); column >= 0 {
		return column, nil
	}
	if t.Bare {
		return none, fault.Invalid("%s has no column %s: %s", t.File, edgeio.Quote(value), t.list())
	}
	return none, fault.Invalid("%s has no column %s for %s: %s", t.File, edgeio.Quote(value), term, t.list())
}

// findKey is find for an option that may list several columns, unless one has that very name.
func (t Table) findKey(term fault.Term, value string) (key record.Key, err error) {
	if value == "" {
		return nil, nil
	}
	names := []string{value}
	if IndexOfName(t.allNames(), value) < 0 {
		names = SplitKey(value)
	}
	for _, name := range names {
		column, err := t.find(term, cmp.Or(name, value))
		if err != nil {
			return nil, err
		}
		key = append(key, column)
	}
	return key, nil
}

// SplitKey returns the columns in an option such as "a,b".
func SplitKey(value string) []string {
	names := strings.Split(value, ",")
	for i, name := range names {
		names[i] = strings.TrimSpace(name)
	}
	return names
}

// bindFilter finds the filter's columns. Beside its name, a column goes by its role and as column3.
func (t Table) bindFilter(m *record.Mapping, filter *where.Filter) error {
	if filter == nil {
		return nil
	}
	m.Filter = filter
	roles := map[string]int{"source": m.Source[len(m.Source)-1], "target": m.Target[len(m.Target)-1]}
	if m.Weight != none {
		roles["weight"] = m.Weight
	}
	for _, name := range filter.Names {
		column, isRole := roles[name]
		if !isRole || IndexOfName(t.allNames(), name) >= 0 {
			if place, ok := strings.CutPrefix(name, "column"); ok && number.IsInteger(place) && IndexOfName(t.allNames(), name) < 0 {
				name = place
			}
			var err error
			if column, err = t.find(option.Where, name); err != nil {
				return err
			}
		}
		m.FilterColumns = append(m.FilterColumns, column)
	}
	return nil
}

// BindFilter is for a format whose columns have fixed roles, and no names.
func BindFilter(file string, m *record.Mapping, filter *where.Filter) error {
	t := Table{File: file, Names: make([]string, m.Width), Numeric: make([]bool, m.Width)}
	t.Names[m.Source[0]], t.Names[m.Target[0]] = "source", "target"
	return t.bindFilter(m, filter)
}
