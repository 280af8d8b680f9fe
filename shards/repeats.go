package shards

import (
	"encoding/binary"
	"math"

	"github.com/ooc/ooc/internal/fault"
	"github.com/ooc/ooc/storage"
)

// A Repeat is what an edge that was given more than once has beside its Weight. No run reads it.
// It lets an update and a compaction give the bits that one ingest of all the rows would.
// A graph of format 1 has none.
type Repeat struct {
	// Edge is the edge's place in the lists of its Half or, from List.Repeats, in the piece.
	Edge int64
	// Extra counts the rows after the first.
	Extra uint64
	// Rest is the exact sum of the weights, less their rounded Sum.
	Rest float64
}

// A page of repeats has, for each, a varint: its Edge less that of the one before in the Half, and
// below that two flags that say which of its other fields follow.
const (
	hasExtra = 1 << iota // else Extra is 1
	hasRest
	repeatFlagBits  = 2
	repeatPageBytes = 32 << 10
)

// A RepeatWriter writes the repeats of one Half after another.
type RepeatWriter struct {
	sink
	page     []byte
	previous int64
	refs     []storage.Ref
}

// NewRepeatWriter returns a RepeatWriter.
func NewRepeatWriter(tables *storage.Writer) *RepeatWriter {
	return &RepeatWriter{sink: sink{tables: tables}}
}

// Add appends a repeat, in order of Edge.
func (w *RepeatWriter) Add(repeat Repeat) {
	head := uint64(repeat.Edge-w.previous) << repeatFlagBits
	if repeat.Extra != 1 {
		head |= hasExtra
	}
	if repeat.Rest != 0 {
		head |= hasRest
	}
	w.previous = repeat.Edge
	w.page = binary.AppendUvarint(w.page, head)
	if head&hasExtra != 0 {
		w.page = binary.AppendUvarint(w.page, repeat.Extra)
	}
	if head&hasRest != 0 {
		w.page = little.AppendUint64(w.page, math.Float64bits(repeat.Rest))
	}
	if len(w.page) >= repeatPageBytes {
		w.flush()
	}
}

func (w *RepeatWriter) flush() {
	if len(w.page) > 0 {
		w.put(&w.refs, w.page)
		w.page = w.page[:0]
	}
}

// Finish ends the Half, and returns its Half.Repeats. The next Add starts another.
func (w *RepeatWriter) Finish() ([]storage.Ref, error) {
	w.flush()
	refs := w.refs
	w.refs, w.previous = nil, 0
	return refs, w.err
}

// A repeatStream reads the repeats of one half, forwards.
type repeatStream struct {
	half *half
	// pages and unread are what follows next. Every repeat of an edge below from has been passed.
	pages          []storage.Ref
	buffer, unread []byte
	next           Repeat
	from           int64
	found          []Repeat
}

// between returns the repeats of count edges from first on, with their Edge counted from there.
func (s *repeatStream) between(r *Reader, h *half, first int64, count int) []Repeat {
	if s.half != h || first < s.from {
		*s = repeatStream{half: h, pages: h.repeats, buffer: s.buffer, found: s.found}
		s.advance(r)
	}
	s.from = first + int64(count)
	s.found = s.found[:0]
	for ; s.next.Edge < s.from; s.advance(r) {
		if s.next.Edge >= first {
			s.found = append(s.found, Repeat{s.next.Edge - first, s.next.Extra, s.next.Rest})
		}
	}
	return s.found
}

func (s *repeatStream) advance(r *Reader) {
	if len(s.unread) == 0 && len(s.pages) == 0 {
		s.next.Edge = math.MaxInt64
		return
	}
	if len(s.unread) == 0 {
		s.buffer = resized(s.buffer, repeatPageBytes+2*storage.Envelope)
		page, err := r.read(s.pages[0], s.buffer)
		fault.Throw(err)
		s.unread, s.pages = page, s.pages[1:]
	}
	head := s.uvarint()
	s.next = Repeat{Edge: s.next.Edge + int64(head>>repeatFlagBits), Extra: 1}
	if head&hasExtra != 0 {
		s.next.Extra = s.uvarint()
	}
	if head&hasRest != 0 {
		s.next.Rest = math.Float64frombits(little.Uint64(s.unread))
		s.unread = s.unread[8:]
	}
}

func (s *repeatStream) uvarint() uint64 {
	number, size := binary.Uvarint(s.unread)
	s.unread = s.unread[size:]
	return number
}

// Repeats returns those of the piece's edges, in order. It is quick if a List takes the masters of
// one side in order, and is asked once for a piece.
func (l *List) Repeats() []Repeat {
	if l.repeats == nil {
		l.repeats = new(repeatStream)
	}
	return l.repeats.between(l.reader, l.half(), int64(l.firstEdge), len(l.Neighbors))
}
