package export

import (
	"bytes"
	"math"
	"strconv"
)

// csvWriter follows every cell with a separator, and EndRow takes the last one back.
type csvWriter struct {
	*output
	separator byte
}

func newCSVWriter(out *output, columns []Column, separator byte) *csvWriter {
	w := &csvWriter{out, separator}
	for _, column := range columns {
		w.Text([]byte(column.Name))
	}
	w.text = append(bytes.TrimSuffix(w.text, []byte{separator}), '\n')
	return w
}

func (w *csvWriter) Int(value int64) {
	w.text = append(strconv.AppendInt(w.text, value, 10), w.separator)
}

func (w *csvWriter) Uint(value uint64) {
	w.text = append(strconv.AppendUint(w.text, value, 10), w.separator)
}

func (w *csvWriter) Float(value float64) { w.text = append(appendFloat(w.text, value), w.separator) }

func (w *csvWriter) Bool(value bool) { w.text = append(strconv.AppendBool(w.text, value), w.separator) }

func (w *csvWriter) Null() { w.text = append(w.text, w.separator) }

func (w *csvWriter) Text(value []byte) {
	if !needsQuotes(value) {
		w.text = append(append(w.text, value...), w.separator)
		return
	}
	w.text = append(w.text, '"')
	for _, c := range value {
		if c == '"' {
			w.text = append(w.text, c)
		}
		w.text = append(w.text, c)
	}
	w.text = append(w.text, '"', w.separator)
}

func (w *csvWriter) EndRow() error {
	w.text = w.text[:len(w.text)-1]
	return w.endLine()
}

var endsField = [256]byte{'"': 1, ',': 1, ';': 1, '|': 1, '\t': 1, '\n': 1, '\r': 1}

// needsQuotes reports text that a reader would split, trim, or take for a comment or a null.
func needsQuotes(text []byte) bool {
	if len(text) == 0 {
		return false
	}
	if first := text[0]; first == '#' || first == '%' || first == ' ' || text[len(text)-1] == ' ' ||
		string(text) == `\N` || bytes.HasPrefix(text, []byte("\ufeff")) {
		return true
	}
	var found byte
	for _, c := range text {
		found |= endsField[c]
	}
	return found != 0
}

// appendFloat gives the fewest digits that read back as value, with no exponent at everyday sizes.
func appendFloat(text []byte, value float64) []byte {
	if size := math.Abs(value); size == 0 || 1e-5 <= size && size < 1e16 {
		return strconv.AppendFloat(text, value, 'f', -1, 64)
	}
	return strconv.AppendFloat(text, value, 'e', -1, 64)
}
