// Package naming lets the clusters of a run keep the names that they had in an earlier export.
// It works on the result of any program that names groups after their members, as a last checkpoint.
// It may import catalog, input, table and the packages below those.
package naming

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"iter"
	"os"
	"slices"

	"github.com/zeebo/xxh3"

	"github.com/ooc/ooc/checkpoint"
	"github.com/ooc/ooc/engine"
	"github.com/ooc/ooc/internal/budget"
	"github.com/ooc/ooc/internal/catalog"
	"github.com/ooc/ooc/internal/engine/plan"
	"github.com/ooc/ooc/internal/fault"
	"github.com/ooc/ooc/internal/input"
	"github.com/ooc/ooc/internal/paged"
	"github.com/ooc/ooc/internal/table"
)

// poolBytes holds the renamed values on their way to the disk.
const poolBytes = 2 * budget.MiB

var (
	idsFrom   = fault.Option("RunOptions.IDsFrom", "--ids-from")
	idsColumn = fault.Option("RunOptions.IDsColumn", "--ids-column")
)

// Earlier is an export whose names a run is to keep.
type Earlier struct {
	path   string
	schema engine.Schema
	// columns has the export's column for each of the schema's columns of groups.
	columns []column
}

type column struct {
	name string
	// sum adds up the hashes of the names, so it does not depend on the order of the rows.
	sum uint64
}

// Open reads the export at path, for a run with a schema. If given is empty, each column of groups
// is matched with the export's column of the same name.
func Open(ctx context.Context, path, given string, schema engine.Schema) (*Earlier, error) {
	groups := table.GroupColumns(schema)
	if len(groups) == 0 {
		return nil, fault.Invalid("%s is for components or communities, and this run gives %s", idsFrom, schema.Fields[0].Name)
	}
	if info, err := os.Stat(path); path == "-" || err == nil && !info.IsDir() && !info.Mode().IsRegular() {
		return nil, fault.Invalid("%s reads its file twice, so that cannot be a pipe", idsFrom)
	}
	e := &Earlier{path: path, schema: schema}
	for _, name := range groups {
		c := column{name: cmp.Or(given, name)}
		for _, err := range e.names(ctx, c.name, &c.sum) {
			if errors.Is(err, fault.ErrInvalid) && c.sum == 0 && given == "" {
				return nil, fault.Errorf("%s looks for the column %q, unless %s names another: %w", idsFrom, name, idsColumn, err)
			}
			if err != nil {
				return nil, fault.Errorf("%s: %w", idsFrom, err)
			}
		}
		e.columns = append(e.columns, c)
	}
	return e, nil
}

// names yields a column of the export, and adds each name's hash to sum.
func (e *Earlier) names(ctx context.Context, column string, sum *uint64) iter.Seq2[string, error] {
	return func(yield func(string, error) bool) {
		for name, err := range input.IDs(e.path, column, nil) {
			if err == nil {
				*sum += xxh3.HashString(name)
			}
			if !yield(name, cmp.Or(err, ctx.Err())) {
				return
			}
		}
	}
}

// Params is what the export adds to the parameters of a run.
func (e *Earlier) Params() string {
	hash := xxh3.New()
	for _, c := range e.columns {
		fmt.Fprintln(hash, c.sum)
	}
	return fmt.Sprintf("ids-from=%016x", hash.Sum64())
}

// Apply adds a checkpoint with the earlier names to a run whose program has ended, and keeps so many
// checkpoints. config gives the graph, the budget and the scratch files.
func (e *Earlier) Apply(ctx context.Context, run *checkpoint.Run, config table.Config, keep int) (err error) {
	from := run.Status().Latest()
	config.Sources = []table.Source{{Run: run, Checkpoint: from, Schema: e.schema}}
	config.Held = poolBytes + int64(paged.PagesFor(int64(config.Graph.Vertices), e.schema.Size))*paged.PageOverhead
	reader, err := table.Open(config)
	if err != nil {
		return err
	}
	defer func() { err = cmp.Or(err, reader.Close()) }()
	pool, err := run.NewPool(poolBytes, from)
	if err != nil {
		return err
	}
	defer func() { err = cmp.Or(err, run.Wait(), pool.Close()) }()
	values := pool.Column(plan.ValuesColumn, e.schema.Size)

	fact := checkpoint.Fact{Name: catalog.KeptNames}
	for number, c := range e.columns {
		var sum uint64
		kept, err := reader.Rename(ctx, number, e.names(ctx, c.name, &sum), values)
		if err != nil {
			return err
		}
		if sum != c.sum {
			return fault.Invalid("%s changed while the run was at work", e.path)
		}
		fact.Value += float64(kept)
	}
	marker := from.Marker
	marker.Facts = append(slices.Clone(marker.Facts), fact)
	return run.Save(pool, checkpoint.Cut{
		Marker: marker, Columns: []*paged.Column{values}, Keep: max(1, keep),
		State: func(io.Writer) error { return nil }, Done: func(int, error) {},
	})
}
