// Package jsonl reads JSON Lines: an object, or an array, in each line. It may import record and what lies
// below it.
package jsonl

import (
	"bytes"
	"encoding/json"
	"errors"
	"slices"
	"strconv"

	"github.com/parquet-go/jsonlite"

	"github.com/ooc/ooc/internal/edgeio"
	"github.com/ooc/ooc/internal/input/record"
)

var (
	errNotJSON   = errors.New("the line is not a JSON object or array")
	errSurrogate = errors.New(`a string has half of a surrogate pair, such as \udc80, which is no character`)
)

// Is reports whether the first line of a file is an object or an array, with some plain value in it.
func Is(head []byte) bool {
	line, _, _ := bytes.Cut(bytes.TrimSpace(head), []byte{'\n'})
	values := 0
	return new(walker).walk(line, func(_, _ []byte) { values++ }) == nil && values > 0
}

// Sample returns the columns and the rows of the first lines. names are 1, 2 and so on for arrays.
func Sample(head []byte) (names []string, rows [][]string) {
	const mostRows, mostColumns = 256, 4096
	var w walker
	columns := map[string]int{}
	for line := range bytes.Lines(head) {
		row := make([]string, len(names))
		err := w.walk(line, func(name, value []byte) {
			if column, known := columns[string(name)]; known {
				row[column] = string(value)
			} else if len(names) < mostColumns {
				columns[string(name)] = len(names)
				names = append(names, string(name))
				row = append(row, string(value))
			}
		})
		if err == nil {
			rows = append(rows, row)
		}
		if len(rows) == mostRows {
			break
		}
	}
	return names, rows
}

// A Parser is the stream.Rows of one file.
type Parser struct {
	file    record.File
	columns map[string]int
}

// NewParser returns a Parser of a file whose columns have the given names.
func NewParser(file record.File, names []string) *Parser {
	p := &Parser{file, map[string]int{}}
	for _, column := range file.Columns() {
		p.columns[names[column]] = column
	}
	return p
}

// WholeRows implements stream.Rows.
func (p *Parser) WholeRows(text []byte) int { return bytes.LastIndexByte(text, '\n') + 1 }

// Parse implements edgeio.Parser.
func (p *Parser) Parse(text []byte, lineNumber int64, batch *edgeio.Batch) error {
	var w walker
	builder := record.Builder{File: p.file}
	fields := make([][]byte, p.file.Width)
	keep := func(name, value []byte) {
		if column, wanted := p.columns[string(name)]; wanted {
			fields[column] = append(fields[column][:0], value...)
		}
	}
	for line := range bytes.Lines(text) {
		if len(bytes.TrimSpace(line)) > 0 {
			for i := range fields {
				fields[i] = fields[i][:0]
			}
			err := w.walk(line, keep)
			if err == nil {
				err = checkCharacters(line, fields)
			}
			if err == nil {
				err = builder.Add(fields, batch)
			}
			if err := batch.Settle(p.file.Name, lineNumber, err); err != nil {
				return err
			}
		}
		lineNumber++
	}
	return nil
}

// checkCharacters refuses escapes that became the replacement character, which could make two ids one.
func checkCharacters(line []byte, fields [][]byte) error {
	hasEscape := bytes.Contains(line, []byte(`\ud`)) || bytes.Contains(line, []byte(`\uD`))
	if hasEscape && slices.ContainsFunc(fields, func(field []byte) bool { return bytes.Contains(field, []byte("\ufffd")) }) {
		return errSurrogate
	}
	return nil
}

// A walker visits the plain values of a line. A null is empty, and arrays inside a line are passed over.
type walker struct {
	tokens      jsonlite.Tokenizer
	name, value []byte
	visit       func(name, value []byte)
}

func (w *walker) walk(line []byte, visit func(name, value []byte)) error {
	line = bytes.TrimSpace(line)
	if len(line) == 0 || line[0] != '{' && line[0] != '[' || !json.Valid(line) {
		return errNotJSON
	}
	w.tokens = *jsonlite.Tokenize(string(line))
	w.visit = visit
	w.name = w.name[:0]
	if w.next() == "{" {
		w.object()
		return nil
	}
	place := int64(0)
	for token := w.next(); token != "]"; token = w.next() {
		place++
		w.name = strconv.AppendInt(w.name[:0], place, 10)
		if token == "{" {
			w.skip()
		} else {
			w.take(token)
		}
	}
	return nil
}

// next passes over commas and colons, which valid JSON has only where they belong.
func (w *walker) next() string {
	for {
		if token, _ := w.tokens.Next(); token != "," && token != ":" {
			return token
		}
	}
}

func (w *walker) object() {
	prefix := len(w.name)
	for key := w.next(); key != "}"; key = w.next() {
		w.name = appendString(w.name[:prefix], key)
		w.take(w.next())
	}
}

// take reads the value that starts with a token.
func (w *walker) take(token string) {
	switch token[0] {
	case '{':
		w.name = append(w.name, '.')
		w.object()
	case '[':
		w.skip()
	case 'n':
		w.visit(w.name, nil)
	case '"':
		w.value = appendString(w.value[:0], token)
		w.visit(w.name, w.value)
	default:
		w.value = append(w.value[:0], token...)
		w.visit(w.name, w.value)
	}
}

// appendString gives the replacement character for a string that cannot be decoded.
func appendString(text []byte, quoted string) []byte {
	unquoted, err := jsonlite.AppendUnquote(text, quoted)
	if err != nil {
		return append(text, "\ufffd"...)
	}
	return unquoted
}

// skip passes over the rest of an array or an object.
func (w *walker) skip() {
	for depth := 1; depth > 0; {
		switch w.next() {
		case "[", "{":
			depth++
		case "]", "}":
			depth--
		}
	}
}
