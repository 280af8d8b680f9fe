package update

import (
	"errors"
	"io/fs"
	"path/filepath"
	"time"

	"github.com/ooc/ooc/internal/extsort"
	"github.com/ooc/ooc/internal/fault"
	"github.com/ooc/ooc/internal/ingest"
	"github.com/ooc/ooc/internal/ingest/scratch"
	"github.com/ooc/ooc/shards"
	"github.com/ooc/ooc/storage"
)

// stateVersion changes with the layout of the state or of any scratch file.
const stateVersion = 1

// state is all that has been done.
type state struct {
	Version int
	// Staged describes each source that has been read.
	Staged [sources]*ingest.Summary
	Digest string
	// Respelled names the directories that hold a copy of a graph with its ids sorted as text.
	Respelled []string

	// Placed is set once the vertices are settled.
	Placed *placement
	// Spill has a bucket for each half: those of side In, then those of side Out.
	SpillFile scratch.File
	Spill     extsort.State
	Dealt     dealt
	// Halves are lists of writtenHalf, and Tables all that the new graph has of its own so far.
	Halves []scratch.File
	Tables []storage.Table

	Counts
	// FoundEdges counts those to remove that were there.
	FoundEdges int64
	// Repeats is how many more rows give an edge again. Drift counts the list entries that came or went.
	Repeats, Drift int64
	// Unlisted and UnlistedRows are those of ingest.LeftOut.
	Unlisted, UnlistedRows int64
	// Compact says that the sealed graph is to be laid out afresh.
	Compact bool
	Sealed  *sealed
}

// A placement is where the vertices of the new graph are.
type placement struct {
	Info   shards.Info
	Starts []uint32
	// Maps has, for the staged graphs of edges, the new position of each of their positions.
	Maps [sources]scratch.File
	// Columns holds a vertexColumns.
	Columns scratch.File
}

// dealt says how far a staged graph has been dealt: for all neighbours below From, and for those
// from there up to To as far as the masters of the shards below Shard.
type dealt struct {
	Source   int
	From, To uint32
	Shard    int
}

type sealed struct {
	Info   shards.Info
	Shared []string
}

// A journal saves the state, with all its files synced. An update of a stream has none.
type journal struct {
	disabled, resumed bool
	savedAt           time.Time
	synced            map[scratch.File]bool
}

func (u *updater) statePath() string { return filepath.Join(u.scratch.Path, "state.json") }

// begin takes up the saved state, or else starts a new one.
func (u *updater) begin() {
	u.journal = journal{disabled: u.change.Once, savedAt: time.Now(), synced: map[scratch.File]bool{}}
	saved, err := storage.ReadRecord[state](u.FS, u.statePath())
	if !errors.Is(err, fs.ErrNotExist) && !errors.Is(err, fault.ErrDamaged) {
		fault.Throw(err)
	}
	u.state = &saved
	u.journal.resumed = err == nil && saved.Version == stateVersion && !u.journal.disabled
	if !u.journal.resumed {
		u.state = &state{Version: stateVersion}
		fault.Throw(u.FS.RemoveAll(u.scratch.Path))
	}
	fault.Throw(u.FS.MkdirAll(u.scratch.Path))
	named := u.state.files()
	for _, file := range must(u.scratch.List()) {
		if !named[file] {
			fault.Throw(u.scratch.Remove(file))
		}
	}
}

func (s *state) files() map[scratch.File]bool {
	files := map[scratch.File]bool{s.SpillFile: true}
	if s.Placed != nil {
		files[s.Placed.Columns] = true
		for _, file := range s.Placed.Maps {
			files[file] = true
		}
	}
	for _, file := range s.Halves {
		files[file] = true
	}
	delete(files, 0)
	return files
}

// settle ends a unit of work. It saves the state if that is due, and stops if the context has ended.
func (u *updater) settle() {
	stopped := u.ctx.Err()
	if u.isDue(u.saveEvery) {
		u.save()
	}
	fault.Throw(stopped)
}

// stopIfCancelled saves the state, which must be at rest, and stops, if the context has ended.
func (u *updater) stopIfCancelled() {
	if u.ctx.Err() != nil {
		u.settle()
	}
}

// isDue reports whether the context has ended, or so long has passed since the state was saved.
func (u *updater) isDue(after time.Duration) bool {
	return u.ctx.Err() != nil || time.Since(u.journal.savedAt) >= after
}

func (u *updater) save() {
	defer func() { u.journal.savedAt = time.Now() }()
	if u.journal.disabled {
		return
	}
	for file := range u.state.files() {
		if !u.journal.synced[file] {
			fault.Throw(u.scratch.Sync(file))
			u.journal.synced[file] = true
		}
	}
	fault.Throw(u.FS.SyncDir(u.scratch.Path))
	fault.Throw(storage.WriteRecord(u.FS, u.statePath(), u.state))
}

func (u *updater) checkCancelled() { fault.Throw(u.ctx.Err()) }

func (u *updater) beginPhase(progress ingest.Progress) {
	u.progress = progress
	u.advance(0)
}

func (u *updater) advance(done int64) {
	if u.Progress != nil {
		u.mu.Lock()
		defer u.mu.Unlock()
		u.progress.Done = min(u.progress.Done+done, u.progress.Total)
		u.Progress(u.progress)
	}
}

// tickVertices is how many vertices are worked on between two looks at the context.
const tickVertices = 1 << 16

// tick is called with the index of each vertex that a long loop comes to.
func (u *updater) tick(index uint32) {
	if index%tickVertices == tickVertices-1 {
		u.checkCancelled()
		u.advance(tickVertices)
	}
}
