package ooc

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/ooc/ooc/internal/fault"
	"github.com/ooc/ooc/internal/fingerprint"
	"github.com/ooc/ooc/internal/ingest"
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
	_ = cmp.Or(b.writeMarker(b.marker), b.sweep())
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
		return unchanged, cmp.Or(err, lock.Close())
	}
	err = b.build(ctx, from)
	if err != nil && b.marker.Current == nil && b.marker.Pending == nil {
		b.vacate(lock)
		return false, err
	}
	return false, cmp.Or(err, lock.Close())
}

func (b *builder) build(ctx context.Context, from origin) error {
	use, err := b.lock(b.path(useLockName), storage.Exclusive, b.dir)
	if err != nil {
		return err
	}
	if err := cmp.Or(use.Close(), b.begin(from)); err != nil {
		return err
	}
	if b.options.Started != nil {
		b.options.Started(from.outlook(from.long))
	}
	next := *b.marker.Pending
	if next.Summary.Resumed = true; next.Summary.Vertices == 0 {
		next.Summary, err = ingest.Build(ctx, from.source, ingest.Config{
			FS: b.fs, Dir: b.graphDir(&next), Scratch: b.scratchDir(&next),
			Memory: b.options.Memory, Threads: b.options.Threads, Progress: b.options.Progress,
		})
	}
	if err == nil {
		return b.finish(ctx, from, next)
	}
	if !b.has(next.name(), "graph") { // else Build has kept what it can carry on from
		_ = b.setPending(nil) // the first error says more
	}
	return err
}

// finish makes a sealed generation the current one, if its input has not changed.
func (b *builder) finish(ctx context.Context, from origin, next generation) error {
	// The signal that ends ctx may also have cut a pipe short, so no stream is committed after it.
	confirmed, err := next, ctx.Err()
	if err == nil {
		confirmed.Print, err = from.confirm(ctx)
	}
	if err == nil {
		if err = b.swap(ctx, confirmed); err == nil || !errors.Is(err, ctx.Err()) {
			return err
		}
	}
	if ctx.Err() != nil && next.Print.Digest != "" {
		_ = b.writeMarker(marker{Current: b.marker.Current, Pending: &next})
	} else {
		_ = b.setPending(nil)
	}
	return err
}
