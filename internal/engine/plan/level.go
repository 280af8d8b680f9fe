package plan

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"encoding/json"
	"errors"
	"io/fs"

	"github.com/ooc/ooc/checkpoint"
	"github.com/ooc/ooc/engine"
	"github.com/ooc/ooc/internal/derive"
	"github.com/ooc/ooc/internal/engine/program"
	"github.com/ooc/ooc/internal/fault"
	"github.com/ooc/ooc/internal/ingest"
	"github.com/ooc/ooc/internal/paged"
	"github.com/ooc/ooc/internal/subgraph"
	"github.com/ooc/ooc/shards"
)

// A level is one of a pipeline's graphs. It implements program.Graph.
type level struct {
	*pipeline
	info shards.Info
	// parent is the level that it was contracted from, and graphDir where it is. The store's graph has neither.
	parent   *level
	graphDir string
}

func (v *level) Vertices() int64 { return int64(v.info.Vertices) }
func (v *level) Edges() int64    { return v.info.Edges }

// withGraph calls use with the level's graph, and says how many bytes the pipeline holds beside it.
// A contraction is open only while a step needs it.
func (v *level) withGraph(use func(graph *shards.Graph, held int64)) {
	graph, held := v.plan.job.Graph, int64(storedBytes)
	if v.parent != nil {
		held += graph.Resident()
		var err error
		graph, err = shards.Open(v.fs, v.graphDir)
		fault.Throw(err)
		defer graph.Close()
	}
	v.running = v
	defer func() { v.running = nil }()
	use(graph, held)
}

// compiler is a Job whose type is hidden.
type compiler func(program.Target) (*program.Spec, error)

func (c compiler) Compile(target program.Target) (*program.Spec, error) { return c(target) }

func (v *level) Run(stage string, compile func(program.Target) (*program.Spec, error)) program.Outcome {
	o := &outcome{level: v, runDir: v.nextDir()}
	v.withGraph(func(graph *shards.Graph, held int64) {
		step, err := New(compiler(compile), graph, Request{})
		fault.Throw(err)
		if step.job.Spec.Steps != nil {
			fault.Throw(fault.Invalid("a step of %s is a pipeline: call its Steps", v.plan.Identity.Program))
		}
		store := v.openRun(o.runDir, step.Identity)
		defer store.Close()
		if !store.Status().Finished() {
			config := v.config
			config.Held += held
			config.Keep = 0
			config.Progress = func(progress engine.Progress) {
				progress.Checkpoint = 0 // it is not one that the pipeline's run can show
				v.report(stage, progress)
			}
			stats, err := step.Run(v.ctx, store, config)
			v.count(stats)
			fault.Throw(err)
		}
		o.schema = step.Schema
		o.marker = store.Status().Latest().Marker
	})
	v.done.Superstep += o.marker.Superstep
	v.done.Updates += o.marker.Updates
	return o
}

// openRun opens a step's run at its newest whole checkpoint, or makes it.
func (l *pipeline) openRun(dir string, identity Identity) *checkpoint.Run {
	owner, err := json.Marshal(identity)
	fault.Throw(err)
	store, err := checkpoint.Open(l.fs, dir)
	if errors.Is(err, fs.ErrNotExist) {
		fault.Throw(l.fs.MkdirAll(dir))
		store, err = checkpoint.Create(l.fs, dir, owner)
	}
	fault.Throw(err)
	var stored bytes.Buffer
	err = json.Compact(&stored, store.Status().Owner)
	if err == nil && !bytes.Equal(stored.Bytes(), owner) {
		err = fault.Invalid("step %d of %s is not the one that an earlier attempt took: its Steps must do the same each time", l.steps, l.plan.Identity.Program)
	}
	if err == nil && !store.Status().Finished() {
		_, err = store.Recover(l.ctx)
	}
	if err != nil {
		fault.Throw(cmp.Or(err, store.Close()))
	}
	if store.Status().Latest() != nil {
		l.stats.ResumedSteps++
	}
	return store
}

func (v *level) Contract(stage string, groups program.Outcome, weights *shards.Rule) program.Graph {
	by, _ := groups.(*outcome)
	switch name := v.plan.Identity.Program; {
	case by == nil || by.level != v:
		fault.Throw(fault.Invalid("%s contracts a graph by groups that are not an Outcome of it", name))
	case by.schema.Fields[0].Size != 4 || by.schema.Fields[0].Kind == engine.FloatField:
		fault.Throw(fault.Invalid("%s contracts by the column %s, which is not an integer of 32 bits", name, by.schema.Fields[0].Name))
	case weights != nil && !v.info.Weighted:
		fault.Throw(fault.Invalid("%s contracts by weight, and this graph has none", name))
	}
	child := &level{pipeline: v.pipeline, parent: v, graphDir: v.nextDir()}
	var err error
	child.info, err = shards.ReadInfo(v.fs, child.graphDir)
	if errors.Is(err, fs.ErrNotExist) {
		v.withGraph(func(graph *shards.Graph, held int64) {
			by.withValues(func(values *paged.Column) {
				spec := contraction(graph, values, by.schema, weights)
				spec.Held = held
				spec.Contraction.DropsLoops = v.parent == nil
				child.build(stage, spec)
			})
		})
		return child
	}
	fault.Throw(err)
	v.stats.ResumedSteps++
	return child
}

func contraction(graph *shards.Graph, values *paged.Column, schema engine.Schema, weights *shards.Rule) derive.Spec {
	rule, offset := *cmp.Or(weights, new(shards.Sum)), schema.Fields[0].Offset
	read := func(first uint32, groups []int64) {
		cursor := values.Cursor(1)
		defer cursor.Release()
		for i := range groups {
			groups[i] = int64(binary.LittleEndian.Uint32(cursor.Read(int(first) + i)[offset:]))
		}
	}
	return derive.Spec{
		Subgraph: subgraph.Subgraph{Graph: graph, Rule: rule}, Undirected: true, KeepMap: true,
		Contraction: &derive.Contraction{Groups: read, Combine: rule, Simple: weights == nil},
	}
}

func (v *level) build(stage string, spec derive.Spec) {
	config := ingest.Config{FS: v.fs, Dir: v.graphDir, Scratch: v.graphDir + "-scratch", Memory: v.config.Memory, Threads: v.config.Threads}
	config.Progress = func(progress ingest.Progress) {
		v.report(stage+": "+progress.Phase, engine.Progress{Pass: float64(progress.Done) / float64(max(progress.Total, progress.Done, 1))})
	}
	summary, err := derive.Build(v.ctx, spec, config)
	fault.Throw(err)
	v.info = summary.Info
}
