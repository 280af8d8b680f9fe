package algorithms

import (
	"github.com/spf13/pflag"

	"github.com/ooc/ooc/internal/cli/app"

	"github.com/ooc/ooc/algo"
	"github.com/ooc/ooc/engine"
	"github.com/ooc/ooc/internal/fault"
)

func init() {
	register(algorithm{name: "bfs", summary: "Count the hops from the nearest source", example: "--source 42", flags: searchFlags(algo.BFS)})
	register(algorithm{
		name: "sssp", summary: "Find the weighted distance from the nearest source",
		example: "--source 42 --source 7", flags: searchFlags(algo.SSSP),
	})
}

func searchFlags(job func(algo.Search) engine.Job) func(*pflag.FlagSet) build {
	return func(flags *pflag.FlagSet) build {
		var search algo.Search
		sources := addSourceFlags(flags, "a vertex to start from")
		direction := "out"
		app.AddChoice(flags, &direction, "direction", "which way to follow edges", "out", "in", "both")
		flags.BoolVar(&search.Reverse, "reverse", false, "measure the way to the sources, not from them: the same as --direction in")
		limit := flags.Float64("limit", 0, "go no farther than this `distance`; the rest count as not reached")
		flags.BoolVar(&search.Paths, "paths", false, "add each vertex's nearest source, and the parent that it is reached from")
		return func(call *Call) (engine.Job, error) {
			if err := sources.read(call); err != nil {
				return nil, err
			}
			switch {
			case len(sources.ids) == 0 && sources.more == nil:
				return nil, fault.Invalid("%s needs a vertex to start from: give --source ID", call.Recipe.Algorithm)
			case search.Reverse && flags.Changed("direction") && direction != "in":
				return nil, fault.Invalid("--reverse means --direction in, so it cannot go with --direction %s", direction)
			case !(*limit >= 0):
				return nil, fault.Invalid("--limit is %v: it must be 0 or more", *limit)
			}
			if flags.Changed("direction") {
				search.Direction = map[string]engine.Direction{"out": engine.Out, "in": engine.In, "both": engine.All}[direction]
			}
			if flags.Changed("limit") {
				search.Limit = limit
			}
			search.Sources, search.SourceIDs, search.SkipMissing = sources.ids, sources.more, sources.skipMissing
			return job(search), nil
		}
	}
}
