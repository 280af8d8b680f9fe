package input

import (
	"encoding/hex"
	"math"
	"math/big"
	"strconv"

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
)

// A valueType is how to read the values of a Parquet column.
type valueType struct {
	class class
	scale int32 // of a decimal
	name  string
}

func typeOf(column *parquet.Column) valueType {
	t := valueType{name: column.Type().String()}
	if column.MaxRepetitionLevel() > 0 {
		return valueType{name: "list"}
	}
	var logical format.LogicalTypeValue
	if annotation := column.Type().LogicalType(); annotation != nil {
		logical = annotation.Value
	}
	switch logical := logical.(type) {
	case nil:
		t.class = plainClass(column.Type())
	case *format.IntType:
		if t.class = unsignedClass; logical.IsSigned {
			t.class = signedClass
		}
	case *format.DecimalType:
		if 0 <= logical.Scale && logical.Scale <= math.MaxUint8 {
			t.class, t.scale = decimalClass, logical.Scale
		}
	case *format.StringType, *format.EnumType, *format.JsonType:
		t.class = textClass
	case *format.UUIDType:
		t.class = uuidClass
	}
	return t
}

func plainClass(t parquet.Type) class {
	switch t.Kind() {
	case parquet.Int32, parquet.Int64:
		return signedClass
	case parquet.Float, parquet.Double:
		return floatClass
	case parquet.FixedLenByteArray:
		if t.Length() == 16 {
			return uuidClass
		}
		return textClass
	case parquet.ByteArray:
		return textClass
	}
	return unusable
}

func (t valueType) isInteger() bool { return t.class == signedClass || t.class == unsignedClass }

func (t valueType) isNumeric() bool {
	return t.isInteger() || t.class == floatClass || t.class == decimalClass
}

// idType is IDNone for floats, which may have rounded distinct ids to one.
func (t valueType) idType() edgeio.IDType {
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
func (t valueType) integer(value parquet.Value) (number uint64, negative bool) {
	signed := value.Int64()
	if value.Kind() == parquet.Int32 {
		if signed = int64(value.Int32()); t.class == unsignedClass {
			signed = int64(value.Uint32())
		}
	}
	return uint64(signed), signed < 0 && t.class != unsignedClass
}

// appendText appends a value as it prints, and nothing for a null.
func (t valueType) appendText(text []byte, value parquet.Value) []byte {
	switch {
	case value.IsNull():
		return text
	case t.isInteger():
		number, negative := t.integer(value)
		return edgeio.AppendInteger(text, number, negative)
	case t.class == decimalClass:
		return t.appendDecimal(text, value)
	case t.class == uuidClass:
		return appendUUID(text, value.ByteArray())
	case value.Kind() == parquet.Float:
		return strconv.AppendFloat(text, float64(value.Float()), 'g', -1, 32)
	case value.Kind() == parquet.Double:
		return strconv.AppendFloat(text, value.Double(), 'g', -1, 64)
	}
	return append(text, value.ByteArray()...)
}

func (t valueType) appendDecimal(text []byte, value parquet.Value) []byte {
	if kind := value.Kind(); kind == parquet.Int32 || kind == parquet.Int64 {
		number, negative := t.integer(value)
		text = edgeio.AppendInteger(text, number, negative)
	} else {
		twosComplement := value.ByteArray()
		number := new(big.Int).SetBytes(twosComplement)
		if len(twosComplement) > 0 && twosComplement[0] >= 0x80 {
			number.Sub(number, new(big.Int).Lsh(big.NewInt(1), 8*uint(len(twosComplement))))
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
		text, id = append(hex.AppendEncode(text, id[:length]), '-'), id[length:]
	}
	return hex.AppendEncode(text, id)
}
