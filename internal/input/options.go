package input

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"github.com/ooc/ooc/internal/fault"
	"github.com/ooc/ooc/internal/input/columns"
	"github.com/ooc/ooc/internal/input/delimited"
	"github.com/ooc/ooc/internal/input/option"
	"github.com/ooc/ooc/internal/input/record"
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
	JSONLines    Format = "jsonl"
	SIF          Format = "sif"
)

// Formats lists them all.
var Formats = []Format{EdgeList, CSV, Parquet, JSONLines, Adjacency, SIF, MatrixMarket, DIMACS, METIS}

// Header says whether the first row of a file names its columns.
type Header string

// The choices of Header.
const (
	HeaderAuto Header = ""
	HeaderYes  Header = "yes"
	HeaderNo   Header = "no"
)

// IDSpelling settles ids such as 2.0, 1e+05 and NA, which are refused beside plain integers unless it does.
type IDSpelling string

// The choices of IDSpelling.
const (
	IDsAuto IDSpelling = ""
	// IDsText takes every id as it stands.
	IDsText IDSpelling = "text"
	// IDsNumbers reads 2.0 as 2, and NA as a missing id, which makes a bad row.
	IDsNumbers IDSpelling = "numbers"
)

// Options say how to read an input. The zero value detects all that can be detected.
// A column is given by its name, or by its number from 1. An id may be of several, as in "a,b".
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
	// OnlyListed drops the edges that have an end which Vertices do not list.
	OnlyListed bool `json:"only_listed,omitempty"`

	// Separator is any text between fields, such as "::". It may have escapes, such as `\x01`.
	Separator string     `json:"separator,omitempty"`
	IDs       IDSpelling `json:"ids,omitempty"`
	// Directed makes each row one edge in one direction, whatever the file declares.
	Directed bool `json:"directed,omitempty"`
	// SharedIDs makes an id the same vertex at either end and in any data set, whatever the file declares.
	SharedIDs bool `json:"shared_ids,omitempty"`
	// Where keeps the rows for which an expression in expr-lang's syntax is true, such as `amount > 5`.
	Where string `json:"where,omitempty"`
}

func (o Options) check() error {
	switch {
	case o.Format != "" && !slices.Contains(Formats, o.Format):
		return fault.Invalid("unknown format %q: choose among %v", o.Format, Formats)
	case !slices.Contains([]Header{HeaderAuto, HeaderYes, HeaderNo}, o.Header):
		return fault.Invalid("unknown choice of header %q", o.Header)
	case !slices.Contains([]IDSpelling{IDsAuto, IDsText, IDsNumbers}, o.IDs):
		return fault.Invalid("unknown choice of ids %q: choose text or numbers", o.IDs)
	case o.NoWeights && o.WeightColumn != "":
		return fault.Invalid("%s does not go with %s", option.WeightColumn, option.NoWeights)
	case o.Directed && o.Undirected:
		return fault.Invalid("%s does not go with %s", option.Directed, option.Undirected)
	case o.Bipartite && o.SharedIDs:
		return fault.Invalid("%s does not go with %s", option.Bipartite, option.SharedIDs)
	case o.MaxBadRows < 0:
		return fault.Invalid("%s cannot be negative", option.MaxBadRows)
	case len(o.Vertices) == 0 && o.IDColumn+o.LabelColumn != "":
		return fault.Invalid("%s and %s choose among the columns of %s, which is missing", option.IDColumn, option.LabelColumn, option.Vertices)
	case len(o.Vertices) == 0 && o.OnlyListed:
		return fault.Invalid("%s needs %s", option.OnlyListed, option.Vertices)
	case strings.ContainsAny(o.separator(), "\"\r\n\x00"):
		return fault.Invalid("%s cannot have a quote, a line end or a zero byte", option.Separator)
	}
	return nil
}

var separatorNames = map[string]string{",": "comma", ";": "semicolon", "\t": "tab", "|": "bar", delimited.Spaces: "spaces"}

// separator returns the text that Separator stands for. Spaces around it are padding.
func (o Options) separator() string {
	for text, name := range separatorNames {
		if o.Separator == name {
			return text
		}
	}
	text := o.Separator
	if unescaped, err := strconv.Unquote(`"` + text + `"`); err == nil {
		text = unescaped
	}
	if text == "" {
		return ""
	}
	return cmp.Or(strings.Trim(text, " "), delimited.Spaces)
}

// namedColumns returns the columns that some options give by name.
func namedColumns(given ...string) (names []string) {
	for _, value := range given {
		names = append(append(names, value), columns.SplitKey(value)...)
	}
	isNumbers := func(name string) bool { return strings.Trim(name, "0123456789, ") == "" }
	return slices.DeleteFunc(names, isNumbers)
}

// numberedColumn returns the column that an option gives by its number, or record.None.
func numberedColumn(given string) int {
	if place, err := strconv.Atoi(given); err == nil && place > 0 {
		return place - 1
	}
	return record.None
}
