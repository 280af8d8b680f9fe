package cluster

import (
	"fmt"
	"slices"
	"time"

	"go.temporal.io/sdk/temporal"
	"go.temporal.io/sdk/workflow"
)

const (
	// A worker is given up once a round has had no heartbeat for silenceLimit, or has waited
	// pickUpLimit for it to start.
	silenceLimit = 8 * time.Second
	pickUpLimit  = 4 * time.Second
	// longestRound is only there because Temporal asks for a limit.
	longestRound = 30 * 24 * time.Hour
	// attemptsAtHome is how often a worker may fail a round before another is given it.
	attemptsAtHome = 3
	// mostUnsaved bounds the rounds that a lost partition must do again.
	mostUnsaved = 256
	// longestHistory keeps it quick for another worker to take the workflow over.
	longestHistory = 2000
)

// A loop is the whole state of the workflow, and so its argument when it continues as new.
type loop struct {
	status
	Run string
	// Shards bounds the partitions. If none were asked for, each worker gets one.
	Shards    int
	SaveEvery time.Duration

	// Round is the one under way. Its outputs are in Next as they come, and Last has those before.
	Round, Serial int
	Last, Next    []*output
	// Saving says that the round saves states. Cut is the latest that did, or the start.
	Saving bool
	Cut    cut
	// DamagedBundles and DamagedCopies count the attempts that have found such damage since a round was completed.
	DamagedBundles, DamagedCopies int

	placement
}

// A cut is a point that all partitions can go back to: their states, and the parcels between them.
type cut struct {
	// Round is the next to do, and Serial that of the one whose Outputs these are.
	Round, Serial int
	Outputs       []*output
	Time          time.Time
}

// run is the workflow.
func run(ctx workflow.Context, l *loop) (*outcome, error) {
	if err := workflow.SetQueryHandler(ctx, statusQuery, func() (status, error) { return l.status, nil }); err != nil {
		return nil, err
	}
	if l.Cut.Outputs != nil {
		l.tidy(ctx, l.Cut.Serial) // continuing as new may have cut the last one short
	}
	for !l.Final {
		if info := workflow.GetInfo(ctx); info.GetContinueAsNewSuggested() || info.GetCurrentHistoryLength() > longestHistory {
			return nil, workflow.NewContinueAsNewError(ctx, runWorkflow, l)
		}
		if err := l.step(ctx); err != nil {
			return nil, err
		}
	}
	result := &outcome{status: l.status}
	for _, out := range l.Last {
		result.Values = append(result.Values, out.Bundle.Section(0))
	}
	return result, l.tidy(ctx, l.Serial-1).Get(ctx, nil)
}

func (l *loop) step(ctx workflow.Context) error {
	if !l.Placed {
		return l.place(ctx)
	}
	failures, err := l.attemptRound(ctx)
	switch {
	case err != nil:
		return err
	case len(failures) > 0:
		l.recoverFrom(failures)
	default:
		l.endRound(ctx)
	}
	return nil
}

func (l *loop) order(partition int) order {
	o := order{Run: l.Run, Round: l.Round, Serial: l.Serial, Partition: partition, Partitions: l.Partitions, Save: l.Saving}
	for sender, out := range l.Last {
		o.Parcels = append(o.Parcels, out.Bundle.Section(partition))
		if sender == partition {
			o.Before = out.trail()
		}
	}
	return o
}

// attemptRound orders the outputs that the round lacks. It returns an error only if the run is to end.
func (l *loop) attemptRound(ctx workflow.Context) (failures []failure, _ error) {
	futures := make([]workflow.Future, l.Partitions)
	for partition, home := range l.Homes {
		if l.Next[partition] == nil {
			futures[partition] = workflow.ExecuteActivity(workflow.WithActivityOptions(ctx, workflow.ActivityOptions{
				TaskQueue: home, ScheduleToStartTimeout: pickUpLimit, HeartbeatTimeout: silenceLimit, StartToCloseTimeout: longestRound,
				RetryPolicy: &temporal.RetryPolicy{MaximumAttempts: attemptsAtHome},
			}), roundActivity, l.order(partition))
		}
	}
	for partition, future := range futures {
		if future == nil {
			continue
		}
		if err := future.Get(ctx, &l.Next[partition]); err != nil {
			failed := failureOf(l.Homes[partition], err)
			if failed.endsRun() || ctx.Err() != nil {
				return nil, err
			}
			if !slices.Contains(failures, failed) { // a silence counts once, however many partitions the worker has
				failures = append(failures, failed)
			}
		}
	}
	return failures, nil
}

// recoverFrom moves partitions away from the workers that failed. Damage is blamed on the bucket
// only when it is found again after such a move.
func (l *loop) recoverFrom(failures []failure) {
	seen := map[string]bool{}
	for _, failed := range failures {
		seen[failed.kind] = true
		if failed.kind != lostFailure {
			l.Trouble = failed.describe(l.Round)
			l.distrust(failed)
		}
	}
	if seen[copyFailure] {
		l.DamagedCopies++
		l.GraphInDoubt = l.DamagedCopies > 1
	}
	if seen[bundleFailure] {
		l.DamagedBundles++
	}
	damaged := seen[bundleFailure] && l.DamagedBundles > 1
	if damaged && l.Round == l.Cut.Round {
		l.Cut = cut{Time: l.Cut.Time} // the damage is in the cut itself
	}
	if damaged || seen[lostFailure] {
		l.goBack()
	}
}

// goBack returns every partition to the cut.
func (l *loop) goBack() {
	l.Trouble = fmt.Sprintf("A partition's state was lost in round %d, so all go back to round %d.", l.Round, l.Cut.Round)
	l.Round = l.Cut.Round
	l.Serial++
	l.Last = l.Cut.Outputs
	l.Next = make([]*output, l.Partitions)
	l.DamagedBundles = 0
}

// endRound sums up a round that has all its outputs, and sets up the next.
func (l *loop) endRound(ctx workflow.Context) {
	l.Last = l.Next
	l.Next = make([]*output, l.Partitions)
	l.sumUp()
	l.Trouble = ""
	l.Silent = nil
	l.GraphInDoubt = false
	l.DamagedBundles, l.DamagedCopies = 0, 0
	l.Round++
	if l.Saving && !l.Final {
		l.Saves++
		l.Cut = cut{l.Round, l.Serial, l.Last, workflow.Now(ctx)}
		l.tidy(ctx, l.Serial) // nothing waits for it, and the next one covers all that it does
		if l.Workers < l.Partitions {
			l.placement = placement{Homes: l.Homes} // a worker may have joined, and now a partition is cheap to move
		}
	}
	l.Serial++
	l.Saving = l.Round-l.Cut.Round+1 >= mostUnsaved || workflow.Now(ctx).Sub(l.Cut.Time) >= l.SaveEvery
}

func (l *loop) sumUp() {
	total := l.Last[0].Status
	total.Updates, total.Active = 0, 0
	total.Stalls, total.LockWait = l.Stalls, l.LockWait
	for _, out := range l.Last {
		total.Updates += out.Status.Updates
		total.Active += out.Status.Active
		total.Stalls += out.Status.Stalls
		total.LockWait += out.Status.LockWait
		l.Fetched += out.Fetched
		if !total.Final {
			l.Exchanged += out.trail().Order.Start
			l.Saved += out.trail().State.Size()
		}
	}
	l.Status = total
	l.Rounds++
}

// tidy deletes what was written before a serial, by any attempt. It is tried until it succeeds.
func (l *loop) tidy(ctx workflow.Context, serial int) workflow.Future {
	options := workflow.ActivityOptions{StartToCloseTimeout: time.Hour, HeartbeatTimeout: silenceLimit}
	return workflow.ExecuteActivity(workflow.WithActivityOptions(ctx, options), tidyActivity, l.Run, serial)
}
