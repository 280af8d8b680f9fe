package plain

import (
	"math"
	"slices"
)

// Unreached is the distance of a vertex that no path leads to.
const Unreached = math.MaxUint32

// BFS returns the hops from vertex 0.
func (g *Graph) BFS() []uint32 {
	hops, queue := slices.Repeat([]uint32{Unreached}, len(g.IDs)), make([]uint32, 1, len(g.IDs))
	hops[0] = 0
	for at := 0; at < len(queue); at++ {
		v := queue[at]
		for _, u := range g.Out.Of(v) {
			if hops[u] == Unreached {
				hops[u], queue = hops[v]+1, append(queue, u)
			}
		}
	}
	return hops
}

// Dijkstra returns the distances from vertex 0.
func (g *Graph) Dijkstra() []uint32 {
	distances, queue := slices.Repeat([]uint32{Unreached}, len(g.IDs)), minHeap{0}
	distances[0] = 0
	for len(queue) > 0 {
		nearest := queue.pop()
		distance, v := uint32(nearest>>32), uint32(nearest)
		if distance > distances[v] {
			continue
		}
		for at := g.Out.start[v]; at < g.Out.start[v+1]; at++ {
			if u, through := g.Out.neighbors[at], distance+g.Out.weights[at]; through < distances[u] {
				distances[u] = through
				queue.push(uint64(through)<<32 | uint64(u))
			}
		}
	}
	return distances
}

// A minHeap avoids container/heap, whose boxing would make the baseline easy to beat.
type minHeap []uint64

func (h *minHeap) push(key uint64) {
	keys := append(*h, key)
	at := len(keys) - 1
	for ; at > 0 && keys[(at-1)/2] > key; at = (at - 1) / 2 {
		keys[at] = keys[(at-1)/2]
	}
	keys[at], *h = key, keys
}

func (h *minHeap) pop() uint64 {
	keys := *h
	least, last, at := keys[0], len(keys)-1, 0
	for child := 1; child < last; child = 2*at + 1 {
		if keys[child+1] < keys[child] {
			child++
		}
		if keys[child] >= keys[last] {
			break
		}
		keys[at], at = keys[child], child
	}
	keys[at], *h = keys[last], keys[:last]
	return least
}
