package ooc

import (
	"cmp"
	"context"
	"crypto/rand"
	"io"
	"os"
	"path/filepath"

	"github.com/ooc/ooc/checkpoint"
	"github.com/ooc/ooc/engine"
	"github.com/ooc/ooc/internal/catalog"
	"github.com/ooc/ooc/internal/export"
	"github.com/ooc/ooc/internal/fault"
	"github.com/ooc/ooc/internal/outfile"
	"github.com/ooc/ooc/internal/table"
	"github.com/ooc/ooc/storage"
)

// A Result is the values of a run at one checkpoint, usually its last. It is for one goroutine.
//
// From its first read until Close it holds a few MiB, and keeps the run from being changed.
type Result struct {
	// Run is the name of the run.
	Run string
	// GraphVersion is the version of the graph that it was computed on.
	GraphVersion int
	// Checkpoint has the counts of supersteps and updates, whether it converged, and its Facts.
	Checkpoint
	// Schema lists the columns of a value.
	Schema engine.Schema
	// Attempt describes the call of [Store.Run] that returned the Result, if one did.
	Attempt Attempt

	store  *Store
	run    *catalog.SharedRun
	reader *table.Reader
}

func (s *Store) newResult(run *catalog.Run, at *checkpoint.Checkpoint) (*Result, error) {
	store, err := s.storeOf(run)
	if err != nil {
		return nil, err
	}
	return &Result{Run: run.Name, GraphVersion: store.Version(), Checkpoint: describeCheckpoint(at), Schema: run.Schema, store: store}, nil
}

// Result returns the result of a finished run, of any version.
func (s *Store) Result(name string) (*Result, error) {
	run, err := s.findFinished(name)
	if err != nil {
		return nil, err
	}
	return s.newResult(run, run.Status.Latest())
}

// ResultAt returns the values that a run had at one of its kept checkpoints.
func (s *Store) ResultAt(name string, checkpointID int) (*Result, error) {
	run, err := s.findRun(name)
	if err != nil {
		return nil, err
	}
	at, err := catalog.FindCheckpoint(name, run.Status, checkpointID)
	if err != nil {
		return nil, err
	}
	return s.newResult(run, at)
}

func (r *Result) open() (*table.Reader, error) {
	if r.reader != nil {
		return r.reader, nil
	}
	s := r.store
	graph, err := s.sealed()
	if err != nil {
		return nil, err
	}
	run, err := s.snapshot.Slot(r.Run).Share()
	if err != nil {
		return nil, err
	}
	at, err := catalog.FindCheckpoint(r.Run, run.Status(), r.ID)
	if err != nil || !at.Time.Equal(r.Time) {
		return nil, cmp.Or(fault.Invalid("run %s no longer has this result: it was run again", r.Run), run.Close())
	}
	r.reader, err = table.Open(table.Config{
		Graph: graph, IDType: s.snapshot.Input.IDType, Run: run.Run, Checkpoint: at, Schema: r.Schema,
		Memory: s.limits.Memory, Scratch: r.scratch,
	})
	if err != nil {
		return nil, cmp.Or(err, run.Close())
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	r.run, s.results[r] = run, true
	return r.reader, nil
}

// Close lets go of the run. [Store.Close] does so too. A later read opens it again.
func (r *Result) Close() error {
	if r.reader == nil {
		return nil
	}
	err := cmp.Or(r.reader.Close(), r.run.Close())
	r.store.mu.Lock()
	defer r.store.mu.Unlock()
	r.reader, r.run = nil, nil
	delete(r.store.results, r)
	return err
}

// scratch makes a file beside the run or, if the store is read-only, in the system's place for them.
func (r *Result) scratch() (storage.File, error) {
	fs, name := r.store.snapshot.FS, catalog.ScratchName+"-"+rand.Text()
	path := filepath.Join(r.store.snapshot.Slot(r.Run).Dir, name)
	file, err := fs.Create(path)
	if err != nil {
		path = filepath.Join(os.TempDir(), name)
		if file, err = fs.Create(path); err != nil {
			return nil, err
		}
	}
	_ = fs.RemoveAll(path) // where an open file can lose its name, not even a kill leaves it behind
	return scratchFile{file, func() error { return fs.RemoveAll(path) }}, nil
}

type scratchFile struct {
	storage.File
	remove func() error
}

func (f scratchFile) Close() error { return cmp.Or(f.File.Close(), f.remove()) }

// ExportOptions say which rows to write. The zero value is all of them, in id order.
type ExportOptions struct {
	// Top, if above 0, gives that many rows: the greatest in the first column, or the nearest if it
	// is a distance, least id first on a tie.
	Top int64
	// Progress, if set, is called now and then.
	Progress func(Progress)
}

// Export writes a file, which appears whole or not at all. Its extension picks the format: .csv,
// .tsv or .jsonl, each also with .gz or .zst, or .parquet.
func (r *Result) Export(ctx context.Context, path string, options ExportOptions) error {
	if err := export.CheckName(path); err != nil {
		return err
	}
	return outfile.Write(path, func(to io.Writer) error { return r.ExportTo(ctx, to, path, options) })
}

// ExportTo writes a table in the format that an extension, such as ".csv", picks for Export.
func (r *Result) ExportTo(ctx context.Context, to io.Writer, extension string, options ExportOptions) error {
	reader, err := r.open()
	if err := cmp.Or(checkTop(options.Top), err); err != nil {
		return err
	}
	progress := Progress{Phase: "writing", Total: int64(reader.Graph.Vertices), Unit: "rows"}
	if options.Top > 0 {
		progress.Total = min(progress.Total, options.Top)
	}
	return reader.Write(ctx, to, extension, options.Top, func(rows int64) {
		if progress.Done = rows; options.Progress != nil {
			options.Progress(progress)
		}
	})
}

func checkTop(top int64) error {
	if top < 0 {
		return fault.Invalid("cannot give the top %d rows", top)
	}
	return nil
}

// A Summary sums up the first column of a result.
type Summary struct {
	// Groups is set if the column names a vertex, as that of components and communities does.
	Groups *Groups `json:"groups,omitempty"`
	// Reach is set if the column is a distance.
	Reach *Reach `json:"reach,omitempty"`
}

// Groups has the Count of groups, the ten Largest with their ID and Size, and a histogram of Sizes.
type Groups = table.Groups

// Reach has how many vertices were Reached, and the Farthest distance.
type Reach = table.Reach

// Summarize reads the first column, if it is of a kind that a Summary describes.
func (r *Result) Summarize(ctx context.Context) (summary Summary, err error) {
	if !r.Schema.Distance && r.Schema.Fields[0].Kind != engine.RankField {
		return summary, nil
	}
	reader, err := r.open()
	if err != nil {
		return summary, err
	}
	if r.Schema.Distance {
		summary.Reach, err = reader.Reach(ctx)
	} else {
		summary.Groups, err = reader.Groups(ctx)
	}
	return summary, err
}

// Histogram counts the vertices by the first column of their value, in up to about 40 buckets.
func (r *Result) Histogram(ctx context.Context) ([]Bucket, error) {
	reader, err := r.open()
	if err != nil {
		return nil, err
	}
	return reader.Histogram(ctx)
}
