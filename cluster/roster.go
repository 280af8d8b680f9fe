package cluster

import (
	"context"
	"encoding/hex"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/ooc/ooc/cluster/internal/bucket"
)

// The roster is an empty object in the bucket for each worker of a queue. It only says whom to
// call: whether a worker is alive is for Temporal to find out.

// renewEvery is how often a worker writes its entry again.
const renewEvery = 30 * time.Second

// Names are in hexadecimal, since not every character can be in a key.
func (c *Cluster) rosterPrefix() string {
	return "workers/" + hex.EncodeToString([]byte(c.queue)) + "."
}

func (c *Cluster) rosterKey(worker string) string {
	return c.rosterPrefix() + hex.EncodeToString([]byte(worker))
}

func (c *Cluster) enrol(ctx context.Context, worker string) error {
	return c.bucket.Put(ctx, c.rosterKey(worker), nil)
}

// delist spares later roll calls a wait for a worker that has stopped. One that has not enrols again.
func (c *Cluster) delist(ctx context.Context, worker string) error {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), pingLimit)
	defer cancel()
	return c.bucket.Delete(ctx, c.rosterKey(worker))
}

// listWorkers returns the workers on the roster, and self. It fails unless it is the run's bucket.
func (c *Cluster) listWorkers(ctx context.Context, run, self string) ([]string, error) {
	if c.bucket.Lacks(ctx, jobKey(run)) {
		return nil, errOtherBucket(run)
	}
	names := []string{self}
	err := c.bucket.List(ctx, c.rosterPrefix(), func(entry *bucket.Object) {
		if name, err := hex.DecodeString(strings.TrimPrefix(entry.Key, c.rosterPrefix())); err == nil {
			names = append(names, string(name))
		}
	})
	slices.Sort(names)
	return slices.Compact(names), err
}

func errOtherBucket(run string) error {
	return fmt.Errorf("a worker finds no %s in its bucket: the run and all workers must have the same one", jobKey(run))
}
