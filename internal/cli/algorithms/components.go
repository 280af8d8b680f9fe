package algorithms

import (
	"errors"
	"math"
	"strconv"

	"github.com/spf13/pflag"

	"github.com/ooc/ooc/algo"
	"github.com/ooc/ooc/engine"
)

func init() {
	register(algorithm{
		name: "wcc", aliases: []string{"components"}, summary: "Find connected components, ignoring direction",
		example: "--min-weight 0.9", flags: wccFlags,
	})
	register(algorithm{name: "scc", summary: "Find strongly connected components", flags: noFlags(algo.SCC)})
}

func wccFlags(flags *pflag.FlagSet) build {
	var options algo.WCCOptions
	flags.Func("min-weight", "use only the edges that have at least this `weight`", func(text string) error {
		weight, err := strconv.ParseFloat(text, 64)
		if err != nil || math.IsNaN(weight) || math.IsInf(weight, 0) {
			return errors.New("give a finite number")
		}
		options.MinWeight = &weight
		return nil
	})
	return func(*Call) (engine.Job, error) { return algo.WCC(options), nil }
}
