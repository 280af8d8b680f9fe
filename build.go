package ooc

import (
	"context"
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"strings"

	"github.com/zeebo/xxh3"

	"github.com/ooc/ooc/ingest"
	"github.com/ooc/ooc/internal/fault"
	"github.com/ooc/ooc/internal/fingerprint"
	"github.com/ooc/ooc/shards"
	"github.com/ooc/ooc/storage"
)

// A builder makes a store's next generation beside its current one, and then swaps them.
type builder struct {
	home
	options IngestOptions
	// existed says that the directory is not the builder's to remove.
	existed bool
	marker  marker
}

// newBuilder refuses a directory that cannot become a store, and changes nothing.
func newBuilder(dir string, options IngestOptions) (_ *builder, err error) {
	if options.Limits, err = options.settled(); err != nil {
		return nil, err
	}
	if dir == "" {
		return nil, fault.Invalid("the store's path is empty")
	}
	b := &builder{home: home{options.fs, dir}, options: options}
	b.existed = b.has()
	if vacant, err := b.isVacant(); err != nil {
		return nil, err
	} else if !vacant && !b.isStore() {
		return nil, fault.Invalid("%s is neither a store nor an empty directory, so it is left as it is: the store's path comes first, then the input", dir)
	}
	if info, err := b.fs.Stat(options.TempDir); options.TempDir != "" && (err != nil || !info.IsDir()) {
		return nil, fault.Invalid("--temp-dir %s is not a directory", options.TempDir)
	}
	return b, b.reload()
}

func (b *builder) reload() (err error) {
	if b.marker, err = b.readMarker(); !isDamage(err) {
		return err
	}
	if b.options.Replace {
		return nil
	}
	return fmt.Errorf("%w; --replace makes the store again", err)
}

// prints returns those of the inputs that a store has seen.
func (h home) prints() (prints []fingerprint.Print) {
	m, _ := h.readMarker()
	for _, g := range []*generation{m.Current, m.Pending} {
		if g != nil {
			prints = append(prints, g.Print)
		}
	}
	return prints
}

func (b *builder) ingest(ctx context.Context, from origin) (Ingested, error) {
	unchanged, err := b.holds(ctx, from)
	if unchanged {
		b.tidy(from)
	} else if err == nil {
		unchanged, err = b.rebuild(ctx, from)
	}
	if err != nil {
		return Ingested{}, err
	}
	info, err := b.describe(b.marker.Current)
	info.Resumed = info.Resumed && !unchanged
	return Ingested{Dir: b.dir, Info: info, Unchanged: unchanged}, err
}

// holds reports whether the store has this graph already, and refuses one that must not be replaced.
func (b *builder) holds(ctx context.Context, from origin) (bool, error) {
	switch current := b.marker.Current; {
	case current == nil:
		return false, nil
	case current.Print.Equal(from.print):
		return !b.options.Replace || b.isWhole(ctx, current), ctx.Err()
	case b.options.Replace:
		return false, nil
	case from.print.Digest == "":
		return false, fault.Invalid("%s already has a graph, and a stream is never the same input: --replace swaps it, and removes its runs", b.dir)
	}
	return false, fault.Invalid("%s was made from other input or with other flags: --replace swaps it, and removes its runs", b.dir)
}

// isWhole lets Replace mend a damaged graph, and spare a sound one its runs.
func (b *builder) isWhole(ctx context.Context, g *generation) bool {
	graph, err := shards.Open(b.fs, b.graphDir(g))
	if err != nil {
		return false
	}
	defer graph.Close()
	return graph.Verify(ctx, func(done, total int) {
		b.options.report(Progress{Phase: "verifying the graph", Done: int64(done), Total: int64(total), Unit: "tables"})
	}) == nil
}

// tidy notes a newer stamp, and clears what a kill just after a swap left. It is fine if it cannot.
func (b *builder) tidy(from origin) {
	seen := b.marker
	if seen.Current.Print == from.print && len(b.strays()) == 0 {
		return
	}
	lock, err := b.fs.Lock(b.path(ingestLockName), storage.Exclusive)
	if err != nil {
		return
	}
	defer lock.Close()
	if b.reload() != nil || b.marker.Current == nil || !b.marker.Current.Print.Equal(from.print) {
		b.marker = seen
		return
	}
	b.marker.Current.Print = from.print
	_ = storage.First(b.writeMarker(b.marker), b.sweep())
}

func (b *builder) rebuild(ctx context.Context, from origin) (unchanged bool, err error) {
	if err := b.fs.MkdirAll(b.dir); err != nil {
		return false, err
	}
	lock, err := b.lock(b.path(ingestLockName), storage.Exclusive, b.dir)
	if err != nil {
		return false, err
	}
	// Another process may have finished an ingest before the lock was taken.
	if err = b.reload(); err == nil {
		unchanged, err = b.holds(ctx, from)
	}
	if err != nil || unchanged {
		return unchanged, storage.First(err, lock.Close())
	}
	err = b.build(ctx, from)
	if err != nil && b.marker.Current == nil && b.marker.Pending == nil {
		b.vacate(lock)
		return false, err
	}
	return false, storage.First(err, lock.Close())
}

func (b *builder) build(ctx context.Context, from origin) error {
	use, err := b.lock(b.path(useLockName), storage.Exclusive, b.dir)
	if err != nil {
		return err
	}
	if err := storage.First(use.Close(), b.begin(from)); err != nil {
		return err
	}
	if b.options.Started != nil {
		b.options.Started(from.outlook(from.long))
	}
	next := *b.marker.Pending
	next.Summary, err = ingest.Build(ctx, from.source, ingest.Config{
		FS: b.fs, Dir: b.graphDir(&next), Scratch: b.scratchDir(&next),
		Memory: b.options.Memory, Threads: b.options.Threads, Progress: b.options.Progress,
	})
	if err != nil && b.has(next.name(), "graph") {
		return err // Build has kept what it can carry on from
	}
	if err == nil {
		next.Print, err = from.confirm(ctx)
	}
	if err != nil {
		_ = b.setPending(nil) // the first error says more
		return err
	}
	return b.swap(ctx, next)
}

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
	if err := storage.First(b.fs.RemoveAll(scratch), b.fs.SyncDir(filepath.Dir(scratch))); err != nil {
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
	return scratch, storage.First(err, tempErr)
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
	if err := storage.First(b.writeMarker(marker{Current: &next}), use.Close()); err != nil {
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
		if err := storage.First(b.fs.RemoveAll(b.path(name)), b.fs.SyncDir(b.dir)); err != nil {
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
	_ = storage.First(b.fs.RemoveAll(b.path(useLockName)), b.fs.RemoveAll(b.path(ingestLockName)))
}
