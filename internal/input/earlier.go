package input

import (
	"strings"

	"github.com/ooc/ooc/internal/edgeio"
)

// hasManyDatasets reports whether Splink's ids were given their data set in front. d may be nil.
func (d *Description) hasManyDatasets() bool {
	return d != nil && strings.HasPrefix(strings.ToLower(d.SourceColumn), "source_dataset") && strings.Contains(d.SourceColumn, ",")
}

// follow reads a list of vertices as one that came with an earlier input's edges.
func (l *list) follow(earlier *Description) {
	// Edges that a program supplied have no format, and any ids.
	tabular := earlier.Format == "" || earlier.Format == Parquet || earlier.Format == JSONLines
	l.spacesInIDs = tabular || earlier.Separator != "" && earlier.Separator != "spaces"
	l.integerIDs = earlier.IDType == edgeio.IDInteger
	l.edges.SourceName, l.edges.ManyDatasets = earlier.SourceColumn, earlier.hasManyDatasets()
}
