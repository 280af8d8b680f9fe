package plan

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"path/filepath"
	"runtime/debug"

	"github.com/ooc/ooc/checkpoint"
	"github.com/ooc/ooc/engine"
	"github.com/ooc/ooc/internal/budget"
	"github.com/ooc/ooc/internal/fault"
	"github.com/ooc/ooc/internal/paged"
	"github.com/ooc/ooc/storage"
)

// A pipeline is one attempt at an engine.Pipeline. Its steps are numbered as they are taken, and each
// has a directory, with a run or a graph in it. The pipeline's own run has no checkpoint until the
// last step is done. Its methods throw.
type pipeline struct {
	plan   *Plan
	ctx    context.Context
	config Config
	fs     storage.FS
	dir    string
	steps  int
	// running is the graph whose step is being taken.
	running *level
	// done sums up the steps that are done, and stats what this attempt did of them.
	done  checkpoint.Marker
	stats engine.Stats
}

// runPipeline saves the result twice: first as an ordinary checkpoint, and as the final one only when
// the steps are removed. So no kill leaves them beside a finished run.
func (p *Plan) runPipeline(ctx context.Context, store *checkpoint.Run, config Config) (stats engine.Stats, err error) {
	l := &pipeline{plan: p, ctx: ctx, config: config}
	l.fs, l.dir = store.Steps()
	defer func() { stats = l.stats }()
	defer fault.Catch(&err)
	if store.Status().Latest() == nil {
		result := l.takeSteps()
		l.done.Facts = result.marker.Facts
		l.done.Converged = result.marker.Converged
		l.save(store, l.done, func(values *paged.Column) { result.copyTo(values) })
	}
	fault.Throw(l.fs.RemoveAll(l.dir))
	marker := store.Status().Latest().Marker
	marker.Final = true
	l.save(store, marker, func(*paged.Column) {})
	return l.stats, nil
}

func (l *pipeline) takeSteps() *outcome {
	defer func() {
		switch caught := recover().(type) {
		case nil:
		case fault.Thrown:
			panic(caught)
		default:
			fault.Throw(&engine.PanicError{Where: "between steps", Value: fmt.Sprint(caught), Stack: debug.Stack()})
		}
	}()
	graph, name := l.plan.job.Graph, l.plan.Identity.Program
	fault.Throw(l.fs.MkdirAll(l.dir))
	root := &level{pipeline: l, info: graph.Info}
	result, _ := l.plan.job.Spec.Steps(root).(*outcome)
	if result == nil || result.level != root {
		fault.Throw(fault.Invalid("the Steps of %s must return an Outcome of the Graph that they are given", name))
	}
	if result.schema.Layout != l.plan.Schema.Layout {
		fault.Throw(fault.Invalid("the values of %s are %s, and those of its last step are %s", name, l.plan.Schema.Layout, result.schema.Layout))
	}
	return result
}

// save takes a checkpoint of the pipeline's own run, after fill has changed its values.
func (l *pipeline) save(store *checkpoint.Run, marker checkpoint.Marker, fill func(values *paged.Column)) {
	size, vertices := l.plan.Schema.Size, int64(l.plan.job.Graph.Vertices)
	pool, err := store.NewPool(min(budget.Usable(l.config.Memory)/2, 2*vertices*int64(size)+budget.MiB), store.Status().Latest())
	fault.Throw(err)
	defer pool.Close()
	values := pool.Column(ValuesColumn, size)
	fill(values)
	done := func(id int, err error) {
		if err == nil && marker.Final {
			l.report("", engine.Progress{Checkpoint: id})
		}
	}
	cut := checkpoint.Cut{Marker: marker, Columns: []*paged.Column{values}, State: func(io.Writer) error { return nil }, Keep: 1, Done: done}
	fault.Throw(cmp.Or(store.Save(pool, cut), store.Wait()))
}

// nextDir returns the directory of the next step.
func (l *pipeline) nextDir() string {
	fault.Throw(l.ctx.Err())
	l.steps++
	return filepath.Join(l.dir, fmt.Sprint(l.steps))
}

// report shows a step's progress as that of the whole pipeline.
func (l *pipeline) report(stage string, progress engine.Progress) {
	if l.config.Progress != nil {
		progress.Stage = stage
		progress.Superstep += l.done.Superstep
		progress.Updates += l.done.Updates
		l.config.Progress(progress)
	}
}

func (l *pipeline) count(step engine.Stats) {
	s := &l.stats
	s.Workers = max(s.Workers, step.Workers)
	s.Stalls += step.Stalls
	s.LockWait += step.LockWait
	s.CacheHits += step.CacheHits
	s.CacheMisses += step.CacheMisses
	s.BytesRead += step.BytesRead
	s.Checkpoints += step.Checkpoints
	s.Paused += step.Paused
}
