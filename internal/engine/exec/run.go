package exec

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"slices"
	"sync/atomic"
	"time"

	"github.com/ooc/ooc/bitmap"
	"github.com/ooc/ooc/cache"
	"github.com/ooc/ooc/checkpoint"
	"github.com/ooc/ooc/engine"
	"github.com/ooc/ooc/internal/engine/program"
	"github.com/ooc/ooc/internal/fault"
	"github.com/ooc/ooc/internal/paged"
	"github.com/ooc/ooc/shards"
)

// A Run is one attempt at a Job.
type Run struct {
	Job    *Job
	Spec   *program.Spec
	Graph  *shards.Graph
	Layout *shards.Layout
	Config Config
	Shares Shares
	Pool   *paged.Pool
	// EdgeData is nil if the program has none.
	Values, Mirrors, Inbox, EdgeData *paged.Column

	Shared   program.Shared
	Instance program.Instance
	Workers  []*Worker
	Driver   Driver
	// Own is the shards that passes cover: all of them, except on a cluster.
	Own Range
	// Reduce receives each shard's tally, in order of stage and shard. It is Instance.Reduce,
	// except on a cluster.
	Reduce func(part []byte)

	// A checkpoint holds these, the aggregates, Shared.Superstep and the Driver's own state.
	Step    program.Step
	Place   Place
	Updates atomic.Int64

	Progress *Reporter
	Stats    engine.Stats

	ctx   context.Context
	cache *cache.Cache
	// store is nil on a cluster, where a partition takes no checkpoints of its own.
	store *checkpoint.Run
	timer *time.Timer
	// interrupt asks the workers to come back: a checkpoint is due, ctx has ended, or one has failed.
	interrupt, failed atomic.Bool
	// tallies holds those of a pass, by shard.
	tallies []byte
	loans   int
}

// A Driver is one of the engines.
type Driver interface {
	// Advance runs vertices until it is time for Between.
	Advance()
	// IsQuiet reports whether Advance would find nothing to do.
	IsQuiet() bool
	Wake(position uint32)
	WakeAll()
	WakeDeferred(superstep int64)
	Revive()

	// Snapshot fills in the engine's counts, and returns those of its columns that hold anything.
	Snapshot(marker *checkpoint.Marker) []*paged.Column
	WriteState(to io.Writer) error
	// ReadState reads what WriteState wrote when StateVersion was version.
	ReadState(from io.Reader, version int) error
}

// A Frontier is what one engine passes to another: the vertices that are to run, those of them with a
// message in the inbox, and those that have retired.
type Frontier struct{ Queued, Signalled, Retired bitmap.Dense }

// NewRun takes over pool, which has the size that shares gives it. The caller then sets Driver.
func NewRun(job *Job, config Config, shares Shares, pool *paged.Pool) (*Run, error) {
	spec, graph := job.Spec, job.Graph
	pages, err := graph.NewCache(shares.Cache, shares.Workers)
	if err != nil {
		return nil, cmp.Or(err, pool.Close())
	}
	pages.AdmitOnReuse()
	sources := int64(job.Sources.GetCardinality())
	r := &Run{
		Job: job, Spec: spec, Graph: graph, Layout: graph.Layout, Config: config, Shares: shares, Pool: pool,
		Shared:   program.Shared{Graph: graph, Weights: spec.Weights, Sources: job.Sources, SourceCount: sources},
		Instance: spec.NewInstance(), Own: Range{0, graph.Layout.Count()},
		Step: program.Step{Vertices: int64(graph.Vertices), Sources: sources, Directed: graph.Directed},
		ctx:  context.Background(), cache: pages, tallies: make([]byte, graph.Layout.Count()*spec.AggregateSize()),
	}
	r.Reduce = r.Instance.Reduce
	r.Step.Source = r.source
	r.Values = r.VertexColumn(ValuesColumn, spec.ValueSize())
	r.Mirrors = r.VertexColumn("mirrors", spec.MessageSize())
	r.Inbox = r.VertexColumn("inbox", spec.SentSize())
	if spec.Edge != nil {
		r.EdgeData = pool.Column(EdgesColumn, int(spec.Edge.Size())).Expect(max(1, graph.EdgeSlots()))
	}
	for number := range shares.Workers {
		r.Workers = append(r.Workers, r.newWorker(number))
	}
	r.Progress = startReporter(config.Progress, &r.Updates)
	return r, nil
}

// VertexColumn returns the column of a name, with a value of a size for each vertex.
func (r *Run) VertexColumn(name string, size int) *paged.Column {
	return r.Pool.Column(name, size).Expect(int64(r.Graph.Vertices))
}

// Close waits for a checkpoint that is being written, frees the memory, and completes Stats.
func (r *Run) Close() (err error) {
	if r.store != nil {
		err = r.store.Wait()
		r.timer.Stop()
	}
	r.Progress.stop()
	r.Stats.Workers = len(r.Workers)
	r.Stats.BytesRead = r.Pool.BytesRead()
	for _, w := range r.Workers {
		hits, misses := w.Reader.CacheCounts()
		r.Stats.CacheHits += hits
		r.Stats.CacheMisses += misses
		r.Stats.BytesRead += w.Reader.BytesRead
	}
	r.cache.Close()
	return cmp.Or(err, r.Pool.Close())
}

// Phase returns the phase that is running.
func (r *Run) Phase() *program.Phase { return &r.Spec.Phases[r.Step.Phase] }

// Masters returns the number of vertices in a shard.
func (r *Run) Masters(shard int) int {
	lo, hi := r.Layout.Range(shard)
	return int(hi - lo)
}

// Under calls work, interrupts it when ctx ends, and returns what it throws or the program's panic.
func (r *Run) Under(ctx context.Context, work func()) (err error) {
	r.ctx = ctx
	defer context.AfterFunc(ctx, r.Interrupt)()
	defer recoverInto(&err, func() string { return "between supersteps" })
	work()
	return nil
}

// Execute carries on from the latest checkpoint in store, or starts, and leaves the result as its
// last. When the context ends it takes a checkpoint, and throws the context's error.
func (r *Run) Execute(store *checkpoint.Run) {
	r.startCheckpoints(store)
	if latest := store.Status().Latest(); latest != nil {
		r.resume(latest)
	} else {
		r.SupplyValues()
	}
	if r.Place.Stage == Initialising {
		r.Initialise()
		r.Between()
	}
	for !r.Step.Stop {
		if r.Interrupted() || r.ctx.Err() != nil {
			r.Pause()
		}
		r.Driver.Advance()
		r.Between()
	}
	r.finish()
}

// SupplyValues stores all that the vertices have before Init.
func (r *Run) SupplyValues() {
	r.supplyByID()
	r.supplyInputs()
	r.supplyEdges()
}

// supplyByID stores the program's starting values. They must be those that identify the run, or
// a second pass that ended early would be checkpointed as whole.
func (r *Run) supplyByID() {
	if r.Spec.Values == nil {
		return
	}
	w, supplied := r.Workers[0], bitmap.NewDense(r.Graph.Vertices)
	var sum uint64
	for value := range r.Spec.Values {
		fault.Throw(r.ctx.Err())
		position := Find(w.Reader, value.ID, "id of the starting value")
		if supplied.Has(position) {
			fault.Throw(fault.Invalid("the vertex %q is given two starting values", value.ID))
		}
		supplied.Add(position)
		copy(w.Values.Write(int(position)), value.Bytes)
		sum += value.Hash
	}
	fault.Throw(r.ctx.Err())
	if sum != r.Job.ValuesSum {
		fault.Throw(fault.Invalid("the Values of %s gave other values, or fewer, when they were read a second time: they must be the same each time", r.Spec.Name))
	}
}

// Initialise calls Init, and wakes the vertices that run first.
func (r *Run) Initialise() {
	if r.Spec.HasInit {
		pass := r.EveryShard()
		pass.Tallies = true
		r.ForShards(pass, func(w *Worker, shard int) { w.Runner.Init(r.Layout.Range(shard)) })
	}
	for sources := r.Job.Sources.Iterator(); sources.HasNext(); {
		r.Driver.Wake(sources.Next())
	}
	if r.Job.Sources.IsEmpty() {
		r.Driver.WakeAll()
	}
	r.Place.Stage = Starting
}

// Between calls Program.Between, and does what it asks.
func (r *Run) Between() {
	step := &r.Step
	step.Number = r.Shared.Superstep
	step.Quiet = r.Driver.IsQuiet()
	r.Instance.Between(step)
	if step.Phase < 0 || step.Phase >= len(r.Spec.Phases) {
		panic(fmt.Sprintf("there is no phase %d", step.Phase))
	}
	if step.Revive {
		r.Driver.Revive()
	}
	for _, position := range step.Woken {
		r.Driver.Wake(position)
	}
	slices.Sort(step.Deferred)
	for _, superstep := range slices.Backward(step.Deferred) { // each forgets those after it
		r.Driver.WakeDeferred(superstep)
	}
	if step.WakeAll {
		r.Driver.WakeAll()
	} else if step.Quiet && !step.Stop && len(step.Deferred) == 0 && len(step.Woken) == 0 {
		step.Requests = program.Requests{Stop: true, Converged: true}
	}
	r.Progress.step(step)
}

// source is program.Step.Source.
func (r *Run) source(number int64) (position, rank uint32) {
	reader, count := r.Workers[0].Reader, cmp.Or(r.Step.Sources, r.Step.Vertices)
	if r.Spec.Order != program.Lockstep || number < 0 || number >= count {
		panic(fmt.Sprintf("WakeSource needs the Order Lockstep and a number below %d, and was given %d", count, number))
	}
	if r.Step.Sources == 0 {
		return reader.Position(uint32(number)), uint32(number)
	}
	position, err := r.Job.Sources.Select(uint32(number))
	fault.Throw(err)
	return position, reader.Rank(position)
}
