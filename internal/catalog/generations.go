package catalog

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"github.com/ooc/ooc/internal/ingest"
	"github.com/ooc/ooc/storage"
)

// begin keeps the pending generation if it is of this input, and else starts one.
func (b *Builder) begin(from Origin) error {
	scratch, err := b.chooseScratch(b.work.TempDir)
	if err != nil {
		return err
	}
	if pending := b.marker.Pending; pending != nil && pending.Print.Equal(from.Print) && pending.Scratch == scratch {
		return b.removeStrays()
	}
	// Whatever other input left must be gone for good before the marker vouches for these directories.
	if err := cmp.Or(b.abandon(), b.remove(b.scratchDir(scratch))); err != nil {
		return err
	}
	next := b.marker
	next.Pending = &Generation{Number: b.lastGeneration() + 1, Print: from.Print, Input: from.Input, Options: from.Options, Scratch: scratch}
	if next.Current != nil { // whose directory may be lost
		next.Pending.Number = max(next.Pending.Number, next.Current.Number+1)
	}
	return b.commit(next)
}

// swap commits a sealed generation. It waits for whoever has opened the store during the ingest.
func (b *Builder) swap(ctx context.Context, sealed Generation, keepCurrent bool) error {
	use, err := b.FS.Lock(b.join(useLockName), storage.Exclusive)
	for errors.Is(err, storage.ErrLocked) {
		b.work.Report(ingest.Progress{Phase: "waiting for other processes to close the store"})
		if ctx.Err() != nil {
			return ctx.Err()
		}
		use, err = b.FS.Lock(b.join(useLockName), storage.Exclusive)
	}
	if err != nil {
		return err
	}
	if err := b.checkReplaceable(); err != nil {
		return cmp.Or(err, use.Close())
	}
	next := marker{Format: Format, Current: &sealed}
	if keepCurrent {
		next.Replaced = b.keptAfterPipe()
	}
	// Others may open the store again while the old generation is being deleted.
	if err := cmp.Or(storage.WriteRecord(b.FS, b.join(markerName), next), use.Close()); err != nil {
		return err
	}
	b.marker, b.rescuing = next, false
	return b.removeStrays()
}

// mostReplaced bounds the generations that are kept for a rollback.
const mostReplaced = 3

// keptAfterPipe returns the generations to keep when a pipe replaces the current one. That one may
// have been cut short too, so it takes an earlier one's place only if it has as many rows, and has
// been used if the earlier one was. Past mostReplaced, the oldest and the latest stay.
func (b *Builder) keptAfterPipe() []*Generation {
	last := b.marker.Current
	if last == nil {
		return nil
	}
	kept := slices.DeleteFunc(slices.Clone(b.marker.Replaced), func(earlier *Generation) bool {
		return last.rows() >= earlier.rows() && (b.isUsed(last) || !b.isUsed(earlier))
	})
	if len(kept) == mostReplaced {
		kept = slices.Delete(kept, 1, 2)
	}
	return append(kept, last)
}

func (g *Generation) rows() int64 { return g.Newest().Summary.Edges + g.Newest().Summary.Repeats }

// isUsed reports whether a generation has a run or has had an update.
func (d Dir) isUsed(g *Generation) bool {
	return len(g.Updates) > 0 || slices.ContainsFunc(g.Versions, func(version Version) bool { return d.hasRuns(g, version) })
}

// RemoveIfDead deletes a store whose first ingest, of a stream, was killed. Nothing can carry that
// on. It reports whether the store is gone.
func (d Dir) RemoveIfDead() bool {
	isDead := func(m marker, err error) bool {
		return err == nil && m.Current == nil && m.hasPendingStream()
	}
	if !isDead(d.readMarker()) {
		return false
	}
	if busy, err := d.FS.IsLocked(d.join(WriteLockName)); busy || err != nil {
		return false
	}
	lock, err := d.FS.Lock(d.join(WriteLockName), storage.Exclusive)
	if err != nil {
		return false
	}
	b := Builder{writer: writer{Dir: d}}
	if b.reload() == nil && isDead(b.marker, nil) && b.abandon() == nil {
		b.vacate(lock)
	} else {
		_ = lock.Close()
	}
	return !d.has()
}
