package delimited

import (
	"bytes"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/ooc/ooc/internal/edgeio"
	"github.com/ooc/ooc/internal/input/option"
	"github.com/ooc/ooc/internal/input/record"
)

// A Layout says what the rows of a file look like.
type Layout struct {
	Dialect
	// A row has from Least to Most fields, and empty ones beyond.
	Least, Most int
	// Header, if it comes again, is passed over when some column is Numeric, as no edge then looks like it.
	Header  []string
	Numeric bool
	// Attribute, if set, is the key whose value stands for the third field, which is like {'weight': 3}.
	Attribute string
	// Entries is set if the file declares its size.
	Entries *Entries
}

// Entries is what a file that declares its size allows in a row. Its vertices count from 1.
type Entries struct {
	Rows, Columns int64
	// Tag is the letter that starts the entries of a DIMACS file.
	Tag byte
}

// A Parser is the stream.Rows of one file.
type Parser struct {
	*Layout
	record.File
}

// Parse implements edgeio.Parser.
func (p *Parser) Parse(text []byte, line int64, batch *edgeio.Batch) error {
	row := Row{Fields: make([][]byte, 0, p.Width)}
	builder := record.Builder{File: p.File}
	cutOff := !bytes.HasSuffix(text, []byte{'\n'})
	plain := p.isPlain()
	for len(text) > 0 {
		if plain && !batch.IsText() {
			before := batch.Edges
			text = p.parsePlain(text, batch)
			line += int64(batch.Edges - before)
		}
		hashed := len(text) > 0 && text[0] == '#'
		var err error
		text, err = p.Split(text, &row)
		if err == nil && !row.IsEmpty() {
			batch.Revised = batch.Revised || hashed
			err = p.addRow(&row, cutOff && len(text) == 0, &builder, batch)
		}
		if err := batch.Settle(p.Name, line, err); err != nil {
			return err
		}
		line += 1 + row.Breaks
	}
	return nil
}

func (p *Parser) addRow(r *Row, cutOff bool, builder *record.Builder, batch *edgeio.Batch) error {
	if p.Entries != nil && p.Entries.IsRemark(r.Fields[0]) {
		return nil
	}
	if err := p.checkWidth(r, cutOff); err != nil {
		return err
	}
	if p.Header != nil && slices.EqualFunc(r.Fields, p.Header, func(a []byte, b string) bool { return len(a) == len(b) && strings.EqualFold(string(a), b) }) {
		if p.Numeric || p.Target == nil {
			batch.Revised = batch.Revised || !slices.EqualFunc(r.Fields, p.Header, func(a []byte, b string) bool { return string(a) == b })
			return nil
		}
		return edgeio.Advise(errors.New("the row repeats the header"), "give the files that were joined one by one, or use %s", option.NoHeader)
	}
	if p.Entries != nil {
		if err := p.Entries.check(r.Fields[0], r.Fields[p.Source[0]], r.Fields[p.Target[0]]); err != nil {
			return err
		}
	}
	if p.Attribute != "" && len(r.Fields) > 2 {
		r.Fields[2] = Attribute(r.Fields[2], p.Attribute)
	}
	return builder.Add(r.Fields, batch)
}

func (p *Parser) checkWidth(r *Row, cutOff bool) error {
	count := len(r.Fields)
	switch {
	case count > p.Most && r.filled() > p.Most:
		cause := fmt.Errorf("the row has %d fields, not %d", r.filled(), p.Width)
		if p.Separator == Spaces && p.Entries == nil && p.Target != nil && p.Header == nil {
			return edgeio.Advise(cause, "if each line is a vertex and its neighbours, use %s", option.FormatAdjacency)
		}
		return cause
	case count < p.Width && cutOff && p.Least < p.Width && p.Separator != Spaces:
		return fmt.Errorf("the last row has %d of %d fields and no line end: the file looks cut off", count, p.Width)
	case count < p.Least && count == p.Weight && p.Entries == nil:
		return edgeio.Advise(errors.New("the row has no weight, though others do"), "%s ignores them all", option.NoWeights)
	case count < p.Least:
		return fmt.Errorf("the row has only %d of %d fields", count, p.Width)
	}
	return nil
}

// Attribute returns the value of a key in one of networkx's dictionaries, such as {'weight': 3}, or nothing.
func Attribute(dictionary []byte, key string) []byte {
	_, value, found := bytes.Cut(dictionary, []byte("'"+key+"':"))
	if !found {
		_, value, _ = bytes.Cut(dictionary, []byte(`"`+key+`":`))
	}
	if end := bytes.IndexAny(value, ",})"); end >= 0 {
		value = value[:end]
	}
	return bytes.Trim(value[bytes.IndexByte(value, '(')+1:], ` '"`) // NumPy prints np.float64(0.5)
}

// IsRemark reports a DIMACS line that is no entry: a comment, or a note on a vertex.
func (e *Entries) IsRemark(line []byte) bool {
	return e.Tag != 0 && len(line) > 0 && (line[0] == 'c' || line[0] == 'n')
}

func (e *Entries) check(first, source, target []byte) error {
	if e.Tag != 0 && (len(first) != 1 || first[0] != e.Tag) {
		return fmt.Errorf("the line starts with %s, not %c", edgeio.Quote(string(first)), e.Tag)
	}
	if _, err := VertexNumber(source, e.Rows); err != nil {
		return err
	}
	_, err := VertexNumber(target, e.Columns)
	return err
}

// VertexNumber reads a number from 1 to count.
func VertexNumber(text []byte, count int64) (uint64, error) {
	vertex, _, ok := edgeio.ParseInteger(text)
	if !ok || vertex < 1 || vertex > uint64(count) {
		return 0, fmt.Errorf("the vertex %s is not a number from 1 to %d", edgeio.Quote(string(text)), count)
	}
	return vertex, nil
}
