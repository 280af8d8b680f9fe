package catalog

import (
	"cmp"
	"encoding/json"
	"regexp"

	"github.com/ooc/ooc/internal/input"
)

// ReadOptions returns how an update reads its files: as the ingest did, but for what is given.
func (g *Generation) ReadOptions(given input.Options) (input.Options, error) {
	options := describedOptions(g.Input)
	if g.Options != nil {
		options = *g.Options
	}
	if given.NoWeights {
		options.WeightColumn = ""
	}
	// An option that is not given is left out of the JSON.
	overrides, err := json.Marshal(given)
	return options, cmp.Or(err, json.Unmarshal(overrides, &options))
}

var unnamedColumn = regexp.MustCompile(`^column (\d+)$`)

// describedOptions stands in for the options of an ingest of format 1, which kept only their outcome.
func describedOptions(d input.Description) input.Options {
	column := func(described string) string { return unnamedColumn.ReplaceAllString(described, "$1") }
	options := input.Options{Bipartite: d.Bipartite, LabelColumn: column(d.LabelColumn), IDColumn: column(d.IDColumn)}
	if d.Format == input.EdgeList || d.Format == input.CSV || d.Format == input.Parquet {
		options.SourceColumn, options.TargetColumn = column(d.SourceColumn), column(d.TargetColumn)
		options.WeightColumn = column(d.WeightColumn)
	}
	return options
}
