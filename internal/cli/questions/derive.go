package questions

import (
	"time"

	"github.com/spf13/cobra"

	"github.com/ooc/ooc"
	"github.com/ooc/ooc/internal/cli/app"
	"github.com/ooc/ooc/internal/cli/stores"
	"github.com/ooc/ooc/internal/fault"
)

func init() { app.Register(app.Stores, deriveCommand) }

func deriveCommand(a *app.App) *cobra.Command {
	cmd := &cobra.Command{
		Use: "derive NEW STORE", Short: "Make a new store from part of a store, or from its groups",
		Long: `Make a new store from part of a store, or from its groups, without the input files.
If it is stopped, the same command carries on.

` + selectionHelp,
		Example: `  ooc derive people.ooc graph.ooc --except-file merchants.csv
  ooc derive core.ooc graph.ooc --only 'cores>=10'
  ooc derive groups.ooc graph.ooc --contract communities`,
		Args: app.Operands(2, 2),
	}
	c, flags := newCall(a, cmd), cmd.Flags()
	flags.Lookup("temp-dir").Usage = "a `directory` for temporary files (default: the new store)"
	c.addRepeats("give a repeated edge only one weight (default: it keeps all three, and counts by their sum)")
	a.AddAt(cmd)
	chosen := addSelectionFlags(c)
	var options ooc.DeriveOptions
	contract := flags.String("contract", "", "merge the vertices of each group of a `run`; weights add, and the edges inside a group become its self-loop")
	flags.BoolVar(&options.Undirected, "undirected", false, "drop the edges' direction")
	flags.BoolVar(&options.Replace, "replace", false, "swap a NEW that was made from something else, and remove its runs")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if ooc.IsStore(args[0]) && !ooc.IsStore(args[1]) {
			return fault.Invalid("%s is not a store: the new store's path comes first, and then the one to derive it from", args[1])
		}
		return a.WithStore(args[1], func(store *ooc.Store) (err error) {
			options.Progress = a.Progress
			options.Selection, err = chosen.selection(store)
			if err == nil && flags.Changed("contract") {
				options.Contract, err = result(store, *contract)
			}
			if err != nil {
				return err
			}
			began := time.Now()
			derived, err := store.Derive(cmd.Context(), args[0], options)
			if err != nil {
				return err
			}
			chosen.noteSkipped()
			return showDerived(a, derived, time.Since(began))
		})
	}
	return cmd
}

func showDerived(a *app.App, derived ooc.Ingested, took time.Duration) error {
	if derived.Unchanged {
		a.Note("%s already has this graph.", derived.Dir)
	} else if derived.Resumed {
		a.Note("Carried on from where it had been stopped.")
	}
	answer := struct {
		ooc.Ingested
		Seconds float64 `json:"seconds"`
	}{derived, took.Seconds()}
	return app.Answer(a.Console, answer, func(page *app.Page) { stores.DescribeGraph(page.Line, derived.Dir, derived.Info) })
}
