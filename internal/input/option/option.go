// Package option has the names by which the readers' messages refer to options, as the library and as
// the command spell them. It imports only fault.
package option

import "github.com/ooc/ooc/internal/fault"

// The options that messages name.
var (
	Format          = fault.Option("Files.Format", "--format")
	FormatAdjacency = fault.Option(`Files.Format = "adjacency"`, "--format adjacency")
	FormatEdgeList  = fault.Option(`Files.Format = "edgelist"`, "--format edgelist")
	Header          = fault.Option(`Files.Header = "yes"`, "--header")
	NoHeader        = fault.Option(`Files.Header = "no"`, "--no-header")
	Separator       = fault.Option("Files.Separator", "--separator")
	TextIDs         = fault.Option(`Files.IDs = "text"`, "--ids text")
	NumberIDs       = fault.Option(`Files.IDs = "numbers"`, "--ids numbers")
	SourceColumn    = fault.Option("Files.SourceColumn", "--source-column")
	TargetColumn    = fault.Option("Files.TargetColumn", "--target-column")
	WeightColumn    = fault.Option("Files.WeightColumn", "--weight-column")
	IDColumn        = fault.Option("Files.IDColumn", "--id-column")
	LabelColumn     = fault.Option("Files.LabelColumn", "--label-column")
	NoWeights       = fault.Option("Files.NoWeights", "--no-weights")
	Directed        = fault.Option("Files.Directed", "--directed")
	Undirected      = fault.Option("Files.Undirected", "--undirected")
	Bipartite       = fault.Option("Files.Bipartite", "--bipartite")
	SharedIDs       = fault.Option("Files.SharedIDs", "--shared-ids")
	MaxBadRows      = fault.Option("Files.MaxBadRows", "--max-bad-rows")
	Vertices        = fault.Option("Files.Vertices", "--vertices")
	OnlyListed      = fault.Option("Files.OnlyListed", "--only-listed")
	Where           = fault.Option("Files.Where", "--where")
)
