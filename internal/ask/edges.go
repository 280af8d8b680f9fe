package ask

import (
	"io"
	"math"
	"slices"

	"github.com/ooc/ooc/engine"
	"github.com/ooc/ooc/internal/export"
	"github.com/ooc/ooc/internal/fault"
	"github.com/ooc/ooc/internal/graphml"
	"github.com/ooc/ooc/internal/subgraph"
	"github.com/ooc/ooc/internal/table"
)

// A Listing reads the edges of a Selection in id order.
type Listing struct {
	*Selection
	work subgraph.Work
	// Progress, if set, is given the number of edges written so far.
	Progress func(edges int64)
	written  int64
}

// List sets memory aside for a Listing. The table that it is to read must be opened afterwards.
func (s *Selection) List() *Listing {
	return &Listing{Selection: s, work: subgraph.Work{Reader: s.q.reader, Bytes: s.q.take(3), Create: s.q.create}}
}

// isSource is the tag of a source's row. A target's has the bits of a weight, which is never NaN.
const isSource = math.MaxUint64

// Each gives begin the row of each source, and then edge those of its targets, until that returns false.
func (l *Listing) Each(rows *table.Reader, begin func(source table.Row), edge func(target table.Row, weight float64) bool) {
	ranks := func(yield func(uint32, uint64) bool) {
		source := missing
		for e := range l.Edges(l.q.ctx, l.work) {
			if e.Source != source && !yield(e.Source, isSource) || !yield(e.Target, math.Float64bits(e.Weight)) {
				return
			}
			source = e.Source
		}
	}
	fault.Throw(rows.At(l.q.ctx, ranks, func(row table.Row) bool {
		if row.Tag() == isSource {
			begin(row)
			return true
		}
		return edge(row, math.Float64frombits(row.Tag()))
	}))
}

func (l *Listing) count() bool {
	const progressEdges = 1 << 16
	l.written++
	if l.written%progressEdges == 0 && l.Progress != nil {
		l.Progress(l.written)
	}
	return true
}

// Write writes the edges in the format that the extension of name picks, with the columns of the
// table for their ends, and returns how many there were.
func (l *Listing) Write(rows *table.Reader, to io.Writer, name string) int64 {
	if graphml.IsName(name) {
		l.writeGraphML(rows, to)
	} else {
		l.writeTable(rows, to, name)
	}
	return l.written
}

func (l *Listing) writeTable(rows *table.Reader, to io.Writer, name string) {
	columns := []export.Column{{Name: "source", Kind: rows.IDKind()}, {Name: "target", Kind: rows.IDKind()}}
	if l.Graph.Weighted {
		columns = append(columns, export.Column{Name: "weight", Kind: export.Float64})
	}
	for _, end := range []string{"source_", "target_"} {
		for _, column := range rows.ValueColumns(true) {
			column.Name = end + column.Name
			columns = append(columns, column)
		}
	}
	out, err := export.NewWriter(to, name, export.Distinct(columns))
	fault.Throw(err)
	defer out.Discard()
	var id, fields recording
	l.Each(rows, func(source table.Row) {
		source.WriteID(id.restart())
		source.Fields(fields.restart())
	}, func(target table.Row, weight float64) bool {
		id.replay(out)
		target.WriteID(out)
		if l.Graph.Weighted {
			out.Float(weight)
		}
		fields.replay(out)
		target.Fields(out)
		fault.Throw(out.EndRow())
		return l.count()
	})
	fault.Throw(out.Close())
}

func (l *Listing) writeGraphML(rows *table.Reader, to io.Writer) {
	columns := rows.ValueColumns(true)
	var fields []engine.Field
	for _, source := range rows.Sources {
		fields = slices.Concat(fields, source.Schema.Fields)
	}
	for i, field := range fields {
		if field.Kind == engine.RankField || field.Kind == engine.PositionField {
			columns[i].Kind = export.Text
		}
	}
	out := graphml.NewWriter(to, graphml.Graph{
		Directed: l.Graph.Directed, Weighted: l.Graph.Weighted, Labelled: l.Graph.Labelled, Columns: export.Distinct(columns),
	})
	vertices := func(yield func(uint32, uint64) bool) {
		for rank := range l.Vertices(l.q.ctx, l.work) {
			if !yield(rank, 0) {
				return
			}
		}
	}
	fault.Throw(rows.At(l.q.ctx, vertices, func(row table.Row) bool {
		fault.Throw(out.Node(row.ID(), row.Label(), row.Fields))
		return true
	}))
	var source string
	l.Each(rows, func(row table.Row) { source = row.ID() }, func(target table.Row, weight float64) bool {
		fault.Throw(out.Edge(source, target.ID(), weight))
		return l.count()
	})
	fault.Throw(out.Close())
}

// A recording keeps the cells of a source, whose Row does not last as long as its edges do.
type recording struct{ cells []func(export.Cells) }

func (r *recording) restart() export.Cells {
	r.cells = r.cells[:0]
	return r
}

func (r *recording) replay(to export.Cells) {
	for _, cell := range r.cells {
		cell(to)
	}
}

func (r *recording) add(cell func(export.Cells)) { r.cells = append(r.cells, cell) }

func (r *recording) Int(value int64)     { r.add(func(to export.Cells) { to.Int(value) }) }
func (r *recording) Uint(value uint64)   { r.add(func(to export.Cells) { to.Uint(value) }) }
func (r *recording) Float(value float64) { r.add(func(to export.Cells) { to.Float(value) }) }
func (r *recording) Bool(value bool)     { r.add(func(to export.Cells) { to.Bool(value) }) }
func (r *recording) Null()               { r.add(export.Cells.Null) }

func (r *recording) Text(value []byte) {
	kept := slices.Clone(value)
	r.add(func(to export.Cells) { to.Text(kept) })
}
