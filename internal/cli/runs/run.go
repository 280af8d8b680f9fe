// Package runs has the commands that run an algorithm or read its result, one to a file.
// It may import the library, app, algorithms and stores.
package runs

import (
	"context"
	"fmt"
	"slices"

	"github.com/spf13/pflag"

	"github.com/spf13/cobra"

	"github.com/ooc/ooc"
	"github.com/ooc/ooc/internal/cli/algorithms"
	"github.com/ooc/ooc/internal/cli/app"
	"github.com/ooc/ooc/internal/cli/stores"
	"github.com/ooc/ooc/internal/fault"
	"github.com/ooc/ooc/internal/files"
)

func init() { app.Register(app.Runs, runCommand) }

func runCommand(a *app.App) *cobra.Command {
	cmd := &cobra.Command{
		Use: "run ALGORITHM GRAPH", Short: "Run an algorithm on a store, or on an input that is ingested first",
		Long: `Run an algorithm on a store, or on an input that is ingested first.

An input takes the flags of ingest, and its store is kept in the working directory.
A run that was stopped carries on, and one that had finished gives its stored result.`,
		Example: `  ooc run pagerank edges.csv
  ooc run sssp roads.ooc --source 42 --memory 256MiB --output distances.csv`,
	}
	var flags Flags
	flags.AddIdentity(cmd)
	flags.AddAttempt(cmd)
	a.AddAt(cmd)
	reading := addIngestFlags(cmd)
	algorithms.AddCommands(cmd, "GRAPH", func(cmd *cobra.Command, call *algorithms.Call, args []string) error {
		if err := flags.Check(cmd, a); err != nil {
			return err
		}
		dir, err := storeFor(cmd.Context(), a, args, reading)
		if err != nil || reading.DryRun {
			return err
		}
		return a.WithStore(dir, func(store *ooc.Store) error { return Attempt(cmd.Context(), a, store, dir, call, flags) })
	})
	return cmd
}

// addIngestFlags leaves most of them out of --help, where they would bury an algorithm's own.
func addIngestFlags(cmd *cobra.Command) *stores.IngestFlags {
	flags := cmd.PersistentFlags()
	shown := map[string]bool{"undirected": true, "weight-column": true, "id-column": true}
	flags.VisitAll(func(flag *pflag.Flag) { shown[flag.Name] = true })
	reading := stores.AddIngestFlags(cmd)
	flags.Lookup("id-column").Usage = "the `column` of ids in --vertices, or else in --source-file (default: the first)"
	help := cmd.HelpFunc()
	cmd.SetHelpFunc(func(asked *cobra.Command, args []string) {
		flags.VisitAll(func(flag *pflag.Flag) { flag.Hidden = flag.Hidden || !shown[flag.Name] })
		help(asked, args)
		fmt.Fprintf(asked.OutOrStdout(), "\nIf GRAPH is a file and not a store, the flags of \"%s ingest --help\" say how to read it.\n", asked.Root().Name())
	})
	return reading
}

// storeFor returns the store that the arguments name, or ingests them into one.
func storeFor(ctx context.Context, a *app.App, args []string, reading *stores.IngestFlags) (string, error) {
	if inputs := slices.DeleteFunc(slices.Clone(args), isKeptStore); len(inputs) > 0 {
		args = inputs
	}
	if ooc.IsStore(args[0]) {
		if len(args) > 1 {
			return "", fault.Invalid("%s is a store, so %q is one argument too many: a flag takes one value, and can be repeated", args[0], args[1])
		}
		if given := reading.Given(); len(given) > 0 {
			return "", fault.Invalid("--%s says how to read an input, and %s is already a store: give it to ooc ingest", given[0], args[0])
		}
		return args[0], nil
	}
	files, err := reading.Files(args)
	if err != nil {
		return "", err
	}
	if reading.DryRun {
		return "", stores.DryRun(ctx, a, files)
	}
	return stores.IngestHere(ctx, a, files, reading)
}

// isKeptStore reports a store that an earlier run made of its input, which a shell's glob can match.
func isKeptStore(path string) bool { return files.HasKeptName(path) && ooc.IsStore(path) }
