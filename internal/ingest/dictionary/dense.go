package dictionary

import (
	"math"
	"sync"

	"github.com/ooc/ooc/internal/budget"
	"github.com/ooc/ooc/internal/extsort"
	"github.com/ooc/ooc/internal/ingest/scratch"
)

// Dense ids are the integers from 0 up to a bound that memory allows. They need no Table: edges are
// written with the ids themselves, a Census counts their degrees, and a DenseMap gives their positions.

const (
	// MaxDenseIDs is the greatest bound.
	MaxDenseIDs = math.MaxUint32
	// CensusBytes is what a Census holds, beside a byte for each id and worker.
	CensusBytes = 2 * budget.MiB
)

// A Census counts the edge ends of each dense id.
type Census struct {
	// counts has, for each worker, the low byte of what it counted for each id.
	counts [][]uint8
	// carries has an id for each time that such a byte went back to zero.
	mu      sync.Mutex
	carries *extsort.Collector[struct{}]
}

// NewCensus returns a Census of the ids below a bound. It lasts as long as the scope, and must be closed.
func NewCensus(scope *scratch.Scope, bound, workers int) *Census {
	c := &Census{}
	for range workers {
		c.counts = append(c.counts, scratch.Make[uint8](scope, bound))
	}
	c.carries = extsort.NewCollector[struct{}](CensusBytes, func() (extsort.File, error) {
		return scope.Dir.FS.Create(scope.Dir.PathOf(scratch.NewFile()))
	})
	return c
}

// Close frees what the scope does not hold.
func (c *Census) Close() { c.carries.Close() }

// Add counts ends, which it overwrites. Different workers may call it at once.
func (c *Census) Add(worker int, ends []uint32) {
	carried := countEnds(c.counts[worker], ends)
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, id := range carried {
		c.carries.Add(extsort.Record[struct{}]{Key: uint64(id)})
	}
}

// countEnds returns the ids whose counts went back to zero, in the room of ends.
//
//go:noinline
func countEnds(counts []uint8, ends []uint32) []uint32 {
	carried := 0
	for _, id := range ends {
		count := counts[id] + 1
		counts[id] = count
		if count == 0 {
			ends[carried] = id
			carried++
		}
	}
	return ends[:carried]
}

// Write turns the Census into a run, in which each id is its own slot. It calls tick for every
// TickEntries of the run.
func (c *Census) Write(scope *scratch.Scope, tick func()) SortedRun {
	w := censusWriter{counts: c.counts, entries: NewRunWriter(scope, false), slots: scope.Create(), tick: tick}
	for carry := range c.carries.All() {
		w.writeBelow(carry.Key)
		w.next.Degree += 1 << 8
	}
	w.writeBelow(uint64(len(c.counts[0])))
	run := w.entries.Finish()
	run.Slots = w.slots.Finish()
	return run
}

type censusWriter struct {
	counts  [][]uint8
	entries *RunWriter
	slots   *scratch.Writer
	tick    func()
	// next is the first id that is not written, with what it has carried.
	next Entry
}

func (w *censusWriter) writeBelow(end uint64) {
	for entry := &w.next; entry.Number < end; entry.Number++ {
		for _, counts := range w.counts {
			entry.Degree += uint64(counts[entry.Number])
		}
		if entry.Degree == 0 {
			continue
		}
		w.entries.Add(entry)
		w.slots.Uint32(uint32(entry.Number))
		entry.Degree = 0
		if w.entries.run.Count%TickEntries == 0 {
			w.tick()
		}
	}
}

// A DenseMap has the position of each dense id, in a little over two bytes. It relies on how positions
// are given: those of any range of ids make fewer than 1<<baseBits consecutive series, one for each
// class of degree. So a position is one of its range's few bases, plus less than the length of the range.
type DenseMap struct {
	// codes has, for each id, the index of its base above its offset.
	codes []uint16
	// bases has the first base of every range, then every second base, and so on. Most stay untouched.
	bases  []uint32
	ranges uint
}

const (
	offsetBits = 10
	baseBits   = 16 - offsetBits
	rangeIDs   = 1 << offsetBits
)

// DenseMapBytes returns what a DenseMap of the ids below a bound holds.
func DenseMapBytes(bound int) int64 { return 2*int64(bound) + 4<<baseBits*int64(bound/rangeIDs+1) }

// NewDenseMap reads the positions of the run of a Census.
func NewDenseMap(scope *scratch.Scope, run SortedRun, bound int) *DenseMap {
	m := &DenseMap{codes: scratch.Make[uint16](scope, bound), ranges: uint(bound/rangeIDs + 1)}
	m.bases = scratch.Make[uint32](scope, int(m.ranges)<<baseBits)
	current, bases := uint32(0), make([]uint32, 0, 1<<baseBits)
	run.eachPosition(scope.Dir, func(ids, positions []uint32) {
		for i, id := range ids {
			if id/rangeIDs != current {
				current = id / rangeIDs
				bases = bases[:0]
			}
			base := 0
			for base < len(bases) && positions[i]-bases[base] >= rangeIDs {
				base++
			}
			if base == len(bases) {
				bases = append(bases, positions[i])
				m.bases[uint(base)*m.ranges+uint(current)] = positions[i]
			}
			m.codes[id] = uint16(base<<offsetBits) | uint16(positions[i]-bases[base])
		}
	})
	return m
}

// Translate replaces up to 2*ItemEdges ids with their positions. It fetches the codes in a loop of their
// own, so that those cache misses overlap.
func (m *DenseMap) Translate(ids []uint32) {
	var room [2 * ItemEdges]uint16
	fetched := room[:len(ids)]
	codes, bases, ranges := m.codes, m.bases, m.ranges
	for i, id := range ids {
		fetched[i] = codes[id]
	}
	for i, code := range fetched {
		ids[i] = bases[uint(code>>offsetBits)*ranges+uint(ids[i]/rangeIDs)] + uint32(code%rangeIDs)
	}
}
