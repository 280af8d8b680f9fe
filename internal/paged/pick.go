package paged

import (
	"math/bits"

	"github.com/ooc/ooc/internal/raw"
)

// Pick copies the values at some indexes of a column of T into a slice. Its loop is short and has no
// call, so the processor's cache misses overlap. It throws.
func Pick[T any](c *Cursor, indexes []uint32, into []T) {
	for done := pickPinned(c.pins, indexes, into); done < len(indexes); {
		into[done] = *raw.First[T](c.Read(int(indexes[done])))
		done++
		done += pickPinned(c.pins, indexes[done:], into[done:])
	}
}

// pickPinned returns how many values it copied before one whose page is not pinned.
//
//go:noinline
func pickPinned[T any](pins []pinned, indexes []uint32, into []T) int {
	size := raw.Size[T]()
	shift, mask := bits.Len(uint(PageBytes/max(size, 1)))-1, len(pins)-1
	into = into[:len(indexes)]
	_ = pins[mask]
	for i, index := range indexes {
		pin := &pins[int(index>>shift)&mask]
		offset := uint((int(index) - pin.readable) * size)
		if offset >= uint(len(pin.bytes)) {
			return i
		}
		into[i] = *raw.At[T](pin.bytes, offset)
	}
	return len(indexes)
}

// Put is the reverse of Pick.
func Put[T any](c *Cursor, indexes []uint32, from []T) {
	from = from[:len(indexes)]
	for i, index := range indexes {
		to := c.Writable(index, raw.Size[T]())
		if to == nil {
			to = c.Write(int(index))
		}
		*raw.First[T](to) = from[i]
	}
}

// Writable is Write with no call, for values of a size. It returns nil if the page is not yet pinned for writing.
func (c *Cursor) Writable(index uint32, size int) []byte {
	shift := bits.Len(uint(PageBytes/max(size, 1))) - 1
	pin := &c.pins[int(index>>shift)&(len(c.pins)-1)]
	if pin.writable != int(index>>shift<<shift) {
		return nil
	}
	return pin.bytes[(int(index)-pin.writable)*size:]
}
