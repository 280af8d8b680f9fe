package plain

import "slices"

// Dependencies returns each vertex's betweenness for the single source 0, by Brandes's two passes.
func (g *Graph) Dependencies() []float64 {
	hops, paths := slices.Repeat([]uint32{Unreached}, len(g.IDs)), make([]float64, len(g.IDs))
	hops[0], paths[0] = 0, 1
	order := make([]uint32, 1, len(g.IDs))
	for at := 0; at < len(order); at++ {
		v := order[at]
		for _, u := range g.Out.Of(v) {
			if hops[u] == Unreached {
				hops[u] = hops[v] + 1
				order = append(order, u)
			}
			if hops[u] == hops[v]+1 {
				paths[u] += paths[v]
			}
		}
	}
	dependencies := make([]float64, len(g.IDs))
	for _, v := range slices.Backward(order[1:]) {
		for _, u := range g.Out.Of(v) {
			if hops[u] == hops[v]+1 {
				dependencies[v] += paths[v] / paths[u] * (1 + dependencies[u])
			}
		}
	}
	return dependencies
}

// Hubs returns the hub scores of HITS after some iterations.
func (g *Graph) Hubs(iterations, threads int) []float64 {
	hubs, authorities := slices.Repeat([]float64{1}, len(g.IDs)), make([]float64, len(g.IDs))
	for range iterations {
		g.sumOver(g.In, hubs, authorities, threads)
		g.sumOver(g.Out, authorities, hubs, threads)
	}
	return hubs
}

// sumOver gives each vertex the sum of the scores in its list, scaled to a total of 1.
func (g *Graph) sumOver(lists *Lists, scores, sums []float64, threads int) {
	g.share(threads, func(_ int, first, end uint32) {
		for v := first; v < end; v++ {
			sum := 0.0
			for _, u := range lists.Of(v) {
				sum += scores[u]
			}
			sums[v] = sum
		}
	})
	total := 0.0
	for _, sum := range sums {
		total += sum
	}
	for v := range sums {
		sums[v] /= total
	}
}

// Harmonic returns the sum of 1/hops from every other vertex to one.
func (g *Graph) Harmonic(target uint32) (sum float64) {
	seen := make([]bool, len(g.IDs))
	seen[target] = true
	for hops, level := 1.0, []uint32{target}; len(level) > 0; hops++ {
		var next []uint32
		for _, v := range level {
			for _, u := range g.In.Of(v) {
				if !seen[u] {
					seen[u] = true
					next = append(next, u)
				}
			}
		}
		sum += float64(len(next)) / hops
		level = next
	}
	return sum
}

// Labels returns the result of label propagation after some iterations.
func (g *Graph) Labels(iterations, threads int) []uint32 {
	labels, next := make([]uint32, len(g.IDs)), make([]uint32, len(g.IDs))
	for v := range labels {
		labels[v] = uint32(v)
	}
	counts := make([][]uint32, threads)
	for thread := range counts {
		counts[thread] = make([]uint32, len(g.IDs))
	}
	for range iterations {
		g.share(threads, func(thread int, first, end uint32) {
			for v := first; v < end; v++ {
				next[v] = g.commonestLabel(v, labels, counts[thread])
			}
		})
		labels, next = next, labels
	}
	return labels
}

// commonestLabel leaves counts all zero, as it finds them.
func (g *Graph) commonestLabel(v uint32, labels, counts []uint32) uint32 {
	best, most := labels[v], uint32(0)
	lists := [...][]uint32{g.In.Of(v), g.Out.Of(v)}
	for _, list := range lists {
		for _, u := range list {
			if u == v {
				continue
			}
			label := labels[u]
			counts[label]++
			if counts[label] > most || counts[label] == most && label < best {
				best, most = label, counts[label]
			}
		}
	}
	for _, list := range lists {
		for _, u := range list {
			counts[labels[u]] = 0
		}
	}
	return best
}

// OutDegrees returns the length of each vertex's list.
func (g *Graph) OutDegrees() []uint32 {
	degrees := make([]uint32, len(g.IDs))
	for v := range degrees {
		degrees[v] = uint32(len(g.Out.Of(uint32(v))))
	}
	return degrees
}

// Clustering returns the local clustering coefficients of an undirected graph.
func (g *Graph) Clustering(threads int) []float64 {
	clustering := make([]float64, len(g.IDs))
	for v, triangles := range g.Triangles(threads) {
		if n := float64(len(g.Out.Of(uint32(v)))); triangles > 0 {
			clustering[v] = 2 * float64(triangles) / (n * (n - 1))
		}
	}
	return clustering
}
