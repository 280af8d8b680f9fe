package questions

import (
	"fmt"
	"io"

	"github.com/spf13/cobra"

	"github.com/ooc/ooc"
	"github.com/ooc/ooc/internal/cli/app"
	"github.com/ooc/ooc/internal/export"
	"github.com/ooc/ooc/internal/graphml"
)

func init() { app.Register(app.Questions, edgesCommand) }

func edgesCommand(a *app.App) *cobra.Command {
	cmd := &cobra.Command{
		Use: "edges STORE", Short: "Write the edges of a graph, or of part of it, as a table or for Gephi",
		Long: `Write the edges of a graph in id order: source, target and any weight, an undirected edge once.
A .graphml file also has the vertices, with their labels, and opens in Gephi.

` + selectionHelp,
		Example: `  ooc edges graph.ooc --only rings=4711 --with ranks --output ring.graphml
  ooc edges graph.ooc --around alice --hops 2 --direction both
  ooc edges graph.ooc --min-weight 1000 --output heavy.parquet`,
		Args: app.Operands(1, 1),
	}
	c := newCall(a, cmd)
	c.addOutput(tableFormats + ", .graphml")
	c.addRepeats("the weight of a repeated edge (default: sum)")
	chosen := addSelectionFlags(c)
	with := cmd.Flags().StringArray("with", nil, "add the values of a `run` for both ends; repeat it for more")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		return a.WithStore(args[0], func(store *ooc.Store) error {
			selection, err := chosen.selection(store)
			if err != nil {
				return err
			}
			options := ooc.EdgeOptions{Selection: selection}
			if c.output != "" && c.output != app.StandardOutput {
				options.Progress = a.Progress
			}
			for _, name := range *with {
				values, err := result(store, name)
				if err != nil {
					return err
				}
				options.With = append(options.With, values)
			}
			var edges int64
			err = deliver(c, checkEdgesName, func(to io.Writer, extension string) (_ int64, err error) {
				edges, err = store.WriteEdges(cmd.Context(), to, extension, options)
				return edges, err
			}, justWritten)
			chosen.noteSkipped()
			if err == nil && edges == 0 {
				chosen.noteNoEdges()
			}
			return err
		})
	}
	return cmd
}

func checkEdgesName(name string) error {
	if err := export.CheckName(name); err != nil && !graphml.IsName(name) {
		return fmt.Errorf("%w or .graphml", err)
	}
	return nil
}
