package engine

import (
	"strings"

	"github.com/ooc/ooc/internal/engine/program"
	"github.com/ooc/ooc/internal/fault"
)

// A Job is what a store runs: a [Program] of any types, or a choice between programs.
type Job interface {
	// Compile checks the job, and hides its types from the engines. Only ooc itself calls it.
	Compile(target program.Target) (*program.Spec, error)
}

// Either is one algorithm in two forms: async for when an async engine is asked for, else sync.
func Either(sync, async Job) Job {
	return choice{sync, async, func(target program.Target) bool { return target.Async }}
}

// OnCluster is one algorithm in two forms: cluster for a run on several machines, else single.
// It is for algorithms whose best form uses something that a cluster refuses.
func OnCluster(single, cluster Job) Job {
	return choice{single, cluster, func(target program.Target) bool { return target.Partitioned }}
}

// WhenSerializable is one algorithm in two forms: serializable for when that engine is asked for, else usual.
func WhenSerializable(usual, serializable Job) Job {
	return choice{usual, serializable, func(target program.Target) bool { return target.Serializable }}
}

// BySize is one algorithm in two forms: large for a graph of more than so many vertices, else small.
func BySize(small, large Job, vertices int64) Job {
	return choice{small, large, func(target program.Target) bool { return target.Vertices > vertices }}
}

type choice struct {
	usual, special Job
	isSpecial      func(program.Target) bool
}

func (c choice) Compile(target program.Target) (*program.Spec, error) {
	if c.isSpecial(target) {
		return c.special.Compile(target)
	}
	return c.usual.Compile(target)
}

// WithParams returns job with params added to the Params of its program.
func WithParams(job Job, params string) Job { return withParams{job, params} }

type withParams struct {
	job    Job
	params string
}

func (w withParams) Compile(target program.Target) (*program.Spec, error) {
	spec, err := w.job.Compile(target)
	if err != nil {
		return nil, err
	}
	spec.Params = strings.TrimSpace(spec.Params + " " + w.params)
	return spec, nil
}

// Refuse returns a Job that cannot be run, for a constructor that was given wrong parameters.
func Refuse(reason error) Job { return refusal{reason} }

type refusal struct{ reason error }

func (r refusal) Compile(program.Target) (*program.Spec, error) {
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
