// Bench times ooc beside plain in-memory loops and other engines, checks every result, and prints Markdown.
// It has the suites, and may import any package of the module.
package main

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/dustin/go-humanize"
	"github.com/spf13/pflag"

	"github.com/ooc/ooc/bench/internal/measure"
	"github.com/ooc/ooc/bench/internal/peer"
	"github.com/ooc/ooc/bench/internal/workload"
)

// A suite is one question about ooc's speed.
type suite struct {
	name, about string
	run         func(*bench) error
	// jobs are the rows that --jobs can choose. The rest are the defaults of flags.
	jobs        []string
	scale, runs int
	timeout     time.Duration
}

const peerTimeout = 2 * time.Minute

var suites = []suite{
	{
		name: "main", about: "ingest and the algorithms on four shapes of graph, beside plain loops and peers", run: (*bench).headline,
		jobs: []string{
			"ingest", "pagerank", "bfs", "wcc", "sssp", "scc", "kcore", "cdlp", "color", "degree", "triangles", "lcc",
			"betweenness", "harmonic", "hits",
		},
		scale: 22, runs: 3, timeout: peerTimeout,
	},
	{
		name: "budget", about: "time and peak RSS as --memory shrinks", run: (*bench).shrinkBudget,
		jobs: []string{"pagerank", "bfs", "wcc"}, scale: 22, runs: 2,
	},
	{
		name: "growth", about: "time an edge and peak RSS at ten times the edges", run: (*bench).growth,
		jobs: []string{"ingest", "pagerank"}, scale: 20, runs: 2,
	},
	{name: "billion", about: "one large graph, from a pipe to exported ranks and components", run: (*bench).billion, scale: 26, runs: 1},
	{
		name: "engines", about: "every engine and scheduler, on R-MAT and on a grid", run: (*bench).engines,
		jobs: []string{"sssp", "bfs", "wcc", "pagerank"}, scale: 18, runs: 3, timeout: 10 * time.Second,
	},
	{name: "cold", about: "a PageRank pass with the store dropped from the OS cache", run: (*bench).cold, scale: 22, runs: 3},
	{name: "checkpoints", about: "what a checkpoint costs", run: (*bench).checkpoints, scale: 22, runs: 3},
	{name: "updates", about: "the cost of an update at ten times the graph, and of a hundred days of them", run: (*bench).updates, scale: 19, runs: 3},
	{
		name: "questions", about: "paths and neighbours beside info, a matrix beside igraph, derive beside ingest", run: (*bench).questions,
		jobs: []string{"lookups", "matrix", "derive"}, scale: 22, runs: 3, timeout: peerTimeout,
	},
	{
		name: "structure", about: "communities and the spanning forest beside igraph and NetworKit, with their quality", run: (*bench).structure,
		jobs: []string{"leiden", "forest"}, scale: 20, runs: 3, timeout: peerTimeout,
	},
	{name: "chart", about: "draws the saved results of main and budget", run: (*bench).chart, scale: 22, runs: 1},
}

// A bench is one call of the command.
type bench struct {
	peer.Set
	suite        suite
	ooc, output  string
	runs         int
	jobs, shapes []string
	onceOver     time.Duration
	// kind and degree describe the graph of the billion suite.
	kind   string
	degree int

	out, log io.Writer
	// stores is the directory of the stores that this very build of ooc has made.
	stores  string
	methods []string
	faults  []error
}

func main() {
	measure.ServeLaunch()
	if err := run(os.Args[1:], os.Stdout, os.Stderr); err != nil && !errors.Is(err, pflag.ErrHelp) {
		fmt.Fprintln(os.Stderr, "bench:", err)
		os.Exit(1)
	}
}

func run(args []string, out, log io.Writer) error {
	b := &bench{out: out, log: log}
	if err := b.parse(args); err != nil {
		return err
	}
	if b.suite.name == "chart" {
		return b.suite.run(b)
	}
	if err := b.setUp(); err != nil {
		return err
	}
	b.printHeading()
	err := b.suite.run(b)
	b.printMethods()
	return errors.Join(append(b.faults, err)...)
}

func (b *bench) parse(args []string) error {
	flags := pflag.NewFlagSet("bench", pflag.ContinueOnError)
	flags.StringVar(&b.Dir, "dir", filepath.Join(os.TempDir(), "ooc-bench"), "where graphs, stores and results are kept between suites")
	flags.StringVar(&b.ooc, "ooc", "", "the ooc `binary` (default: built from this module)")
	flags.StringVar(&b.Binaries, "peers", "", "a `directory` with binaries in gap/, gridgraph/ or both")
	flags.StringVar(&b.Python, "python", "", "a Python `binary` that can import igraph and NetworKit")
	flags.StringVarP(&b.output, "output", "o", "performance.svg", "the .svg or .png `file` that chart writes")
	flags.IntVar(&b.Scale, "scale", 0, "the log2 of the range of ids (default: the suite's)")
	flags.StringVar(&b.kind, "kind", "rmat", "what billion has ooc generate: rmat, uniform, grid or path")
	flags.IntVar(&b.degree, "degree", workload.RMATDegree, "the edges that billion draws for each id")
	flags.IntVar(&b.runs, "runs", 0, "take the best of `N` runs (default: the suite's)")
	flags.IntVar(&b.Threads, "threads", 2, "the threads of each contender")
	flags.StringVar(&b.Crawl, "crawl", "", "the edge list of a real web crawl, as a `file` of page numbers, perhaps gzipped")
	flags.Uint32Var(&b.CrawlSource, "crawl-source", 0, "the `page` of the crawl that searches start from")
	flags.StringSliceVar(&b.shapes, "shapes", nil, "run main only on these `shapes`: "+strings.Join(shapes, ", "))
	memory := flags.String("memory", "256MiB", "the budget of ooc and DuckDB")
	flags.StringSliceVar(&b.jobs, "jobs", nil, "run only these `jobs` of the suite")
	flags.DurationVar(&b.Timeout, "timeout", 0, "stop a peer after this long (default 2m), or an engine in the engines suite (10s)")
	flags.DurationVar(&b.onceOver, "once-over", 10*time.Second, "do not repeat a run that took longer than this")
	flags.Usage = func() { b.printUsage(flags) }
	if err := flags.Parse(args); err != nil {
		return err
	}
	name := cmp.Or(strings.Join(flags.Args(), " "), "main")
	at := slices.IndexFunc(suites, func(s suite) bool { return s.name == name })
	if at < 0 {
		return fmt.Errorf("there is no suite %q: --help lists them", name)
	}
	b.suite = suites[at]
	b.Scale, b.runs, b.Timeout = cmp.Or(b.Scale, b.suite.scale), cmp.Or(b.runs, b.suite.runs), cmp.Or(b.Timeout, b.suite.timeout)
	bytes, err := humanize.ParseBytes(*memory)
	if err != nil {
		return fmt.Errorf("--memory is %q: give a size, such as 256MiB", *memory)
	}
	b.Memory = int64(bytes)
	return b.checkFlags()
}

func (b *bench) checkFlags() error {
	for _, job := range b.jobs {
		if !slices.Contains(b.suite.jobs, job) {
			return fmt.Errorf("the %s suite has no job %q: --help lists them", b.suite.name, job)
		}
	}
	switch {
	case slices.ContainsFunc(b.shapes, func(shape string) bool { return !slices.Contains(shapes, shape) }):
		return fmt.Errorf("--shapes takes %s", strings.Join(shapes, ", "))
	case slices.Contains(b.shapes, "web") && b.Crawl == "":
		return errors.New("the shape web needs --crawl")
	case b.Scale < 8 || b.Scale > 28:
		return fmt.Errorf("--scale is %d: it must be from 8 to 28", b.Scale)
	case b.runs < 1 || b.Threads < 1 || b.Timeout < 0:
		return errors.New("--runs, --threads and --timeout must be above 0")
	case b.Binaries != "" && !b.HasPeer(peer.GAPDir) && !b.HasPeer(peer.GridGraphDir):
		return fmt.Errorf("%s has neither %s/ nor %s/", b.Binaries, peer.GAPDir, peer.GridGraphDir)
	}
	return nil
}

func (b *bench) printUsage(flags *pflag.FlagSet) {
	fmt.Fprint(b.log, "Usage: go run ./bench [SUITE] [flags]\n\n")
	for _, s := range suites {
		fmt.Fprintf(b.log, "  %-12s %s (scale %d)\n", s.name, s.about, s.scale)
		if s.jobs != nil {
			fmt.Fprintf(b.log, "               jobs: %s\n", strings.Join(s.jobs, ","))
		}
	}
	fmt.Fprint(b.log, "\n", flags.FlagUsages())
}

func (b *bench) wants(job string) bool { return b.jobs == nil || slices.Contains(b.jobs, job) }
