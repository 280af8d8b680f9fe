package input

import (
	"encoding/binary"
	"math"
	"math/bits"

	"github.com/ooc/ooc/internal/edgeio"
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

var powersOfTen = [...]uint64{1, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8, 1e9, 1e10, 1e11, 1e12, 1e13, 1e14, 1e15}

// isPlain reports whether rows start with the source, the target and any weight, in that order.
func (l *layout) isPlain() bool {
	first := 0
	if l.size != nil && l.size.tag != 0 {
		first = 1
	}
	return !l.bipartite && l.width <= plainColumns && l.source == first && l.target == first+1 &&
		(l.weight == none || l.weight == first+2) && (l.header == nil || !isInteger(l.header[0]))
}

// parsePlain adds the plain rows at the start of text, one to a line, and returns the rest.
func (l *layout) parsePlain(text []byte, batch *edgeio.Batch) []byte {
	separator, other := l.separator, l.separator
	if separator == spaces {
		other = '\t'
	}
	lowest, highest, tag := uint64(0), uint64(math.MaxUint64), byte(0)
	if l.size != nil {
		lowest, highest, tag = 1, uint64(l.size.rows), l.size.tag
	}
	numbers, twoColumns := batch.Numbers, l.width == l.target+1
	for len(text) >= plainWindow {
		w, start := (*window)(text), uint8(0)
		if tag != 0 {
			if start = 2; w[0] != tag || w[1] != ' ' {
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
		if at = start + count; w[at] != '\n' || !twoColumns {
			if at = l.finishPlain(w, at, other, batch); at == 0 {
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

// finishPlain reads what follows the target. It adds any weight and returns where the newline is,
// or returns 0.
func (l *layout) finishPlain(w *window, at uint8, otherSeparator byte, batch *edgeio.Batch) uint8 {
	var weight float64
	for column := l.target + 1; column < l.width; column++ {
		if w[at] != l.separator && w[at] != otherSeparator {
			return 0
		}
		whole, count := digits(w, at+1)
		if at += 1 + count; count == 0 {
			return 0
		}
		if column != l.weight {
			continue
		}
		weight = float64(whole)
		if w[at] == '.' && l.decimalMark == '.' {
			// Up to 15 digits, both sides of the division are exact, so it rounds correctly.
			fraction, places := digits(w, at+1)
			if at += 1 + places; places == 0 || count+places > 15 {
				return 0
			}
			weight = float64(whole*powersOfTen[places]+fraction) / float64(powersOfTen[places])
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
	if l.weight != none {
		batch.Weights = append(batch.Weights, weight)
	}
	return at
}

// eightDigits returns the value and the count of the digits at the given index, up to eight of them.
func eightDigits(w *window, at uint8) (value uint64, count uint8) {
	word := binary.LittleEndian.Uint64(w[at:]) ^ 0x3030303030303030
	size := bits.TrailingZeros64((word+0x7676767676767676|word)&0x8080808080808080) &^ 7
	word = word << ((64 - size) & 63) * (10<<8 + 1) >> 8 & 0x00ff00ff00ff00ff
	word = word * (100<<16 + 1) >> 16 & 0x0000ffff0000ffff
	return word * (10000<<32 + 1) >> 32, uint8(size >> 3)
}

// moreDigits carries on after eight digits. Its count is 0 past 19, where the value may overflow.
func moreDigits(w *window, start uint8, value uint64) (uint64, uint8) {
	for count := uint8(8); count <= 19; count += 8 {
		more, n := eightDigits(w, start+count)
		if n == 0 {
			return value, count
		}
		if value = value*powersOfTen[n] + more; n < 8 && count+n <= 19 {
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
