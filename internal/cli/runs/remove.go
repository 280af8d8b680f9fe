package runs

import (
	"github.com/spf13/cobra"

	"github.com/ooc/ooc"
	"github.com/ooc/ooc/internal/cli/app"
)

func init() { app.Register(app.Runs, removeCommand) }

func removeCommand(a *app.App) *cobra.Command {
	return &cobra.Command{
		Use: "rm STORE RUN", Short: "Remove a run and free its disk space", Example: "  ooc rm graph.ooc nightly",
		Args: app.Operands(2, 2), ValidArgsFunction: app.CompleteRun,
		RunE: a.OnStore(func(_ *cobra.Command, store *ooc.Store, args []string) error {
			if err := store.Remove(args[1]); err != nil {
				return err
			}
			answer := struct {
				Removed string `json:"removed"`
			}{args[1]}
			return app.Answer(a.Console, answer, func(page *app.Page) { page.Line("Removed run %s.", args[1]) })
		}),
	}
}
