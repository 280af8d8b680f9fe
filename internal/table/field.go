package table

import (
	"encoding/binary"
	"math"
	"strconv"

	"github.com/ooc/ooc/engine"
)

const (
	wordBytes = 8
	signBit   = 1 << 63
)

var little = binary.LittleEndian

// bitsOf returns a field's bytes as the low bytes of a word.
func bitsOf(field *engine.Field, value []byte) uint64 {
	switch value = value[field.Offset:]; field.Size {
	case 8:
		return little.Uint64(value)
	case 4:
		return uint64(little.Uint32(value))
	case 2:
		return uint64(little.Uint16(value))
	}
	return uint64(value[0])
}

func signed(field *engine.Field, bits uint64) int64 {
	unused := 64 - 8*field.Size
	return int64(bits<<unused) >> unused
}

func float(field *engine.Field, bits uint64) float64 {
	if field.Size == 4 {
		return float64(math.Float32frombits(uint32(bits)))
	}
	return math.Float64frombits(bits)
}

// decimal is float, but a 32-bit float becomes the decimal that it prints as.
func decimal(field *engine.Field, bits uint64) float64 {
	value := float(field, bits)
	if field.Size == 4 {
		var text [32]byte
		value, _ = strconv.ParseFloat(string(strconv.AppendFloat(text[:0], value, 'e', -1, 32)), 64)
	}
	return value
}

// number returns the nearest float to a field of any kind.
func number(field *engine.Field, bits uint64) float64 {
	switch field.Kind {
	case engine.FloatField:
		return float(field, bits)
	case engine.IntField:
		return float64(signed(field, bits))
	}
	return float64(bits)
}

func isVertex(field *engine.Field) bool {
	return field.Kind == engine.RankField || field.Kind == engine.PositionField
}

// unreached is a range of bits that stand for no distance. The zero range is empty.
type unreached struct{ least, count uint64 }

func (u unreached) has(bits uint64) bool { return bits-u.least < u.count }

// unreachedIn returns the greatest value of a distance's type: for a float, that and infinity.
func unreachedIn(schema engine.Schema) unreached {
	switch field := schema.Fields[0]; {
	case !schema.Distance:
		return unreached{}
	case field.Kind == engine.FloatField && field.Size == 4:
		return unreached{uint64(math.Float32bits(math.MaxFloat32)), 2}
	case field.Kind == engine.FloatField:
		return unreached{math.Float64bits(math.MaxFloat64), 2}
	case field.Kind == engine.IntField:
		return unreached{math.MaxUint64 >> (65 - 8*field.Size), 1}
	default:
		return unreached{math.MaxUint64 >> (64 - 8*field.Size), 1}
	}
}

// sortKey maps the first column to keys that are least for the rows that matter most.
func (r *Reader) sortKey(bits uint64) uint64 {
	switch field := &r.Schema.Fields[0]; field.Kind {
	case engine.FloatField:
		value := float(field, bits)
		if math.IsNaN(value) {
			return math.MaxUint64
		}
		if bits = math.Float64bits(value) | signBit; value < 0 {
			bits = ^bits
		}
	case engine.IntField:
		bits = uint64(signed(field, bits)) ^ signBit
	case engine.RankField, engine.PositionField:
		rank := r.rankOf(field, bits)
		if bits = uint64(rank); rank == noVertex {
			return math.MaxUint64
		}
	}
	if r.Schema.Distance {
		return bits
	}
	return ^bits
}

// noVertex is the rank of a field that is out of range. It is written as null.
const noVertex = math.MaxUint32

func (r *Reader) rankOf(field *engine.Field, bits uint64) uint32 {
	switch {
	case bits >= uint64(r.Graph.Vertices):
		return noVertex
	case field.Kind == engine.PositionField:
		return r.lookup.Rank(uint32(bits))
	}
	return uint32(bits)
}
