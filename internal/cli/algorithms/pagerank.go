package algorithms

import (
	"cmp"

	"github.com/spf13/pflag"

	"github.com/ooc/ooc"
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
	start := flags.String("start-from", "", "begin at the ranks of this `run`, which may be of an earlier version")
	sources := addSourceFlags(flags, "a vertex that jumps land on, for personalised ranks")
	return func(call *Call) (engine.Job, error) {
		if options.Damping > 1 {
			return nil, fault.Invalid("--damping cannot be above 1")
		}
		err := cmp.Or(app.Positive(flags, "damping", options.Damping), checkStopping(flags, options.Iterations, options.Tolerance), sources.read(call))
		options.Sources, options.SourceIDs, options.SkipMissing = sources.ids, sources.more, sources.skipMissing
		if flags.Changed("start-from") {
			call.Bind = func(store *ooc.Store) (err error) {
				options.StartFrom, err = startingRanks(call, store, *start)
				call.Job = algo.PageRank(options)
				return err
			}
		}
		return algo.PageRank(options), err
	}
}

// startingRanks finds the run to start from, and keeps its full name in the recipe.
func startingRanks(call *Call, store *ooc.Store, name string) (*ooc.Result, error) {
	name, err := FindRun(store, name)
	if err != nil {
		return nil, err
	}
	run, err := store.RunInfo(name)
	if err != nil {
		return nil, err
	}
	if run.Program != "pagerank" {
		return nil, fault.Invalid("--start-from takes a run of pagerank, and %s is one of %s", name, run.Program)
	}
	call.Recipe.drop("start-from")
	call.Recipe.add("start-from", name)
	return store.Result(name)
}
