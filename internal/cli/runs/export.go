package runs

import (
	"cmp"
	"math"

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
	var options ooc.ExportOptions
	cmd := &cobra.Command{
		Use: "export STORE RUN...", Short: "Write the results of runs as one table",
		Long: `Write the results of runs as one table, with a row for each vertex.

A run is named by its name, or by its algorithm if there is one run of that.
With several runs, each column is named RUN_column.`,
		Example: `  ooc export graph.ooc wcc --sizes --output components.parquet
  ooc export graph.ooc wcc --groups --top 20
  ooc export graph.ooc pagerank kcore --top 100
  ooc export graph.ooc ranks --checkpoint 3`,
		Args: app.Operands(2, math.MaxInt), ValidArgsFunction: app.CompleteRun,
	}
	output.Add(cmd)
	checkpoint := addCheckpointFlag(cmd)
	cmd.Flags().BoolVar(&options.Sizes, "sizes", false, "add the size of each vertex's component or community")
	cmd.Flags().BoolVar(&options.Groups, "groups", false, "write a row for each component or community, with its size, largest first")
	cmd.RunE = a.OnStore(func(cmd *cobra.Command, store *ooc.Store, args []string) error {
		if !cmd.Flags().Changed("output") {
			output.Path = app.StandardOutput
		}
		results, err := checkpoint.results(a, store, args[1:])
		if err := cmp.Or(err, output.Check(cmd, a)); err != nil {
			return err
		}
		first := results[0]
		options.Top = output.Top
		options.With = results[1:]
		if !options.Groups {
			suggestGroups(a, args[0], first, output.Top)
		}
		if err := a.Export(cmd.Context(), first, output.Path, options); err != nil || output.Path == app.StandardOutput {
			return err
		}
		return answerWritten(a, written{first.Run, first.ID, output.Path})
	})
	return cmd
}

// suggestGroups explains --top on components, where it is seldom what was meant.
func suggestGroups(a *app.App, dir string, result *ooc.Result, top int64) {
	if top > 0 && result.HasGroups() {
		a.Note("--top gives the vertices whose %s has the greatest id. For the largest groups: %s export %s %s --groups --top %d",
			result.Schema.Fields[0].Name, a.Name(), shellWord(dir), shellWord(result.Run), top)
	}
}
