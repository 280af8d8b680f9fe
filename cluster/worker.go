package cluster

import (
	"cmp"
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"go.temporal.io/sdk/activity"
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
	// JobWithAttachment is used in place of Job if it is set. attachment opens what
	// ooc.RunOptions.Attach wrote, and is nil for a run that has none.
	JobWithAttachment func(recipe json.RawMessage, attachment func() (io.ReadCloser, error)) (engine.Job, error)
}

// Work serves the cluster until ctx ends, and returns ctx's error.
func (c *Cluster) Work(ctx context.Context, options WorkerOptions) (err error) {
	if options.Dir == "" || options.Job == nil && options.JobWithAttachment == nil {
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
	shared.RegisterActivityWithOptions(c.delist, activity.RegisterOptions{Name: delistActivity})
	shared.RegisterActivityWithOptions(c.tidy, activity.RegisterOptions{Name: tidyActivity})
	shared.RegisterActivityWithOptions(func(ctx context.Context, run string) ([]string, error) { return c.listWorkers(ctx, run, name) },
		activity.RegisterOptions{Name: listActivity})

	options.DisableWorkflowWorker = true
	own := worker.New(c.temporal, name, options)
	own.RegisterActivityWithOptions(h.round, activity.RegisterOptions{Name: roundActivity})
	own.RegisterActivityWithOptions(func(context.Context) error { return nil }, activity.RegisterOptions{Name: pingActivity})

	if err := c.enrol(ctx, name); err != nil {
		return fmt.Errorf("writing to the bucket: %w", err)
	}
	defer func() { _ = c.delist(ctx, name) }() // else the next roll call does
	for _, w := range []worker.Worker{own, shared} {
		if err := w.Start(); err != nil {
			return fmt.Errorf("starting the worker: %w", err)
		}
		defer w.Stop()
	}
	c.note("Worker %s is serving the queue %s.", name, c.queue)
	for ticks := time.Tick(renewEvery); ; {
		if err := h.releaseUnused(ctx); err != nil {
			c.note("Unused graphs could not be deleted: %v", err)
		}
		select {
		case <-ctx.Done():
			return ctx.Err()
		case err := <-fatal:
			return fmt.Errorf("the worker cannot go on: %w", err)
		case <-ticks:
		}
		if err := c.enrol(ctx, name); err != nil && ctx.Err() == nil {
			c.note("The worker cannot write to the bucket: %v", err)
		}
	}
}

func (c *Cluster) tidy(ctx context.Context, run string, serial int) error {
	defer keepBeating(ctx)()
	return c.bucket.Remove(ctx, runPrefix(run), serialPrefix(run, serial))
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
