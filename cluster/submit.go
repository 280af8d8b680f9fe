package cluster

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"time"

	"go.temporal.io/api/enums/v1"
	"go.temporal.io/sdk/client"
	"go.temporal.io/sdk/temporal"

	"github.com/ooc/ooc"
	"github.com/ooc/ooc/cluster/internal/bucket"
	"github.com/ooc/ooc/cluster/internal/replica"
	"github.com/ooc/ooc/engine"
	"github.com/ooc/ooc/internal/delegate"
	"github.com/ooc/ooc/internal/engine/plan"
	"github.com/ooc/ooc/internal/fault"
)

const defaultSaveEvery = 30 * time.Second

// Options returns options with which [ooc.Store.Run] runs its job on the cluster. Their Recipe is
// what workers build the job from. A new run is cut into so many partitions: 0 is one for each worker.
//
// When Run's context ends, the cluster goes on, and the same call later picks the run up again.
func (c *Cluster) Options(options ooc.RunOptions, partitions int) ooc.RunOptions {
	options.Delegate = &submitter{c, partitions}
	return options
}

// A submitter is the delegate.Delegate that hands a run to the cluster.
type submitter struct {
	*Cluster
	partitions int
}

func (s *submitter) Accept(planned *plan.Plan, config plan.Config) error {
	if s.partitions < 0 || s.partitions > MostPartitions {
		return fault.Invalid("there cannot be %d partitions: the most is %d", s.partitions, MostPartitions)
	}
	if config.Keep != 0 {
		return fault.Invalid("a run on a cluster cannot keep checkpoints: only its result comes to the store")
	}
	if planned.SplitsGathers() && planned.Identity.Engine != engine.Sync {
		return fault.Invalid("only supersteps split gathers, and %s runs in the %s engine here: leave out %s", planned.Identity.Program, planned.Identity.Engine, splitOption)
	}
	return nil
}

func (s *submitter) Run(ctx context.Context, work delegate.Work) error {
	if work.Run.Status().Latest() != nil {
		return fault.Invalid("run %s was begun on one machine: %s carries on with it, and %s starts it again here",
			work.Slot.Name, fault.Option("Store.Run without the cluster", "ooc resume"), freshOption)
	}
	run, err := s.ticketFor(ctx, work)
	if err == nil {
		err = s.start(ctx, work, run)
	}
	if err != nil {
		return cmp.Or(ctx.Err(), err)
	}
	result, err := s.await(ctx, work, run)
	if err == nil {
		err = s.land(ctx, work, result)
	}
	switch _, ended := errors.AsType[endedError](err); {
	case err != nil && ctx.Err() != nil:
		s.note("The cluster goes on with %s. The same command picks it up, unless it asks for a fresh start.", run)
		return ctx.Err()
	case errors.Is(err, fault.ErrDamaged): // the store's graph, or the result
		return cmp.Or(err, s.end(ctx, work.Slot, run, err.Error()))
	case err == nil || ended:
		if err := s.forget(ctx, work.Slot, run); err != nil {
			s.note("%s* could not be deleted from the bucket: %v", runPrefix(run), err)
		}
	}
	return err
}

// start starts the workflow, unless it is running or has finished.
func (s *submitter) start(ctx context.Context, work delegate.Work, run string) error {
	if err := s.publish(ctx, work, run, false); err != nil {
		return fmt.Errorf("publishing to the bucket: %w", err)
	}
	_, err := s.temporal.ExecuteWorkflow(ctx, client.StartWorkflowOptions{
		ID: run, TaskQueue: s.queue, StaticSummary: work.Slot.Name,
		WorkflowIDReusePolicy: enums.WORKFLOW_ID_REUSE_POLICY_ALLOW_DUPLICATE_FAILED_ONLY, WorkflowExecutionErrorWhenAlreadyStarted: true,
	}, runWorkflow, &loop{
		status: status{Partitions: s.partitions}, Run: run, Shards: work.Graph.Layout.Count(),
		SaveEvery: cmp.Or(work.Config.CheckpointEvery, defaultSaveEvery),
	})
	work.Outcome.Rejoined = temporal.IsWorkflowExecutionAlreadyStartedError(err)
	switch {
	case work.Outcome.Rejoined:
		s.note("Picking up the workflow %s.", run)
	case err != nil:
		return fmt.Errorf("starting the workflow: %w", err)
	default:
		s.note("Started the workflow %s.", run)
	}
	return nil
}

// publish puts into the bucket a run's job, and what it lacks of the graph, or with overwrite all of it.
func (s *submitter) publish(ctx context.Context, work delegate.Work, run string, overwrite bool) error {
	parts, err := replica.Name(work.GraphDirs)
	if err != nil {
		return err
	}
	if err := s.publishJob(ctx, work, run, parts); err != nil {
		return err
	}
	for i, part := range parts {
		published, err := replica.IsPublished(ctx, s.bucket, part.Name)
		if err == nil && (overwrite || !published) {
			s.note("Publishing %s as graphs/%s.", part.Dir, part.Name)
			err = replica.Publish(ctx, s.bucket, work.GraphDirs[i], part.Name, overwrite)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (s *submitter) publishJob(ctx context.Context, work delegate.Work, run string, parts []replica.Part) (err error) {
	asked := job{
		Protocol: protocolVersion, Parts: parts, Recipe: work.Recipe,
		SplitGathers: work.Plan.SplitsGathers(), Request: work.Plan.Request, Identity: work.Plan.Identity,
	}
	if asked.Attachment, err = s.publishAttachment(ctx, work, run); err != nil {
		return err
	}
	return bucket.PutRecord(ctx, s.bucket, jobKey(run), asked)
}

// publishAttachment prefers the run's own, since work.Attach has been called if the run is new.
func (s *submitter) publishAttachment(ctx context.Context, work delegate.Work, run string) (*bucket.Section, error) {
	stored, err := work.Slot.Read()
	if stored == nil {
		return nil, cmp.Or(err, fs.ErrNotExist)
	}
	write := work.Attach
	if stored.Attachment != "" {
		write = func(to io.Writer) error {
			attachment, err := stored.OpenAttachment()
			if err != nil {
				return err
			}
			_, err = io.Copy(to, attachment)
			return cmp.Or(err, attachment.Close())
		}
	}
	if write == nil {
		return nil, nil
	}
	written, err := s.bucket.PutBundle(ctx, attachmentKey(run), write)
	return new(written.Section(0)), err
}
