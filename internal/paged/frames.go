package paged

import (
	"errors"
	"runtime"
	"sync/atomic"
)

// A frame is the state of one page's room in memory.
type frame struct {
	// owner is the key of its page, or 0. It changes only under that page's lock, which also guards
	// dirty, used and any rise of pins.
	owner atomic.Uint64
	pins  atomic.Int32
	next  atomic.Int32 // in a frameStack
	dirty bool         // it differs from its backing
	used  bool         // since the clock's hand last passed
}

// A frameStack lists free frames without a lock. top holds one more than the first frame's number,
// and above that a count of changes, so that a pop cannot succeed on a stale link.
type frameStack struct{ top atomic.Uint64 }

func (s *frameStack) replace(top uint64, first int32) bool {
	return s.top.CompareAndSwap(top, (top>>32+1)<<32|uint64(first))
}

func (s *frameStack) push(frames []frame, number int32) {
	for {
		top := s.top.Load()
		frames[number].next.Store(int32(top))
		if s.replace(top, number+1) {
			return
		}
	}
}

func (s *frameStack) pop(frames []frame) (number int32, found bool) {
	for top := s.top.Load(); int32(top) != 0; top = s.top.Load() {
		first := int32(top) - 1
		if s.replace(top, frames[first].next.Load()) {
			return first, true
		}
	}
	return 0, false
}

// takeFrame returns a frame that holds nothing, evicting by the clock if it must. The caller holds no lock.
func (p *Pool) takeFrame() (int32, error) {
	// The hand is shared, so a goroutine may miss the few frames that are to be had many times over.
	for range 1000 {
		if number, found := p.free.pop(p.frames); found {
			return number, nil
		}
		for number := p.untouched.Load(); number < p.limit; number = p.untouched.Load() {
			if p.untouched.CompareAndSwap(number, number+1) {
				return number, nil
			}
		}
		for range p.limit {
			number := int32(p.hand.Add(1) % uint64(p.limit))
			if evicted, err := p.evict(number, false); evicted || err != nil {
				return number, err
			}
		}
		runtime.Gosched()
	}
	return 0, errors.New("paged: every frame is pinned")
}

// evict empties a frame, and writes its page to swap if that has changed. Unless it is forced, it
// passes over a frame that is in use or was used lately.
func (p *Pool) evict(number int32, forced bool) (evicted bool, err error) {
	f := &p.frames[number]
	owner := f.owner.Load()
	if owner == 0 || f.pins.Load() > 0 {
		return false, nil
	}
	c, page := p.pageOf(owner)
	e, err := c.lockEvenIfBusy(page)
	if err != nil {
		return false, err
	}
	defer e.unlock()
	// Waiting here could deadlock, since the caller's own page is busy. Only Lend may wait.
	if forced {
		e.settle()
	}
	if e.busy || f.owner.Load() != owner || f.pins.Load() > 0 {
		return false, nil
	}
	if f.used && !forced {
		f.used = false
		return false, nil
	}
	if f.dirty {
		to := e.slot
		if to.number == 0 {
			to.number = p.swap.take(&e.stripe.freeSlots)
		}
		err := e.whileBusy(func() (err error) {
			to, err = p.swap.write(to.number, p.bytes(number, c))
			return err
		})
		e.slot = to
		if err != nil {
			return false, err
		}
	}
	e.dropFrame()
	return true, nil
}

func (e lockedEntry) dropFrame() {
	f := &e.column.pool.frames[e.frame-1]
	f.dirty = false
	f.used = false
	f.owner.Store(0)
	e.frame = 0
}
