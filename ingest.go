package ooc

import (
	"context"
	"io"
	"iter"
	"path/filepath"
	"slices"
	"strings"

	"github.com/ooc/ooc/internal/catalog"
	"github.com/ooc/ooc/internal/edgeio"
	"github.com/ooc/ooc/internal/fault"
	"github.com/ooc/ooc/internal/files"
	"github.com/ooc/ooc/internal/fingerprint"
	"github.com/ooc/ooc/internal/ingest"
	"github.com/ooc/ooc/internal/input"
)

// Progress says how far one Phase of a long call has come: Done of a Total, counted in a Unit.
// Total is 0 if it is unknown.
type Progress = ingest.Progress

// Files names an input, and says how to read it.
type Files struct {
	// Paths are files, directories, globs, or "-" for Stdin.
	Paths []string
	Stdin io.Reader
	// Options, of the type [ReadOptions], override what is detected.
	input.Options
}

// ReadOptions say how to read files. The zero value detects all that can be detected.
// docs/inputs.md describes each field under the name of its flag. The main ones are:
//
//	Format        "edgelist", "csv", "parquet", "adjacency", "mtx", "dimacs" or "metis"
//	Header        "yes" or "no": whether the first row names the columns
//	SourceColumn  a name, or a number from 1; likewise TargetColumn and WeightColumn
//	Undirected    each edge goes both ways
//	NoWeights     any weights are left out
//	Bipartite     sources and targets are kept apart, by the prefixes "source:" and "target:"
//	MaxBadRows    how many bad rows may be skipped
//	Vertices      inputs that list vertices, with their IDColumn and LabelColumn
type ReadOptions = input.Options

// IngestOptions say how to make a store. The zero value is ready to use.
type IngestOptions struct {
	Limits
	// Replace lets a store that was made from other input be swapped whole, runs and all. If the new
	// input is a pipe, whose writer may have died, the old graph is kept for a rollback.
	Replace bool
	// TempDir holds temporary files, in place of the store.
	TempDir string

	// Started, if set, is called before the work, unless the graph is already stored.
	Started func(Outlook)
	// Progress, if set, is called often, one call at a time.
	Progress func(Progress)
}

func (o IngestOptions) work() catalog.Work {
	return catalog.Work{Memory: o.Memory, Threads: o.Threads, TempDir: o.TempDir, Progress: o.Progress}
}

// An Outlook is what is known of an input before it is read.
type Outlook struct {
	Input    Description `json:"input"`
	Directed bool        `json:"directed"`
	Weighted bool        `json:"weighted"`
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
func Ingest(ctx context.Context, dir string, from Files, options IngestOptions) (_ Ingested, err error) {
	if options.Limits, err = options.settled(); err != nil {
		return Ingested{}, err
	}
	// The store's path is checked first, as it may have been swapped with an input's.
	if _, err := options.dir(dir).NewBuilder(options.work(), options.Replace); err != nil {
		return Ingested{}, err
	}
	in, err := files.Open(ctx, files.Files(from))
	if err != nil {
		return Ingested{}, err
	}
	defer in.Close()
	if err := in.Identify(ctx, options.dir(dir).Prints(), options.work()); err != nil {
		return Ingested{}, err
	}
	return makeStore(ctx, dir, originOfFiles(in, options), options)
}

// makeStore makes dir a store of the graph that an origin builds.
func makeStore(ctx context.Context, dir string, from catalog.Origin, options IngestOptions) (_ Ingested, err error) {
	if options.Limits, err = options.settled(); err != nil {
		return Ingested{}, err
	}
	builder, err := options.dir(dir).NewBuilder(options.work(), options.Replace)
	if err != nil {
		return Ingested{}, err
	}
	generation, unchanged, err := builder.Build(ctx, from)
	if err != nil {
		return Ingested{}, err
	}
	info, err := describe(builder.Dir, generation, generation.Newest())
	info.Resumed = info.Resumed && !unchanged
	return Ingested{Dir: dir, Info: info, Unchanged: unchanged}, err
}

// originOf returns an origin that ingests a source. The caller adds what identifies it.
func originOf(source edgeio.Source, description Description, long bool, options IngestOptions) catalog.Origin {
	from := catalog.Origin{Input: description, Build: func(ctx context.Context, config ingest.Config) (ingest.Summary, error) {
		return ingest.Build(ctx, source, config)
	}}
	if options.Started != nil {
		from.Started = func() { options.Started(outlookOf(source, description, long)) }
	}
	return from
}

func originOfFiles(in *files.Opened, options IngestOptions) catalog.Origin {
	from := originOf(in.Input, in.Description(), in.IsLong(), options)
	in.Describe(&from, options.work())
	return from
}

func outlookOf(source edgeio.Source, description Description, estimate bool) Outlook {
	shape := source.Shape()
	outlook := Outlook{Input: description, Directed: !shape.Undirected, Weighted: shape.Weighted}
	if estimate {
		outlook.StoreBytes, outlook.ScratchBytes = ingest.DiskEstimate(source)
	}
	return outlook
}

// IngestUnder is [Ingest] into a store in parent that is named after the input and its fingerprint,
// so that an input gets a new store whenever it changes. It removes those that were left by the
// killed ingest of a stream, which nothing can carry on.
func IngestUnder(ctx context.Context, parent string, from Files, options IngestOptions) (_ Ingested, err error) {
	if options.Limits, err = options.settled(); err != nil {
		return Ingested{}, err
	}
	in, err := files.Open(ctx, files.Files(from))
	if err != nil {
		return Ingested{}, err
	}
	defer in.Close()
	stem := stemOf(from.Paths[0])
	kin := slices.DeleteFunc(storesOf(options.dir(parent), stem), catalog.Dir.RemoveIfDead)
	var known []fingerprint.Print
	for _, store := range kin {
		known = append(known, store.Prints()...)
	}
	if err := in.Identify(ctx, known, options.work()); err != nil {
		return Ingested{}, err
	}
	dir := filepath.Join(parent, stem+"-"+in.Print.Short()+storeSuffix)
	ingested, err := makeStore(ctx, dir, originOfFiles(in, options), options)
	for _, store := range kin {
		if store.Path != dir {
			ingested.Older = append(ingested.Older, store.Path)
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
	return catalog.Slug(strings.TrimSuffix(name, filepath.Ext(name)), "graph")
}

func storesOf(parent catalog.Dir, stem string) (stores []catalog.Dir) {
	names, _ := parent.FS.List(filepath.Clean(parent.Path))
	for _, name := range names {
		store := catalog.Dir{FS: parent.FS, Path: filepath.Join(parent.Path, name)}
		if len(name) == len(stem+"-"+storeSuffix)+fingerprint.ShortLen &&
			strings.HasPrefix(name, stem+"-") && strings.HasSuffix(name, storeSuffix) && store.IsStore() {
			stores = append(stores, store)
		}
	}
	return stores
}

// Preview says how files would be read, and returns their first few edges. It makes no store.
func Preview(ctx context.Context, from Files, edges int) (Outlook, []Edge, error) {
	if edges < 0 {
		return Outlook{}, nil, fault.Invalid("cannot show %d edges", edges)
	}
	in, err := files.Open(ctx, files.Files(from))
	if err != nil {
		return Outlook{}, nil, err
	}
	defer in.Close()
	outlook := outlookOf(in.Input, in.Description(), true)
	first, err := in.Preview(edges)
	return outlook, first, err
}

// An Edge joins two ids, its Source and its Target. Its Weight counts only in a Stream that is Weighted.
type Edge = edgeio.Edge

// A Stream is a graph that a program supplies. Each of its iterators is used once, and may be nil.
type Stream struct {
	// Edges ends the ingest with the first error that it yields.
	Edges iter.Seq2[Edge, error]
	// Vertices yields the ids of further vertices, which need have no edge.
	Vertices             iter.Seq2[string, error]
	Undirected, Weighted bool
}

// IngestEdges is [Ingest] from iterators. Like any stream they are never the same input twice, so
// it needs Replace on a store that has a graph, and starts again if it was stopped.
func IngestEdges(ctx context.Context, dir string, stream Stream, options IngestOptions) (Ingested, error) {
	return makeStore(ctx, dir, originOf(edgeio.Stream(stream), Description{}, false, options), options)
}
