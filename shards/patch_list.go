package shards

import (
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

// readWeights reads those of the edits from an index on, up to the end of their page at most.
func (c *editCursor) readWeights(index int64, rule Rule, into []float64) {
	page := c.reader.pins.Page(c.side.editWeights.firstKey + c.patch.firstWeights + uint64(index/pageEditWeights))
	readWeights(page, rule, int(index%pageEditWeights), into)
}

// repeat returns the Repeat of the edit at an index, if it has one.
func (c *editCursor) repeat(index int64) []Repeat {
	return c.repeats.between(c.reader, &c.patch.Repeats, index, 1)
}

// An EditReader goes through the edits of a half's Patch, in order of master and then of neighbour.
type EditReader struct {
	// Edit is the present one. Past the last, its Master is NoNeighbor.
	Edit
	cursor editCursor
	// weights are those of the present edit's page, for each Rule.
	weights [3][pageEditWeights]float64
}

// Open moves to the first edit of a half, which need not have a patch.
func (e *EditReader) Open(r *Reader, s Side, shard int) {
	side := r.graph.sides[s]
	e.cursor = editCursor{reader: r, cachedEdit: cachedEdit{word: noEdit}}
	if p := side.halves[shard].patch; p != nil {
		e.cursor.seek(side, p, p.lo)
	}
	e.read()
}

// Advance moves to the next edit.
func (e *EditReader) Advance() {
	e.cursor.advance()
	e.read()
}

func (e *EditReader) read() {
	c := &e.cursor
	if c.word == noEdit {
		e.Master = NoNeighbor
		return
	}
	e.Edit = Edit{Master: c.master(), Neighbor: c.neighbor(), Op: c.op()}
	if c.reader.graph.Weighted {
		at := c.index % pageEditWeights
		for rule := Least; at == 0 && rule <= Sum; rule++ {
			c.readWeights(c.index, rule, e.weights[rule][:])
		}
		e.Weight = Weight{e.weights[Least][at], e.weights[Greatest][at], e.weights[Sum][at]}
	}
	for _, repeat := range c.repeat(c.index) {
		e.Extra, e.Rest = repeat.Extra, repeat.Rest
	}
}

// CountBelow returns how many of some ascending neighbours are below a limit. Its search has no
// branch on them, since those of a merge cannot be predicted.
func CountBelow(neighbors []uint32, limit uint32) int {
	if len(neighbors) == 0 || neighbors[0] >= limit {
		return 0
	}
	last := 0 // of those known to be below
	for left := len(neighbors); left > 1; left -= left / 2 {
		below := (int64(neighbors[last+left/2]) - int64(limit)) >> 63 // all ones or all zeros
		last += left / 2 & int(below)
	}
	return last + 1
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
			kept = CountBelow(m.rest, m.edits.neighbor())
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
			m.edits.readWeights(from.first, rule, into[:1])
			into = into[1:]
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
