package questions

import (
	"github.com/spf13/cobra"

	"github.com/ooc/ooc"
	"github.com/ooc/ooc/internal/cli/app"
)

func init() { app.Register(app.Questions, similarCommand) }

func similarCommand(a *app.App) *cobra.Command {
	cmd := &cobra.Command{
		Use: "similar STORE ID", Short: "Find the vertices whose neighbours are most like a vertex's",
		Long: `Find the vertices whose neighbours are most like a vertex's, the most similar first.
The similarity is Jaccard's: the neighbours that two vertices share, over all that either has.
Direction and self-loops are ignored. Vertices that share no neighbour are not listed.`,
		Example: `  ooc similar graph.ooc 42 --top 20`,
		Args:    app.Operands(2, 2),
	}
	c := newCall(a, cmd)
	c.addOutput(tableFormats)
	top := cmd.Flags().Int("top", 10, "give the `K` most similar")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if err := app.Positive(cmd.Flags(), "top", *top); err != nil {
			return err
		}
		return a.WithStore(args[0], func(store *ooc.Store) error {
			return deliverRows(c, store, store.Similar(cmd.Context(), args[1], *top), justWritten)
		})
	}
	return cmd
}
