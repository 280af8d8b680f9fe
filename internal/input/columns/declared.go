package columns

import (
	"regexp"
	"slices"
	"strings"

	"github.com/ooc/ooc/internal/fault"
	"github.com/ooc/ooc/internal/input/option"
	"github.com/ooc/ooc/internal/input/record"
)

// What the headers of well-known tools declare about a graph.

var (
	neo4jEnd = regexp.MustCompile(`^[^:]*:(START|END)_ID(?:\(([^)]*)\))?(?:\{.*\})?$`)
	neo4jID  = regexp.MustCompile(`^[^:]*:ID(?:\(([^)]*)\))?(?:\{.*\})?$`)
	// ldbcEnd matches Person.id, Person1.id, and Person.id.1 as pandas renames a second one.
	ldbcEnd = regexp.MustCompile(`^([A-Z][A-Za-z]+)\d?\.id(?:[._]\d)?$`)
)

// datasetName is Splink's column for the data set of a record. In its links, _l and _r follow.
const datasetName = "source_dataset"

var (
	// ErrOtherDataset refuses one of Splink's rows that has another data set than the first rows had.
	ErrOtherDataset = fault.Invalid("the row has another %s than the first rows, so its ids may be those of other records: use %s %s and %s %s",
		datasetName, option.SourceColumn, "source_dataset_l,unique_id_l", option.TargetColumn, "source_dataset_r,unique_id_r")
	errMixedTypes = fault.Invalid("the column Type has both directed and undirected edges, and a graph has one kind: use %s or %s",
		option.Directed, option.Undirected)
)

// DeclaresVertices matches a name that only the header of a list of vertices has, for Neo4j or Splink.
func DeclaresVertices(name string) bool { return neo4jID.MatchString(name) || name == datasetName }

// neo4jEnds also returns the id spaces, as in :START_ID(Author).
func neo4jEnds(names []string) (pairs [][2]int, spaces [2]string) {
	ends := [2]int{none, none}
	for column, name := range names {
		if match := neo4jEnd.FindStringSubmatch(name); match != nil {
			end := slices.Index([]string{"START", "END"}, match[1])
			ends[end], spaces[end] = column, match[2]
		}
	}
	if ends[0] == none || ends[1] == none {
		return nil, [2]string{}
	}
	return [][2]int{ends}, spaces
}

// ldbcEnds also returns the id spaces, as in Person.id|Tag.id.
func ldbcEnds(names []string) (pairs [][2]int, spaces [2]string) {
	var ends []int
	var kinds []string
	for column, name := range names {
		if match := ldbcEnd.FindStringSubmatch(name); match != nil {
			ends = append(ends, column)
			kinds = append(kinds, match[1])
		}
	}
	if len(ends) != 2 || sidedEnds(names) != nil {
		return nil, spaces
	}
	return [][2]int{[2]int(ends)}, [2]string(kinds)
}

func (t Table) followDeclarations(c *Choice, r Request) {
	if t.Names == nil || len(c.Source) > 1 || len(c.Target) > 1 {
		return
	}
	if !r.Directed {
		t.followReverseCost(c, r)
	}
	if !r.Directed && !r.Undirected {
		t.followType(c)
	}
	if !r.SharedIDs {
		t.followSpaces(c)
		t.followDatasets(c, r)
	}
}

// followSpaces keeps two kinds of vertex apart.
func (t Table) followSpaces(c *Choice) {
	for _, find := range []func([]string) ([][2]int, [2]string){neo4jEnds, ldbcEnds} {
		pairs, spaces := find(t.Names)
		if spaces[0] == spaces[1] || !isEnd(&c.Mapping, pairs[0][0]) || !isEnd(&c.Mapping, pairs[0][1]) {
			continue
		}
		if c.Source[0] != pairs[0][0] {
			slices.Reverse(spaces[:])
		}
		c.Spaces = spaces
		c.Bipartite = true
	}
}

// followDatasets puts Splink's data sets in front of its ids, if there is more than one.
func (t Table) followDatasets(c *Choice, r Request) {
	var datasets [2]int
	for end, column := range []int{c.Source[0], c.Target[0]} {
		name := strings.ToLower(t.name(column))
		datasets[end] = IndexOfName(t.allNames(), datasetName+name[max(len(name)-len("_l"), 0):])
		if len(name) < len("_l") || datasets[end] == none || datasets[end] == column {
			return
		}
	}
	seen := distinct(t.values(datasets[0]), t.values(datasets[1]))
	c.ManyDatasets = r.ManyDatasets || len(seen) > 1
	if c.ManyDatasets {
		c.Source, c.Target = record.Key{datasets[0], c.Source[0]}, record.Key{datasets[1], c.Target[0]}
		return
	}
	for name := range seen {
		c.Dataset = name
	}
	for _, column := range datasets {
		c.Expected = append(c.Expected, record.Expectation{Column: column, Value: c.Dataset, Err: ErrOtherDataset})
	}
}

// followType reads Gephi's column of that name.
func (t Table) followType(c *Choice) {
	column := IndexOfName(t.Names, "Type")
	if column == none || isEnd(&c.Mapping, column) {
		return
	}
	types := slices.DeleteFunc(slices.Clone(t.values(column)), func(value string) bool { return value == "" })
	if len(types) == 0 || slices.ContainsFunc(types, func(value string) bool { return !isOneOf(value, []string{"directed", "undirected", "mutual"}) }) {
		return
	}
	c.Undirected = !strings.EqualFold(types[0], "directed")
	c.Expected = append(c.Expected, record.Expectation{Column: column, Value: types[0], AnyCase: true, Err: errMixedTypes})
}

// followReverseCost reads pgRouting's cost and reverse_cost, or the like pair that the weight is the first of.
func (t Table) followReverseCost(c *Choice, r Request) {
	for _, name := range []string{t.name(c.Weight), "cost"} {
		forward, backward := IndexOfName(t.Names, name), IndexOfName(t.Names, "reverse_"+name)
		if name == "" || forward == none || backward == none || backward == c.Weight {
			continue
		}
		c.Costs = &record.Costs{Forward: forward, Backward: backward, Undirected: r.Undirected}
		c.BackwardName = t.Names[backward]
		return
	}
}
