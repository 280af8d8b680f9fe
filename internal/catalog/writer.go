package catalog

import (
	"cmp"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/zeebo/xxh3"

	"github.com/ooc/ooc/internal/fault"
	"github.com/ooc/ooc/storage"
)

// A writer changes a store's marker and deletes what that no longer names. Its user holds the write lock.
type writer struct {
	Dir
	marker marker
	// rescuing says that the store's own marker is damaged. Until a new graph is committed, that
	// file and the generations that it may have named stay as they are.
	rescuing bool
}

// commit replaces the marker, and then deletes what it does not name.
func (w *writer) commit(next marker) error {
	name := markerName
	if w.rescuing {
		name = rescueName
	}
	next.Format = Format
	if err := storage.WriteRecord(w.FS, w.join(name), next); err != nil {
		return err
	}
	w.marker = next
	return w.removeStrays()
}

func (w *writer) removeStrays() error {
	for _, path := range w.strays() {
		if err := w.remove(path); err != nil {
			return err
		}
	}
	return nil
}

// strays lists the paths in the store that ooc made and the marker does not name.
func (w *writer) strays() (paths []string) {
	if w.rescuing {
		return nil
	}
	var needed []string
	change := w.pendingChange()
	if change != nil {
		needed = append(needed, change.Scratch)
	}
	for _, g := range append([]*Generation{w.marker.Current, w.marker.Pending}, w.marker.Replaced...) {
		if g != nil {
			needed = append(needed, g.name(), g.Scratch)
		}
	}
	names, _ := w.FS.List(w.Path)
	for _, name := range names {
		if (name == ScratchName || name == rescueName || generationNumber(name) > 0) && !slices.Contains(needed, name) {
			paths = append(paths, w.join(name))
		}
	}
	if g := w.marker.Current; g != nil {
		names, _ = w.FS.List(w.join(g.name()))
		for _, name := range names {
			if !g.needs(name) && !change.needs(name) {
				paths = append(paths, w.join(g.name(), name))
			}
		}
	}
	return paths
}

// needs reports whether an entry of the generation's directory is to stay. A file that is named
// as a directory is, with an extension, goes with that directory.
func (g *Generation) needs(entry string) bool {
	name, _, _ := strings.Cut(entry, ".")
	kind, _, _ := strings.Cut(name, "-")
	if kind != graphName && kind != runsName && kind != locksName {
		return true
	}
	return slices.ContainsFunc(g.Versions, func(v Version) bool {
		return name == v.Graph || slices.Contains(v.Shared, name) || kind != graphName && name == withSerial(kind, v.Serial)
	})
}

// abandon drops the ingest, update or compaction that was stopped, if there is one.
func (w *writer) abandon() error {
	if err := w.removeChange(); err != nil {
		return err
	}
	next, pending := w.marker, w.marker.Pending
	if pending == nil {
		return w.removeStrays()
	}
	if err := w.remove(w.scratchDir(pending.Scratch)); err != nil {
		return err
	}
	next.Pending = nil
	if w.rescuing {
		w.marker = next
		return cmp.Or(w.remove(w.join(pending.name())), w.remove(w.join(rescueName)))
	}
	return w.commit(next)
}

// checkTempDir refuses a place for temporary files that is not a directory.
func (d Dir) checkTempDir(tempDir string) error {
	if tempDir == "" {
		return nil
	}
	if info, err := d.FS.Stat(tempDir); err != nil || !info.IsDir() {
		return fault.Invalid("%s %s is not a directory", fault.Option("TempDir", "--temp-dir"), tempDir)
	}
	return nil
}

// chooseScratch returns a Generation.Scratch: within tempDir, or within the store if that is empty.
func (d Dir) chooseScratch(tempDir string) (string, error) {
	if tempDir == "" {
		return ScratchName, nil
	}
	store, err := filepath.Abs(d.Path)
	temp, tempErr := filepath.Abs(tempDir)
	scratch := filepath.Join(temp, fmt.Sprintf("%s-%016x", ScratchName, xxh3.HashString(store)))
	if relative, err := filepath.Rel(store, scratch); err == nil {
		scratch = relative // there is none from one Windows drive to another
	}
	return scratch, cmp.Or(err, tempErr)
}

// scratchDir returns the path of a Generation.Scratch. It is always named as ooc names its own,
// whatever the marker says, since it will be deleted.
func (d Dir) scratchDir(scratch string) string {
	switch {
	case !strings.HasPrefix(filepath.Base(scratch), ScratchName+"-"):
		return d.join(ScratchName)
	case filepath.IsAbs(scratch):
		return scratch
	}
	store, _ := filepath.Abs(d.Path)
	return filepath.Join(store, scratch)
}
