package plain

import (
	"cmp"
	"slices"

	"github.com/ooc/ooc/internal/generate"
)

// A forest is a union-find: the parent of each vertex.
type forest []uint32

func newForest(vertices int) forest {
	parents := make(forest, vertices)
	for v := range parents {
		parents[v] = uint32(v)
	}
	return parents
}

func (f forest) root(v uint32) uint32 {
	for f[v] != v {
		f[v] = f[f[v]]
		v = f[v]
	}
	return v
}

// ForestWeight returns the weight of a least spanning forest, by Kruskal's method.
func (g *Graph) ForestWeight() (weight float64) {
	parents := newForest(len(g.IDs))
	byWeight := func(a, b generate.Edge) int { return cmp.Compare(a.Weight, b.Weight) }
	for _, e := range slices.SortedFunc(g.Out.Edges(), byWeight) {
		if a, b := parents.root(e.Source), parents.root(e.Target); a != b {
			parents[a] = b
			weight += float64(e.Weight)
		}
	}
	return weight
}

// Components returns the least vertex in each one's weak component, by union-find.
func (g *Graph) Components() []uint32 {
	parents := newForest(len(g.IDs))
	for v := range g.Out.vertices() {
		own := parents.root(v)
		for _, u := range g.Out.Of(v) {
			if other := parents.root(u); other != own {
				parents[max(own, other)], own = min(own, other), min(own, other)
			}
		}
	}
	for v, parent := range parents {
		parents[v] = parents[parent]
	}
	return parents
}

// StrongComponents returns the least vertex in each one's strong component, by Kosaraju's two searches.
func (g *Graph) StrongComponents() []uint32 {
	labels, placed := make([]uint32, len(g.IDs)), make([]bool, len(g.IDs))
	var members []uint32
	for _, root := range slices.Backward(g.postorder()) {
		if placed[root] {
			continue
		}
		placed[root], members = true, append(members[:0], root)
		for at := 0; at < len(members); at++ {
			for _, u := range g.In.Of(members[at]) {
				if !placed[u] {
					placed[u], members = true, append(members, u)
				}
			}
		}
		least := slices.Min(members)
		for _, v := range members {
			labels[v] = least
		}
	}
	return labels
}

func (g *Graph) postorder() (order []uint32) {
	seen, next := make([]bool, len(g.IDs)), slices.Clone(g.Out.start)
	var path []uint32
	for root := range g.Out.vertices() {
		if !seen[root] {
			seen[root], path = true, append(path, root)
		}
		for len(path) > 0 {
			v := path[len(path)-1]
			if next[v] == g.Out.start[v+1] {
				order, path = append(order, v), path[:len(path)-1]
				continue
			}
			if u := g.Out.neighbors[next[v]]; !seen[u] {
				seen[u], path = true, append(path, u)
			}
			next[v]++
		}
	}
	return order
}
