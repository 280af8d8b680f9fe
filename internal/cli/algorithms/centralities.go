package algorithms

import (
	"cmp"
	"math"

	"github.com/spf13/pflag"

	"github.com/ooc/ooc/algo"
	"github.com/ooc/ooc/engine"
	"github.com/ooc/ooc/internal/cli/app"
	"github.com/ooc/ooc/internal/fault"
)

func init() {
	register(algorithm{name: "betweenness", summary: "Find the vertices that shortest paths pass through", example: "--samples 64", flags: betweennessFlags})
	register(algorithm{name: "harmonic", summary: "Estimate how near each vertex is to all the others", example: "--registers 256", flags: harmonicFlags})
	register(algorithm{name: "hits", summary: "Score vertices as hubs and as authorities", example: "--iterations 20", flags: hitsFlags})
}

func betweennessFlags(flags *pflag.FlagSet) build {
	var options algo.BetweennessOptions
	samples := flags.Int("samples", 256, "search from so many random vertices, and scale the result up to all")
	flags.Uint64Var(&options.Seed, "seed", 1, "the `number` that picks the sample")
	flags.BoolVar(&options.Exact, "exact", false, "search from every vertex, which is slow on a large graph")
	sources := addSourceFlags(flags, "a vertex to search from, in place of a sample")
	return func(call *Call) (engine.Job, error) {
		if err := cmp.Or(app.Positive(flags, "samples", *samples), sources.read(call)); err != nil {
			return nil, err
		}
		options.Sources, options.SourceIDs, options.SkipMissing = sources.ids, sources.more, sources.skipMissing
		listed := flags.Changed("source") || flags.Changed("source-file")
		sampled := flags.Changed("samples") || flags.Changed("seed")
		if options.Exact && listed || sampled && (options.Exact || listed) {
			return nil, fault.Invalid("--samples with --seed, --exact and --source are three ways to choose the sources: give one")
		}
		if !options.Exact && !listed {
			options.Samples = *samples
		}
		return algo.Betweenness(options), nil
	}
}

func harmonicFlags(flags *pflag.FlagSet) build {
	registers := flags.Int("registers", 64, "the bytes in each vertex's counter, a power of two from 16 to 1024; four times as many halve the error")
	return func(*Call) (engine.Job, error) {
		return algo.Harmonic(*registers), app.Positive(flags, "registers", *registers)
	}
}

func hitsFlags(flags *pflag.FlagSet) build {
	var options algo.HITSOptions
	flags.IntVar(&options.Iterations, "iterations", 0, "do exactly so many iterations, in place of --tolerance")
	flags.Float64Var(&options.Tolerance, "tolerance", 1e-6, "stop once an iteration changes the scores by less, in total")
	return func(*Call) (engine.Job, error) {
		return algo.HITS(options), checkStopping(flags, options.Iterations, options.Tolerance)
	}
}

// checkStopping checks the flags --iterations and --tolerance.
func checkStopping(flags *pflag.FlagSet, iterations int, tolerance float64) error {
	if flags.Changed("iterations") && flags.Changed("tolerance") {
		return fault.Invalid("--iterations and --tolerance are two ways to stop: give one")
	}
	if math.IsInf(tolerance, 0) {
		return fault.Invalid("--tolerance cannot be infinite")
	}
	return cmp.Or(app.Positive(flags, "iterations", iterations), app.Positive(flags, "tolerance", tolerance))
}
