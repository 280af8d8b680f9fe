package cluster

import (
	"cmp"
	"context"
	"crypto/rand"
	"fmt"
	"os"
	"path/filepath"
	"sync/atomic"
	"time"

	"github.com/ooc/ooc/engine"
	"github.com/ooc/ooc/internal/engine/partition"
	"github.com/ooc/ooc/internal/engine/plan"
	"github.com/ooc/ooc/internal/fault"
	"github.com/ooc/ooc/internal/human"
	"github.com/ooc/ooc/shards"
)

// parkingLimit is when a parked partition is taken to belong to a run that has ended.
const parkingLimit = time.Hour

// A host holds a worker's partitions. One is in memory, with the whole budget. If there are more,
// they take turns, and the others are parked in files.
type host struct {
	*Cluster
	// life ends with the worker. The graph is fetched under it, since it serves many rounds.
	life    context.Context
	options WorkerOptions
	fetched atomic.Int64

	// turn is a lock on what follows, which can be waited for with a context.
	turn chan struct{}
	// graph and plan are those of seat.run. They and the partition may be nil.
	graph     *shards.Graph
	plan      *plan.Plan
	partition *partition.Partition
	seat      seat
	parked    map[seat]parking
}

// A seat is a partition of a run that is about to do a round.
type seat struct {
	run                          string
	partition, partitions, round int
}

// supersedes reports whether two seats are of one partition, so that only one can be of use.
func (s seat) supersedes(other seat) bool {
	return s.run == other.run && s.partition == other.partition
}

type parking struct {
	path  string
	since time.Time
}

func newHost(life context.Context, c *Cluster, options WorkerOptions) (h *host, err error) {
	h = &host{Cluster: c, life: life, options: options, turn: make(chan struct{}, 1), parked: map[seat]parking{}}
	if err := cmp.Or(disk.RemoveAll(h.scratchDir()), disk.MkdirAll(h.scratchDir())); err != nil {
		return nil, err
	}
	return h, nil
}

func (h *host) scratchDir() string { return filepath.Join(h.options.Dir, "ooc-scratch") }

// close waits for the round that is under way, and lets no other begin.
func (h *host) close() error {
	h.turn <- struct{}{}
	h.dropPartition()
	return disk.RemoveAll(h.scratchDir())
}

// dropPartition frees what is in memory. None of it has changes that a failure to close could lose.
func (h *host) dropPartition() {
	h.closePartition()
	if h.graph != nil {
		_ = h.graph.Close()
	}
	h.graph, h.plan = nil, nil
}

func (h *host) closePartition() {
	if h.partition != nil {
		_ = h.partition.Close()
	}
	h.partition = nil
}

// openPartition replaces the partition in memory with one that has done nothing yet.
func (h *host) openPartition(ctx context.Context, wanted seat) (err error) {
	if h.closePartition(); h.plan == nil || h.seat.run != wanted.run {
		h.dropPartition()
		if err := h.openJob(ctx, wanted.run); err != nil {
			return err
		}
	}
	h.seat = wanted
	config := plan.Config{Memory: h.options.Limits.Memory, Threads: h.options.Limits.Threads}
	if h.partition, err = h.plan.Partition(config, disk, h.scratchDir(), wanted.partition, wanted.partitions); err != nil {
		return fmt.Errorf("on a worker, beside the %s that the cluster takes: %w", human.Bytes(Overhead), err)
	}
	return nil
}

func (h *host) openJob(ctx context.Context, run string) error {
	asked, err := getRecord[job](ctx, h.bucket, jobKey(run))
	if err != nil {
		return err
	}
	if asked.Protocol != protocolVersion {
		return fault.Invalid("the run speaks version %d of the cluster's protocol, and a worker version %d", asked.Protocol, protocolVersion)
	}
	built, err := h.options.Job(asked.Recipe)
	if err != nil {
		return fault.Invalid("a worker of the queue %s cannot build %s: %w", h.queue, asked.Identity.Program, err)
	}
	if h.graph, err = openReplica(h.life, h.bucket, asked.Graph, filepath.Join(h.options.Dir, "graphs"), &h.fetched); err != nil {
		return err
	}
	if h.plan, err = plan.New(built, h.graph, plan.Request{Engine: engine.Sync, Partitioned: true}); err == nil && h.plan.Identity != asked.Identity {
		return fault.Invalid("a worker of the queue %s built another program than the run's: %+v, not %+v", h.queue, h.plan.Identity, asked.Identity)
	}
	return err
}

// park saves the partition in memory to make way for another, and deletes those of no more use.
func (h *host) park(wanted seat) error {
	for parked, place := range h.parked {
		if parked != wanted && (wanted.supersedes(parked) || time.Since(place.since) > parkingLimit) {
			delete(h.parked, parked)
			_ = os.Remove(place.path) // the next start empties the directory
		}
	}
	if h.partition == nil || wanted.supersedes(h.seat) {
		return nil
	}
	path := filepath.Join(h.scratchDir(), rand.Text())
	file, err := os.Create(path)
	if err != nil {
		return err
	}
	packer := newPacker(file)
	if err := cmp.Or(h.partition.Save(packer), packer.Close(), file.Close()); err != nil {
		return cmp.Or(err, os.Remove(path))
	}
	h.parked[h.seat] = parking{path, time.Now()}
	return nil
}

// unpark loads the new partition from its file, if it has one.
func (h *host) unpark() (found bool, err error) {
	place, found := h.parked[h.seat]
	if !found {
		return false, nil
	}
	delete(h.parked, h.seat)
	defer os.Remove(place.path)
	file, err := os.Open(place.path)
	if err != nil {
		return true, err
	}
	return true, cmp.Or(h.partition.Load(newUnpacker(file)), file.Close())
}
