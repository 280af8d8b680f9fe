package cluster

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"go.temporal.io/api/serviceerror"
	"go.temporal.io/sdk/temporal"

	"github.com/ooc/ooc/engine"
	"github.com/ooc/ooc/internal/delegate"
	"github.com/ooc/ooc/internal/human"
)

const (
	pollEvery = 500 * time.Millisecond
	// pollLimit is how long a query may go unanswered before the user hears of it.
	pollLimit = 15 * time.Second
)

// An endedError says that the workflow is over, and has no result.
type endedError struct{ error }

func (e endedError) Unwrap() error { return e.error }

// await waits for the workflow's result, through any outage of Temporal.
func (s *submitter) await(ctx context.Context, work delegate.Work, run string) (result outcome, _ error) {
	ctx, stop := context.WithCancelCause(ctx)
	var watching sync.WaitGroup
	watching.Go(func() { stop(s.watch(ctx, work, run)) })
	defer watching.Wait()
	defer stop(nil)
	for {
		err := s.temporal.GetWorkflow(ctx, run, "").Get(ctx, &result)
		if ended, ok := errors.AsType[*temporal.WorkflowExecutionError](err); ok {
			return result, endedError{cmp.Or(fromFailure(err), fmt.Errorf("the workflow %s has ended: %w", run, ended.Unwrap()))}
		}
		if err == nil {
			return result, nil
		}
		if !isOutage(err) || !sleep(ctx, pollEvery) {
			return result, cmp.Or(context.Cause(ctx), err)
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

// watch reports progress and trouble until ctx ends, or the graph is in doubt and cannot be mended.
func (s *submitter) watch(ctx context.Context, work delegate.Work, run string) error {
	var before status
	for sleep(ctx, pollEvery) {
		now, err := s.query(ctx, run)
		if ctx.Err() != nil {
			break
		}
		if err != nil {
			now = before
			now.Trouble = fmt.Sprintf("Waiting for Temporal, or for a worker of the queue %s.", s.queue)
		}
		if now.Trouble != before.Trouble && now.Trouble != "" {
			s.note("%s", now.Trouble)
		}
		if now.Workers != before.Workers {
			s.note("%s on %s.", human.Count(now.Partitions, "partition", "partitions"), human.Count(now.Workers, "worker", "workers"))
		}
		if now.GraphInDoubt && !before.GraphInDoubt {
			if err := s.republish(ctx, work, run); err != nil {
				return err
			}
		}
		work.Config.Progress(engine.Progress{Superstep: now.Superstep, Updates: now.Updates, Active: now.Active, Change: now.Change, Done: now.Done})
		before = now
	}
	return ctx.Err()
}

// republish mends the graph in the bucket from that in the store, unless that is where the damage is.
func (s *submitter) republish(ctx context.Context, work delegate.Work, run string) error {
	s.note("Workers keep finding damage, so the graph is verified and published again.")
	if err := work.Graph.Verify(ctx, func(int, int) {}); err != nil {
		return err
	}
	return s.publish(ctx, work, run, true)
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
