// Package cluster runs programs on workers on many machines, in any engine.
//
// Temporal schedules the rounds, notices failures and keeps the loop alive. It carries only keys and
// counts: the graph, and all that partitions exchange, go through a bucket. docs/cluster.md is the guide.
//
// It may import ooc and any package below it.
package cluster

import (
	"cmp"
	"context"
	"fmt"
	"log/slog"

	"go.temporal.io/sdk/client"
	"go.temporal.io/sdk/contrib/envconfig"
	"go.temporal.io/sdk/log"

	"github.com/ooc/ooc/cluster/internal/bucket"
	"github.com/ooc/ooc/internal/budget"
	"github.com/ooc/ooc/internal/fault"
	"github.com/ooc/ooc/storage"
)

const (
	// Overhead is the memory that a process needs for Temporal and the bucket, beside a store's.
	Overhead = Code + 20*budget.MiB
	// Code is the part of Overhead that is not on the Go heap.
	Code = 28 * budget.MiB
	// MostPartitions keeps the keys of one round within what Temporal takes in one message.
	MostPartitions = 64
	// DefaultQueue is the task queue of the workers of ooc-cluster.
	DefaultQueue = "ooc"
)

// Overhead pays for the code of Temporal and the bucket, so a store's budget need not.
func init() { budget.CountCode(Code) }

var disk storage.FS

// Config says where a cluster is. Workers and those who start runs must agree on it.
type Config struct {
	// Temporal is the server's HOST:PORT. Its default, the namespace, TLS and credentials come from
	// Temporal's own environment variables and configuration file.
	Temporal string
	// Bucket is a directory that all machines share, or a URL such as s3://name?region=eu-west-1.
	Bucket string
	// Queue is the task queue. All its workers must know the same programs. "" is DefaultQueue.
	Queue string
	// Note, if set, is told what is happening, a line at a time, from any goroutine.
	Note func(format string, args ...any)
}

// A Cluster is a connection to Temporal and the bucket.
type Cluster struct {
	temporal client.Client
	bucket   *bucket.Bucket
	queue    string
	note     func(format string, args ...any)
}

// Connect connects to a cluster.
func Connect(ctx context.Context, config Config) (*Cluster, error) {
	options, err := envconfig.LoadDefaultClientOptions()
	if err != nil {
		return nil, fault.Invalid("Temporal's settings: %w", err)
	}
	options.HostPort = cmp.Or(config.Temporal, options.HostPort, client.DefaultHostPort)
	options.Logger = log.NewStructuredLogger(slog.New(slog.DiscardHandler))
	c := &Cluster{queue: cmp.Or(config.Queue, DefaultQueue), note: config.Note}
	if c.note == nil {
		c.note = func(string, ...any) {}
	}
	if c.bucket, err = bucket.Open(ctx, config.Bucket); err != nil {
		return nil, err
	}
	if c.temporal, err = client.DialContext(ctx, options); err != nil {
		_ = c.bucket.Close()
		return nil, fmt.Errorf("reaching Temporal at %s: %w", options.HostPort, cmp.Or(ctx.Err(), err))
	}
	return c, nil
}

// Close closes the connection. Runs go on without it.
func (c *Cluster) Close() error {
	c.temporal.Close()
	return c.bucket.Close()
}

// withoutOverhead returns what is left of a process's budget for a store.
func withoutOverhead(memory int64) (int64, error) {
	if memory < budget.Least+Overhead {
		return 0, budget.TooSmall(memory, budget.Least+Overhead)
	}
	return memory - Overhead, nil
}
