package algorithms

import (
	"github.com/spf13/pflag"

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
		flags.BoolVar(&search.Reverse, "reverse", false, "go against the edges, to measure the way to the sources")
		return func(call *Call) (engine.Job, error) {
			if err := sources.read(call); err != nil {
				return nil, err
			}
			if len(sources.ids) == 0 {
				return nil, fault.Invalid("%s needs a vertex to start from: give --source ID", call.Recipe.Algorithm)
			}
			search.Sources = sources.ids
			return job(search), nil
		}
	}
}
