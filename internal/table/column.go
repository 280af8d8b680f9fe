package table

import (
	"encoding/binary"
	"math"
	"strconv"

	"github.com/ooc/ooc/engine"
	"github.com/ooc/ooc/internal/export"
	"github.com/ooc/ooc/storage"
)

const (
	wordBytes = 8
	signBit   = 1 << 63
	// noVertex is the rank of a field that is out of range. It is written as null.
	noVertex = math.MaxUint32
)

var little = binary.LittleEndian

// A column is one field of a source's values. Its methods take the field's bytes as the low bits of a word.
type column struct {
	engine.Field
	source *source
	// kind is how it is written, unless it names a vertex.
	kind                           export.Kind
	isSigned, isVertex, isDistance bool
	// Bits up to ordered are numbers from 0 up, in order, and include infinity.
	ordered uint64
	// Bits from unreached up to ordered stand for no distance, if the column is one.
	unreached uint64
	// sizes, once counted, has the number of members of the group that each rank names, as a uint32.
	sizes storage.File
}

func newColumn(s *source, field engine.Field, isDistance bool) *column {
	c := &column{Field: field, source: s, kind: export.Int64, isDistance: isDistance}
	c.ordered = math.MaxUint64 >> (64 - 8*field.Size)
	switch field.Kind {
	case engine.RankField, engine.PositionField:
		c.isVertex = true
	case engine.BoolField:
		c.kind = export.Bool
	case engine.IntField:
		c.isSigned = true
		c.ordered /= 2
	case engine.UintField:
		if field.Size == wordBytes {
			c.kind = export.Uint64
		}
	case engine.FloatField:
		c.kind = export.Float64
		c.ordered = math.Float64bits(math.Inf(1))
		if field.Size == 4 {
			c.ordered = uint64(math.Float32bits(float32(math.Inf(1))))
		}
	}
	c.unreached = c.ordered
	if c.kind == export.Float64 {
		c.unreached-- // the greatest finite float also stands for no distance
	}
	return c
}

// isGroup reports whether a field of a schema puts each vertex in a group that is named after a vertex.
func isGroup(schema engine.Schema, field engine.Field) bool {
	return field.Kind == engine.RankField && schema.Fields[0].Kind == engine.RankField && !schema.Distance && !schema.Edges
}

// GroupColumns returns the names of a schema's columns of groups.
func GroupColumns(schema engine.Schema) (names []string) {
	for _, field := range schema.Fields {
		if isGroup(schema, field) {
			names = append(names, field.Name)
		}
	}
	return names
}

// MainField returns the index of the field that rows are ranked by: the first, or an edge's weight.
func MainField(schema engine.Schema) int {
	if schema.Edges && len(schema.Fields) > edgeEnds {
		return edgeEnds
	}
	return 0
}

func (r *Reader) main() *column { return r.columns[MainField(r.sources[0].Schema)] }

// HasGroups reports whether a schema's first column is one of groups, as components and communities are.
func HasGroups(schema engine.Schema) bool { return isGroup(schema, schema.Fields[0]) }

// in returns the column's bits in a value of its source.
func (c *column) in(value []byte) uint64 {
	value = value[c.Offset:]
	switch c.Size {
	case 8:
		return little.Uint64(value)
	case 4:
		return uint64(little.Uint32(value))
	case 2:
		return uint64(little.Uint16(value))
	}
	return uint64(value[0])
}

func (c *column) isUnreached(bits uint64) bool {
	return c.isDistance && c.unreached <= bits && bits <= c.ordered
}

func (c *column) signed(bits uint64) int64 {
	unused := 64 - 8*c.Size
	return int64(bits<<unused) >> unused
}

func (c *column) float(bits uint64) float64 {
	if c.Size == 4 {
		return float64(math.Float32frombits(uint32(bits)))
	}
	return math.Float64frombits(bits)
}

// decimal is float, but a 32-bit float becomes the decimal that it prints as.
func (c *column) decimal(bits uint64) float64 {
	value := c.float(bits)
	if c.Size == 4 {
		var text [32]byte
		value, _ = strconv.ParseFloat(string(strconv.AppendFloat(text[:0], value, 'e', -1, 32)), 64)
	}
	return value
}

// number returns the nearest float to a field of any kind, or NaN for no distance.
func (c *column) number(bits uint64) float64 {
	switch {
	case c.isUnreached(bits):
		return math.NaN()
	case c.kind == export.Float64:
		return c.float(bits)
	case c.isSigned:
		return float64(c.signed(bits))
	}
	return float64(bits)
}

// rankOf returns the rank of the vertex that a column names.
func (r *Reader) rankOf(w *worker, c *column, bits uint64) uint32 {
	switch {
	case bits >= uint64(r.Graph.Vertices):
		return noVertex
	case c.Kind == engine.PositionField:
		return w.lookup.Rank(uint32(bits))
	}
	return uint32(bits)
}

// sortKey maps the main column to keys that are least for the rows that matter most.
func (r *Reader) sortKey(w *worker, bits uint64) uint64 {
	c, key := r.main(), bits
	switch {
	case c.kind == export.Float64:
		value := c.float(bits)
		if math.IsNaN(value) {
			return math.MaxUint64
		}
		key = math.Float64bits(value) | signBit
		if value < 0 {
			key = ^key
		}
	case c.isSigned:
		key = uint64(c.signed(bits)) ^ signBit
	case c.isVertex:
		key = uint64(r.rankOf(w, c, bits))
		if key == noVertex {
			return math.MaxUint64
		}
	}
	if c.isDistance {
		return key
	}
	return ^key
}
