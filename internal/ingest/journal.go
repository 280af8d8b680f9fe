package ingest

import (
	"errors"
	"io/fs"
	"path/filepath"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/ooc/ooc/internal/fault"
	"github.com/ooc/ooc/internal/ingest/scratch"
	"github.com/ooc/ooc/storage"
)

// The two records of a journal.
const (
	recentName = "recent.json"
	syncedName = "synced.json"
)

// A journal saves the state in two ways. The recent record costs next to nothing and outlives the
// process, but after a loss of power its files may fail their checksums. The synced record is older,
// and its files are on the disk. Most scratch is deleted before it is ever written there.
type journal struct {
	dir      scratch.Dir
	disabled bool

	// resumedFrom is the name of the record that was loaded, if one was.
	resumedFrom string
	// recent and synced are the files that each record needs.
	recent, synced fileSet
	// counted is when state.Worked was brought up to date. savedAt and syncedAt are values of it.
	counted           time.Time
	savedAt, syncedAt time.Duration
}

func (j *journal) path(name string) string { return filepath.Join(j.dir.Path, name) }

// load returns the newest saved state, or nil.
func (j *journal) load(parts int) (newest *state) {
	j.counted = time.Now()
	if j.disabled {
		return nil
	}
	if saved := j.readRecord(syncedName, parts); saved != nil {
		newest = saved
		j.resumedFrom = syncedName
		j.synced = saved.files()
		j.savedAt, j.syncedAt = saved.Worked, saved.Worked
	}
	if saved := j.readRecord(recentName, parts); saved != nil {
		newest = saved
		j.resumedFrom = recentName
		j.recent = saved.files()
		j.savedAt = saved.Worked
	}
	return newest
}

func (j *journal) readRecord(name string, parts int) *state {
	saved, err := storage.ReadRecord[state](j.dir.FS, j.path(name))
	if !errors.Is(err, fs.ErrNotExist) && !errors.Is(err, fault.ErrDamaged) {
		fault.Throw(err)
	}
	if err != nil || saved.Version != stateVersion || len(saved.Parts) != parts {
		return nil
	}
	return &saved
}

// forget goes back to knowing of no record.
func (j *journal) forget() { *j = journal{dir: j.dir, disabled: j.disabled, counted: j.counted} }

// distrust deletes the record that led to damage, with any saved since, so that the next attempt
// starts from an older one or afresh.
func (j *journal) distrust() error {
	err := j.dir.FS.RemoveAll(j.path(recentName))
	if err == nil && j.resumedFrom == syncedName {
		err = j.dir.FS.RemoveAll(j.path(syncedName))
	}
	return err
}

// checkRecent reads the streams that only the recent record needs.
func (j *journal) checkRecent() {
	for file := range j.recent {
		if !j.synced[file] {
			j.dir.Scan(file, func([]byte) {})
		}
	}
}

// count adds the time since the last call to the work done.
func (j *journal) count(s *state) {
	now := time.Now()
	s.Worked += now.Sub(j.counted)
	j.counted = now
}

// save writes the recent record.
func (j *journal) save(s *state) {
	if !j.disabled {
		fault.Throw(storage.WriteRecord(j.dir.FS, j.path(recentName), s))
		j.recent = s.files()
		j.savedAt = s.Worked
	}
}

// sync writes the synced record, in place of both.
func (j *journal) sync(s *state) {
	if j.disabled {
		return
	}
	files, growing := s.files(), s.spillFiles()
	for file := range files {
		if slices.Contains(growing, file) || !j.synced[file] {
			fault.Throw(j.dir.Sync(file))
		}
	}
	j.count(s)
	fault.Throw(j.dir.FS.RemoveAll(j.path(recentName)))
	fault.Throw(j.dir.FS.SyncDir(j.dir.Path))
	fault.Throw(storage.WriteRecord(j.dir.FS, j.path(syncedName), s))
	j.recent, j.synced = nil, files
	j.savedAt, j.syncedAt = s.Worked, s.Worked
}

// tidy deletes the files that neither the state nor a record needs.
func (j *journal) tidy(s *state) {
	files, err := j.dir.List()
	fault.Throw(err)
	live := s.files()
	var removals errgroup.Group
	removals.SetLimit(mostRemovals)
	for _, file := range files {
		if !live[file] && !j.recent[file] && !j.synced[file] {
			removals.Go(func() error { return j.dir.Remove(file) })
		}
	}
	fault.Throw(removals.Wait())
}

// mostRemovals is how many files are removed at once. The workers wait while the system frees them.
const mostRemovals = 4

// wastes reports whether a record keeps much on the disk that the state is done with.
func (j *journal) wastes(record fileSet, s *state, least int64) bool {
	live := s.files()
	var spent, needed int64
	for file := range record {
		if !live[file] {
			spent += j.size(file)
		}
	}
	if spent < least {
		return false
	}
	for file := range live {
		needed += j.size(file)
	}
	return spent > needed/10
}

func (j *journal) size(file scratch.File) int64 {
	size, _ := j.dir.FS.Size(j.dir.PathOf(file)) // whoever reads the file gets the error
	return size
}
