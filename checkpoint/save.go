package checkpoint

import (
	"bufio"
	"cmp"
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

const (
	pageTableFormat = 2
	// A checkpoint refers to at most mostSmallTables older tables with fewer than smallTable live
	// pages. That bounds the files that a reader must hold open.
	mostSmallTables = 24
	smallTable      = 4096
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
	writer := r.newWriter()
	next := Checkpoint{ID: 1, Time: time.Now(), Marker: cut.Marker, Format: pageTableFormat}
	if latest := r.status.Latest(); latest != nil {
		next.ID = latest.ID + 1
	}
	var err error
	var snapshot *paged.Snapshot
	next.State, err = writer.AppendBlob(cut.State)
	if err == nil {
		snapshot, err = pool.Capture(cut.Columns, r.dropSparseTables)
	}
	if err != nil {
		writer.Abort()
		return err
	}
	r.saving = make(chan error, 1)
	go func(done chan<- error) {
		err := r.write(&next, snapshot, writer)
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
func (r *Run) Wait() error {
	if r.saving == nil {
		return nil
	}
	err := <-r.saving
	r.saving = nil
	return err
}

// dropSparseTables takes out of live, which counts the live pages of each table, the tables that
// are mostly dead or too many. Their pages are then written again, so that they can go.
func (r *Run) dropSparseTables(live map[storage.Table]int) {
	maps.DeleteFunc(live, func(table storage.Table, pages int) bool { return 2*pages < r.db.Values(table) })
	small := slices.DeleteFunc(slices.Sorted(maps.Keys(live)), func(table storage.Table) bool { return live[table] >= smallTable })
	if len(small) <= mostSmallTables {
		return
	}
	slices.SortStableFunc(small, func(a, b storage.Table) int { return live[b] - live[a] })
	for _, table := range small[mostSmallTables/2:] {
		delete(live, table)
	}
}

// write makes the captured pages and the page table durable.
func (r *Run) write(next *Checkpoint, snapshot *paged.Snapshot, writer *storage.Writer) (err error) {
	next.PageTable, err = writer.AppendBlob(func(to io.Writer) error {
		return snapshot.Write(to, func(page []byte) (storage.Ref, error) {
			next.Written += int64(len(page))
			return writer.Append(page)
		})
	})
	if err != nil {
		return err
	}
	written, err := writer.Finish()
	if err != nil {
		return err
	}
	if err := r.db.Add(r.tableDir(), written); err != nil {
		return err
	}
	next.Tables = append(snapshot.KeptTables(), written...)
	return snapshot.Adopt()
}

// NewPool returns a Pool of about size bytes. Its columns start as they are in from, which may be nil.
func (r *Run) NewPool(size int64, from *Checkpoint) (*paged.Pool, error) {
	pool, err := paged.NewPool(r.fs, r.scratch(), size)
	if err != nil {
		return nil, err
	}
	pool.Stored = r.readPage
	switch {
	case from == nil:
	case from.Format == 0:
		err = pool.RestoreFormat1(r.db.OpenBlob(from.PageTable))
	case from.Format == pageTableFormat:
		err = pool.Undump(r.db.OpenBlob(from.PageTable))
	default:
		err = fault.Invalid("checkpoint %d in %s was written by a later version of ooc", from.ID, r.dir)
	}
	if err != nil {
		return nil, cmp.Or(err, pool.Close())
	}
	return pool, nil
}

var blockBuffers = sync.Pool{New: func() any { return new([paged.PageBytes + storage.Envelope]byte) }}

func (r *Run) readPage(ref storage.Ref, page []byte) error {
	buffer := blockBuffers.Get().(*[paged.PageBytes + storage.Envelope]byte)
	defer blockBuffers.Put(buffer)
	stored, err := r.db.Read(ref, buffer[:])
	if err != nil {
		return err
	}
	if len(stored) != len(page) {
		return fault.Damaged(r.dir, errors.New("a page has the wrong length"))
	}
	copy(page, stored)
	return nil
}

// OpenState returns a reader of what the State of a checkpoint's Cut wrote.
func (r *Run) OpenState(from *Checkpoint) (*bufio.Reader, error) {
	return r.db.OpenBlob(from.State), nil
}
