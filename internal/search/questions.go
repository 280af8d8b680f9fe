package search

import (
	"cmp"
	"context"
	"slices"
	"sync"
	"sync/atomic"

	"golang.org/x/sync/errgroup"

	"github.com/ooc/ooc/internal/budget"
	"github.com/ooc/ooc/internal/fault"
)

// Path visits the vertices of the shortest path, from target back to source, if there is one.
// Of several it takes one with the fewest edges and, going back, the least id at each step.
func (s *Space) Path(ctx context.Context, source, target uint32, visit func(position uint32)) {
	inMemory := func() bool {
		w := s.open(ctx, 1)
		defer w.close()
		search := w.newSearcher()
		defer search.close()
		return search.path(source, target, visit)
	}
	if !inMemory() {
		s.pathByEngine(ctx, source, target, visit)
	}
}

// Within visits each vertex that is at most so many hops from a source, in no order.
func (s *Space) Within(ctx context.Context, sources []uint32, hops int, visit func(position uint32, hops int)) {
	inMemory := func() bool {
		w := s.open(ctx, 1)
		defer w.close()
		search := newBreadthFirst(w.newWalker())
		defer search.close()
		return search.within(sources, hops, visit)
	}
	if !inMemory() {
		s.withinByEngine(ctx, sources, hops, visit)
	}
}

// A Pair is two vertices, and the Distance from one to the other, which is +Inf if there is no path.
type Pair struct {
	Source, Target uint32
	Distance       float64
}

// A fan is the pairs that have one source.
type fan struct {
	source    uint32
	targets   []uint32
	distances []float64
}

// Distances fills in the distance of each pair. Pairs with one source share a search.
func (s *Space) Distances(ctx context.Context, pairs []Pair) {
	order := make([]int32, len(pairs))
	for i := range order {
		order[i] = int32(i)
	}
	slices.SortFunc(order, func(a, b int32) int { return cmp.Compare(pairs[a].Source, pairs[b].Source) })
	targets, distances := make([]uint32, len(pairs)), make([]float64, len(pairs))
	var fans []fan
	for first, end := 0, 0; first < len(order); first = end {
		source := pairs[order[first]].Source
		for ; end < len(order) && pairs[order[end]].Source == source; end++ {
			targets[end] = pairs[order[end]].Target
		}
		fans = append(fans, fan{source, targets[first:end], distances[first:end]})
	}
	for _, f := range s.searchFans(ctx, fans) {
		s.distancesByEngine(ctx, f)
	}
	for i, index := range order {
		pairs[index].Distance = distances[i]
	}
}

// searchFans searches in memory, and returns the fans that outgrew it.
func (s *Space) searchFans(ctx context.Context, fans []fan) (left []fan) {
	// One search that fits is quicker than two that do not.
	whole := leastWork + 2*slotBytes*int64(s.Graph.Vertices)
	count := max(1, min(budget.Workers(s.Threads, s.work(), whole), len(fans)))
	workers, ctx := errgroup.WithContext(ctx)
	w := s.open(ctx, count)
	defer w.close()

	var taken atomic.Int64
	var mu sync.Mutex
	for range count {
		workers.Go(func() (err error) {
			defer fault.Catch(&err)
			search := w.newSearcher()
			defer search.close()
			for i := taken.Add(1) - 1; i < int64(len(fans)) && ctx.Err() == nil; i = taken.Add(1) - 1 {
				if f := fans[i]; !search.distances(f.source, f.targets, f.distances) {
					mu.Lock()
					left = append(left, f)
					mu.Unlock()
				}
			}
			return ctx.Err()
		})
	}
	fault.Throw(workers.Wait())
	return left
}
