package plain

import "slices"

const damping = 0.85

// PageRank makes some iterations from even ranks.
func (g *Graph) PageRank(iterations, threads int) []float64 {
	ranks := slices.Repeat([]float64{1 / float64(len(g.IDs))}, len(g.IDs))
	g.Iterate(ranks, iterations, threads)
	return ranks
}

// Iterate carries PageRank on, in place. A dead end passes its rank to every vertex.
func (g *Graph) Iterate(ranks []float64, iterations, threads int) {
	shares := make([]float64, len(ranks))
	for range iterations {
		stranded := 0.0
		for v, rank := range ranks {
			if degree := len(g.Out.Of(uint32(v))); degree > 0 {
				shares[v] = rank / float64(degree)
			} else {
				stranded += rank
			}
		}
		g.pull(ranks, shares, (1-damping+damping*stranded)/float64(len(ranks)), threads)
	}
}

// LeakyPageRank is the PageRank in which a dead end's rank is lost. Every rank begins as start.
// The self-loops of the vertices in unlooped are left out.
func (g *Graph) LeakyPageRank(start float64, unlooped []uint32, iterations, threads int) []float64 {
	ranks := slices.Repeat([]float64{start}, len(g.IDs))
	shares, degrees := make([]float64, len(ranks)), make([]float64, len(ranks))
	for v := range g.Out.vertices() {
		degrees[v] = float64(len(g.Out.Of(v)))
	}
	for _, v := range unlooped {
		degrees[v]--
	}
	for range iterations {
		for v, rank := range ranks {
			shares[v] = rank / max(degrees[v], 1)
		}
		g.pull(ranks, shares, (1-damping)*start, threads)
		for _, v := range unlooped {
			ranks[v] -= damping * shares[v]
		}
	}
	return ranks
}

func (g *Graph) pull(ranks, shares []float64, jump float64, threads int) {
	g.share(threads, func(_ int, first, end uint32) {
		for v := first; v < end; v++ {
			sum := 0.0
			for _, u := range g.In.Of(v) {
				sum += shares[u]
			}
			ranks[v] = jump + damping*sum
		}
	})
}
