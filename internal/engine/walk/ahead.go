package walk

import "github.com/ooc/ooc/shards"

// A ReadAhead gives the short lists of one vertex after another, and reads them a Batch at a time. It
// reads further ahead while most of what it read is asked for.
type ReadAhead struct {
	*Batch
	weighted bool
	// vertices are those in the Batch. next is the first that has not been passed, and used counts
	// those that were asked for.
	vertices   []uint32
	direction  Direction
	next, used int
	depth      int
	// expected, counted from lo, are the vertices to come. If it is nil, they are taken to be consecutive.
	lo       uint32
	expected []uint32
}

// NewReadAhead returns a ReadAhead with room for so many edges.
func (w *Walker) NewReadAhead(edges int, weighted bool) *ReadAhead {
	return &ReadAhead{Batch: w.NewBatch(edges), weighted: weighted, depth: 1}
}

// Expect drops what was read. It says that those to come are among lo plus each of some ascending
// members, or with nil that nothing is known of them.
func (r *ReadAhead) Expect(lo uint32, members []uint32) {
	r.lo, r.expected = lo, members
	r.vertices = r.vertices[:0]
	r.next = 0
}

// Find returns the bounds of a vertex's edges in the Batch, and whether the Batch has just been read.
// If it is not ok, the vertex needs a Walk.
func (r *ReadAhead) Find(vertex uint32, direction Direction) (from, to uint32, isNew, ok bool) {
	for r.next < len(r.vertices) && r.vertices[r.next] < vertex {
		r.next++
	}
	isNew = r.next == len(r.vertices) || r.vertices[r.next] != vertex || r.direction != direction
	if isNew && !r.readFrom(vertex, direction) {
		return 0, 0, true, false
	}
	r.used++
	return r.Starts[r.next], r.Starts[r.next+1], isNew, true
}

func (r *ReadAhead) readFrom(vertex uint32, direction Direction) bool {
	r.adjustDepth(vertex, direction)
	r.vertices = append(r.vertices[:0], vertex)
	for len(r.expected) > 0 && r.lo+r.expected[0] <= vertex {
		r.expected = r.expected[1:]
	}
	if r.expected != nil {
		r.vertices = appendPositions(r.vertices, r.lo, r.expected[:min(len(r.expected), r.depth-1)])
	} else {
		// Not past the shard, since on a cluster the next may be another machine's.
		layout := r.walker.graph.Layout
		end := min(vertex+uint32(r.depth), layout.Starts[layout.Of(vertex)+1])
		for next := vertex + 1; next < end; next++ {
			r.vertices = append(r.vertices, next)
		}
	}
	r.vertices = r.vertices[:r.Read(r.vertices, direction, r.weighted)]
	r.direction = direction
	r.next, r.used = 0, 0
	return len(r.vertices) > 0
}

func (r *ReadAhead) adjustDepth(vertex uint32, direction Direction) {
	read := len(r.vertices)
	if read == 0 {
		return
	}
	follows := r.expected != nil || vertex-r.vertices[read-1] <= 2
	if follows && direction == r.direction && 2*r.used > read {
		r.depth = min(2*read+1, shards.BatchMasters)
	} else {
		r.depth = (r.depth + 1) / 2
	}
}
