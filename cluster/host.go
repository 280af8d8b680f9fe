package cluster

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/ooc/ooc/cluster/internal/bucket"
	"github.com/ooc/ooc/cluster/internal/replica"
	"github.com/ooc/ooc/engine"
	"github.com/ooc/ooc/internal/engine/partition"
	"github.com/ooc/ooc/internal/engine/plan"
	"github.com/ooc/ooc/internal/fault"
	"github.com/ooc/ooc/internal/human"
	"github.com/ooc/ooc/shards"
)

// A host holds a worker's partitions. One is in memory, with the whole budget. If there are more,
// they take turns, and the others are parked in files.
type host struct {
	*Cluster
	// life ends with the worker. The graph is fetched under it, since it serves many rounds.
	life    context.Context
	options WorkerOptions
	copies  replica.Copies

	// turn is a lock on what follows, which can be waited for with a context.
	turn chan struct{}
	// parts, graph and plan are those of current.run. They and the partition may be nil.
	current   partitionID
	parts     []replica.Part
	graph     *shards.Graph
	plan      *plan.Plan
	partition *partition.Partition
	// latest has the last round that each partition completed here. The one in memory is as that left it.
	latest map[partitionID]*completedRound
}

type partitionID struct {
	run    string
	number int
}

type completedRound struct {
	order  order
	output *output
	// parked is the file that has the state after the round, if any has.
	parked string
}

func newHost(life context.Context, c *Cluster, options WorkerOptions) (*host, error) {
	h := &host{Cluster: c, life: life, options: options, turn: make(chan struct{}, 1), latest: map[partitionID]*completedRound{}}
	h.copies.Bucket = c.bucket
	h.copies.Dir = filepath.Join(options.Dir, "graphs")
	return h, cmp.Or(disk.RemoveAll(h.scratchDir()), disk.MkdirAll(h.scratchDir()))
}

func (h *host) scratchDir() string { return filepath.Join(h.options.Dir, "ooc-scratch") }

// close waits for the round that is under way, and lets no other begin.
func (h *host) close() error {
	h.turn <- struct{}{}
	h.closeJob()
	return disk.RemoveAll(h.scratchDir())
}

// closeJob frees what is in memory. None of it has changes that a failure to close could lose.
func (h *host) closeJob() {
	h.closePartition()
	if h.graph != nil {
		_ = h.graph.Close()
	}
	h.parts, h.graph, h.plan = nil, nil, nil
}

func (h *host) closePartition() {
	if h.partition != nil {
		_ = h.partition.Close()
	}
	h.partition = nil
}

// forgetRound drops what is known of a partition's last round.
func (h *host) forgetRound(id partitionID) {
	if last := h.latest[id]; last != nil && last.parked != "" {
		_ = os.Remove(last.parked) // the next start empties the directory
	}
	delete(h.latest, id)
}

// dropCopy closes the job, and deletes the copy of its graph so that it is fetched again.
func (h *host) dropCopy() {
	parts := h.parts
	h.closeJob()
	for _, part := range parts {
		if err := h.copies.Drop(part.Name); err != nil {
			h.note("The copy of graphs/%s could not be deleted: %v", part.Name, err)
		}
	}
}

// openPartition replaces the partition in memory with one that has done nothing yet.
func (h *host) openPartition(ctx context.Context, o order) (err error) {
	h.closePartition()
	if h.plan == nil || h.current.run != o.Run {
		h.closeJob()
		err = h.openJob(ctx, o.Run)
	}
	h.current = partitionID{o.Run, o.Partition}
	if err == nil {
		config := plan.Config{Memory: h.options.Limits.Memory, Threads: h.options.Limits.Threads}
		h.partition, err = h.plan.Partition(config, disk, h.scratchDir(), o.Partition, o.Partitions)
		if err != nil {
			err = fmt.Errorf("on a worker, beside the %s that the cluster takes: %w", human.Bytes(Overhead), err)
		}
	}
	if errors.Is(err, fault.ErrInvalid) {
		return unfitError{err}
	}
	return err
}

func (h *host) openJob(ctx context.Context, run string) error {
	asked, err := bucket.GetRecord[job](ctx, h.bucket, jobKey(run))
	switch {
	case errors.Is(err, fault.ErrDamaged):
		return fault.Invalid("%w", errOtherBucket(run))
	case err != nil:
		return err
	case asked.Protocol != protocolVersion:
		return fault.Invalid("the run speaks version %d of the cluster's protocol, and a worker version %d", asked.Protocol, protocolVersion)
	}
	built, err := h.build(ctx, asked)
	if err != nil {
		return err
	}
	h.parts = asked.Parts
	if h.graph, err = h.copies.Open(h.life, asked.Parts); err != nil {
		return err
	}
	if h.plan, err = plan.New(built, h.graph, asked.Request); err != nil {
		return err
	}
	if h.plan.Identity != asked.Identity {
		return fault.Invalid("a worker of the queue %s built another program than the run's: %+v, not %+v", h.queue, h.plan.Identity, asked.Identity)
	}
	return nil
}

func (h *host) build(ctx context.Context, asked job) (built engine.Job, err error) {
	var attachment func() (io.ReadCloser, error)
	if asked.Attachment != nil && h.options.JobWithAttachment != nil {
		path := filepath.Join(h.scratchDir(), "attachment")
		if err := h.download(ctx, *asked.Attachment, path); err != nil {
			return nil, err
		}
		attachment = func() (io.ReadCloser, error) { return os.Open(path) }
	}
	if h.options.JobWithAttachment != nil {
		built, err = h.options.JobWithAttachment(asked.Recipe, attachment)
	} else {
		built, err = h.options.Job(asked.Recipe)
	}
	if err != nil {
		return nil, fault.Invalid("a worker of the queue %s cannot build %s: %w", h.queue, asked.Identity.Program, err)
	}
	if asked.SplitGathers {
		built = SplitGathers(built)
	}
	return built, nil
}

func (h *host) download(ctx context.Context, section bucket.Section, path string) error {
	file, err := os.Create(path)
	if err != nil {
		return err
	}
	err = h.bucket.ReadSection(ctx, section, func(from io.Reader) error {
		_, err := io.Copy(file, from)
		return err
	})
	return cmp.Or(err, file.Close())
}

// park saves the partition in memory to make way for another.
func (h *host) park() error {
	path := filepath.Join(h.scratchDir(), rand.Text())
	file, err := os.Create(path)
	if err != nil {
		return err
	}
	packer := bucket.NewPacker(file)
	if err := cmp.Or(h.partition.Save(packer), packer.Close(), file.Close()); err != nil {
		return cmp.Or(err, os.Remove(path))
	}
	h.latest[h.current].parked = path
	return nil
}

// unpark loads the new partition from a file.
func (h *host) unpark(path string) error {
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	return cmp.Or(h.partition.Load(bucket.NewUnpacker(file)), file.Close())
}

// releaseUnused frees what belongs to runs that are over, and deletes the copies of graphs that have
// left the bucket. It does nothing while a round is under way.
func (h *host) releaseUnused(ctx context.Context) error {
	select {
	case h.turn <- struct{}{}:
		defer func() { <-h.turn }()
	default:
		return nil
	}
	ctx, cancel := context.WithTimeout(ctx, 5*time.Second) // a round may be waiting
	defer cancel()
	for id := range h.latest {
		if h.bucket.Lacks(ctx, jobKey(id.run)) {
			h.forgetRound(id)
		}
	}
	if h.latest[h.current] == nil {
		h.closeJob()
	}
	withdrawn, err := h.copies.Withdrawn(ctx)
	for _, name := range withdrawn {
		if !slices.ContainsFunc(h.parts, func(part replica.Part) bool { return part.Name == name }) {
			err = cmp.Or(err, h.copies.Drop(name))
			h.note("Deleted the copy of graphs/%s, which has left the bucket.", name)
		}
	}
	return err
}
