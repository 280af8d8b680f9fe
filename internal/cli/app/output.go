package app

import (
	"context"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/ooc/ooc"
	"github.com/ooc/ooc/internal/export"
	"github.com/ooc/ooc/internal/fault"
	"github.com/ooc/ooc/internal/outfile"
)

// StandardOutput is the --output that stands for it.
const StandardOutput = "-"

// OutputFlags say where a result goes.
type OutputFlags struct {
	Path string
	Top  int64
}

// Add gives the flags to cmd and its subcommands.
func (f *OutputFlags) Add(cmd *cobra.Command) {
	flags := cmd.PersistentFlags()
	flags.StringVarP(&f.Path, "output", "o", "", "write the result to a `file`: .csv, .tsv or .jsonl (also with .gz or .zst), .parquet, or - for CSV on standard output")
	flags.Int64Var(&f.Top, "top", 0, "give only the `K` greatest rows, or the nearest for distances")
}

// Check refuses an output that could not be written.
func (f *OutputFlags) Check(cmd *cobra.Command, a *App) error {
	switch err := Positive(cmd.Flags(), "top", f.Top); {
	case err != nil:
		return err
	case a.JSON && (f.Path == StandardOutput || f.Path == "" && f.Top > 0):
		return fault.Invalid("the rows and --json cannot both go to standard output: give --output FILE")
	case f.Path == StandardOutput || f.Path == "" && !cmd.Flags().Changed("output"):
		return nil
	}
	if err := export.CheckName(f.Path); err != nil {
		return err
	}
	return outfile.Check(f.Path)
}

// Export writes a result where the flags say.
func (a *App) Export(ctx context.Context, result *ooc.Result, to OutputFlags) error {
	if to.Path == StandardOutput {
		a.ClearProgress()
		return result.ExportTo(ctx, a.Out, ".csv", ooc.ExportOptions{Top: to.Top})
	}
	return result.Export(ctx, to.Path, ooc.ExportOptions{Top: to.Top, Progress: a.Progress})
}

// HasExtension reports whether path ends in one of the extensions, in any case.
func HasExtension(path string, extensions ...string) bool {
	return slices.Contains(extensions, strings.ToLower(filepath.Ext(path)))
}
