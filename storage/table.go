package storage

import (
	"context"
	"fmt"
	"slices"
	"sync"

	"github.com/cockroachdb/pebble/v2/sstable"
	"github.com/cockroachdb/pebble/v2/sstable/block"

	"github.com/ooc/ooc/internal/fault"
)

// maxOpenFiles is for each database. A command has two or three, and must fit `ulimit -n 256`.
const maxOpenFiles = 48

type table struct {
	path   string
	values int

	mu      sync.RWMutex // held for reading while file is in use
	file    File         // nil while closed
	offsets []uint32     // where each block starts, and the last one ends
}

// openFiles lists the tables that have a descriptor, oldest first.
type openFiles struct {
	mu     sync.Mutex
	tables []*table
}

// acquire returns the table of ref, open and locked for reading.
func (db *DB) acquire(ref Ref) (*table, error) {
	table, err := db.table(ref.Table())
	if err != nil {
		return nil, err
	}
	if ref.index() >= table.values {
		return nil, fault.Damaged(table.path, fmt.Errorf("block %d is missing", ref.index()))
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
	var err error
	if table.offsets == nil {
		if table.offsets, err = blockOffsets(fs, table); err != nil {
			return err
		}
	}
	if table.file, err = fs.Open(table.path); err == nil {
		o.tables = append(o.tables, table)
	}
	return err
}

func (o *openFiles) forget(gone *table) {
	o.mu.Lock()
	defer o.mu.Unlock()
	gone.close()
	o.tables = slices.DeleteFunc(o.tables, func(t *table) bool { return t == gone })
}

func (o *openFiles) closeAll() {
	o.mu.Lock()
	defer o.mu.Unlock()
	for _, table := range o.tables {
		table.close()
	}
	o.tables = nil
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
func blockOffsets(fs FS, table *table) ([]uint32, error) {
	file, err := fs.Open(table.path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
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
	if len(layout.Data) != table.values {
		return nil, fmt.Errorf("it has %d blocks, not %d", len(layout.Data), table.values)
	}
	// A row-format table keeps its index after its data, so the blocks are contiguous.
	offsets := make([]uint32, table.values+1)
	for i, handle := range layout.Data {
		offsets[i], offsets[i+1] = uint32(handle.Offset), uint32(handle.Offset+handle.Length+block.TrailerLen)
	}
	return offsets, nil
}
