package components

import (
	"slices"
	"sync/atomic"

	"github.com/ooc/ooc/bitmap"
	"github.com/ooc/ooc/internal/engine/exec"
	"github.com/ooc/ooc/internal/engine/msglog"
	"github.com/ooc/ooc/internal/engine/program"
	"github.com/ooc/ooc/internal/engine/walk"
	"github.com/ooc/ooc/internal/extsort"
	"github.com/ooc/ooc/internal/fault"
	"github.com/ooc/ooc/internal/raw"
	"github.com/ooc/ooc/shards"
)

// Weak components come from union-find, over the blocks from the last to the first (Sibeyn,
// "External connected components", 2004). A block takes the edges whose greater end it has. A tree may
// hang from a vertex below the block. When two such trees meet, the edge between those two vertices
// is deferred to the block that has the greater.

// unionState says how the current block is being done, so that a pass can carry on in the same way.
type unionState struct {
	// Begun is set while a pass is under way, over the block that starts with the shard First.
	Begun bool
	First int32
	// Skips says that only the lists of vertices outside the component of Largest are read.
	Skips   bool
	Largest uint32
}

// An edge of the log of deferred edges has its greater end as its key, and its lesser as its value.
type deferredEdge = extsort.Record[uint32]

// recentEdges is how many deferred edges a worker remembers, so as not to log them again.
const recentEdges = 1 << 12

func unionBytes(layout *shards.Layout) int {
	format := msglog.FormatOf[uint32]()
	return shards.SweepBytes(true) + format.LeastWriteBytes(layout.Count()) + format.LeastReadBytes
}

// A uniter is one worker's access to a block's forest. Workers link roots with compare-and-swap.
type uniter struct {
	block
	finder *Finder
	worker *exec.Worker
	// minWeight is nil if every edge counts, and skipsRetired is false if no vertex has retired.
	minWeight    *float64
	skipsRetired bool

	log      *extsort.Writer[uint32]
	recent   []uint64
	reading  []deferredEdge
	sweeping []byte
	// picked is room for the indexes of some vertices or edges.
	picked [shards.GroupEdges]uint32
}

// unite puts the edges of the next block into the forest.
func (f *Finder) unite(m *memory, joining program.Joining) {
	run, state := f.run, &f.saved.Union
	b := f.blockBefore(m, run.Layout.Count()-int(f.saved.Joined))
	f.load(m, b)
	uniters := f.newUniters(m, b, joining)
	whole := b.shards.Count() == run.Layout.Count()
	if !state.Begun || int(state.First) != b.shards.First {
		*state = unionState{Begun: true, First: int32(b.shards.First)}
		run.Place.Shard = 0
		if whole && joining.MinWeight == nil && !uniters[0].skipsRetired {
			state.Largest, state.Skips = f.sample(uniters)
		}
	}
	pass := run.EveryShard()
	pass.Next = func(shard int) int {
		if shard >= b.shards.End {
			return run.Layout.Count()
		}
		return max(shard, b.shards.First)
	}
	pass.Flush = func(w *exec.Worker) { fault.Throw(uniters[w.Number].log.Flush()) }
	pass.BeforePause = func() { f.store(m, b) }
	run.ForShards(pass, func(w *exec.Worker, shard int) {
		switch u := uniters[w.Number]; {
		case state.Skips:
			u.readLists(shard, state.Largest)
		case whole:
			u.sweep(shards.In, shard)
		default:
			u.takeDeferred(shard)
			for _, side := range walk.All.Sides(run.Graph.Directed) {
				u.sweep(side, shard)
			}
		}
	})
	if !whole { // or else it is named where it lies
		f.store(m, b)
	}
	*state = unionState{}
	f.saved.Joined += int32(b.shards.Count())
}

func (f *Finder) newUniters(m *memory, b block, joining program.Joining) (uniters []*uniter) {
	format, skipsRetired := msglog.FormatOf[uint32](), f.retired.Count() > 0
	for _, w := range f.run.Workers {
		space := m.buffers[w.Number]
		writing := raw.All[deferredEdge](raw.Carve[byte](&space, format.LeastWriteBytes(f.run.Layout.Count())))
		reading := raw.All[deferredEdge](raw.Carve[byte](&space, format.LeastReadBytes))
		uniters = append(uniters, &uniter{
			block: b, finder: f, worker: w, minWeight: joining.MinWeight, skipsRetired: skipsRetired,
			log: msglog.Typed[uint32](f.deferred).Writer(writing), recent: make([]uint64, recentEdges), reading: reading, sweeping: space,
		})
	}
	return uniters
}

// find returns a vertex's root, or its first ancestor below the block. It halves the path as it goes,
// with plain stores, since any ancestor is a right parent and an atomic store is slow.
//
//go:norace
func (u *uniter) find(vertex uint32) uint32 {
	for u.has(vertex) {
		entry := &u.entries[vertex-u.lo]
		parent := atomic.LoadUint32(entry)
		if parent == vertex || !u.has(parent) {
			return parent
		}
		vertex = atomic.LoadUint32(&u.entries[parent-u.lo])
		if vertex == parent {
			return parent
		}
		*entry = vertex
	}
	return vertex
}

func (u *uniter) link(a, b uint32) {
	for {
		a, b = u.find(a), u.find(b)
		lesser, greater := min(a, b), max(a, b)
		switch {
		case a == b:
			return
		case greater < u.lo:
			u.postpone(lesser, greater)
			return
		case atomic.CompareAndSwapUint32(&u.entries[greater-u.lo], greater, lesser):
			return
		}
	}
}

func (u *uniter) postpone(lesser, greater uint32) {
	edge := uint64(greater)<<32 | uint64(lesser)
	if seen := &u.recent[edge*0x9e3779b97f4a7c15>>32%recentEdges]; *seen != edge {
		*seen = edge
		u.log.Add(u.finder.run.Layout.Of(greater), deferredEdge{Key: uint64(greater), Value: lesser})
	}
}

func (u *uniter) takeDeferred(shard int) {
	log := u.finder.deferred
	fault.Throw(msglog.Typed[uint32](log).Scan(log.Buckets[shard], u.reading, func(edges []deferredEdge) error {
		for _, edge := range edges {
			u.link(uint32(edge.Key), edge.Value)
		}
		return nil
	}))
}

// sweep links the ends of a shard's edges on one side, but for those that a later block has done.
func (u *uniter) sweep(side shards.Side, shard int) {
	var rule *shards.Rule
	if u.minWeight != nil {
		rule = u.finder.run.Spec.Weights
	}
	lo := u.finder.run.Layout.Starts[shard]
	space := u.sweeping
	blocks := u.worker.Reader.Sweep(side, shard, rule, &space)
	for blocks.More() {
		members, neighbors, weights := blocks.Take()
		for _, i := range u.pickEdges(lo, members, neighbors, weights) {
			if master := lo + uint32(members[i]); !u.hasRetired(master, neighbors[i]) {
				u.join(master, neighbors[i])
			}
		}
	}
}

// pickEdges returns the indexes of the edges that count, with no branch on which they are.
func (u *uniter) pickEdges(lo uint32, members []uint16, neighbors []uint32, weights []float64) []uint32 {
	// An undirected edge is seen from both its ends, and either will do.
	end, isDirected, count := u.lo+uint32(len(u.entries)), bitmap.Bit(u.finder.run.Graph.Directed), 0
	for i, neighbor := range neighbors {
		counts := bitmap.Bit(neighbor < end) & (isDirected | bitmap.Bit(neighbor <= lo+uint32(members[i])))
		if weights != nil {
			counts &^= bitmap.Bit(weights[i] < *u.minWeight)
		}
		u.picked[count] = uint32(i)
		count += counts
	}
	return u.picked[:count]
}

func (u *uniter) hasRetired(a, b uint32) bool {
	return u.skipsRetired && (u.finder.retired.Has(a) || u.finder.retired.Has(b))
}

// join is link with a short cut for the commonest case: two vertices with one parent. a is in the block.
func (u *uniter) join(a, b uint32) {
	if i := uint(b - u.lo); i >= uint(len(u.entries)) || atomic.LoadUint32(&u.entries[i]) != atomic.LoadUint32(&u.entries[a-u.lo]) {
		u.link(a, b)
	}
}

// samples is how many vertices are looked at to find the largest component.
const samples = 1024

// What reading lists costs, in edges of a sweep.
const listVertexCost, listEdgeCost = 15, 1

// sample links each vertex to its first neighbours, which in most graphs makes one large component
// (Sutton, Ben-Nun and Barak, "Afforest", 2018). It returns a vertex of that, and reports whether the
// lists of the vertices outside it are quicker to read than all the edges of one side.
func (f *Finder) sample(uniters []*uniter) (largest uint32, skips bool) {
	graph, sides := f.run.Graph, walk.All.Sides(f.run.Graph.Directed)
	u := uniters[0]
	f.run.Spread(u.shards, func(w *exec.Worker, shard int) { uniters[w.Number].adoptFirstNeighbors(shard) })
	f.compress(u.block)
	f.run.Spread(u.shards, func(w *exec.Worker, shard int) {
		for _, side := range sides {
			uniters[w.Number].linkFirstNeighbors(side, shard)
		}
	})
	f.compress(u.block)
	vertices, roots := make([]uint32, samples), make([]uint32, samples)
	for i := range vertices {
		vertices[i] = uint32(uint64(graph.Vertices) * uint64(i) / samples)
		roots[i] = u.find(vertices[i])
	}
	largest = commonest(roots)
	var cost int64
	for i, vertex := range vertices {
		if roots[i] != largest {
			shard := f.run.Layout.Of(vertex)
			edges := graph.ShardEdges(shards.In, shard) + graph.ShardEdges(shards.Out, shard)
			cost += int64(len(sides))*listVertexCost + listEdgeCost*edges/int64(f.run.Masters(shard))
		}
	}
	return largest, cost*int64(graph.Vertices)/samples < graph.Ends()
}

func commonest(values []uint32) uint32 {
	counts := map[uint32]int{}
	for _, value := range values {
		counts[value]++
	}
	return slices.MaxFunc(values, func(a, b uint32) int { return counts[a] - counts[b] })
}

// adoptFirstNeighbors makes a root's first in-neighbour its parent, if that is the lesser. It changes
// only the shard's own entries, so while no worker does anything else it needs no atomic instruction.
func (u *uniter) adoptFirstNeighbors(shard int) {
	for vertex, hi := u.finder.run.Layout.Range(shard); vertex < hi; {
		firsts := u.worker.Reader.FirstNeighbors(shards.In, vertex)
		parents := u.entries[vertex:][:len(firsts)]
		for i, first := range firsts {
			if parents[i] == vertex {
				parents[i] = min(vertex, first)
			}
			vertex++
		}
	}
}

// linkFirstNeighbors passes over those that were adopted.
func (u *uniter) linkFirstNeighbors(side shards.Side, shard int) {
	for lo, hi := u.finder.run.Layout.Range(shard); lo < hi; {
		firsts := u.worker.Reader.FirstNeighbors(side, lo)
		for start := 0; start < len(firsts); start += len(u.picked) {
			some := firsts[start:min(start+len(u.picked), len(firsts))]
			for _, i := range u.findUnjoined(side, lo+uint32(start), some) {
				u.link(lo+uint32(start)+i, some[i])
			}
		}
		lo += uint32(len(firsts))
	}
}

// findUnjoined returns the indexes of the vertices from lo on whose parents differ from their first
// neighbours'. It has no branch on that, so the processor's cache misses overlap.
func (u *uniter) findUnjoined(side shards.Side, lo uint32, firsts []uint32) []uint32 {
	entries, parents, unjoined, count := u.entries, u.entries[lo:][:len(firsts)], &u.picked, uint(0)
	for i, first := range firsts {
		if side == shards.In && first < lo+uint32(i) || uint(first) >= uint(len(entries)) {
			continue
		}
		unjoined[count%uint(len(unjoined))] = uint32(i)
		count += uint(bitmap.Bit(atomic.LoadUint32(&entries[first]) != atomic.LoadUint32(&parents[i])))
	}
	return unjoined[:count]
}

// readLists links the vertices of a shard to all their neighbours, unless they are joined to largest.
func (u *uniter) readLists(shard int, largest uint32) {
	lo, hi := u.finder.run.Layout.Range(shard)
	outside := u.picked[:0]
	largest = u.find(largest)
	for vertex := lo; vertex < hi; vertex++ {
		if atomic.LoadUint32(&u.entries[vertex]) != largest && u.find(vertex) != largest {
			outside = append(outside, vertex)
		}
		// A few at a time, since the first often joins the others to the largest.
		if len(outside) == listsAtOnce || vertex+1 == hi {
			u.linkLists(outside)
			outside = outside[:0]
			largest = u.find(largest)
		}
	}
}

const listsAtOnce = 8

func (u *uniter) linkLists(vertices []uint32) {
	walker := u.worker.Walker
	linkAll := func(vertex uint32, neighbors []uint32) {
		for _, neighbor := range neighbors {
			u.join(vertex, neighbor)
		}
	}
	short := func(vertices []uint32, edges *walk.Batch) {
		for i, vertex := range vertices {
			neighbors, _ := edges.Of(i)
			linkAll(vertex, neighbors)
		}
	}
	walker.Batches(0, vertices, walk.All, false, short, func(vertex uint32) {
		for edges := walker.Open(vertex, walk.All); edges.Next(); {
			linkAll(vertex, edges.Neighbors)
		}
		walker.Close()
	})
}
