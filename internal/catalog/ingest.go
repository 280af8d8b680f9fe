package catalog

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"io"
	"time"

	"github.com/ooc/ooc/internal/fault"
	"github.com/ooc/ooc/internal/fingerprint"
	"github.com/ooc/ooc/internal/ingest"
	"github.com/ooc/ooc/internal/input"
	"github.com/ooc/ooc/shards"
	"github.com/ooc/ooc/storage"
)

// Work says with what a graph is built.
type Work struct {
	Memory  int64
	Threads int
	// TempDir, if set, holds the temporary files in place of the store.
	TempDir string
	// Progress may be nil.
	Progress func(ingest.Progress)
}

// Report passes progress on.
func (w Work) Report(progress ingest.Progress) {
	if w.Progress != nil {
		w.Progress(progress)
	}
}

// An Origin is what a new generation is built from.
type Origin struct {
	Print   fingerprint.Print
	Input   input.Description
	Options *input.Options
	// Piped says that the input may have been cut short with no sign of it.
	Piped bool
	// Started, if set, is called before Build.
	Started func()
	// Build seals a graph as ingest.Build does, and carries on if it was stopped.
	Build func(context.Context, ingest.Config) (ingest.Summary, error)
	// IsRevised, if set, is input.Input.IsRevised.
	IsRevised func(ctx context.Context, skipped int64) (bool, error)
	// Confirm, if set, fails if the input has changed since Print was taken, and else returns a newer one.
	Confirm func(context.Context) (fingerprint.Print, error)
}

// A Builder makes a store's next generation beside its current one, and then swaps them.
type Builder struct {
	writer
	work    Work
	replace bool
	// existed says that the directory is not the Builder's to remove.
	existed bool
}

// NewBuilder refuses a directory that cannot become a store, and changes nothing.
func (d Dir) NewBuilder(work Work, replace bool) (*Builder, error) {
	if d.Path == "" {
		return nil, fault.Invalid("the store's path is empty")
	}
	vacant, err := d.isVacant()
	if err != nil {
		return nil, err
	}
	if !vacant && !d.IsStore() {
		return nil, fault.Invalid("%s is neither a store nor an empty directory, so it is left as it is: the store's path comes first, then the input", d.Path)
	}
	b := &Builder{writer: writer{Dir: d}, work: work, replace: replace, existed: d.has()}
	return b, cmp.Or(d.checkTempDir(work.TempDir), b.reload())
}

func (b *Builder) reload() (err error) {
	b.marker, err = b.readMarker()
	b.rescuing = isDamage(err)
	if !b.rescuing {
		return err
	}
	if !b.replace {
		return fault.Errorf("%w; %s makes the store again", err, replaceOption)
	}
	rescue, _ := storage.ReadRecord[marker](b.FS, b.join(rescueName)) // without one, the ingest starts again
	b.marker.Pending = rescue.Pending
	return nil
}

// Build makes the store one of the origin's graph, unless it is so already.
func (b *Builder) Build(ctx context.Context, from Origin) (_ *Generation, unchanged bool, err error) {
	unchanged, err = b.holds(ctx, from)
	if unchanged {
		b.tidy(from)
	} else if err == nil {
		unchanged, err = b.rebuild(ctx, from)
	}
	return b.marker.Current, unchanged, err
}

// holds reports whether the store has this graph already, and refuses one that must not be replaced.
func (b *Builder) holds(ctx context.Context, from Origin) (bool, error) {
	current, reason := b.marker.Current, "was made from other input or with other options"
	switch {
	case current == nil:
		return false, nil
	case len(current.Updates) > 0:
		reason = "has been updated since its ingest"
	case current.Print.Equal(from.Print):
		revised, err := from.revises(ctx, current)
		if err != nil {
			return false, err
		}
		if !revised {
			return !b.replace || b.isWhole(ctx, current), ctx.Err()
		}
		reason = "was made by an earlier ooc, which read some rows of this input differently"
	case from.Print.IsStream():
		reason = "already has a graph, and a stream is never the same input"
	}
	if b.replace {
		return false, b.checkReplaceable()
	}
	return false, fault.Invalid("%s %s: %s swaps it and removes its runs, and %s adds to it", b.Path, reason, replaceOption, fault.Option("Update", "ooc update"))
}

// revises reports whether a generation of format 1 with the origin's print has another reading of it.
// Each row that is now read otherwise gave text ids then, or was one of only such rows and left out.
func (o Origin) revises(ctx context.Context, g *Generation) (bool, error) {
	summary := g.Newest().Summary
	if g.Options != nil || o.IsRevised == nil || !summary.TextIDs && summary.Edges > 0 {
		return false, nil
	}
	return o.IsRevised(ctx, summary.Skipped)
}

// isWhole lets a replacement mend a damaged graph, and spare a sound one its runs.
func (b *Builder) isWhole(ctx context.Context, g *Generation) bool {
	graph, err := shards.Open(b.FS, b.join(g.name(), g.Newest().Graph))
	if err != nil {
		return false
	}
	defer graph.Close()
	return graph.Verify(ctx, func(done, total int) {
		b.work.Report(ingest.Progress{Phase: "verifying the graph", Done: int64(done), Total: int64(total), Unit: "tables"})
	}) == nil
}

// tidy notes a newer stamp, and clears what a kill or an abandoned ingest left. It is fine if it cannot.
func (b *Builder) tidy(from Origin) {
	seen := b.marker
	// Keeping the options spares the next call the reading in revises, but is not worth a change of format.
	lacksOptions := seen.Format == Format && seen.Current.Options == nil && from.Options != nil
	if !lacksOptions && seen.Current.Print == from.Print && seen.Pending == nil && len(b.strays()) == 0 {
		return
	}
	lock, err := b.FS.Lock(b.join(WriteLockName), storage.Exclusive)
	if err != nil {
		return
	}
	defer lock.Close()
	if b.reload() != nil || b.marker.Current == nil || !b.marker.Current.Print.Equal(from.Print) {
		b.marker = seen
		return
	}
	b.marker.Current.Print = from.Print
	b.marker.Current.Options = from.Options
	if b.marker.Pending != nil {
		_ = b.abandon()
	} else {
		_ = b.commit(b.marker) // which spares an update that was stopped
	}
}

func (b *Builder) rebuild(ctx context.Context, from Origin) (unchanged bool, err error) {
	if err := b.FS.MkdirAll(b.Path); err != nil {
		return false, err
	}
	lock, err := b.lock(b.join(WriteLockName), storage.Exclusive, b.Path)
	if err != nil {
		return false, err
	}
	// Another process may have finished an ingest before the lock was taken.
	err = b.reload()
	if err == nil {
		unchanged, err = b.holds(ctx, from)
	}
	if err != nil || unchanged {
		return unchanged, cmp.Or(err, lock.Close())
	}
	err = b.build(ctx, from)
	if err != nil && !b.rescuing && b.marker.Current == nil && b.marker.Pending == nil {
		b.vacate(lock)
		return false, err
	}
	return false, cmp.Or(err, lock.Close())
}

func (b *Builder) build(ctx context.Context, from Origin) error {
	use, err := b.lock(b.join(useLockName), storage.Exclusive, b.Path)
	if err != nil {
		return err
	}
	if err := cmp.Or(use.Close(), b.begin(from)); err != nil {
		return err
	}
	if from.Started != nil {
		from.Started()
	}
	next := *b.marker.Pending
	next.Summary.Resumed = true
	if next.Summary.Vertices == 0 {
		next.Summary, err = from.Build(ctx, ingest.Config{
			FS: b.FS, Dir: b.join(next.name(), graphName), Scratch: b.scratchDir(next.Scratch),
			Memory: b.work.Memory, Threads: b.work.Threads, Progress: b.work.Progress,
		})
	}
	if err == nil {
		return b.finish(ctx, from, next)
	}
	if !b.has(next.name(), graphName) { // else Build has kept what it can carry on from
		_ = b.abandon() // the first error says more
	}
	return err
}

// finish makes a sealed generation the current one, if its input has not changed.
func (b *Builder) finish(ctx context.Context, from Origin, next Generation) error {
	// The signal that ends ctx may also have cut a pipe short, so no stream is committed after it.
	confirmed, err := next, ctx.Err()
	if err == nil && from.Confirm != nil {
		confirmed.Print, err = from.Confirm(ctx)
	}
	if err == nil {
		digest := confirmed.Print.Digest
		// A generation of format 1 may have the same print and another graph: see revises.
		if old := b.marker.Current; digest == "" || old != nil && old.Options == nil && from.Options != nil && old.Print.Equal(confirmed.Print) {
			digest = rand.Text()
		}
		confirmed.begin(digest, time.Now().UTC())
		err = b.swap(ctx, confirmed, from.Piped)
		if err == nil || !errors.Is(err, ctx.Err()) {
			return err
		}
	}
	if ctx.Err() != nil && !next.Print.IsStream() {
		sealed := b.marker
		sealed.Pending = &next
		_ = b.commit(sealed)
	} else {
		_ = b.abandon()
	}
	return err
}

// vacate leaves a store that never had a graph as it was found: absent or empty.
func (b *Builder) vacate(lock io.Closer) {
	if len(b.strays()) == 0 {
		_ = b.FS.RemoveAll(b.join(markerName))
	}
	_ = lock.Close()
	if vacant, _ := b.isVacant(); !vacant {
		return
	}
	if !b.existed {
		_ = b.FS.RemoveAll(b.Path)
	}
	_ = cmp.Or(b.FS.RemoveAll(b.join(useLockName)), b.FS.RemoveAll(b.join(WriteLockName)))
}
