package search

import (
	"crypto/rand"
	"path/filepath"
	"strings"

	"github.com/ooc/ooc/internal/fault"
	"github.com/ooc/ooc/storage"
)

// A question's temporary directory has a lock, and the engine's run. The run is made only once the
// lock is held, so a run beside a free lock was left by a process that was killed.
const (
	dirPrefix = "ooc-question-"
	lockName  = "lock"
	runName   = "run"
)

// makeRunDir returns an empty directory for the engine, and a function that removes it.
func (s *Space) makeRunDir() (runDir string, remove func()) {
	s.removeAbandoned()
	dir := filepath.Join(s.TempDir, dirPrefix+rand.Text())
	fault.Throw(s.FS.MkdirAll(dir))
	lock, err := s.FS.Lock(filepath.Join(dir, lockName), storage.Exclusive)
	if err != nil {
		_ = s.FS.RemoveAll(dir)
		fault.Throw(err)
	}
	remove = func() { // the answer stands even if this fails
		_ = lock.Close()
		_ = s.FS.RemoveAll(dir)
	}
	runDir = filepath.Join(dir, runName)
	if err := s.FS.MkdirAll(runDir); err != nil {
		remove()
		fault.Throw(err)
	}
	return runDir, remove
}

// removeAbandoned removes what killed questions left. It passes over what it may not remove, such as
// another user's files.
func (s *Space) removeAbandoned() {
	names, _ := s.FS.List(s.TempDir)
	for _, name := range names {
		if !strings.HasPrefix(name, dirPrefix) {
			continue
		}
		dir := filepath.Join(s.TempDir, name)
		if _, err := s.FS.Stat(filepath.Join(dir, runName)); err != nil {
			continue
		}
		if locked, err := s.FS.IsLocked(filepath.Join(dir, lockName)); err == nil && !locked {
			_ = s.FS.RemoveAll(dir)
		}
	}
}
