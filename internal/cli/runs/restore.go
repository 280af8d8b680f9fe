package runs

import (
	"github.com/spf13/cobra"

	"github.com/ooc/ooc/internal/cli/algorithms"

	"github.com/ooc/ooc"
	"github.com/ooc/ooc/internal/cli/app"
)

func init() { app.Register(app.Runs, restoreCommand) }

func restoreCommand(a *app.App) *cobra.Command {
	cmd := &cobra.Command{
		Use: "restore STORE RUN --checkpoint N --name NEW", Short: "Make a new run, ready to resume, from a checkpoint of another",
		Example: "  ooc restore graph.ooc ranks --checkpoint 3 --name retry && ooc resume graph.ooc retry",
		Args:    app.Operands(2, 2), ValidArgsFunction: app.CompleteRun,
	}
	checkpoint := addCheckpointFlag(cmd)
	name := cmd.Flags().String("name", "", "the `name` of the new run")
	_ = cmd.MarkFlagRequired("checkpoint")
	_ = cmd.MarkFlagRequired("name")
	cmd.RunE = a.OnStore(func(cmd *cobra.Command, store *ooc.Store, args []string) error {
		from, err := algorithms.FindRun(store, args[1])
		if err != nil {
			return err
		}
		var copied int
		err = checkpoint.use(store, from, func(id int) error {
			copied = id
			return store.Restore(cmd.Context(), from, id, *name)
		})
		if err != nil {
			return err
		}
		run, err := store.RunInfo(*name)
		if err != nil {
			return err
		}
		return app.Answer(a.Console, run, func(page *app.Page) {
			page.Line("Run %s is a copy of checkpoint %d of %s, and is %s.", *name, copied, from, run.Status)
		})
	})
	return cmd
}
