package app

import (
	"context"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/spf13/pflag"

	"github.com/ooc/ooc"
	"github.com/ooc/ooc/internal/export"
	"github.com/ooc/ooc/internal/fault"
	"github.com/ooc/ooc/internal/input"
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
	f.AddPath(cmd)
	cmd.PersistentFlags().Int64Var(&f.Top, "top", 0, "give only the `K` greatest rows, or the nearest for distances")
}

// AddPath is Add without --top.
func (f *OutputFlags) AddPath(cmd *cobra.Command) {
	cmd.PersistentFlags().StringVarP(&f.Path, "output", "o", "",
		"write the result to a `file`: .csv, .tsv or .jsonl (also with .gz or .zst), .parquet, or - for CSV on standard output")
}

// Check refuses an output that could not be written.
func (f *OutputFlags) Check(cmd *cobra.Command, a *App) error {
	if err := Positive(cmd.Flags(), "top", f.Top); err != nil {
		return err
	}
	switch {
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

// Export writes the rows of a result that options choose to a path, or to StandardOutput.
func (a *App) Export(ctx context.Context, result *ooc.Result, path string, options ooc.ExportOptions) error {
	if path == StandardOutput {
		a.ClearProgress()
		return result.ExportTo(ctx, a.Out, ".csv", options)
	}
	options.Progress = a.Progress
	return result.Export(ctx, path, options)
}

// protectInputs refuses an --output that is a file which the command reads: its standard input, its
// GRAPH, or the value of another flag that may name a file.
func protectInputs(cmd *cobra.Command, args []string) error {
	output := cmd.Flags().Lookup("output")
	if output == nil {
		return nil
	}
	written, err := os.Stat(output.Value.String())
	if err != nil || !written.Mode().IsRegular() {
		return nil //nolint:nilerr // there is no file to lose
	}
	var inputs []string
	if strings.Contains(cmd.Use, "GRAPH") {
		inputs = slices.Clone(args)
	}
	cmd.Flags().Visit(func(flag *pflag.Flag) {
		placeholder, _ := pflag.UnquoteUsage(flag)
		if flag != output && slices.Contains([]string{"file", "input", "string", "strings", "stringarray"}, strings.ToLower(placeholder)) {
			inputs = append(inputs, valuesOf(flag)...)
		}
	})
	if slices.ContainsFunc(inputs, func(name string) bool { return reads(name, written) }) {
		return fault.Invalid("%s is an input, so it cannot be the output", output.Value)
	}
	return nil
}

func valuesOf(flag *pflag.Flag) []string {
	if list, ok := flag.Value.(interface{ GetSlice() []string }); ok {
		return list.GetSlice()
	}
	return []string{flag.Value.String()}
}

// reads reports whether a file is among those that an input stands for.
func reads(name string, file os.FileInfo) bool {
	if name == "-" {
		stdin, err := os.Stdin.Stat()
		return err == nil && os.SameFile(stdin, file)
	}
	if name == "" || ooc.IsStore(name) {
		return false
	}
	paths, _ := input.Expand([]string{name})
	return slices.ContainsFunc(paths, func(path string) bool {
		read, err := os.Stat(path)
		return err == nil && os.SameFile(read, file)
	})
}

// HasExtension reports whether path ends in one of the extensions, in any case.
func HasExtension(path string, extensions ...string) bool {
	return slices.Contains(extensions, strings.ToLower(filepath.Ext(path)))
}
