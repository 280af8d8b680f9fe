package ooc

import (
	"cmp"
	"maps"
	"slices"
	"sync"

	"github.com/ooc/ooc/cache"
	"github.com/ooc/ooc/engine"
	"github.com/ooc/ooc/internal/budget"
	"github.com/ooc/ooc/internal/catalog"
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
	if l.Threads < 0 {
		return l, fault.Invalid("the number of threads is %d: it cannot be negative", l.Threads)
	}
	l.Memory = cmp.Or(l.Memory, defaultMemory)
	return l, budget.Check(l.Memory, 0)
}

func (l Limits) dir(path string) catalog.Dir { return catalog.Dir{FS: l.fs, Path: path} }

// A Store is an open store, at one version of its graph. Runs and questions go to that version,
// whatever updates land meanwhile. Results are read from the version that they were computed on.
// It is safe for many goroutines.
type Store struct {
	snapshot *catalog.Snapshot
	limits   Limits
	family   *family
	// openGraph is lazy, so that a store whose graph is damaged can still be described and tidied.
	openGraph func() (*shards.Graph, error)

	mu      sync.Mutex
	graph   *shards.Graph
	pages   *cache.Cache
	reader  *shards.Reader
	results map[*Result]bool // those that hold files
	closed  bool
}

// A family is a Store from Open, and those that At has made from it.
type family struct {
	first *Store

	mu       sync.Mutex
	bySerial map[int]*Store
}

// IsStore reports whether dir is a store, finished or not.
func IsStore(dir string) bool { return catalog.Dir{Path: dir}.IsStore() }

// Open opens a store at its newest version. It writes nothing, so it works on a read-only disk.
func Open(dir string, limits Limits) (*Store, error) {
	limits, err := limits.settled()
	if err != nil {
		return nil, err
	}
	snapshot, err := limits.dir(dir).Open(0)
	if err != nil {
		return nil, err
	}
	f := &family{bySerial: map[int]*Store{}}
	f.first = f.add(snapshot, limits)
	return f.first, nil
}

func (f *family) add(snapshot *catalog.Snapshot, limits Limits) *Store {
	s := &Store{snapshot: snapshot, limits: limits, family: f, results: map[*Result]bool{}}
	s.openGraph = sync.OnceValues(s.loadGraph)
	f.bySerial[snapshot.Serial] = s
	return s
}

// has reports whether a graph is that of one of the family's versions.
func (f *family) has(graph *shards.Graph) bool {
	f.mu.Lock()
	defer f.mu.Unlock()
	for _, s := range f.bySerial {
		s.mu.Lock()
		found := s.graph == graph
		s.mu.Unlock()
		if found {
			return true
		}
	}
	return false
}

// Version returns the number of the version that s is at.
func (s *Store) Version() int { return s.snapshot.Number }

// At returns the store at a version that is kept, or with 0 at the one that is newest now.
// What it returns stays open, and keeps its version from being dropped, until the Store that
// [Open] returned is closed.
func (s *Store) At(version int) (*Store, error) {
	if s.isClosed() {
		return nil, errClosed
	}
	snapshot, err := s.snapshot.Open(version)
	if err != nil {
		return nil, err
	}
	s.family.mu.Lock()
	defer s.family.mu.Unlock()
	if open := s.family.bySerial[snapshot.Serial]; open != nil {
		return open, snapshot.Close()
	}
	return s.family.add(snapshot, s.limits), nil
}

// opened returns the Store of a version, or nil if At has not opened it.
func (s *Store) opened(version catalog.Version) *Store {
	s.family.mu.Lock()
	defer s.family.mu.Unlock()
	return s.family.bySerial[version.Serial]
}

// storeOf returns the Store of the version that a run belongs to.
func (s *Store) storeOf(run *catalog.Run) (*Store, error) {
	if open := s.opened(run.Version); open != nil {
		return open, nil
	}
	at, err := s.At(run.Version.Number)
	if err == nil && at.snapshot.Serial != run.Version.Serial {
		return nil, fault.Invalid("run %s has been removed", run.Name)
	}
	return at, err
}

func (s *Store) loadGraph() (*shards.Graph, error) {
	if err := budget.Check(s.limits.Memory, int64(s.snapshot.Summary.Vertices)); err != nil {
		return nil, err
	}
	graph, err := s.snapshot.OpenGraph()
	s.mu.Lock()
	defer s.mu.Unlock()
	s.graph = graph
	return graph, err
}

var errClosed = fault.Invalid("the store is closed")

func (s *Store) isClosed() bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.closed
}

// sealed returns the graph.
func (s *Store) sealed() (*shards.Graph, error) {
	if s.isClosed() {
		return nil, errClosed
	}
	return s.openGraph()
}

// Close closes the store, its Results and its other versions. No other call may be under way.
// On a Store that [Store.At] opened it does nothing.
func (s *Store) Close() (err error) {
	if s != s.family.first || s.closed {
		return nil
	}
	for _, version := range s.family.bySerial {
		for _, result := range slices.Collect(maps.Keys(version.results)) {
			err = cmp.Or(err, result.Close())
		}
	}
	for _, version := range s.family.bySerial {
		err = cmp.Or(err, version.closeVersion())
	}
	return err
}

func (s *Store) closeVersion() (err error) {
	s.closed = true
	if s.pages != nil {
		s.reader.Release()
		s.pages.Close()
	}
	if s.graph != nil {
		err = s.graph.Close()
	}
	return cmp.Or(err, s.snapshot.Close())
}

// lookUp calls use with a reader of the graph, which may throw.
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

// ID returns the id of the vertex that a Rank in a typed value stands for. Ranks belong to a
// version: see [Store.At].
func (s *Store) ID(rank engine.Rank) (id string, err error) {
	if vertices := s.snapshot.Summary.Vertices; uint32(rank) >= vertices {
		return "", fault.Invalid("there is no rank %d among %d vertices", rank, vertices)
	}
	err = s.lookUp(func(r *shards.Reader) { id = string(r.AppendID(nil, uint32(rank))) })
	return id, err
}
