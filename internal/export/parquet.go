package export

import (
	"encoding/hex"
	"fmt"
	"io"
	"slices"
	"strconv"
	"unicode/utf8"

	"github.com/parquet-go/parquet-go"

	"github.com/ooc/ooc/internal/budget"
	"github.com/ooc/ooc/internal/fault"
)

const (
	// The library holds a whole row group until it is flushed.
	groupBytes = 3 * budget.MiB
	pageBytes  = 128 * budget.KiB
	// Rows are handed over when their cells come to stageBytes.
	stageBytes = 32 * budget.KiB
)

type parquetWriter struct {
	file    *parquet.GenericWriter[any]
	columns []Column
	column  int
	// cells has the staged values of each column. Those that are text point into text.
	cells           [][]parquet.Value
	text            []byte
	staged, inGroup int
	err             error
}

// orderedGroup keeps its fields in the order given, where a parquet.Group sorts them.
type orderedGroup struct {
	parquet.Group
	fields []parquet.Field
}

func (g orderedGroup) Fields() []parquet.Field { return g.fields }

func newParquetWriter(to io.Writer, columns []Column) *parquetWriter {
	root := orderedGroup{Group: parquet.Group{}}
	for _, column := range columns {
		root.Group[column.Name] = nodeOf(column)
		root.fields = slices.Concat(root.fields, parquet.Group{column.Name: nodeOf(column)}.Fields())
	}
	file := parquet.NewGenericWriter[any](to, parquet.NewSchema("result", root), parquet.Compression(&parquet.Snappy),
		parquet.PageBufferSize(pageBytes), parquet.DataPageVersion(1), parquet.DefaultEncodingFor(parquet.ByteArray, &parquet.Plain))
	return &parquetWriter{file: file, columns: columns, cells: make([][]parquet.Value, len(columns))}
}

func nodeOf(column Column) parquet.Node {
	node := [...]parquet.Node{
		Int64: parquet.Int(64), Uint64: parquet.Uint(64), Float64: parquet.Leaf(parquet.DoubleType),
		Bool: parquet.Leaf(parquet.BooleanType), Text: parquet.String(), UUID: parquet.UUID(),
	}[column.Kind]
	if column.Nullable {
		return parquet.Optional(node)
	}
	return node
}

func (w *parquetWriter) add(value parquet.Value) {
	definition := 0
	if w.columns[w.column].Nullable && !value.IsNull() {
		definition = 1
	}
	w.cells[w.column] = append(w.cells[w.column], value.Level(0, definition, w.column))
	w.column++
	w.staged += 8
}

func (w *parquetWriter) Int(value int64) {
	if w.columns[w.column].Kind == Text {
		w.addText(strconv.AppendInt(w.text, value, 10))
		return
	}
	w.add(parquet.Int64Value(value))
}

func (w *parquetWriter) Uint(value uint64) {
	if w.columns[w.column].Kind == Text {
		w.addText(strconv.AppendUint(w.text, value, 10))
		return
	}
	w.add(parquet.Int64Value(int64(value)))
}

func (w *parquetWriter) Float(value float64) { w.add(parquet.DoubleValue(value)) }

func (w *parquetWriter) Bool(value bool) { w.add(parquet.BooleanValue(value)) }

func (w *parquetWriter) Null() { w.add(parquet.NullValue()) }

func (w *parquetWriter) Text(value []byte) {
	if w.columns[w.column].Kind == UUID {
		w.addUUID(value)
		return
	}
	if !utf8.Valid(value) { // readers would refuse the whole file
		w.err = fault.Invalid("%.40q is not UTF-8, which Parquet wants of text: write CSV, TSV or JSON Lines", string(value))
	}
	w.addText(append(w.text, value...))
}

// addText takes w.text with a value appended.
func (w *parquetWriter) addText(longer []byte) {
	w.add(parquet.ByteArrayValue(longer[len(w.text):]))
	w.text = longer
}

func (w *parquetWriter) addUUID(value []byte) {
	var room [36]byte
	digits := slices.DeleteFunc(append(room[:0], value...), func(c byte) bool { return c == '-' })
	longer, err := hex.AppendDecode(w.text, digits)
	if err != nil || len(digits) != 32 {
		w.err = fmt.Errorf("%.40q is not a UUID", string(value))
	}
	w.add(parquet.FixedLenByteArrayValue(longer[len(w.text):]))
	w.text = longer
}

func (w *parquetWriter) EndRow() error {
	if w.column = 0; w.err == nil && w.staged+len(w.text) >= stageBytes {
		w.err = w.handOver()
	}
	return w.err
}

func (w *parquetWriter) handOver() error {
	for i, column := range w.file.ColumnWriters() {
		if _, err := column.WriteRowValues(w.cells[i]); err != nil {
			return err
		}
		w.cells[i] = w.cells[i][:0]
	}
	w.inGroup += w.staged + len(w.text)
	w.staged, w.text = 0, w.text[:0]
	if w.inGroup < groupBytes {
		return nil
	}
	w.inGroup = 0
	return w.file.Flush()
}

func (w *parquetWriter) Close() error {
	if w.err == nil {
		w.err = w.handOver()
	}
	if w.err != nil {
		return w.err
	}
	return w.file.Close()
}
