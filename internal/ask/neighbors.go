package ask

import (
	"context"
	"iter"
	"math"
	"slices"

	"github.com/RoaringBitmap/roaring/v2"

	"github.com/ooc/ooc/engine"
	"github.com/ooc/ooc/internal/extsort"
	"github.com/ooc/ooc/internal/fault"
	"github.com/ooc/ooc/internal/search"
	"github.com/ooc/ooc/shards"
)

// Adjacent returns the ranks at the other end of a vertex's edges. It needs no Question, which takes
// longer to open than this takes.
func Adjacent(ctx context.Context, graph *shards.Graph, reader *shards.Reader, id string, direction engine.Direction) *roaring.Bitmap {
	space := search.Space{Graph: graph, Direction: searchDirection(direction)}
	rank, found := reader.Find(id)
	if !found {
		fault.Throw(unknown(id))
	}
	ranks, list := roaring.New(), reader.NewList()
	for _, side := range space.Sides() {
		for list.Open(side, reader.Position(rank)); list.Next(); {
			fault.Throw(ctx.Err())
			for _, position := range list.Neighbors {
				ranks.Add(reader.Rank(position))
			}
		}
	}
	if direction == engine.Neighbors {
		ranks.Remove(rank)
	}
	return ranks
}

// A Nearness says how a vertex is joined to those that were given. One hop away it has the bits of a
// weight, which is finite. Further away it has the complement of the hops, which are the bits of a NaN.
type Nearness uint64

// Hops returns the fewest edges to the vertex.
func (n Nearness) Hops() int {
	if math.IsNaN(math.Float64frombits(uint64(n))) {
		return int(^n)
	}
	return 1
}

// Weight returns that of the edges to a vertex one hop away, and else NaN.
func (n Nearness) Weight() float64 { return math.Float64frombits(uint64(n)) }

// Neighbors searches at once. What it returns yields in order the rank and the Nearness of each vertex
// within some hops of the ids. Those are left out, unless hops is 1 and direction is not engine.Neighbors.
func (q *Question) Neighbors(ids []string, direction engine.Direction, hops int, rule shards.Rule) iter.Seq2[uint32, uint64] {
	sources := q.sources(ids)
	// Sorted by position, the vertices read each page of ranks once.
	byPosition, byRank := newCollector[Nearness](q, 8), newCollector[Nearness](q, 8)
	space := q.space(direction, false)
	if hops > 1 {
		space.Within(q.ctx, sources, hops, func(position uint32, hops int) {
			if hops > 1 {
				byPosition.Add(extsort.Record[Nearness]{Key: uint64(position), Value: ^Nearness(hops)})
			}
		})
	}
	q.addAdjacent(byPosition, sources, space.Sides(), rule)
	for record := range byPosition.All() {
		if _, isSource := slices.BinarySearch(sources, uint32(record.Key)); !isSource || hops == 1 && direction != engine.Neighbors {
			record.Key = uint64(q.reader.Rank(uint32(record.Key)))
			byRank.Add(record)
		}
	}
	return combineEqual(byRank.All(), rule)
}

// sources returns the distinct positions of some ids, in order.
func (q *Question) sources(ids []string) []uint32 {
	positions := q.positions(ids)
	if i := slices.Index(positions, missing); i >= 0 {
		fault.Throw(unknown(ids[i]))
	}
	slices.Sort(positions)
	return slices.Compact(positions)
}

// addAdjacent adds a record for each edge of the sources.
func (q *Question) addAdjacent(into *extsort.Collector[Nearness], sources []uint32, sides []shards.Side, rule shards.Rule) {
	list := q.reader.NewList()
	for _, side := range sides {
		for _, source := range sources {
			for list.Open(side, source); list.Next(); {
				fault.Throw(q.ctx.Err())
				var weights []float64
				if q.Graph.Weighted {
					weights = list.Weights(rule)
				}
				for i, neighbor := range list.Neighbors {
					record := extsort.Record[Nearness]{Key: uint64(neighbor)}
					if weights != nil {
						record.Value = Nearness(math.Float64bits(weights[i]))
					}
					if neighbor != source || side == sides[0] { // a loop is in both lists
						into.Add(record)
					}
				}
			}
		}
	}
}

// combineEqual makes one of the records of each rank. Only a vertex one hop away has several.
func combineEqual(sorted iter.Seq[extsort.Record[Nearness]], rule shards.Rule) iter.Seq2[uint32, uint64] {
	return func(yield func(uint32, uint64) bool) {
		rank, edges := missing, combined{rule: rule}
		flush := func() bool { return edges.count == 0 || yield(rank, math.Float64bits(edges.weight())) }
		for record := range sorted {
			if uint32(record.Key) != rank {
				if !flush() {
					return
				}
				rank, edges = uint32(record.Key), combined{rule: rule}
			}
			if record.Value.Hops() == 1 {
				edges.add(record.Value.Weight())
			} else if !yield(rank, uint64(record.Value)) {
				return
			}
		}
		flush()
	}
}

// MostSimilar is the most vertices that Similar gives.
const MostSimilar = 100_000

// Similar searches at once. What it returns yields the ranks of the top vertices, each with the bits
// of its similarity.
func (q *Question) Similar(id string, top int) iter.Seq2[uint32, uint64] {
	if top < 1 || top > MostSimilar {
		fault.Throw(fault.Invalid("cannot give the %d most similar vertices: ask for 1 to %d", top, MostSimilar))
	}
	q.held += 64 * int64(top)
	matches := q.space(engine.All, false).Similar(q.ctx, q.position(id), top)
	return func(yield func(uint32, uint64) bool) {
		for _, match := range matches {
			if !yield(match.Rank, math.Float64bits(match.Similarity)) {
				return
			}
		}
	}
}
