// Command ooc computes on graphs that are larger than memory. docs/cli.md is its reference.
package main

import (
	"cmp"
	"os"

	"github.com/spf13/cobra"

	"github.com/ooc/ooc"
	"github.com/ooc/ooc/internal/cli"
)

func main() {
	cobra.EnableCommandSorting = false
	root := &cobra.Command{
		Use:   "ooc",
		Short: "Compute on graphs that are larger than memory",
		Long: `ooc computes on graphs that are larger than memory.

It stays within --memory, and if it is stopped or killed, the same command carries on.`,
		Example: `  ooc run pagerank edges.csv
  ooc ingest graph.ooc parts/ && ooc run wcc graph.ooc --output components.parquet`,
	}
	a := app{cli.New(root)}
	a.addIngest(root)
	a.addRun(root)
	root.AddCommand(a.resume(), a.export(), a.info(), a.neighbors(), a.report(), a.restore(), a.verify(), a.remove(), a.generate())
	os.Exit(a.Main())
}

// app has a method that makes each command.
type app struct{ *cli.App }

// An action is the work of a command whose first argument is a store.
type action func(cmd *cobra.Command, store *ooc.Store, args []string) error

// onStore opens the store for an action.
func (a app) onStore(act action) func(*cobra.Command, []string) error {
	return func(cmd *cobra.Command, args []string) error {
		store, err := ooc.Open(args[0], a.Limits)
		if err != nil {
			return err
		}
		return cmp.Or(act(cmd, store, args), store.Close())
	}
}

// completeStore offers directories for the first argument, and nothing after it.
func completeStore(_ *cobra.Command, args []string, _ string) ([]cobra.Completion, cobra.ShellCompDirective) {
	if len(args) == 0 {
		return nil, cobra.ShellCompDirectiveFilterDirs
	}
	return nil, cobra.ShellCompDirectiveNoFileComp
}

// completeRun also offers the store's runs for the second.
func completeRun(cmd *cobra.Command, args []string, typed string) (names []cobra.Completion, _ cobra.ShellCompDirective) {
	if len(args) != 1 {
		return completeStore(cmd, args, typed)
	}
	if store, err := ooc.Open(args[0], ooc.Limits{}); err == nil {
		defer store.Close()
		runs, _ := store.Runs()
		for _, run := range runs {
			names = append(names, cobra.CompletionWithDesc(run.Name, string(run.Status)))
		}
	}
	return names, cobra.ShellCompDirectiveNoFileComp
}
