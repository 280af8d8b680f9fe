package paged

import (
	"fmt"
	"math/bits"
	"slices"
	"sync/atomic"
)

// A Column is an array of fixed-size values, of any length, that starts as all zero.
// A page holds a power of two of them.
type Column struct {
	pool      *Pool
	number    int
	name      string
	size      int
	pageBits  uint
	pageBytes int
	expected  int // pages
	// reached counts the pages up to the last that was used since Discard.
	reached atomic.Int64
	table   tempFile // the chunks of its page table that left memory
}

func pageBits(size int) uint { return uint(bits.Len(uint(PageBytes/max(size, 1))) - 1) }

// PageLen returns how many values of a size one page holds.
func PageLen(size int) int { return 1 << pageBits(size) }

// PagesFor returns how many pages hold count values of a size.
func PagesFor(count int64, size int) int {
	return int((count + int64(PageLen(size)) - 1) >> pageBits(size))
}

// Column returns the column of a name, whose values take size bytes each.
func (p *Pool) Column(name string, size int) *Column {
	p.naming.Lock()
	defer p.naming.Unlock()
	columns := *p.columns.Load()
	for _, c := range columns {
		if c.name == name {
			return c
		}
	}
	c := &Column{pool: p, number: len(columns), name: name, size: size, pageBits: pageBits(size), pageBytes: size << pageBits(size)}
	c.table.fs = p.fs
	c.table.path = fmt.Sprint(p.path, "-table-", c.number)
	columns = append(slices.Clip(columns), c)
	p.columns.Store(&columns)
	return c
}

// Expect says how many values the column will hold, which spares its Cursors needless room and
// lets its page table stay in memory. The caller pays PageOverhead for each of its pages.
func (c *Column) Expect(count int64) *Column {
	pages := PagesFor(count, c.size)
	c.pool.chunkRoom.Add(int64(pages-c.expected) / chunkPages)
	c.expected = pages
	return c
}

func (c *Column) length() int { return int(c.reached.Load()) }

func (c *Column) reach(page int) {
	for length := c.reached.Load(); length <= int64(page); length = c.reached.Load() {
		c.reached.CompareAndSwap(length, int64(page)+1)
	}
}

// ReadAt copies bytes out of the column. Whole pages that are not in memory go round the Pool,
// so a scan does not empty it.
func (c *Column) ReadAt(into []byte, offset int64) (int, error) {
	for done := 0; done < len(into); {
		page, skip := c.locate(offset + int64(done))
		if rest := into[done:]; skip == 0 && len(rest) >= c.pageBytes {
			read, err := c.readIfAbsent(page, rest[:c.pageBytes])
			if err != nil {
				return done, err
			}
			if read {
				done += c.pageBytes
				continue
			}
		}
		number, err := c.pool.pin(c, page, reading)
		if err != nil {
			return done, err
		}
		done += copy(into[done:], c.pool.bytes(number, c)[skip:])
		c.pool.unpin(number)
	}
	return len(into), nil
}

func (c *Column) readIfAbsent(page int, into []byte) (bool, error) {
	e, err := c.lock(page)
	if err != nil {
		return false, err
	}
	defer e.unlock()
	if e.frame != 0 {
		return false, nil
	}
	from := e.backing
	return true, e.whileBusy(func() error { return c.pool.load(from, into) })
}

// WriteAt copies bytes into the column.
func (c *Column) WriteAt(from []byte, offset int64) (int, error) {
	for done := 0; done < len(from); {
		page, skip := c.locate(offset + int64(done))
		mode := writing
		if skip == 0 && len(from)-done >= c.pageBytes {
			mode = replacing
		}
		number, err := c.pool.pin(c, page, mode)
		if err != nil {
			return done, err
		}
		done += copy(c.pool.bytes(number, c)[skip:], from[done:])
		c.pool.unpin(number)
	}
	return len(from), nil
}

func (c *Column) locate(offset int64) (page, skip int) {
	return int(offset / int64(c.pageBytes)), int(offset % int64(c.pageBytes))
}

// Discard makes the column all zero again, and frees what it held. None of it may be pinned.
func (c *Column) Discard() error {
	err := c.visitFirst(c.length(), func(e lockedEntry) error {
		if err := e.detach(); err != nil {
			return err
		}
		if number := e.frame - 1; number >= 0 {
			e.dropFrame()
			c.pool.free.push(c.pool.frames, number)
		}
		e.release(e.slot)
		e.backing = backing{}
		return nil
	})
	if err == nil {
		c.reached.Store(0)
	}
	return err
}
