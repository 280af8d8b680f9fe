package export

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"encoding/hex"
	"fmt"
	"io"
	"math"
	"slices"
	"strconv"
	"unicode/utf8"

	"github.com/ooc/ooc/internal/budget"
	"github.com/ooc/ooc/internal/fault"
)

// pagesBytes is the size at which the pages of all columns, which end at the same row, are written.
const pagesBytes = 512 * budget.KiB

var little = binary.LittleEndian

// A page is some rows of one column, in Parquet's PLAIN encoding.
type page struct {
	values []byte
	// levels has a 1 for each row with a value and a 0 for each null, if the column is nullable.
	levels []byte
	// count is the values that are not null.
	count int
}

// parquetWriter fills one set of pages while its file takes the other.
type parquetWriter struct {
	columns      []Column
	pages, spare []page
	column       int
	// rows and bytes are those of pages.
	rows, bytes int
	err         error

	file    *parquetFile
	writing background
}

func newParquetWriter(to io.Writer, columns []Column) *parquetWriter {
	return &parquetWriter{
		columns: columns, pages: make([]page, len(columns)), spare: make([]page, len(columns)), file: newParquetFile(to, columns),
	}
}

// next returns the page of the next cell, which is not null and takes size bytes.
func (w *parquetWriter) next(size int) *page {
	p := &w.pages[w.column]
	if w.columns[w.column].Nullable {
		p.levels = append(p.levels, 1)
	}
	p.count++
	w.column++
	w.bytes += size
	return p
}

func (w *parquetWriter) addWord(word uint64) {
	p := w.next(8)
	p.values = little.AppendUint64(p.values, word)
}

func (w *parquetWriter) addText(text []byte) {
	p := w.next(4 + len(text))
	p.values = append(little.AppendUint32(p.values, uint32(len(text))), text...)
}

func (w *parquetWriter) Int(value int64) {
	if w.columns[w.column].Kind == Text {
		var digits [20]byte
		w.addText(strconv.AppendInt(digits[:0], value, 10))
		return
	}
	w.addWord(uint64(value))
}

func (w *parquetWriter) Uint(value uint64) {
	if w.columns[w.column].Kind == Text {
		var digits [20]byte
		w.addText(strconv.AppendUint(digits[:0], value, 10))
		return
	}
	w.addWord(value)
}

func (w *parquetWriter) Float(value float64) { w.addWord(math.Float64bits(value)) }

func (w *parquetWriter) Bool(value bool) {
	p := w.next(1)
	bit := (p.count - 1) % 8
	if bit == 0 {
		p.values = append(p.values, 0)
	}
	if value {
		p.values[len(p.values)-1] |= 1 << bit
	}
}

func (w *parquetWriter) Null() {
	p := &w.pages[w.column]
	p.levels = append(p.levels, 0)
	w.column++
	w.bytes++
}

func (w *parquetWriter) Text(value []byte) {
	if w.columns[w.column].Kind == UUID {
		w.addUUID(value)
		return
	}
	if !utf8.Valid(value) { // readers would refuse the whole file
		w.err = fault.Invalid("%.40q is not UTF-8, which Parquet wants of text: write CSV, TSV or JSON Lines", string(value))
	}
	w.addText(value)
}

func (w *parquetWriter) addUUID(value []byte) {
	var room [36]byte
	digits := slices.DeleteFunc(append(room[:0], value...), func(c byte) bool { return c == '-' })
	p := w.next(uuidBytes)
	var err error
	p.values, err = hex.AppendDecode(p.values, digits)
	if err != nil || len(digits) != 2*uuidBytes {
		w.err = fmt.Errorf("%.40q is not a UUID", string(value))
	}
}

func (w *parquetWriter) EndRow() error {
	w.column = 0
	w.rows++
	if w.err == nil && w.bytes >= pagesBytes {
		w.err = w.flush()
	}
	return w.err
}

func (w *parquetWriter) flush() error {
	if err := w.writing.wait(); err != nil {
		return err
	}
	full, rows := w.pages, w.rows
	w.pages, w.spare = w.spare, full
	for i, p := range w.pages {
		w.pages[i] = page{values: p.values[:0], levels: p.levels[:0]}
	}
	w.rows, w.bytes = 0, 0
	w.writing.start(func() error { return w.file.addPages(full, rows) })
	return nil
}

func (w *parquetWriter) Close() error {
	defer w.Discard()
	if w.err == nil && w.rows > 0 {
		w.err = w.flush()
	}
	if err := cmp.Or(w.err, w.writing.wait()); err != nil {
		return err
	}
	return w.file.finish()
}

func (w *parquetWriter) Discard() {
	_ = w.writing.wait()
	w.file.close()
}

// bounds are the least and greatest values of a column in a row group, by which readers skip groups.
type bounds struct {
	least, greatest []byte
	// unknown is set for floats and bools, and once a text is too long for the footer.
	unknown bool
}

const longestBound = 128

// add widens the bounds to cover the values of a page.
func (b *bounds) add(kind Kind, values []byte) {
	compare, size := bytes.Compare, 8
	switch kind {
	case Int64:
		compare = func(x, y []byte) int { return cmp.Compare(int64(little.Uint64(x)), int64(little.Uint64(y))) }
	case Uint64:
		compare = func(x, y []byte) int { return cmp.Compare(little.Uint64(x), little.Uint64(y)) }
	case UUID:
		size = uuidBytes
	case Float64, Bool:
		b.unknown = true
	}
	least, greatest := b.least, b.greatest
	for len(values) > 0 && !b.unknown {
		if kind == Text {
			size = int(little.Uint32(values))
			values = values[4:]
		}
		value := values[:size]
		values = values[size:]
		switch {
		case greatest == nil:
			least, greatest = value, value
		case compare(value, greatest) > 0:
			greatest = value
		case compare(value, least) < 0:
			least = value
		}
	}
	b.least, b.greatest = bytes.Clone(least), bytes.Clone(greatest)
	b.unknown = b.unknown || max(len(least), len(greatest)) > longestBound
}
