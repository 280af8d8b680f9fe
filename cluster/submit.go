package cluster

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"time"

	"go.temporal.io/api/enums/v1"
	"go.temporal.io/api/serviceerror"
	"go.temporal.io/sdk/client"
	"go.temporal.io/sdk/temporal"

	"github.com/ooc/ooc"
	"github.com/ooc/ooc/engine"
	"github.com/ooc/ooc/internal/delegate"
	"github.com/ooc/ooc/internal/engine/plan"
	"github.com/ooc/ooc/internal/fault"
	"github.com/ooc/ooc/internal/human"
	"github.com/ooc/ooc/storage"
)

const (
	defaultSaveEvery = 30 * time.Second
	pollEvery        = 500 * time.Millisecond
	// pollLimit is how long a query may go unanswered before the user hears of it.
	pollLimit = 15 * time.Second
)

// Options returns options with which [ooc.Store.Run] runs its job on the cluster. Their Recipe is
// what workers build the job from. A new run is cut into so many partitions: 0 is one for each worker.
//
// When Run's context ends, the cluster goes on, and the same call later picks the run up again.
func (c *Cluster) Options(options ooc.RunOptions, partitions int) ooc.RunOptions {
	if options.Scheduler == "" && (options.Engine == "" || options.Engine == engine.Auto) {
		options.Engine = engine.Sync
	}
	options.Delegate = &submitter{c, partitions}
	return options
}

// A submitter is the delegate.Delegate that hands a run to the cluster.
type submitter struct {
	*Cluster
	partitions int
}

// A ticket ties a run in a store to its workflow, and to its keys in the bucket.
type ticket struct {
	Run      string
	Identity plan.Identity
}

func ticketPath(work delegate.Work) string { return filepath.Join(work.RunDir, "cluster.json") }

func (s *submitter) Accept(planned *plan.Plan, config plan.Config) error {
	if s.partitions < 0 || s.partitions > MostPartitions {
		return fault.Invalid("there cannot be %d partitions: the most is %d", s.partitions, MostPartitions)
	}
	if config.Keep != 0 {
		return fault.Invalid("a run on a cluster cannot keep checkpoints: only its result comes to the store")
	}
	return planned.Divisible()
}

func (s *submitter) Run(ctx context.Context, work delegate.Work) error {
	if work.Run.Status().Latest() != nil {
		return fault.Invalid("run %s was begun on one machine: ooc resume carries on with it, and --fresh starts it again here", work.Name)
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
		s.note("The cluster goes on with %s. The same command, without --fresh, picks it up.", run)
		return ctx.Err()
	case errors.Is(err, fault.ErrDamaged): // it may be the graph, so that is published anew too
		return cmp.Or(fmt.Errorf("%w; the same command starts again", err), s.forget(ctx, work, run), disk.RemoveAll(namePath(work.GraphDir)))
	case err == nil || ended:
		if err := s.forget(ctx, work, run); err != nil {
			s.note("%s* could not be deleted from the bucket: %v", runPrefix(run), err)
		}
	}
	return err
}

// ticketFor returns the cluster's name for the run, and ends any other run that had its place.
func (s *submitter) ticketFor(ctx context.Context, work delegate.Work) (string, error) {
	held, err := storage.ReadRecord[ticket](disk, ticketPath(work))
	switch {
	case errors.Is(err, fs.ErrNotExist) || errors.Is(err, fault.ErrDamaged):
	case err != nil:
		return "", err
	case !work.Fresh && held.Identity == work.Plan.Identity:
		return held.Run, s.checkRejoin(ctx, work, held.Run)
	default:
		err := s.temporal.TerminateWorkflow(ctx, held.Run, "", "the run was started again")
		if _, over := errors.AsType[*serviceerror.NotFound](err); err != nil && !over {
			return "", err
		}
		if err := s.forget(ctx, work, held.Run); err != nil {
			return "", err
		}
	}
	issued := ticket{"ooc-" + rand.Text(), work.Plan.Identity}
	return issued.Run, storage.WriteRecord(disk, ticketPath(work), issued)
}

// checkRejoin refuses to pick up a workflow from another queue, which these workers would never serve,
// or from another bucket, in which its result would pass for damaged.
func (s *submitter) checkRejoin(ctx context.Context, work delegate.Work, run string) error {
	described, err := s.temporal.DescribeWorkflow(ctx, run, "")
	if _, unknown := errors.AsType[*serviceerror.NotFound](err); unknown {
		return nil
	} else if err != nil {
		return fmt.Errorf("looking for the workflow %s: %w", run, err)
	}
	switch described.Status {
	case enums.WORKFLOW_EXECUTION_STATUS_COMPLETED: // it needs no more workers
	case enums.WORKFLOW_EXECUTION_STATUS_RUNNING:
		if queue := described.TaskQueueName; queue != s.queue {
			return fault.Invalid("run %s was begun on the queue %s: give that --queue to pick it up, or --fresh to start it again on %s", work.Name, queue, s.queue)
		}
	default:
		return nil // it is started again
	}
	if found, err := s.bucket.Exists(ctx, jobKey(run)); found || err != nil {
		return err
	}
	return fault.Invalid("this bucket has no %s: give the --bucket that run %s was begun with, or --fresh to start it again", jobKey(run), work.Name)
}

// forget deletes a run's objects. The job goes first: see withdrawIfLate.
func (s *submitter) forget(ctx context.Context, work delegate.Work, run string) error {
	return cmp.Or(s.bucket.remove(ctx, jobKey(run), ""), s.bucket.remove(ctx, runPrefix(run), ""), disk.RemoveAll(ticketPath(work)))
}

// start starts the workflow, unless it is running or has finished.
func (s *submitter) start(ctx context.Context, work delegate.Work, run string) error {
	graph, err := s.publish(ctx, work.GraphDir)
	if err == nil {
		err = putRecord(ctx, s.bucket, jobKey(run), job{protocolVersion, graph, work.Recipe, work.Plan.Identity})
	}
	if err != nil {
		return fmt.Errorf("publishing to the bucket: %w", err)
	}
	_, err = s.temporal.ExecuteWorkflow(ctx, client.StartWorkflowOptions{
		ID: run, TaskQueue: s.queue, StaticSummary: work.Name,
		WorkflowIDReusePolicy: enums.WORKFLOW_ID_REUSE_POLICY_ALLOW_DUPLICATE_FAILED_ONLY, WorkflowExecutionErrorWhenAlreadyStarted: true,
	}, runWorkflow, &loop{
		status: status{Partitions: s.partitions}, Run: run, Shards: work.Graph.Layout.Count(),
		SaveEvery: cmp.Or(work.Config.CheckpointEvery, defaultSaveEvery),
	})
	if work.Outcome.Rejoined = temporal.IsWorkflowExecutionAlreadyStartedError(err); work.Outcome.Rejoined {
		s.note("Picking up the workflow %s.", run)
	} else if err != nil {
		return fmt.Errorf("starting the workflow: %w", err)
	} else {
		s.note("Started the workflow %s.", run)
	}
	return nil
}

// An endedError says that the workflow is over, and has no result.
type endedError struct{ error }

func (e endedError) Unwrap() error { return e.error }

// await waits for the workflow's result, through any outage of Temporal.
func (s *submitter) await(ctx context.Context, work delegate.Work, run string) (result outcome, _ error) {
	watching, stop := context.WithCancel(ctx)
	stopped := make(chan struct{})
	go func() { s.watch(watching, run, work.Config.Progress); close(stopped) }()
	defer func() { stop(); <-stopped }()
	for {
		err := s.temporal.GetWorkflow(ctx, run, "").Get(ctx, &result)
		if ended, ok := errors.AsType[*temporal.WorkflowExecutionError](err); ok {
			return result, endedError{cmp.Or(fromFailure(err), fmt.Errorf("the workflow %s has ended: %w", run, ended.Unwrap()))}
		}
		if err == nil || !isOutage(err) || !sleep(ctx, pollEvery) {
			return result, err
		}
	}
}

func isOutage(err error) bool {
	_, unavailable := errors.AsType[*serviceerror.Unavailable](err)
	_, late := errors.AsType[*serviceerror.DeadlineExceeded](err)
	_, busy := errors.AsType[*serviceerror.ResourceExhausted](err)
	return unavailable || late || busy || errors.Is(err, context.DeadlineExceeded)
}

func sleep(ctx context.Context, duration time.Duration) (slept bool) {
	select {
	case <-time.After(duration):
		return true
	case <-ctx.Done():
		return false
	}
}

// watch reports progress and trouble until ctx ends.
func (s *submitter) watch(ctx context.Context, run string, report func(engine.Progress)) {
	for before := (status{}); sleep(ctx, pollEvery); {
		now, err := s.query(ctx, run)
		if err != nil {
			now = before
			now.Trouble = fmt.Sprintf("Waiting for Temporal, or for a worker of the queue %s.", s.queue)
		}
		if ctx.Err() != nil {
			return
		}
		if now.Trouble != before.Trouble && now.Trouble != "" {
			s.note("%s", now.Trouble)
		}
		if now.Workers != before.Workers {
			s.note("%s on %s.", human.Count(now.Partitions, "partition", "partitions"), human.Count(now.Workers, "worker", "workers"))
		}
		at := now.Standing
		report(engine.Progress{Superstep: at.Superstep, Updates: at.Updates, Active: at.Active, Change: at.Change, Done: at.Done})
		before = now
	}
}

func (s *submitter) query(ctx context.Context, run string) (now status, _ error) {
	ctx, cancel := context.WithTimeout(ctx, pollLimit)
	defer cancel()
	answer, err := s.temporal.QueryWorkflow(ctx, run, "", statusQuery)
	if err == nil {
		err = answer.Get(&now)
	}
	return now, err
}
