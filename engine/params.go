package engine

import (
	"strings"

	"github.com/ooc/ooc/shards"
)

// WithParams returns job with params added to the Params of its program.
func WithParams(job Job, params string) Job { return withParams{job, params} }

type withParams struct {
	job    Job
	params string
}

func (w withParams) Plan(graph *shards.Graph, kind Kind, scheduler Scheduler) (*Plan, error) {
	plan, err := w.job.Plan(graph, kind, scheduler)
	if err != nil {
		return nil, err
	}
	plan.Identity.Params = strings.TrimSpace(plan.Identity.Params + " " + w.params)
	return plan, nil
}
