package export

import (
	"math"
	"strconv"
	"unicode/utf8"
)

type jsonWriter struct {
	*output
	columns []Column
	keys    [][]byte // what precedes each column's value
	column  int
}

func newJSONWriter(out *output, columns []Column) *jsonWriter {
	w := &jsonWriter{output: out, columns: columns}
	before := byte('{')
	for _, column := range columns {
		w.keys = append(w.keys, append(AppendJSONString([]byte{before}, []byte(column.Name)), ':'))
		before = ','
	}
	return w
}

// key starts the next cell and returns the text so far.
func (w *jsonWriter) key() []byte {
	w.column++
	return append(w.text, w.keys[w.column-1]...)
}

func (w *jsonWriter) Int(value int64) {
	if w.columns[w.column].Kind == Text {
		w.text = append(strconv.AppendInt(append(w.key(), '"'), value, 10), '"')
		return
	}
	w.text = strconv.AppendInt(w.key(), value, 10)
}

func (w *jsonWriter) Uint(value uint64) {
	if w.columns[w.column].Kind == Text {
		w.text = append(strconv.AppendUint(append(w.key(), '"'), value, 10), '"')
		return
	}
	w.text = strconv.AppendUint(w.key(), value, 10)
}

func (w *jsonWriter) Float(value float64) {
	if math.IsInf(value, 0) || math.IsNaN(value) { // JSON cannot spell these
		w.Null()
		return
	}
	w.text = appendFloat(w.key(), value)
}

func (w *jsonWriter) Bool(value bool) { w.text = strconv.AppendBool(w.key(), value) }

func (w *jsonWriter) Text(value []byte) { w.text = AppendJSONString(w.key(), value) }

func (w *jsonWriter) Null() { w.text = append(w.key(), "null"...) }

func (w *jsonWriter) EndRow() error {
	w.text = append(w.text, '}')
	w.column = 0
	return w.endLine()
}

// AppendJSONString quotes value. A byte that is not UTF-8 becomes the lone surrogate U+DC00 plus the
// byte, so that distinct ids stay distinct and can be turned back.
func AppendJSONString(text, value []byte) []byte {
	const digits = "0123456789abcdef"
	text = append(text, '"')
	for len(value) > 0 {
		c := value[0]
		r, size := utf8.DecodeRune(value)
		switch {
		case c == '"' || c == '\\':
			text = append(text, '\\', c)
		case c < ' ' || c == 0x7f:
			text = append(text, '\\', 'u', '0', '0', digits[c>>4], digits[c&15])
		case r == utf8.RuneError && size == 1:
			text = append(text, '\\', 'u', 'd', 'c', digits[c>>4], digits[c&15])
		default:
			text = append(text, value[:size]...)
		}
		value = value[size:]
	}
	return append(text, '"')
}
