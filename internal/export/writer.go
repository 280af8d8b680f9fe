// Package export writes tables of typed columns as CSV, TSV, JSON Lines or Parquet.
// It knows nothing of graphs, and may import only budget and fault.
package export

import (
	"io"
	"path/filepath"
	"slices"
	"strings"

	"github.com/ooc/ooc/internal/budget"
	"github.com/ooc/ooc/internal/fault"
)

// WriterBytes bounds what a Writer holds.
const WriterBytes = 8 * budget.MiB

// A Kind is the type of a column.
type Kind uint8

// The kinds. A UUID is given to a Writer as Text, in its usual 36 characters.
const (
	Int64 Kind = iota
	Uint64
	Float64
	Bool
	Text
	UUID
)

// A Column is a name and a type.
type Column struct {
	Name     string
	Kind     Kind
	Nullable bool
}

// Distinct renames a column that has the name of an earlier one, as a program's own "id" would.
func Distinct(columns []Column) []Column {
	for i := range columns {
		for slices.ContainsFunc(columns[:i], func(c Column) bool { return c.Name == columns[i].Name }) {
			columns[i].Name += "_"
		}
	}
	return columns
}

// Cells takes a row cell by cell, each by the method of its column's kind. Int and Uint serve either
// kind of integer, if the value fits, and also a Text column, where they give the number's digits.
type Cells interface {
	Int(value int64)
	Uint(value uint64)
	Float(value float64)
	Bool(value bool)
	// Text does not keep value.
	Text(value []byte)
	Null()
}

// A Writer takes a table row by row. It compresses and writes on another goroutine, so the
// destination is in use until Close or Discard has returned.
type Writer interface {
	Cells
	// EndRow follows the last cell of each row.
	EndRow() error
	// Close completes the table. It does not close the destination.
	Close() error
	// Discard gives up a table that is not complete. After Close it does nothing.
	Discard()
}

// CheckName refuses a file name whose extension is not that of a format. "-" stands for CSV.
func CheckName(name string) error {
	_, _, err := extensions(name)
	return err
}

// NewWriter starts a table in the format that the extension of name asks for.
func NewWriter(to io.Writer, name string, columns []Column) (Writer, error) {
	format, compression, err := extensions(name)
	if err != nil {
		return nil, err
	}
	if format == ".parquet" {
		return newParquetWriter(to, columns), nil
	}
	out, err := newOutput(to, compression)
	if err != nil {
		return nil, err
	}
	switch format {
	case ".jsonl":
		return newJSONWriter(out, columns), nil
	case ".tsv":
		return newCSVWriter(out, columns, '\t'), nil
	}
	return newCSVWriter(out, columns, ','), nil
}

func extensions(name string) (format, compression string, err error) {
	if name == "-" {
		return ".csv", "", nil
	}
	lower := strings.ToLower(name)
	format = filepath.Ext(lower)
	if format == ".gz" || format == ".zst" {
		format, compression = filepath.Ext(strings.TrimSuffix(lower, format)), format
	}
	if format == ".csv" || format == ".tsv" || format == ".jsonl" || format == ".parquet" && compression == "" {
		return format, compression, nil
	}
	return "", "", fault.Invalid("%s: an output's name must end in .csv, .tsv or .jsonl (each also with .gz or .zst), or in .parquet", name)
}
