package table

import (
	"context"
	"io"
	"math"
	"slices"
	"strconv"

	"github.com/ooc/ooc/engine"
	"github.com/ooc/ooc/internal/edgeio"
	"github.com/ooc/ooc/internal/export"
	"github.com/ooc/ooc/internal/fault"
)

// A Row is one vertex.
type Row struct {
	batch *batch
	index int
}

// Cells takes a row cell by cell, as a export.Writer does.
type Cells interface {
	Int(value int64)
	Uint(value uint64)
	Float(value float64)
	Bool(value bool)
	Text(value []byte)
	Null()
}

// Value returns the bytes of the vertex's value.
func (row Row) Value() []byte { return row.batch.value(row.index) }

// ID returns the vertex's id.
func (row Row) ID() string {
	b := row.batch
	switch r, rank, entry := b.reader, b.ranks[row.index], b.ids[row.index]; {
	case r.Graph.TextIDs:
		return string(b.text(entry, r.lookup.AppendID, rank))
	case rank < r.Graph.NegativeIDs:
		return strconv.FormatInt(int64(entry), 10)
	default:
		return strconv.FormatUint(entry, 10)
	}
}

// Label returns the vertex's label, which is empty if it has none.
func (row Row) Label() []byte {
	b := row.batch
	if !b.reader.Graph.Labelled {
		return nil
	}
	return b.text(b.labels[row.index], b.reader.lookup.AppendLabel, b.ranks[row.index])
}

// Fields gives to one cell for each field of the value. Integer ids go to Uint unless signedIDs.
func (row Row) Fields(to Cells, signedIDs bool) {
	b, value := row.batch, row.Value()
	r := b.reader
	for i := range r.Schema.Fields {
		field := &r.Schema.Fields[i]
		switch bits := bitsOf(field, value); {
		case i == 0 && r.unreached.has(bits):
			to.Null()
		case b.vertices[i] != nil:
			b.writeID(to, r.rankOf(field, bits), b.vertices[i][row.index], signedIDs)
		case field.Kind == engine.FloatField:
			to.Float(decimal(field, bits))
		case field.Kind == engine.IntField:
			to.Int(signed(field, bits))
		case field.Kind == engine.BoolField:
			to.Bool(bits != 0)
		case field.Size == wordBytes:
			to.Uint(bits)
		default:
			to.Int(int64(bits))
		}
	}
}

func (b *batch) writeID(to Cells, rank uint32, entry uint64, signedIDs bool) {
	switch r := b.reader; {
	case rank == noVertex:
		to.Null()
	case r.Graph.TextIDs:
		to.Text(b.text(entry, r.lookup.AppendID, rank))
	case signedIDs || rank < r.Graph.NegativeIDs:
		to.Int(int64(entry))
	default:
		to.Uint(entry)
	}
}

// Write writes the rows that Each would yield, in the format that name asks for.
func (r *Reader) Write(ctx context.Context, to io.Writer, name string, top int64, progress func(rows int64)) (err error) {
	defer fault.Catch(&err)
	idKind := r.idKind()
	writer, err := export.NewWriter(to, name, r.columns(idKind))
	if err != nil {
		return err
	}
	var rows int64
	var cells Cells = writer
	err = r.Each(ctx, top, func(row Row) bool {
		b := row.batch
		b.writeID(cells, b.ranks[row.index], b.ids[row.index], idKind == export.Int64)
		if row.Fields(cells, idKind == export.Int64); r.Graph.Labelled {
			writer.Text(row.Label())
		}
		fault.Throw(writer.EndRow())
		if rows++; row.index == len(b.ranks)-1 {
			progress(rows)
		}
		return true
	})
	if err != nil {
		return err
	}
	return writer.Close()
}

// idKind returns the narrowest type that holds every id, or the one that the input declared.
func (r *Reader) idKind() export.Kind {
	switch last := r.Graph.Vertices - 1; {
	case r.Graph.TextIDs && r.IDType == edgeio.IDUUID:
		return export.UUID
	case r.Graph.TextIDs || r.IDType == edgeio.IDString:
		return export.Text
	case last < r.Graph.NegativeIDs || r.lookup.Number(last) <= math.MaxInt64:
		return export.Int64
	case r.Graph.NegativeIDs == 0:
		return export.Uint64
	}
	return export.Text
}

func (r *Reader) columns(idKind export.Kind) []export.Column {
	columns := []export.Column{{Name: "id", Kind: idKind}}
	for i, field := range r.Schema.Fields {
		column := export.Column{Name: field.Name, Kind: export.Int64, Nullable: i == 0 && r.Schema.Distance}
		switch {
		case isVertex(&field):
			column.Kind, column.Nullable = idKind, true
		case field.Kind == engine.FloatField:
			column.Kind = export.Float64
		case field.Kind == engine.BoolField:
			column.Kind = export.Bool
		case field.Kind == engine.UintField && field.Size == wordBytes:
			column.Kind = export.Uint64
		}
		columns = append(columns, column)
	}
	if r.Graph.Labelled {
		columns = append(columns, export.Column{Name: "label", Kind: export.Text})
	}
	return distinct(columns)
}

// distinct renames a column that has the name of an earlier one, as a program's own "id" would.
func distinct(columns []export.Column) []export.Column {
	for i := range columns {
		for slices.ContainsFunc(columns[:i], func(c export.Column) bool { return c.Name == columns[i].Name }) {
			columns[i].Name += "_"
		}
	}
	return columns
}
