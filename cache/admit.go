package cache

import (
	"math/bits"
	"sync/atomic"
)

// AdmitOnReuse keeps a page only once it has been missed twice. Pages that are read once then pass
// through a few warm frames, and the memory of the others is never touched, which is what costs most
// in a short run. No Pins may be in use.
func (c *Cache) AdmitOnReuse() {
	if c.missed == nil {
		c.missed = make([]uint32, 1<<bits.Len(uint(len(c.memory.Bytes)/FrameBytes)))
	}
}

// admits notes a miss. Keys may share a bit, so in a graph far larger than the cache it soon admits all.
func (c *Cache) admits(key uint64) bool {
	if c.missed == nil {
		return true
	}
	bit := uint32(1) << (key % 32)
	return atomic.OrUint32(&c.missed[key/32%uint64(len(c.missed))], bit)&bit != 0
}
