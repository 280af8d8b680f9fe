// Package scratch keeps the temporary files of an ingest. Each is written once, from start to end,
// and every byte read back is checked. Errors are thrown: see fault.Catch.
// It may import storage and the leaf packages.
package scratch

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"math/rand/v2"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/ooc/ooc/internal/budget"
	"github.com/ooc/ooc/internal/fault"
	"github.com/ooc/ooc/internal/raw"
	"github.com/ooc/ooc/storage"
)

// A File names a scratch file; zero names none. Names are random and seed the checksums, so what
// an earlier attempt left behind cannot pass for a later file.
type File uint64

const suffix = ".scratch"

// A Dir is a directory of scratch files.
type Dir struct {
	FS   storage.FS
	Path string
}

// PathOf returns where a file lies.
func (d Dir) PathOf(file File) string {
	return filepath.Join(d.Path, fmt.Sprintf("%016x%s", uint64(file), suffix))
}

// List returns the files in the directory.
func (d Dir) List() (files []File, err error) {
	names, err := d.FS.List(d.Path)
	for _, name := range names {
		digits, ours := strings.CutSuffix(name, suffix)
		if file, err := strconv.ParseUint(digits, 16, 64); ours && err == nil {
			files = append(files, File(file))
		}
	}
	return files, err
}

// Remove deletes a file, if it exists.
func (d Dir) Remove(file File) error { return d.FS.RemoveAll(d.PathOf(file)) }

// Sync makes a file's contents durable.
func (d Dir) Sync(file File) error {
	handle, err := d.FS.OpenReadWrite(d.PathOf(file))
	if err != nil {
		return err
	}
	return cmp.Or(handle.Sync(), handle.Close())
}

// A Scope holds the open files and the memory of one task, so that one deferred Clear gives them
// back however the task ends. It is for one goroutine.
type Scope struct {
	Dir     Dir
	handles []*storage.File // a closed one is set to nil
	blocks  []*budget.Block
}

// Clear closes the scope's files and frees its memory. The scope can be used again.
func (d *Scope) Clear() {
	for _, handle := range d.handles {
		if *handle != nil {
			_ = (*handle).Close() // it was only read, or is abandoned
		}
	}
	for _, block := range d.blocks {
		block.Free()
	}
	d.handles, d.blocks = nil, nil
}

// Make returns zeroed values, outside the Go heap, that last until the scope is cleared.
func Make[T any](d *Scope, count int) []T {
	block, err := budget.Alloc(count * raw.Size[T]())
	fault.Throw(err)
	d.blocks = append(d.blocks, block)
	return raw.View[T](block.Bytes, count)
}

// NewFile returns an unused name.
func NewFile() File { return File(rand.Uint64() | 1) }

// Device opens or makes a file for a caller that checks its own bytes.
func (d *Scope) Device(file File) storage.File {
	return *d.hold(d.Dir.FS.OpenReadWrite(d.Dir.PathOf(file)))
}

// hold takes the result of opening a file. A missing file or directory is damage.
func (d *Scope) hold(handle storage.File, err error) *storage.File {
	if errors.Is(err, fs.ErrNotExist) {
		err = fault.Damaged(d.Dir.Path, err)
	}
	fault.Throw(err)
	d.handles = append(d.handles, &handle)
	return &handle
}
