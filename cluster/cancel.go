package cluster

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"
	"strings"

	"github.com/ooc/ooc/cluster/internal/bucket"
	"github.com/ooc/ooc/cluster/internal/replica"
	"github.com/ooc/ooc/internal/catalog"
	"github.com/ooc/ooc/internal/fault"
	"github.com/ooc/ooc/storage"
)

// withTicket calls use with the run of a name in the store at dir, if it has a ticket. A finished run
// still has one if its caller was killed just as it had collected the result.
func withTicket(dir, name string, use func(catalog.Slot) error) error {
	snapshot, err := catalog.Dir{Path: dir}.Open(0)
	if err != nil {
		return err
	}
	defer snapshot.Close()
	slots, err := snapshot.AllSlots()
	if err != nil {
		return err
	}
	var names []string
	for _, slot := range slots {
		if _, err := disk.Stat(slot.TicketPath()); err != nil {
			continue
		}
		if slot.Name == name {
			return use(slot)
		}
		names = append(names, slot.Name)
	}
	return fault.Invalid("%s has no run %s on a cluster; those on one: %s", dir, name, catalog.Listed(names))
}

var abandonOption = fault.Option("Abandon", "--abandon")

// Cancel ends an unfinished run of the store at dir for good, and deletes its objects from the bucket.
// The run stays in the store, as one that has done nothing.
func (c *Cluster) Cancel(ctx context.Context, dir, name string) error {
	const reason = "the run was cancelled"
	return withTicket(dir, name, func(slot catalog.Slot) error {
		held, err := storage.ReadRecord[ticket](disk, slot.TicketPath())
		if err != nil {
			return fault.Errorf("%w; %s frees the run without ending its workflow", err, abandonOption)
		}
		state, _, err := c.describe(ctx, held.Run)
		if err != nil {
			return err
		}
		switch lacksJob := c.bucket.Lacks(ctx, jobKey(held.Run)); {
		case lacksJob && state == unknownWorkflow:
			return fault.Invalid("neither this Temporal server nor this bucket knows run %s: give those that it was begun with, or %s if they are gone", name, abandonOption)
		case lacksJob && isLive(state):
			return fault.Invalid("this bucket has no %s: give the %s that run %s was begun with", jobKey(held.Run), bucketOption, name)
		}
		lock, err := slot.Lock(storage.Exclusive)
		if errors.Is(err, fault.ErrInUse) && isLive(state) {
			return c.terminate(ctx, held.Run, reason) // the process that waits for it deletes the rest
		}
		if err != nil {
			return err
		}
		return cmp.Or(c.end(ctx, slot, held.Run, reason), lock.Close())
	})
}

// Abandon is Cancel for a cluster that is gone. It frees the run in the store, and tells nobody.
func Abandon(dir, name string) error {
	return withTicket(dir, name, func(slot catalog.Slot) error {
		lock, err := slot.Lock(storage.Exclusive)
		if err != nil {
			return err
		}
		return cmp.Or(disk.RemoveAll(slot.TicketPath()), lock.Close())
	})
}

// Cleared says what Clear did.
type Cleared struct {
	// Graphs counts the directories that were deleted, of which each update has its own, and Bytes their size.
	Graphs int   `json:"graphs"`
	Bytes  int64 `json:"bytes"`
	// Runs lists the workflows whose graphs were kept.
	Runs []string `json:"runs"`
}

// Clear deletes from the bucket the graphs that no run uses, and what is left of runs whose workflows
// failed or were terminated. Idle workers then delete their copies. A later run publishes its graph again.
func (c *Cluster) Clear(ctx context.Context) (Cleared, error) {
	cleared := Cleared{Runs: []string{}}
	// A run writes its job before its graph, so one whose graph is listed here has its job listed below.
	unused, err := replica.Sizes(ctx, c.bucket)
	if err != nil {
		return cleared, err
	}
	runs, err := c.listRuns(ctx)
	if err != nil {
		return cleared, err
	}
	for _, run := range runs {
		parts, err := c.partsInUse(ctx, run)
		if err != nil {
			return cleared, err
		}
		if len(parts) > 0 {
			cleared.Runs = append(cleared.Runs, run)
		}
		for _, part := range parts {
			delete(unused, part.Name)
		}
	}
	for _, name := range slices.Sorted(maps.Keys(unused)) {
		if err := replica.Withdraw(ctx, c.bucket, name); err != nil {
			return cleared, err
		}
		cleared.Graphs++
		cleared.Bytes += unused[name]
	}
	return cleared, nil
}

func (c *Cluster) listRuns(ctx context.Context) (runs []string, err error) {
	err = c.bucket.List(ctx, runsPrefix, func(object *bucket.Object) {
		if run, isJob := strings.CutSuffix(strings.TrimPrefix(object.Key, runsPrefix), jobSuffix); isJob {
			runs = append(runs, run)
		}
	})
	return runs, err
}

// partsInUse returns a run's graph. If its workflow has ended without a result, it deletes the run instead.
// One that Temporal does not know may be about to start, or be another server's, so it is kept.
func (c *Cluster) partsInUse(ctx context.Context, run string) ([]replica.Part, error) {
	state, _, err := c.describe(ctx, run)
	if err != nil {
		return nil, err
	}
	if state != unknownWorkflow && !isLive(state) {
		return nil, c.removeObjects(ctx, run)
	}
	asked, err := bucket.GetRecord[job](ctx, c.bucket, jobKey(run))
	if err != nil && c.bucket.Lacks(ctx, jobKey(run)) {
		return nil, nil // it has just been collected
	}
	return asked.Parts, err
}
