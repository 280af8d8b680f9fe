package storage

import (
	"io/fs"
	"math"

	"github.com/cockroachdb/pebble/v2/vfs"
)

// Lazy returns the machine's own FS, for files that are filled in as they are needed: fill is called
// before each read, with a range that covers it and may run past the end of the file.
func Lazy(fill func(path string, offset, size int64) error) FS { return FS{lazyFS{vfs.Default, fill}} }

type lazyFS struct {
	vfs.FS
	fill func(path string, offset, size int64) error
}

func (l lazyFS) Open(path string, options ...vfs.OpenOption) (vfs.File, error) {
	file, err := l.FS.Open(path, options...)
	if err != nil {
		return nil, err
	}
	return lazyFile{file, path, l.fill}, nil
}

type lazyFile struct {
	vfs.File
	path string
	fill func(path string, offset, size int64) error
}

// Read fills the whole file: only small ones are read as streams.
func (l lazyFile) Read(into []byte) (int, error) {
	if err := l.need(0, math.MaxInt64); err != nil {
		return 0, err
	}
	return l.File.Read(into)
}

func (l lazyFile) ReadAt(into []byte, offset int64) (int, error) {
	if err := l.need(offset, int64(len(into))); err != nil {
		return 0, err
	}
	return l.File.ReadAt(into, offset)
}

// need reports a failure as the system's, so that it is not taken for damage.
func (l lazyFile) need(offset, size int64) error {
	if err := l.fill(l.path, offset, size); err != nil {
		return &fs.PathError{Op: "fetch", Path: l.path, Err: err}
	}
	return nil
}
