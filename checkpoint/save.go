package checkpoint

import (
	"bufio"
	"encoding/gob"
	"errors"
	"io"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/ooc/ooc/internal/fault"
	"github.com/ooc/ooc/internal/paged"
	"github.com/ooc/ooc/storage"
)

// A Cut is what a checkpoint is to hold.
type Cut struct {
	Marker  Marker
	Columns []*paged.Column
	// State writes whatever else the run needs to carry on.
	State func(io.Writer) error
	// Keep is how many checkpoints to keep, this one included.
	Keep int
	// Done is called, on another goroutine, once the checkpoint is durable or has failed.
	Done func(id int, err error)
}

// Save takes a checkpoint. Nothing may be pinned or changed during the call, which copies no page:
// they are written afterwards, while the run goes on. Wait returns the outcome.
func (r *Run) Save(pool *paged.Pool, cut Cut) error {
	if err := r.Wait(); err != nil {
		return err
	}
	db, err := r.database()
	if err != nil {
		return err
	}
	writer := r.newWriter()
	next := Checkpoint{ID: 1, Time: time.Now(), Marker: cut.Marker}
	if latest := r.status.Latest(); latest != nil {
		next.ID = latest.ID + 1
	}
	if next.State, err = writer.AppendBlob(cut.State); err != nil {
		writer.Abort()
		return err
	}
	snapshot := pool.Capture(cut.Columns, db.Values)
	r.saving = make(chan error, 1)
	go func(done chan<- error) {
		err := r.write(&next, snapshot, writer, db)
		if err == nil {
			kept := append(slices.Clone(r.status.Checkpoints), next)
			err = r.commit(kept[max(0, len(kept)-cut.Keep):])
		}
		writer.Abort()
		cut.Done(next.ID, err)
		done <- err
	}(r.saving)
	return nil
}

// Wait returns once no checkpoint is being written, with the error of the one that was.
// Call it before closing the Pool. After an error the Pool can only be closed.
func (r *Run) Wait() (err error) {
	if r.saving != nil {
		err, r.saving = <-r.saving, nil
	}
	return err
}

// write makes the captured pages and the page table durable in the database.
func (r *Run) write(next *Checkpoint, snapshot *paged.Snapshot, writer *storage.Writer, db *storage.DB) error {
	tables, err := snapshot.Write(func(page []byte) (storage.Ref, error) {
		next.Written += int64(len(page))
		return writer.Append(page)
	})
	if err != nil {
		return err
	}
	needed := map[storage.Table]bool{}
	for _, table := range tables {
		for _, ref := range table.Refs {
			needed[ref.Table()] = true
		}
	}
	if next.PageTable, err = writer.AppendBlob(func(to io.Writer) error { return gob.NewEncoder(to).Encode(tables) }); err != nil {
		return err
	}
	written, err := writer.Finish()
	if err != nil {
		return err
	}
	if err := db.Load(r.scratch(), written); err != nil {
		return err
	}
	for _, table := range written {
		needed[table] = true
	}
	delete(needed, 0)
	next.Tables = slices.Sorted(maps.Keys(needed))
	snapshot.Adopt()
	return nil
}

// NewPool returns a Pool of about size bytes. Its columns start as they are in from, which may be nil.
func (r *Run) NewPool(size int64, from *Checkpoint) (*paged.Pool, error) {
	var tables []paged.PageTable
	if from != nil {
		db, err := r.database()
		if err != nil {
			return nil, err
		}
		if err := gob.NewDecoder(db.OpenBlob(from.PageTable)).Decode(&tables); err != nil {
			return nil, err
		}
	}
	pool, err := paged.NewPool(r.fs, r.scratch(), size)
	if err != nil {
		return nil, err
	}
	pool.Restore(r.readPage, tables)
	return pool, nil
}

var blockBuffers = sync.Pool{New: func() any { return new([paged.PageBytes + storage.Envelope]byte) }}

func (r *Run) readPage(ref storage.Ref, page []byte) error {
	db, err := r.database()
	if err != nil {
		return err
	}
	buffer := blockBuffers.Get().(*[paged.PageBytes + storage.Envelope]byte)
	defer blockBuffers.Put(buffer)
	stored, err := db.Read(ref, buffer[:])
	if copy(page, stored) != len(page) && err == nil {
		return fault.Damaged(r.dir, errors.New("a page is short"))
	}
	return err
}

// OpenState returns a reader of what the State of a checkpoint's Cut wrote.
func (r *Run) OpenState(from *Checkpoint) (*bufio.Reader, error) {
	db, err := r.database()
	if err != nil {
		return nil, err
	}
	return db.OpenBlob(from.State), nil
}
