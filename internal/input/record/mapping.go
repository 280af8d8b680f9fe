// Package record turns the fields of a row into an edge or a listed vertex, whatever format the row came
// from: it filters, joins keys, checks ids and reads weights. It imports edgeio, number, option and where.
package record

import (
	"slices"

	"github.com/ooc/ooc/internal/input/where"
)

// None stands for a column that is not there.
const None = -1

// A Key is the columns that together give an id.
type Key []int

// A Mapping says what the columns of a table mean. Parts that are alike share one.
type Mapping struct {
	// Width is the number of the file's own columns. Those from there on are its partition keys.
	Width int
	// A list of vertices has its ids in Source, and no Target.
	Source, Target Key
	Weight, Label  int
	// WeightName is the name of the column of weights, if it has one.
	WeightName  string
	DecimalMark byte
	Bipartite   bool
	// Prefix goes in front of each listed id.
	Prefix string
	// Costs is set if a row stands for an edge each way.
	Costs *Costs

	// Filter, if set, is given the FilterColumns.
	Filter        *where.Filter
	FilterColumns []int
	Expected      []Expectation
	// Units has the ends of a row below the header that is no edge, if there is one.
	Units [2]string
}

// Costs names the columns in which pgRouting says what each way costs. A negative cost closes that way.
type Costs struct {
	Forward, Backward int
	// Undirected makes one edge of a row, at the lesser cost.
	Undirected bool
}

// An Expectation is what the first rows had in a column, and how the file was read depends on.
type Expectation struct {
	Column int
	// Value is the only one allowed, beside an empty field. Any other gives Err.
	Value   string
	AnyCase bool
	Err     error
}

// Ends returns the Mapping of two columns side by side.
func Ends(first, width int) Mapping {
	return Mapping{Width: width, Source: Key{first}, Target: Key{first + 1}, Weight: None, Label: None, DecimalMark: '.'}
}

// Required returns the file's own columns that each row must have.
func (m *Mapping) Required() []int {
	return m.own(slices.Concat(m.Source, m.Target, []int{m.Weight, m.Label}))
}

// Columns returns all of the file's own columns that are read.
func (m *Mapping) Columns() []int {
	columns := slices.Concat(m.Required(), m.FilterColumns)
	for _, expected := range m.Expected {
		columns = append(columns, expected.Column)
	}
	if m.Costs != nil {
		columns = append(columns, m.Costs.Forward, m.Costs.Backward)
	}
	return m.own(columns)
}

func (m *Mapping) own(columns []int) []int {
	slices.Sort(columns)
	return slices.DeleteFunc(slices.Compact(columns), func(column int) bool { return column == None || column >= m.Width })
}

// IsSimple reports whether each row is one edge, given by two or three of the file's own columns.
// A reader may then pass over Builder.Add.
func (m *Mapping) IsSimple() bool {
	return len(m.Source) == 1 && len(m.Target) == 1 && max(m.Source[0], m.Target[0], m.Weight) < m.Width &&
		m.Costs == nil && m.Filter == nil && len(m.Expected) == 0
}

// A File is a Mapping with what is particular to one file.
type File struct {
	*Mapping
	Name string
	// Partition has the values of the partition keys.
	Partition [][]byte
	// IDs has the rules for sources, or listed ids, and for targets.
	IDs [2]IDRule
}

// AddedBytes returns how much the ids of a row can exceed its text, for coming from the file's path.
func (f File) AddedBytes() (added int) {
	for _, column := range slices.Concat(f.Source, f.Target, []int{f.Label}) {
		if column >= f.Width {
			added += len(f.Partition[column-f.Width])
		}
	}
	return added
}
