package packing

import (
	"math/bits"

	"github.com/ooc/ooc/internal/raw"
)

// A list is its first neighbour in 32 bits, and then groups of gaps, each less one. A group is a
// byte that gives their width in bits, and the bits. Where most gaps are zero, as on the web, that
// byte has skipsZeros set. A bit for each gap then says whether it is stored, and only those follow.
const (
	// GroupGaps is how many gaps share a width.
	GroupGaps = 32
	// GroupBytes bounds what a list's first neighbour and one group take.
	GroupBytes = 4 + 1 + 4*GroupGaps
	skipsZeros = 0x80
)

// AppendGaps appends one group of the neighbours after previous, which it overwrites.
func AppendGaps(out []byte, neighbors []uint32, previous uint32) []byte {
	gaps := neighbors
	var all uint32
	var stored uint64
	for i, neighbor := range neighbors {
		gap := neighbor - previous - 1
		gaps[i] = gap
		all |= gap
		stored = stored>>1 | -uint64(gap)&(1<<63)
		previous = neighbor
	}
	stored >>= 64 - len(gaps)
	width, flagBytes := bits.Len32(all), (len(gaps)+7)/8
	// Skipping is slower to decode, so it must save a quarter.
	if 4*(8*flagBytes+width*bits.OnesCount64(stored)) > 3*width*len(gaps) {
		return appendBits(append(out, byte(width)), gaps, 0, uint(width))
	}
	out = little.AppendUint32(append(out, byte(width)|skipsZeros), uint32(stored))
	kept := gaps[:0]
	for ; stored != 0; stored &= stored - 1 {
		kept = append(kept, gaps[bits.TrailingZeros64(stored)])
	}
	return appendBits(out[:len(out)-4+flagBytes], kept, 0, uint(width))
}

// UnpackList decodes the list that starts at a byte of a page.
func UnpackList(page []byte, at uint32, neighbors []uint32) {
	previous := uint32(raw.WordAt(page, at))
	neighbors[0] = previous
	at += 4
	for rest := neighbors[1:]; len(rest) > 0; {
		group := rest[:min(len(rest), GroupGaps)]
		rest = rest[len(group):]
		switch width := uint32(page[at]); {
		case width >= skipsZeros:
			at = unpackSomeGaps(page, at+1, width-skipsZeros, previous, group)
		case len(group) == GroupGaps && width <= widestPacked/4:
			at = unpackNarrowGaps(page, at+1, width, previous, (*[GroupGaps]uint32)(group))
		default:
			at = unpackAllGaps(page, at+1, width, previous, group)
		}
		previous = group[len(group)-1]
	}
}

// unpackAllGaps decodes one group, and returns the byte after it.
func unpackAllGaps(page []byte, at, width, previous uint32, neighbors []uint32) uint32 {
	bit, mask := 8*at, uint32(uint64(1)<<(width&63)-1)
	for i := range neighbors {
		previous += uint32(raw.WordAt(page, bit/8)>>(bit%8))&mask + 1
		neighbors[i] = previous
		bit += width
	}
	return (bit + 7) / 8
}

// unpackNarrowGaps is unpackAllGaps for a full group of which one load holds four gaps.
func unpackNarrowGaps(page []byte, at, width, previous uint32, neighbors *[GroupGaps]uint32) uint32 {
	width &= 15
	bit, mask := 8*at, uint32(1)<<width-1
	for i := 0; i < GroupGaps; i += 4 {
		word := raw.WordAt(page, bit/8) >> (bit % 8)
		first := previous + uint32(word)&mask + 1
		word >>= width
		second := first + uint32(word)&mask + 1
		word >>= width
		third := second + uint32(word)&mask + 1
		previous = third + uint32(word>>width)&mask + 1
		neighbors[i], neighbors[i+1], neighbors[i+2], neighbors[i+3] = first, second, third, previous
		bit += 4 * width
	}
	return bit / 8
}

// unpackSomeGaps is unpackAllGaps for a group that skips zeros. It has no branch on the flags.
func unpackSomeGaps(page []byte, at, width, previous uint32, neighbors []uint32) uint32 {
	flags := uint32(raw.WordAt(page, at))
	bit, mask := 8*at+uint32(len(neighbors)+7)&^7, uint32(uint64(1)<<(width&63)-1)
	for i := range neighbors {
		stored := -(flags & 1)
		previous += uint32(raw.WordAt(page, bit/8)>>(bit%8))&mask&stored + 1
		neighbors[i] = previous
		bit += width & stored
		flags >>= 1
	}
	return (bit + 7) / 8
}
