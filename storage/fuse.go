package storage

import (
	"io"
	"os"
	"sync/atomic"

	"github.com/cockroachdb/pebble/v2/vfs"
)

// A fuse is the file system that Pebble sees. Pebble ends the process when a write to its MANIFEST
// fails, so the fuse never lets it see one: the first failure blows the fuse, and from then on every
// change is swallowed. To the disk that is a crash, which Pebble survives. DB reports the failure.
type fuse struct {
	vfs.FS
	blown atomic.Pointer[error]
}

func (f *fuse) err() error {
	if err := f.blown.Load(); err != nil {
		return *err
	}
	return nil
}

func (f *fuse) attempt(change func() error) error {
	if f.err() == nil {
		if err := change(); err != nil {
			f.blown.CompareAndSwap(nil, &err)
		}
	}
	return nil
}

// Lock does nothing: Pebble's lock would keep out a second reader, so callers hold their own.
func (f *fuse) Lock(string) (io.Closer, error) { return io.NopCloser(nil), nil }

func (f *fuse) Create(name string, category vfs.DiskWriteCategory) (vfs.File, error) {
	var file vfs.File
	_ = f.attempt(func() (err error) {
		file, err = f.FS.Create(name, category)
		return err
	})
	if file == nil {
		file = vfs.NewMemFile(nil)
	}
	return fusedFile{file, f}, nil
}

func (f *fuse) OpenDir(name string) (vfs.File, error) {
	file, err := f.FS.OpenDir(name)
	if err != nil {
		return nil, err
	}
	return fusedFile{file, f}, nil
}

// Link may fail: Pebble then copies, or returns the error.
func (f *fuse) Link(from, to string) error {
	if err := f.err(); err != nil {
		return err
	}
	return f.FS.Link(from, to)
}

func (f *fuse) Rename(from, to string) error {
	return f.attempt(func() error { return f.FS.Rename(from, to) })
}

func (f *fuse) Remove(name string) error {
	return f.attempt(func() error {
		if err := f.FS.Remove(name); !os.IsNotExist(err) {
			return err
		}
		return nil
	})
}

type fusedFile struct {
	vfs.File
	fuse *fuse
}

func (f fusedFile) Write(data []byte) (int, error) {
	return len(data), f.fuse.attempt(func() error {
		_, err := f.File.Write(data)
		return err
	})
}

func (f fusedFile) Sync() error                    { return f.fuse.attempt(f.File.Sync) }
func (f fusedFile) SyncData() error                { return f.fuse.attempt(f.File.SyncData) }
func (f fusedFile) SyncTo(int64) (bool, error)     { return false, nil }
func (f fusedFile) Preallocate(int64, int64) error { return nil }

func (f fusedFile) Close() error {
	err := f.File.Close()
	return f.fuse.attempt(func() error { return err })
}
