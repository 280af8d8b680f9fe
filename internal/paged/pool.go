// Package paged keeps columns of any length in a fixed amount of memory. A changed page that must
// leave memory goes to a swap file. It may import storage and the leaf packages, and knows no run.
package paged

import (
	"crypto/rand"
	"errors"
	"path/filepath"
	"sync"
	"sync/atomic"

	"github.com/ooc/ooc/internal/budget"
	"github.com/ooc/ooc/storage"
)

const (
	// PageBytes is the size of a frame, and the most that one value may take.
	PageBytes = 16 << 10
	// PageOverhead is what a page of a column costs on the Go heap, in memory or not.
	PageOverhead  = 56
	frameOverhead = 40
)

// A Pool keeps the pages of columns in a fixed number of frames.
// It is safe for many goroutines, which must not write the same bytes.
type Pool struct {
	stored Source
	memory *budget.Block
	swap   *swap
	// direct is held for reading while a page is read from its backing into a caller's memory.
	direct    sync.RWMutex
	bytesRead atomic.Int64

	mu      sync.Mutex
	settled sync.Cond // a frame stopped being busy
	columns []*Column
	frames  []frame // those that have ever been used
	free    []int32
	limit   int32 // frames from here on are lent out
	hand    int32
}

type frame struct {
	column *Column // nil while free
	page   int
	pins   int32
	dirty  bool // it differs from its backing
	busy   bool // it is being read or written, without the mutex
	used   bool // since the clock's hand last passed
}

// A backing is where a page is when it is not in memory: in swap, else in a table, else all zero.
type backing struct {
	slot slot
	ref  storage.Ref
}

// An entry is one page's line in its column's page table.
type entry struct {
	backing
	frame   int32    // one more than its frame's number; 0 if it is not in memory
	capture *capture // set while it is as it was at the cut of the checkpoint being written
}

// NewPool returns a Pool of about size bytes. If it has to swap, it makes a file of its own in dir.
func NewPool(fs storage.FS, dir string, size int64) (*Pool, error) {
	frames := min(size/(PageBytes+frameOverhead), 1<<30)
	memory, err := budget.Alloc(int(frames) * PageBytes)
	if err != nil {
		return nil, err
	}
	p := &Pool{memory: memory, limit: int32(frames), swap: newSwap(fs, filepath.Join(dir, "swap-"+rand.Text()))}
	p.settled.L = &p.mu
	return p, nil
}

// Close frees the Pool and removes its swap file. No Snapshot may be in use.
func (p *Pool) Close() error {
	p.memory.Free()
	return p.swap.close()
}

// Size returns the bytes in all frames, lent or not.
func (p *Pool) Size() int { return len(p.memory.Bytes) }

// BytesRead counts what has been read back from the disk.
func (p *Pool) BytesRead() int64 { return p.bytesRead.Load() }

// Lend sets aside the last size bytes of the Pool's memory, in place of any earlier loan, and
// returns them with whatever they hold. No page may be pinned.
func (p *Pool) Lend(size int) ([]byte, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	limit := int32((p.Size() - size) / PageBytes)
	if limit == p.limit {
		return p.memory.Bytes[p.Size()-size:], nil
	}
	p.limit, p.hand = limit, 0
	for i := limit; int(i) < len(p.frames); i++ {
		if err := p.evict(i); err != nil {
			return nil, err
		}
	}
	p.frames, p.free = p.frames[:min(len(p.frames), int(limit))], p.free[:0]
	for i := int32(len(p.frames)) - 1; i >= 0; i-- {
		if p.frames[i].column == nil {
			p.free = append(p.free, i)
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
	p.mu.Lock()
	defer p.mu.Unlock()
	for p.settledEntry(c, page).frame == 0 {
		number, err := p.takeFrame()
		if err != nil {
			return 0, err
		}
		if c.entries[page].frame != 0 { // another goroutine got there while this one evicted
			p.free = append(p.free, number)
		} else if err := p.fill(number, c, page, mode); err != nil {
			return 0, err
		}
	}
	e := &c.entries[page]
	f := &p.frames[e.frame-1]
	if mode != reading {
		if err := p.detach(c, e); err != nil {
			return 0, err
		}
		f.dirty, e.ref = true, 0
	}
	f.pins, f.used = f.pins+1, true
	return e.frame - 1, nil
}

func (p *Pool) unpin(number int32) {
	p.mu.Lock()
	p.frames[number].pins--
	p.mu.Unlock()
}

// settledEntry returns a page's entry once nobody is reading it in or writing it out.
func (p *Pool) settledEntry(c *Column, page int) *entry {
	if page >= len(c.entries) {
		c.entries = append(c.entries, make([]entry, page+1-len(c.entries))...)
	}
	for c.entries[page].frame != 0 && p.frames[c.entries[page].frame-1].busy {
		p.settled.Wait()
	}
	return &c.entries[page]
}

// whileBusy does a frame's I/O without the mutex.
func (p *Pool) whileBusy(number int32, transfer func() error) error {
	p.frames[number].busy = true
	p.mu.Unlock()
	err := transfer()
	p.mu.Lock()
	p.frames[number].busy = false
	p.settled.Broadcast()
	return err
}

func (p *Pool) fill(number int32, c *Column, page int, mode access) error {
	p.frames[number], c.entries[page].frame = frame{column: c, page: page}, number+1
	if mode == replacing {
		return nil
	}
	from := c.entries[page].backing
	err := p.whileBusy(number, func() error { return p.load(from, p.bytes(number, c)) })
	if err != nil {
		p.frames[number], c.entries[page].frame, p.free = frame{}, 0, append(p.free, number)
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
	return p.stored(from.ref, page)
}

// takeFrame returns a frame that holds nothing, evicting by the clock if it must.
func (p *Pool) takeFrame() (int32, error) {
	if last := len(p.free) - 1; last >= 0 {
		number := p.free[last]
		p.free = p.free[:last]
		return number, nil
	}
	if len(p.frames) < int(p.limit) {
		p.frames = append(p.frames, frame{})
		return int32(len(p.frames) - 1), nil
	}
	for range 2 * len(p.frames) {
		number := p.hand
		p.hand = (p.hand + 1) % p.limit
		switch f := &p.frames[number]; {
		case f.pins > 0 || f.busy:
		case f.used:
			f.used = false
		default:
			return number, p.evict(number)
		}
	}
	return 0, errors.New("paged: every frame is pinned")
}

// evict empties a frame that is not pinned, and writes its page to swap if that has changed.
func (p *Pool) evict(number int32) error {
	c, page := p.frames[number].column, p.frames[number].page
	if c == nil {
		return nil
	}
	if p.frames[number].dirty {
		to := c.entries[page].slot
		if to.number == 0 {
			to.number = p.swap.take()
		}
		err := p.whileBusy(number, func() (err error) {
			to, err = p.swap.write(to.number, p.bytes(number, c))
			return err
		})
		if c.entries[page].slot = to; err != nil {
			return err
		}
	}
	p.frames[number], c.entries[page].frame = frame{}, 0
	return nil
}
