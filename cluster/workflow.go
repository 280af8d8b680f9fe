package cluster

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"time"

	"go.temporal.io/sdk/temporal"
	"go.temporal.io/sdk/workflow"
)

const (
	// A worker is given up once a round has had no heartbeat for silenceLimit, or has waited
	// pickUpLimit for it to start. pingLimit is how long it has to answer a roll call.
	silenceLimit = 8 * time.Second
	pickUpLimit  = 4 * time.Second
	pingLimit    = 2 * time.Second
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
	Round      int
	Last, Next []*output
	// Saving says that the round saves states. The latest to have done so is SavedRound.
	Saving     bool
	SavedRound int
	SavedAt    time.Time
	// Homes names each partition's worker, which is also a task queue that only it reads.
	Homes []string
}

// run is the workflow.
func run(ctx workflow.Context, l *loop) (*outcome, error) {
	if err := workflow.SetQueryHandler(ctx, statusQuery, func() (status, error) { return l.status, nil }); err != nil {
		return nil, err
	}
	if l.Homes == nil {
		if err := l.assign(ctx, nil); err != nil {
			return nil, err
		}
		l.Next, l.SavedAt = make([]*output, l.Partitions), workflow.Now(ctx)
	} else if l.SavedRound > 0 {
		l.tidy(ctx, l.SavedRound) // continuing as new may have cut the last one short
	}
	for !l.Standing.Final {
		if info := workflow.GetInfo(ctx); info.GetContinueAsNewSuggested() || info.GetCurrentHistoryLength() > longestHistory {
			return nil, workflow.NewContinueAsNewError(ctx, runWorkflow, l)
		}
		failed, err := l.attemptRound(ctx)
		if err == nil && len(failed) > 0 {
			err = l.assign(ctx, failed)
		} else if err == nil {
			err = l.endRound(ctx)
		}
		if err != nil {
			return nil, err
		}
	}
	result := &outcome{status: l.status}
	for _, out := range l.Last {
		result.Values = append(result.Values, out.Bundle.section(0))
	}
	return result, l.tidy(ctx, l.Round-1).Get(ctx, nil)
}

func (l *loop) order(partition int) order {
	o := order{Run: l.Run, Round: l.Round, Partition: partition, Partitions: l.Partitions, Save: l.Saving}
	for sender, out := range l.Last {
		if o.Parcels = append(o.Parcels, out.Bundle.section(partition)); sender == partition {
			o.Before = out.trail()
		}
	}
	return o
}

// attemptRound orders the outputs that the round lacks, and returns the workers that gave none.
func (l *loop) attemptRound(ctx workflow.Context) (failed []string, _ error) {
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
		err := future.Get(ctx, &l.Next[partition])
		if fromFailure(err) != nil || ctx.Err() != nil {
			return nil, err
		} else if err != nil {
			failed, l.Trouble = append(failed, l.Homes[partition]), describeTrouble(l.Homes[partition], l.Round, err)
		}
	}
	return failed, nil
}

func describeTrouble(worker string, round int, err error) string {
	if failure, ok := errors.AsType[*temporal.ApplicationError](err); ok {
		return fmt.Sprintf("Worker %s failed in superstep %d: %s.", worker, round, failure.Message())
	}
	return fmt.Sprintf("Worker %s went silent in superstep %d.", worker, round)
}

// endRound sums up a round that has all its outputs, and sets up the next.
func (l *loop) endRound(ctx workflow.Context) error {
	l.Last, l.Next = l.Next, make([]*output, l.Partitions)
	l.Standing, l.Trouble = l.Last[0].Standing, ""
	l.Standing.Updates, l.Standing.Active = 0, 0
	for _, out := range l.Last {
		l.Standing.Updates, l.Standing.Active = l.Standing.Updates+out.Standing.Updates, l.Standing.Active+out.Standing.Active
		if l.Fetched += out.Fetched; !l.Standing.Final {
			l.Exchanged, l.Saved = l.Exchanged+out.trail().Order.Start, l.Saved+out.trail().State.size()
		}
	}
	saved := l.Saving && !l.Standing.Final
	if saved {
		l.Saves, l.SavedRound, l.SavedAt = l.Saves+1, l.Round, workflow.Now(ctx)
		l.tidy(ctx, l.Round) // nothing waits for it, and the next one covers all that it does
	}
	l.Round++
	l.Saving = l.Round-l.SavedRound >= mostUnsaved || workflow.Now(ctx).Sub(l.SavedAt) >= l.SaveEvery
	if saved && l.Workers < l.Partitions { // a worker may have joined, and now a partition is cheap to move
		return l.assign(ctx, nil)
	}
	return nil
}

// onAnyWorker is for activities that are tried until they succeed.
func onAnyWorker(ctx workflow.Context, limit time.Duration) workflow.Context {
	return workflow.WithActivityOptions(ctx, workflow.ActivityOptions{StartToCloseTimeout: limit, HeartbeatTimeout: silenceLimit})
}

// tidy deletes what was written before a round, by any attempt.
func (l *loop) tidy(ctx workflow.Context, round int) workflow.Future {
	return workflow.ExecuteActivity(onAnyWorker(ctx, time.Hour), tidyActivity, l.Run, round)
}

// assign gives every partition a worker that is alive. One that has just failed is the last resort.
func (l *loop) assign(ctx workflow.Context, failed []string) (err error) {
	var alive []string
	for len(alive) == 0 {
		if alive, err = rollCall(ctx); err != nil {
			return err
		}
	}
	if others := slices.DeleteFunc(slices.Clone(alive), func(name string) bool { return slices.Contains(failed, name) }); len(others) > 0 {
		alive = others
	}
	if l.Homes == nil {
		l.Partitions = min(cmp.Or(l.Partitions, len(alive)), l.Shards, MostPartitions)
		l.Homes = make([]string, l.Partitions)
	}
	l.Workers = balance(l.Homes, alive)
	return nil
}

// rollCall returns the workers that answer. Temporal goes on listing one for minutes after its death.
func rollCall(ctx workflow.Context) (alive []string, _ error) {
	var listed []string
	if err := workflow.ExecuteActivity(onAnyWorker(ctx, silenceLimit), listActivity).Get(ctx, &listed); err != nil {
		return nil, err
	}
	pings := make([]workflow.Future, len(listed))
	for i, name := range listed {
		pings[i] = workflow.ExecuteActivity(workflow.WithActivityOptions(ctx, workflow.ActivityOptions{
			TaskQueue: name, ScheduleToCloseTimeout: pingLimit,
		}), pingActivity)
	}
	for i, ping := range pings {
		if ping.Get(ctx, nil) == nil {
			alive = append(alive, listed[i])
		}
	}
	return alive, nil
}

// balance shares partitions out evenly, moves as few as it can, and returns how many workers have any.
func balance(homes, workers []string) int {
	loads, most := make([]int, len(workers)), (len(homes)+len(workers)-1)/len(workers)
	var homeless []int
	for partition, home := range homes {
		if worker := slices.Index(workers, home); worker >= 0 && loads[worker] < most {
			loads[worker]++
		} else {
			homeless = append(homeless, partition)
		}
	}
	for _, partition := range homeless {
		worker := slices.Index(loads, slices.Min(loads))
		homes[partition] = workers[worker]
		loads[worker]++
	}
	return len(slices.DeleteFunc(loads, func(load int) bool { return load == 0 }))
}
