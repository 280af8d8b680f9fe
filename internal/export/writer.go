// Package export writes tables of typed columns as CSV, TSV, JSON Lines or Parquet.
package export

import (
	"io"
	"path/filepath"
	"strings"

	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zstd"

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

// A Writer takes a table cell by cell, each by the method of its column's kind.
// Int and Uint also serve a Text column, where they give the number's digits.
type Writer interface {
	Int(value int64)
	Uint(value uint64)
	Float(value float64)
	Bool(value bool)
	// Text does not keep value.
	Text(value []byte)
	Null()
	// EndRow follows the last cell of each row.
	EndRow() error
	// Close completes the table. It does not close the destination.
	Close() error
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
	if format = filepath.Ext(lower); format == ".gz" || format == ".zst" {
		format, compression = filepath.Ext(strings.TrimSuffix(lower, format)), format
	}
	if format == ".csv" || format == ".tsv" || format == ".jsonl" || format == ".parquet" && compression == "" {
		return format, compression, nil
	}
	return "", "", fault.Invalid("%s: an output's name must end in .csv, .tsv or .jsonl (each also with .gz or .zst), or in .parquet", name)
}

const flushBytes = 128 * budget.KiB

// output gathers rows of text and passes them on in large writes.
type output struct {
	text       []byte
	to         io.Writer
	compressor io.WriteCloser
}

func newOutput(to io.Writer, compression string) (out output, err error) {
	out = output{text: make([]byte, 0, 2*flushBytes), to: to}
	switch compression {
	case ".gz":
		out.compressor = gzip.NewWriter(to)
	case ".zst":
		out.compressor, err = zstd.NewWriter(to, zstd.WithEncoderConcurrency(1), zstd.WithWindowSize(budget.MiB))
	default:
		return out, nil
	}
	out.to = out.compressor
	return out, err
}

func (o *output) endLine() error {
	o.text = append(o.text, '\n')
	if len(o.text) < flushBytes {
		return nil
	}
	return o.flush()
}

func (o *output) flush() error {
	_, err := o.to.Write(o.text)
	o.text = o.text[:0]
	return err
}

func (o *output) Close() error {
	if err := o.flush(); err != nil || o.compressor == nil {
		return err
	}
	return o.compressor.Close()
}
