package cli

import (
	"github.com/spf13/pflag"

	"github.com/ooc/ooc/algo"
	"github.com/ooc/ooc/engine"
)

// An algorithm is one subcommand of run.
type algorithm struct {
	name    string
	aliases []string
	summary string
	// example is the flags of a typical call.
	example string
	flags   func(*pflag.FlagSet, *Recipe)
	job     func(Recipe) engine.Job
}

var algorithms = []algorithm{
	{
		name: "pagerank", summary: "Rank vertices by the links that lead to them", example: "--iterations 20 --output ranks.csv",
		flags: func(flags *pflag.FlagSet, r *Recipe) {
			flags.Float64Var(&r.Damping, "damping", 0.85, "the chance of following an edge, and not jumping")
			flags.IntVar(&r.Iterations, "iterations", 0, "do exactly so many iterations, in place of --tolerance")
			flags.Float64Var(&r.Tolerance, "tolerance", 1e-6, "stop once another iteration would change the ranks by less, in total")
			flags.BoolVar(&r.Weighted, "weighted", false, "follow edges in proportion to their weights")
			sourceFlags(flags, r, "a vertex that jumps land on, for personalised ranks")
		},
		job: func(r Recipe) engine.Job {
			if r.Iterations > 0 {
				r.Tolerance = 0
			}
			return algo.PageRank(algo.PageRankOptions{
				Damping: r.Damping, Iterations: r.Iterations, Tolerance: r.Tolerance, Weighted: r.Weighted, Sources: r.Sources,
			})
		},
	},
	{
		name: "bfs", summary: "Count the hops from the nearest source", example: "--source 42", flags: searchFlags,
		job: func(r Recipe) engine.Job { return algo.BFS(algo.Search{Sources: r.Sources, Reverse: r.Reverse}) },
	},
	{
		name: "sssp", summary: "Find the weighted distance from the nearest source", example: "--source 42 --source 7", flags: searchFlags,
		job: func(r Recipe) engine.Job { return algo.SSSP(algo.Search{Sources: r.Sources, Reverse: r.Reverse}) },
	},
	{
		name: "wcc", aliases: []string{"components"}, summary: "Find connected components, ignoring direction", example: "--min-weight 0.9",
		flags: func(flags *pflag.FlagSet, r *Recipe) {
			flags.Func("min-weight", "use only the edges that have at least this `weight`", r.setMinWeight)
		},
		job: func(r Recipe) engine.Job { return algo.WCC(algo.WCCOptions{MinWeight: r.MinWeight}) },
	},
	{name: "scc", summary: "Find strongly connected components", job: plain(algo.SCC)},
	{
		name: "cdlp", aliases: []string{"lpa"}, summary: "Find communities by label propagation", example: "--iterations 20",
		flags: func(flags *pflag.FlagSet, r *Recipe) {
			flags.IntVar(&r.Iterations, "iterations", 10, "the most iterations to do; it says if the labels had not settled")
		},
		job: func(r Recipe) engine.Job { return algo.CDLP(r.Iterations) },
	},
	{name: "lcc", summary: "Measure how closely each vertex's neighbours are linked", job: plain(algo.LCC)},
	{name: "triangles", summary: "Count the triangles through each vertex", job: plain(algo.Triangles)},
	{name: "kcore", summary: "Find the densest core that each vertex lies in", job: plain(algo.KCore)},
	{name: "degree", summary: "Count the edges out of and into each vertex", job: plain(algo.Degree)},
	{name: "color", summary: "Give each vertex the least colour that no neighbour has", job: plain(algo.Color)},
}

func plain(job func() engine.Job) func(Recipe) engine.Job {
	return func(Recipe) engine.Job { return job() }
}

func searchFlags(flags *pflag.FlagSet, r *Recipe) {
	sourceFlags(flags, r, "a vertex to start from")
	flags.BoolVar(&r.Reverse, "reverse", false, "go against the edges, to measure the way to the sources")
}

func sourceFlags(flags *pflag.FlagSet, r *Recipe, meaning string) {
	flags.StringArrayVar(&r.Sources, "source", nil, "the `id` of "+meaning+"; repeat it for more")
	flags.StringVar(&r.sourceFile, "source-file", "", "a text `file` with one id for --source on each line")
}
