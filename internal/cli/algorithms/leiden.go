package algorithms

import (
	"github.com/spf13/pflag"

	"github.com/ooc/ooc/algo"
	"github.com/ooc/ooc/engine"
	"github.com/ooc/ooc/internal/fault"
)

func init() {
	register(algorithm{
		name: "leiden", summary: "Find connected communities of high modularity, the same ones every time",
		example: "--resolution 2", flags: keepingNames(leidenFlags),
	})
	register(algorithm{
		name: "forest", aliases: []string{"mst"}, summary: "List the edges of a spanning forest of least weight",
		example: "--maximum", flags: forestFlags,
	})
}

func leidenFlags(flags *pflag.FlagSet) build {
	var options algo.LeidenOptions
	flags.Float64Var(&options.Resolution, "resolution", 1, "above 1 gives more and smaller communities, below 1 fewer and larger")
	flags.BoolVar(&options.Weighted, "weighted", false, "have two neighbours weigh the sum of the edges between them, and not 1")
	flags.Uint64Var(&options.Seed, "seed", 1, "picks the order in which vertices move; another gives other communities of about the same quality")
	return func(*Call) (engine.Job, error) {
		if !(options.Resolution > 0) {
			return nil, fault.Invalid("--resolution must be above 0, not %v", options.Resolution)
		}
		return algo.Leiden(options), nil
	}
}

func forestFlags(flags *pflag.FlagSet) build {
	maximum := flags.Bool("maximum", false, "find a forest of the greatest weight")
	return func(*Call) (engine.Job, error) { return algo.Forest(*maximum), nil }
}
