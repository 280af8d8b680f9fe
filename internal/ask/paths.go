package ask

import (
	"iter"
	"math"
	"slices"

	"github.com/ooc/ooc/engine"
	"github.com/ooc/ooc/internal/edgeio"
	"github.com/ooc/ooc/internal/exact"
	"github.com/ooc/ooc/internal/extsort"
	"github.com/ooc/ooc/internal/fault"
	"github.com/ooc/ooc/internal/search"
	"github.com/ooc/ooc/shards"
)

// A Route says how paths are found.
type Route struct {
	Direction engine.Direction
	Weighted  bool
}

// Path searches at once. What it returns yields the rank of each vertex on the shortest path, with
// the bits of the weight of the edge into it. rule picks that weight.
func (q *Question) Path(from, to string, route Route, rule shards.Rule) iter.Seq2[uint32, uint64] {
	source, target := q.position(from), q.position(to)
	steps := newCollector[struct{}](q, 16)
	space, left := q.space(route.Direction, route.Weighted), uint64(math.MaxUint32)
	space.Path(q.ctx, source, target, func(position uint32) {
		steps.Add(extsort.Record[struct{}]{Key: left<<32 | uint64(position)})
		left--
	})
	return func(yield func(uint32, uint64) bool) {
		list, before := q.reader.NewList(), missing
		for step := range steps.All() {
			position, weight := uint32(step.Key), 0.0
			if q.Graph.Weighted && before != missing {
				weight = weightBetween(list, space.Sides(), before, position, rule)
			}
			if !yield(q.reader.Rank(position), math.Float64bits(weight)) {
				return
			}
			before = position
		}
	}
}

// weightBetween combines the edges to one vertex in some lists of another.
func weightBetween(list *shards.List, sides []shards.Side, from, to uint32, rule shards.Rule) float64 {
	total := combined{rule: rule}
	for _, side := range sides {
		master, neighbor := from, to
		if from < to { // the greater position has the shorter list
			master, neighbor = to, from
			side = side.Opposite()
		}
		for list.Open(side, master); list.Next(); {
			if at, found := slices.BinarySearch(list.Neighbors, neighbor); found {
				total.add(list.Weights(rule)[at])
				break
			}
		}
	}
	return total.weight()
}

// combined takes several edges as repeats of one.
type combined struct {
	rule            shards.Rule
	count           int
	least, greatest float64
	sum             exact.Sum
}

func (c *combined) add(weight float64) {
	if c.count == 0 {
		c.least, c.greatest = weight, weight
	}
	c.count++
	c.least, c.greatest = min(c.least, weight), max(c.greatest, weight)
	c.sum.Add(weight)
}

func (c *combined) weight() float64 {
	sum, _ := c.sum.Round()
	return [...]float64{shards.Least: c.least, shards.Greatest: c.greatest, shards.Sum: sum}[c.rule]
}

// Distances yields each pair with the distance from its first id to its second, or +Inf.
func (q *Question) Distances(pairs iter.Seq2[[2]string, error], route Route) iter.Seq2[[2]string, float64] {
	// The pairs may come from a file, and a batch is held several times over.
	q.held += edgeio.ChunkBytes + 2*batchBytes
	space := q.space(route.Direction, route.Weighted)
	return func(yield func([2]string, float64) bool) {
		size := func(pair [2]string) int { return len(pair[0]) + len(pair[1]) + 2*idOverhead }
		for batch := range batches(q, pairs, size) {
			found := q.findPairs(batch)
			space.Distances(q.ctx, found)
			for i, pair := range batch {
				if !yield(pair, found[i].Distance) {
					return
				}
			}
		}
	}
}

func (q *Question) findPairs(pairs [][2]string) []search.Pair {
	ids := make([]string, 0, 2*len(pairs))
	for _, pair := range pairs {
		ids = append(ids, pair[0], pair[1])
	}
	positions := q.positions(ids)
	if i := slices.Index(positions, missing); i >= 0 {
		fault.Throw(unknown(ids[i]))
	}
	found := make([]search.Pair, len(pairs))
	for i := range found {
		found[i] = search.Pair{Source: positions[2*i], Target: positions[2*i+1]}
	}
	return found
}
