// Package components finds the weak or the strong components of a whole graph, in any budget.
//
// Both searches leave a forest in which each vertex's parent has a lesser position, so a component's
// root is its least position. They work on a block of positions at a time, with four bytes for each.
// If all fit there is one block, and that is the same code. The result does not depend on the blocks,
// and a checkpoint names none, so a run may carry on in another budget.
//
// It may import exec and what lies below it, and no engine.
package components

import (
	"cmp"
	"encoding/binary"
	"io"

	"github.com/ooc/ooc/bitmap"
	"github.com/ooc/ooc/internal/engine/exec"
	"github.com/ooc/ooc/internal/engine/msglog"
	"github.com/ooc/ooc/internal/engine/program"
	"github.com/ooc/ooc/internal/fault"
	"github.com/ooc/ooc/internal/paged"
	"github.com/ooc/ooc/internal/raw"
	"github.com/ooc/ooc/shards"
)

// A Finder gives each vertex the least rank in its component.
type Finder struct {
	run     *exec.Run
	retired bitmap.Dense
	// forest holds how far below each vertex its parent is, so a new column is a forest of lone roots.
	forest, least *paged.Column
	// deferred holds edges that one block of union-find has passed on to the blocks below it.
	deferred *msglog.Log
	search   *search
	saved    savedState
	// named, from Find to Deliver, takes the place of the column least if all positions fit in one block.
	named *namedForest
}

// savedState is what a checkpoint holds beside the columns.
type savedState struct {
	// Joined counts the shards, from the last, whose edges are all in the forest. Flattened and Named
	// count those from the first whose trees are flat, and whose components have their least rank.
	Joined, Flattened, Named int32
	Union                    unionState
	Search                   searchState
}

// NewFinder returns a Finder that leaves out the retired vertices. It takes no memory until it is used.
func NewFinder(run *exec.Run, retired bitmap.Dense) *Finder {
	f := &Finder{
		run: run, retired: retired, forest: run.VertexColumn("forest", 4), least: run.VertexColumn("least ranks", 4),
		deferred: msglog.New[uint32](run.Pool, "deferred edges", run.Layout.Count()),
	}
	f.search = newSearch(f)
	return f
}

// AddDemand adds what a Finder asks of memory.
func AddDemand(d *exec.Demand, graph *shards.Graph) {
	d.Scratch += 2*d.Column(int64(graph.Vertices), 4) + 4*int64(graph.Vertices)
	d.Loan = max(d.Loan, int64(bufferBytes(graph.Layout)+5*graph.Layout.Span()))
	d.Heap += recentEdges * 8
}

// Columns returns those that a checkpoint needs.
func (f *Finder) Columns() []*paged.Column {
	return append(append(f.deferred.Columns(), f.forest, f.least), f.search.columns...)
}

// WriteState writes what a checkpoint needs beside the columns.
func (f *Finder) WriteState(to io.Writer) error {
	return cmp.Or(binary.Write(to, binary.LittleEndian, f.saved), f.deferred.WriteState(to))
}

// ReadState reads what WriteState wrote.
func (f *Finder) ReadState(from io.Reader) error {
	return cmp.Or(binary.Read(from, binary.LittleEndian, &f.saved), f.deferred.ReadState(from))
}

// Find finds the components, or carries on with that. It throws.
func (f *Finder) Find(joining program.Joining) {
	count := int32(f.run.Layout.Count())
	if joining.Strong && f.saved.Joined < count {
		f.search.do(joining)
		f.saved.Joined, f.saved.Flattened = count, count
	}
	memory := f.borrow()
	for f.saved.Joined < count {
		f.unite(memory, joining)
	}
	f.deferred.Reset()
	if whole := f.blockFrom(memory, 0); whole.shards.End == int(count) {
		f.named = f.nameWhole(memory, whole)
		f.saved.Flattened, f.saved.Named = count, count
	}
	for f.saved.Flattened < count {
		f.flatten(memory)
		f.pauseIfAsked()
	}
	for f.saved.Named < count {
		f.name(memory)
		f.pauseIfAsked()
	}
	f.saved = savedState{}
	fault.Throw(f.forest.Discard())
}

func (f *Finder) pauseIfAsked() {
	if f.run.Interrupted() {
		f.run.Pause()
	}
}

// memory is a Finder's loan.
type memory struct {
	// buffers has bufferBytes for each worker, and entries is the room for a block.
	buffers [][]byte
	entries []uint32
	// roots has a bit for each entry.
	roots bitmap.Dense
	// held is the shards whose parents entries has, with nothing newer in the column.
	held exec.Range
}

// bufferBytes is what a worker needs to unite, or for three arrays the length of a shard.
func bufferBytes(layout *shards.Layout) int { return max(unionBytes(layout), 3*4*layout.Span()) }

func (f *Finder) borrow() *memory {
	layout, workers := f.run.Layout, len(f.run.Workers)
	buffers := workers * bufferBytes(layout)
	room := f.run.Pool.Size() - workers*exec.SpareEach/2 - buffers // no cursor is in use
	entries := max(layout.Span(), min(room/4*14/16, int(f.run.Graph.Vertices)))
	space := f.run.Lend(buffers + raw.Room[uint32](entries) + raw.Room[uint64](bitmap.WordsFor(uint32(entries))))
	m := new(memory)
	for range workers {
		m.buffers = append(m.buffers, raw.Carve[byte](&space, bufferBytes(layout)))
	}
	m.entries = raw.Carve[uint32](&space, entries)
	m.roots = raw.Carve[uint64](&space, bitmap.WordsFor(uint32(entries)))
	return m
}

// shardArray returns one of a worker's three arrays, with the length of a shard.
func (f *Finder) shardArray(m *memory, w *exec.Worker, number, shard int) []uint32 {
	return raw.All[uint32](m.buffers[w.Number])[number*f.run.Layout.Span():][:f.run.Masters(shard)]
}

// A block is some shards whose entries are in memory.
type block struct {
	shards  exec.Range
	lo      uint32
	entries []uint32
}

func (f *Finder) blockOf(m *memory, shards exec.Range) block {
	lo, hi := f.run.Layout.Starts[shards.First], f.run.Layout.Starts[shards.End]
	return block{shards, lo, m.entries[:hi-lo]}
}

// blockFrom returns the largest block that starts with a shard.
func (f *Finder) blockFrom(m *memory, first int) block {
	starts, end := f.run.Layout.Starts, first+1
	for end < f.run.Layout.Count() && int(starts[end+1]-starts[first]) <= len(m.entries) {
		end++
	}
	return f.blockOf(m, exec.Range{First: first, End: end})
}

// blockBefore returns the largest block that ends before a shard.
func (f *Finder) blockBefore(m *memory, end int) block {
	starts, first := f.run.Layout.Starts, end-1
	for first > 0 && int(starts[end]-starts[first-1]) <= len(m.entries) {
		first--
	}
	return f.blockOf(m, exec.Range{First: first, End: end})
}

func (b block) has(position uint32) bool { return position-b.lo < uint32(len(b.entries)) }

func (f *Finder) entriesOf(b block, shard int) []uint32 {
	lo, hi := f.run.Layout.Range(shard)
	return b.entries[lo-b.lo : hi-b.lo]
}

func (f *Finder) readParents(shard int, into []uint32) {
	lo := f.run.Layout.Starts[shard]
	paged.ReadValues(f.forest, lo, into)
	for i, distance := range into {
		into[i] = lo + uint32(i) - distance
	}
}

// writeParents overwrites spare, which may be parents itself.
func (f *Finder) writeParents(shard int, parents, spare []uint32) {
	lo := f.run.Layout.Starts[shard]
	for i, parent := range parents {
		spare[i] = lo + uint32(i) - parent
	}
	paged.WriteValues(f.forest, lo, spare[:len(parents)])
}

func (f *Finder) load(m *memory, b block) {
	if m.held != b.shards {
		f.run.Spread(b.shards, func(_ *exec.Worker, shard int) { f.readParents(shard, f.entriesOf(b, shard)) })
		m.held = b.shards
	}
}

func (f *Finder) store(m *memory, b block) {
	f.run.Spread(b.shards, func(w *exec.Worker, shard int) {
		f.writeParents(shard, f.entriesOf(b, shard), f.shardArray(m, w, 0, shard))
	})
}

// flatten makes roots the parents of the next block's vertices, and of their children beyond it.
// A parent below the block is a root already, since the blocks are taken in order.
func (f *Finder) flatten(m *memory) {
	b := f.blockFrom(m, int(f.saved.Flattened))
	f.load(m, b)
	f.compress(b)
	f.store(m, b)
	f.run.Spread(exec.Range{First: b.shards.End, End: f.run.Layout.Count()}, func(w *exec.Worker, shard int) {
		parents := f.shardArray(m, w, 0, shard)
		f.readParents(shard, parents)
		b.skipParents(parents)
		f.writeParents(shard, parents, parents)
	})
	f.saved.Flattened = int32(b.shards.End)
}

// compress makes the parent of each vertex in a block its root, or its first ancestor below the block.
func (f *Finder) compress(b block) {
	f.run.Spread(b.shards, func(_ *exec.Worker, shard int) { b.compress(f.entriesOf(b, shard)) })
}

// compress is for some of the block's entries. Other workers may be replacing parents with ancestors,
// and either will do.
//
//go:norace
func (b block) compress(parents []uint32) {
	entries, lo := b.entries, b.lo
	above := func(vertex uint32) uint32 {
		if at := uint(vertex - lo); at < uint(len(entries)) {
			return entries[at]
		}
		return vertex
	}
	for i, parent := range parents {
		root := above(parent)
		for next := above(root); next != root; next = above(root) {
			root = next
		}
		if root != parent { // a needless store would take the line from another core's cache
			parents[i] = root
		}
	}
}

// skipParents replaces each parent that is in the block with its own parent.
func (b block) skipParents(parents []uint32) {
	for i, parent := range parents {
		if b.has(parent) {
			parents[i] = b.entries[parent-b.lo]
		}
	}
}
