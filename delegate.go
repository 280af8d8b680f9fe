package ooc

import (
	"context"

	"github.com/ooc/ooc/checkpoint"
	"github.com/ooc/ooc/engine"
	"github.com/ooc/ooc/shards"
)

// A Delegate does the work of a run elsewhere. The store still names, locks and keeps the run.
type Delegate interface {
	// Accept refuses a plan that cannot be run there, before anything is written.
	Accept(plan *engine.Plan, config engine.Config) error
	// Run is [engine.Plan.Run]: it leaves the result as the run's last checkpoint.
	Run(ctx context.Context, work Delegation) error
}

// A Delegation is what a Delegate is given to run.
type Delegation struct {
	Options RunOptions
	Plan    *engine.Plan
	Config  engine.Config
	Run     *checkpoint.Run
	Graph   *shards.Graph
	// GraphDir holds the sealed graph. In RunDir, and beside GraphDir, a Delegate may keep files.
	GraphDir, RunDir string
	// Attempt has Rejoined and Stats for the Delegate to fill in.
	Attempt *Attempt
}

func (r *runner) checkPlan() error {
	if delegate := r.options.Delegate; delegate != nil {
		return delegate.Accept(r.plan, r.config)
	}
	return r.plan.Fits(r.config)
}

func (r *runner) runPlan(ctx context.Context, run *checkpoint.Run) (err error) {
	if delegate := r.options.Delegate; delegate != nil {
		return delegate.Run(ctx, Delegation{r.options, r.plan, r.config, run, r.graph, r.graphDir(r.generation), r.runDir(r.name), &r.attempt})
	}
	r.attempt.Stats, err = r.plan.Run(ctx, run, r.config)
	return err
}
