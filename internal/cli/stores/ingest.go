// Package stores has the commands that make, describe and change a store, one to a file.
// It may import the library, app and algorithms.
package stores

import (
	"context"
	"fmt"
	"math"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/ooc/ooc"
	"github.com/ooc/ooc/internal/cli/app"
	"github.com/ooc/ooc/internal/human"
	"github.com/ooc/ooc/internal/report"
)

func init() { app.Register(app.Stores, ingestCommand) }

const previewEdges = 10

// IngestFlags are those of ingest, which run also takes for an input.
type IngestFlags struct {
	*ReadingFlags
	// DryRun says to show the input, and make nothing.
	DryRun bool

	tempDir string
	all     *pflag.FlagSet
}

// AddIngestFlags gives the flags to cmd and its subcommands.
func AddIngestFlags(cmd *cobra.Command) *IngestFlags {
	f := &IngestFlags{ReadingFlags: AddReadingFlags(cmd), all: pflag.NewFlagSet("ingest", pflag.ContinueOnError)}
	f.all.StringVar(&f.tempDir, "temp-dir", "", tempDirUsage)
	f.all.BoolVar(&f.DryRun, "dry-run", false, "show how the input would be read, and its first edges")
	f.all.AddFlagSet(f.set)
	cmd.PersistentFlags().AddFlagSet(f.all)
	return f
}

// Given returns the names of the flags that were given.
func (f *IngestFlags) Given() (names []string) {
	f.all.VisitAll(func(flag *pflag.Flag) {
		if flag.Changed {
			names = append(names, flag.Name)
		}
	})
	return names
}

// IngestHere makes a store of files in the working directory, or finds the one made before, and returns its path.
func IngestHere(ctx context.Context, a *app.App, files ooc.Files, flags *IngestFlags) (string, error) {
	ingested, err := ooc.IngestUnder(ctx, ".", files, ingestOptions(a, flags))
	if err != nil {
		return "", err
	}
	noteIngest(a, ingested)
	DescribeGraph(a.Note, ingested.Dir, ingested.Info)
	if older := ingested.Older; len(older) > 0 {
		a.Note("%s of this name can be deleted if no longer needed: %s", human.Count(len(older), "other store", "other stores"), strings.Join(older, " "))
	}
	return ingested.Dir, nil
}

func ingestOptions(a *app.App, flags *IngestFlags) ooc.IngestOptions {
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

func ingestCommand(a *app.App) *cobra.Command {
	cmd := &cobra.Command{
		Use: "ingest STORE INPUT...", Short: "Make a store from files, directories, globs, or - for standard input",
		Example: `  ooc ingest graph.ooc edges.csv.gz
  ooc ingest graph.ooc pairs/ --undirected --weight-column score --vertices records.csv`,
		Args: app.Operands(2, math.MaxInt),
	}
	flags := AddIngestFlags(cmd)
	replace := cmd.Flags().Bool("replace", false, "swap a store that was made from other input, and remove its runs")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		files, err := flags.Files(args[1:])
		if err != nil {
			return err
		}
		if flags.DryRun {
			return DryRun(cmd.Context(), a, files)
		}
		began := time.Now()
		options := ingestOptions(a, flags)
		options.Replace = *replace
		ingested, err := ooc.Ingest(cmd.Context(), args[0], files, options)
		if err != nil {
			return err
		}
		noteIngest(a, ingested)
		answer := struct {
			ooc.Ingested
			Seconds float64 `json:"seconds"`
		}{ingested, time.Since(began).Seconds()}
		return app.Answer(a.Console, answer, func(page *app.Page) { DescribeGraph(page.Line, ingested.Dir, ingested.Info) })
	}
	return cmd
}

func noteIngest(a *app.App, ingested ooc.Ingested) {
	if ingested.Unchanged {
		a.Note("%s already has this input.", ingested.Dir)
	} else if ingested.Resumed {
		a.Note("Carried on from an ingest that had been stopped.")
	}
}

// DescribeGraph says what a store holds and how it was read.
func DescribeGraph(line func(string, ...any), dir string, info ooc.Info) {
	line("%s: %s; %s on disk.", dir, report.Graph(info), human.Bytes(info.Bytes))
	if info.Input.Format != "" {
		line("Read as %s.", info.Input)
	}
	describeNotes(line, info.Input)
	switch first := info.FirstText; {
	case !info.TextIDs:
		line("Ids are integers, and sort as numbers.")
	case first.File != "":
		line("Ids are text, and sort as bytes: %s:%d has %q.", first.File, first.Line, first.ID)
	default:
		line("Ids are text, and sort as bytes.")
	}
	if info.PossibleRepeats > 0 {
		line("Between %s and %s rows repeated an edge: the ooc that made this store did not record which edges, and some have been removed.",
			human.Int(info.Repeats), human.Int(info.Repeats+info.PossibleRepeats))
	} else if info.Repeats > 0 {
		line("%s an edge.", human.Count(info.Repeats, "row repeated", "rows repeated"))
	}
	describeLeftOut(line, info)
	describeStanding(line, info)
}

// DryRun shows how files would be read.
func DryRun(ctx context.Context, a *app.App, files ooc.Files) error {
	outlook, edges, err := ooc.Preview(ctx, files, previewEdges)
	if err != nil {
		return err
	}
	answer := struct {
		ooc.Outlook
		FirstEdges []ooc.Edge `json:"first_edges"`
	}{outlook, append([]ooc.Edge{}, edges...)}
	return app.Answer(a.Console, answer, func(page *app.Page) {
		page.Line("It would be read as %s.", outlook.Input)
		page.Line("The graph is %s.", report.Kind(outlook.Directed, outlook.Weighted))
		describeNotes(page.Line, outlook.Input)
		if outlook.StoreBytes > 0 {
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
