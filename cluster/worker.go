package cluster

import (
	"cmp"
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"time"

	"go.temporal.io/sdk/activity"
	"go.temporal.io/sdk/client"
	"go.temporal.io/sdk/worker"
	"go.temporal.io/sdk/workflow"

	"github.com/ooc/ooc"
	"github.com/ooc/ooc/engine"
	"github.com/ooc/ooc/internal/fault"
	"github.com/ooc/ooc/storage"
)

const heartbeatEvery = time.Second

// WorkerOptions say how to be a worker.
type WorkerOptions struct {
	// Dir is the worker's own directory, best on a local disk. It keeps the shards that it has
	// fetched, and its name, so a worker that starts again takes up its old place.
	Dir string
	// Limits bound the worker, the cluster's Overhead included. Memory must be set.
	Limits ooc.Limits
	// Job builds the job of a run from its ooc.RunOptions.Recipe.
	Job func(recipe json.RawMessage) (engine.Job, error)
}

// Work serves the cluster until ctx ends, and returns ctx's error.
func (c *Cluster) Work(ctx context.Context, options WorkerOptions) (err error) {
	if options.Dir == "" || options.Job == nil {
		return fault.Invalid("a worker needs a directory, and a way to build jobs")
	}
	if options.Limits.Memory, err = withoutOverhead(options.Limits.Memory); err != nil {
		return err
	}
	if err := disk.MkdirAll(options.Dir); err != nil {
		return err
	}
	lock, err := disk.Lock(filepath.Join(options.Dir, "ooc-worker.lock"), storage.Exclusive)
	if errors.Is(err, storage.ErrLocked) {
		return fault.InUse("%s is in use by another worker", options.Dir)
	} else if err != nil {
		return err
	}
	defer lock.Close()
	name, err := workerName(options.Dir)
	if err != nil {
		return err
	}
	h, err := newHost(ctx, c, options)
	if err != nil {
		return err
	}
	return cmp.Or(c.serve(ctx, name, h), h.close())
}

// workerName returns the name of the worker that dir belongs to. It is new on another machine, in
// case the directory has been copied there.
func workerName(dir string) (string, error) {
	path := filepath.Join(dir, "ooc-worker.json")
	token, err := storage.ReadRecord[string](disk, path)
	if errors.Is(err, fs.ErrNotExist) || errors.Is(err, fault.ErrDamaged) {
		token = rand.Text()[:10]
		err = storage.WriteRecord(disk, path, token)
	}
	machine, _ := os.Hostname() // the token will do without it
	return token + "@" + machine, err
}

// serve polls the queue that all workers share, and the worker's own.
func (c *Cluster) serve(ctx context.Context, name string, h *host) error {
	fatal := make(chan error, 2)
	options := worker.Options{
		Identity: name, MaxHeartbeatThrottleInterval: heartbeatEvery, StickyScheduleToStartTimeout: pingLimit,
		BackgroundActivityContext: ctx, OnFatalError: func(err error) { fatal <- err },
	}
	shared := worker.New(c.temporal, c.queue, options)
	shared.RegisterWorkflowWithOptions(run, workflow.RegisterOptions{Name: runWorkflow})
	shared.RegisterActivityWithOptions(c.tidy, activity.RegisterOptions{Name: tidyActivity})
	shared.RegisterActivityWithOptions(func(ctx context.Context) ([]string, error) { return c.listWorkers(ctx, name) },
		activity.RegisterOptions{Name: listActivity})

	options.DisableWorkflowWorker = true
	own := worker.New(c.temporal, name, options)
	own.RegisterActivityWithOptions(h.round, activity.RegisterOptions{Name: roundActivity})
	own.RegisterActivityWithOptions(func(context.Context) error { return nil }, activity.RegisterOptions{Name: pingActivity})

	for _, w := range []worker.Worker{own, shared} {
		if err := w.Start(); err != nil {
			return fmt.Errorf("starting the worker: %w", err)
		}
		defer w.Stop()
	}
	c.note("Worker %s is serving the queue %s.", name, c.queue)
	select {
	case <-ctx.Done():
		return ctx.Err()
	case err := <-fatal:
		return fmt.Errorf("the worker cannot go on: %w", err)
	}
}

// listWorkers returns the workers that Temporal has seen of late, and self.
func (c *Cluster) listWorkers(ctx context.Context, self string) ([]string, error) {
	queue, err := c.temporal.DescribeTaskQueueEnhanced(ctx, client.DescribeTaskQueueEnhancedOptions{TaskQueue: c.queue, ReportPollers: true})
	names := []string{self}
	for _, version := range queue.VersionsInfo { //nolint:staticcheck // nothing else has the pollers of all of a queue's partitions
		for _, kind := range version.TypesInfo {
			for _, poller := range kind.Pollers {
				names = append(names, poller.Identity)
			}
		}
	}
	slices.Sort(names)
	return slices.Compact(names), err
}

func (c *Cluster) tidy(ctx context.Context, run string, round int) error {
	defer keepBeating(ctx)()
	return c.bucket.remove(ctx, runPrefix(run), roundPrefix(run, round))
}

// keepBeating tells Temporal that an activity is alive. In return ctx ends if it has been given up.
func keepBeating(ctx context.Context) (stop func()) {
	beating, stop := context.WithCancel(ctx)
	go func() {
		for ticks := time.Tick(heartbeatEvery); ; {
			select {
			case <-ticks:
				activity.RecordHeartbeat(ctx)
			case <-beating.Done():
				return
			}
		}
	}()
	return stop
}
