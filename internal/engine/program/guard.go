package program

import (
	"sync"

	"github.com/ooc/ooc/internal/paged"
	"github.com/ooc/ooc/internal/raw"
)

// A Guard keeps values whole while neighbours run at once, which happens only in the plain async
// engine. Elsewhere it is nil, and does nothing.
type Guard struct {
	stripes [256]struct {
		sync.Mutex
		_ [56]byte // a cache line each
	}
}

// Lock locks the value at an index.
func (g *Guard) Lock(index int) {
	if g != nil {
		g.stripes[uint8(index)].Lock()
	}
}

// Unlock undoes Lock.
func (g *Guard) Unlock(index int) {
	if g != nil {
		g.stripes[uint8(index)].Unlock()
	}
}

// Load reads a value that another worker may be writing.
func Load[T any](cursor *paged.Cursor, index int, g *Guard) T {
	from := raw.First[T](cursor.Read(index))
	if g == nil {
		return *from
	}
	if raw.IsWord[T]() {
		return raw.Load(from)
	}
	g.Lock(index)
	value := *from
	g.Unlock(index)
	return value
}

// Store writes a value that other workers may be reading.
func Store[T any](cursor *paged.Cursor, index int, value T, g *Guard) {
	to := raw.First[T](cursor.Write(index))
	switch {
	case g == nil:
		*to = value
	case raw.IsWord[T]():
		raw.Store(to, value)
	default:
		g.Lock(index)
		*to = value
		g.Unlock(index)
	}
}
