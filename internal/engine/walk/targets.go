package walk

import (
	"slices"

	"github.com/ooc/ooc/bitmap"
	"github.com/ooc/ooc/shards"
)

// batchVertices is how many lists are fetched and read together.
const batchVertices = 64

// warm brings the starts of some lists into the processor's cache, if they are far apart, so that
// the misses overlap.
func (w *Walker) warm(lo uint32, members []uint32, direction Direction) {
	if len(members) > 2 && int(members[len(members)-1]-members[0]) > 8*len(members) {
		for _, side := range direction.Sides(w.graph.Directed) {
			w.reader.WarmLists(side, lo, members)
		}
	}
}

// Each calls do for lo plus each of some ascending members, which is about to walk in a direction.
func (w *Walker) Each(lo uint32, members []uint32, direction Direction, do func(vertex uint32)) {
	for batch := range slices.Chunk(members, batchVertices) {
		w.warm(lo, batch, direction)
		for _, member := range batch {
			do(lo + member)
		}
	}
}

// Targets yields the far ends of the edges of lo plus each of some ascending members, but for those in
// skipped. It yields those of many short lists together, which costs far less than a walk of each.
func (w *Walker) Targets(lo uint32, members []uint32, direction Direction, skipped bitmap.Dense, yield func([]uint32)) {
	if w.batches[shards.In] == nil {
		w.batches = [2]*shards.Batch{w.reader.NewBatch(), w.reader.NewBatch()}
	}
	var room [batchVertices]uint32
	for batch := range slices.Chunk(members, batchVertices) {
		w.warm(lo, batch, direction)
		vertices := room[:len(batch)]
		for i, member := range batch {
			vertices[i] = lo + member
		}
		for len(vertices) > 0 {
			read := w.readBatches(vertices, direction)
			if read > 0 {
				yield(w.batchTargets(vertices[:read], direction, skipped))
			} else {
				for edges := w.OpenWithout(vertices[0], direction, skipped); edges.Next(); {
					yield(edges.Neighbors)
				}
				w.Close()
			}
			vertices = vertices[max(read, 1):]
		}
	}
}

// readBatches returns how many of the first vertices have their lists in the batches.
func (w *Walker) readBatches(vertices []uint32, direction Direction) int {
	for _, side := range direction.Sides(w.graph.Directed) {
		vertices = vertices[:w.batches[side].Read(side, vertices, nil)]
	}
	return len(vertices)
}

func (w *Walker) batchTargets(vertices []uint32, direction Direction, skipped bitmap.Dense) []uint32 {
	w.targets = w.targets[:0]
	sides := direction.Sides(w.graph.Directed)
	if direction != Neighbors {
		for _, side := range sides {
			batch := w.batches[side]
			w.targets = skipped.AppendAbsent(w.targets, batch.Neighbors[:batch.Starts[len(vertices)]])
		}
		return w.targets
	}
	for i, vertex := range vertices {
		var lists [2][]uint32
		w.spare = w.spare[:0]
		for _, side := range sides {
			batch, start := w.batches[side], len(w.spare)
			w.spare = skipped.AppendAbsent(w.spare, batch.Neighbors[batch.Starts[i]:batch.Starts[i+1]])
			lists[side] = w.spare[start:]
		}
		w.targets = appendUnion(w.targets, lists[shards.In], lists[shards.Out], vertex)
	}
	return w.targets
}

// appendUnion appends each number in two ascending lists once, but for one that is left out.
func appendUnion(to, a, b []uint32, leftOut uint32) []uint32 {
	count := len(to)
	to = slices.Grow(to, len(a)+len(b))[:count+len(a)+len(b)]
	i, j := 0, 0
	for i < len(a) && j < len(b) {
		x, y := a[i], b[j]
		to[count] = min(x, y)
		count += bitmap.Bit(min(x, y) != leftOut)
		i += bitmap.Bit(x <= y)
		j += bitmap.Bit(y <= x)
	}
	rest := a[i:]
	if j < len(b) {
		rest = b[j:]
	}
	for _, x := range rest {
		to[count] = x
		count += bitmap.Bit(x != leftOut)
	}
	return to[:count]
}
