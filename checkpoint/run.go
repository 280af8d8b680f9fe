// Package checkpoint commits, retains, recovers and forks the checkpoints of a run. It may import
// paged, storage and fault.
//
// A checkpoint writes the pages changed since the last one as new tables, and then replaces the
// status file. That replacement is the commit: tables that the status does not name are removed.
//
// The package takes no locks. Callers let in one writer of a run. Readers may come at any time.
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

	"github.com/ooc/ooc/internal/fault"
	"github.com/ooc/ooc/storage"
)

const (
	statusName = "status.json"
	tablesName = "pebble"
	// scratchName holds the swap files. Nothing in it outlives its process.
	scratchName = "scratch"
)

// Remove removes a run at one stroke, and then its data. It leaves the caller's own files in dir.
func Remove(f storage.FS, dir string) error {
	status := filepath.Join(dir, statusName)
	if _, err := f.Stat(status); !errors.Is(err, fs.ErrNotExist) {
		if err := cmp.Or(f.RemoveAll(status), f.SyncDir(dir)); err != nil {
			return err
		}
	}
	return cmp.Or(f.RemoveAll(filepath.Join(dir, tablesName)), f.RemoveAll(filepath.Join(dir, scratchName)), f.RemoveAll(filepath.Join(dir, stepsName)))
}

// A Run is the open directory of one run.
type Run struct {
	fs       storage.FS
	dir      string
	writable bool
	db       *storage.DB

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
	r, err := open(f, dir, status)
	if err != nil {
		return nil, err
	}
	r.writable = true
	for table := range status.tables() {
		r.lastTable = max(r.lastTable, table)
	}
	if err := cmp.Or(f.RemoveAll(r.scratch()), f.MkdirAll(r.tableDir()), r.dropUnneeded()); err != nil {
		return nil, err
	}
	return r, nil
}

func open(f storage.FS, dir string, status Status) (*Run, error) {
	db, err := storage.Open(f, filepath.Join(dir, tablesName))
	if err != nil {
		return nil, err
	}
	return &Run{fs: f, dir: dir, db: db, status: status}, nil
}

// OpenReadOnly opens a run that nobody writes, to read its checkpoints. It changes nothing on disk.
func OpenReadOnly(f storage.FS, dir string) (*Run, error) {
	status, err := ReadStatus(f, dir)
	if err != nil {
		return nil, err
	}
	return open(f, dir, status)
}

// openAttempts bounds how often OpenCheckpoint starts again because the run moved on under it.
const openAttempts = 200

// OpenCheckpoint opens the one checkpoint that pick chooses, even while another process runs or
// removes the run. It holds the checkpoint's files open, so they stay readable until Close.
func OpenCheckpoint(f storage.FS, dir string, pick func(Status) (*Checkpoint, error)) (*Run, *Checkpoint, error) {
	for range openAttempts {
		r, err := OpenReadOnly(f, dir)
		if err != nil {
			return nil, nil, err
		}
		picked, err := pick(r.status)
		if err != nil {
			return nil, nil, err
		}
		var holding error
		for i := 0; holding == nil && i < len(picked.Tables); i++ {
			holding = r.db.Hold(picked.Tables[i])
		}
		// A table is removed, and its number used again, only after the status has stopped naming it.
		now, err := ReadStatus(f, dir)
		kept := slices.ContainsFunc(now.Checkpoints, func(c Checkpoint) bool { return c.ID == picked.ID && c.Time.Equal(picked.Time) })
		if kept && holding == nil {
			return r, picked, nil
		}
		_ = r.Close() // it was only read
		if kept || err != nil {
			return nil, nil, cmp.Or(err, holding)
		}
	}
	return nil, nil, fault.InUse("the run in %s replaces its checkpoints faster than they can be opened", dir)
}

func (r *Run) tableDir() string { return filepath.Join(r.dir, tablesName) }
func (r *Run) scratch() string  { return filepath.Join(r.dir, scratchName) }

// Status returns the run's status. It must not be called between Save and Wait.
func (r *Run) Status() Status { return r.status }

// Close closes the run, after its Pools.
func (r *Run) Close() error {
	err := r.db.Close()
	if r.writable {
		err = cmp.Or(err, r.fs.RemoveAll(r.scratch()))
	}
	return err
}

// Verify reads every table that a checkpoint needs.
func (r *Run) Verify(ctx context.Context, checkpoint *Checkpoint) error {
	for _, table := range checkpoint.Tables {
		if err := cmp.Or(ctx.Err(), r.db.Verify(table)); err != nil {
			return err
		}
	}
	return nil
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
	return storage.NewWriter(r.fs, r.tableDir(), func() storage.Table { r.lastTable++; return r.lastTable })
}

// commit makes kept the run's checkpoints, and drops the tables that none of them needs.
func (r *Run) commit(kept []Checkpoint) error {
	status := Status{r.status.Owner, kept}
	if err := storage.WriteRecord(r.fs, filepath.Join(r.dir, statusName), status); err != nil {
		return err
	}
	r.status = status
	return r.dropUnneeded()
}

func (r *Run) dropUnneeded() error {
	needed := r.status.tables()
	return r.db.Retain(func(table storage.Table) bool { return needed[table] })
}

// Fork makes a new run in dir that has a copy of one checkpoint of r, and shares nothing with it.
// The run appears whole or not at all.
func (r *Run) Fork(ctx context.Context, checkpoint *Checkpoint, dir string, owner json.RawMessage) (err error) {
	if _, err := ReadStatus(r.fs, dir); !errors.Is(err, fs.ErrNotExist) {
		return cmp.Or(err, fault.Invalid("there is a run in %s already", dir))
	}
	fork, err := openWritable(r.fs, dir, Status{Owner: owner})
	if err != nil {
		return err
	}
	defer func() { err = cmp.Or(err, fork.Close()) }()
	for _, table := range checkpoint.Tables {
		if err := cmp.Or(ctx.Err(), r.db.Copy(table, fork.tableDir())); err != nil {
			return err
		}
	}
	if err := fork.db.Add(fork.tableDir(), checkpoint.Tables); err != nil {
		return err
	}
	return fork.commit([]Checkpoint{*checkpoint})
}
