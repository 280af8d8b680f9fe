package parquetfile

import (
	"encoding/binary"
	"encoding/hex"
	"math"
	"math/big"
	"strconv"
	"time"

	"github.com/parquet-go/parquet-go"
	"github.com/parquet-go/parquet-go/format"

	"github.com/ooc/ooc/internal/edgeio"
)

// A class groups the Parquet types that are read alike.
type class int

const (
	unusable class = iota
	signedClass
	unsignedClass
	floatClass
	decimalClass
	textClass
	uuidClass
	booleanClass
	dateClass
	timestampClass
)

// A valueType is how to read the values of a column.
type valueType struct {
	class class
	kind  parquet.Kind
	size  int           // of a value in bytes, unless they differ
	scale int32         // of a decimal
	unit  time.Duration // of a timestamp
	name  string
}

var (
	classOfKind = map[parquet.Kind]class{
		parquet.Boolean: booleanClass, parquet.Int32: signedClass, parquet.Int64: signedClass, parquet.Int96: timestampClass,
		parquet.Float: floatClass, parquet.Double: floatClass, parquet.ByteArray: textClass, parquet.FixedLenByteArray: textClass,
	}
	sizeOfKind = map[parquet.Kind]int{parquet.Int32: 4, parquet.Int64: 8, parquet.Int96: 12, parquet.Float: 4, parquet.Double: 8}
)

// typeOf also takes the column's element of the schema, as the library passes over FLOAT16.
func typeOf(column *parquet.Column, element *format.SchemaElement) valueType {
	if column.MaxRepetitionLevel() > 0 {
		return valueType{name: "list"}
	}
	t := valueType{kind: column.Type().Kind(), name: column.Type().String()}
	t.size = sizeOfKind[t.kind]
	if t.kind == parquet.FixedLenByteArray {
		t.size = column.Type().Length()
	}
	logical := element.LogicalType.Value
	if annotation := column.Type().LogicalType(); logical == nil && annotation != nil {
		logical = annotation.Value // from an older kind of annotation
	}
	switch logical := logical.(type) {
	case nil:
		t.class = classOfKind[t.kind]
	case *format.IntType:
		t.class = unsignedClass
		if logical.IsSigned {
			t.class = signedClass
		}
	case *format.DecimalType:
		if 0 <= logical.Scale && logical.Scale <= math.MaxUint8 {
			t.class, t.scale = decimalClass, logical.Scale
		}
	case *format.Float16Type:
		t.class, t.name = floatClass, logical.String()
	case *format.StringType, *format.EnumType, *format.JsonType:
		t.class = textClass
	case *format.UUIDType:
		t.class = uuidClass
	case *format.DateType:
		t.class = dateClass
	case *format.TimestampType:
		t.class, t.unit = timestampClass, logical.Unit.Value.Duration()
	}
	return t
}

func (t *valueType) isInteger() bool { return t.class == signedClass || t.class == unsignedClass }

func (t *valueType) isNumeric() bool {
	return t.isInteger() || t.class == floatClass || t.class == decimalClass
}

// idType is IDNone for what cannot be an id by itself.
func (t *valueType) idType() edgeio.IDType {
	switch {
	case t.isInteger(), t.class == decimalClass && t.scale == 0:
		return edgeio.IDInteger
	case t.class == textClass:
		return edgeio.IDString
	case t.class == uuidClass:
		return edgeio.IDUUID
	}
	return edgeio.IDNone
}

// integer returns a value that is stored as an integer, modulo 2^64, and whether it is below zero.
func (t *valueType) integer(value []byte) (number uint64, negative bool) {
	switch {
	case len(value) == 8:
		number = binary.NativeEndian.Uint64(value)
	case t.class == unsignedClass:
		number = uint64(binary.NativeEndian.Uint32(value))
	default:
		number = uint64(int32(binary.NativeEndian.Uint32(value)))
	}
	return number, int64(number) < 0 && t.class != unsignedClass
}

// appendText appends a value as it prints. Dates and times are spelt as in ISO 8601, in UTC.
func (t *valueType) appendText(text, value []byte) []byte {
	switch t.class {
	case signedClass, unsignedClass:
		number, negative := t.integer(value)
		return edgeio.AppendInteger(text, number, negative)
	case floatClass:
		return appendFloat(text, value)
	case decimalClass:
		return t.appendDecimal(text, value)
	case uuidClass:
		return appendUUID(text, value)
	case booleanClass:
		return strconv.AppendBool(text, value[0] == 1)
	case dateClass:
		days, _ := t.integer(value)
		return time.Unix(int64(days)*secondsInDay, 0).UTC().AppendFormat(text, time.DateOnly)
	case timestampClass:
		return t.timestamp(value).UTC().AppendFormat(text, time.RFC3339Nano)
	}
	return append(text, value...)
}

const secondsInDay = 24 * 60 * 60

func (t *valueType) timestamp(value []byte) time.Time {
	count := int64(binary.NativeEndian.Uint64(value))
	if t.kind == parquet.Int96 { // nanoseconds, and then a Julian day
		const dayOfEpoch = 2440588
		return time.Unix((int64(binary.NativeEndian.Uint32(value[8:]))-dayOfEpoch)*secondsInDay, count)
	}
	perSecond := int64(time.Second / t.unit)
	return time.Unix(count/perSecond, count%perSecond*int64(t.unit))
}

func appendFloat(text, value []byte) []byte {
	switch len(value) {
	case 8:
		return strconv.AppendFloat(text, math.Float64frombits(binary.NativeEndian.Uint64(value)), 'g', -1, 64)
	case 4:
		return strconv.AppendFloat(text, float64(math.Float32frombits(binary.NativeEndian.Uint32(value))), 'g', -1, 32)
	}
	// A half has a sign, 5 bits of exponent and 10 of fraction.
	half := binary.LittleEndian.Uint16(value)
	exponent, fraction := int(half>>10&31), float64(half&1023)
	size := math.Ldexp(1024+fraction, exponent-25)
	switch {
	case exponent == 0:
		size = math.Ldexp(fraction, -24)
	case exponent == 31 && fraction == 0:
		size = math.Inf(1)
	case exponent == 31:
		size = math.NaN()
	}
	return strconv.AppendFloat(text, math.Copysign(size, float64(int16(half))), 'g', -1, 64)
}

func (t *valueType) appendDecimal(text, value []byte) []byte {
	if t.kind == parquet.Int32 || t.kind == parquet.Int64 {
		number, negative := t.integer(value)
		text = edgeio.AppendInteger(text, number, negative)
	} else {
		number := new(big.Int).SetBytes(value) // in two's complement
		if len(value) > 0 && value[0] >= 0x80 {
			number.Sub(number, new(big.Int).Lsh(big.NewInt(1), 8*uint(len(value))))
		}
		text = number.Append(text, 10)
	}
	if t.scale == 0 {
		return text
	}
	return strconv.AppendInt(append(text, "e-"...), int64(t.scale), 10)
}

func appendUUID(text, id []byte) []byte {
	for _, length := range [...]int{4, 2, 2, 2} {
		text = append(hex.AppendEncode(text, id[:length]), '-')
		id = id[length:]
	}
	return hex.AppendEncode(text, id)
}
