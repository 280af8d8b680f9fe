package update

import (
	"context"
	"math"
	"slices"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/ooc/ooc/internal/budget"
	"github.com/ooc/ooc/internal/fault"
	"github.com/ooc/ooc/internal/ingest"
	"github.com/ooc/ooc/internal/ingest/scratch"
	"github.com/ooc/ooc/shards"
	"github.com/ooc/ooc/storage"
)

const (
	// workerBytes is what a halfWriter holds beside its two sorts, which get at least leastSortBytes.
	workerBytes    = storage.WriterBytes + 2*readerBytes + 2*budget.MiB
	leastSortBytes = 4 * budget.MiB
	mostSortBytes  = 256 * budget.MiB
	mostWorkers    = 16
)

// A writtenHalf is a shards.Half with the index of its bucket.
type writtenHalf struct {
	Bucket int
	Half   shards.Half
}

func (u *updater) writtenHalves() map[int]shards.Half {
	halves := map[int]shards.Half{}
	for _, file := range u.state.Halves {
		for _, written := range scratch.Get[[]writtenHalf](u.scratch, file) {
			halves[written.Bucket] = written.Half
		}
	}
	return halves
}

// writeHalves works in rounds, and saves the state between them.
func writeHalves[P payload](u *updater) {
	layers := scratch.Get[vertexColumns](u.scratch, u.state.Placed.Columns).Layers
	u.lastTable.Store(uint32(slices.Max(append(slices.Clone(u.state.Tables), layers[len(layers)-1].Last))))
	tasks := u.tasks()
	u.beginPhase(ingest.Progress{Phase: "updating shards", Total: int64(len(tasks)), Unit: "shards"})
	memory := u.usable(workerBytes + leastSortBytes)
	workers := min(budget.Workers(u.Threads, memory, workerBytes+leastSortBytes), mostWorkers, len(tasks))
	var taken atomic.Int64
	for began := time.Now(); taken.Load() < int64(len(tasks)); u.settle() {
		deadline := time.Now().Add(max(u.round, min(time.Since(began)/10, 10*u.round)))
		group, running := errgroup.WithContext(context.Background())
		for range workers {
			group.Go(func() (err error) {
				defer fault.Catch(&err)
				w := newHalfWriter[P](u, min(memory/int64(workers)-workerBytes, mostSortBytes))
				defer w.free()
				for next := taken.Add(1) - 1; next < int64(len(tasks)); next = taken.Add(1) - 1 {
					w.write(tasks[next])
					u.advance(1)
					if running.Err() != nil || u.ctx.Err() != nil || time.Now().After(deadline) {
						break
					}
				}
				w.settle()
				return nil
			})
		}
		fault.Throw(group.Wait())
	}
}

// seal makes the new graph of the halves that were written, and the base's others.
func (u *updater) seal() {
	u.beginPhase(ingest.Progress{Phase: "sealing"})
	s, written := u.state, u.writtenHalves()
	columns, count := scratch.Get[vertexColumns](u.scratch, s.Placed.Columns), len(s.Placed.Starts)-1
	catalog := &shards.Catalog{
		Info: s.Placed.Info, Starts: s.Placed.Starts, Columns: columns.Columns, Vertices: columns.Patch,
		Layers: columns.Layers, Drift: u.catalog.Drift + s.Drift,
	}
	var ends, loops int64
	for bucket := range s.Spill.Buckets {
		side := shards.Side(bucket / count)
		half, found := written[bucket]
		if !found {
			half = u.catalog.Halves[side][bucket%count]
		}
		catalog.Halves[side] = append(catalog.Halves[side], half)
		if side == shards.In {
			counts := half.Counts()
			ends, loops = ends+counts.Edges, loops+counts.Loops
		}
	}
	catalog.Info.Edges = ends
	if !catalog.Info.Directed {
		catalog.Info.Edges = (ends + loops) / 2
	}
	fault.Throw(u.FS.MkdirAll(shards.TableDir(u.Dir)))
	fault.Throw(shards.Seal(u.FS, u.Dir, s.Tables, catalog))

	s.Sealed = &sealed{Info: catalog.Info}
	for _, layer := range catalog.UsedLayers() {
		s.Sealed.Shared = append(s.Sealed.Shared, layer.Name)
	}
	s.RemovedEdges = u.base.Edges + s.AddedEdges - catalog.Info.Edges
	if u.staged[removed] != nil {
		s.MissingEdges = u.staged[removed].Edges - s.FoundEdges
	}
	s.Compact = s.Compact || catalog.Drift*u.driftShare > 2*catalog.Info.Edges
}

// longestLower bounds how many of a vertex's neighbours may have lesser positions. An ingest puts
// hubs first, which the triangle join and edge data rely on, so one that grows elsewhere needs a compaction.
func longestLower(edges int64) int64 { return max(2*int64(math.Sqrt(float64(edges))), 1<<13) }
