// Package budget says who may hold how many bytes. It may import only raw and fault.
//
// A budget covers the whole process. Overhead is set aside for the program's code, the Go runtime
// and small objects. The rest is usable, and whatever is large lives in Blocks outside the Go heap,
// where it needs no slack for the collector and goes back to the system the moment it is freed.
package budget

import (
	"fmt"
	"runtime"
	"sync/atomic"

	"github.com/ooc/ooc/internal/fault"
	"github.com/ooc/ooc/internal/raw"
)

// Units of memory.
const (
	KiB = 1 << 10
	MiB = 1 << 20
)

const (
	// Least is the smallest budget.
	Least = 64 * MiB
	// Code is what the program's own file and the C library keep resident. A larger program
	// pays for the rest of its file out of what is usable.
	Code = 24 * MiB
	// overhead adds the Go runtime and a small heap to Code.
	overhead = Code + 11*MiB
)

// Check refuses a budget too small for a graph of so many vertices, naming the least.
func Check(total, vertices int64) error {
	if least := max(Least, 48*MiB+extraCode()+vertices/2); total < least {
		return TooSmall(total, least)
	}
	return nil
}

// TooSmall is the refusal of a budget below what the work needs.
func TooSmall(total, least int64) error {
	return fault.Invalid("a memory budget of %.4g MiB is too small: the least is %d MiB", float64(total)/MiB, (least+MiB-1)/MiB)
}

// Usable returns the part of a budget that buffers, tables and pages may take.
func Usable(total int64) int64 { return total - overhead - extraCode() - max(0, total-Least)/16 }

// Workers returns how many workers of a given size fit in bytes: at least one, and at most
// threads, where 0 stands for every core.
func Workers(threads int, bytes, each int64) int {
	if threads <= 0 {
		threads = runtime.GOMAXPROCS(0)
	}
	return int(max(1, min(int64(threads), bytes/each)))
}

// A Block is zeroed memory outside the Go heap. Nothing may use Bytes after Free.
type Block struct{ Bytes []byte }

var (
	held    atomic.Int64
	watcher atomic.Pointer[func(held int64)]
)

// Watch has changed called with the bytes in all Blocks and in code beyond Code: at once, before
// that grows and after it shrinks. It is for a main package, which can then fit the Go heap into the
// rest of its budget.
func Watch(changed func(held int64)) {
	watcher.Store(&changed)
	account(0)
}

func account(bytes int) {
	now := held.Add(int64(bytes))
	if changed := watcher.Load(); changed != nil {
		(*changed)(now + extraCode())
	}
}

// Alloc returns a Block of size bytes, which become resident only as they are touched.
func Alloc(size int) (*Block, error) {
	if size == 0 {
		return &Block{}, nil
	}
	account(size)
	bytes, err := raw.Map(size)
	if err != nil {
		account(-size)
		return nil, fmt.Errorf("reserving %d MiB of memory: %w", size/MiB, err)
	}
	return &Block{bytes}, nil
}

// Free gives the memory back. It does nothing on a nil or freed Block.
func (b *Block) Free() {
	if b == nil || b.Bytes == nil {
		return
	}
	_ = raw.Unmap(b.Bytes) // fails only on memory that Map did not return
	account(-len(b.Bytes))
	b.Bytes = nil
}
