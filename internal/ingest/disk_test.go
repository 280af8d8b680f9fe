package ingest

import (
	"sync"
	"testing"

	"github.com/cockroachdb/pebble/v2/vfs"
	"github.com/cockroachdb/pebble/v2/vfs/errorfs"

	"github.com/ooc/ooc/storage"
)

func TestTheDiskNeverHoldsMuchMoreThanTheGraph(t *testing.T) {
	// The sizes at which files end and are freed shrink with the input.
	small := tuned
	small.fileEdges, small.leastFreed = 1<<13, 1<<16
	disk := vfs.NewMem()
	var mu sync.Mutex
	var peak int64
	config := configOn(errorfs.Wrap(disk, errorfs.InjectorFunc(func(op errorfs.Op) error {
		if op.Kind == errorfs.OpRemoveAll {
			size := must(storage.Simulated(disk).Size("/"))
			mu.Lock()
			defer mu.Unlock()
			peak = max(peak, size)
		}
		return nil
	})), 2)
	must(small.build(t.Context(), rmat(15, 0x9e3779b97f4a7c15, 1<<15-1), config))
	if size := must(config.FS.Size(config.Dir)); peak < size || 2*peak > 3*size {
		t.Errorf("the disk held %d bytes, for a graph of %d", peak, size)
	}
}
