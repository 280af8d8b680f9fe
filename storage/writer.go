package storage

import (
	"bufio"
	"cmp"
	"encoding/binary"

	"github.com/cockroachdb/pebble/v2/sstable"
	"github.com/cockroachdb/pebble/v2/vfs"
)

// A Table numbers one sstable of a DB, from 1.
type Table uint32

// A Ref names one value: its table, and its place there. In big-endian form it is the value's key.
// No value has the zero Ref.
type Ref uint64

// At returns the Ref of the table's value at index.
func (t Table) At(index int) Ref { return Ref(t)<<32 | Ref(index) }

// Table returns the table that holds the value.
func (r Ref) Table() Table { return Table(r >> 32) }

func (r Ref) index() int  { return int(uint32(r)) }
func (r Ref) key() []byte { return binary.BigEndian.AppendUint64(nil, uint64(r)) }

const (
	// A table ends at whichever limit comes first. The second bounds the index that its writer holds.
	tableBytes  = 256 << 20
	tableValues = 1 << 14

	writeBuffer = 256 << 10
	// WriterBytes is about what a Writer holds in memory.
	WriterBytes = writeBuffer + 768<<10
)

// A Writer appends values to new tables. It is for one goroutine.
type Writer struct {
	fs     FS
	dir    string
	number func() Table

	buffer   *bufio.Writer
	table    *sstable.Writer
	next     Ref
	bytes    int
	finished []Table
}

// NewWriter writes tables in dir. number gives each a number that no other table of their DB has.
func NewWriter(fs FS, dir string, number func() Table) *Writer {
	return &Writer{fs: fs, dir: dir, number: number}
}

// Append adds a value, as a block of its own.
func (w *Writer) Append(value []byte) (Ref, error) {
	if w.table != nil && (w.bytes >= tableBytes || w.next.index() == tableValues) {
		if err := w.endTable(); err != nil {
			return 0, err
		}
	}
	if w.table == nil {
		if err := w.beginTable(); err != nil {
			return 0, err
		}
	}
	ref := w.next
	w.next++
	w.bytes += len(value)
	return ref, w.table.Set(ref.key(), value)
}

func (w *Writer) beginTable() error {
	table := w.number()
	file, err := w.fs.Create(tablePath(w.dir, table))
	if err != nil {
		return err
	}
	// Starting write-back early leaves little for the sync at the end to wait for.
	file = vfs.NewSyncingFile(file, vfs.SyncingFileOptions{BytesPerSync: 2 << 20})
	if w.buffer == nil {
		w.buffer = bufio.NewWriterSize(nil, writeBuffer)
	}
	w.buffer.Reset(file)
	w.table = sstable.NewWriter(tableFile{file, w.buffer}, sstable.WriterOptions{
		TableFormat:    sstable.TableFormatPebblev2,
		BlockSize:      1,
		IndexBlockSize: 16 << 10,
		Compression:    sstable.NoCompression,
	})
	w.next = table.At(0)
	w.bytes = 0
	return nil
}

func (w *Writer) endTable() error {
	err := w.table.Close()
	w.table = nil
	w.finished = append(w.finished, w.next.Table())
	return err
}

// Finish syncs and returns the tables written since the last call. The Writer can go on.
// Their names are durable once the directory is synced.
func (w *Writer) Finish() (tables []Table, err error) {
	if w.table != nil {
		err = w.endTable()
	}
	tables, w.finished = w.finished, nil
	return tables, err
}

// Abort removes the tables that Finish has not returned.
func (w *Writer) Abort() {
	tables, _ := w.Finish()
	for _, table := range tables {
		_ = w.fs.RemoveAll(tablePath(w.dir, table))
	}
}

// tableFile is Pebble's objstorage.Writable, with a larger buffer than Pebble's own.
type tableFile struct {
	file   File
	buffer *bufio.Writer
}

func (t tableFile) Write(data []byte) error {
	_, err := t.buffer.Write(data)
	return err
}

func (t tableFile) Finish() error { return cmp.Or(t.buffer.Flush(), t.file.Sync(), t.file.Close()) }
func (t tableFile) Abort()        { _ = t.file.Close() }
