// Package table reads the values of a checkpoint as a table: by id, in id order, best first, or
// summed up. It needs the run's schema but not its program, and stays within a memory budget.
package table

import (
	"cmp"
	"context"

	"github.com/ooc/ooc/cache"
	"github.com/ooc/ooc/checkpoint"
	"github.com/ooc/ooc/engine"
	"github.com/ooc/ooc/internal/budget"
	"github.com/ooc/ooc/internal/edgeio"
	"github.com/ooc/ooc/internal/export"
	"github.com/ooc/ooc/internal/fault"
	"github.com/ooc/ooc/internal/paged"
	"github.com/ooc/ooc/shards"
	"github.com/ooc/ooc/storage"
)

const (
	// Walking ranks in order meets positions in a few dozen ascending streams, which these pages hold.
	cursorPages = 128
	poolBytes   = 3 * budget.MiB
	cacheBytes  = 2 * budget.MiB
	leastWork   = 4 * budget.MiB
	singleBytes = 64 * budget.KiB
	scanBytes   = 256 * budget.KiB
)

// Config says what to read, and with what.
type Config struct {
	Graph *shards.Graph
	// IDType is the type that the graph's input declared.
	IDType     edgeio.IDType
	Run        *checkpoint.Run
	Checkpoint *checkpoint.Checkpoint
	Schema     engine.Schema
	// Memory is the whole budget.
	Memory int64
	// Scratch makes a file for a sort that does not fit in memory. Closing it deletes it.
	Scratch func() (storage.File, error)
}

// A Reader reads one checkpoint. It is for one goroutine.
type Reader struct {
	Config
	unreached unreached

	pool   *paged.Pool
	column *paged.Column
	values *paged.Cursor
	pages  *cache.Cache
	lookup *shards.Reader
	single *batch // for Find
	// work is what one call may hold, beside the above and a export.Writer.
	work int
}

// Open returns a Reader.
func Open(config Config) (*Reader, error) {
	pool, err := config.Run.NewPool(poolBytes, config.Checkpoint)
	if err != nil {
		return nil, err
	}
	pages, err := config.Graph.NewCache(cacheBytes, 1)
	if err != nil {
		return nil, cmp.Or(err, pool.Close())
	}
	column := pool.Column(engine.ValuesColumn, config.Schema.Size)
	held := config.Graph.Resident() + poolBytes + cacheBytes + export.WriterBytes +
		int64(paged.PagesFor(int64(config.Graph.Vertices), config.Schema.Size))*paged.PageOverhead
	return &Reader{
		unreached: unreachedIn(config.Schema),
		Config:    config, pool: pool, column: column, values: column.Cursor(cursorPages),
		pages: pages, lookup: config.Graph.NewReader(pages), work: int(max(leastWork, budget.Usable(config.Memory)-held)),
	}, nil
}

// Close frees the Reader. It leaves the graph and the run open.
func (r *Reader) Close() error {
	if r.single != nil {
		r.single.memory.Free()
	}
	r.values.Release()
	r.lookup.Release()
	r.pages.Close()
	return r.pool.Close()
}

// Find gives use the row of an id.
func (r *Reader) Find(id string, use func(Row)) (err error) {
	defer fault.Catch(&err)
	rank, found := r.lookup.Find(id)
	if !found {
		return fault.Invalid("the graph has no vertex %q", id)
	}
	if r.single == nil {
		r.single = r.newBatch(1, singleBytes)
	}
	r.single.ranks = append(r.single.ranks[:0], rank)
	r.single.flush(context.Background(), func(row Row) bool { use(row); return true })
	return nil
}

func (r *Reader) value(rank uint32) []byte {
	return r.values.Read(int(r.lookup.Position(rank)))[:r.Schema.Size]
}

// scan gives visit the first column in order of position, a stretch at a time, as bitsOf would.
func (r *Reader) scan(ctx context.Context, visit func(first uint32, column []uint64)) {
	size, field := r.Schema.Size, r.Schema.Fields[0]
	count := max(1, scanBytes/max(size, 8)/paged.PageLen(size)) * paged.PageLen(size)
	values, column := make([]byte, count*size+wordBytes), make([]uint64, count)
	mask := ^uint64(0) >> (64 - 8*field.Size)
	for first := 0; first < int(r.Graph.Vertices); first += count {
		_, err := r.column.ReadAt(values[:count*size], int64(first)*int64(size))
		fault.Throw(cmp.Or(err, ctx.Err()))
		stretch := column[:min(count, int(r.Graph.Vertices)-first)]
		for i := range stretch {
			stretch[i] = little.Uint64(values[i*size+field.Offset:]) & mask
		}
		visit(uint32(first), stretch)
	}
}

// alloc returns memory for one call. It throws.
func alloc(size int) *budget.Block {
	block, err := budget.Alloc(size)
	fault.Throw(err)
	return block
}
