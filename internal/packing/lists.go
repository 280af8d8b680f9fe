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

// Overrun is how many numbers UnpackLists may write past the end of the last list.
const Overrun = 3

// A StoredList is a list of Count neighbours that starts at a byte of a page.
type StoredList struct {
	Page      *raw.Page
	At, Count uint32
}

// UnpackLists decodes lists one after another, into room for them and for Overrun more. It takes four
// gaps at a time, so that most short lists take the same branches.
func UnpackLists(lists []StoredList, into []uint32) {
	next := 0
	for i := range lists {
		if lists[i].Count == 0 {
			continue
		}
		page, bit, end := lists[i].Page, 8*uint(lists[i].At), next+int(lists[i].Count)
		previous := uint32(page.WordAtBit(bit))
		into[next] = previous
		bit += 32
		for next++; next < end; next = min(next+GroupGaps, end) {
			width := uint(uint8(page.WordAtBit(bit)))
			bit += 8
			groupEnd := min(next+GroupGaps, end)
			if width >= skipsZeros {
				bit, previous = unpackSomeGaps(page, bit, width-skipsZeros, previous, into[next:groupEnd])
				continue
			}
			mask := uint32(uint64(1)<<(width&63) - 1)
			for at := next; at < groupEnd; at += 4 {
				four := (*[4]uint32)(into[at : at+4])
				// One load holds two gaps, unless they are of the widest.
				low, high := page.WordAtBit(bit), page.WordAtBit(bit+2*width)
				second, fourth := low>>(width&63), high>>(width&63)
				if width > widestPacked/2 {
					second, fourth = page.WordAtBit(bit+width), page.WordAtBit(bit+3*width)
				}
				four[0] = previous + uint32(low)&mask + 1
				four[1] = four[0] + uint32(second)&mask + 1
				four[2] = four[1] + uint32(high)&mask + 1
				previous = four[2] + uint32(fourth)&mask + 1
				four[3] = previous
				bit += 4 * width
			}
		}
	}
}

// unpackSomeGaps decodes a group that skips zeros. If that is a full one, it returns the first bit of the
// next, and its last neighbour.
func unpackSomeGaps(page *raw.Page, bit, width uint, previous uint32, neighbors []uint32) (uint, uint32) {
	count := uint(len(neighbors))
	flags, mask := page.WordAtBit(bit)&(1<<(count&63)-1), uint32(uint64(1)<<(width&63)-1)
	bit += (count + 7) &^ 7
	var gaps [GroupGaps]uint32
	for ; flags != 0; flags &= flags - 1 {
		gaps[bits.TrailingZeros64(flags)%GroupGaps] = uint32(page.WordAtBit(bit)) & mask
		bit += width
	}
	for at := uint(0); at < count; at += 4 {
		from, four := (*[4]uint32)(gaps[at&(GroupGaps-4):]), (*[4]uint32)(neighbors[at:at+4])
		first := previous + from[0] + 1
		second := first + from[1] + 1
		third := second + from[2] + 1
		previous = third + from[3] + 1
		four[0], four[1], four[2], four[3] = first, second, third, previous
	}
	return (bit + 7) &^ 7, previous
}
