package algorithms

import (
	"cmp"

	"github.com/spf13/pflag"

	"github.com/ooc/ooc/algo"
	"github.com/ooc/ooc/engine"
	"github.com/ooc/ooc/internal/cli/app"
	"github.com/ooc/ooc/internal/fault"
)

func init() {
	register(algorithm{
		name: "pagerank", summary: "Rank vertices by the links that lead to them",
		example: "--iterations 20 --output ranks.csv", flags: pageRankFlags,
	})
}

func pageRankFlags(flags *pflag.FlagSet) build {
	var options algo.PageRankOptions
	flags.Float64Var(&options.Damping, "damping", 0.85, "the chance of following an edge, and not jumping")
	flags.IntVar(&options.Iterations, "iterations", 0, "do exactly so many iterations, in place of --tolerance")
	flags.Float64Var(&options.Tolerance, "tolerance", 1e-6, "stop once another iteration would change the ranks by less, in total")
	flags.BoolVar(&options.Weighted, "weighted", false, "follow edges in proportion to their weights")
	sources := addSourceFlags(flags, "a vertex that jumps land on, for personalised ranks")
	return func(call *Call) (engine.Job, error) {
		if options.Damping > 1 {
			return nil, fault.Invalid("--damping cannot be above 1")
		}
		err := cmp.Or(app.Positive(flags, "damping", options.Damping), checkStopping(flags, options.Iterations, options.Tolerance), sources.read(call))
		options.Sources, options.SourceIDs, options.SkipMissing = sources.ids, sources.more, sources.skipMissing
		return algo.PageRank(options), err
	}
}
