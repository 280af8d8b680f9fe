package shards

import (
	"iter"
	"slices"
	"sort"

	"github.com/ooc/ooc/internal/packing"
	"github.com/ooc/ooc/internal/raw"
)

// A patch is an open Patch, with the keys in the cache of its first pages.
type patch struct {
	Patch
	lo                      uint32
	firstPage, firstWeights uint64
	// growth is the edges that the whole patch gains.
	growth int64
}

// addPatch follows the addition of a half's own pages to the side.
func (s *side) addPatch(h *half, lo uint32, stored *Half) {
	p := stored.Patch
	h.patch = &patch{
		Patch: *p, lo: lo, firstPage: uint64(len(s.edits.Refs)), firstWeights: uint64(len(s.editWeights.Refs)),
		growth: p.Counts.Edges - stored.Lists.Edges,
	}
	s.patched = true
	s.edits.Refs = append(s.edits.Refs, p.Lists.Refs...)
	s.editWeights.Refs = append(s.editWeights.Refs, p.Weights...)
	s.degrees.addChanges(p.Degrees)
	if len(stored.Lists.Strengths) > 0 {
		s.strengths.addChanges(p.Strengths)
	}
	if h.hasFirstNeighbors {
		s.firstNeighbors.addChanges(p.FirstNeighbors)
	}
}

// A cachedEdit is a word of a page of edits, with the edges gained before it in that page.
type cachedEdit struct {
	word   uint64
	growth int64
}

func decodeEdits(stored, frame []byte) []byte {
	edits, words, growth := raw.View[cachedEdit](frame, int(little.Uint32(stored))), packing.Open(stored[4:]), int64(0)
	for i := range edits {
		edits[i] = cachedEdit{words.At(i), growth}
		growth += int64(edits[i].word&opMask) - 1
	}
	return raw.Bytes(edits)
}

// An editCursor stands at one of the edits in a patch's lists, or at their end.
type editCursor struct {
	reader *Reader
	side   *side
	patch  *patch
	index  int64
	// word is noEdit at the end. growth counts the edges gained before it in the whole patch.
	cachedEdit
	// Every edit before index has a master below from.
	from    uint32
	repeats repeatStream
}

func (c *editCursor) page(number int64) []cachedEdit {
	page := c.reader.pins.Page(c.side.edits.firstKey + c.patch.firstPage + uint64(number))
	return raw.View[cachedEdit](page, len(page)/raw.Size[cachedEdit]())
}

func (c *editCursor) moveTo(index int64) {
	c.index = index
	if index == c.patch.Edits {
		c.cachedEdit = cachedEdit{noEdit, c.patch.growth}
		return
	}
	c.cachedEdit = c.page(index / pageEdits)[index%pageEdits]
	c.growth += c.patch.Growth[index/pageEdits]
}

func (c *editCursor) advance() {
	c.from = c.master() + 1
	c.moveTo(c.index + 1)
}

// seek moves to the first edit of a master, or of any after it. Masters in order need no search.
func (c *editCursor) seek(s *side, p *patch, master uint32) {
	least := uint64(master-p.lo) << (32 + opBits)
	if c.patch == p && c.from <= master && least <= c.word {
		return
	}
	c.side, c.patch, c.from = s, p, master
	number, _ := slices.BinarySearch(p.Lists.Last, master)
	if number == len(p.Lists.Last) {
		c.moveTo(p.Edits)
		return
	}
	edits := c.page(int64(number))
	c.moveTo(int64(number*pageEdits + sort.Search(len(edits), func(i int) bool { return edits[i].word >= least })))
}

func (c *editCursor) isAt(master uint32) bool {
	return c.word>>(32+opBits) == uint64(master-c.patch.lo)
}

func (c *editCursor) master() uint32   { return c.patch.lo + uint32(c.word>>(32+opBits)) }
func (c *editCursor) neighbor() uint32 { return uint32(c.word >> opBits) }
func (c *editCursor) op() Op           { return Op(c.word & opMask) }

// weight returns one weight of the edit at an index.
func (c *editCursor) weight(index int64, rule Rule) float64 {
	var weight [1]float64
	page := c.reader.pins.Page(c.side.editWeights.firstKey + c.patch.firstWeights + uint64(index/pageEditWeights))
	readWeights(page, rule, int(index%pageEditWeights), weight[:])
	return weight[0]
}

// repeat returns the Repeat of the edit at an index, if it has one.
func (c *editCursor) repeat(index int64) []Repeat {
	return c.repeats.between(c.reader, &c.patch.Repeats, index, 1)
}

// Edits yields those of a half's Patch, if it has one, in order of master and then of neighbour.
func (r *Reader) Edits(s Side, shard int) iter.Seq[Edit] {
	return func(yield func(Edit) bool) {
		side, c := r.graph.sides[s], editCursor{reader: r}
		p := side.halves[shard].patch
		if p == nil {
			return
		}
		for c.seek(side, p, p.lo); c.word != noEdit; c.advance() {
			edit := Edit{Master: c.master(), Neighbor: c.neighbor(), Op: c.op()}
			if r.graph.Weighted {
				edit.Weight = Weight{c.weight(c.index, Least), c.weight(c.index, Greatest), c.weight(c.index, Sum)}
			}
			for _, repeat := range c.repeat(c.index) {
				edit.Extra, edit.Rest = repeat.Extra, repeat.Rest
			}
			if !yield(edit) {
				return
			}
		}
	}
}

// A listMerger makes the pieces of a List whose master has edits, from those of its stored list.
type listMerger struct {
	stored List
	// rest is what is left of the stored piece.
	rest  []uint32
	edits editCursor
	// spans say where the edges of the merged piece come from, in order.
	spans []span

	// storedRepeats are those of the stored piece, if hasRepeats is set.
	storedRepeats, repeats []Repeat
	hasRepeats             bool
}

// A span is count edges of the stored piece from first on or, if count is 0, the edit at the index first.
type span struct {
	first int64
	count int
}

// openPatched reports whether the master has edits, and if so makes l ready to merge them.
func (l *List) openPatched(s *side, master uint32) bool {
	p := s.halves[l.reader.graph.Layout.Of(master)].patch
	if p == nil {
		return false
	}
	if l.merger == nil {
		l.merger = &listMerger{stored: List{reader: l.reader}, edits: editCursor{reader: l.reader}}
	}
	m := l.merger
	m.edits.seek(s, p, master)
	l.growth = m.edits.growth
	if !m.edits.isAt(master) {
		return false
	}
	m.stored.openStored(s, master)
	m.nextStored()
	l.side, l.master, l.state = s, master, merging
	l.firstEdge, l.Neighbors = m.stored.firstEdge, l.Neighbors[:0]
	return true
}

func (m *listMerger) nextStored() {
	m.rest, m.hasRepeats = nil, false
	if m.stored.Next() {
		m.rest = m.stored.Neighbors
	}
}

func (m *listMerger) storedGoesOn() bool { return m.stored.state == atLaterPiece }

func (l *List) nextMerged() bool {
	m := l.merger
	l.firstEdge += uint64(len(l.Neighbors))
	l.Neighbors, m.spans = l.Neighbors[:0], m.spans[:0]
	for len(l.Neighbors) == 0 && (len(m.rest) > 0 || m.storedGoesOn() || m.edits.isAt(l.master)) {
		if len(m.rest) == 0 && m.storedGoesOn() {
			m.nextStored()
		}
		l.Neighbors = m.merge(l.master, l.Neighbors)
	}
	return len(l.Neighbors) > 0
}

// merge appends edges until the piece is full, or needs the next stored piece, or the list ends.
func (m *listMerger) merge(master uint32, piece []uint32) []uint32 {
	for {
		kept, edited := len(m.rest), m.edits.isAt(master)
		if edited {
			kept, _ = slices.BinarySearch(m.rest, m.edits.neighbor())
		}
		kept = min(kept, PieceEdges-len(piece))
		if kept > 0 {
			m.spans = append(m.spans, span{int64(len(m.stored.Neighbors) - len(m.rest)), kept})
			piece, m.rest = append(piece, m.rest[:kept]...), m.rest[kept:]
		}
		if !edited || len(piece) == PieceEdges || len(m.rest) == 0 && m.storedGoesOn() {
			return piece
		}
		if m.edits.op() != Insert {
			m.rest = m.rest[1:]
		}
		if m.edits.op() != Delete {
			m.spans = append(m.spans, span{first: m.edits.index})
			piece = append(piece, m.edits.neighbor())
		}
		m.edits.advance()
	}
}

// weights fills into with those of the merged piece.
func (m *listMerger) weights(rule Rule, into []float64) {
	var stored []float64
	for _, from := range m.spans {
		if from.count == 0 {
			into[0], into = m.edits.weight(from.first, rule), into[1:]
			continue
		}
		if stored == nil {
			stored = m.stored.Weights(rule)
		}
		into = into[copy(into[:from.count], stored[from.first:]):]
	}
}

func (m *listMerger) mergedRepeats() []Repeat {
	if !m.hasRepeats {
		m.storedRepeats, m.hasRepeats = m.stored.Repeats(), true
	}
	m.repeats = m.repeats[:0]
	stored, edge := m.storedRepeats, int64(0)
	for _, from := range m.spans {
		if from.count == 0 {
			for _, repeat := range m.edits.repeat(from.first) {
				m.repeats = append(m.repeats, Repeat{edge, repeat.Extra, repeat.Rest})
			}
			edge++
			continue
		}
		for ; len(stored) > 0 && stored[0].Edge < from.first+int64(from.count); stored = stored[1:] {
			if repeat := stored[0]; repeat.Edge >= from.first {
				m.repeats = append(m.repeats, Repeat{edge + repeat.Edge - from.first, repeat.Extra, repeat.Rest})
			}
		}
		edge += int64(from.count)
	}
	return m.repeats
}
