package search

import (
	"cmp"
	"context"
	"slices"

	"github.com/ooc/ooc/internal/fault"
	"github.com/ooc/ooc/internal/subgraph"
	"github.com/ooc/ooc/shards"
)

// A Match is a vertex, by its rank, and how similar it is to another.
type Match struct {
	Rank       uint32
	Similarity float64
}

// blockBits is the log2 of how many counters are known to be all zero at a time.
const blockBits = 10

// Similar returns the top vertices by Jaccard's similarity of their neighbours to a vertex's, with
// direction and self-loops ignored: the greatest first, and the least id on a tie. Vertices that
// share no neighbour with it are left out.
func (s *Space) Similar(ctx context.Context, position uint32, top int) []Match {
	w := s.open(ctx, 1)
	defer w.close()
	var memory arena
	defer memory.free()
	size := int(min(w.each/4, int64(s.Graph.Vertices)))
	m := &matcher{
		walker: w.newWalker(), vertex: position, top: top,
		shared: allocate[uint32](&memory, size), touched: make([]bool, size>>blockBits+1),
	}
	defer m.reader.Release()
	m.near, m.far = subgraph.NewNeighborhood(s.Graph, m.reader), subgraph.NewNeighborhood(s.Graph, m.reader)
	m.degree = m.degreeOf(position)
	for first := uint32(0); first != nowhere; {
		next := m.count(first)
		m.weigh(first)
		first = next
	}
	m.trim()
	return m.best
}

// A matcher counts the neighbours that each vertex shares with one, for as many positions at a time
// as memory holds counters.
type matcher struct {
	walker
	vertex    uint32
	degree    int
	near, far *subgraph.Neighborhood
	shared    []uint32
	touched   []bool // for each block of shared

	top  int
	best []Match
	// least is the similarity that a match must have to be among the best.
	least float64
}

func (m *matcher) degreeOf(position uint32) (degree int) {
	for m.far.Open(position); m.far.Next(); {
		degree += len(m.far.Neighbors)
	}
	return degree
}

// count counts for the positions from first on. It returns the least that it had no counter for.
func (m *matcher) count(first uint32) (next uint32) {
	next = nowhere
	for m.near.Open(m.vertex); m.near.Next(); {
		for _, neighbor := range m.near.Neighbors {
			fault.Throw(m.ctx.Err())
			next = min(next, m.countThrough(neighbor, first))
		}
	}
	return next
}

func (m *matcher) countThrough(neighbor, first uint32) (next uint32) {
	for m.far.Open(neighbor); m.far.Next(); {
		for _, other := range m.far.Neighbors {
			if other < first {
				continue
			}
			if int(other-first) >= len(m.shared) {
				return other
			}
			m.shared[other-first]++
			m.touched[(other-first)>>blockBits] = true
		}
	}
	return nowhere
}

// weigh considers each vertex that was counted, and clears the counters.
func (m *matcher) weigh(first uint32) {
	// Vertices of low degree come last. They are quick to weigh, and soon rule out the hubs.
	for block, touched := range slices.Backward(m.touched) {
		if !touched {
			continue
		}
		fault.Throw(m.ctx.Err())
		lo := block << blockBits
		counts := m.shared[lo:min(lo+1<<blockBits, len(m.shared))]
		for i, shared := range counts {
			if position := first + uint32(lo+i); shared > 0 && position != m.vertex {
				m.consider(position, int(shared))
			}
		}
		clear(counts)
	}
	clear(m.touched)
}

// consider reads a vertex's lists only if two bounds on its degree leave it a chance.
func (m *matcher) consider(position uint32, shared int) {
	similarity := func(degree int) float64 { return float64(shared) / float64(m.degree+max(degree, shared)-shared) }
	if similarity(0) < m.least {
		return
	}
	longer := max(m.reader.Degree(shards.In, position), m.reader.Degree(shards.Out, position))
	if similarity(int(longer)-1) < m.least { // one entry may be a self-loop
		return
	}
	if exact := similarity(m.degreeOf(position)); exact >= m.least {
		m.best = append(m.best, Match{m.reader.Rank(position), exact})
	}
	if len(m.best) == 2*m.top {
		m.trim()
	}
}

func (m *matcher) trim() {
	slices.SortFunc(m.best, func(a, b Match) int {
		return cmp.Or(cmp.Compare(b.Similarity, a.Similarity), cmp.Compare(a.Rank, b.Rank))
	})
	if len(m.best) >= m.top {
		m.best = m.best[:m.top]
		m.least = m.best[m.top-1].Similarity
	}
}
