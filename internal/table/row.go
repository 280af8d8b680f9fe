package table

import (
	"strconv"

	"github.com/ooc/ooc/internal/export"
)

// A Row is one vertex.
type Row struct {
	batch *batch
	index int
}

// Tag returns the number that [Reader.At] was given with the row's rank.
func (row Row) Tag() uint64 { return row.batch.tags[row.index] }

// Value returns the bytes of the vertex's values.
func (row Row) Value() []byte { return row.batch.value(row.index) }

// ID returns the vertex's id.
func (row Row) ID() string {
	b, r := row.batch, row.batch.reader
	rank, entry := b.ranks[row.index], b.ids[row.index]
	switch {
	case r.Graph.TextIDs:
		return string(b.text(entry, r.lookup.AppendID, rank))
	case rank < r.Graph.NegativeIDs:
		return strconv.FormatInt(int64(entry), 10)
	}
	return strconv.FormatUint(entry, 10)
}

// WriteID gives to the vertex's id as one cell.
func (row Row) WriteID(to export.Cells) {
	row.batch.writeID(to, row.batch.ranks[row.index], row.batch.ids[row.index])
}

// Label returns the vertex's label, which is empty if it has none.
func (row Row) Label() []byte {
	b := row.batch
	if !b.reader.Graph.Labelled {
		return nil
	}
	return b.text(b.labels[row.index], b.reader.lookup.AppendLabel, b.ranks[row.index])
}

// Fields gives to one cell for each of [Reader.ValueColumns].
func (row Row) Fields(to export.Cells) {
	b, r := row.batch, row.batch.reader
	for i, c := range r.columns {
		bits := b.bits(c, row.index)
		switch {
		case c.isUnreached(bits):
			to.Null()
		case c.isVertex:
			rank := r.rankOf(r.workers[0], c, bits)
			b.writeID(to, rank, b.vertices[i][row.index])
			if c.sizes != nil && rank == noVertex {
				to.Null()
			} else if c.sizes != nil {
				to.Int(int64(b.sizes[i][row.index]))
			}
		case c.kind == export.Float64:
			to.Float(c.decimal(bits))
		case c.kind == export.Bool:
			to.Bool(bits != 0)
		case c.isSigned:
			to.Int(c.signed(bits))
		default:
			to.Uint(bits)
		}
	}
}

func (b *batch) writeID(to export.Cells, rank uint32, entry uint64) {
	r := b.reader
	switch {
	case rank == noVertex:
		to.Null()
	case r.Graph.TextIDs:
		to.Text(b.text(entry, r.lookup.AppendID, rank))
	case rank < r.Graph.NegativeIDs:
		to.Int(int64(entry))
	default:
		to.Uint(entry)
	}
}
