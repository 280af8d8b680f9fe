package runs

import (
	"cmp"

	"github.com/spf13/cobra"

	"github.com/ooc/ooc"
	"github.com/ooc/ooc/internal/cli/app"
)

func init() { app.Register(app.Runs, exportCommand) }

// written is the JSON of a command that writes a file from a run.
type written struct {
	Run        string `json:"run"`
	Checkpoint int    `json:"checkpoint,omitempty"`
	Output     string `json:"output"`
}

func answerWritten(a *app.App, answer written) error {
	return app.Answer(a.Console, answer, func(page *app.Page) { page.Line("Wrote %s.", answer.Output) })
}

func exportCommand(a *app.App) *cobra.Command {
	var output app.OutputFlags
	var checkpoint int
	cmd := &cobra.Command{
		Use: "export STORE RUN", Short: "Write the result of a run, or its values at a checkpoint",
		Example: `  ooc export graph.ooc nightly --output components.parquet
  ooc export graph.ooc ranks --top 100 --checkpoint 3`,
		Args: app.Operands(2, 2), ValidArgsFunction: app.CompleteRun,
		RunE: a.OnStore(func(cmd *cobra.Command, store *ooc.Store, args []string) error {
			if !cmd.Flags().Changed("output") {
				output.Path = app.StandardOutput
			}
			result, err := store.Result(args[1])
			if cmd.Flags().Changed("checkpoint") {
				result, err = store.ResultAt(args[1], checkpoint)
			}
			if err := cmp.Or(err, output.Check(cmd, a)); err != nil {
				return err
			}
			if err := a.Export(cmd.Context(), result, output); err != nil || output.Path == app.StandardOutput {
				return err
			}
			return answerWritten(a, written{result.Run, result.ID, output.Path})
		}),
	}
	output.Add(cmd)
	cmd.Flags().IntVar(&checkpoint, "checkpoint", 0, "read the checkpoint with the id `N`, as an unfinished run needs")
	return cmd
}
