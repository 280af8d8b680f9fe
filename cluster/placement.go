package cluster

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"go.temporal.io/sdk/temporal"
	"go.temporal.io/sdk/workflow"
)

const (
	// pingLimit is how long a worker that has gone silent has to answer a roll call. Any other has silenceLimit.
	pingLimit = 2 * time.Second
	// rollCallEvery is the pause after a roll call that found no worker for the run.
	rollCallEvery = 3 * time.Second
)

// A placement says which worker has which partition.
type placement struct {
	// Homes names each partition's worker, which is also a task queue that only it reads.
	Homes []string
	// Placed is false while a roll call is due.
	Placed bool
	// Failed lists the workers that have failed since the last roll call, which are a last resort.
	// Unfit lists those that cannot run the job at all, and Refusal is what the last of them said.
	Failed, Unfit []string
	Refusal       string
	// Silent lists the workers that have gone silent in this round.
	Silent []string
}

// distrust calls for a roll call. A worker that is silent for the first time in a round keeps its
// partitions if it answers: it may only have been slow, or cut off from Temporal, and may still have their state.
func (p *placement) distrust(failed failure) {
	p.Placed = false
	switch {
	case failed.kind == unfitFailure:
		p.Unfit = append(p.Unfit, failed.worker)
		p.Refusal = failed.message
	case failed.isSilence() && !slices.Contains(p.Silent, failed.worker):
		p.Silent = append(p.Silent, failed.worker)
	default:
		p.Failed = append(p.Failed, failed.worker)
	}
}

func without(workers, others []string) []string {
	return slices.DeleteFunc(slices.Clone(workers), func(name string) bool { return slices.Contains(others, name) })
}

// place gives every partition a worker that is alive, or waits a while if there is none. If all
// workers refuse a run, it ends only if it has nothing to lose.
func (l *loop) place(ctx workflow.Context) error {
	alive, err := rollCall(ctx, l.Run, l.Silent)
	fit := without(alive, l.Unfit)
	switch {
	case len(fit) > 0:
		l.placeOn(ctx, fit)
		return nil
	case err != nil:
		l.Trouble = fmt.Sprintf("The workers could not be listed: %s.", cmp.Or(failureOf("", err).message, "none answered"))
	case len(alive) == 0:
		l.Trouble = "No worker answered. The run waits for one."
	case l.Rounds == 0:
		return temporal.NewNonRetryableApplicationError(l.Refusal, invalidFailure, nil)
	default:
		l.Trouble = fmt.Sprintf("The run waits for a worker that can take it: %s.", l.Refusal)
		l.Unfit = nil // one may start again under its old name
	}
	return workflow.Sleep(ctx, rollCallEvery)
}

func (l *loop) placeOn(ctx workflow.Context, workers []string) {
	if trusted := without(workers, l.Failed); len(trusted) > 0 {
		workers = trusted
	}
	if l.Homes == nil {
		l.Partitions = min(cmp.Or(l.Partitions, len(workers)), l.Shards, MostPartitions)
		l.Homes = make([]string, l.Partitions)
		l.Next = make([]*output, l.Partitions)
		l.Cut.Time = workflow.Now(ctx)
	}
	l.Workers = balance(l.Homes, workers)
	l.Placed = true
	l.Failed = nil
}

// rollCall returns the workers that answer. The others are taken off the roster.
func rollCall(ctx workflow.Context, run string, silent []string) (alive []string, _ error) {
	var listed []string
	once := workflow.WithActivityOptions(ctx, workflow.ActivityOptions{StartToCloseTimeout: silenceLimit, RetryPolicy: &temporal.RetryPolicy{MaximumAttempts: 1}})
	if err := workflow.ExecuteActivity(once, listActivity, run).Get(ctx, &listed); err != nil {
		return nil, err
	}
	pings := make([]workflow.Future, len(listed))
	for i, name := range listed {
		options := workflow.ActivityOptions{TaskQueue: name, ScheduleToCloseTimeout: silenceLimit}
		if slices.Contains(silent, name) {
			options.ScheduleToCloseTimeout = pingLimit
		}
		pings[i] = workflow.ExecuteActivity(workflow.WithActivityOptions(ctx, options), pingActivity)
	}
	for i, ping := range pings {
		if ping.Get(ctx, nil) == nil {
			alive = append(alive, listed[i])
		} else {
			workflow.ExecuteActivity(once, delistActivity, listed[i]) // nothing waits for it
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
