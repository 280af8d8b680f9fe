package input

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/ooc/ooc/internal/edgeio"
	"github.com/ooc/ooc/internal/fault"
)

// A Format names a kind of graph file.
type Format string

// The formats. The empty Format is told from each file's content and name.
const (
	EdgeList     Format = "edgelist"
	CSV          Format = "csv"
	Parquet      Format = "parquet"
	Adjacency    Format = "adjacency"
	MatrixMarket Format = "mtx"
	DIMACS       Format = "dimacs"
	METIS        Format = "metis"
)

// Header says whether the first row of a file names its columns.
type Header string

// The choices of Header.
const (
	HeaderAuto Header = ""
	HeaderYes  Header = "yes"
	HeaderNo   Header = "no"
)

// Options say how to read an input. The zero value detects all that can be detected.
// A column is given by its name, or by its number from 1.
type Options struct {
	Format       Format `json:"format,omitempty"`
	Header       Header `json:"header,omitempty"`
	Undirected   bool   `json:"undirected,omitempty"`
	NoWeights    bool   `json:"no_weights,omitempty"`
	SourceColumn string `json:"source_column,omitempty"`
	TargetColumn string `json:"target_column,omitempty"`
	WeightColumn string `json:"weight_column,omitempty"`
	// Bipartite keeps sources and targets apart, with the prefixes "source:" and "target:".
	Bipartite  bool  `json:"bipartite,omitempty"`
	MaxBadRows int64 `json:"max_bad_rows,omitempty"`
	// Vertices are inputs that list vertices, with or without edges.
	Vertices    []string `json:"vertices,omitempty"`
	IDColumn    string   `json:"id_column,omitempty"`
	LabelColumn string   `json:"label_column,omitempty"`
}

func (o Options) check() error {
	switch {
	case !slices.Contains([]Format{"", EdgeList, CSV, Parquet, Adjacency, MatrixMarket, DIMACS, METIS}, o.Format):
		return fault.Invalid("unknown format %q: choose edgelist, csv, parquet, adjacency, mtx, dimacs or metis", o.Format)
	case !slices.Contains([]Header{HeaderAuto, HeaderYes, HeaderNo}, o.Header):
		return fault.Invalid("unknown choice of header %q", o.Header)
	case o.NoWeights && o.WeightColumn != "":
		return fault.Invalid("--weight-column does not go with --no-weights")
	case o.MaxBadRows < 0:
		return fault.Invalid("--max-bad-rows cannot be negative")
	case len(o.Vertices) == 0 && o.IDColumn+o.LabelColumn != "":
		return fault.Invalid("--id-column and --label-column choose among the columns of --vertices, which is missing")
	}
	return nil
}

// A Description says how an input is read. A column is described by its name, or as "column 2".
type Description struct {
	Format Format `json:"format"`
	// Files counts the files of edges.
	Files  int  `json:"files"`
	Header bool `json:"header"`
	// Separator is "comma", "semicolon", "tab", "bar" or "spaces", for edge lists and CSV.
	Separator    string        `json:"separator,omitempty"`
	SourceColumn string        `json:"source_column,omitempty"`
	TargetColumn string        `json:"target_column,omitempty"`
	WeightColumn string        `json:"weight_column,omitempty"`
	IDColumn     string        `json:"id_column,omitempty"`
	LabelColumn  string        `json:"label_column,omitempty"`
	Bipartite    bool          `json:"bipartite,omitempty"`
	IDType       edgeio.IDType `json:"id_type,omitempty"`
}

// String is the description in one line, safe to show on a terminal.
func (d Description) String() string {
	text := string(d.Format)
	if d.Files > 1 {
		text += fmt.Sprintf(" in %d files", d.Files)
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
		{", vertices in ", d.IDColumn}, {", labels in ", d.LabelColumn},
	} {
		if column := role[1]; unnamedColumn.MatchString(column) {
			text += role[0] + column
		} else if column != "" {
			text += role[0] + strconv.Quote(column)
		}
	}
	return strings.TrimPrefix(text, ", ")
}
