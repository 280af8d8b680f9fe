package catalog

import (
	"cmp"
	"errors"
	"io"
	"slices"
	"time"

	"github.com/ooc/ooc/internal/fault"
	"github.com/ooc/ooc/storage"
)

// A store keeps its newest version, the one before that, and any that has a run or is open.
// A version is dropped while its lock is held, so that nobody opens it meanwhile.

type locks []io.Closer

func (l *locks) release() {
	for _, lock := range *l {
		_ = lock.Close() // it guarded only the commit
	}
	*l = nil
}

// Commit makes a sealed graph the next version. update is the digest of the update that made it,
// and empty for a compaction. dropOld drops every other version, with its runs.
func (e *Editor) Commit(version Version, update string, dropOld bool) (err error) {
	next, g := e.marker, *e.Generation()
	version.Number, version.Serial = g.Newest().Number+1, g.LastSerial+1
	version.Time = time.Now().UTC()
	g.LastSerial = version.Serial
	if update != "" {
		g.Updates = append(slices.Clone(g.Updates), appliedUpdate{version.Number, update})
	}
	var held locks
	defer held.release()
	if dropOld {
		if held, err = e.lockAll(); err != nil {
			return err
		}
		g.forgetErased(&version)
		g.Versions = []Version{version}
		next.Replaced = nil
	} else {
		g.Versions = append(slices.Clone(g.Versions), version)
		held = e.dropUnused(&g, func(Version) bool { return true })
	}
	next.Current = &g
	return e.commitAndRelease(next, &held)
}

// commitAndRelease lets the locks go before their files are deleted, which not every system allows.
func (e *Editor) commitAndRelease(next marker, held *locks) error {
	next.Format = Format
	if err := storage.WriteRecord(e.FS, e.join(markerName), next); err != nil {
		return err
	}
	e.marker = next
	held.release()
	return cmp.Or(e.removeChange(), e.removeStrays())
}

// dropUnused takes out of g the versions that nothing needs, and returns their locks.
func (e *Editor) dropUnused(g *Generation, mayDrop func(Version) bool) (held locks) {
	var kept []Version
	for i, version := range g.Versions {
		if i < len(g.Versions)-2 && mayDrop(version) && !e.hasRuns(g, version) {
			lock, err := e.lockVersion(g, version, storage.Exclusive)
			if err == nil {
				held = append(held, lock)
			}
			if err == nil && !e.hasRuns(g, version) { // one may have come and gone before the lock
				continue
			}
		}
		kept = append(kept, version)
	}
	g.Versions = kept
	return held
}

func (d Dir) hasRuns(g *Generation, version Version) bool {
	slots, err := d.slotsOf(g, version)
	return err != nil || slices.ContainsFunc(slots, Slot.HasRun)
}

func (e *Editor) lockAll() (held locks, err error) {
	for _, version := range e.Generation().Versions {
		lock, err := e.lockVersion(e.Generation(), version, storage.Exclusive)
		if err != nil {
			held.release()
			return nil, err
		}
		held = append(held, lock)
	}
	if err := e.checkReplaceable(); err != nil {
		held.release()
		return nil, err
	}
	return held, nil
}

// CheckIdle refuses if any version is open.
func (e *Editor) CheckIdle() error {
	held, err := e.lockAll()
	held.release()
	return err
}

// Rollback drops the newest version with its runs. Before the oldest version comes the last generation
// that a pipe replaced, if there is one.
func (e *Editor) Rollback() error {
	g := *e.Generation()
	undone := g.Newest()
	replaced := e.marker.Replaced
	if len(g.Versions) == 1 && len(replaced) == 0 {
		return fault.Invalid("%s is at version %d, and has kept no earlier one to return to", e.Path, undone.Number)
	}
	var lock io.Closer
	var err error
	if len(g.Versions) == 1 {
		lock, err = e.lock(e.join(useLockName), storage.Exclusive, e.Path)
	} else {
		lock, err = e.lockVersion(&g, undone, storage.Exclusive)
	}
	if err != nil {
		return err
	}
	held := locks{lock}
	defer held.release()
	if err := e.checkNoneOnCluster(&g, undone); err != nil {
		return err
	}
	if err := e.abandon(); err != nil {
		return err
	}
	if len(g.Versions) == 1 {
		last := len(replaced) - 1
		return e.commitAndRelease(marker{Current: replaced[last], Replaced: replaced[:last]}, &held)
	}
	g.Versions = g.Versions[:len(g.Versions)-1]
	g.Updates = slices.DeleteFunc(slices.Clone(g.Updates), func(u appliedUpdate) bool { return u.Version > g.Newest().Number })
	return e.commitAndRelease(marker{Current: &g, Replaced: replaced}, &held)
}

// DropUnused drops the versions that have lost their last run, of those that mayDrop allows.
// If another process is changing the store it does nothing, as the next update does the same.
func (d Dir) DropUnused(mayDrop func(Version) bool) error {
	m, err := d.readFinished()
	if err != nil || len(m.Current.Versions) <= 2 {
		return err
	}
	if busy, err := d.FS.IsLocked(d.join(WriteLockName)); busy || err != nil {
		return err
	}
	e, err := d.Edit()
	if errors.Is(err, fault.ErrInUse) {
		return nil
	}
	if err != nil {
		return err
	}
	defer e.Close()
	next, g := e.marker, *e.Generation()
	held := e.dropUnused(&g, mayDrop)
	defer held.release()
	if len(g.Versions) == len(next.Current.Versions) {
		return nil
	}
	next.Current = &g
	return e.commit(next)
}
