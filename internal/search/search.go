// Package search answers questions about a few vertices at the cost of what they touch: shortest
// paths and distances, all that lies within some hops, and the most similar vertices.
//
// Its own searches run in memory, from both ends. One that outgrows its memory is given up, and the
// engine runs algo.BFS or algo.SSSP in its place, in a temporary directory: see handover.go. Both
// give the same answer. Vertices are positions, and every function throws: see fault.Catch.
//
// It may import algo, plan and subgraph, and what lies below them.
package search

import (
	"cmp"
	"context"
	"math"

	"github.com/ooc/ooc/cache"
	"github.com/ooc/ooc/engine"
	"github.com/ooc/ooc/internal/budget"
	"github.com/ooc/ooc/internal/fault"
	"github.com/ooc/ooc/internal/raw"
	"github.com/ooc/ooc/internal/subgraph"
	"github.com/ooc/ooc/shards"
	"github.com/ooc/ooc/storage"
)

// A Space is a graph, the way that its edges are followed, and what a search of it may use.
type Space struct {
	Graph *shards.Graph
	// Direction is engine.Out, engine.In or engine.All.
	Direction engine.Direction
	// Weighted measures a path by the least weight of each edge, none of which may be negative.
	Weighted bool

	// Memory is the whole budget, of which the caller holds Held bytes meanwhile.
	Memory, Held int64
	Threads      int
	// FS and TempDir are where the engine keeps its files, if it is needed.
	FS      storage.FS
	TempDir string

	// searchBytes, if set, is all that a searcher gets beside its sets, so that tests outgrow it.
	searchBytes int64
}

const (
	leastWork = 8 * budget.MiB
	// mostCacheBytes keeps the cache's own tables quick to set up.
	mostCacheBytes = 1024 * budget.MiB
	// pageBytes for each edge and vertex is about twice what the pages of a graph take.
	pageBytes = 16
)

// work returns the memory that a search may share out.
func (s *Space) work() int64 {
	return max(leastWork, budget.Usable(s.Memory)-s.Held-s.Graph.Resident())
}

// Sides returns the lists in which a search finds a vertex's successors.
func (s *Space) Sides() []shards.Side {
	switch s.Direction {
	case engine.In:
		return []shards.Side{shards.In}
	case engine.Out:
		return []shards.Side{shards.Out}
	}
	return subgraph.Sides(s.Graph)
}

// reverseSides returns the lists in which a search finds a vertex's predecessors.
func (s *Space) reverseSides() []shards.Side {
	sides := s.Sides()
	for i, side := range sides {
		sides[i] = side.Opposite()
	}
	return sides
}

// A searcher is one goroutine's search in memory. Its methods report false if they had to give up.
type searcher interface {
	// distances fills in the distance from source to each target, or +Inf.
	distances(source uint32, targets []uint32, into []float64) bool
	// path visits the vertices of the shortest path, from target back to source, if there is one.
	// Of several it takes one with the fewest edges and, going back, the least id at each step.
	path(source, target uint32, visit func(position uint32)) bool
	close()
}

// A workspace is the cache that some searchers share, and the memory of each.
type workspace struct {
	*Space
	ctx   context.Context
	pages *cache.Cache
	each  int64
	// mostRead is how much one search may read before it is taken to be thrashing.
	mostRead int64
}

// open divides the memory between the graph's pages and so many searchers.
func (s *Space) open(ctx context.Context, searchers int) *workspace {
	// Three sets of vertices are the least that a search can do with.
	sets := 3 * subgraph.SetBytes(s.Graph.Vertices)
	spare := max(s.work()-int64(searchers)*(sets+shards.ReaderBytes), leastWork/2)
	size := max(leastWork, pageBytes*(s.Graph.Ends()+int64(s.Graph.Vertices)))
	// A cache of several times the graph's size lets each reader keep every page that it uses pinned.
	cacheBytes := min(spare*2/5, 4*size*int64(searchers), mostCacheBytes*int64(searchers))
	pages, err := cache.New(cacheBytes, searchers)
	fault.Throw(err)
	w := &workspace{Space: s, ctx: ctx, pages: pages, mostRead: size}
	w.each = sets + cmp.Or(s.searchBytes, (spare-cacheBytes)/int64(searchers))
	if cacheBytes >= size {
		w.mostRead = math.MaxInt64
	}
	return w
}

func (w *workspace) close() { w.pages.Close() }

func (w *workspace) newSearcher() searcher {
	if w.Weighted {
		return &dijkstra{walker: w.newWalker()}
	}
	return newBreadthFirst(w.newWalker())
}

// A walker reads the graph for one searcher.
type walker struct {
	*workspace
	reader *shards.Reader
	list   *shards.List
	// readBefore is how much the reader had read when the search began.
	readBefore int64
}

func (w *workspace) newWalker() walker {
	reader := w.Graph.NewReader(w.pages)
	return walker{workspace: w, reader: reader, list: reader.NewList()}
}

const (
	// hubs is how many of the first positions, which have the greatest degrees, are worth a look at
	// their degree. listCost is what opening any list costs, in edges.
	hubs     = 1 << 16
	listCost = 64
)

// cost estimates the work of reading some lists of a vertex.
func (w *walker) cost(position uint32, sides []shards.Side) int64 {
	cost := int64(listCost)
	if position < hubs {
		for _, side := range sides {
			cost += int64(w.reader.Degree(side, position))
		}
	}
	return cost
}

// isThrashing reports whether the search keeps reading the same pages, as it does when its frontier
// is spread over more of them than the cache holds. It throws if the context has ended.
func (w *walker) isThrashing() bool {
	fault.Throw(w.ctx.Err())
	return w.reader.BytesRead-w.readBefore > w.mostRead
}

// leastID returns whichever of two positions has the lesser id. The first may be nowhere.
func (w *walker) leastID(best, other uint32) uint32 {
	if best == nowhere || w.reader.Rank(other) < w.reader.Rank(best) {
		return other
	}
	return best
}

// nowhere is no position.
const nowhere = ^uint32(0)

// An arena is memory outside the Go heap, which is freed all at once.
type arena []*budget.Block

// allocate returns count zeroed values, which become resident as they are touched.
func allocate[T any](a *arena, count int) []T {
	block, err := budget.Alloc(count * raw.Size[T]())
	fault.Throw(err)
	*a = append(*a, block)
	return raw.View[T](block.Bytes, count)
}

func (a *arena) free() {
	for _, block := range *a {
		block.Free()
	}
	*a = nil
}
