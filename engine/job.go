package engine

import (
	"context"
	"time"

	"github.com/ooc/ooc/checkpoint"
	"github.com/ooc/ooc/internal/fault"
	"github.com/ooc/ooc/shards"
)

// A Job is a [Program] of any types, or the result of [Either].
type Job interface {
	// Plan checks the job against a graph, and settles Auto and the default scheduler.
	// Package ooc calls it; a program has no need to.
	Plan(graph *shards.Graph, kind Kind, scheduler Scheduler) (*Plan, error)
}

// Either is one algorithm in two forms: async for when an async engine is asked for, else sync.
func Either(sync, async Job) Job { return either{sync, async} }

type either struct{ sync, async Job }

func (e either) Plan(graph *shards.Graph, kind Kind, scheduler Scheduler) (*Plan, error) {
	if kind == Async || kind == Serializable || kind != Sync && scheduler != "" {
		return e.async.Plan(graph, kind, scheduler)
	}
	return e.sync.Plan(graph, kind, scheduler)
}

// Refuse returns a Job that cannot be run, for a constructor that was given wrong parameters.
func Refuse(reason error) Job { return refusal{reason} }

type refusal struct{ reason error }

func (r refusal) Plan(*shards.Graph, Kind, Scheduler) (*Plan, error) {
	return nil, fault.Invalid("%w", r.reason)
}

// A Kind names an engine. The zero Kind is Auto.
type Kind string

// The engines.
const (
	Auto         Kind = "auto"
	Sync         Kind = "sync"
	Async        Kind = "async"
	Serializable Kind = "serializable"
)

// A Scheduler names the order in which the async engines take vertices.
type Scheduler string

// The schedulers. The zero Scheduler is the program's own, or else FIFO.
const (
	FIFO     Scheduler = "fifo"
	Priority Scheduler = "priority"
	Sweep    Scheduler = "sweep"
)

// Identity is everything that decides what a run's state means. Two runs that agree on it, on one
// graph, can carry on from each other's checkpoints.
type Identity struct {
	Program string `json:"program"`
	Version int    `json:"version"`
	Params  string `json:"params"`
	// Digest covers the program's types, Sources and Values.
	Digest    string    `json:"digest"`
	Engine    Kind      `json:"engine"`
	Scheduler Scheduler `json:"scheduler,omitempty"`
}

// A Plan is a Job that is ready to run on one graph.
type Plan struct {
	Identity Identity
	Schema   Schema
	// Reason says why Auto chose the engine. It is empty if one was asked for.
	Reason string
	// TrustVersion is the program's.
	TrustVersion bool

	program planned
}

// planned hides a Program's types.
type planned interface {
	execute(ctx context.Context, run *checkpoint.Run, config Config) (Stats, error)
	fits(config Config) error
	divisible() error
	partition(scratch *checkpoint.Run, config Config, number, count int) (Partition, error)
}

// Fits refuses a budget that the plan cannot run in, naming the least.
func (p *Plan) Fits(config Config) error { return p.program.fits(config) }

// Run carries on from the run's latest checkpoint, or starts it, and leaves the result as its last.
// When ctx ends it takes a checkpoint and returns ctx's error. The run must not be finished.
func (p *Plan) Run(ctx context.Context, run *checkpoint.Run, config Config) (Stats, error) {
	return p.program.execute(ctx, run, config)
}

// Config is what may change between the attempts at a run. None of it changes the result.
type Config struct {
	// Memory is the whole budget, in bytes.
	Memory int64
	// Threads caps the workers, as the budget does too. 0 is every core.
	Threads int
	// CheckpointEvery is counted from the end of the last checkpoint. 0 is 30 seconds.
	CheckpointEvery time.Duration
	// Keep is how many checkpoints to keep. 0 is two while it runs, and then only the result.
	Keep int
	// Progress, if set, is called one call at a time: after each of the first supersteps, several
	// times a second after that, and for each checkpoint.
	Progress func(Progress)

	// usable, if set, replaces the usable part of Memory, so that small tests run out of core.
	usable int64
}

// Progress is a glimpse of a run.
type Progress struct {
	Superstep, Updates int64
	// Active is the vertices that ran in the last superstep, or that are queued.
	Active int64
	// Change and Done are the program's: see Step. They are 0 if it does not say.
	Change, Done float64
	// Checkpoint is the id of the one that has just become durable, or 0.
	Checkpoint int
}

// Stats are the figures of one attempt. The checkpoints have those of the whole run.
type Stats struct {
	Workers int `json:"workers"`
	// Stalls counts the times a vertex was parked to wait for a neighbour, and LockWait the time
	// that workers had only parked vertices left.
	Stalls   int64         `json:"stalls"`
	LockWait time.Duration `json:"lock_wait_ns"`
	// CacheHits and CacheMisses count pages of the graph. BytesRead includes sweeps and columns.
	CacheHits   int64 `json:"cache_hits"`
	CacheMisses int64 `json:"cache_misses"`
	BytesRead   int64 `json:"bytes_read"`
	// Checkpoints counts those taken, and Paused the time that they kept the workers waiting.
	Checkpoints int           `json:"checkpoints"`
	Paused      time.Duration `json:"paused_ns"`
}
