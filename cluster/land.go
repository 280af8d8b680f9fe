package cluster

import (
	"cmp"
	"context"
	"fmt"
	"io"

	"github.com/ooc/ooc/checkpoint"
	"github.com/ooc/ooc/engine"
	"github.com/ooc/ooc/internal/budget"
	"github.com/ooc/ooc/internal/delegate"
	"github.com/ooc/ooc/internal/engine/plan"
	"github.com/ooc/ooc/internal/fault"
	"github.com/ooc/ooc/internal/human"
	"github.com/ooc/ooc/internal/paged"
)

// land makes the partitions' values the final checkpoint of the run in the store.
func (s *submitter) land(ctx context.Context, work delegate.Work, result outcome) (err error) {
	wanted := int64(work.Graph.Vertices) * int64(work.Plan.Schema.Size)
	pool, err := work.Run.NewPool(min(budget.Usable(work.Config.Memory)/2, wanted+budget.MiB), nil)
	if err != nil {
		return err
	}
	defer func() { err = cmp.Or(err, work.Run.Wait(), pool.Close()) }()
	values := pool.Column(plan.ValuesColumn, work.Plan.Schema.Size)
	err = s.bucket.ReadSections(ctx, result.Values, func(parts []io.Reader) error {
		size, err := io.Copy(io.NewOffsetWriter(values, 0), io.MultiReader(parts...))
		if err == nil && size != wanted {
			err = fault.Damaged("the result in the bucket", fmt.Errorf("it has %d bytes, not %d", size, wanted))
		}
		return err
	})
	if err != nil {
		return err
	}
	s.note("In %s the workers exchanged %s, saved %s and fetched %s of the graph.",
		human.Count(result.Rounds, "round", "rounds"), human.Bytes(result.Exchanged), human.Bytes(result.Saved), human.Bytes(result.Fetched))
	work.Outcome.Stats = engine.Stats{
		Workers: result.Workers, BytesRead: result.Exchanged + result.Fetched, Checkpoints: result.Saves + 1, Stalls: result.Stalls, LockWait: result.LockWait,
	}
	return work.Run.Save(pool, checkpoint.Cut{
		Marker: result.Marker, Columns: []*paged.Column{values}, Keep: 1,
		State: func(io.Writer) error { return nil }, Done: func(int, error) {},
	})
}
