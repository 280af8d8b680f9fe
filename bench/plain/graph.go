// Package plain holds a graph in flat arrays and solves it with textbook loops.
// It shares no code with the engine, so it serves as both the oracle and the baseline. It may import only generate.
package plain

import (
	"iter"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/ooc/ooc/internal/generate"
)

// Lists holds the neighbours of every vertex, one list after another.
type Lists struct {
	start     []int
	neighbors []uint32
	weights   []uint32 // nil if there are none
}

// Of returns the neighbours of a vertex.
func (l *Lists) Of(v uint32) []uint32 { return l.neighbors[l.start[v]:l.start[v+1]] }

// Len returns the length of all the lists together.
func (l *Lists) Len() int { return len(l.neighbors) }

func (l *Lists) vertices() uint32 { return uint32(len(l.start) - 1) }

// Edges yields every entry of every list, in order.
func (l *Lists) Edges() iter.Seq[generate.Edge] {
	return func(yield func(generate.Edge) bool) {
		for v := range l.vertices() {
			for at := l.start[v]; at < l.start[v+1]; at++ {
				if !yield(generate.Edge{Source: v, Target: l.neighbors[at], Weight: l.weight(at)}) {
					return
				}
			}
		}
	}
}

func (l *Lists) weight(at int) uint32 {
	if l.weights == nil {
		return 0
	}
	return l.weights[at]
}

// A Graph numbers its vertices from 0 in the order of their ids. Its lists are sorted and have no repeats.
type Graph struct {
	IDs     []uint32
	Out, In *Lists
}

// Build makes the directed graph of some edges, whose ends are below ids. A repeated edge keeps its least weight.
func Build(ids int, edges iter.Seq[generate.Edge], weighted bool) *Graph {
	in := byTarget(ids, edges, weighted)
	g := &Graph{IDs: in.renumber()}
	g.Out = byTarget(len(g.IDs), in.Edges(), weighted).distinct()
	g.In = byTarget(len(g.IDs), g.Out.Edges(), weighted)
	return g
}

// byTarget lists the sources of each target. It is stable, so sorted sources give sorted lists.
func byTarget(vertices int, edges iter.Seq[generate.Edge], weighted bool) *Lists {
	start := make([]int, vertices+1)
	for e := range edges {
		start[e.Target+1]++
	}
	for v := range vertices {
		start[v+1] += start[v]
	}
	l, next := &Lists{start: start, neighbors: make([]uint32, start[vertices])}, slices.Clone(start)
	if weighted {
		l.weights = make([]uint32, l.Len())
	}
	for e := range edges {
		at := next[e.Target]
		next[e.Target], l.neighbors[at] = at+1, e.Source
		if weighted {
			l.weights[at] = e.Weight
		}
	}
	return l
}

// renumber leaves out the ids that no edge has, and returns the others.
func (l *Lists) renumber() (ids []uint32) {
	listed, numbers := make([]bool, l.vertices()), make([]uint32, l.vertices())
	for _, id := range l.neighbors {
		listed[id] = true
	}
	start := []int{0}
	for id := range l.vertices() {
		if listed[id] || len(l.Of(id)) > 0 {
			numbers[id] = uint32(len(ids))
			ids, start = append(ids, id), append(start, l.start[id+1])
		}
	}
	for at, id := range l.neighbors {
		l.neighbors[at] = numbers[id]
	}
	l.start = start
	return ids
}

// distinct drops the repeats from sorted lists, whose memory it takes over.
func (l *Lists) distinct() *Lists {
	kept := &Lists{start: []int{0}, neighbors: l.neighbors[:0], weights: l.weights[:0]}
	for v := range l.vertices() {
		for at := l.start[v]; at < l.start[v+1]; at++ {
			kept.add(l, at)
		}
		kept.endList()
	}
	return kept
}

// add copies an entry to the end of the open list, or merges it with an equal one there.
func (l *Lists) add(from *Lists, at int) {
	last := l.Len() - 1
	if last < l.start[l.vertices()] || l.neighbors[last] != from.neighbors[at] {
		l.neighbors = append(l.neighbors, from.neighbors[at])
		if from.weights != nil {
			l.weights = append(l.weights, from.weights[at])
		}
	} else if from.weights != nil {
		l.weights[last] = min(l.weights[last], from.weights[at])
	}
}

func (l *Lists) endList() { l.start = append(l.start, l.Len()) }

// Undirected returns the graph with every edge in both directions, and no self-loops.
func (g *Graph) Undirected() *Graph {
	both := &Lists{start: []int{0}, neighbors: make([]uint32, 0, 2*g.Out.Len())}
	for v := range g.Out.vertices() {
		out, outEnd, in, inEnd := g.Out.start[v], g.Out.start[v+1], g.In.start[v], g.In.start[v+1]
		for out < outEnd || in < inEnd {
			from, at := g.In, &in
			if in == inEnd || out < outEnd && g.Out.neighbors[out] < g.In.neighbors[in] {
				from, at = g.Out, &out
			}
			if from.neighbors[*at] != v {
				both.add(from, *at)
			}
			*at++
		}
		both.endList()
	}
	return &Graph{IDs: g.IDs, Out: both, In: both}
}

// Loops returns the vertices that have an edge to themselves.
func (g *Graph) Loops() (vertices []uint32) {
	for v := range g.Out.vertices() {
		if _, found := slices.BinarySearch(g.Out.Of(v), v); found {
			vertices = append(vertices, v)
		}
	}
	return vertices
}

// share deals out ranges of the vertices to some threads.
func (g *Graph) share(threads int, work func(thread int, first, end uint32)) {
	const batch = 1024
	var next atomic.Int64
	var group sync.WaitGroup
	for thread := range threads {
		group.Go(func() {
			for first := next.Add(batch) - batch; first < int64(len(g.IDs)); first = next.Add(batch) - batch {
				work(thread, uint32(first), uint32(min(int(first)+batch, len(g.IDs))))
			}
		})
	}
	group.Wait()
}
