package ooc

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"iter"
	"maps"
	"slices"
	"sync"

	"github.com/RoaringBitmap/roaring/v2"

	"github.com/ooc/ooc/cache"
	"github.com/ooc/ooc/engine"
	"github.com/ooc/ooc/internal/budget"
	"github.com/ooc/ooc/internal/fault"
	"github.com/ooc/ooc/shards"
	"github.com/ooc/ooc/storage"
)

const (
	defaultMemory    = 1024 * budget.MiB
	lookupCacheBytes = 4 * budget.MiB
)

// Limits bound what ooc uses. They never change a result.
type Limits struct {
	// Memory bounds the bytes that one ingest, run or read holds. 0 is 1 GiB, and the least is 64 MiB.
	Memory int64
	// Threads bounds the workers. 0 is every core.
	Threads int

	fs storage.FS // the machine's own, except in tests
}

func (l Limits) settled() (Limits, error) {
	if l.Memory = cmp.Or(l.Memory, defaultMemory); l.Threads < 0 {
		return l, fault.Invalid("the number of threads is %d: it cannot be negative", l.Threads)
	}
	return l, budget.Check(l.Memory, 0)
}

// A Store is an open store. It is safe for many goroutines.
type Store struct {
	home
	limits     Limits
	generation *generation
	use        io.Closer
	// openGraph is lazy, so that a store whose graph is damaged can still be described and tidied.
	openGraph func() (*shards.Graph, error)

	mu      sync.Mutex
	graph   *shards.Graph
	pages   *cache.Cache
	reader  *shards.Reader
	results map[*Result]bool // those that hold files
	closed  bool
}

// IsStore reports whether dir is a store, finished or not.
func IsStore(dir string) bool { return home{dir: dir}.isStore() }

// Open opens a store. It writes nothing, so it works on a read-only disk.
func Open(dir string, limits Limits) (*Store, error) {
	limits, err := limits.settled()
	if err != nil {
		return nil, err
	}
	s := &Store{home: home{limits.fs, dir}, limits: limits, results: map[*Result]bool{}}
	if _, err := s.fs.Stat(dir); errors.Is(err, fs.ErrNotExist) {
		return nil, fault.Invalid("%s: there is no such store", dir)
	} else if err != nil {
		return nil, err
	}
	if !s.isStore() {
		return nil, fault.Invalid("%s is not a store: ooc ingest makes one", dir)
	}
	if s.use, err = s.lock(s.path(useLockName), storage.Shared, dir); err != nil {
		return nil, err
	}
	m, err := s.readMarker()
	if isDamage(err) {
		err = fmt.Errorf("%w; ooc ingest --replace makes the store again", err)
	} else if err == nil && m.Current == nil {
		err = fault.Invalid("%s has no graph yet: its ingest has not finished, and the same command carries it on", dir)
	}
	if err != nil {
		return nil, cmp.Or(err, s.use.Close())
	}
	s.generation, s.openGraph = m.Current, sync.OnceValues(s.loadGraph)
	return s, nil
}

func (s *Store) loadGraph() (*shards.Graph, error) {
	if err := budget.Check(s.limits.Memory, int64(s.generation.Summary.Vertices)); err != nil {
		return nil, err
	}
	graph, err := shards.Open(s.fs, s.graphDir(s.generation))
	if errors.Is(err, fs.ErrNotExist) && !isDamage(err) {
		err = fault.Damaged(s.dir, err)
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.graph = graph
	return graph, err
}

var errClosed = fault.Invalid("the store is closed")

// sealed returns the graph.
func (s *Store) sealed() (*shards.Graph, error) {
	s.mu.Lock()
	closed := s.closed
	s.mu.Unlock()
	if closed {
		return nil, errClosed
	}
	return s.openGraph()
}

// Close closes the store and its Results. No other call may be under way.
func (s *Store) Close() (err error) {
	if s.closed {
		return nil
	}
	for _, result := range slices.Collect(maps.Keys(s.results)) {
		err = cmp.Or(err, result.Close())
	}
	if s.closed = true; s.pages != nil {
		s.reader.Release()
		s.pages.Close()
	}
	if s.graph != nil {
		err = cmp.Or(err, s.graph.Close())
	}
	return cmp.Or(err, s.use.Close())
}

// lookUp lends use a reader of the graph, which may throw.
func (s *Store) lookUp(use func(*shards.Reader)) (err error) {
	graph, err := s.sealed()
	if err != nil {
		return err
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.pages == nil {
		if s.pages, err = graph.NewCache(lookupCacheBytes, 1); err != nil {
			return err
		}
		s.reader = graph.NewReader(s.pages)
	}
	defer fault.Catch(&err)
	use(s.reader)
	return nil
}

// ID returns the id of the vertex that a Rank in a typed value stands for.
func (s *Store) ID(rank engine.Rank) (id string, err error) {
	if vertices := s.generation.Summary.Vertices; uint32(rank) >= vertices {
		return "", fault.Invalid("there is no rank %d among %d vertices", rank, vertices)
	}
	err = s.lookUp(func(r *shards.Reader) { id = string(r.AppendID(nil, uint32(rank))) })
	return id, err
}

// Neighbors yields the ids at the other end of a vertex's edges, each once, in id order.
// The direction engine.Neighbors is engine.All without the vertex itself. An error comes last.
func (s *Store) Neighbors(ctx context.Context, id string, direction engine.Direction) iter.Seq2[string, error] {
	return func(yield func(string, error) bool) {
		ranks := roaring.New()
		err := s.lookUp(func(r *shards.Reader) { addNeighbors(ctx, r, id, direction, ranks) })
		for rest := ranks.Iterator(); err == nil && rest.HasNext(); {
			var neighbor string
			neighbor, err = s.ID(engine.Rank(rest.Next()))
			if err = cmp.Or(err, ctx.Err()); err == nil && !yield(neighbor, nil) {
				return
			}
		}
		if err != nil {
			yield("", err)
		}
	}
}

var sidesOf = map[engine.Direction][]shards.Side{
	engine.In: {shards.In}, engine.Out: {shards.Out}, engine.All: {shards.In, shards.Out}, engine.Neighbors: {shards.In, shards.Out},
}

func addNeighbors(ctx context.Context, r *shards.Reader, id string, direction engine.Direction, ranks *roaring.Bitmap) {
	if sidesOf[direction] == nil {
		fault.Throw(fault.Invalid("%d is not a direction", direction))
	}
	rank, found := r.Find(id)
	if !found {
		fault.Throw(fault.Invalid("the graph has no vertex %q", id))
	}
	list := r.NewList()
	for _, side := range sidesOf[direction] {
		for list.Open(side, r.Position(rank)); list.Next(); fault.Throw(ctx.Err()) {
			for _, position := range list.Neighbors {
				ranks.Add(r.Rank(position))
			}
		}
	}
	if direction == engine.Neighbors {
		ranks.Remove(rank)
	}
}
