package paged

import "math/bits"

// A Column is an array of fixed-size values, of any length, that starts as all zero.
// A page holds a power of two of them.
type Column struct {
	pool      *Pool
	name      string
	size      int
	pageBits  uint
	pageBytes int
	expected  int     // pages
	entries   []entry // guarded by the Pool's mutex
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
	p.mu.Lock()
	defer p.mu.Unlock()
	for _, c := range p.columns {
		if c.name == name {
			return c
		}
	}
	c := &Column{pool: p, name: name, size: size, pageBits: pageBits(size), pageBytes: size << pageBits(size)}
	p.columns = append(p.columns, c)
	return c
}

// Expect says how many values the column will hold, which spares its Cursors needless room.
func (c *Column) Expect(count int64) *Column {
	c.expected = PagesFor(count, c.size)
	return c
}

// ReadAt copies bytes out of the column. Whole pages that are not in memory go round the Pool,
// so a scan does not empty it.
func (c *Column) ReadAt(into []byte, offset int64) (int, error) {
	for done := 0; done < len(into); {
		page, skip := c.locate(offset + int64(done))
		if rest := into[done:]; skip == 0 && len(rest) >= c.pageBytes {
			if read, err := c.readIfAbsent(page, rest[:c.pageBytes]); err != nil {
				return done, err
			} else if read {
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
	p := c.pool
	p.direct.RLock()
	defer p.direct.RUnlock()
	p.mu.Lock()
	e := *p.settledEntry(c, page)
	p.mu.Unlock()
	if e.frame != 0 {
		return false, nil
	}
	return true, p.load(e.backing, into)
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
	p := c.pool
	p.mu.Lock()
	defer p.mu.Unlock()
	for page := range c.entries {
		e := p.settledEntry(c, page)
		if err := p.detach(c, e); err != nil {
			return err
		}
		if e.frame != 0 {
			p.frames[e.frame-1], p.free = frame{}, append(p.free, e.frame-1)
		}
		p.swap.release(e.slot)
		*e = entry{}
	}
	c.entries = c.entries[:0]
	return nil
}
