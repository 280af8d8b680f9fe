package ingest

import (
	"encoding/binary"

	"github.com/ooc/ooc/internal/edgeio"
	"github.com/ooc/ooc/internal/ingest/dictionary"
	"github.com/ooc/ooc/internal/ingest/scratch"
	"github.com/ooc/ooc/internal/raw"
)

const (
	// segmentEdges ends a segment whose table never fills, well before a degree overflows.
	segmentEdges = 1 << 26
	// sliceRows is how many rows are looked up at a time, and the most that one item of a file has.
	sliceRows = 2048
	growth    = 8

	slotBits  = 24
	edgeBytes = 2 * slotBits / 8
	// slotPadding lets the last edge of an item be moved as a whole word.
	slotPadding = 8 - edgeBytes
)

// A segment is the edges that one worker read while it filled one table of ids.
type segment struct {
	// Files has the edges that are left. Dealt of those in the first are in the spill.
	Files []edgeFile `json:",omitempty"`
	Dealt int64
	Slots int
	Runs  []int
}

// An edgeFile is a series of items: a count, the two slots of so many edges, and their weights if any.
type edgeFile struct {
	Name  scratch.File
	Edges int64
}

func (s *segment) left() int64 {
	left := -s.Dealt
	for _, file := range s.Files {
		left += file.Edges
	}
	return left
}

func writeEdges(to *scratch.Writer, slots []uint32, weights []float64) {
	count := len(slots) / 2
	to.Uvarint(uint64(count))
	item := to.Reserve(count*edgeBytes + slotPadding + 8*len(weights))
	for i := range count {
		binary.LittleEndian.PutUint64(item[i*edgeBytes:], uint64(slots[2*i])|uint64(slots[2*i+1])<<slotBits)
	}
	copy(item[count*edgeBytes+slotPadding:], raw.Bytes(weights))
}

// readEdges reads one item, and returns the slots of each edge's source and target, and its weight.
func readEdges[W Weight](from *scratch.Reader, buffer *[2 * sliceRows]uint32) ([]uint32, []W) {
	count := int(from.Uvarint())
	item := from.Item(count*(edgeBytes+raw.Size[W]()) + slotPadding)
	slots := buffer[:2*count]
	for i := range count {
		edge := raw.WordAt(item, uint32(i*edgeBytes))
		slots[2*i], slots[2*i+1] = uint32(edge%(1<<slotBits)), uint32(edge>>slotBits%(1<<slotBits))
	}
	return slots, raw.View[W](item[count*edgeBytes+slotPadding:], count)
}

// A segmentWriter writes one segment after another.
type segmentWriter struct {
	builder           *builder
	memory, wantCells int
	slots             [2 * sliceRows]uint32

	// table is used again for as long as it is of the right kind and size.
	table      *dictionary.Table
	tableCells int
	tableScope scratch.Scope

	// The segment that is being written, if started is set, and its last file, if that is open.
	started bool
	segment segment
	edges   int64
	scope   scratch.Scope
	file    *scratch.Writer
}

func newSegmentWriter(b *builder, memory int) *segmentWriter {
	return &segmentWriter{builder: b, scope: scratch.Scope{Dir: b.scratch}, memory: memory - 4*scratch.BufferBytes, wantCells: b.firstCells}
}

// add takes the rows of a batch. text says that ids are known to be text.
func (w *segmentWriter) add(batch *edgeio.Batch, text bool) {
	for edge := 0; edge < batch.Edges; {
		rows := min(w.makeRoom(text), batch.Edges-edge)
		w.table.Add(batch, 2*edge, w.slots[:2*rows], 1)
		var weights []float64
		if w.builder.shape.Weighted {
			weights = batch.Weights[edge : edge+rows]
		}
		w.write(w.slots[:2*rows], weights)
		edge += rows
	}
	declared := len(batch.Numbers) + batch.Text.Len() - 2*batch.Edges
	for vertex := 0; vertex < declared; {
		slots := w.slots[:min(w.makeRoom(text), declared-vertex)]
		w.table.Add(batch, 2*batch.Edges+vertex, slots, 0)
		for i := 0; i < len(slots) && batch.Labels.Len() > 0; i++ {
			w.table.Label(slots[i], batch.Labels.At(vertex+i))
		}
		for i := 0; i < len(slots) && batch.Listed; i++ {
			w.table.MarkListed(slots[i])
		}
		vertex += len(slots)
	}
}

// write appends edges to the segment. Its files are short, so that each can go as soon as it is dealt.
func (w *segmentWriter) write(slots []uint32, weights []float64) {
	if w.file == nil {
		w.file = w.scope.Create()
		w.segment.Files = append(w.segment.Files, edgeFile{})
	}
	writeEdges(w.file, slots, weights)
	last := &w.segment.Files[len(w.segment.Files)-1]
	last.Edges += int64(len(slots) / 2)
	w.edges += int64(len(slots) / 2)
	if last.Edges >= w.builder.fileEdges {
		w.endFile()
	}
}

func (w *segmentWriter) endFile() {
	if w.file != nil {
		w.segment.Files[len(w.segment.Files)-1].Name = w.file.Finish()
		w.file = nil
		w.scope.Clear()
	}
}

// makeRoom starts a new segment if need be, and returns how many rows to add next.
func (w *segmentWriter) makeRoom(text bool) int {
	if w.started && w.table.Room() == 0 {
		w.wantCells = min(growth*w.wantCells, w.builder.mostCells)
	}
	if w.started && (w.table.Room() == 0 || w.table.Text() != text || w.edges >= segmentEdges) {
		w.finish()
	}
	if !w.started {
		w.start(text)
	}
	return min(w.table.Room(), sliceRows)
}

func (w *segmentWriter) start(text bool) {
	if w.table != nil && w.table.Text() == text && w.tableCells == w.wantCells {
		w.table.Reset()
	} else {
		w.tableScope.Clear()
		w.table = dictionary.NewTable(&w.tableScope, dictionary.Kind{Text: text, Labelled: w.builder.shape.Labelled}, w.wantCells, w.memory)
		w.tableCells = w.wantCells
	}
	w.started = true
	w.segment = segment{Slots: w.table.Slots()}
	w.edges = 0
}

// finish puts the segment that is being written, if there is one, into the state.
func (w *segmentWriter) finish() {
	if !w.started {
		return
	}
	w.started = false
	w.endFile()
	ids := w.table.Write(&w.scope)
	w.scope.Clear()
	w.builder.update(func(s *state) {
		w.segment.Runs = s.addRuns(ids)
		s.Segments = append(s.Segments, w.segment)
	})
}

func (w *segmentWriter) release() {
	w.scope.Clear()
	w.tableScope.Clear()
}
