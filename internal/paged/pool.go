// Package paged keeps columns of any length in a fixed amount of memory. A changed page that must
// leave memory goes to a swap file, and so does a part of a page table. It may import storage and
// the leaf packages, and knows no run.
package paged

import (
	"cmp"
	"crypto/rand"
	"path/filepath"
	"sync"
	"sync/atomic"

	"github.com/ooc/ooc/internal/budget"
	"github.com/ooc/ooc/storage"
)

const (
	// PageBytes is the size of a frame, and the most that one value may take.
	PageBytes = 16 << 10
	// PageOverhead is what a page that Column.Expect announced costs on the Go heap, in memory or
	// not. The Pool pays for the other pages out of its own size.
	PageOverhead = 48
	// frameOverhead covers a frame's state, and the page table of four pages.
	frameOverhead = 24 + 4*PageOverhead
)

// A Pool keeps the pages of columns in a fixed number of frames. It is safe for many goroutines,
// which must not write the same bytes. No lock covers all of its pages: see stripe.
type Pool struct {
	// Stored reads a page that a Snapshot stored. Set it before the first use, if there will be any.
	Stored func(ref storage.Ref, page []byte) error

	fs        storage.FS
	path      string // starts the names of the Pool's files
	memory    *budget.Block
	swap      swap
	bytesRead atomic.Int64

	frames    []frame
	limit     int32        // frames from here on are lent out
	untouched atomic.Int32 // frames from here on hold nothing, and are not in free
	free      frameStack
	hand      atomic.Uint64 // of the clock

	stripes [stripeCount]stripe
	// chunkRoom is how many more chunks of page table may be in memory.
	chunkRoom atomic.Int64

	naming  sync.Mutex
	columns atomic.Pointer[[]*Column] // replaced, never changed
}

// NewPool returns a Pool of about size bytes. If it has to swap, it makes files of its own in dir.
func NewPool(fs storage.FS, dir string, size int64) (*Pool, error) {
	frames := min(size/(PageBytes+frameOverhead), 1<<30)
	memory, err := budget.Alloc(int(frames) * PageBytes)
	if err != nil {
		return nil, err
	}
	p := &Pool{fs: fs, path: filepath.Join(dir, "swap-"+rand.Text()), memory: memory, frames: make([]frame, frames), limit: int32(frames)}
	p.swap.file = &tempFile{fs: fs, path: p.path}
	p.chunkRoom.Store(stripeCount + 4*frames/chunkPages)
	p.columns.Store(new([]*Column))
	for i := range p.stripes {
		p.stripes[i].settled.L = &p.stripes[i].mu
	}
	return p, nil
}

// Close frees the Pool and removes its files. No Snapshot may be in use.
func (p *Pool) Close() error {
	p.memory.Free()
	err := p.swap.file.remove()
	for _, c := range *p.columns.Load() {
		err = cmp.Or(err, c.table.remove())
	}
	return err
}

// Size returns the bytes in all frames, lent or not.
func (p *Pool) Size() int { return len(p.memory.Bytes) }

// BytesRead counts what has been read back from the disk.
func (p *Pool) BytesRead() int64 { return p.bytesRead.Load() }

// Lend sets aside the last size bytes of the Pool's memory, in place of any earlier loan, and
// returns them with whatever they hold. No page may be pinned, and only a Snapshot may be at work.
func (p *Pool) Lend(size int) ([]byte, error) {
	limit := int32((p.Size() - size) / PageBytes)
	used := p.untouched.Load()
	p.limit = limit
	if used <= limit {
		return p.memory.Bytes[p.Size()-size:], nil
	}
	p.untouched.Store(limit)
	p.free.top.Store(0)
	for number := used - 1; number >= 0; number-- {
		if number >= limit {
			if _, err := p.evict(number, true); err != nil {
				return nil, err
			}
		} else if p.frames[number].owner.Load() == 0 {
			p.free.push(p.frames, number)
		}
	}
	return p.memory.Bytes[p.Size()-size:], nil
}

func (p *Pool) bytes(number int32, c *Column) []byte {
	return p.memory.Bytes[int(number)*PageBytes:][:c.pageBytes]
}

// An access is what a caller will do with a page.
type access uint8

const (
	reading access = iota
	writing
	replacing // writing all of it, so what it held need not be read
)

// pin brings a page into a frame, and keeps it there until unpin.
func (p *Pool) pin(c *Column, page int, mode access) (int32, error) {
	c.reach(page)
	e, err := c.lock(page)
	if err != nil {
		return 0, err
	}
	defer e.unlock()
	if e.frame == 0 {
		if err := p.fill(e, mode); err != nil {
			return 0, err
		}
	}
	f := &p.frames[e.frame-1]
	if mode != reading {
		if err := e.detach(); err != nil {
			return 0, err
		}
		f.dirty = true
		e.ref = 0
	}
	f.pins.Add(1)
	f.used = true
	return e.frame - 1, nil
}

func (p *Pool) unpin(number int32) { p.frames[number].pins.Add(-1) }

// fill gives a page a frame.
func (p *Pool) fill(e lockedEntry, mode access) error {
	var number int32
	from := e.backing
	err := e.whileBusy(func() (err error) {
		number, err = p.takeFrame()
		if err != nil || mode == replacing {
			return err
		}
		err = p.load(from, p.bytes(number, e.column))
		if err != nil {
			p.free.push(p.frames, number)
		}
		return err
	})
	if err == nil {
		e.frame = number + 1
		p.frames[number].owner.Store(keyOf(e.column, e.page))
	}
	return err
}

func (p *Pool) load(from backing, page []byte) error {
	if from == (backing{}) {
		clear(page)
		return nil
	}
	p.bytesRead.Add(int64(len(page)))
	if from.slot.number != 0 {
		return p.swap.read(from.slot, page)
	}
	return p.Stored(from.ref, page)
}
