package ooc

import (
	"cmp"
	"crypto/rand"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"sync/atomic"

	"github.com/ooc/ooc/internal/budget"
	"github.com/ooc/ooc/internal/catalog"
	"github.com/ooc/ooc/internal/fault"
	"github.com/ooc/ooc/internal/table"
	"github.com/ooc/ooc/storage"
)

// mostLookUps is how many look-ups by id one Result serves at a time. Each needs a few MiB of pages.
const mostLookUps = 4

// An openResult is the files of a Result. The Result and each call under way hold a reference.
type openResult struct {
	run        *catalog.SharedRun
	source     table.Source
	references atomic.Int32
	// closed tells calls under way that the Result, and perhaps its Store, was closed.
	closed atomic.Bool
	// A look-up puts a token in turns, and then takes a reader from idle, or opens one.
	turns chan struct{}
	idle  chan *table.Reader
}

// acquire opens the run if need be, and returns it with a reference taken.
func (r *Result) acquire() (*openResult, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.open == nil {
		if err := r.openRun(); err != nil {
			return nil, err
		}
	}
	r.open.references.Add(1)
	return r.open, nil
}

func (r *Result) openRun() error {
	s := r.store
	if s.isClosed() {
		return errClosed
	}
	run, at, err := s.snapshot.Slot(r.Run).ShareCheckpoint(r.ID)
	if err != nil && (!r.Final || !errors.Is(err, ErrInvalid)) {
		return err
	}
	if err != nil {
		return fault.Invalid("run %s no longer has this result: it was removed, or run again", r.Run)
	}
	if !at.Time.Equal(r.Time) {
		return cmp.Or(fault.Invalid("run %s no longer has this result: it was run again", r.Run), run.Close())
	}
	r.open = &openResult{
		run: run, source: table.Source{Name: r.Run, Run: run.Run, Checkpoint: at, Schema: r.Schema},
		turns: make(chan struct{}, mostLookUps), idle: make(chan *table.Reader, mostLookUps),
	}
	r.open.references.Store(1)
	s.mu.Lock()
	defer s.mu.Unlock()
	s.results[r] = true
	return nil
}

func (o *openResult) release() (err error) {
	if o.references.Add(-1) > 0 {
		return nil
	}
	for len(o.idle) > 0 {
		err = cmp.Or(err, (<-o.idle).Close())
	}
	return cmp.Or(err, o.run.Close())
}

// Close lets go of the run, once any reads under way have ended. [Store.Close] does so too.
// A later read opens it again.
func (r *Result) Close() error {
	r.mu.Lock()
	defer r.mu.Unlock()
	open := r.open
	if open == nil {
		return nil
	}
	r.open = nil
	open.closed.Store(true)
	r.store.mu.Lock()
	delete(r.store.results, r)
	r.store.mu.Unlock()
	return open.release()
}

// lookUp calls use with the row of an id.
func (r *Result) lookUp(id string, use func(table.Row)) (err error) {
	open, err := r.acquire()
	if err != nil {
		return err
	}
	defer func() { err = cmp.Or(err, open.release()) }()
	open.turns <- struct{}{}
	defer func() { <-open.turns }()
	var reader *table.Reader
	select {
	case reader = <-open.idle:
	default:
		if reader, err = r.store.newReader(table.Config{Sources: []table.Source{open.source}, Memory: budget.Least, Threads: 1}); err != nil {
			return err
		}
	}
	defer func() { open.idle <- reader }()
	return reader.Find(id, use)
}

func (s *Store) newReader(config table.Config) (_ *table.Reader, err error) {
	if config.Graph, err = s.sealed(); err != nil {
		return nil, err
	}
	config.IDType = s.snapshot.Input.IDType
	return table.Open(config)
}

// A resultTable reads the columns of some Results side by side, for one call.
type resultTable struct {
	*table.Reader
	results []*openResult
}

// openTable opens the rows of s's vertices, with the columns of any number of results.
// held is the bytes of the budget that the caller uses meanwhile.
func (s *Store) openTable(results []*Result, held int64) (_ *resultTable, err error) {
	t := &resultTable{}
	config := table.Config{Memory: s.limits.Memory, Held: held, Threads: s.limits.Threads}
	scratchDir := os.TempDir()
	for _, result := range results {
		if result.store != s {
			return nil, cmp.Or(s.refuseOther(result), t.Close())
		}
		open, err := result.acquire()
		if err != nil {
			return nil, cmp.Or(err, t.Close())
		}
		t.results = append(t.results, open)
		config.Sources = append(config.Sources, open.source)
		scratchDir = s.snapshot.Slot(result.Run).Dir
	}
	config.Scratch = func() (storage.File, error) { return scratch(s.snapshot.FS, scratchDir) }
	if t.Reader, err = s.newReader(config); err != nil {
		return nil, cmp.Or(err, t.Close())
	}
	return t, nil
}

func (s *Store) refuseOther(result *Result) error {
	if result.store.family != s.family {
		return fault.Invalid("the result of run %s belongs to another Store", result.Run)
	}
	return fault.Invalid("run %s is of version %d of the graph, so it cannot be read beside version %d: run it again there, or put a question to its version with %s",
		result.Run, result.GraphVersion, s.Version(), fault.Option("Store.At", "--at"))
}

// wasClosed reports whether any of the Results has been closed since the table was opened.
func (t *resultTable) wasClosed() bool {
	return slices.ContainsFunc(t.results, func(o *openResult) bool { return o.closed.Load() })
}

func (t *resultTable) Close() (err error) {
	if t.Reader != nil {
		err = t.Reader.Close()
	}
	for _, open := range t.results {
		err = cmp.Or(err, open.release())
	}
	return err
}

// read calls use with a table of r alone.
func (r *Result) read(use func(*resultTable) error) (err error) {
	t, err := r.store.openTable([]*Result{r}, 0)
	if err != nil {
		return err
	}
	defer func() { err = cmp.Or(err, t.Close()) }()
	return use(t)
}

// scratch makes a file in dir or, if that is read-only, in the system's place for them.
func scratch(fs storage.FS, dir string) (storage.File, error) {
	name := catalog.ScratchName + "-" + rand.Text()
	path := filepath.Join(dir, name)
	file, err := fs.Create(path)
	if err != nil {
		path = filepath.Join(os.TempDir(), name)
		if file, err = fs.Create(path); err != nil {
			return nil, err
		}
	}
	_ = fs.RemoveAll(path) // where an open file can lose its name, not even a kill leaves it behind
	return scratchFile{file, func() error { return fs.RemoveAll(path) }}, nil
}

type scratchFile struct {
	storage.File
	remove func() error
}

func (f scratchFile) Close() error { return cmp.Or(f.File.Close(), f.remove()) }
