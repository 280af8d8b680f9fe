// Package storage is ooc's seam to the disk, and the only importer of Pebble.
//
// Data is written once, as numbered values in Pebble sstables, which are later dropped whole.
// Every other file of a store also goes through FS, so that tests can cut the power or fail any
// single operation. Of ooc's packages it imports only fault.
package storage

import (
	"cmp"
	"errors"
	"io"
	"io/fs"
	"path/filepath"
	"slices"

	"github.com/cockroachdb/pebble/v2/vfs"
)

// FS is a file system. The zero value is the machine's own.
type FS struct{ simulated vfs.FS }

// File is an open file.
type File = vfs.File

// Simulated returns an FS over one of Pebble's test file systems.
func Simulated(base vfs.FS) FS { return FS{base} }

func (f FS) base() vfs.FS {
	if f.simulated != nil {
		return f.simulated
	}
	return vfs.Default
}

// Create makes an empty file for reading and writing, in place of any that is there.
func (f FS) Create(path string) (File, error) {
	return f.base().Create(path, vfs.WriteCategoryUnspecified)
}

// Open opens a file for reading.
func (f FS) Open(path string) (File, error) {
	var file File
	err := whenClosedElsewhere(func() (err error) {
		file, err = f.base().Open(path)
		return err
	})
	return file, err
}

// OpenReadWrite opens a file with its contents, or makes it.
func (f FS) OpenReadWrite(path string) (File, error) {
	return f.base().OpenReadWrite(path, vfs.WriteCategoryUnspecified)
}

// Stat describes a file or directory.
func (f FS) Stat(path string) (fs.FileInfo, error) { return f.base().Stat(path) }

// List returns the names in a directory, in order.
func (f FS) List(dir string) ([]string, error) {
	names, err := f.base().List(dir)
	slices.Sort(names)
	return names, err
}

// RemoveAll removes a file or a tree, if it exists.
func (f FS) RemoveAll(path string) error { return f.base().RemoveAll(path) }

// Rename moves a file or directory, durably.
func (f FS) Rename(from, to string) error {
	if err := whenClosedElsewhere(func() error { return f.base().Rename(from, to) }); err != nil {
		return err
	}
	return f.SyncDir(filepath.Dir(to))
}

// MkdirAll makes a directory and its parents, durably.
func (f FS) MkdirAll(dir string) error {
	parent := filepath.Dir(dir)
	if _, err := f.Stat(dir); !errors.Is(err, fs.ErrNotExist) || parent == dir {
		return err
	}
	if err := f.MkdirAll(parent); err != nil {
		return err
	}
	if err := f.base().MkdirAll(dir, 0o755); err != nil {
		return err
	}
	return f.SyncDir(parent)
}

// SyncDir makes the names in a directory durable.
func (f FS) SyncDir(dir string) error {
	file, err := f.base().OpenDir(dir)
	if err != nil {
		return err
	}
	return cmp.Or(file.Sync(), file.Close())
}

// ReadFile returns the contents of a small file.
func (f FS) ReadFile(path string) ([]byte, error) {
	file, err := f.Open(path)
	if err != nil {
		return nil, err
	}
	data, err := io.ReadAll(file)
	return data, cmp.Or(err, file.Close())
}

// PartialSuffix marks a file that WriteFile had not finished.
const PartialSuffix = ".partial"

// WriteFile replaces a small file, atomically and durably.
func (f FS) WriteFile(path string, data []byte) error {
	partial := path + PartialSuffix
	file, err := f.Create(partial)
	if err != nil {
		return err
	}
	_, err = file.Write(slices.Clone(data)) // a vfs.File may scribble on what it is given
	if err = cmp.Or(err, file.Sync(), file.Close()); err != nil {
		_ = f.RemoveAll(partial)
		return err
	}
	return f.Rename(partial, path)
}

// Size returns the bytes in a file or tree. Files that vanish meanwhile count as empty.
func (f FS) Size(path string) (int64, error) {
	info, err := f.Stat(path)
	if err == nil && !info.IsDir() {
		return info.Size(), nil
	}
	var names []string
	if err == nil {
		names, err = f.List(path)
	}
	if errors.Is(err, fs.ErrNotExist) {
		return 0, nil
	}
	var total int64
	for _, name := range names {
		size, sizeErr := f.Size(filepath.Join(path, name))
		total += size
		err = cmp.Or(err, sizeErr)
	}
	return total, err
}

// Free returns the bytes left on the disk that holds path.
func (f FS) Free(path string) (int64, error) {
	usage, err := f.base().GetDiskUsage(path)
	return int64(usage.AvailBytes), err
}
