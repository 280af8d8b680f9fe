// Package delegate is the seam between a store and the cluster, which does the work of a run elsewhere.
// It may import catalog, the engine and what lies below them.
package delegate

import (
	"context"
	"encoding/json"
	"io"

	"github.com/ooc/ooc/checkpoint"
	"github.com/ooc/ooc/engine"
	"github.com/ooc/ooc/internal/catalog"
	"github.com/ooc/ooc/internal/engine/plan"
	"github.com/ooc/ooc/shards"
)

// A Delegate does the work of a run elsewhere. The store still names, locks and keeps the run.
type Delegate interface {
	// Accept refuses a plan that cannot be run there, before anything is written.
	Accept(job *plan.Plan, config plan.Config) error
	// Run leaves the result as the run's last checkpoint.
	Run(ctx context.Context, work Work) error
}

// Work is what a Delegate is given to run.
type Work struct {
	Slot catalog.Slot
	// Fresh, Recipe and Attach are those of ooc.RunOptions.
	Fresh  bool
	Recipe json.RawMessage
	Attach func(io.Writer) error

	Plan   *plan.Plan
	Config plan.Config
	Run    *checkpoint.Run
	Graph  *shards.Graph
	// GraphDirs hold the graph, which is sealed in the first. A Delegate may keep a file under the
	// name of each, with an extension.
	GraphDirs []string
	// Outcome is for the Delegate to fill in.
	Outcome *Outcome
}

// An Outcome is a Delegate's part of an ooc.Attempt.
type Outcome struct {
	// Rejoined says that the work was already under way.
	Rejoined bool
	Stats    engine.Stats
}
