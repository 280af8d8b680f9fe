// Package plan is the way into the engines. It checks a job against a graph, picks an engine, says
// what identifies the run, and runs it.
//
// It may import derive, for pipelines, and every other package of the engine. None of them imports it.
package plan

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"reflect"

	"github.com/RoaringBitmap/roaring/v2"
	"github.com/zeebo/xxh3"

	"github.com/ooc/ooc/checkpoint"
	"github.com/ooc/ooc/engine"
	"github.com/ooc/ooc/internal/budget"
	"github.com/ooc/ooc/internal/engine/exec"
	"github.com/ooc/ooc/internal/engine/partition"
	"github.com/ooc/ooc/internal/engine/program"
	"github.com/ooc/ooc/internal/fault"
	"github.com/ooc/ooc/shards"
	"github.com/ooc/ooc/storage"
)

// ValuesColumn names the column of every checkpoint that holds the vertices' values, by position.
const ValuesColumn = exec.ValuesColumn

// Config is what may change between the attempts at a run.
type Config = exec.Config

// Identity is everything that decides what a run's state means. Two runs that agree on it, on one
// graph, can carry on from each other's checkpoints.
type Identity struct {
	Program string `json:"program"`
	Version int    `json:"version"`
	Params  string `json:"params"`
	// Digest covers the program's types, sources and starting values.
	Digest    string           `json:"digest"`
	Engine    engine.Kind      `json:"engine"`
	Scheduler engine.Scheduler `json:"scheduler,omitempty"`
}

// A Request says how a job is to run. The zero value leaves all to the plan.
type Request struct {
	Engine    engine.Kind
	Scheduler engine.Scheduler
	// Partitioned is set for a run on a cluster.
	Partitioned bool
}

// A Plan is a job that is ready to run on one graph.
type Plan struct {
	Identity Identity
	Schema   engine.Schema
	// Reason says why the engine was chosen. It is empty if one was asked for.
	Reason string
	// Request is what the plan was made with.
	Request Request
	// TrustVersion is the program's.
	TrustVersion bool

	job exec.Job
	// isAuto says that neither an engine nor a scheduler was asked for.
	isAuto bool
}

// lookupBytes is the cache for finding sources, which is touched only as far as they need it.
const lookupBytes = 12 * budget.MiB

// New checks a job against a graph, and settles its engine and scheduler.
func New(job engine.Job, graph *shards.Graph, request Request) (p *Plan, err error) {
	defer fault.Catch(&err)
	wantsAsync := request.Engine == engine.Async || request.Engine == engine.Serializable || request.Engine != engine.Sync && request.Scheduler != ""
	spec, err := job.Compile(program.Target{Async: wantsAsync, Serializable: request.Engine == engine.Serializable, Partitioned: request.Partitioned, Vertices: int64(graph.Vertices)})
	if err != nil {
		return nil, err
	}
	// This comes first, so that no other refusal gives advice that a cluster would refuse in turn.
	if err := partition.Check(spec); err != nil && request.Partitioned {
		return nil, err
	}
	p = &Plan{Request: request, TrustVersion: spec.TrustVersion, job: exec.Job{Spec: spec, Graph: graph, Sources: roaring.New()}}
	p.Schema, err = schemaOf(spec)
	if err != nil {
		return nil, err
	}
	var cacheBytes int64
	if spec.Sources != nil {
		cacheBytes = lookupBytes
	}
	pages, err := graph.NewCache(cacheBytes, 1)
	if err != nil {
		return nil, err
	}
	defer pages.Close()
	reader := graph.NewReader(pages)
	fault.Throw(p.checkWeights(reader))
	p.findSources(reader)
	fault.Throw(p.chooseEngine(request, reader))
	p.Identity = Identity{spec.Name, spec.Version, spec.Params, p.digest(), p.job.Kind, p.job.Scheduler}
	return p, nil
}

func (p *Plan) checkWeights(reader *shards.Reader) error {
	spec, graph := p.job.Spec, p.job.Graph
	if spec.Weights != nil && !graph.Weighted {
		return fault.Invalid("%s needs weights here, and this graph has none: ingest it with %s", spec.Name, fault.Option("Files.WeightColumn", "--weight-column"))
	}
	if edge, found := graph.NegativeEdge(); found && spec.NonNegative {
		from, to := reader.AppendID(nil, reader.Rank(edge.Neighbor)), reader.AppendID(nil, reader.Rank(edge.Master))
		return fault.Invalid("%s takes no negative weight, and the edge from %q to %q weighs %v", spec.Name, from, to, edge.Weight)
	}
	return nil
}

// findSources throws.
func (p *Plan) findSources(reader *shards.Reader) {
	job := &p.job
	if job.Spec.Sources == nil {
		return
	}
	for id, err := range job.Spec.Sources {
		fault.Throw(err)
		if !job.Spec.SkipMissing {
			job.Sources.Add(exec.Find(reader, id, "source"))
		} else if rank, found := reader.Find(id); found {
			job.Sources.Add(reader.Position(rank))
		} else {
			job.MissingSources++
		}
	}
	// With no sources every vertex would run first, which is not what a list of them can mean.
	if job.MissingSources > 0 && job.Sources.IsEmpty() {
		fault.Throw(fault.Invalid("none of the %d sources is a vertex of this graph", job.MissingSources))
	} else if job.Sources.IsEmpty() {
		fault.Throw(fault.Invalid("the list of sources is empty"))
	}
}

// HasResultsOf reports whether a run of an earlier version of the job, with the same parameters, has
// its results. The digest may differ by the types only if the job starts from nothing else.
func (p *Plan) HasResultsOf(earlier Identity) bool {
	spec := p.job.Spec
	isGivenData := spec.Sources != nil || spec.Values != nil || spec.EdgeData.Values != nil || len(spec.Inputs) > 0
	return spec.SameResultsSince > 0 && earlier.Version >= spec.SameResultsSince && (earlier.Digest == p.Identity.Digest || !isGivenData)
}

// digest also refuses types that hold pointers. It throws. Stored runs are known by its result, so
// what it gives for a job must never change.
func (p *Plan) digest() string {
	job, hash := &p.job, xxh3.New()
	for _, t := range []reflect.Type{job.Spec.Value, job.Spec.Message, job.Spec.Aggregate, job.Spec.Edge} {
		if t != nil {
			layout, err := LayoutOf(t)
			fault.Throw(err)
			fmt.Fprintln(hash, layout)
		}
	}
	writePositions(hash, job.Sources)
	if job.Spec.Values != nil {
		// A sum does not depend on the order, which for a map differs each time.
		for value := range job.Spec.Values {
			job.ValuesSum += value.Hash
		}
		fmt.Fprintln(hash, job.ValuesSum)
	}
	if data := &job.Spec.EdgeData; data.Values != nil {
		for value := range data.Values {
			job.EdgeValuesSum += value.Hash
		}
		fmt.Fprintln(hash, "edges", job.EdgeValuesSum)
	}
	if job.Spec.EdgeData.Keep {
		fmt.Fprintln(hash, "keeps edges")
	}
	for _, input := range job.Spec.Inputs {
		identity, err := input.Source.Identify(job.Graph, input.Type)
		fault.Throw(err)
		fmt.Fprintln(hash, "input", identity)
	}
	if job.Spec.SkipMissing {
		fmt.Fprintln(hash, "missing", job.MissingSources)
	}
	return fmt.Sprintf("%016x", hash.Sum64())
}

// writePositions writes what fmt.Println would for a slice of them.
func writePositions(to io.Writer, positions *roaring.Bitmap) {
	fmt.Fprint(to, "[")
	separator := ""
	for rest := positions.Iterator(); rest.HasNext(); {
		fmt.Fprint(to, separator, rest.Next())
		separator = " "
	}
	fmt.Fprintln(to, "]")
}

// Fits refuses a budget that the plan cannot run in, naming the least.
func (p *Plan) Fits(config Config) error {
	_, err := p.shares(config)
	return err
}

// Run carries on from the latest checkpoint in store, or starts, and leaves the result as its last.
// When ctx ends it takes a checkpoint and returns ctx's error. The run must not be finished.
func (p *Plan) Run(ctx context.Context, store *checkpoint.Run, config Config) (engine.Stats, error) {
	if p.job.Spec.Steps != nil {
		return p.runPipeline(ctx, store, config)
	}
	shares, err := p.shares(config)
	if err != nil {
		return engine.Stats{}, err
	}
	pool, err := store.NewPool(shares.Pool, store.Status().Latest())
	if err != nil {
		return engine.Stats{}, err
	}
	run, err := exec.NewRun(&p.job, config, shares, pool)
	if err != nil {
		return engine.Stats{}, err
	}
	err = run.Under(ctx, func() {
		run.Driver = p.newDriver(run)
		run.Execute(store)
	})
	err = cmp.Or(err, run.Close())
	return run.Stats, err
}

// SplitsGathers reports whether the job lets a cluster split a gather of floats.
func (p *Plan) SplitsGathers() bool { return p.job.Spec.SplitGathers }

// Partition returns one of count partitions. What does not fit in memory is swapped to a file in dir.
func (p *Plan) Partition(config Config, fs storage.FS, dir string, number, count int) (*partition.Partition, error) {
	return partition.New(&p.job, config, fs, dir, number, count)
}
