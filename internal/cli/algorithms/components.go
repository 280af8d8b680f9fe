package algorithms

import (
	"errors"
	"math"
	"strconv"
	"strings"

	"github.com/ooc/ooc/internal/cli/app"
	"github.com/ooc/ooc/internal/fault"

	"github.com/spf13/pflag"

	"github.com/ooc/ooc/algo"
	"github.com/ooc/ooc/engine"
)

func init() {
	register(algorithm{
		name: "wcc", aliases: []string{"components"}, summary: "Find connected components, ignoring direction",
		example: "--min-weight 0.9", flags: keepingNames(wccFlags),
	})
	register(algorithm{name: "scc", summary: "Find strongly connected components", flags: keepingNames(noFlags(algo.SCC))})
}

func wccFlags(flags *pflag.FlagSet) build {
	var options algo.WCCOptions
	flags.Func("min-weight", "use only the edges that have at least this `weight`; several, as in 0.9,0.99, give a column each", func(list string) error {
		for text := range strings.SplitSeq(list, ",") {
			weight, err := strconv.ParseFloat(strings.TrimSpace(text), 64)
			if err != nil || math.IsNaN(weight) || math.IsInf(weight, 0) {
				return errors.New("give a finite number, or several with commas between them")
			}
			options.MinWeights = append(options.MinWeights, weight)
		}
		return nil
	})
	repeats := "greatest"
	app.AddChoice(flags, &repeats, "repeats", "which weight of a repeated edge to hold against --min-weight", "greatest", "sum", "least")
	return func(*Call) (engine.Job, error) {
		if flags.Changed("repeats") && len(options.MinWeights) == 0 {
			return nil, fault.Invalid("--repeats picks the weight that is held against --min-weight, so give that too")
		}
		options.Repeats = map[string]engine.Weights{"greatest": engine.GreatestWeight, "sum": engine.TotalWeight, "least": engine.LeastWeight}[repeats]
		return algo.WCC(options), nil
	}
}
