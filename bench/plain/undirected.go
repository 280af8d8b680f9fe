package plain

import (
	"cmp"
	"slices"
)

// Color colours an undirected graph greedily, in the order of its vertices.
func (g *Graph) Color() []uint32 {
	colors, takenBy := make([]uint32, len(g.IDs)), make([]uint32, len(g.IDs)+1)
	for v := range g.Out.vertices() {
		for _, u := range g.Out.Of(v) {
			if u > v {
				break
			}
			takenBy[colors[u]] = v + 1
		}
		for takenBy[colors[v]] == v+1 {
			colors[v]++
		}
	}
	return colors
}

// Cores returns the core numbers of an undirected graph, peeling one core at a time.
func (g *Graph) Cores() []uint32 {
	degrees, left := make([]uint32, len(g.IDs)), make([]uint32, len(g.IDs))
	for v := range g.Out.vertices() {
		degrees[v], left[v] = uint32(len(g.Out.Of(v))), v
	}
	var peeled []uint32
	for core := uint32(0); len(left) > 0; core++ {
		peeled = peeled[:0]
		left = slices.DeleteFunc(left, func(v uint32) bool {
			if degrees[v] == core {
				peeled = append(peeled, v)
			}
			return degrees[v] <= core
		})
		for at := 0; at < len(peeled); at++ {
			for _, u := range g.Out.Of(peeled[at]) {
				if degrees[u] > core {
					if degrees[u]--; degrees[u] == core {
						peeled = append(peeled, u)
					}
				}
			}
		}
	}
	return degrees
}

// Triangles returns the triangles through each vertex of an undirected graph.
func (g *Graph) Triangles(threads int) []uint64 {
	order, greater := g.orientByDegree()
	counts, marks := make([][]uint64, threads), make([][]uint8, threads)
	for thread := range threads {
		counts[thread], marks[thread] = make([]uint64, len(order)), make([]uint8, len(order))
	}
	g.share(threads, func(thread int, first, end uint32) {
		for v := first; v < end; v++ {
			countFrom(greater, v, counts[thread], marks[thread])
		}
	})
	triangles := make([]uint64, len(order))
	for _, part := range counts {
		for place, count := range part {
			triangles[order[place]] += count
		}
	}
	return triangles
}

// countFrom counts the triangles in which v has the least degree.
func countFrom(greater *Lists, v uint32, counts []uint64, marks []uint8) {
	for _, u := range greater.Of(v) {
		marks[u] = 1
	}
	for _, u := range greater.Of(v) {
		var found uint64
		for _, w := range greater.Of(u) {
			found += uint64(marks[w])
			counts[w] += uint64(marks[w])
		}
		counts[v] += found
		counts[u] += found
	}
	for _, u := range greater.Of(v) {
		marks[u] = 0
	}
}

// orientByDegree renumbers the vertices by falling degree, and lists the earlier neighbours of each.
func (g *Graph) orientByDegree() (order []uint32, greater *Lists) {
	order, places := make([]uint32, len(g.IDs)), make([]uint32, len(g.IDs))
	for v := range order {
		order[v] = uint32(v)
	}
	slices.SortFunc(order, func(a, b uint32) int { return cmp.Compare(len(g.Out.Of(b)), len(g.Out.Of(a))) })
	for place, v := range order {
		places[v] = uint32(place)
	}
	greater = &Lists{start: []int{0}, neighbors: make([]uint32, 0, g.Out.Len()/2)}
	for _, v := range order {
		for _, u := range g.Out.Of(v) {
			if places[u] < places[v] {
				greater.neighbors = append(greater.neighbors, places[u])
			}
		}
		greater.endList()
		slices.Sort(greater.Of(places[v]))
	}
	return order, greater
}
