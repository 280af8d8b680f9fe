package engine

import (
	"sync"

	"github.com/ooc/ooc/internal/paged"
	"github.com/ooc/ooc/internal/raw"
)

// A guard keeps values whole while neighbours run at once, which happens only in the plain async
// engine. Elsewhere it is nil, and does nothing.
type guard struct {
	stripes [256]struct {
		sync.Mutex
		_ [56]byte // a cache line each
	}
}

func (g *guard) lock(index int) {
	if g != nil {
		g.stripes[uint8(index)].Lock()
	}
}

func (g *guard) unlock(index int) {
	if g != nil {
		g.stripes[uint8(index)].Unlock()
	}
}

// loadShared reads a value that another worker may own.
func loadShared[T any](cursor *paged.Cursor, index int, g *guard) T {
	from := raw.First[T](cursor.Read(index))
	if g == nil {
		return *from
	}
	if raw.IsWord[T]() {
		return raw.Load(from)
	}
	g.lock(index)
	value := *from
	g.unlock(index)
	return value
}

// storeShared writes a value that other workers may read.
func storeShared[T any](cursor *paged.Cursor, index int, value T, g *guard) {
	to := raw.First[T](cursor.Write(index))
	switch {
	case g == nil:
		*to = value
	case raw.IsWord[T]():
		raw.Store(to, value)
	default:
		g.lock(index)
		*to = value
		g.unlock(index)
	}
}

// valuesAt views what a Cursor returns as the values that it holds, up to most of them.
func valuesAt[T any](bytes []byte, most int) []T {
	if size := raw.Size[T](); size > 0 {
		most = min(most, len(bytes)/size)
	}
	return raw.View[T](bytes, most)
}

// A stretch is the values of a page from some position on.
type stretch[T any] struct {
	first  uint32
	values []T
}

func stretchAt[T any](bytes []byte, position uint32) stretch[T] {
	return stretch[T]{position, valuesAt[T](bytes, paged.PageBytes)}
}

// A denseSet is a bit for each position.
type denseSet []uint64

func bitmapOf(vertices uint32) denseSet { return make(denseSet, wordsFor(vertices)) }
func wordsFor(vertices uint32) int      { return (int(vertices) + 63) / 64 }

func (s denseSet) has(position uint32) bool { return s[position/64]>>(position%64)&1 != 0 }
func (s denseSet) set(position uint32)      { s[position/64] |= 1 << (position % 64) }
func (s denseSet) unset(position uint32)    { s[position/64] &^= 1 << (position % 64) }

func (s denseSet) testAndSet(position uint32) bool {
	had := s.has(position)
	s.set(position)
	return had
}

// within returns the words of the positions from lo, which starts a word, up to hi.
func (s denseSet) within(lo, hi uint32) denseSet { return s[lo/64 : wordsFor(hi)] }
