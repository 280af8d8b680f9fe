package paged

import (
	"math/bits"
	"slices"

	"github.com/ooc/ooc/internal/fault"
)

// A Cursor is one goroutine's way into a Column. It keeps the pages that it used last pinned, so
// that using one again costs a comparison. Its methods throw: see fault.Catch.
type Cursor struct {
	column   *Column
	pageBits uint
	size     int
	pins     []pinned
	holding  bool
	warmed   byte // keeps the compiler from dropping the reads of Warm
}

// pinned is a page that a Cursor holds. Its tags are the index of its first value, or none.
type pinned struct {
	readable, writable int
	bytes              []byte
	frame              int32
}

const none = -1

// PinBytes is what a Cursor takes of the Go heap for each page that it may pin.
const PinBytes = 48

// Cursor returns a Cursor that pins at most so many pages, and at least one.
func (c *Column) Cursor(pages int) *Cursor {
	if c.expected > 0 {
		pages = min(pages, 2*c.expected-1)
	}
	pins := slices.Repeat([]pinned{{readable: none, writable: none}}, 1<<(bits.Len(uint(max(pages, 1)))-1))
	return &Cursor{column: c, pageBits: c.pageBits, size: c.size, pins: pins}
}

// Read returns the bytes from a value to the end of its page, which are valid until the next call.
func (c *Cursor) Read(index int) []byte {
	pin := &c.pins[index>>(c.pageBits&63)&(len(c.pins)-1)]
	if (index^pin.readable)>>(c.pageBits&63) != 0 {
		return c.move(pin, index, reading)
	}
	return pin.bytes[(index-pin.readable)*c.size:]
}

// Write is Read for bytes that will be changed.
func (c *Cursor) Write(index int) []byte {
	pin := &c.pins[index>>(c.pageBits&63)&(len(c.pins)-1)]
	if (index^pin.writable)>>(c.pageBits&63) != 0 {
		return c.move(pin, index, writing)
	}
	return pin.bytes[(index-pin.writable)*c.size:]
}

// Warm brings values into the processor's cache, if their pages are pinned. Here the misses
// overlap, which they cannot with a program's code between them. What it reads is never used.
//
//go:norace
func (c *Cursor) Warm(indexes []uint32) {
	pins, size, sum := c.pins, c.size, byte(0)
	for _, index := range indexes {
		pin := &pins[int(index)>>(c.pageBits&63)&(len(pins)-1)]
		if at := uint((int(index) - pin.readable) * size); at < uint(len(pin.bytes)) {
			sum += pin.bytes[at]
		}
	}
	c.warmed = sum
}

func (c *Cursor) move(pin *pinned, index int, mode access) []byte {
	c.drop(pin)
	page := index >> c.pageBits
	number, err := c.column.pool.pin(c.column, page, mode)
	fault.Throw(err)
	*pin = pinned{page << c.pageBits, none, c.column.pool.bytes(number, c.column), number}
	c.holding = true
	if mode == writing {
		pin.writable = pin.readable
	}
	return pin.bytes[(index-pin.readable)*c.size:]
}

func (c *Cursor) drop(pin *pinned) {
	if pin.readable != none {
		c.column.pool.unpin(pin.frame)
		*pin = pinned{readable: none, writable: none}
	}
}

// Release unpins every page. The Cursor may be used again.
func (c *Cursor) Release() {
	if c.holding {
		for i := range c.pins {
			c.drop(&c.pins[i])
		}
		c.holding = false
	}
}
