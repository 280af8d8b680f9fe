// Package table reads the values of runs as one table: by id, in id order, best first, or summed up.
// It needs the runs' schemas but not their programs, and stays within a memory budget.
// It may import the storage layers, engine and export.
package table

import (
	"cmp"
	"sync"

	"github.com/ooc/ooc/cache"
	"github.com/ooc/ooc/checkpoint"
	"github.com/ooc/ooc/engine"
	"github.com/ooc/ooc/internal/budget"
	"github.com/ooc/ooc/internal/edgeio"
	"github.com/ooc/ooc/internal/engine/plan"
	"github.com/ooc/ooc/internal/export"
	"github.com/ooc/ooc/internal/fault"
	"github.com/ooc/ooc/internal/paged"
	"github.com/ooc/ooc/shards"
	"github.com/ooc/ooc/storage"
)

const (
	// Walking ranks in order meets positions in a few dozen ascending streams, which mostCursorPages hold.
	mostCursorPages, leastCursorPages = 128, 2
	// cacheBytes is each worker's share of the cache of ids and positions.
	cacheBytes = 2 * budget.MiB
	// workerBytes is the memory that makes one more worker worth its cursors and cache.
	workerBytes = 10 * budget.MiB
	mostWorkers = 8
	leastWork   = 2 * budget.MiB
)

// Config says what to read, and with what.
type Config struct {
	Graph *shards.Graph
	// IDType is the type that the graph's input declared.
	IDType edgeio.IDType
	// Sources give the columns, in order. With none, a row has only an id and a label.
	Sources []Source
	// Memory is the whole budget, and Held the part of it that the caller uses meanwhile.
	Memory, Held int64
	Threads      int
	// Scratch makes a file for what does not fit in memory. Closing it deletes it.
	Scratch func() (storage.File, error)
}

// A Source is the values of one run at one checkpoint.
type Source struct {
	Name       string
	Run        *checkpoint.Run
	Checkpoint *checkpoint.Checkpoint
	Schema     engine.Schema
}

// A Reader reads a table. It is for one goroutine, and may start others of its own.
type Reader struct {
	Config
	sources []*source
	columns []*column
	// rowBytes is the size of the sources' values, side by side.
	rowBytes int

	pages   *cache.Cache
	workers []*worker
	// lookup is the first worker's, for use while no others run.
	lookup *shards.Reader
	single *batch // for Find
	// work is what one call may hold, beside the above and an export.Writer.
	work int
}

// A source is an open Source.
type source struct {
	Source
	pool   *paged.Pool
	values *paged.Column
	// offset is where its value starts in a row.
	offset int
}

// A worker holds one goroutine's cursors.
type worker struct {
	lookup *shards.Reader
	values []*paged.Cursor // one for each source
}

// Open returns a Reader.
func Open(config Config) (_ *Reader, err error) {
	r := &Reader{Config: config}
	room := budget.Usable(config.Memory) - config.Held - config.Graph.Resident() - export.WriterBytes
	for _, s := range config.Sources {
		room -= int64(paged.PagesFor(int64(config.Graph.Vertices), s.Schema.Size)) * paged.PageOverhead
	}
	workers := min(mostWorkers, budget.Workers(config.Threads, room, workerBytes))
	cursors := int64(workers * max(1, len(config.Sources)))
	cursorPages := int(min(mostCursorPages, max(leastCursorPages, room/3/cursors/paged.PageBytes)))
	poolBytes := int64(workers*(cursorPages+2))*paged.PageBytes + 64*budget.KiB
	r.work = int(max(leastWork, room-int64(workers)*cacheBytes-int64(len(config.Sources))*poolBytes))

	if r.pages, err = config.Graph.NewCache(int64(workers)*cacheBytes, workers); err != nil {
		return nil, err
	}
	for _, s := range config.Sources {
		if err := r.addSource(s, poolBytes); err != nil {
			return nil, cmp.Or(err, r.Close())
		}
	}
	for range workers {
		w := &worker{lookup: config.Graph.NewReader(r.pages)}
		for _, s := range r.sources {
			w.values = append(w.values, s.values.Cursor(cursorPages))
		}
		r.workers = append(r.workers, w)
	}
	r.lookup = r.workers[0].lookup
	return r, nil
}

func (r *Reader) addSource(from Source, poolBytes int64) error {
	pool, err := from.Run.NewPool(poolBytes, from.Checkpoint)
	if err != nil {
		return err
	}
	s := &source{Source: from, pool: pool, values: pool.Column(plan.ValuesColumn, from.Schema.Size), offset: r.rowBytes}
	r.sources = append(r.sources, s)
	r.rowBytes += from.Schema.Size
	for i, field := range from.Schema.Fields {
		r.columns = append(r.columns, newColumn(s, field, i == 0 && from.Schema.Distance))
	}
	return nil
}

// Close frees the Reader. It leaves the graph and the runs open.
func (r *Reader) Close() (err error) {
	if r.single != nil {
		r.single.memory.Free()
	}
	for _, w := range r.workers {
		w.lookup.Release()
		for _, cursor := range w.values {
			cursor.Release()
		}
	}
	r.pages.Close()
	for _, s := range r.sources {
		err = cmp.Or(err, s.pool.Close())
	}
	for _, c := range r.columns {
		if c.sizes != nil {
			err = cmp.Or(err, c.sizes.Close())
		}
	}
	return err
}

// Rank returns the rank of an id, and refuses one that is not a vertex.
func (r *Reader) Rank(id string) (rank uint32, err error) {
	defer fault.Catch(&err)
	rank, found := r.lookup.Find(id)
	if !found {
		return 0, fault.Invalid("the graph has no vertex %q", id)
	}
	return rank, nil
}

// inParallel calls work for each of the first count workers, and throws what any of them threw.
func (r *Reader) inParallel(count int, work func(number int, w *worker)) {
	if count == 1 {
		work(0, r.workers[0])
		return
	}
	errs := make([]error, count)
	var group sync.WaitGroup
	for i, w := range r.workers[:count] {
		group.Go(func() {
			defer fault.Catch(&errs[i])
			work(i, w)
		})
	}
	group.Wait()
	fault.Throw(cmp.Or(errs...))
}

// alloc returns memory for one call. It throws.
func alloc(size int) *budget.Block {
	block, err := budget.Alloc(size)
	fault.Throw(err)
	return block
}
