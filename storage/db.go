package storage

import (
	"cmp"
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"path/filepath"
	"slices"
	"sync"

	"github.com/cockroachdb/pebble/v2"

	"github.com/ooc/ooc/internal/fault"
)

// A DB is a Pebble database that holds only bulk-loaded tables. Their keys never overlap, so
// nothing is ever flushed or compacted, and a table's file can be read directly.
//
// It takes no lock: callers let in either one writer or any number of readers.
// Reads are safe beside each other, and beside a Load, or a Drop of other tables.
type DB struct {
	fs     FS
	dir    string
	fuse   *fuse
	pebble *pebble.DB // nil if sealed

	mu     sync.RWMutex
	tables map[Table]*table
	open   openFiles
}

// Open opens the database in dir for writing, or makes it.
func Open(f FS, dir string) (*DB, error) {
	if err := f.MkdirAll(dir); err != nil {
		return nil, err
	}
	return open(f, dir, false)
}

// OpenSealed opens a database that nobody writes. It changes nothing on disk.
func OpenSealed(f FS, dir string) (*DB, error) {
	db, err := open(f, dir, true)
	if err != nil {
		return nil, err
	}
	err = db.pebble.Close()
	db.pebble = nil
	return db, err
}

func open(f FS, dir string, readOnly bool) (*DB, error) {
	db := &DB{fs: f, dir: dir, fuse: &fuse{FS: f.base()}, tables: map[Table]*table{}}
	err := db.call(func() (err error) {
		db.pebble, err = pebble.Open(dir, &pebble.Options{
			FS:                          db.fuse,
			ReadOnly:                    readOnly,
			FormatMajorVersion:          pebble.FormatVirtualSSTables,
			Logger:                      quietLogger{},
			EventListener:               &pebble.EventListener{DataCorruption: func(pebble.DataCorruptionInfo) {}},
			CacheSize:                   1,
			MemTableSize:                64 << 10,
			MaxOpenFiles:                64,
			DisableWAL:                  true,
			DisableAutomaticCompactions: true,
			DisableTableStats:           true,
			DisableConsistencyCheck:     true, // a lost table is reported when it is read, and spares the others
		})
		return err
	})
	if err == nil {
		err = db.listTables()
	}
	if err != nil {
		_ = db.Close()
		return nil, cmp.Or(db.fuse.err(), classify(dir, err))
	}
	return db, nil
}

// classify calls an error damage, unless the system refused or failed to reach bytes that exist.
func classify(path string, err error) error {
	var system *fs.PathError
	if errors.As(err, &system) && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return fault.Damaged(path, err)
}

// call runs a Pebble operation, and reports the write that failed under it, if one did.
func (db *DB) call(operation func() error) (err error) {
	defer func() { err = cmp.Or(db.fuse.err(), err) }()
	defer fault.Catch(&err)
	if err := db.fuse.err(); err != nil {
		return err
	}
	return operation()
}

func (db *DB) listTables() error {
	levels, err := db.pebble.SSTables()
	db.mu.Lock()
	defer db.mu.Unlock()
	for _, info := range slices.Concat(levels...) {
		last := Ref(binary.BigEndian.Uint64(info.Largest.UserKey))
		if db.tables[last.Table()] == nil {
			path := filepath.Join(db.dir, info.BackingSSTNum.String()+".sst")
			db.tables[last.Table()] = &table{path: path, values: last.index() + 1}
		}
	}
	return err
}

// Load moves tables that a Writer staged in dir into the database: all of them, durably, or none.
func (db *DB) Load(dir string, tables []Table) error {
	paths := make([]string, len(tables))
	for i, table := range tables {
		paths[i] = stagedPath(dir, table)
	}
	if err := db.call(func() error { return db.pebble.Ingest(context.Background(), paths) }); err != nil {
		return err
	}
	return db.listTables()
}

// Tables returns the numbers of the tables, in order.
func (db *DB) Tables() []Table {
	db.mu.RLock()
	defer db.mu.RUnlock()
	return slices.Sorted(maps.Keys(db.tables))
}

// Values returns how many values a table holds: 0 if there is no such table.
func (db *DB) Values(number Table) int {
	if table, err := db.table(number); err == nil {
		return table.values
	}
	return 0
}

// Retain excises every table for which keep is false, and gives its space back.
func (db *DB) Retain(keep func(Table) bool) error {
	for rest := db.Tables(); len(rest) > 0; {
		dead := slices.IndexFunc(rest, keep)
		if dead < 0 {
			dead = len(rest)
		}
		if dead > 0 {
			if err := db.excise(rest[:dead]); err != nil {
				return err
			}
		}
		rest = rest[max(dead, 1):]
	}
	return nil
}

func (db *DB) excise(adjacent []Table) error {
	db.mu.Lock()
	for _, number := range adjacent {
		db.open.forget(db.tables[number])
		delete(db.tables, number)
	}
	db.mu.Unlock()
	span := pebble.KeyRange{Start: adjacent[0].At(0).key(), End: (adjacent[len(adjacent)-1] + 1).At(0).key()}
	return db.call(func() error { return db.pebble.Excise(context.Background(), span) })
}

// Close closes the database. What was loaded is already durable.
func (db *DB) Close() (err error) {
	db.open.closeAll()
	if db.pebble != nil {
		err = db.pebble.Close()
		db.pebble = nil
	}
	return err
}

type quietLogger struct{}

func (quietLogger) Infof(string, ...any)  {}
func (quietLogger) Errorf(string, ...any) {}

// Fatalf must not return. The fuse keeps disk errors from reaching it.
func (quietLogger) Fatalf(format string, args ...any) { fault.Throw(fmt.Errorf(format, args...)) }
