package engine

import (
	"cmp"
	"math"

	"github.com/ooc/ooc/internal/budget"
	"github.com/ooc/ooc/internal/engine/join"
	"github.com/ooc/ooc/internal/engine/scheduler"
	"github.com/ooc/ooc/internal/extsort"
	"github.com/ooc/ooc/internal/paged"
	"github.com/ooc/ooc/internal/raw"
	"github.com/ooc/ooc/shards"
	"github.com/ooc/ooc/storage"
)

// A demand is what a program asks of memory on one graph, in bytes.
type demand struct {
	vertices int64
	// fixed is held whatever the budget: the catalog, the active sets and the page tables.
	fixed int64
	// columns is what all the pages of all columns take, and mail what a wide superstep may send.
	columns, mail int64
	// heap and loan are the least that each worker takes from the Go heap, and from the pool.
	heap, loan int64
	// working is what a worker goes back to again and again, so that fewer workers are better than less of it.
	working int64
	// cacheShare is the least fraction of memory for the cache, and pinShare the fraction of the pool
	// that Cursors may pin, as divisors. cursors is how many of those a worker uses.
	cacheShare, pinShare, cursors int64
}

// shares is a budget divided up.
type shares struct {
	workers     int
	pool, cache int64
	// pins is how many pages one Cursor may hold, and pinned the bytes that all may hold together.
	pins   int
	pinned int64
}

func (s shares) columnsFit() bool { return s.pins == math.MaxInt }

const (
	// pinTables bounds what one worker's Cursors take for each page of the columns.
	pinTables = 4 * paged.PinBytes
	// roadBytes is about what the edges of a road junction take in the cache.
	roadBytes = 32
	// inboxPins lets messages be merged in any order into a shard's inbox, if they take eight bytes.
	inboxPins = 32
	// spareEach is the pages of cache and pool that a worker needs beyond its loan, generously.
	spareEach = 64 * paged.PageBytes
)

func (b *bound[V, M, A]) demand() demand {
	graph, layout := b.graph, b.graph.Layout
	vertices, span := int64(graph.Vertices), int64(layout.Span())
	gathers, sends, sweeps := false, false, false
	for _, phase := range b.phases {
		gathers = gathers || phase.Gather.isSet()
		sends = sends || phase.Merge.isSet() || phase.Scatter.Edges != 0
		sweeps = sweeps || phase.Gather.Edges != 0 || phase.Merge.isSet() && phase.Scatter.Edges != 0 && phase.Scatter.Func == nil
	}
	// An inbox, or mirrors, or both. In supersteps they come with an outbox, and with what is gathered.
	each := 1 + oneIf(b.kind == Sync)
	pages := paged.PagesFor(vertices, raw.Size[V]()) + each*(oneIf(sends)+oneIf(gathers))*paged.PagesFor(vertices, raw.Size[M]())
	if b.joins() {
		pages += paged.PagesFor(vertices, raw.Size[Triangles]())
	}
	if b.EdgeData != nil {
		pages += paged.PagesFor(graph.EdgeSlots(), int(b.EdgeData.elementType().Size()))
	}
	d := demand{
		vertices:   vertices,
		fixed:      graph.Resident() + 2*storage.WriterBytes + int64(pages)*paged.PageOverhead,
		columns:    int64(pages) * paged.PageBytes,
		heap:       shards.ReaderBytes + 4*span,
		cacheShare: 8, pinShare: 4, cursors: 6,
	}
	if b.kind != Sync {
		d.fixed += vertices / 8 * denseSets
		d.heap, d.loan, d.mail = d.heap+asyncHeap[M](layout), int64(scheduler.LeastMail[M](layout)), mostMail
		d.cacheShare, d.pinShare, d.cursors = 2, 2, int64(2+oneIf(b.emits())+oneIf(b.EdgeData != nil))
		d.working = span * int64(raw.Size[V]()+raw.Size[M]()+roadBytes)
		return d
	}
	d.fixed += vertices / 8 * int64(2+2*oneIf(sends))
	d.loan = int64(max(leastMailRoom[M](layout)+leastSortRoom[M](), oneIf(sweeps)*leastSweepRoom[M](layout)))
	d.mail = 2 * (2*graph.Ends() + vertices) * int64(raw.Size[extsort.Record[M]]())
	if b.joins() {
		d.heap, d.loan = d.heap+join.HeapBytes(graph), max(d.loan, int64(leastJoinRoom(graph)))
		d.mail += 2 * join.BlockBytes(graph)
	}
	return d
}

// divide shares out a budget. What the columns do not need goes to the cache.
func (d demand) divide(config Config) (shares, error) {
	if err := budget.Check(config.Memory, d.vertices); err != nil {
		return shares{}, err
	}
	usable, each := budget.Usable(config.Memory)-d.fixed, d.heap+3*d.loan/2+spareEach
	if short := each*d.cacheShare/(d.cacheShare-1) - usable; short > 0 {
		return shares{}, budget.TooSmall(config.Memory, config.Memory+short*9/8)
	}
	if config.usable > 0 {
		usable = max(config.usable, each*d.cacheShare/(d.cacheShare-1))
	}
	s := shares{workers: budget.Workers(config.Threads, usable, each+cmp.Or(d.working, each))}
	workers := int64(s.workers)
	usable -= workers * d.heap
	roomy := d.columns + d.columns/2 + workers*(4*d.loan+spareEach)
	s.pool = min(usable-usable/d.cacheShare, roomy+min(d.mail, max(0, usable-roomy)/2))
	s.cache = usable - s.pool

	// If the columns fit, Cursors never let go of a page. Their tables are then worth counting.
	pages := d.columns / paged.PageBytes
	if tables := workers * pages * pinTables; s.pool-tables >= d.columns+d.columns/8+workers*(2*d.loan+spareEach) {
		s.pool, s.pins, s.pinned = s.pool-tables, math.MaxInt, d.columns
	} else {
		s.pins, s.pinned = int(s.pool/d.pinShare/paged.PageBytes/workers/d.cursors), s.pool/d.pinShare+workers*inboxPins*paged.PageBytes
	}
	return s, nil
}
