package checkpoint

import (
	"bufio"
	"encoding/gob"
	"io"
	"maps"
	"slices"
	"time"

	"github.com/ooc/ooc/storage"
)

// A capture stands for a page as it was at a cut. It costs nothing while the page stays the same.
// Whoever is about to change the page first detaches the capture, giving it a backing of its own.
type capture struct {
	backing
	page     int32
	detached bool
	saved    bool
}

// A columnTable is one column's part of a checkpoint. A page that is all zero has the zero Ref.
type columnTable struct {
	Name string
	Size int
	Refs []storage.Ref

	column   *Column
	captures []capture
}

// A Cut is what a checkpoint is to hold.
type Cut struct {
	Marker  Marker
	Columns []*Column
	// State writes whatever else the run needs to carry on.
	State func(io.Writer) error
	// Keep is how many checkpoints to keep, this one included.
	Keep int
	// Done is called, on another goroutine, once the checkpoint is durable or has failed.
	Done func(id int, err error)
}

// Save takes a checkpoint. Nothing may be pinned or changed during the call, which copies no page:
// they are written afterwards, while the run goes on. Wait returns the outcome.
func (p *Pool) Save(cut Cut) error {
	if err := p.Wait(); err != nil {
		return err
	}
	db, err := p.run.database()
	if err != nil {
		return err
	}
	writer := p.run.newWriter()
	next := Checkpoint{ID: 1, Time: time.Now(), Marker: cut.Marker}
	if latest := p.run.status.Latest(); latest != nil {
		next.ID = latest.ID + 1
	}
	if next.State, err = writer.AppendBlob(cut.State); err != nil {
		writer.Abort()
		return err
	}
	tables := p.capture(cut.Columns, db)
	p.saving = make(chan error, 1)
	go func(done chan<- error) {
		err := p.write(&next, tables, writer, db)
		if err == nil {
			kept := append(slices.Clone(p.run.status.Checkpoints), next)
			err = p.run.commit(kept[max(0, len(kept)-cut.Keep):])
		}
		writer.Abort()
		cut.Done(next.ID, err)
		done <- err
	}(p.saving)
	return nil
}

// Wait returns once no checkpoint is being written, with the error of the one that was.
// After an error the Pool can only be closed.
func (p *Pool) Wait() (err error) {
	if p.saving != nil {
		err, p.saving = <-p.saving, nil
	}
	return err
}

// capture picks the pages to write: those that changed, and the survivors in tables that are mostly
// dead, so that those tables can go. A column that is left out loses the pages that only tables hold.
func (p *Pool) capture(columns []*Column, db *storage.DB) []columnTable {
	p.mu.Lock()
	defer p.mu.Unlock()
	live := map[storage.Table]int{}
	for _, c := range p.columns {
		for i := range c.entries {
			if !slices.Contains(columns, c) {
				c.entries[i].ref = 0
			} else if ref := c.entries[i].ref; ref != 0 {
				live[ref.Table()]++
			}
		}
	}
	maps.DeleteFunc(live, func(table storage.Table, pages int) bool { return 2*pages < db.Values(table) })

	tables := make([]columnTable, len(columns))
	for i, c := range columns {
		table := columnTable{Name: c.name, Size: c.size, Refs: make([]storage.Ref, len(c.entries)), column: c}
		for page, e := range c.entries {
			if live[e.ref.Table()] > 0 {
				table.Refs[page] = e.ref
			} else if c.size > 0 && p.wasWritten(e) {
				table.captures = append(table.captures, capture{page: int32(page)})
			}
		}
		for j := range table.captures {
			c.entries[table.captures[j].page].capture = &table.captures[j]
		}
		tables[i] = table
	}
	return tables
}

// detach parts a page that is about to change from its capture. The page must not be busy.
func (p *Pool) detach(c *Column, e *entry) (err error) {
	captured := e.capture
	if captured == nil {
		return nil
	}
	switch {
	case captured.saved:
	case e.frame != 0 && p.frames[e.frame-1].dirty:
		if captured.slot, err = p.swap.write(p.swap.take(), p.bytes(e.frame-1, c)); err != nil {
			return err
		}
	default:
		captured.backing, e.slot = e.backing, slot{}
	}
	captured.detached, e.capture = true, nil
	return nil
}

// write makes the captured pages and the page table durable in the database.
func (p *Pool) write(next *Checkpoint, tables []columnTable, writer *storage.Writer, db *storage.DB) (err error) {
	buffer, needed := make([]byte, PageBytes), map[storage.Table]bool{}
	for _, table := range tables {
		page := buffer[:table.column.pageBytes]
		for i := range table.captures {
			if err := p.readCaptured(table.column, &table.captures[i], page); err != nil {
				return err
			}
			if table.Refs[table.captures[i].page], err = writer.Append(page); err != nil {
				return err
			}
			next.Written += int64(len(page))
		}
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
	if err := db.Load(p.run.scratch(), written); err != nil {
		return err
	}
	for _, table := range written {
		needed[table] = true
	}
	delete(needed, 0)
	next.Tables = slices.Sorted(maps.Keys(needed))
	p.adopt(tables)
	return nil
}

func (p *Pool) readCaptured(c *Column, captured *capture, page []byte) (err error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	e := p.settledEntry(c, int(captured.page))
	if !captured.detached && e.frame != 0 {
		copy(page, p.bytes(e.frame-1, c))
	} else {
		from := e.backing
		if captured.detached {
			from = captured.backing
		}
		p.mu.Unlock()
		err = p.load(from, page)
		p.mu.Lock()
	}
	captured.saved = true
	return err
}

// adopt makes the new tables the backing of every page that has not changed since the cut.
func (p *Pool) adopt(tables []columnTable) {
	p.direct.Lock()
	defer p.direct.Unlock()
	p.mu.Lock()
	defer p.mu.Unlock()
	for _, table := range tables {
		for i := range table.captures {
			captured := &table.captures[i]
			e := p.settledEntry(table.column, int(captured.page))
			if p.swap.release(captured.slot); captured.detached {
				continue
			}
			p.swap.release(e.slot)
			e.backing, e.capture = backing{ref: table.Refs[captured.page]}, nil
			if e.frame != 0 {
				p.frames[e.frame-1].dirty = false
			}
		}
	}
}

func (p *Pool) readPageTable(from *Checkpoint) error {
	db, err := p.run.database()
	if err != nil {
		return err
	}
	var tables []columnTable
	if err := gob.NewDecoder(db.OpenBlob(from.PageTable)).Decode(&tables); err != nil {
		return err
	}
	for _, table := range tables {
		c := p.Column(table.Name, table.Size)
		c.entries = make([]entry, len(table.Refs))
		for page, ref := range table.Refs {
			c.entries[page].ref = ref
		}
	}
	return nil
}

// OpenState returns a reader of what the State of a checkpoint's Cut wrote.
func (r *Run) OpenState(from *Checkpoint) (*bufio.Reader, error) {
	db, err := r.database()
	if err != nil {
		return nil, err
	}
	return db.OpenBlob(from.State), nil
}
