package delimited

import (
	"encoding/binary"
	"math"
	"math/bits"
	"slices"

	"github.com/ooc/ooc/internal/edgeio"
	"github.com/ooc/ooc/internal/input/number"
	"github.com/ooc/ooc/internal/input/record"
	"github.com/ooc/ooc/internal/input/stream"
	"github.com/ooc/ooc/internal/raw"
)

// The fast path reads rows of small, unsigned, plain integers with one byte between them, eight
// digits at a time. It leaves any other row to the general path, so it never reports an error.

// plainWindow is how much of a row the fast path looks at. Indexes are reduced modulo 256, which
// spares bounds checks and changes nothing, as plainColumns numbers end sooner than that.
const (
	plainWindow  = 256 + 8
	plainColumns = 8
)

type window = [plainWindow]byte

// isPlain reports whether rows start with the source, the target and any weight, in that order.
func (p *Parser) isPlain() bool {
	first := 0
	if p.Entries != nil && p.Entries.Tag != 0 {
		first = 1
	}
	return p.IsSimple() && !p.Bipartite && p.Width <= plainColumns && len(p.Separator) == 1 && !p.Braces &&
		p.Source[0] == first && p.Target[0] == first+1 && (p.Weight == record.None || p.Weight == first+2) &&
		p.IDs[0] != record.AmongFloats && p.IDs[1] != record.AmongFloats && p.Attribute == "" &&
		(p.Header == nil || !number.IsInteger(p.Header[0]))
}

// parsePlain adds the plain rows at the start of text, one to a line, and returns the rest.
func (p *Parser) parsePlain(text []byte, batch *edgeio.Batch) []byte {
	separator, other := p.Separator[0], p.Separator[0]
	if p.Separator == Spaces {
		other = '\t'
	}
	lowest, highest, tag := uint64(0), uint64(math.MaxUint64), byte(0)
	if p.Entries != nil {
		lowest, highest, tag = 1, uint64(p.Entries.Rows), p.Entries.Tag
	}
	numbers := batch.Numbers
	twoColumns := p.Width == p.Target[0]+1
	if twoColumns && p.Entries == nil && len(text) >= plainWindow {
		numbers = slices.Grow(numbers, min(len(text), stream.ChunkBytes)/4)
		count, size := parsePairs(text, numbers[len(numbers):cap(numbers)], separator, other)
		numbers = numbers[:len(numbers)+count]
		text = text[size:]
	}
	for len(text) >= plainWindow {
		w, start := (*window)(text), uint8(0)
		if tag != 0 {
			start = 2
			if w[0] != tag || w[1] != ' ' {
				break
			}
		}
		source, count := eightDigits(w, start)
		if count == 8 {
			source, count = moreDigits(w, start, source)
		}
		at := start + count
		if count == 0 || w[start] == '0' && count > 1 || w[at] != separator && w[at] != other {
			break
		}
		start = at + 1
		target, count := eightDigits(w, start)
		if count == 8 {
			target, count = moreDigits(w, start, target)
		}
		if count == 0 || w[start] == '0' && count > 1 || min(source, target) < lowest || max(source, target) > highest {
			break
		}
		at = start + count
		if w[at] != '\n' || !twoColumns {
			if at = p.finishPlain(w, at, other, batch); at == 0 {
				break
			}
		}
		numbers = append(numbers, source, target)
		text = text[int(at)+1:]
	}
	batch.Edges += (len(numbers) - len(batch.Numbers)) / 2
	batch.Numbers = numbers
	if len(batch.Negative) > 0 {
		batch.PadNegative()
	}
	return text
}

// parsePairs is parsePlain for the commonest rows: two numbers of up to eight digits, and nothing else.
// It returns how many numbers it stored, and how much text they took. With so little to keep, its loop
// stays in registers.
//
//go:noinline
func parsePairs(text []byte, numbers []uint64, separator, other byte) (count int, size uint) {
	const longest = 2*8 + 2
	for ; size+longest <= uint(len(text)) && count+1 < len(numbers); count += 2 {
		first := raw.ValueAt[uint64](text, size)
		digits := countDigits(first)
		second := raw.ValueAt[uint64](text, size+digits+1)
		others := countDigits(second)
		end := digits + 1 + others
		if between := text[size+digits]; between != separator && between != other || text[size+end] != '\n' ||
			!isPlainNumber(first, digits) || !isPlainNumber(second, others) {
			break
		}
		numbers[count], numbers[count+1] = valueOfDigits(first, digits), valueOfDigits(second, others)
		size += end + 1
	}
	return count, size
}

// isPlainNumber reports whether a word starts with digits that have no zero in front.
func isPlainNumber(word uint64, digits uint) bool {
	return digits > 0 && (byte(word) != '0' || digits == 1)
}

// finishPlain reads what follows the target. It adds any weight and returns where the newline is,
// or returns 0.
func (p *Parser) finishPlain(w *window, at uint8, otherSeparator byte, batch *edgeio.Batch) uint8 {
	var weight float64
	for column := p.Target[0] + 1; column < p.Width; column++ {
		if w[at] != p.Separator[0] && w[at] != otherSeparator {
			return 0
		}
		whole, count := digits(w, at+1)
		at += 1 + count
		if count == 0 {
			return 0
		}
		if column != p.Weight {
			continue
		}
		weight = float64(whole)
		if w[at] == '.' && p.DecimalMark == '.' {
			// Up to 15 digits, both sides of the division are exact, so it rounds correctly.
			fraction, places := digits(w, at+1)
			at += 1 + places
			if places == 0 || count+places > 15 {
				return 0
			}
			weight = float64(whole*number.PowersOfTen[places]+fraction) / float64(number.PowersOfTen[places])
		}
	}
	if w[at] == ' ' {
		at++
	}
	if w[at] == '\r' {
		at++
	}
	if w[at] != '\n' {
		return 0
	}
	if p.Weight != record.None {
		batch.Weights = append(batch.Weights, weight)
	}
	return at
}

// eightDigits returns the value and the count of the digits at the given index, up to eight of them.
func eightDigits(w *window, at uint8) (value uint64, count uint8) {
	word := binary.LittleEndian.Uint64(w[at:])
	digits := countDigits(word)
	return valueOfDigits(word, digits), uint8(digits)
}

// countDigits returns how many of a word's first bytes are digits.
func countDigits(word uint64) uint {
	word ^= 0x3030303030303030
	return uint(bits.TrailingZeros64((word+0x7676767676767676|word)&0x8080808080808080)) / 8
}

// valueOfDigits returns the number that the first 1 to 8 bytes of a word spell.
func valueOfDigits(word uint64, digits uint) uint64 {
	word = word << ((64 - 8*digits) & 63) & 0x0f0f0f0f0f0f0f0f * (10<<8 + 1) >> 8 & 0x00ff00ff00ff00ff
	word = word * (100<<16 + 1) >> 16 & 0x0000ffff0000ffff
	return word * (10000<<32 + 1) >> 32
}

// moreDigits carries on after eight digits. Its count is 0 past 19, where the value may overflow.
func moreDigits(w *window, start uint8, value uint64) (uint64, uint8) {
	for count := uint8(8); count <= 19; count += 8 {
		more, n := eightDigits(w, start+count)
		if n == 0 {
			return value, count
		}
		value = value*number.PowersOfTen[n] + more
		if n < 8 && count+n <= 19 {
			return value, count + n
		}
		if n < 8 {
			break
		}
	}
	return 0, 0
}

func digits(w *window, at uint8) (value uint64, count uint8) {
	if value, count = eightDigits(w, at); count == 8 {
		return moreDigits(w, at, value)
	}
	return value, count
}
