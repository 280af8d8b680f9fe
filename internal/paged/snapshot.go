package paged

import (
	"bytes"
	"io"
	"maps"
	"slices"

	"github.com/ooc/ooc/storage"
)

// A captureState says what a page has to do with the Snapshot that is being written.
type captureState uint8

const (
	// settled: entry.cut says where the Snapshot's page is stored, and nothing is left to do.
	settled captureState = iota
	// shared: the page is as it was at the capture. Whoever is about to change it detaches it first.
	shared
	// detached: the page has changed, and entry.cut has what it was.
	detached
	// copied: the page is stored at entry.cut, and has not changed since the capture.
	copied
)

// A Snapshot is some columns as they were at one moment. It copies a page only when that changes.
// A Pool has one at a time, which ends with Adopt. After an error the Pool can only be closed.
type Snapshot struct {
	columns []extent
	kept    map[storage.Table]int
}

// Capture starts a Snapshot. Nothing may be pinned or changed during the call.
//
// The Snapshot will write the pages that are not stored yet, and those in the tables that rewrite
// deletes from live, which counts the pages still wanted in each table. A column that is left out
// loses the pages that only tables hold.
func (p *Pool) Capture(columns []*Column, rewrite func(live map[storage.Table]int)) (*Snapshot, error) {
	s := &Snapshot{columns: extentsOf(columns), kept: map[storage.Table]int{}}
	for _, c := range *p.columns.Load() {
		wanted := slices.Contains(columns, c)
		err := c.visitFirst(c.length(), func(e lockedEntry) error {
			if !wanted {
				e.ref = 0
			} else if e.ref != 0 {
				s.kept[e.ref.Table()]++
			}
			return nil
		})
		if err != nil {
			return nil, err
		}
	}
	rewrite(s.kept)
	for _, c := range s.columns {
		if err := c.visitFirst(c.pages, s.capture); err != nil {
			return nil, err
		}
	}
	return s, nil
}

func (s *Snapshot) capture(e lockedEntry) error {
	e.cut = backing{}
	if s.kept[e.ref.Table()] > 0 {
		e.cut.ref = e.ref
	} else if e.wasWritten() {
		e.capture = shared
	}
	return nil
}

// KeptTables returns the older tables that the Snapshot refers to, in order.
func (s *Snapshot) KeptTables() []storage.Table { return slices.Sorted(maps.Keys(s.kept)) }

// detach parts a page that is about to change from the Snapshot.
func (e lockedEntry) detach() error {
	p := e.column.pool
	switch {
	case e.capture == copied:
		e.capture = settled
	case e.capture != shared:
	case e.isDirty():
		kept, err := p.swap.write(p.swap.take(&e.stripe.freeSlots), p.bytes(e.frame-1, e.column))
		if err != nil {
			return err
		}
		e.cut.slot = kept
		e.capture = detached
	default:
		e.cut = e.backing
		e.slot = slot{}
		e.capture = detached
	}
	return nil
}

var zeroPage [PageBytes]byte

// Write passes each captured page to store, unless it is all zero, and writes the page table that
// Undump reads. The Pool may be in use meanwhile.
func (s *Snapshot) Write(pageTable io.Writer, store func(page []byte) (storage.Ref, error)) error {
	return writeColumns(pageTable, s.columns, func(c *Column, number int, page []byte) (ref storage.Ref, err error) {
		unstored := false
		err = c.visit(number, func(e lockedEntry) error {
			ref, unstored = e.cut.ref, e.capture != settled
			return e.readCaptured(page)
		})
		if err != nil || !unstored {
			return ref, err
		}
		ref = 0
		if !bytes.Equal(page, zeroPage[:len(page)]) {
			ref, err = store(page)
		}
		if err != nil {
			return 0, err
		}
		return ref, c.visit(number, func(e lockedEntry) error {
			e.cut.ref = ref
			return nil
		})
	})
}

// readCaptured fills page, unless the entry is settled.
func (e lockedEntry) readCaptured(page []byte) error {
	p := e.column.pool
	from := e.backing
	switch e.capture {
	case shared:
		e.capture = copied
		if e.frame != 0 {
			copy(page, p.bytes(e.frame-1, e.column))
			return nil
		}
	case detached:
		from = e.cut
		defer e.release(from.slot)
		e.cut = backing{}
		e.capture = settled
	default:
		return nil
	}
	return e.whileBusy(func() error { return p.load(from, page) })
}

// Adopt makes the stored pages the backing of those that have not changed since the capture. Call it
// once Pool.Stored can read them. Afterwards the Pool reads only them and the KeptTables.
func (s *Snapshot) Adopt() error {
	for _, c := range s.columns {
		err := c.visitFirst(c.pages, func(e lockedEntry) error {
			if e.capture != copied {
				return nil
			}
			e.release(e.slot)
			e.backing = e.cut
			e.capture = settled
			if e.frame != 0 {
				c.pool.frames[e.frame-1].dirty = false
			}
			return nil
		})
		if err != nil {
			return err
		}
	}
	return nil
}
