package catalog

import (
	"cmp"
	"context"
	"errors"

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
		next.Previous = b.marker.Current
	}
	// Others may open the store again while the old generation is being deleted.
	if err := cmp.Or(storage.WriteRecord(b.FS, b.join(markerName), next), use.Close()); err != nil {
		return err
	}
	b.marker, b.rescuing = next, false
	return b.removeStrays()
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
