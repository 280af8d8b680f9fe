package input

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"

	"github.com/ooc/ooc/internal/edgeio"
	"github.com/ooc/ooc/internal/input/columns"
)

// A Description says how an input is read. A column is described by its name, or as "column 2".
type Description struct {
	Format Format `json:"format"`
	// Files counts the files of edges.
	Files  int  `json:"files"`
	Header bool `json:"header"`
	// Separator is "comma", "semicolon", "tab", "bar", "spaces" or any other in quotes, for edge lists and CSV.
	Separator    string        `json:"separator,omitempty"`
	SourceColumn string        `json:"source_column,omitempty"`
	TargetColumn string        `json:"target_column,omitempty"`
	WeightColumn string        `json:"weight_column,omitempty"`
	IDColumn     string        `json:"id_column,omitempty"`
	LabelColumn  string        `json:"label_column,omitempty"`
	Bipartite    bool          `json:"bipartite,omitempty"`
	IDType       edgeio.IDType `json:"id_type,omitempty"`
	// Member is the file that is read from the first archive.
	Member string `json:"member,omitempty"`
	// Undirected says that a comment or a column declares the edges so.
	Undirected bool `json:"declared_undirected,omitempty"`
	// BackwardColumn has the cost of each row's way back, which is an edge too.
	BackwardColumn string `json:"backward_column,omitempty"`
	// Notes do not bear on the graph, so a store's fingerprint leaves them out.
	Notes Notes `json:"notes,omitzero"`
}

// Notes say where an input was read one way, but may have been meant another.
type Notes struct {
	columns.Notes
	// SkippedFiles counts what directories and globs left out for starting with an underscore.
	SkippedFiles int `json:"skipped_files,omitempty"`
}

// String is the description in one line, safe to show on a terminal.
func (d Description) String() string {
	text := string(d.Format)
	if d.Files > 1 {
		text += fmt.Sprintf(" in %d files", d.Files)
	}
	if d.Member != "" {
		text += " from " + strconv.Quote(d.Member)
	}
	if d.Separator != "" {
		header := "no header"
		if d.Header {
			header = "header"
		}
		text += fmt.Sprintf(" (%s, %s)", d.Separator, header)
	}
	if d.Bipartite {
		text += ", bipartite"
	}
	if d.Undirected {
		text += ", undirected by its own word"
	}
	if roles := d.roles(); roles != "" {
		text += ", with " + roles
	}
	return text
}

var unnamedColumn = regexp.MustCompile(`^column \d+$`)

func (d Description) roles() string {
	var text string
	for _, role := range [][2]string{
		{"edges from ", d.SourceColumn}, {" to ", d.TargetColumn}, {", weights in ", d.WeightColumn},
		{", the way back in ", d.BackwardColumn}, {", vertices in ", d.IDColumn}, {", labels in ", d.LabelColumn},
	} {
		if column := role[1]; unnamedColumn.MatchString(column) {
			text += role[0] + column
		} else if column != "" {
			text += role[0] + strconv.Quote(column)
		}
	}
	return strings.TrimPrefix(text, ", ")
}
