package ooc

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"strings"

	"github.com/zeebo/xxh3"

	"github.com/ooc/ooc/storage"
)

// begin keeps the pending generation if it is of this input, and else starts one.
func (b *builder) begin(from origin) error {
	next := generation{Number: 1, Print: from.print, Input: from.description}
	if b.marker.Current != nil {
		next.Number = b.marker.Current.Number + 1
	}
	var err error
	if next.Scratch, err = b.chooseScratch(); err != nil {
		return err
	}
	if pending := b.marker.Pending; pending != nil && pending.Print.Equal(next.Print) && pending.Scratch == next.Scratch {
		return b.sweep()
	}
	// Whatever other input left must be gone for good before the marker vouches for these directories.
	if err := b.setPending(nil); err != nil {
		return err
	}
	scratch := b.scratchDir(&next)
	if err := cmp.Or(b.fs.RemoveAll(scratch), b.fs.SyncDir(filepath.Dir(scratch))); err != nil {
		return err
	}
	return b.setPending(&next)
}

func (b *builder) chooseScratch() (string, error) {
	if b.options.TempDir == "" {
		return scratchName, nil
	}
	store, err := filepath.Abs(b.dir)
	temp, tempErr := filepath.Abs(b.options.TempDir)
	scratch := filepath.Join(temp, fmt.Sprintf("%s-%016x", scratchName, xxh3.HashString(store)))
	if relative, err := filepath.Rel(store, scratch); err == nil {
		scratch = relative // there is none from one Windows drive to another
	}
	return scratch, cmp.Or(err, tempErr)
}

// scratchDir never returns a directory that is not named as ooc names its own.
func (b *builder) scratchDir(g *generation) string {
	switch name := filepath.Base(g.Scratch); {
	case !strings.HasPrefix(name, scratchName+"-"):
		return b.path(scratchName)
	case filepath.IsAbs(g.Scratch):
		return g.Scratch
	}
	store, _ := filepath.Abs(b.dir)
	return filepath.Join(store, g.Scratch)
}

// setPending records a pending generation, or with nil removes the one that there is.
func (b *builder) setPending(next *generation) error {
	if old := b.marker.Pending; old != nil {
		if err := b.fs.RemoveAll(b.scratchDir(old)); err != nil {
			return err
		}
	}
	if next != nil || b.marker.Pending != nil {
		if err := b.writeMarker(marker{Current: b.marker.Current, Pending: next}); err != nil {
			return err
		}
	}
	b.marker.Pending = next
	return b.sweep()
}

// swap commits a sealed generation. It waits for whoever has opened the store during the ingest.
func (b *builder) swap(ctx context.Context, next generation) error {
	use, err := b.fs.Lock(b.path(useLockName), storage.Exclusive)
	for errors.Is(err, storage.ErrLocked) {
		b.options.report(Progress{Phase: "waiting for other processes to close the store"})
		if err = ctx.Err(); err == nil {
			use, err = b.fs.Lock(b.path(useLockName), storage.Exclusive)
		}
	}
	if err != nil {
		return err
	}
	next.Scratch = ""
	if err := cmp.Or(b.writeMarker(marker{Current: &next}), use.Close()); err != nil {
		return err
	}
	b.marker = marker{Current: &next}
	return b.sweep()
}

// strays lists the generations and the scratch that the marker does not name.
func (b *builder) strays() (strays []string) {
	names, _ := b.fs.List(b.dir)
	current, pending := b.marker.Current, b.marker.Pending
	for _, name := range names {
		needed := current != nil && name == current.name() || pending != nil && (name == pending.name() || name == pending.Scratch)
		if !needed && (name == scratchName || isGenerationName(name)) {
			strays = append(strays, name)
		}
	}
	return strays
}

func isGenerationName(name string) bool {
	number, found := strings.CutPrefix(name, generationPrefix)
	return found && number != "" && strings.Trim(number, "0123456789") == ""
}

func (b *builder) sweep() error {
	for _, name := range b.strays() {
		if err := cmp.Or(b.fs.RemoveAll(b.path(name)), b.fs.SyncDir(b.dir)); err != nil {
			return err
		}
	}
	return nil
}

// vacate leaves a store that never had a graph as it was found: absent or empty.
func (b *builder) vacate(lock io.Closer) {
	if len(b.strays()) == 0 {
		_ = b.fs.RemoveAll(b.path(markerName))
	}
	_ = lock.Close()
	if vacant, _ := b.isVacant(); !vacant {
		return
	}
	if !b.existed {
		_ = b.fs.RemoveAll(b.dir)
	}
	_ = cmp.Or(b.fs.RemoveAll(b.path(useLockName)), b.fs.RemoveAll(b.path(ingestLockName)))
}
