package ingest

import (
	"github.com/ooc/ooc/internal/edgeio"
	"github.com/ooc/ooc/internal/ingest/dictionary"
	"github.com/ooc/ooc/internal/ingest/scratch"
)

const (
	// segmentEdges ends a segment whose table never fills, before a degree can overflow.
	segmentEdges = 1 << 30
	// sliceRows is how many rows are looked up or dealt at a time.
	sliceRows = dictionary.ItemEdges
)

// A segment is the edges that one worker read while it filled one table of ids. A dense segment is
// one file of edges between dense ids, and has no table.
type segment struct {
	// Files has the edges that are left. Dealt of those in the first are in the spill.
	Files []edgeFile `json:",omitempty"`
	Dealt int64      `json:",omitempty"`
	Dense bool       `json:",omitempty"`
	Slots int        `json:",omitempty"`
	Runs  []int      `json:",omitempty"`
}

// An edgeFile is what dictionary.WriteEdges wrote. It is short, so that it can go as soon as it is dealt.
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

// An edgeWriter writes one edgeFile after another.
type edgeWriter struct {
	scope scratch.Scope
	file  *scratch.Writer
	edges int64
}

// open returns the file, for so many more edges.
func (w *edgeWriter) open(edges int) *scratch.Writer {
	if w.file == nil {
		w.file = w.scope.Create()
	}
	w.edges += int64(edges)
	return w.file
}

// finish returns the file that was open, if one was.
func (w *edgeWriter) finish() []edgeFile {
	if w.file == nil {
		return nil
	}
	file := edgeFile{w.file.Finish(), w.edges}
	w.scope.Clear()
	w.file = nil
	w.edges = 0
	return []edgeFile{file}
}

// A segmentWriter writes one segment after another, and dense segments beside them.
type segmentWriter struct {
	builder *builder
	memory  int
	slots   [2 * sliceRows]uint32

	// table is used again for as long as it is of the right kind.
	table      *dictionary.Table
	tableScope scratch.Scope

	// Workers whose tables fill at the same moment would all stop to sort, and leave the reader waiting.
	// So each has its own share of the ids that fill a table, and ends one table of each round at that.
	share     float64
	full      int
	staggered bool

	// The segment that is being written, if the table has any id.
	segment segment
	edges   int64
	out     edgeWriter

	// The dense segment that is being written, and its greatest id.
	dense    edgeWriter
	greatest uint64
}

func newSegmentWriter(b *builder, memory int, share float64) *segmentWriter {
	files := edgeWriter{scope: scratch.Scope{Dir: b.scratch}}
	return &segmentWriter{builder: b, memory: memory - 4*scratch.BufferBytes, share: share, out: files, dense: files}
}

// add takes the rows of a batch. text says that ids are known to be text. Integers below denseBound are dense.
func (w *segmentWriter) add(batch *edgeio.Batch, text bool, denseBound uint64) {
	natural := !text && len(batch.Negative) == 0
	for edge := 0; edge < batch.Edges; {
		rows := min(sliceRows, batch.Edges-edge)
		if !natural || !w.addDense(batch.Numbers[2*edge:][:2*rows], w.weights(batch, edge), denseBound) {
			rows = min(rows, w.makeRoom(text))
			w.table.Add(batch, 2*edge, w.slots[:2*rows], 1)
			w.write(w.slots[:2*rows], w.weights(batch, edge))
		}
		edge += rows
	}
	declared := batch.Len() - 2*batch.Edges
	for vertex := 0; vertex < declared; {
		slots := w.slots[:min(w.makeRoom(text), sliceRows, declared-vertex)]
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

// weights returns those of a batch from an edge on, if the graph has any.
func (w *segmentWriter) weights(batch *edgeio.Batch, edge int) []float64 {
	if !w.builder.shape.Weighted {
		return nil
	}
	return batch.Weights[edge:]
}

// addDense writes edges if all their ends are below a bound, and reports whether they are.
func (w *segmentWriter) addDense(ends []uint64, weights []float64, bound uint64) bool {
	if ends[0] >= bound {
		return false
	}
	greatest := greatestEnd(ends)
	if greatest >= bound {
		return false
	}
	dictionary.WriteEdges(w.dense.open(len(ends)/2), ends, uint32(greatest), weights)
	w.greatest = max(w.greatest, greatest)
	if w.dense.edges >= w.builder.fileEdges {
		w.finishDense()
	}
	return true
}

// greatestEnd compares sources and targets apart, so that neither waits for the other.
func greatestEnd(ends []uint64) uint64 {
	var source, target uint64
	for i := 1; i < len(ends); i += 2 {
		source, target = max(source, ends[i-1]), max(target, ends[i])
	}
	return max(source, target)
}

func (w *segmentWriter) finishDense() {
	if files := w.dense.finish(); files != nil {
		w.builder.update(func(s *state) {
			s.Segments = append(s.Segments, segment{Files: files, Dense: true})
			s.Dense.Bound = max(s.Dense.Bound, int(w.greatest)+1)
		})
	}
}

func (w *segmentWriter) write(slots []uint32, weights []float64) {
	dictionary.WriteEdges(w.out.open(len(slots)/2), slots, uint32(w.table.Slots()-1), weights)
	w.edges += int64(len(slots) / 2)
	if w.out.edges >= w.builder.fileEdges {
		w.segment.Files = append(w.segment.Files, w.out.finish()...)
	}
}

// makeRoom starts a new segment if need be, and returns how many rows fit.
func (w *segmentWriter) makeRoom(text bool) int {
	if w.table == nil || w.table.Text() != text {
		w.finishTable()
		w.tableScope.Clear()
		w.table = dictionary.NewTable(&w.tableScope, dictionary.Kind{Text: text, Labelled: w.builder.shape.Labelled}, w.builder.mostCells, w.memory)
	}
	switch {
	case w.table.Room() == 0:
		w.staggered = w.full > 0
		w.full = w.table.Slots()
		w.finishTable()
	case !w.staggered && w.full > 0 && float64(w.table.Slots()) > w.share*float64(w.full):
		w.staggered = true
		w.finishTable()
	case w.edges >= segmentEdges:
		w.finishTable()
	}
	return w.table.Room()
}

func (w *segmentWriter) finishTable() {
	if w.table == nil || w.table.Slots() == 0 {
		return
	}
	w.segment.Files = append(w.segment.Files, w.out.finish()...)
	w.segment.Slots = w.table.Slots()
	ids := w.table.Write(&w.out.scope)
	w.out.scope.Clear()
	w.builder.update(func(s *state) {
		w.segment.Runs = s.addRuns(ids)
		s.Segments = append(s.Segments, w.segment)
	})
	w.segment = segment{}
	w.edges = 0
}

// settle puts the segments that are being written into the state.
func (w *segmentWriter) settle() {
	w.finishDense()
	w.finishTable()
	w.staggered = false
}

func (w *segmentWriter) release() {
	w.out.scope.Clear()
	w.dense.scope.Clear()
	w.tableScope.Clear()
}
