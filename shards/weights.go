package shards

import (
	"encoding/binary"
	"math"
	"math/bits"
	"sort"

	"github.com/ooc/ooc/cache"
	"github.com/ooc/ooc/internal/fault"
	"github.com/ooc/ooc/internal/packing"
	"github.com/ooc/ooc/storage"
)

// The weights of a block, or a page of them, are stored as two counts, every edge's least weight,
// and then the index, the greatest weight and the sum of each edge that was repeated.

// weightPacker gathers the weights of one block or page.
type weightPacker struct {
	floats               packing.FloatPacker
	least, greatest, sum []float64
	repeated             []uint32
	// width bounds the bits that each of least takes.
	width int
}

func widthOf(weight float64) int {
	if packing.IsWhole(weight) {
		return bits.Len64(uint64(weight))
	}
	return 64
}

// fitsPage reports whether the weights would still make a page with one more.
func (p *weightPacker) fitsPage(weight Weight) bool {
	const headers, repeatBytes = 64, 2 + 8 + 8
	count := len(p.least) + 1
	return count <= BlockEdges && headers+count*max(p.width, widthOf(weight.Least))/8+(len(p.repeated)+1)*repeatBytes <= cache.PageBytes
}

func (p *weightPacker) add(weight Weight) {
	if weight.Greatest != weight.Least || weight.Sum != weight.Least {
		p.repeated = append(p.repeated, uint32(len(p.least)))
		p.greatest, p.sum = append(p.greatest, weight.Greatest), append(p.sum, weight.Sum)
	}
	p.least = append(p.least, weight.Least)
	p.width = max(p.width, widthOf(weight.Least))
}

// drain appends the weights, and starts afresh.
func (p *weightPacker) drain(out []byte) []byte {
	out = little.AppendUint32(little.AppendUint32(out, uint32(len(p.least))), uint32(len(p.repeated)))
	out = p.floats.Append(out, p.least)
	if len(p.repeated) > 0 {
		out = p.floats.Append(p.floats.Append(packing.AppendIntegers(out, p.repeated), p.greatest), p.sum)
	}
	*p = weightPacker{floats: p.floats, least: p.least[:0], greatest: p.greatest[:0], sum: p.sum[:0], repeated: p.repeated[:0]}
	return out
}

// readWeights decodes weights from the start-th on, and returns as much of into as they fill.
func readWeights(data []byte, rule Rule, start int, into []float64) []float64 {
	into = into[:min(len(into), int(little.Uint32(data))-start)]
	packing.ReadFloats(data[8:], start, into)
	if rule != Least {
		readRepeats(data, rule, start, into)
	}
	return into
}

// readRepeats puts the greatest weight or the sum in place of the least, where an edge was repeated.
func readRepeats(data []byte, rule Rule, start int, into []float64) {
	count, repeats := int(little.Uint32(data)), int(little.Uint32(data[4:]))
	if repeats == 0 {
		return
	}
	data = packing.AfterFloats(data[8:], count)
	indexes, others := packing.Open(data), packing.After(data, repeats)
	if rule == Sum {
		others = packing.AfterFloats(others, repeats)
	}
	first := sort.Search(repeats, func(i int) bool { return int(indexes.At(i)) >= start })
	for i := first; i < repeats && int(indexes.At(i)) < start+len(into); i++ {
		packing.ReadFloats(others, i, into[int(indexes.At(i))-start:][:1])
	}
}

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

// A repeatStream reads the repeats of one half or patch, forwards.
type repeatStream struct {
	all *[]storage.Ref
	// pages and unread are what follows next. Every repeat of an edge below from has been passed.
	pages          []storage.Ref
	buffer, unread []byte
	next           Repeat
	from           int64
	found          []Repeat
}

// between returns the repeats of count edges from first on, with their Edge counted from there.
func (s *repeatStream) between(r *Reader, all *[]storage.Ref, first int64, count int) []Repeat {
	if s.all != all || first < s.from {
		*s = repeatStream{all: all, pages: *all, buffer: s.buffer, found: s.found}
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
	if l.state == merging {
		return l.merger.mergedRepeats()
	}
	if l.repeats == nil {
		l.repeats = new(repeatStream)
	}
	return l.repeats.between(l.reader, &l.half().repeats, int64(l.firstEdge), len(l.Neighbors))
}
