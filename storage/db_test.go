package storage

import (
	"bytes"
	"cmp"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"sync/atomic"
	"syscall"
	"testing"

	"github.com/cockroachdb/pebble/v2/vfs"
	"github.com/cockroachdb/pebble/v2/vfs/errorfs"

	"github.com/ooc/ooc/internal/fault"
)

func sample(ref Ref) []byte {
	return bytes.Repeat([]byte{byte(ref), byte(ref.Table())}, ref.index()%5*300)
}

// load adds one table of so many values.
func load(db *DB, table Table, values int) error {
	if err := db.fs.MkdirAll(db.dirs[0]); err != nil {
		return err
	}
	w := NewWriter(db.fs, db.dirs[0], func() Table { return table })
	for i := range values {
		if _, err := w.Append(sample(table.At(i))); err != nil {
			return err
		}
	}
	tables, err := w.Finish()
	if err != nil {
		return err
	}
	return db.Add(db.dirs[0], tables)
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func TestValuesSurviveReopeningAndRetention(t *testing.T) {
	fs := Simulated(vfs.NewMem())
	db, err := Open(fs, "db")
	must(t, err)
	const tables = 3 * maxOpenFiles
	for table := Table(1); table <= tables; table++ {
		must(t, load(db, table, 7))
	}
	must(t, load(db, tables+2, 3000))
	must(t, db.Retain(func(table Table) bool { return table%4 >= 2 }))
	must(t, db.Close())

	db, err = Open(fs, "db")
	must(t, err)
	defer db.Close()
	if got := len(db.Tables()); got != tables/2+1 {
		t.Fatalf("%d tables are left, want %d", got, tables/2+1)
	}
	for _, table := range slices.Repeat(db.Tables(), 2) {
		for i := range db.Values(table) {
			value, err := db.Read(table.At(i), nil)
			must(t, err)
			if !bytes.Equal(value, sample(table.At(i))) {
				t.Fatalf("value %d of table %d changed", i, table)
			}
		}
	}
	if _, err := db.Read(Table(1).At(0), nil); !errors.Is(err, fault.ErrDamaged) {
		t.Fatalf("reading a dropped table: %v", err)
	}
}

func TestAFlippedBitIsNeverAWrongValue(t *testing.T) {
	dir := t.TempDir()
	db, err := Open(FS{}, dir)
	must(t, cmp.Or(err, load(db, 1, 3), db.Close()))
	paths, _ := filepath.Glob(filepath.Join(dir, "*.sst"))
	clean, err := os.ReadFile(paths[0])
	must(t, err)
	for at := 0; at < len(clean); at += 23 {
		damaged := slices.Clone(clean)
		damaged[at] ^= 0x10
		must(t, os.WriteFile(paths[0], damaged, 0o644))
		db, err := Open(FS{}, dir)
		must(t, err)
		for i := range 3 {
			value, err := db.Read(Table(1).At(i), nil)
			if !errors.Is(err, fault.ErrDamaged) && !bytes.Equal(value, sample(Table(1).At(i))) {
				t.Fatalf("byte %d flipped: value %d is wrong, with error %v", at, i, err)
			}
		}
		must(t, db.Close())
	}
}

func TestAFullDiskIsAnErrorAtEveryWrite(t *testing.T) {
	for room := int64(0); ; room++ {
		disk := vfs.NewMem()
		var writes atomic.Int64
		full := errorfs.Wrap(disk, errorfs.InjectorFunc(func(op errorfs.Op) error {
			if op.Kind.ReadOrWrite() == errorfs.OpIsWrite && op.Kind != errorfs.OpFileClose && writes.Add(1) > room {
				return &os.PathError{Op: "write", Path: op.Path, Err: syscall.ENOSPC}
			}
			return nil
		}))
		loaded := false
		db, err := Open(Simulated(full), "db")
		if err == nil {
			if err = load(db, 1, 3); err == nil {
				loaded = true
				err = cmp.Or(load(db, 2, 3), db.Retain(func(table Table) bool { return table == 1 }))
			}
			_ = db.Close()
		}
		if err == nil {
			return
		}
		if !errors.Is(err, syscall.ENOSPC) {
			t.Fatalf("after %d writes: %v", room, err)
		}
		db, err = Open(Simulated(disk), "db")
		must(t, err)
		if loaded {
			must(t, db.Verify(1))
		}
		must(t, cmp.Or(load(db, 3, 1), db.Close()))
	}
}

func TestTablesOfFormat1AreFoundWithoutTheManifest(t *testing.T) {
	dir := t.TempDir()
	db, err := Open(FS{}, dir)
	must(t, err)
	// Table 5 was written twice, as after an interrupted checkpoint.
	for i, file := range []struct {
		name  string
		table Table
	}{{"000004.sst", 7}, {"999999.sst", 5}, {"1000000.sst", 5}} {
		must(t, cmp.Or(load(db, file.table, i+1), os.Rename(tablePath(dir, file.table), filepath.Join(dir, file.name))))
	}
	for name, contents := range map[string]string{"MANIFEST-000001": "damaged", "000009.sst": "", "000010.sst": string(make([]byte, 99))} {
		must(t, os.WriteFile(filepath.Join(dir, name), []byte(contents), 0o644))
	}
	db, err = Open(FS{}, dir)
	must(t, err)
	defer db.Close()
	must(t, cmp.Or(db.Verify(5), db.Verify(7)))
	if !slices.Equal(db.Tables(), []Table{5, 7}) || db.Values(5) != 3 {
		t.Errorf("found the tables %v, and %d values in table 5", db.Tables(), db.Values(5))
	}
}

func TestARecordIsReplacedOnceItsReaderHasGone(t *testing.T) {
	defer func(was bool) { onWindows = was }(onWindows)
	onWindows = true
	refusals := 3
	fs := Simulated(errorfs.Wrap(vfs.NewMem(), errorfs.InjectorFunc(func(op errorfs.Op) error {
		if op.Kind != errorfs.OpRename || refusals == 0 {
			return nil
		}
		refusals--
		return &os.LinkError{Op: "rename", Err: accessDenied}
	})))
	must(t, WriteRecord(fs, "status.json", 7))
	if got, err := ReadRecord[int](fs, "status.json"); got != 7 || refusals > 0 {
		t.Errorf("read %d with error %v, and %d refusals are left", got, err, refusals)
	}
}

func TestAnExclusiveLockCanWriteWhereTheDiskAllows(t *testing.T) {
	dir := t.TempDir()
	if accessFor(filepath.Join(dir, "lock"), Exclusive) != os.O_RDWR {
		t.Error("the descriptor cannot write, which NFS refuses")
	}
	if accessFor(dir, Exclusive) != os.O_RDONLY {
		t.Error("a file that cannot be written cannot be locked")
	}
}
