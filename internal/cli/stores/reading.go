package stores

import (
	"os"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/ooc/ooc"
	"github.com/ooc/ooc/internal/cli/app"
	"github.com/ooc/ooc/internal/fault"
	"github.com/ooc/ooc/internal/input"
)

// ReadingFlags say how to read an input. Every command that reads edges takes them.
type ReadingFlags struct {
	set              *pflag.FlagSet
	read             input.Options
	header, noHeader bool
}

// AddReadingFlags gives the flags to cmd and its subcommands.
func AddReadingFlags(cmd *cobra.Command) *ReadingFlags {
	f := &ReadingFlags{set: pflag.NewFlagSet("ingest", pflag.ContinueOnError)}
	app.AddChoice(f.set, &f.read.Format, "format", "the input's format, if it is not to be detected", input.Formats...)
	f.set.StringVar(&f.read.Separator, "separator", "", "the `text` between fields, such as :: or \\x01, if it is not to be detected")
	f.set.BoolVar(&f.read.Undirected, "undirected", false, "each edge goes both ways")
	f.set.BoolVar(&f.read.Directed, "directed", false, "each row is one edge in one direction, whatever the file declares")
	f.set.BoolVar(&f.header, "header", false, "the first row names the columns, in --vertices too")
	f.set.BoolVar(&f.noHeader, "no-header", false, "the first row is an edge")
	f.set.BoolVar(&f.read.NoWeights, "no-weights", false, "leave any weights out")
	f.set.StringVar(&f.read.SourceColumn, "source-column", "", "the `column` of sources: a name, a number from 1, or several as a,b")
	f.set.StringVar(&f.read.TargetColumn, "target-column", "", "the `column` of targets")
	f.set.StringVar(&f.read.WeightColumn, "weight-column", "", "the `column` of weights")
	app.AddChoice(f.set, &f.read.IDs, "ids", "whether ids such as 2.0 and NA, beside integers, are text or numbers", input.IDsText, input.IDsNumbers)
	f.set.StringVar(&f.read.Where, "where", "", "keep the rows for which an `expression` is true, such as 'amount > 5 && day >= \"2026-12-01\"'")
	f.set.Int64Var(&f.read.MaxBadRows, "max-bad-rows", 0, "skip up to `N` bad rows, and count them")
	f.set.BoolVar(&f.read.Bipartite, "bipartite", false, `sources and targets are different things: ids get "source:" and "target:" in front`)
	f.set.BoolVar(&f.read.SharedIDs, "shared-ids", false, "an id is the same vertex at either end and in any data set, whatever the file declares")
	f.set.StringArrayVar(&f.read.Vertices, "vertices", nil, "an `input` that lists vertices, which need have no edge")
	f.set.BoolVar(&f.read.OnlyListed, "only-listed", false, "drop the edges with an end that --vertices does not list")
	f.set.StringVar(&f.read.IDColumn, "id-column", "", "the `column` of ids in --vertices (default: the first)")
	f.set.StringVar(&f.read.LabelColumn, "label-column", "", "the `column` of names in --vertices, which results then carry")
	cmd.PersistentFlags().AddFlagSet(f.set)
	return f
}

// Files returns the input at paths, to be read as the flags say.
func (f *ReadingFlags) Files(paths []string) (ooc.Files, error) {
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
