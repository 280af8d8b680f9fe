package columns

import (
	"slices"
	"strings"

	"github.com/ooc/ooc/internal/edgeio"
	"github.com/ooc/ooc/internal/fault"
	"github.com/ooc/ooc/internal/input/option"
	"github.com/ooc/ooc/internal/input/record"
)

// Vertices gives the columns of a list of vertices their roles. edges is the choice for the graph's edges.
func Vertices(t Table, id, label string, edges Choice) (c Choice, err error) {
	if t.Commented != nil {
		t.Names = t.Commented
	}
	c.Mapping = record.Mapping{Width: t.width(), Weight: none, Bipartite: edges.Bipartite}
	if c.Source, err = t.findKey(option.IDColumn, id); err != nil {
		return c, err
	}
	if c.Label, err = t.find(option.LabelColumn, label); err != nil {
		return c, err
	}
	if c.Source == nil {
		c.Source = record.Key{t.idColumn(edges)}
	}
	if dataset := IndexOfName(t.allNames(), datasetName); edges.ManyDatasets && len(c.Source) == 1 && dataset >= 0 {
		c.Source = record.Key{dataset, c.Source[0]}
	}
	if len(edges.Source) > 1 && len(c.Source) == 1 {
		if listed := first(t.values(c.Source[0])); listed != "" && !strings.Contains(listed, ":") {
			return c, fault.Invalid("%s lists ids such as %s, but those of the edges join %s: give %s the same columns, such as a,b",
				t.File, edgeio.Quote(listed), edgeio.Quote(edges.SourceName), option.IDColumn)
		}
	}
	if declared := neo4jID.FindStringSubmatch(t.name(c.Source[0])); declared != nil && declared[1] != "" {
		c.Prefix = map[string]string{edges.Spaces[0]: edgeio.SourcePrefix, edges.Spaces[1]: edgeio.TargetPrefix}[declared[1]]
	}
	c.SourceName, c.LabelName = t.describe(c.Source...), t.describe(c.Label)
	c.Header = t.Names != nil
	return c, nil
}

// idColumn returns the first column, unless that is an index or another is declared to be the id.
func (t Table) idColumn(edges Choice) int {
	if column := slices.IndexFunc(t.Names, neo4jID.MatchString); column >= 0 {
		return column
	}
	if len(t.Names) > 1 && slices.Contains(t.Names, datasetName) {
		linked := edges.SourceName[strings.LastIndex(edges.SourceName, ",")+1:]
		if column := IndexOfName(t.Names, strings.TrimSuffix(linked, "_l")); linked != "" && column != none {
			return column
		}
	}
	if len(t.Names) > 1 && IsIndexName(t.Names[0]) && (t.Names[0] == "" || IsIDName(t.Names[1])) {
		return 1
	}
	return 0
}
