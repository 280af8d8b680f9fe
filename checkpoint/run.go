// Package checkpoint is the part of a store that changes: a run's paged columns and their generations.
//
// A Pool holds a bounded number of pages in memory. A changed page that must leave goes to a swap
// file, which no checkpoint refers to. A checkpoint writes the pages changed since the last one as
// new tables, loads them into the run's Pebble database, and then replaces the status file. That
// replacement is the commit: tables that the status does not name are dropped on the next open.
//
// The package takes no locks. Callers let in one writer of a run, or any number of readers.
package checkpoint

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"slices"
	"sync"
	"time"

	"github.com/ooc/ooc/internal/fault"
	"github.com/ooc/ooc/storage"
)

const (
	statusName   = "status.json"
	databaseName = "pebble"
	// scratchName holds the swap file and staged tables. Nothing in it outlives its process.
	scratchName = "scratch"
)

// Marker says how far a run had come at a checkpoint.
type Marker struct {
	Superstep int64 `json:"superstep"`
	Updates   int64 `json:"updates"`
	Active    int64 `json:"active"`
	Queued    int64 `json:"queued"`
	Locks     int64 `json:"locks"`
	// Final marks the result. Converged and Facts belong to it.
	Final     bool   `json:"final"`
	Converged bool   `json:"converged"`
	Facts     []Fact `json:"facts,omitempty"`
}

// A Fact is a finite figure that sums up a result.
type Fact struct {
	Name  string  `json:"name"`
	Value float64 `json:"value"`
}

// A Checkpoint is one generation of a run.
type Checkpoint struct {
	ID   int       `json:"id"`
	Time time.Time `json:"time"`
	Marker
	// Written is the bytes of the pages that had changed.
	Written int64 `json:"written"`

	State     storage.Blob    `json:"state"`
	PageTable storage.Blob    `json:"page_table"`
	Tables    []storage.Table `json:"tables"`
}

// Status is what other processes may know of a run, at any time.
type Status struct {
	// Owner is the caller's description of the run.
	Owner json.RawMessage `json:"owner"`
	// Checkpoints lists those that are kept, oldest first.
	Checkpoints []Checkpoint `json:"checkpoints"`
}

// Latest returns the newest checkpoint, or nil.
func (s Status) Latest() *Checkpoint {
	if len(s.Checkpoints) == 0 {
		return nil
	}
	return &s.Checkpoints[len(s.Checkpoints)-1]
}

// Finished reports whether the newest checkpoint is the result.
func (s Status) Finished() bool { return s.Latest() != nil && s.Latest().Final }

func (s Status) tables() map[storage.Table]bool {
	needed := map[storage.Table]bool{}
	for _, checkpoint := range s.Checkpoints {
		for _, table := range checkpoint.Tables {
			needed[table] = true
		}
	}
	return needed
}

// ReadStatus reads the status of the run in dir. It is fs.ErrNotExist if there is no run.
func ReadStatus(f storage.FS, dir string) (Status, error) {
	return storage.ReadRecord[Status](f, filepath.Join(dir, statusName))
}

// Remove removes a run at one stroke, and then its data. It leaves the caller's own files in dir.
func Remove(f storage.FS, dir string) error {
	status := filepath.Join(dir, statusName)
	if _, err := f.Stat(status); !errors.Is(err, fs.ErrNotExist) {
		if err := cmp.Or(f.RemoveAll(status), f.SyncDir(dir)); err != nil {
			return err
		}
	}
	return cmp.Or(f.RemoveAll(filepath.Join(dir, databaseName)), f.RemoveAll(filepath.Join(dir, scratchName)))
}

// A Run is the open directory of one run.
type Run struct {
	fs       storage.FS
	dir      string
	writable bool
	database func() (*storage.DB, error)

	status    Status
	lastTable storage.Table
	saving    chan error // not nil while a checkpoint is being written
}

// Create starts a run in the directory dir, in place of any that is there.
func Create(f storage.FS, dir string, owner json.RawMessage) (*Run, error) {
	status := Status{Owner: owner}
	if err := Remove(f, dir); err != nil {
		return nil, err
	}
	if err := storage.WriteRecord(f, filepath.Join(dir, statusName), status); err != nil {
		return nil, err
	}
	return openWritable(f, dir, status)
}

// Open opens a run to carry it on.
func Open(f storage.FS, dir string) (*Run, error) {
	status, err := ReadStatus(f, dir)
	if err != nil {
		return nil, err
	}
	return openWritable(f, dir, status)
}

func openWritable(f storage.FS, dir string, status Status) (*Run, error) {
	r, needed := &Run{fs: f, dir: dir, writable: true, status: status}, status.tables()
	for table := range needed {
		r.lastTable = max(r.lastTable, table)
	}
	if err := cmp.Or(f.RemoveAll(r.scratch()), f.MkdirAll(r.scratch())); err != nil {
		return nil, err
	}
	r.database = sync.OnceValues(func() (*storage.DB, error) {
		path := filepath.Join(dir, databaseName)
		if len(needed) == 0 {
			if err := f.RemoveAll(path); err != nil {
				return nil, err
			}
		}
		db, err := storage.Open(f, path)
		if err != nil {
			return nil, err
		}
		if err := db.Retain(func(table storage.Table) bool { return needed[table] }); err != nil {
			return nil, cmp.Or(err, db.Close())
		}
		return db, nil
	})
	// Opening is mostly waiting for syncs, which a new run can do beside its first superstep.
	go func() { _, _ = r.database() }()
	return r, nil
}

// OpenReadOnly opens a run to read its checkpoints. It changes nothing on disk.
func OpenReadOnly(f storage.FS, dir string) (*Run, error) {
	status, err := ReadStatus(f, dir)
	if err != nil {
		return nil, err
	}
	return &Run{fs: f, dir: dir, status: status, database: sync.OnceValues(func() (*storage.DB, error) {
		return storage.OpenSealed(f, filepath.Join(dir, databaseName))
	})}, nil
}

func (r *Run) scratch() string { return filepath.Join(r.dir, scratchName) }

// Status returns the run's status. It must not be called between Save and Wait.
func (r *Run) Status() Status { return r.status }

// Close closes the run, after its Pools.
func (r *Run) Close() (err error) {
	if db, openErr := r.database(); openErr == nil {
		err = db.Close()
	}
	if r.writable {
		err = cmp.Or(err, r.fs.RemoveAll(r.scratch()))
	}
	return err
}

// Verify reads every table that a checkpoint needs.
func (r *Run) Verify(ctx context.Context, checkpoint *Checkpoint) error {
	db, err := r.database()
	for i := 0; err == nil && i < len(checkpoint.Tables); i++ {
		err = cmp.Or(ctx.Err(), db.Verify(checkpoint.Tables[i]))
	}
	return err
}

// Recover makes the newest whole checkpoint the latest, and returns the damage that it passed over.
// If every checkpoint is damaged it fails, and changes nothing.
func (r *Run) Recover(ctx context.Context) (passed []error, err error) {
	for kept := r.status.Checkpoints; len(kept) > 0; kept = kept[:len(kept)-1] {
		err := r.Verify(ctx, &kept[len(kept)-1])
		if err == nil && len(passed) > 0 {
			err = r.commit(kept)
		}
		if !errors.Is(err, fault.ErrDamaged) {
			return passed, err
		}
		passed = append(passed, fmt.Errorf("checkpoint %d: %w", kept[len(kept)-1].ID, err))
	}
	if len(passed) > 0 {
		return nil, passed[0]
	}
	return nil, nil
}

func (r *Run) newWriter() *storage.Writer {
	return storage.NewWriter(r.fs, r.scratch(), func() storage.Table { r.lastTable++; return r.lastTable })
}

// commit makes kept the run's checkpoints, and drops the tables that none of them needs.
func (r *Run) commit(kept []Checkpoint) error {
	status := Status{r.status.Owner, kept}
	db, err := r.database()
	if err != nil {
		return err
	}
	if err := storage.WriteRecord(r.fs, filepath.Join(r.dir, statusName), status); err != nil {
		return err
	}
	r.status = status
	needed := status.tables()
	return db.Retain(func(table storage.Table) bool { return needed[table] })
}

// Fork makes a new run in dir that has a copy of one checkpoint of r, and shares nothing with it.
// The run appears whole or not at all.
func (r *Run) Fork(ctx context.Context, checkpoint *Checkpoint, dir string, owner json.RawMessage) (err error) {
	if _, err := ReadStatus(r.fs, dir); !errors.Is(err, fs.ErrNotExist) {
		return cmp.Or(err, fault.Invalid("there is a run in %s already", dir))
	}
	source, err := r.database()
	if err != nil {
		return err
	}
	fork, err := openWritable(r.fs, dir, Status{Owner: owner})
	if err != nil {
		return err
	}
	defer func() { err = cmp.Or(err, fork.Close()) }()
	for _, table := range checkpoint.Tables {
		if err := cmp.Or(ctx.Err(), source.Copy(table, fork.scratch())); err != nil {
			return err
		}
	}
	db, err := fork.database()
	if err != nil {
		return err
	}
	if err := db.Load(fork.scratch(), slices.Clone(checkpoint.Tables)); err != nil {
		return err
	}
	return fork.commit([]Checkpoint{*checkpoint})
}
