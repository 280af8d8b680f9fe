package algorithms

import (
	"github.com/spf13/pflag"

	"github.com/ooc/ooc/algo"
	"github.com/ooc/ooc/engine"
	"github.com/ooc/ooc/internal/cli/app"
)

func init() {
	register(algorithm{
		name: "cdlp", aliases: []string{"lpa"}, summary: "Find communities by label propagation",
		example: "--iterations 20", flags: cdlpFlags,
	})
}

func cdlpFlags(flags *pflag.FlagSet) build {
	iterations := flags.Int("iterations", 10, "the most iterations to do; it says if the labels had not settled")
	return func(*Call) (engine.Job, error) {
		return algo.CDLP(*iterations), app.Positive(flags, "iterations", *iterations)
	}
}
