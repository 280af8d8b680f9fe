package ingest

import (
	"github.com/ooc/ooc/internal/edgeio"
	"github.com/ooc/ooc/internal/ingest/dictionary"
	"github.com/ooc/ooc/internal/ingest/scratch"
	"github.com/ooc/ooc/internal/raw"
)

const (
	// stretchEdges ends a stretch whose table never fills, well before a degree overflows.
	stretchEdges = 1 << 25
	// sliceRows is how many rows are looked up at a time.
	sliceRows = 2048
	growth    = 8
)

// A stretchWriter writes one stretch after another.
type stretchWriter struct {
	builder           *builder
	desk              scratch.Desk
	memory, wantCells int
	slots             [2 * sliceRows]uint32

	// The stretch in hand, if table is not nil.
	table         *dictionary.Table
	ends, weights *scratch.Writer
	edges         int64
}

func newStretchWriter(b *builder, memory int) *stretchWriter {
	return &stretchWriter{builder: b, desk: scratch.Desk{Dir: b.scratch}, memory: memory - 4*scratch.BufferBytes, wantCells: b.firstCells}
}

// add takes the rows of a batch. text says that ids are known to be text.
func (w *stretchWriter) add(batch *edgeio.Batch, text bool) {
	for edge := 0; edge < batch.Edges; {
		rows := min(w.makeRoom(text), batch.Edges-edge)
		w.table.Add(batch, 2*edge, w.slots[:2*rows], 1)
		w.ends.Bytes(raw.Bytes(w.slots[:2*rows]))
		if w.weights != nil {
			w.weights.Bytes(raw.Bytes(batch.Weights[edge : edge+rows]))
		}
		edge, w.edges = edge+rows, w.edges+int64(rows)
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

// makeRoom starts a new stretch if need be, and returns how many rows to add next.
func (w *stretchWriter) makeRoom(text bool) int {
	if w.table != nil && w.table.Room() == 0 {
		w.wantCells = min(growth*w.wantCells, w.builder.mostCells)
	}
	if w.table != nil && (w.table.Room() == 0 || w.table.Text() != text || w.edges >= stretchEdges) {
		w.finish()
	}
	if w.table == nil {
		shape := w.builder.shape
		w.table = dictionary.NewTable(&w.desk, dictionary.Kind{Text: text, Labelled: shape.Labelled}, w.wantCells, w.memory)
		if w.ends, w.edges = w.desk.Create(), 0; shape.Weighted {
			w.weights = w.desk.Create()
		}
	}
	return min(w.table.Room(), sliceRows)
}

// finish puts the stretch in hand, if there is one, into the state.
func (w *stretchWriter) finish() {
	if w.table == nil {
		return
	}
	done := stretch{Ends: w.ends.Finish(), Weights: w.weights.Finish(), Slots: w.table.Slots(), Edges: w.edges}
	ids := w.table.Write(&w.desk)
	w.table = nil
	w.desk.Clear()
	w.builder.update(func(s *state) {
		done.Runs = s.addRuns(ids)
		s.Stretches = append(s.Stretches, done)
	})
}
