package exec

import (
	"cmp"
	"math"

	"github.com/ooc/ooc/internal/budget"
	"github.com/ooc/ooc/internal/engine/lists"
	"github.com/ooc/ooc/internal/engine/program"
	"github.com/ooc/ooc/internal/engine/walk"
	"github.com/ooc/ooc/internal/paged"
	"github.com/ooc/ooc/shards"
	"github.com/ooc/ooc/storage"
)

// A Demand is what a job asks of memory, in bytes.
type Demand struct {
	vertices int64
	// Fixed is held whatever the budget: the catalog, the sets of vertices and the page tables.
	Fixed int64
	// Columns is what all the pages take of the columns that workers keep pinned.
	Columns int64
	// Scratch is what the engine's fastest paths take of the pool beside that, and ScratchEach what
	// they take for each worker. Messages is what it could put to use beyond them.
	Scratch, ScratchEach, Messages int64
	// Heap and Loan are the least that each worker takes from the Go heap, and from the pool.
	Heap, Loan int64
	// Working is what a worker goes back to again and again, so that fewer workers are better than less of it.
	Working int64
	// CacheShare is the least fraction of memory for the cache, and PinShare the fraction of the pool
	// that cursors may pin, as divisors. Cursors is how many of those a worker uses.
	CacheShare, PinShare, Cursors int64
	// Cached, if set, is all that the cache is likely to be asked to keep, so the pool may have the rest of its share.
	Cached int64
}

// Shares is a budget divided up.
type Shares struct {
	Workers     int
	Pool, Cache int64
	// Pins is how many pages one cursor may hold, and Pinned the bytes that all may hold together.
	Pins   int
	Pinned int64
}

// ColumnsFit reports whether every page of the Demand's Columns can stay in memory.
func (s Shares) ColumnsFit() bool { return s.Pins == math.MaxInt }

const (
	// pinTables bounds what one worker's cursors take for each page of the columns.
	pinTables = 4 * paged.PinBytes
	// inboxPins lets messages be merged in any order into a shard's inbox, if they take eight bytes.
	inboxPins = 32
	// SpareEach is the pages of cache and pool that a worker needs beyond its loan, generously.
	SpareEach = 64 * paged.PageBytes
)

// NewDemand returns what a job asks for in any engine, for an engine to add to.
func NewDemand(job *Job) Demand {
	graph, spec := job.Graph, job.Spec
	d := Demand{
		vertices: int64(graph.Vertices),
		Fixed:    graph.Resident() + 2*storage.WriterBytes + int64(job.Sources.GetSizeInBytes()),
		Heap:     shards.ReaderBytes + 2*walk.BatchBytes + 4*int64(graph.Layout.Span()),
	}
	d.Columns += d.Column(d.vertices, spec.ValueSize())
	if spec.Emits() {
		d.Columns += d.Column(d.vertices, spec.MessageSize())
	}
	if spec.Emits() || spec.Gathers(program.FuncGather) {
		d.Heap += lists.ReaderBytes
	}
	if spec.Gathers(program.ListGather) || spec.Gathers(program.FuncGather) {
		d.Heap += int64(lists.SumsBytes(graph.Vertices))
	}
	if spec.Sends() {
		d.Columns += d.Column(d.vertices, spec.SentSize()) // the inbox
	}
	if spec.Edge != nil {
		d.Columns += d.Column(graph.EdgeSlots(), int(spec.Edge.Size()))
	}
	return d
}

// Column adds the page table of a column to what is fixed, and returns the bytes in its pages.
func (d *Demand) Column(count int64, size int) int64 {
	pages := int64(paged.PagesFor(count, size))
	d.Fixed += pages * paged.PageOverhead
	return pages * paged.PageBytes
}

// Divide shares out a budget, or refuses it and names the least. What the pool does not need goes
// to the cache.
func (d Demand) Divide(config Config) (Shares, error) {
	if err := budget.Check(config.Memory, d.vertices); err != nil {
		return Shares{}, err
	}
	usable, each := budget.Usable(config.Memory)-config.Held-d.Fixed, d.Heap+3*d.Loan/2+SpareEach
	least := each * d.CacheShare / (d.CacheShare - 1)
	if usable < least {
		return Shares{}, budget.TooSmall(config.Memory, config.Memory+(least-usable)*9/8)
	}
	if config.Usable > 0 {
		usable = max(config.Usable, least)
	}
	s := Shares{Workers: budget.Workers(config.Threads, usable, each+cmp.Or(d.Working, each))}
	workers := int64(s.Workers)
	usable -= workers * d.Heap

	// If the columns fit, cursors never let go of a page. Their tables are then worth counting.
	tables := workers * d.Columns / paged.PageBytes * pinTables
	resident := d.Columns + d.Columns/64 + tables + workers*(2*d.Loan+SpareEach)
	roomy := resident + d.Scratch + d.Scratch/64 + workers*(d.ScratchEach+2*d.Loan)
	cache := usable / d.CacheShare
	if d.Cached > 0 {
		cache = min(cache, max(cache/4, d.Cached+workers*SpareEach))
	}
	s.Pool = min(usable-cache, roomy+min(d.Messages, max(0, usable-roomy)/2))
	s.Cache = usable - s.Pool
	if s.Pool >= resident+d.Columns/8 || s.Pool >= roomy {
		s.Pool -= tables
		s.Pins = math.MaxInt
		s.Pinned = d.Columns
	} else {
		s.Pins = int(s.Pool / d.PinShare / paged.PageBytes / workers / d.Cursors)
		s.Pinned = s.Pool/d.PinShare + workers*inboxPins*paged.PageBytes
	}
	return s, nil
}
