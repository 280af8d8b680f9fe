package ask

import (
	"github.com/ooc/ooc/internal/edgeio"
	"github.com/ooc/ooc/internal/export"
	"github.com/ooc/ooc/shards"
)

// Cells lets a row of an answer describe itself once, for both the header and the body of a table.
type Cells struct {
	shards.Info
	IDKind export.Kind
	// Until To is set, each cell adds its column to Columns.
	Columns []export.Column
	To      export.Cells
}

// declare reports whether the cell was one of the header.
func (c *Cells) declare(name string, kind export.Kind, nullable bool) bool {
	if c.To == nil {
		c.Columns = append(c.Columns, export.Column{Name: name, Kind: kind, Nullable: nullable})
	}
	return c.To == nil
}

// ID adds the id of a vertex, with the type that it has in any export.
func (c *Cells) ID(name, id string) {
	if c.declare(name, c.IDKind, false) {
		return
	}
	number, negative, _ := edgeio.ParseInteger([]byte(id))
	switch {
	case c.TextIDs:
		c.To.Text([]byte(id))
	case negative:
		c.To.Int(int64(number))
	default:
		c.To.Uint(number)
	}
}

// Count adds a whole number.
func (c *Cells) Count(name string, count int) {
	if !c.declare(name, export.Int64, false) {
		c.To.Int(int64(count))
	}
}

// Number adds a float, or an empty cell if there is none.
func (c *Cells) Number(name string, number float64, exists bool) {
	switch {
	case c.declare(name, export.Float64, true):
	case exists:
		c.To.Float(number)
	default:
		c.To.Null()
	}
}

// Weight adds a weight, if the graph has them.
func (c *Cells) Weight(weight float64, exists bool) {
	if c.Weighted {
		c.Number("weight", weight, exists)
	}
}

// Label adds a label, if the graph has them.
func (c *Cells) Label(label string) {
	if c.Labelled && !c.declare("label", export.Text, false) {
		c.To.Text([]byte(label))
	}
}
