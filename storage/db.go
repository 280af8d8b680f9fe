package storage

import (
	"cmp"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/ooc/ooc/internal/fault"
)

const tablePrefix, tableSuffix = "table-", ".sst"

func tablePath(dir string, number Table) string {
	return filepath.Join(dir, fmt.Sprint(tablePrefix, number, tableSuffix))
}

// A DB reads the tables in some directories. It has no manifest: a file's name gives its table, and
// the caller's own record says which tables count. So a lost file costs only what it held.
//
// It takes no lock. Reads are safe beside each other, beside a Writer, and beside the removal of
// other tables.
type DB struct {
	fs   FS
	dirs []string

	mu     sync.RWMutex
	tables map[Table]*table
	open   openFiles
}

// Open finds the tables in dirs, whose numbers must all differ. It changes nothing on disk, and a
// table that is missing or damaged fails only when it is read.
func Open(f FS, dirs ...string) (*DB, error) {
	db := &DB{fs: f, dirs: dirs, tables: map[Table]*table{}}
	for _, dir := range dirs {
		names, err := f.List(dir)
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return nil, err
		}
		// In format 1 an interrupted checkpoint can leave two files for one table. The later one counts.
		slices.SortStableFunc(names, func(a, b string) int { return cmp.Compare(len(a), len(b)) })
		for _, name := range names {
			path := filepath.Join(dir, name)
			number, err := identify(f, path)
			if err != nil {
				return nil, err
			}
			if number != 0 {
				db.tables[number] = &table{path: path}
			}
		}
	}
	return db, nil
}

// identify returns the table that a file holds, or 0 if it holds none that can be told.
func identify(f FS, path string) (Table, error) {
	stem, isTable := strings.CutSuffix(filepath.Base(path), tableSuffix)
	digits, named := strings.CutPrefix(stem, tablePrefix)
	number, err := strconv.ParseUint(digits, 10, 32)
	if !isTable || err != nil {
		return 0, nil //nolint:nilerr // it is some other file
	}
	if named {
		return Table(number), nil
	}
	first, err := firstKey(f, path)
	if errors.Is(err, fs.ErrNotExist) || errors.Is(err, io.EOF) {
		return 0, nil
	}
	return first.Table(), err
}

// firstKey identifies a file of format 1, which Pebble named, without trusting Pebble's MANIFEST.
// It returns 0 if the first block is damaged.
func firstKey(f FS, path string) (Ref, error) {
	file, err := f.Open(path)
	if err != nil {
		return 0, err
	}
	defer file.Close()
	head := make([]byte, Envelope)
	if _, err := file.ReadAt(head, 0); err != nil {
		return 0, err
	}
	size, key := entryLengths(head)
	if key <= 2 || size > largestValue {
		return 0, nil
	}
	block := make([]byte, key+keyBytes+int(size)+trailerBytes)
	if _, err := file.ReadAt(block, 0); err != nil {
		return 0, err
	}
	ref := Ref(binary.BigEndian.Uint64(block[key:]))
	if _, err := valueOf(block, ref); err != nil {
		return 0, nil //nolint:nilerr // the table is reported as missing when it is read
	}
	return ref, nil
}

// classify calls an error damage, unless the system refused or failed to reach bytes that exist.
func classify(path string, err error) error {
	var system *fs.PathError
	if errors.Is(err, fs.ErrNotExist) {
		return fault.Damaged(path, errMissing)
	}
	if errors.As(err, &system) {
		return err
	}
	return fault.Damaged(path, err)
}

var errMissing = errors.New("the file is missing")

func (db *DB) table(number Table) (*table, error) {
	db.mu.RLock()
	defer db.mu.RUnlock()
	if table := db.tables[number]; table != nil {
		return table, nil
	}
	return nil, fault.Damaged(db.dirs[0], fmt.Errorf("the file of table %d is missing or unreadable", number))
}

// Add takes in tables that a Writer has finished in dir, and makes their names durable.
func (db *DB) Add(dir string, tables []Table) error {
	db.mu.Lock()
	for _, number := range tables {
		db.tables[number] = &table{path: tablePath(dir, number)}
	}
	db.mu.Unlock()
	return db.fs.SyncDir(dir)
}

// Tables returns the numbers of the tables, in order.
func (db *DB) Tables() []Table {
	db.mu.RLock()
	defer db.mu.RUnlock()
	return slices.Sorted(maps.Keys(db.tables))
}

// Values returns how many values a table holds: 0 if its index cannot be read.
func (db *DB) Values(number Table) int {
	count, _ := db.count(number) // whoever reads the table gets the error
	return count
}

// Retain removes the file of every table for which keep is false. A file that cannot be removed, as
// on Windows while a reader has it open, is tried again by the next call.
func (db *DB) Retain(keep func(Table) bool) (failure error) {
	for _, number := range slices.DeleteFunc(db.Tables(), keep) {
		if err := db.remove(number); !isOpenElsewhere(err) {
			failure = cmp.Or(failure, err)
		}
	}
	return failure
}

// remove holds no lock while the system frees the file, which would stall every read.
func (db *DB) remove(number Table) error {
	table, err := db.table(number)
	if err != nil {
		return err
	}
	db.open.forget(table)
	if err := db.fs.RemoveAll(table.path); err != nil {
		return err
	}
	db.mu.Lock()
	defer db.mu.Unlock()
	delete(db.tables, number)
	return nil
}

// Close closes the tables' files.
func (db *DB) Close() error {
	db.mu.RLock()
	defer db.mu.RUnlock()
	for _, table := range db.tables {
		db.open.forget(table)
	}
	return nil
}
