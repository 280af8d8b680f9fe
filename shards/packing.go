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
		at, pending, filled = at+int(filled>>3), pending>>(filled&^7), filled&7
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

// readIntegers fills values from what appendIntegers wrote, and returns the rest of data.
func readIntegers[T integer | float64](data []byte, values []T) []byte {
	base, width, packed := little.Uint64(data), uint(data[8]), data[9:cap(data)]
	mask := uint64(1)<<width - 1
	for i, bit := 0, uint(0); i < len(values); i, bit = i+1, bit+width {
		values[i] = T(int64(base + little.Uint64(packed[bit>>3:])>>(bit&7)&mask))
	}
	return data[9+(len(values)*int(width)+7)/8:]
}

// The first byte of a list of floats.
const (
	wholeNumbers = iota
	plainFloats
)

// floatPacker appends lists of floats, packed as integers where that is exact.
type floatPacker struct{ whole []uint64 }

func (p *floatPacker) append(out []byte, values []float64) []byte {
	p.whole = p.whole[:0]
	for _, value := range values {
		if math.Signbit(value) || value > 1<<53 || value != math.Trunc(value) {
			return append(append(out, plainFloats), raw.Bytes(values)...)
		}
		p.whole = append(p.whole, uint64(value))
	}
	return appendIntegers(append(out, wholeNumbers), p.whole)
}

func readFloats(data []byte, values []float64) []byte {
	if data[0] == wholeNumbers {
		return readIntegers(data[1:], values)
	}
	return data[1+copy(raw.Bytes(values), data[1:]):]
}

// weightPacker gathers the weights of one page or block. They are stored as a count, every edge's
// least weight, a second count, and then the index, greatest weight and sum of each repeated edge.
type weightPacker struct {
	floats               floatPacker
	least, greatest, sum []float64
	repeated             []uint32
}

func (p *weightPacker) add(weight Weight) {
	if weight.Greatest != weight.Least || weight.Sum != weight.Least {
		p.repeated = append(p.repeated, uint32(len(p.least)))
		p.greatest, p.sum = append(p.greatest, weight.Greatest), append(p.sum, weight.Sum)
	}
	p.least = append(p.least, weight.Least)
}

// drain appends the weights, and starts afresh.
func (p *weightPacker) drain(out []byte) []byte {
	out = p.floats.append(little.AppendUint32(out, uint32(len(p.least))), p.least)
	if out = little.AppendUint32(out, uint32(len(p.repeated))); len(p.repeated) > 0 {
		out = p.floats.append(p.floats.append(appendIntegers(out, p.repeated), p.greatest), p.sum)
	}
	p.least, p.greatest, p.sum, p.repeated = p.least[:0], p.greatest[:0], p.sum[:0], p.repeated[:0]
	return out
}

// weightReader decodes what a weightPacker wrote.
type weightReader struct {
	repeated []uint32
	others   []float64
}

func (r *weightReader) read(data []byte, rule Rule, into []float64) []float64 {
	weights := into[:little.Uint32(data)]
	data = readFloats(data[4:], weights)
	repeats := int(little.Uint32(data))
	if rule == Least || repeats == 0 {
		return weights
	}
	r.repeated, r.others = resized(r.repeated, repeats), resized(r.others, repeats)
	if data = readFloats(readIntegers(data[4:], r.repeated), r.others); rule == Sum {
		readFloats(data, r.others)
	}
	for i, index := range r.repeated {
		weights[index] = r.others[i]
	}
	return weights
}

// resized returns a slice of the given length, in the room of buffer if that is enough.
func resized[T any](buffer []T, length int) []T { return slices.Grow(buffer[:0], length)[:length] }
