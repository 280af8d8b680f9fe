package walk

import (
	"slices"

	"github.com/ooc/ooc/bitmap"
	"github.com/ooc/ooc/shards"
)

const (
	// BatchEdges keeps a Batch in the processor's first cache.
	BatchEdges = 4096
	// BatchBytes bounds the memory of a Batch.
	BatchBytes = BatchEdges*(4+4+8) + 128*shards.BatchMasters
)

// A Batch reads the edges of many vertices in one call, which costs far less than a Walk of each.
type Batch struct {
	// Neighbors has the edges that Read found, in the order of a Walk, and Weights their weights if they
	// were asked for. Those of the i-th vertex are from Starts[i] up to Starts[i+1].
	Neighbors []uint32
	Weights   []float64
	Starts    []uint32

	walker *Walker
	lists  *shards.Batch
	// kept is the room for the edges that are left, where some are left out.
	kept, starts []uint32
	vertices     [shards.BatchMasters]uint32
}

// NewBatch returns a Batch with room for so many edges.
func (w *Walker) NewBatch(edges int) *Batch {
	return &Batch{walker: w, lists: w.reader.NewBatch(edges), kept: make([]uint32, edges), starts: make([]uint32, shards.BatchMasters+1)}
}

// Read reads the edges of some of the first vertices, and returns how many. If that is none, the first
// needs a Walk.
func (b *Batch) Read(vertices []uint32, direction Direction, weighted bool) int {
	var rule *shards.Rule
	if weighted {
		b.walker.MustHaveWeights()
		rule = b.walker.rule
	}
	if weighted && direction == Neighbors { // only a Walk knows which edge of a mutual pair it picked
		return 0
	}
	sides, lists := direction.Sides(b.walker.graph.Directed), b.lists
	count := lists.Read(sides, vertices, rule)
	b.Neighbors, b.Weights, b.Starts = lists.Neighbors, nil, lists.Starts
	if weighted {
		b.Weights = lists.Weights
	}
	switch {
	case direction == Neighbors:
		b.unite(vertices[:count], len(sides))
	case len(sides) > 1:
		for i := range count + 1 {
			b.starts[i] = lists.Starts[2*i]
		}
		b.Starts = b.starts
	}
	b.Starts = b.Starts[:count+1]
	b.Neighbors = b.Neighbors[:b.Starts[count]]
	return count
}

// unite merges the lists that each vertex has on so many sides.
func (b *Batch) unite(vertices []uint32, sides int) {
	neighbors, starts, count := b.lists.Neighbors, b.lists.Starts, 0
	for i, vertex := range vertices {
		from, middle, to := starts[sides*i], starts[sides*i+1], starts[sides*(i+1)]
		count += union(b.kept[count:], neighbors[from:middle], neighbors[middle:to], vertex)
		b.starts[i+1] = uint32(count)
	}
	b.Neighbors, b.Starts = b.kept, b.starts
}

// uniteWithout returns the Neighbors of vertices whose edges were read for All, less those in skipped.
// It drops those first, since that costs less than merging them.
func (b *Batch) uniteWithout(vertices []uint32, skipped bitmap.Dense) []uint32 {
	neighbors, starts, count := b.lists.Neighbors, b.lists.Starts, 0
	for i, vertex := range vertices {
		in, out := neighbors[starts[2*i]:starts[2*i+1]], neighbors[starts[2*i+1]:starts[2*i+2]]
		count += union(b.kept[count:], Without(in, skipped), Without(out, skipped), vertex)
	}
	return b.kept[:count]
}

// union writes each number in two ascending lists once, but for one that is left out, and returns how many.
func union(into, a, b []uint32, leftOut uint32) (count int) {
	i, j := 0, 0
	for uint(i) < uint(len(a)) && uint(j) < uint(len(b)) {
		x, y := a[i], b[j]
		into[count] = min(x, y)
		count += bitmap.Bit(min(x, y) != leftOut)
		i += bitmap.Bit(x <= y)
		j += bitmap.Bit(y <= x)
	}
	rest := a[i:]
	if j < len(b) {
		rest = b[j:]
	}
	for _, x := range rest {
		into[count] = x
		count += bitmap.Bit(x != leftOut)
	}
	return count
}

// Batches reads the edges of lo plus each of some members, in order. It calls short with vertices whose
// edges are in a Batch, and long with each of the others.
func (w *Walker) Batches(lo uint32, members []uint32, direction Direction, weighted bool, short func(vertices []uint32, edges *Batch), long func(vertex uint32)) {
	if w.batch == nil {
		w.batch = w.NewBatch(BatchEdges)
	}
	room := w.batch.vertices[:]
	for some := range slices.Chunk(members, len(room)) {
		for vertices := appendPositions(room[:0], lo, some); len(vertices) > 0; {
			read := w.batch.Read(vertices, direction, weighted)
			if read > 0 {
				short(vertices[:read], w.batch)
			} else {
				long(vertices[0])
			}
			vertices = vertices[max(read, 1):]
		}
	}
}

// Targets yields the far ends of the edges of lo plus each of some members, but for those in skipped,
// which may be nil. It yields those of many short lists together.
func (w *Walker) Targets(lo uint32, members []uint32, direction Direction, skipped bitmap.Dense, yield func([]uint32)) {
	short, reading := func(_ []uint32, edges *Batch) { yield(Without(edges.Neighbors, skipped)) }, direction
	if direction == Neighbors && skipped != nil && w.graph.Directed {
		short, reading = func(vertices []uint32, edges *Batch) { yield(edges.uniteWithout(vertices, skipped)) }, All
	}
	w.Batches(lo, members, reading, false, short, func(vertex uint32) {
		for edges := w.OpenWithout(vertex, direction, skipped); edges.Next(); {
			yield(edges.Neighbors)
		}
		w.Close()
	})
}

// Without drops, in place, the neighbours that are in skipped, which may be nil.
func Without(neighbors []uint32, skipped bitmap.Dense) []uint32 {
	if skipped == nil {
		return neighbors
	}
	return skipped.AppendAbsent(neighbors[:0], neighbors)
}

// Of returns the edges of the i-th vertex. weights is nil unless they were asked for.
func (b *Batch) Of(i int) (neighbors []uint32, weights []float64) {
	from, to := b.Starts[i], b.Starts[i+1]
	if b.Weights != nil {
		weights = b.Weights[from:to]
	}
	return b.Neighbors[from:to], weights
}

func appendPositions(positions []uint32, lo uint32, members []uint32) []uint32 {
	for _, member := range members {
		positions = append(positions, lo+member)
	}
	return positions
}
