package shards

import (
	"encoding/binary"
	"math"
	"math/bits"
	"slices"

	"github.com/ooc/ooc/internal/raw"
)

// Decoders load whole words, so they may look up to seven bytes past the length of their input,
// into its capacity. storage.Envelope promises that room.

var little = binary.LittleEndian

type integer interface{ uint32 | uint64 }

// widestPacked is the widest field that one unaligned load reaches at any bit offset.
const widestPacked = 56

// appendBits appends each value less base in width bits, low bits first, padded to a byte.
func appendBits[T integer](out []byte, values []T, base T, width uint) []byte {
	at, size := len(out), (len(values)*int(width)+7)/8
	out = slices.Grow(out, size+8)[:at+size+8]
	var pending uint64
	var filled uint
	for _, value := range values {
		pending |= uint64(value-base) << (filled & 63)
		filled += width
		little.PutUint64(out[at:], pending)
		at += int(filled >> 3)
		pending >>= filled &^ 7
		filled &= 7
	}
	return out[:len(out)-8]
}

// appendIntegers appends their least value, a width in bits, and their differences from it.
func appendIntegers[T integer](out []byte, values []T) []byte {
	base := slices.Min(values)
	width := uint(bits.Len64(uint64(slices.Max(values) - base)))
	if width > widestPacked {
		width = 64
	}
	return appendBits(append(little.AppendUint64(out, uint64(base)), byte(width)), values, base, width)
}

// packed is a list that appendIntegers wrote, which is read where it lies. The compiler keeps a
// struct in registers only if it is this small.
type packed struct{ bytes []byte }

const packedHeader = 9

func openPacked(data []byte) packed { return packed{data[:cap(data)]} }

// afterPacked returns the rest of data, which starts with a list of count values.
func afterPacked(data []byte, count int) []byte { return data[packedHeader+(count*int(data[8])+7)/8:] }

func (p packed) at(i int) uint64 {
	width := uint32(p.bytes[8])
	bit := 8*packedHeader + uint32(i)*width
	return raw.WordAt(p.bytes, 0) + raw.WordAt(p.bytes, bit/8)>>(bit%8)&(1<<width-1)
}

// unpackIntegers fills into with a list's values from the start-th on. Floats get them as whole numbers.
func unpackIntegers[T integer | float64](list packed, start int, into []T) {
	base, width := raw.WordAt(list.bytes, 0), uint32(list.bytes[8])
	bit, mask := 8*packedHeader+uint32(start)*width, uint64(1)<<width-1
	for i := range into {
		into[i] = T(int64(base + raw.WordAt(list.bytes, bit/8)>>(bit%8)&mask))
		bit += width
	}
}

// The first byte of a list of floats says what its packed integers are.
const (
	wholeNumbers = iota
	floatBits
)

func isWhole(value float64) bool {
	return !math.Signbit(value) && value <= 1<<53 && value == math.Trunc(value)
}

// floatPacker appends lists of floats, as whole numbers where that is exact.
type floatPacker struct{ whole []uint64 }

func (p *floatPacker) append(out []byte, values []float64) []byte {
	p.whole = p.whole[:0]
	for _, value := range values {
		if !isWhole(value) {
			return appendIntegers(append(out, floatBits), raw.View[uint64](raw.Bytes(values), len(values)))
		}
		p.whole = append(p.whole, uint64(value))
	}
	return appendIntegers(append(out, wholeNumbers), p.whole)
}

// readFloats fills into from a list of floats, from its start-th on.
func readFloats(data []byte, start int, into []float64) {
	list := openPacked(data[1:])
	if data[0] == wholeNumbers {
		unpackIntegers(list, start, into)
	} else {
		unpackIntegers(list, start, raw.View[uint64](raw.Bytes(into), len(into)))
	}
}

func afterFloats(data []byte, count int) []byte { return afterPacked(data[1:], count) }

// resized returns a slice of the given length, in the room of buffer if that is enough.
func resized[T any](buffer []T, length int) []T { return slices.Grow(buffer[:0], length)[:length] }
