// Package packing has the codecs of a graph's pages: lists of integers, of floats and of neighbours.
// It may import only raw.
package packing

import (
	"encoding/binary"
	"math/bits"
	"slices"

	"github.com/ooc/ooc/internal/raw"
)

// Decoders load whole words, so they may look up to seven bytes past the length of their input,
// into its capacity. storage.Envelope promises that room.

var little = binary.LittleEndian

// Integer is what can be packed.
type Integer interface{ uint32 | uint64 }

// widestPacked is the widest field that one unaligned load reaches at any bit offset.
const widestPacked = 56

// appendBits appends each value less base in width bits, low bits first, padded to a byte.
func appendBits[T Integer](out []byte, values []T, base T, width uint) []byte {
	at, size := len(out), (len(values)*int(width)+7)/8
	out = slices.Grow(out, size+8)[:at+size+8]
	var pending uint64
	var filled uint
	put := func(field uint64, width uint) {
		pending |= field << (filled & 63)
		filled += width
		little.PutUint64(out[at:], pending)
		at += int(filled >> 3)
		pending >>= filled &^ 7
		filled &= 7
	}
	// Each put waits for the one before, so narrow values go two at a time.
	for ; len(values) >= 2 && 2*width <= widestPacked; values = values[2:] {
		put(uint64(values[0]-base)|uint64(values[1]-base)<<(width&63), 2*width)
	}
	for _, value := range values {
		put(uint64(value-base), width)
	}
	return out[:len(out)-8]
}

// AppendIntegers appends their least value, a width in bits, and their differences from it.
func AppendIntegers[T Integer](out []byte, values []T) []byte {
	base, greatest := values[0], values[0]
	for _, value := range values {
		base, greatest = min(base, value), max(greatest, value)
	}
	width := uint(bits.Len64(uint64(greatest - base)))
	if width > widestPacked {
		width = 64
	}
	return appendBits(append(little.AppendUint64(out, uint64(base)), byte(width)), values, base, width)
}

// Packed is a list that AppendIntegers wrote, which is read where it lies. The compiler keeps a
// struct in registers only if it is this small.
type Packed struct{ bytes []byte }

const packedHeader = 9

// Open returns the list that data starts with.
func Open(data []byte) Packed { return Packed{data[:cap(data)]} }

// After returns the rest of data, which starts with a list of count values.
func After(data []byte, count int) []byte { return data[packedHeader+(count*int(data[8])+7)/8:] }

// At returns the i-th value.
func (p Packed) At(i int) uint64 {
	width := uint32(p.bytes[8])
	bit := 8*packedHeader + uint32(i)*width
	return raw.WordAt(p.bytes, 0) + raw.WordAt(p.bytes, bit/8)>>(bit%8)&(1<<width-1)
}

// Unpack fills into with a list's values from the start-th on. Floats get them as whole numbers.
func Unpack[T Integer | float64](list Packed, start int, into []T) {
	base, width := raw.WordAt(list.bytes, 0), uint32(list.bytes[8])
	bit, mask := 8*packedHeader+uint32(start)*width, uint64(1)<<width-1
	data := list.bytes
	// One load holds two narrow values.
	for ; 2*width <= widestPacked && len(into) >= 4; into = into[4:] {
		low, high := raw.WordAt(data, bit/8)>>(bit%8), raw.WordAt(data, (bit+2*width)/8)>>((bit+2*width)%8)
		into[0], into[1] = T(int64(base+low&mask)), T(int64(base+low>>(width&63)&mask))
		into[2], into[3] = T(int64(base+high&mask)), T(int64(base+high>>(width&63)&mask))
		bit += 4 * width
	}
	for i := range into {
		into[i] = T(int64(base + raw.WordAt(data, bit/8)>>(bit%8)&mask))
		bit += width
	}
}
