// Package catalog is the protocol of a store's directory: its marker, generations, versions, runs
// and locks. docs/architecture.md lists the files.
//
// Replacing the marker commits every change to the graph. Whatever the marker does not name is
// left over from a crash or an earlier state, and the next writer deletes it.
//
// The package builds no graph and runs no program: callers pass functions for that. It may import
// what a store's records hold, and the packages below those, but not ooc.
package catalog

import (
	"cmp"
	"errors"
	"io"
	"io/fs"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/ooc/ooc/internal/fault"
	"github.com/ooc/ooc/storage"
)

// The names in a store.
const (
	markerName = "ooc.json"
	// rescueName takes the marker's place while a store whose marker is damaged is being replaced.
	rescueName = "ooc-rescue.json"
	// useLockName is shared while the store is open, and exclusive to swap generations.
	useLockName = "ooc-use.lock"
	// WriteLockName is held to change the marker. Every store has this file.
	WriteLockName = "ooc-ingest.lock"
	// ScratchName starts the name of every temporary file or directory.
	ScratchName      = "ooc-scratch"
	generationPrefix = "generation-"
)

// A Dir is the directory of a store.
type Dir struct {
	FS   storage.FS
	Path string
}

func (d Dir) join(names ...string) string { return filepath.Join(d.Path, filepath.Join(names...)) }

func (d Dir) has(names ...string) bool {
	_, err := d.FS.Stat(d.join(names...))
	return err == nil
}

// IsStore tells a store, finished or not, from a directory in which someone else keeps a file of
// the marker's name.
func (d Dir) IsStore() bool {
	_, err := storage.ReadRecord[marker](d.FS, d.join(markerName))
	return err == nil || d.has(WriteLockName) && (d.has(markerName) || d.lastGeneration() > 0)
}

func (d Dir) checkIsStore() error {
	_, err := d.FS.Stat(d.Path)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return fault.Invalid("%s: there is no such store", d.Path)
	case err == nil && !d.IsStore():
		return fault.Invalid("%s is not a store: %s makes one", d.Path, fault.Option("Ingest", "ooc ingest"))
	}
	return err
}

// lastGeneration returns the greatest number that a generation's directory has, or 0. If there is
// one then there was a marker, which is written before any generation and outlives them.
func (d Dir) lastGeneration() int {
	names, _ := d.FS.List(d.Path)
	last := 0
	for _, name := range names {
		last = max(last, generationNumber(name))
	}
	return last
}

// generationNumber returns 0 for a name that is not a generation's.
func generationNumber(name string) int {
	digits, found := strings.CutPrefix(name, generationPrefix)
	number, err := strconv.ParseUint(digits, 10, 31)
	if !found || err != nil {
		return 0
	}
	return int(number)
}

// isVacant reports whether a store can be made here without touching anything else.
func (d Dir) isVacant() (bool, error) {
	info, err := d.FS.Stat(d.Path)
	if errors.Is(err, fs.ErrNotExist) {
		return true, nil
	}
	if err != nil || !info.IsDir() {
		return false, err
	}
	names, err := d.FS.List(d.Path)
	own := []string{useLockName, WriteLockName, markerName + storage.PartialSuffix}
	return !slices.ContainsFunc(names, func(name string) bool { return !slices.Contains(own, name) }), err
}

// lock takes a lock. If another process holds it, the error says that what is in use.
func (d Dir) lock(path string, mode storage.LockMode, what string) (io.Closer, error) {
	lock, err := d.FS.Lock(path, mode)
	if errors.Is(err, storage.ErrLocked) {
		return nil, fault.InUse("%s is in use by another process", what)
	}
	return lock, err
}

// remove deletes a file or a tree, durably.
func (d Dir) remove(path string) error {
	_, err := d.FS.Stat(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	return cmp.Or(d.FS.RemoveAll(path), d.FS.SyncDir(filepath.Dir(path)))
}

func isDamage(err error) bool { return errors.Is(err, fault.ErrDamaged) }

// Listed joins the first few items for a message.
func Listed(items []string) string {
	const most = 10
	if len(items) == 0 {
		return "none"
	}
	if len(items) > most {
		return strings.Join(items[:most], ", ") + " and " + strconv.Itoa(len(items)-most) + " more"
	}
	return strings.Join(items, ", ")
}
