package sweep

import (
	"github.com/ooc/ooc/bitmap"
	"github.com/ooc/ooc/internal/engine/exec"
	"github.com/ooc/ooc/internal/raw"
	"github.com/ooc/ooc/shards"
)

// A Shape is how a sweep lays out its memory.
type Shape struct {
	// Shared says that all the values fit in one window.
	Shared bool
	// Group is how many shards a worker sweeps at once.
	Group int
	// Bytes is the space that it takes, of which each is one worker's own.
	Bytes, each int
	// size is that of a value.
	size int
}

// WindowBytes returns the room for so many values of a size, with a bit for each.
func WindowBytes(positions, size int) int {
	return raw.Room[byte](positions*size) + raw.Room[uint64](bitmap.WordsFor(uint32(positions)))
}

func targetBytes(layout *shards.Layout, size int, weighted bool) int {
	return WindowBytes(layout.Span(), size) + shards.SweepBytes(weighted)
}

// overhang is room after the last accumulators that is never touched. A declared loop sees them as a
// full shard's, which spares it a bounds check.
func overhang(layout *shards.Layout, size int) int {
	return (shards.MaxMasters - layout.Span()) * min(size, 8)
}

// LeastBytes returns what one worker needs to sweep values of a size.
func LeastBytes(layout *shards.Layout, size int) int {
	return WindowBytes(layout.Span(), size) + targetBytes(layout, size, true) + overhang(layout, size)
}

// SharedShape returns the shape in which all the values, which have a size, are in one window.
func SharedShape(run *exec.Run, size int, weighted bool) Shape {
	each := targetBytes(run.Layout, size, weighted)
	bytes := WindowBytes(int(run.Graph.Vertices), size) + len(run.Workers)*each + overhang(run.Layout, size)
	return Shape{Shared: true, Group: 1, Bytes: bytes, each: each, size: size}
}

// BestShape returns the shape for a sweep that has the pool to itself, but for a few frames.
func BestShape(run *exec.Run, size int, weighted bool) Shape {
	layout, workers := run.Layout, len(run.Workers)
	room := run.Pool.Size() - workers*exec.SpareEach/4
	if shared := SharedShape(run, size, weighted); shared.Bytes <= room {
		return shared
	}
	window, target := WindowBytes(layout.Span(), size), targetBytes(layout, size, weighted)
	group := min(((room-overhang(layout, size))/workers-window)/target, (run.Own.Count()+workers-1)/workers)
	each := window + group*target
	return Shape{Group: group, Bytes: workers*each + overhang(layout, size), each: each, size: size}
}
