package ooc

import (
	"cmp"
	"context"
	"io"
	"slices"
	"sync"

	"github.com/ooc/ooc/internal/history"

	"github.com/ooc/ooc/checkpoint"
	"github.com/ooc/ooc/engine"
	"github.com/ooc/ooc/internal/catalog"
	"github.com/ooc/ooc/internal/export"
	"github.com/ooc/ooc/internal/fault"
	"github.com/ooc/ooc/internal/outfile"
	"github.com/ooc/ooc/internal/table"
)

// A Result is the values of a run at one checkpoint, usually its last. It is safe for many goroutines.
//
// From its first read until Close it keeps the run from being replaced. Look-ups by id share at most
// 20 MiB. Each call that reads all the rows may use the store's whole budget while it lasts.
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

	store *Store
	mu    sync.Mutex
	open  *openResult // nil before the first read, and after Close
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

// ResultAt returns the values that a run had at one of its kept checkpoints. The run may be running.
// The Result is then opened at once, so that it outlasts the checkpoint, and should be closed.
func (s *Store) ResultAt(name string, checkpointID int) (*Result, error) {
	run, err := s.findRun(name)
	if err != nil {
		return nil, err
	}
	at, err := catalog.FindCheckpoint(name, run.Status, checkpointID)
	if err != nil {
		return nil, err
	}
	result, err := s.newResult(run, at)
	if err != nil {
		return nil, err
	}
	busy, err := run.IsBusy()
	if err == nil && busy {
		err = result.openRun()
	}
	if err != nil {
		return nil, err
	}
	return result, nil
}

// HasGroups reports whether the result puts each vertex in a group, as components and communities do.
func (r *Result) HasGroups() bool { return table.HasGroups(r.Schema) }

// ExportOptions say what to write. The zero value is a row for every vertex, in id order.
type ExportOptions struct {
	// Top, if above 0, gives that many rows: the greatest in the first column, or the nearest if it
	// is a distance, least id first on a tie. Rows that are edges go by their weight.
	Top int64
	// IDs, if not nil, gives the rows of these vertices, in this order.
	IDs []string
	// With adds the columns of other results, of the same version of the graph. Each column is then
	// named after its run, as in "ranks_rank".
	With []*Result
	// Sizes follows each column of groups with the size of the vertex's group.
	Sizes bool
	// Groups gives a row for each group, with its size, largest first and least id first on a tie.
	Groups bool
	// Progress, if set, is called now and then.
	Progress func(Progress)
}

func (o ExportOptions) check(results []*Result) error {
	sizes, groups := fault.Option("ExportOptions.Sizes", "--sizes"), fault.Option("ExportOptions.Groups", "--groups")
	edges := slices.IndexFunc(results, func(r *Result) bool { return r.Schema.Edges })
	switch {
	case edges >= 0 && (o.IDs != nil || len(results) > 1):
		return fault.Invalid("the rows of run %s are edges, so they cannot be looked up by a vertex's id, nor joined with another run's", results[edges].Run)
	case o.IDs != nil && (o.Top > 0 || o.Groups):
		return fault.Invalid("the rows are chosen by id, so they cannot also be the top ones, or groups")
	case o.Sizes && o.Groups:
		return fault.Invalid("%s gives a row for each vertex, and %s one for each group: choose one", sizes, groups)
	case (o.Sizes || o.Groups) && !slices.ContainsFunc(results, (*Result).HasGroups):
		return fault.Invalid("%s and %s are for components or communities, and run %s has %s", sizes, groups, results[0].Run, results[0].Schema.Fields[0].Name)
	}
	return checkTop(o.Top)
}

// Export writes a file, which appears whole or not at all. Its extension picks the format: .csv,
// .tsv or .jsonl, each also with .gz or .zst, or .parquet. A path inside a store is refused.
func (r *Result) Export(ctx context.Context, path string, options ExportOptions) error {
	if err := export.CheckName(path); err != nil {
		return err
	}
	return outfile.Write(path, func(to io.Writer) error { return r.ExportTo(ctx, to, path, options) })
}

// ExportTo writes a table in the format that an extension, such as ".csv", picks for Export.
func (r *Result) ExportTo(ctx context.Context, to io.Writer, extension string, options ExportOptions) (err error) {
	results := append([]*Result{r}, options.With...)
	if err := options.check(results); err != nil {
		return err
	}
	t, err := r.store.openTable(results, 0)
	if err != nil {
		return err
	}
	defer func() { err = cmp.Or(err, t.Close()) }()
	progress := Progress{Phase: "writing", Total: int64(t.Graph.Vertices), Unit: "rows"}
	if options.Top > 0 {
		progress.Total = min(progress.Total, options.Top)
	}
	out := table.Output{To: to, Name: extension, Top: options.Top, IDs: options.IDs, Progress: func(rows int64) {
		progress.Done = rows
		if options.Progress != nil {
			options.Progress(progress)
		}
	}}
	if options.Groups || r.Schema.Edges {
		progress.Total = 0 // their count is not known yet
	}
	if options.Groups {
		return t.WriteGroups(ctx, out)
	}
	if options.Sizes {
		if err := t.CountSizes(ctx); err != nil {
			return err
		}
	}
	return t.Write(ctx, out)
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
	// MoreGroups sums up any further such columns, as there are for several thresholds.
	MoreGroups []*Groups `json:"more_groups,omitempty"`
	// Reach is set if the column is a distance.
	Reach *Reach `json:"reach,omitempty"`
}

// Groups has the Column, the Count of groups, the ten Largest with their ID and Size, and a histogram of Sizes.
type Groups = table.Groups

// Reach has how many vertices were Reached, and the Farthest distance.
type Reach = table.Reach

// Summarize reads the first column, if it is of a kind that a Summary describes.
func (r *Result) Summarize(ctx context.Context) (summary Summary, err error) {
	switch {
	case r.Schema.Distance:
		err = r.read(func(t *resultTable) (err error) {
			summary.Reach, err = t.Reach(ctx)
			return err
		})
	case r.HasGroups():
		err = r.read(func(t *resultTable) error {
			all, err := t.Groups(ctx)
			if err == nil {
				summary.Groups, summary.MoreGroups = all[0], all[1:]
			}
			return err
		})
	}
	return summary, err
}

// Histogram counts the vertices by the first column of their value, in up to about 40 buckets.
func (r *Result) Histogram(ctx context.Context) (buckets []Bucket, err error) {
	err = r.read(func(t *resultTable) (err error) {
		buckets, err = t.Histogram(ctx)
		return err
	})
	return buckets, err
}

// An Estimate says how far a run has come. Its fields are nil while the program gives no measure of that.
type Estimate struct {
	// Done is the part of the work that is done, from 0 to 1.
	Done *float64 `json:"done"`
	// SecondsLeft is the time that the rest will take, at the pace of the last attempt.
	SecondsLeft *float64 `json:"seconds_left"`
}

// Estimate says how far a run has come, also while another process works on it.
func (s *Store) Estimate(name string) (Estimate, error) {
	run, err := s.findRun(name)
	if err != nil {
		return Estimate{}, err
	}
	if run.Status.Finished() {
		return Estimate{new(1.0), new(0.0)}, nil
	}
	done, secondsLeft := history.Estimate(history.Read(s.snapshot.FS, run.Dir))
	return Estimate{done, secondsLeft}, nil
}
