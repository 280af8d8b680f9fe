package storage

import (
	"context"
	"slices"
	"sync"

	"github.com/cockroachdb/pebble/v2/sstable"
	"github.com/cockroachdb/pebble/v2/sstable/block"
)

// maxOpenFiles is for each DB. A command has two or three, and must fit `ulimit -n 256`.
const maxOpenFiles = 48

type table struct {
	path string

	mu      sync.RWMutex // held for reading while file is in use
	file    File         // nil while closed
	offsets []uint32     // where each block starts, and the last one ends
}

// openFiles lists the tables that have a descriptor, oldest first.
type openFiles struct {
	mu     sync.Mutex
	tables []*table
}

// acquire returns a table, open and locked for reading.
func (db *DB) acquire(number Table) (*table, error) {
	table, err := db.table(number)
	if err != nil {
		return nil, err
	}
	for {
		table.mu.RLock()
		if table.file != nil {
			return table, nil
		}
		table.mu.RUnlock()
		if err := db.open.add(db.fs, table); err != nil {
			return nil, classify(table.path, err)
		}
	}
}

func (db *DB) count(number Table) (int, error) {
	table, err := db.acquire(number)
	if err != nil {
		return 0, err
	}
	defer table.mu.RUnlock()
	return len(table.offsets) - 1, nil
}

// Hold keeps a table's file open until Close, so that it can still be read after another process
// has removed it. Call it before any goroutine reads.
func (db *DB) Hold(number Table) error {
	table, err := db.acquire(number)
	if err != nil {
		return err
	}
	table.mu.RUnlock()
	db.open.exempt(table)
	return nil
}

func (o *openFiles) add(fs FS, table *table) error {
	o.mu.Lock()
	defer o.mu.Unlock()
	if table.file != nil {
		return nil
	}
	if len(o.tables) == maxOpenFiles {
		o.tables[0].close()
		o.tables = slices.Delete(o.tables, 0, 1)
	}
	table.mu.Lock()
	defer table.mu.Unlock()
	file, err := fs.Open(table.path)
	if err != nil {
		return err
	}
	if table.offsets == nil {
		table.offsets, err = blockOffsets(file)
	}
	if err != nil {
		_ = file.Close() // it was only read
		return err
	}
	table.file = file
	o.tables = append(o.tables, table)
	return nil
}

// exempt keeps a table from being closed to make room for another.
func (o *openFiles) exempt(kept *table) {
	o.mu.Lock()
	defer o.mu.Unlock()
	o.tables = slices.DeleteFunc(o.tables, func(t *table) bool { return t == kept })
}

func (o *openFiles) forget(gone *table) {
	o.exempt(gone)
	gone.close()
}

func (t *table) close() {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.file != nil {
		_ = t.file.Close() // it was only read
		t.file = nil
	}
}

// blockOffsets reads a table's index.
func blockOffsets(file File) ([]uint32, error) {
	readable, err := sstable.NewSimpleReadable(file)
	if err != nil {
		return nil, err
	}
	reader, err := sstable.NewReader(context.Background(), readable, sstable.ReaderOptions{})
	if err != nil {
		return nil, err
	}
	layout, err := reader.Layout()
	if err != nil {
		return nil, err
	}
	// A row-format table keeps its index after its data, so the blocks are contiguous.
	offsets := make([]uint32, len(layout.Data)+1)
	for i, handle := range layout.Data {
		offsets[i], offsets[i+1] = uint32(handle.Offset), uint32(handle.Offset+handle.Length+block.TrailerLen)
	}
	return offsets, nil
}
