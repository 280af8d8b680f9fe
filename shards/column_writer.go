package shards

import (
	"github.com/ooc/ooc/cache"
	"github.com/ooc/ooc/internal/packing"
	"github.com/ooc/ooc/internal/raw"
	"github.com/ooc/ooc/storage"
)

// Decoded, a page of numbers fills a frame of the cache.
const (
	wordsPerPage  = cache.PageBytes / 4
	floatsPerPage = cache.PageBytes / 8
)

// sink appends values to tables, and keeps the first failure for the end.
type sink struct {
	tables *storage.Writer
	buffer []byte
	err    error
}

// put appends value, which is built on s.buffer[:0], and its Ref to refs.
func (s *sink) put(refs *[]storage.Ref, value []byte) {
	s.buffer = value
	if s.err == nil {
		var ref storage.Ref
		ref, s.err = s.tables.Append(value)
		*refs = append(*refs, ref)
	}
}

// Err returns the first failure so far.
func (s *sink) Err() error { return s.err }

// A NumberWriter writes a column of integer ids (modulo 2^64), positions or ranks.
// A page is a count and that many packed integers.
type NumberWriter[T packing.Integer] struct {
	sink
	values []T
	pages  Pages
}

// NewNumberWriter returns a NumberWriter. Writers on one goroutine may share tables.
func NewNumberWriter[T packing.Integer](tables *storage.Writer) *NumberWriter[T] {
	return &NumberWriter[T]{sink: sink{tables: tables}, values: make([]T, 0, cache.PageBytes/raw.Size[T]())}
}

// Add appends a value.
func (w *NumberWriter[T]) Add(value T) {
	w.values = append(w.values, value)
	if len(w.values) == cap(w.values) {
		w.flush()
	}
}

func (w *NumberWriter[T]) flush() {
	if len(w.values) > 0 {
		w.put(&w.pages.Refs, packing.AppendIntegers(little.AppendUint32(w.buffer[:0], uint32(len(w.values))), w.values))
		w.values = w.values[:0]
	}
}

// Finish ends the column.
func (w *NumberWriter[T]) Finish() (Pages, error) {
	w.flush()
	return w.pages, w.err
}

// A TextWriter writes a column of text ids or labels, none longer than half a page.
// A page is the first entry's index, then 16-bit offsets that bound each entry, then the bytes.
type TextWriter struct {
	sink
	next  uint32
	ends  []uint16
	bytes []byte
	pages Pages
}

// NewTextWriter returns a TextWriter.
func NewTextWriter(tables *storage.Writer) *TextWriter {
	return &TextWriter{sink: sink{tables: tables}}
}

// Add appends a copy of text.
func (w *TextWriter) Add(text []byte) {
	if 4+2*(len(w.ends)+2)+len(w.bytes)+len(text) > cache.PageBytes {
		w.flush()
	}
	w.bytes = append(w.bytes, text...)
	w.ends = append(w.ends, uint16(len(w.bytes)))
	w.next++
}

func (w *TextWriter) flush() {
	if len(w.ends) == 0 {
		return
	}
	start := uint16(4 + 2*(len(w.ends)+1))
	page := little.AppendUint16(little.AppendUint32(w.buffer[:0], w.next-uint32(len(w.ends))), start)
	for _, end := range w.ends {
		page = little.AppendUint16(page, start+end)
	}
	w.put(&w.pages.Refs, append(page, w.bytes...))
	w.pages.Last = append(w.pages.Last, w.next-1)
	w.ends, w.bytes = w.ends[:0], w.bytes[:0]
}

// Finish ends the column.
func (w *TextWriter) Finish() (Pages, error) {
	w.flush()
	return w.pages, w.err
}
