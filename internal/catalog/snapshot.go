package catalog

import (
	"cmp"
	"errors"
	"io"
	"io/fs"
	"slices"
	"strconv"

	"github.com/ooc/ooc/internal/fault"
	"github.com/ooc/ooc/shards"
	"github.com/ooc/ooc/storage"
)

// A Snapshot is one version of a store, which no process deletes until it is closed.
type Snapshot struct {
	Dir
	Version
	// Generation is as it was when the Snapshot was taken.
	Generation *Generation

	locks []io.Closer
}

// Open takes a Snapshot of a version, or with 0 of the newest. It writes nothing.
func (d Dir) Open(number int) (*Snapshot, error) {
	if err := d.checkIsStore(); err != nil {
		return nil, err
	}
	use, err := d.lock(d.join(useLockName), storage.Shared, d.Path)
	if err != nil {
		return nil, err
	}
	for {
		s, err := d.hold(number)
		if err != nil {
			return nil, cmp.Or(err, use.Close())
		}
		if s != nil {
			s.locks = append(s.locks, use)
			return s, nil
		}
	}
}

// hold locks a version. It returns nil if the version was dropped before the lock was taken.
func (d Dir) hold(number int) (*Snapshot, error) {
	m, err := d.readFinished()
	if err != nil {
		return nil, err
	}
	version, err := d.findVersion(m.Current, number)
	if err != nil {
		return nil, err
	}
	lock, lockErr := d.lockVersion(m.Current, version, storage.Shared)
	m, err = d.readFinished()
	if err == nil && lockErr == nil && m.Current.keeps(version) {
		return &Snapshot{Dir: d, Version: version, Generation: m.Current, locks: []io.Closer{lock}}, nil
	}
	if lockErr == nil {
		_ = lock.Close()
	}
	if err == nil && m.Current.keeps(version) {
		err = lockErr
	}
	return nil, err
}

func (g *Generation) keeps(version Version) bool {
	return slices.ContainsFunc(g.Versions, func(v Version) bool { return v.Serial == version.Serial })
}

func (d Dir) findVersion(g *Generation, number int) (Version, error) {
	if number == 0 {
		return g.Newest(), nil
	}
	var kept []string
	for _, version := range g.Versions {
		if version.Number == number {
			return version, nil
		}
		kept = append(kept, strconv.Itoa(version.Number))
	}
	return Version{}, fault.Invalid("%s has no version %d; those kept: %s", d.Path, number, Listed(kept))
}

// lockVersion locks the record that seals a version's graph, as that exists in every format and
// on a read-only disk. If it is lost, nobody can be reading the graph.
func (d Dir) lockVersion(g *Generation, version Version, mode storage.LockMode) (io.Closer, error) {
	if !d.has(g.name(), version.Graph, shards.SealName) {
		return io.NopCloser(nil), nil
	}
	return d.lock(d.join(g.name(), version.Graph, shards.SealName), mode, "version "+strconv.Itoa(version.Number)+" of "+d.Path)
}

// Close lets the version go.
func (s *Snapshot) Close() (err error) {
	for _, lock := range s.locks {
		err = cmp.Or(err, lock.Close())
	}
	return err
}

// GraphDir returns the directory of the version's sealed graph.
func (s *Snapshot) GraphDir() string { return s.join(s.Generation.name(), s.Graph) }

// GraphDirs returns GraphDir, and then the other directories that hold the version's tables.
func (s *Snapshot) GraphDirs() []string {
	dirs := []string{s.GraphDir()}
	for _, name := range s.Shared {
		dirs = append(dirs, s.join(s.Generation.name(), name))
	}
	return dirs
}

// OpenGraph opens the version's graph.
func (s *Snapshot) OpenGraph() (*shards.Graph, error) {
	graph, err := shards.Open(s.FS, s.GraphDir())
	if errors.Is(err, fs.ErrNotExist) && !isDamage(err) {
		err = fault.Damaged(s.Path, err)
	}
	return graph, err
}

// Current returns the generation as it is now, with any versions made since the Snapshot was taken.
func (s *Snapshot) Current() (*Generation, error) {
	m, err := s.readFinished()
	return m.Current, err
}

// PrepareToWrite comes before a run is written. It marks a store of an earlier format as being of
// this one, so that an earlier release refuses what it would misread. It also clears away a killed
// ingest of a stream, which nothing can carry on.
func (s *Snapshot) PrepareToWrite() error {
	isReady := func(m marker) bool { return m.Format == Format && !m.hasPendingStream() }
	if m, err := s.readFinished(); err != nil || isReady(m) {
		return err
	}
	if busy, err := s.FS.IsLocked(s.join(WriteLockName)); busy || err != nil {
		return err // whoever holds it writes a marker
	}
	e, err := s.Edit()
	if errors.Is(err, fault.ErrInUse) {
		return nil
	}
	if err != nil {
		return err
	}
	defer e.Close()
	if e.marker.hasPendingStream() {
		return e.abandon()
	}
	return e.commit(e.marker)
}

// Sizes returns the bytes on disk of the whole store, and of the directories of one version's graph.
func (d Dir) Sizes(g *Generation, version Version) (whole, graph int64, err error) {
	whole, err = d.FS.Size(d.Path)
	for _, name := range append([]string{version.Graph}, version.Shared...) {
		size, sizeErr := d.FS.Size(d.join(g.name(), name))
		graph += size
		err = cmp.Or(err, sizeErr)
	}
	return whole, graph, err
}
