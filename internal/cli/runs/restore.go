package runs

import (
	"github.com/spf13/cobra"

	"github.com/ooc/ooc"
	"github.com/ooc/ooc/internal/cli/app"
)

func init() { app.Register(app.Runs, restoreCommand) }

func restoreCommand(a *app.App) *cobra.Command {
	var checkpoint int
	var name string
	cmd := &cobra.Command{
		Use: "restore STORE RUN --checkpoint N --name NEW", Short: "Make a new run, ready to resume, from a checkpoint of another",
		Example: "  ooc restore graph.ooc ranks --checkpoint 3 --name retry && ooc resume graph.ooc retry",
		Args:    app.Operands(2, 2), ValidArgsFunction: app.CompleteRun,
		RunE: a.OnStore(func(cmd *cobra.Command, store *ooc.Store, args []string) error {
			if err := store.Restore(cmd.Context(), args[1], checkpoint, name); err != nil {
				return err
			}
			run, err := store.RunInfo(name)
			if err != nil {
				return err
			}
			return app.Answer(a.Console, run, func(page *app.Page) {
				page.Line("Run %s is a copy of checkpoint %d of %s, and is %s.", name, checkpoint, args[1], run.Status)
			})
		}),
	}
	cmd.Flags().IntVar(&checkpoint, "checkpoint", 0, "the id `N` of the checkpoint, which ooc info lists")
	cmd.Flags().StringVar(&name, "name", "", "the `name` of the new run")
	_, _ = cmd.MarkFlagRequired("checkpoint"), cmd.MarkFlagRequired("name")
	return cmd
}
