package ooc

import (
	"context"
	"io"
	"path/filepath"
	"strings"

	"github.com/ooc/ooc/internal/edgeio"
	"github.com/ooc/ooc/internal/fault"
	"github.com/ooc/ooc/internal/fingerprint"
	"github.com/ooc/ooc/internal/ingest"
	"github.com/ooc/ooc/internal/input"
)

// Progress says how far one phase of a long call has come. Its Total is 0 if that is unknown.
type Progress = ingest.Progress

// Files names an input, and says how to read it.
type Files struct {
	// Paths are files, directories, globs, or "-" for Stdin.
	Paths []string
	Stdin io.Reader
	// Options override what is detected: the format, the header and the columns.
	input.Options
}

// IngestOptions say how to make a store. The zero value is ready to use.
type IngestOptions struct {
	Limits
	// Replace lets a store that was made from other input be swapped whole, runs and all.
	Replace bool
	// TempDir holds temporary files, in place of the store.
	TempDir string

	// Started, if set, is called before the work, unless the graph is already stored.
	Started func(Outlook)
	// Progress, if set, is called often, one call at a time.
	Progress func(Progress)
}

func (o IngestOptions) report(progress Progress) {
	if o.Progress != nil {
		o.Progress(progress)
	}
}

// An Outlook is what is known of an input before it is read.
type Outlook struct {
	Input    input.Description `json:"input"`
	Directed bool              `json:"directed"`
	Weighted bool              `json:"weighted"`
	// StoreBytes and ScratchBytes say roughly how much disk is needed. They are 0 for a stream, and
	// when an ingest will be over in a moment.
	StoreBytes   int64 `json:"store_bytes"`
	ScratchBytes int64 `json:"scratch_bytes"`
}

// Ingested describes a store that is ready to [Open].
type Ingested struct {
	Dir string `json:"store"`
	Info
	// Unchanged says that the store already had this input, so that no work was done.
	Unchanged bool `json:"unchanged"`
	// Older lists the stores that [IngestUnder] made from other input of the same name.
	Older []string `json:"older,omitempty"`
}

// Ingest makes dir a store of the graph in some files. If it is stopped, the same call carries on.
//
// An input is the same for as long as its contents and options are, and a stream is never the same.
// Ingest refuses a store of other input unless told to replace it, and any directory that is neither
// empty nor a store. An ingest that fails leaves the graph that was there.
func Ingest(ctx context.Context, dir string, files Files, options IngestOptions) (Ingested, error) {
	b, err := newBuilder(dir, options)
	if err != nil {
		return Ingested{}, err
	}
	in, err := openInput(ctx, files, b.options)
	if err != nil {
		return Ingested{}, err
	}
	defer in.Close()
	if err := in.identify(ctx, b.prints()); err != nil {
		return Ingested{}, err
	}
	return b.ingest(ctx, in.origin())
}

// IngestUnder is [Ingest] into a store in parent that is named after the input and its fingerprint,
// so that each version of an input has its own.
func IngestUnder(ctx context.Context, parent string, files Files, options IngestOptions) (_ Ingested, err error) {
	if options.Limits, err = options.settled(); err != nil {
		return Ingested{}, err
	}
	in, err := openInput(ctx, files, options)
	if err != nil {
		return Ingested{}, err
	}
	defer in.Close()
	stem := stemOf(files.Paths[0])
	kin := storesOf(home{options.fs, parent}, stem)
	var known []fingerprint.Print
	for _, store := range kin {
		known = append(known, store.prints()...)
	}
	if err := in.identify(ctx, known); err != nil {
		return Ingested{}, err
	}
	b, err := newBuilder(filepath.Join(parent, stem+"-"+in.print.Short()+storeSuffix), options)
	if err != nil {
		return Ingested{}, err
	}
	ingested, err := b.ingest(ctx, in.origin())
	for _, store := range kin {
		if store.dir != b.dir {
			ingested.Older = append(ingested.Older, store.dir)
		}
	}
	return ingested, err
}

const storeSuffix = ".ooc"

// stemOf returns an input's name without its extensions.
func stemOf(path string) string {
	if path == "-" {
		return "stdin"
	}
	if absolute, err := filepath.Abs(path); err == nil {
		path = absolute // which gives "." a name
	}
	name := strings.TrimSuffix(strings.TrimSuffix(filepath.Base(path), ".gz"), ".zst")
	return slug(strings.TrimSuffix(name, filepath.Ext(name)), "graph")
}

func storesOf(parent home, stem string) (stores []home) {
	names, _ := parent.fs.List(parent.path("."))
	for _, name := range names {
		store := home{parent.fs, parent.path(name)}
		if len(name) == len(stem+"-"+storeSuffix)+fingerprint.ShortLen &&
			strings.HasPrefix(name, stem+"-") && strings.HasSuffix(name, storeSuffix) && store.isStore() {
			stores = append(stores, store)
		}
	}
	return stores
}

// Preview says how files would be read, and returns their first few edges. It makes no store.
func Preview(ctx context.Context, files Files, edges int) (Outlook, []edgeio.Edge, error) {
	if edges < 0 {
		return Outlook{}, nil, fault.Invalid("cannot show %d edges", edges)
	}
	in, err := openInput(ctx, files, IngestOptions{})
	if err != nil {
		return Outlook{}, nil, err
	}
	defer in.Close()
	outlook := in.origin().outlook(true)
	first, err := in.Preview(edges)
	return outlook, first, err
}
