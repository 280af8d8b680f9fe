// Package cache keeps immutable pages in a fixed number of frames. It may import only the leaf packages.
//
// Ristretto decides which pages stay. It does not bound memory by itself, since it queues what it
// is given and cannot know who still reads what it evicts, so each page has a reference count, and
// a frame is used again only when that reaches zero.
package cache

import (
	"math"
	"math/bits"
	"runtime"
	"sync"
	"sync/atomic"

	"github.com/dgraph-io/ristretto/v2"

	"github.com/ooc/ooc/internal/budget"
	"github.com/ooc/ooc/internal/fault"
)

const (
	// PageBytes is the size of the largest page.
	PageBytes = 16 << 10
	// FrameBytes leaves a loader some room around a page.
	FrameBytes = PageBytes + 64
	// bookkeeping is what a resident page costs on the Go heap, here and in Ristretto.
	bookkeeping = 320

	leastFramesEach = 20
	queuedEach      = 4
	usefulPins      = 256
	mostPinsEach    = 8192
)

// A Cache holds pages by key. Goroutines read it through their own Pins.
type Cache struct {
	policy   *ristretto.Cache[uint64, *page]
	memory   *budget.Block
	pinsEach int
	// missed has a bit for the keys that have been missed. It is nil unless AdmitOnReuse was called.
	missed []uint32

	mu     sync.Mutex
	unused []byte // frames that no page has had yet
	free   []*page
}

type page struct {
	references atomic.Int32 // Ristretto's, and one for each Pins; key and data are fixed while it is above zero
	key        uint64
	data       []byte
	frame      []byte
}

// New returns a cache of about size bytes, for at most so many Pins at a time.
func New(size int64, readers int) (*Cache, error) {
	frames := max(int(size/(FrameBytes+bookkeeping)), leastFramesEach*readers)
	memory, err := budget.Alloc(frames * FrameBytes)
	if err != nil {
		return nil, err
	}
	// Pinned frames, and the few that wait in Ristretto's queue, are not its to fill. So in a large
	// cache pins get a small share, and only in a small one most of it.
	c := &Cache{memory: memory, unused: memory.Bytes}
	pins := min(frames*2/3/readers, max(usefulPins, frames/6/readers), mostPinsEach)
	c.pinsEach = 1 << (bits.Len(uint(pins)) - 1)
	c.policy, err = ristretto.NewCache(&ristretto.Config[uint64, *page]{
		NumCounters:        10 * int64(frames),
		MaxCost:            int64(frames - (c.pinsEach+queuedEach)*readers),
		BufferItems:        64,
		IgnoreInternalCost: true,
		KeyToHash:          func(key uint64) (uint64, uint64) { return bits.RotateLeft64(key*0x9e3779b97f4a7c15, 32), 0 },
		OnExit:             c.release,
	})
	if err != nil {
		memory.Free()
		return nil, err
	}
	return c, nil
}

// Close frees the cache. No page may be used afterwards.
func (c *Cache) Close() {
	c.policy.Close()
	c.memory.Free()
}

func (c *Cache) release(p *page) {
	if p != nil && p.references.Add(-1) == 0 {
		c.recycle(p)
	}
}

func (c *Cache) recycle(p *page) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.free = append(c.free, p)
}

// find returns the page of key with a reference taken, or nil.
func (c *Cache) find(key uint64) *page {
	p, found := c.policy.Get(key)
	for found {
		references := p.references.Load()
		if references == 0 {
			break
		}
		if p.references.CompareAndSwap(references, references+1) {
			if p.key == key {
				return p
			}
			c.release(p) // evicted and used again since Get
			break
		}
	}
	return nil
}

// unusedPage returns a page that nobody refers to.
func (c *Cache) unusedPage() (p *page) {
	for {
		c.mu.Lock()
		if last := len(c.free) - 1; last >= 0 {
			p = c.free[last]
			c.free = c.free[:last]
		} else if len(c.unused) > 0 {
			p = &page{frame: c.unused[:FrameBytes:FrameBytes]}
			c.unused = c.unused[FrameBytes:]
		}
		c.mu.Unlock()
		if p != nil {
			return p
		}
		c.policy.Wait() // the missing frames are in its queue
		runtime.Gosched()
	}
}

// A Loader reads the page of key into frame, and returns the part that it takes.
type Loader func(key uint64, frame []byte) ([]byte, error)

// Pins is one goroutine's way into a Cache. It holds on to the pages that it used last, so that
// reading one again costs a comparison. It works best when keys used together are consecutive.
type Pins struct {
	cache *Cache
	load  Loader
	// sets holds two pages for each remainder of the key, the more recent first.
	sets [][2]pin
	// Hits and Misses count the pages that were found in memory, and those that were loaded.
	Hits, Misses int64
	// Changes counts the times it let go of a page. While that stands, all that Page returned is valid.
	Changes int64
}

type pin struct {
	key  uint64
	data []byte
	page *page
}

const noKey = math.MaxUint64

// Pins returns a new Pins, which fills the cache with load.
func (c *Cache) Pins(load Loader) *Pins {
	p := &Pins{cache: c, load: load, sets: make([][2]pin, c.pinsEach/2)}
	p.Release()
	return p
}

// Page returns the page of key, which is valid until the next call. It throws the Loader's error.
func (p *Pins) Page(key uint64) []byte {
	set := &p.sets[key&uint64(len(p.sets)-1)]
	p.Hits++
	if set[0].key != key {
		set[0], set[1] = set[1], set[0]
		if set[0].key != key {
			p.fill(&set[0], key)
		}
	}
	return set[0].data
}

// Held returns the page of key if p holds it, and else nil. It lets go of none.
func (p *Pins) Held(key uint64) []byte {
	set := &p.sets[key&uint64(len(p.sets)-1)]
	way := 0
	if set[1].key == key {
		way = 1
	}
	if set[way].key != key {
		return nil
	}
	p.Hits++
	return set[way].data
}

func (p *Pins) fill(slot *pin, key uint64) {
	p.cache.release(slot.page)
	*slot = pin{key: noKey}
	p.Changes++
	found := p.cache.find(key)
	if found == nil {
		p.Hits--
		p.Misses++
		found = p.cache.unusedPage()
		data, err := p.load(key, found.frame)
		if err != nil {
			p.cache.recycle(found)
			fault.Throw(err)
		}
		found.key, found.data = key, data
		found.references.Store(2)
		if !p.cache.admits(key) || !p.cache.policy.Set(key, found, 1) {
			p.cache.release(found)
		}
	}
	*slot = pin{key, found.data, found}
}

// Release lets go of every page.
func (p *Pins) Release() {
	p.Changes++
	for i, set := range p.sets {
		p.cache.release(set[0].page)
		p.cache.release(set[1].page)
		p.sets[i] = [2]pin{{key: noKey}, {key: noKey}}
	}
}
