package main

import (
	"context"
	"fmt"
	"math"
	"os"
	"strconv"
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/ooc/ooc"
	"github.com/ooc/ooc/internal/cli"
	"github.com/ooc/ooc/internal/fault"
	"github.com/ooc/ooc/internal/human"
	"github.com/ooc/ooc/internal/input"
	"github.com/ooc/ooc/internal/report"
)

const previewEdges = 10

// ingestFlags are those of ingest, which run also takes for an input.
type ingestFlags struct {
	set              *pflag.FlagSet
	read             input.Options
	header, noHeader bool
	tempDir          string
	dryRun           bool
}

func addIngestFlags(cmd *cobra.Command) *ingestFlags {
	f := &ingestFlags{set: pflag.NewFlagSet("ingest", pflag.ContinueOnError)}
	cli.AddChoice(cmd, &f.read.Format, "format", "the input's format, if it is not to be detected",
		input.EdgeList, input.CSV, input.Parquet, input.Adjacency, input.MatrixMarket, input.DIMACS, input.METIS)
	f.set.AddFlag(cmd.PersistentFlags().Lookup("format"))
	f.set.BoolVar(&f.read.Undirected, "undirected", false, "each edge goes both ways")
	f.set.BoolVar(&f.header, "header", false, "the first row names the columns, in --vertices too")
	f.set.BoolVar(&f.noHeader, "no-header", false, "the first row is an edge")
	f.set.BoolVar(&f.read.NoWeights, "no-weights", false, "leave any weights out")
	f.set.StringVar(&f.read.SourceColumn, "source-column", "", "the `column` of sources: a name, or a number from 1")
	f.set.StringVar(&f.read.TargetColumn, "target-column", "", "the `column` of targets")
	f.set.StringVar(&f.read.WeightColumn, "weight-column", "", "the `column` of weights")
	f.set.Int64Var(&f.read.MaxBadRows, "max-bad-rows", 0, "skip up to `N` bad rows, and count them")
	f.set.BoolVar(&f.read.Bipartite, "bipartite", false, `sources and targets are different things: ids get "source:" and "target:" in front`)
	f.set.StringArrayVar(&f.read.Vertices, "vertices", nil, "an `input` that lists vertices, which need have no edge")
	f.set.StringVar(&f.read.IDColumn, "id-column", "", "the `column` of ids in --vertices (default: the first)")
	f.set.StringVar(&f.read.LabelColumn, "label-column", "", "the `column` of names in --vertices, which results then carry")
	f.set.StringVar(&f.tempDir, "temp-dir", "", "a `directory` for temporary files (default: the store)")
	f.set.BoolVar(&f.dryRun, "dry-run", false, "show how the input would be read, and its first edges")
	cmd.PersistentFlags().AddFlagSet(f.set)
	return f
}

// given returns the name of one flag that was given, if any was.
func (f *ingestFlags) given() (name string) {
	f.set.VisitAll(func(flag *pflag.Flag) {
		if flag.Changed {
			name = flag.Name
		}
	})
	return name
}

func (f *ingestFlags) files(paths []string) (ooc.Files, error) {
	files := ooc.Files{Paths: paths, Stdin: os.Stdin, Options: f.read}
	switch {
	case f.read.MaxBadRows < 0:
		return files, fault.Invalid("--max-bad-rows is %d: it cannot be negative", f.read.MaxBadRows)
	case f.header && f.noHeader:
		return files, fault.Invalid("--header and --no-header cannot both be right")
	case f.header:
		files.Header = input.HeaderYes
	case f.noHeader:
		files.Header = input.HeaderNo
	}
	return files, nil
}

func (a app) ingestOptions(flags *ingestFlags) ooc.IngestOptions {
	return ooc.IngestOptions{Limits: a.Limits, TempDir: flags.tempDir, Progress: a.Progress, Started: func(outlook ooc.Outlook) {
		// The summary says it too, and soon enough unless the input is large.
		if outlook.StoreBytes > 0 {
			a.Note("Reading %s.", outlook.Input)
			a.Note("%s", diskNeeded(outlook))
		}
	}}
}

func diskNeeded(outlook ooc.Outlook) string {
	return fmt.Sprintf("The store needs roughly %s of disk, and temporary files another %s.",
		human.Bytes(outlook.StoreBytes), human.Bytes(outlook.ScratchBytes))
}

func (a app) addIngest(root *cobra.Command) {
	cmd := &cobra.Command{
		Use: "ingest STORE INPUT...", Short: "Make a store from files, directories, globs, or - for standard input",
		Example: `  ooc ingest graph.ooc edges.csv.gz
  ooc ingest graph.ooc pairs/ --undirected --weight-column score --vertices records.csv`,
		Args: cli.Operands(2, math.MaxInt),
	}
	flags := addIngestFlags(cmd)
	replace := cmd.Flags().Bool("replace", false, "swap a store that was made from other input, and remove its runs")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		files, err := flags.files(args[1:])
		if err != nil {
			return err
		}
		if flags.dryRun {
			return a.dryRun(cmd.Context(), files)
		}
		options, began := a.ingestOptions(flags), time.Now()
		options.Replace = *replace
		ingested, err := ooc.Ingest(cmd.Context(), args[0], files, options)
		if err != nil {
			return err
		}
		a.noteIngest(ingested)
		answer := struct {
			ooc.Ingested
			Seconds float64 `json:"seconds"`
		}{ingested, time.Since(began).Seconds()}
		return cli.Answer(a.Console, answer, func(page *cli.Page) { describeGraph(page.Line, ingested.Dir, ingested.Info) })
	}
	root.AddCommand(cmd)
}

func (a app) noteIngest(ingested ooc.Ingested) {
	if ingested.Unchanged {
		a.Note("%s already has this input.", ingested.Dir)
	} else if ingested.Resumed {
		a.Note("Carried on from an ingest that had been stopped.")
	}
}

// describeGraph says what a store holds and how it was read.
func describeGraph(line func(string, ...any), dir string, info ooc.Info) {
	line("%s: %s; %s on disk.", dir, report.Graph(info), human.Bytes(info.Bytes))
	if info.Input.Format != "" {
		line("Read as %s.", info.Input)
	}
	switch first := info.FirstText; {
	case !info.TextIDs:
		line("Ids are integers, and sort as numbers.")
	case first.File != "":
		line("Ids are text, and sort as bytes: %s:%d has %q.", first.File, first.Line, first.ID)
	default:
		line("Ids are text, and sort as bytes.")
	}
	if info.Repeats > 0 {
		line("%s an edge.", human.Count(info.Repeats, "row repeated", "rows repeated"))
	}
	if info.Skipped > 0 {
		line("%s skipped:", human.Count(info.Skipped, "bad row was", "bad rows were"))
	}
	for _, bad := range info.Bad {
		line("  %v", bad)
	}
}

func (a app) dryRun(ctx context.Context, files ooc.Files) error {
	outlook, edges, err := ooc.Preview(ctx, files, previewEdges)
	if err != nil {
		return err
	}
	answer := struct {
		ooc.Outlook
		FirstEdges []ooc.Edge `json:"first_edges"`
	}{outlook, append([]ooc.Edge{}, edges...)}
	return cli.Answer(a.Console, answer, func(page *cli.Page) {
		page.Line("It would be read as %s.", outlook.Input)
		if page.Line("The graph is %s.", report.Kind(outlook.Directed, outlook.Weighted)); outlook.StoreBytes > 0 {
			page.Line("%s", diskNeeded(outlook))
		}
		columns := 2
		if outlook.Weighted {
			columns++
		}
		rows := [][]string{[]string{"source", "target", "weight"}[:columns]}
		for _, edge := range edges {
			rows = append(rows, []string{edge.Source, edge.Target, strconv.FormatFloat(edge.Weight, 'g', -1, 64)}[:columns])
		}
		page.Table(rows)
	})
}
