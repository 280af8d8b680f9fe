package paged

import (
	"maps"
	"slices"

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

// A PageTable says where the pages of a column are stored. A page that is all zero has the zero Ref.
type PageTable struct {
	Name string
	Size int
	Refs []storage.Ref
}

// A Snapshot is some columns as they were at one moment. It copies a page only when that changes.
type Snapshot struct {
	pool   *Pool
	tables []columnTable
}

type columnTable struct {
	PageTable
	column   *Column
	captures []capture
}

// Capture picks the pages to write: those that changed, and the survivors in tables that are mostly
// dead, so that those tables can go. A column that is left out loses the pages that only tables hold.
func (p *Pool) Capture(columns []*Column, values func(storage.Table) int) *Snapshot {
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
	maps.DeleteFunc(live, func(table storage.Table, pages int) bool { return 2*pages < values(table) })

	tables := make([]columnTable, len(columns))
	for i, c := range columns {
		table := columnTable{PageTable: PageTable{c.name, c.size, make([]storage.Ref, len(c.entries))}, column: c}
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
	return &Snapshot{p, tables}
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

// Write passes each captured page to store, and returns where every page of the columns now is.
func (s *Snapshot) Write(store func(page []byte) (storage.Ref, error)) (tables []PageTable, err error) {
	buffer := make([]byte, PageBytes)
	for _, table := range s.tables {
		page := buffer[:table.column.pageBytes]
		for i := range table.captures {
			if err := s.pool.readCaptured(table.column, &table.captures[i], page); err != nil {
				return nil, err
			}
			if table.Refs[table.captures[i].page], err = store(page); err != nil {
				return nil, err
			}
		}
		tables = append(tables, table.PageTable)
	}
	return tables, nil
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

// Adopt makes the new tables the backing of every page that has not changed since the cut.
func (s *Snapshot) Adopt() {
	p, tables := s.pool, s.tables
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

// A Source reads a stored page.
type Source func(ref storage.Ref, page []byte) error

// Restore gives a new Pool its stored columns, and the means to read stored pages.
func (p *Pool) Restore(stored Source, tables []PageTable) {
	p.stored = stored
	for _, table := range tables {
		c := p.Column(table.Name, table.Size)
		c.entries = make([]entry, len(table.Refs))
		for page, ref := range table.Refs {
			c.entries[page].ref = ref
		}
	}
}
