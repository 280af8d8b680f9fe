package paged

import (
	"sync"

	"github.com/zeebo/xxh3"

	"github.com/ooc/ooc/internal/raw"
	"github.com/ooc/ooc/storage"
)

const (
	// chunkPages is how many consecutive pages share a lock, and leave memory together in the page table.
	chunkPages  = 32
	stripeBits  = 6
	stripeCount = 1 << stripeBits
	// A key has a column's number, from 1, above the number of a page or a chunk.
	keyBits = 40
)

func keyOf(c *Column, index int) uint64 { return uint64(c.number+1)<<keyBits | uint64(index) }

func (p *Pool) pageOf(key uint64) (*Column, int) {
	return (*p.columns.Load())[key>>keyBits-1], int(key % (1 << keyBits))
}

// A backing is where a page is when it is not in memory: in swap, else in a table, else all zero.
type backing struct {
	slot slot
	ref  storage.Ref
}

// An entry is one page's line in its column's page table.
type entry struct {
	backing
	// cut is where the page of the Snapshot is, once capture is no longer shared.
	cut     backing
	frame   int32 // one more than its frame's number; 0 if it is not in memory
	capture captureState
	busy    bool // it is being read or written, without the lock
}

// A chunk is a part of a page table. When too many are in memory, one goes to its column's table
// file, at an offset that its number gives. So a column that grows takes no more memory.
type chunk struct {
	storedChunk
	users int // lockedEntries that point into it
}

type storedChunk struct {
	entries  [chunkPages]entry
	checksum uint64 // 0 for entries that are all zero, which is how a hole in the file reads
}

var emptyChunkHash = xxh3.Hash(make([]byte, chunkPages*raw.Size[entry]()))

func (c *storedChunk) sum() uint64 { return xxh3.Hash(raw.Bytes(c.entries[:])) ^ emptyChunkHash }

// A stripe guards the chunks whose keys hash to it, and the frames of their pages.
// No goroutine holds two stripes' locks.
type stripe struct {
	mu        sync.Mutex
	settled   sync.Cond // an entry stopped being busy
	chunks    map[uint64]*chunk
	freeSlots []uint32
	_         [24]byte // fills two cache lines
}

// A lockedEntry is an entry whose stripe is locked.
type lockedEntry struct {
	*entry
	column *Column
	page   int
	stripe *stripe
	chunk  *chunk
}

// lock returns a page's entry once nobody is reading the page in or writing it out.
func (c *Column) lock(page int) (lockedEntry, error) {
	e, err := c.lockEvenIfBusy(page)
	if err == nil {
		e.settle()
	}
	return e, err
}

func (c *Column) lockEvenIfBusy(page int) (lockedEntry, error) {
	key := keyOf(c, page/chunkPages)
	s := &c.pool.stripes[key*0x9e3779b97f4a7c15>>(64-stripeBits)]
	s.mu.Lock()
	found := s.chunks[key]
	if found == nil {
		var err error
		found, err = c.pool.loadChunk(s, key)
		if err != nil {
			s.mu.Unlock()
			return lockedEntry{}, err
		}
	}
	found.users++
	return lockedEntry{&found.entries[page%chunkPages], c, page, s, found}, nil
}

func (e lockedEntry) unlock() {
	e.chunk.users--
	e.stripe.mu.Unlock()
}

func (e lockedEntry) settle() {
	for e.busy {
		e.stripe.settled.Wait()
	}
}

// whileBusy does a page's I/O without the lock.
func (e lockedEntry) whileBusy(transfer func() error) error {
	e.busy = true
	e.stripe.mu.Unlock()
	err := transfer()
	e.stripe.mu.Lock()
	e.busy = false
	e.stripe.settled.Broadcast()
	return err
}

func (e lockedEntry) isDirty() bool { return e.frame != 0 && e.column.pool.frames[e.frame-1].dirty }

// wasWritten reports whether a page may be other than all zero.
func (e lockedEntry) wasWritten() bool { return e.backing != backing{} || e.isDirty() }

func (e lockedEntry) release(held slot) {
	if held.number != 0 {
		e.stripe.freeSlots = append(e.stripe.freeSlots, held.number)
	}
}

// visit calls use with the entry of one page.
func (c *Column) visit(page int, use func(lockedEntry) error) error {
	e, err := c.lock(page)
	if err != nil {
		return err
	}
	defer e.unlock()
	return use(e)
}

// visitFirst calls use with the entries of so many pages, in order.
func (c *Column) visitFirst(pages int, use func(lockedEntry) error) error {
	for page := range pages {
		if err := c.visit(page, use); err != nil {
			return err
		}
	}
	return nil
}

func (p *Pool) loadChunk(s *stripe, key uint64) (*chunk, error) {
	loaded, err := p.spareChunk(s)
	if err != nil {
		return nil, err
	}
	c, number := p.pageOf(key)
	stored := raw.BytesOf(&loaded.storedChunk)
	if err := c.table.readAt(stored, int64(number)*int64(len(stored))); err != nil {
		return nil, err
	}
	if loaded.sum() != loaded.checksum {
		return nil, c.table.damaged()
	}
	if s.chunks == nil {
		s.chunks = map[uint64]*chunk{}
	}
	s.chunks[key] = loaded
	return loaded, nil
}

// spareChunk returns a new chunk while there is room, and after that evicts one of the stripe's.
func (p *Pool) spareChunk(s *stripe) (*chunk, error) {
	for key, victim := range s.chunks {
		if p.chunkRoom.Load() > 0 {
			break
		}
		if victim.users > 0 {
			continue
		}
		if err := p.storeChunk(key, victim); err != nil {
			return nil, err
		}
		delete(s.chunks, key)
		return victim, nil
	}
	p.chunkRoom.Add(-1)
	return new(chunk), nil
}

func (p *Pool) storeChunk(key uint64, victim *chunk) error {
	before := victim.checksum
	victim.checksum = victim.sum()
	if victim.checksum == before {
		return nil
	}
	c, number := p.pageOf(key)
	stored := raw.BytesOf(&victim.storedChunk)
	err := c.table.writeAt(stored, int64(number)*int64(len(stored)))
	if err != nil {
		victim.checksum = before
	}
	return err
}
