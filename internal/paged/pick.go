package paged

import "github.com/ooc/ooc/internal/raw"

// Pick copies the values at some indexes of a column of T into a slice. It makes no call for a
// page that is pinned, so the processor's cache misses overlap. It throws.
func Pick[T any](c *Cursor, indexes []uint32, into []T) {
	pins, shift := c.pins, c.pageBits&63
	into = into[:len(indexes)]
	for i, index := range indexes {
		pin := &pins[int(index)>>shift&(len(pins)-1)]
		if (int(index)^pin.readable)>>shift != 0 {
			c.move(pin, int(index), reading)
		}
		into[i] = *raw.First[T](pin.bytes[(int(index)-pin.readable)*raw.Size[T]():])
	}
}

// Put is the reverse of Pick.
func Put[T any](c *Cursor, indexes []uint32, from []T) {
	pins, shift := c.pins, c.pageBits&63
	from = from[:len(indexes)]
	for i, index := range indexes {
		pin := &pins[int(index)>>shift&(len(pins)-1)]
		if (int(index)^pin.writable)>>shift != 0 {
			c.move(pin, int(index), writing)
		}
		*raw.First[T](pin.bytes[(int(index)-pin.writable)*raw.Size[T]():]) = from[i]
	}
}

// Resident is all the pages of a column whose values have a size that is a power of two.
type Resident []*[PageBytes]byte

// PinAll appends the pages of the first count values, which are valid until Release. The Cursor must
// be able to pin them all. It throws.
func (c *Cursor) PinAll(pages Resident, count uint32) Resident {
	for index := 0; index < int(count); index += 1 << c.pageBits {
		pages = append(pages, (*[PageBytes]byte)(c.Read(index)))
	}
	return pages
}
