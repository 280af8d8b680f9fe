package ooc

import (
	"errors"
	"io"
	"io/fs"
	"path/filepath"
	"slices"
	"strconv"

	"github.com/ooc/ooc/internal/fault"
	"github.com/ooc/ooc/internal/fingerprint"
	"github.com/ooc/ooc/internal/ingest"
	"github.com/ooc/ooc/internal/input"
	"github.com/ooc/ooc/storage"
)

// formatVersion changes with the layout of anything in a store.
const formatVersion = 1

// The names in a store. A generation holds graph/, runs/NAME/ and locks/NAME. Locks stand apart from
// runs and are never deleted, so two processes cannot lock different files for one name.
const (
	markerName       = "ooc.json"
	useLockName      = "ooc-use.lock"    // shared while the store is open, exclusive to swap generations
	ingestLockName   = "ooc-ingest.lock" // held to change the marker
	scratchName      = "ooc-scratch"
	generationPrefix = "generation-"
)

// A marker makes a directory a store. Replacing it is the commit of an ingest.
type marker struct {
	Format int `json:"format"`
	// Current is nil until the first ingest is done, and Pending is set during one.
	Current *generation `json:"current,omitempty"`
	Pending *generation `json:"pending,omitempty"`
}

// A generation is one graph with its runs.
type generation struct {
	Number int               `json:"number"`
	Print  fingerprint.Print `json:"print"`
	Input  input.Description `json:"input"`
	// Summary is set once the graph is sealed.
	Summary ingest.Summary `json:"summary"`
	// Scratch is where a pending generation has its temporary files, relative to the store.
	Scratch string `json:"scratch,omitempty"`
}

func (g *generation) name() string { return generationPrefix + strconv.Itoa(g.Number) }

// A home is the directory of a store.
type home struct {
	fs  storage.FS
	dir string
}

func (h home) path(names ...string) string { return filepath.Join(h.dir, filepath.Join(names...)) }

func (h home) graphDir(g *generation) string { return h.path(g.name(), "graph") }

func (h home) has(names ...string) bool {
	_, err := h.fs.Stat(h.path(names...))
	return err == nil
}

// isStore tells a store from a directory in which someone else keeps a file of the marker's name.
func (h home) isStore() bool {
	_, err := storage.ReadRecord[marker](h.fs, h.path(markerName))
	return err == nil || h.has(ingestLockName) && (h.has(markerName) || h.hasGeneration())
}

// hasGeneration implies that there was a marker, which is written before any generation and outlives them.
func (h home) hasGeneration() bool {
	names, _ := h.fs.List(h.dir)
	return slices.ContainsFunc(names, isGenerationName)
}

// isVacant reports whether a store can be made here without touching anything else.
func (h home) isVacant() (bool, error) {
	info, err := h.fs.Stat(h.dir)
	if errors.Is(err, fs.ErrNotExist) {
		return true, nil
	}
	if err != nil || !info.IsDir() {
		return false, err
	}
	names, err := h.fs.List(h.dir)
	own := []string{useLockName, ingestLockName, markerName + storage.PartialSuffix}
	return !slices.ContainsFunc(names, func(name string) bool { return !slices.Contains(own, name) }), err
}

// readMarker returns the zero marker if there has been none.
func (h home) readMarker() (marker, error) {
	m, err := storage.ReadRecord[marker](h.fs, h.path(markerName))
	if errors.Is(err, fs.ErrNotExist) {
		if h.hasGeneration() && !h.has(markerName) {
			return marker{}, fault.Damaged(h.path(markerName), errors.New("it is missing"))
		}
		return marker{}, nil
	}
	if m.Format > formatVersion {
		return marker{}, fault.Invalid("%s has store format %d, and this ooc reads format %d: use a later ooc", h.dir, m.Format, formatVersion)
	}
	return m, err
}

func (h home) writeMarker(m marker) error {
	m.Format = formatVersion
	return storage.WriteRecord(h.fs, h.path(markerName), m)
}

// lock takes a lock, and if another holds it says that what is in use.
func (h home) lock(path string, mode storage.LockMode, what string) (io.Closer, error) {
	lock, err := h.fs.Lock(path, mode)
	if errors.Is(err, storage.ErrLocked) {
		return nil, fault.InUse("%s is in use by another process", what)
	}
	return lock, err
}
