package cluster

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"

	"go.temporal.io/api/enums/v1"
	"go.temporal.io/api/serviceerror"

	"github.com/ooc/ooc/internal/catalog"
	"github.com/ooc/ooc/internal/delegate"
	"github.com/ooc/ooc/internal/engine/plan"
	"github.com/ooc/ooc/internal/fault"
	"github.com/ooc/ooc/storage"
)

// A ticket ties a run in a store to its workflow, and to its keys in the bucket.
type ticket struct {
	Run      string
	Identity plan.Identity
	// Build is that in the run's record. The workflow of another build may have run other code.
	Build string
}

var (
	freshOption  = fault.Option("RunOptions.Fresh", "--fresh")
	bucketOption = fault.Option("Config.Bucket", "--bucket")
)

// ticketFor returns the cluster's name for the run, and ends any other run that had its place.
func (s *submitter) ticketFor(ctx context.Context, work delegate.Work) (string, error) {
	stored, err := work.Slot.Read()
	if stored == nil {
		return "", cmp.Or(err, fs.ErrNotExist)
	}
	held, err := storage.ReadRecord[ticket](disk, work.Slot.TicketPath())
	switch {
	case errors.Is(err, fs.ErrNotExist) || errors.Is(err, fault.ErrDamaged):
	case err != nil:
		return "", err
	case !work.Fresh && held.Identity == work.Plan.Identity && held.Build == stored.Build:
		return held.Run, s.checkRejoin(ctx, work.Slot.Name, held.Run)
	default:
		if err := s.end(ctx, work.Slot, held.Run, "the run was started again"); err != nil {
			return "", err
		}
	}
	issued := ticket{"ooc-" + rand.Text(), work.Plan.Identity, stored.Build}
	return issued.Run, storage.WriteRecord(disk, work.Slot.TicketPath(), issued)
}

// unknownWorkflow is the state of one that was never started, or that Temporal has dropped.
const unknownWorkflow = enums.WORKFLOW_EXECUTION_STATUS_UNSPECIFIED

func (c *Cluster) describe(ctx context.Context, run string) (state enums.WorkflowExecutionStatus, queue string, _ error) {
	described, err := c.temporal.DescribeWorkflow(ctx, run, "")
	if _, unknown := errors.AsType[*serviceerror.NotFound](err); unknown {
		return unknownWorkflow, "", nil
	}
	if err != nil {
		return unknownWorkflow, "", fmt.Errorf("looking for the workflow %s: %w", run, err)
	}
	return described.Status, described.TaskQueueName, nil
}

// isLive reports whether a workflow has a result to collect, or may come to have one.
func isLive(state enums.WorkflowExecutionStatus) bool {
	return state == enums.WORKFLOW_EXECUTION_STATUS_RUNNING || state == enums.WORKFLOW_EXECUTION_STATUS_COMPLETED
}

// checkRejoin refuses to pick up a workflow from another queue, which these workers would never serve,
// or from another bucket, in which its result would pass for damaged.
func (s *submitter) checkRejoin(ctx context.Context, name, run string) error {
	state, queue, err := s.describe(ctx, run)
	if err != nil || !isLive(state) {
		return err
	}
	if state == enums.WORKFLOW_EXECUTION_STATUS_RUNNING && queue != s.queue {
		return fault.Invalid("run %s was begun on the queue %s: give that %s to pick it up, or %s to start it again on %s",
			name, queue, fault.Option("Config.Queue", "--queue"), freshOption, s.queue)
	}
	if found, err := s.bucket.Has(ctx, jobKey(run)); found || err != nil {
		return err
	}
	return fault.Invalid("this bucket has no %s: give the %s that run %s was begun with, or %s to start it again", jobKey(run), bucketOption, name, freshOption)
}

func (c *Cluster) terminate(ctx context.Context, run, reason string) error {
	err := c.temporal.TerminateWorkflow(ctx, run, "", reason)
	if _, over := errors.AsType[*serviceerror.NotFound](err); over {
		return nil
	}
	return err
}

// end ends a run's workflow, and forgets it.
func (c *Cluster) end(ctx context.Context, slot catalog.Slot, run, reason string) error {
	if err := c.terminate(ctx, run, reason); err != nil {
		return err
	}
	return c.forget(ctx, slot, run)
}

// forget deletes a run's objects and its ticket.
func (c *Cluster) forget(ctx context.Context, slot catalog.Slot, run string) error {
	return cmp.Or(c.removeObjects(ctx, run), disk.RemoveAll(slot.TicketPath()))
}

// removeObjects deletes the job first: see withdrawIfLate.
func (c *Cluster) removeObjects(ctx context.Context, run string) error {
	return cmp.Or(c.bucket.Delete(ctx, jobKey(run)), c.bucket.Remove(ctx, runPrefix(run), ""))
}
