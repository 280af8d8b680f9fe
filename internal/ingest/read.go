package ingest

import (
	"cmp"
	"fmt"
	"slices"
	"sync/atomic"

	"github.com/ooc/ooc/internal/budget"
	"github.com/ooc/ooc/internal/edgeio"
	"github.com/ooc/ooc/internal/fault"
)

const (
	// leastTableBytes is the memory below which one more worker costs more in merging than it saves.
	leastTableBytes = 6 * budget.MiB
	badRowsKept     = 5
	// usualRowBytes is about what a row of two integers takes in a file.
	usualRowBytes = 16
)

// reading is what the workers that parse the input share.
type reading struct {
	*builder
	feed      *feed
	dropsText bool
	// text is set once any id is not an integer.
	text atomic.Bool
	// expectedRows is a guess at the rows of the input, from its size.
	expectedRows int64
	// serials has the newest piece of each part that the state knows of.
	serials []int
	// failed is the earliest piece that could not be read or parsed.
	failed piece
	// refused says that the input will be refused. It is then read on only to find the earliest cause.
	refused atomic.Bool
}

func (b *builder) checkDecodingFits() {
	for _, part := range b.source.Parts() {
		if short := part.LeastMemory - budget.Usable(b.Memory); short > 0 {
			tooSmall := budget.TooSmall(b.Memory, b.Memory+short*16/15+1)
			fault.Throw(fault.Errorf("decoding %s takes %d MiB, so %w", part.Name, part.LeastMemory/budget.MiB, tooSmall))
		}
	}
}

// read parses the parts into segments. If only listed ids are kept, the list alone decides whether ids
// are text, so it is read first.
func (b *builder) read() {
	if !slices.ContainsFunc(b.state.Parts, func(part partState) bool { return !part.Done }) {
		return
	}
	b.checkDecodingFits()
	b.journal.checkRecent() // else a long read might be built on lost files
	if b.shape.OnlyListed {
		b.readParts(func(part edgeio.Part) bool { return part.Listed }, false)
	}
	b.readParts(func(edgeio.Part) bool { return true }, b.shape.OnlyListed && !b.state.Info.TextIDs)
}

// readParts reads those of the parts that are left and wanted. dropsText says that no text id is kept.
func (b *builder) readParts(wanted func(edgeio.Part) bool, dropsText bool) {
	unread, readerBytes := b.unreadParts(wanted)
	if len(unread) == 0 {
		return
	}
	laneBytes := readerBytes + edgeio.ChunkBytes
	lanes := b.workers(b.usable()/2, laneBytes, len(unread))
	memory := b.usable() - int64(lanes)*laneBytes
	workers := b.workers(memory, edgeio.ChunkBytes+max(leastTableBytes, min(memory/16, 32*budget.MiB)), mostWorkers)
	// Where memory allows, the lanes read ahead, so that a worker seldom waits for one to be scheduled.
	ahead := min(2*int64(workers), memory/16/edgeio.ChunkBytes)
	tableBytes := max((memory-ahead*edgeio.ChunkBytes)/int64(workers)-edgeio.ChunkBytes, budget.MiB)

	r := &reading{builder: b, dropsText: dropsText, serials: make([]int, len(b.state.Parts))}
	r.feed = startFeed(b.source, unread, lanes, lanes+workers+int(ahead))
	defer r.feed.stop()
	r.text.Store(b.state.Info.TextIDs)
	for _, part := range b.source.Parts() {
		r.expectedRows += part.Size / usualRowBytes
	}
	started := 0
	err := catch(func() {
		b.work(workers, func() worker {
			started++
			return &parser{reading: r, segment: newSegmentWriter(b, int(tableBytes), float64(started)/float64(workers))}
		})
	})
	fault.Throw(cmp.Or(r.refusal(), err))
}

// unreadParts also returns the most that a reader of one holds, and begins the phase.
func (b *builder) unreadParts(wanted func(edgeio.Part) bool) (unread []unreadPart, readerBytes int64) {
	progress, known := Progress{Phase: "reading", Unit: "bytes"}, true
	for i, part := range b.source.Parts() {
		if saved := &b.state.Parts[i]; !saved.Done && wanted(part) {
			unread = append(unread, unreadPart{i, saved.Place})
			readerBytes = max(readerBytes, part.Memory)
			if !saved.Place.Seekable {
				saved.Bytes = 0 // they are read again
			}
		}
		progress.Done += b.state.Parts[i].Bytes
		progress.Total += part.Size
		known = known && (part.Size > 0 || !part.Once)
	}
	if !known {
		progress.Total = 0
	}
	if len(unread) > 0 {
		b.beginPhase(progress)
	}
	return unread, readerBytes
}

// A parser is a worker that turns pieces into segments.
type parser struct {
	*reading
	batch   edgeio.Batch
	segment *segmentWriter
}

func (p *parser) step() bool {
	more := p.parseNext()
	for more && p.refused.Load() {
		more = p.parseNext()
	}
	if p.refused.Load() {
		fault.Throw(fault.ErrInvalid) // the cause is known once all workers have ended
	}
	return more
}

func (p *parser) parseNext() bool {
	var next piece
	var ok bool
	select {
	case next, ok = <-p.feed.pieces:
	case <-p.ctx.Done():
	}
	if !ok {
		return false
	}
	var bytes int64
	p.batch.Reset()
	if next.err == nil {
		bytes = next.chunk.Bytes
		next.err = next.chunk.Parse(&p.batch)
	}
	if p.dropsText && p.batch.IsText() {
		p.batch.HashText()
	}
	var rows int64
	p.update(func(s *state) {
		p.record(next, &p.batch)
		rows = max(s.Rows, p.expectedRows)
	})
	if next.chunk != nil {
		p.feed.spare <- next.chunk
	}
	if !p.refused.Load() {
		// Dense ids cost a little for every number below their bound, so a small input allows few.
		p.segment.add(&p.batch, p.text.Load(), uint64(min(p.denseSpread*rows, p.mostDenseIDs())))
	}
	p.advance(bytes)
	return true
}

func (p *parser) settle()  { p.segment.settle() }
func (p *parser) release() { p.segment.release() }

// record notes a piece in the state. By the end of the round, all before it are noted too.
func (r *reading) record(p piece, batch *edgeio.Batch) {
	s, part := r.state, &r.state.Parts[p.part]
	switch {
	case p.isEnd():
		part.Done = true
	case p.err == nil:
		part.Bytes += p.chunk.Bytes
		if p.serial > r.serials[p.part] {
			r.serials[p.part] = p.serial
			part.Place = p.chunk.End
		}
	case r.failed.err == nil || cmp.Or(p.part-r.failed.part, p.serial-r.failed.serial) < 0:
		r.failed = p
		r.refuseFrom(p.part)
	}
	s.Rows += int64(batch.Edges)
	s.Left.Passed += batch.Passed
	s.Left.Filtered += batch.Filtered
	if batch.Text.Len() > 0 {
		r.text.Store(true)
		s.Info.TextIDs = true
	}
	first := partRow[edgeio.TextID]{p.part, batch.FirstText.Line, batch.FirstText}
	if first.Line != 0 && (s.FirstText.Line == 0 || compareRows(first, s.FirstText) < 0) {
		s.FirstText = first
	}
	for _, row := range batch.Bad {
		s.Bad = append(s.Bad, partRow[edgeio.BadRow]{p.part, row.Line, row})
	}
	slices.SortStableFunc(s.Bad, compareRows)
	s.Bad = s.Bad[:min(len(s.Bad), badRowsKept)]
	s.Skipped += batch.Skipped
	if s.Skipped > r.shape.MaxBadRows {
		r.refuseFrom(s.Bad[0].Part)
	}
}

func compareRows[T any](a, b partRow[T]) int {
	return cmp.Or(a.Part-b.Part, cmp.Compare(a.Line, b.Line))
}

func (r *reading) refuseFrom(part int) {
	r.refused.Store(true)
	r.feed.cutoff.Store(min(r.feed.cutoff.Load(), int64(part)))
}

// refusal returns the earliest reason to refuse the input, if there is one.
func (r *reading) refusal() error {
	s, allowed := r.state, r.shape.MaxBadRows
	switch {
	case s.Skipped <= allowed || r.failed.err != nil && r.failed.part < s.Bad[0].Part:
		return r.failed.err
	case allowed == 0:
		return s.Bad[0].Row
	}
	return fmt.Errorf("%w, the first of more than %d bad rows", s.Bad[0].Row, allowed)
}
