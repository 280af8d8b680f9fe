package runs

import (
	"bytes"
	"cmp"
	"encoding/json"
	"math"

	"github.com/spf13/cobra"

	"github.com/ooc/ooc"
	"github.com/ooc/ooc/internal/cli/app"
	"github.com/ooc/ooc/internal/fault"
)

func init() { app.Register(app.Questions, getCommand) }

// got is the JSON of get without --output.
type got struct {
	Run        string            `json:"run"`
	Checkpoint int               `json:"checkpoint"`
	Rows       []json.RawMessage `json:"rows"`
}

func getCommand(a *app.App) *cobra.Command {
	var output app.OutputFlags
	cmd := &cobra.Command{
		Use: "get STORE RUN ID...", Short: "Look up some vertices in the result of a run",
		Example: "  ooc get graph.ooc pagerank 42 7\n  ooc get graph.ooc nightly --json -- -7",
		Args:    app.Operands(3, math.MaxInt), ValidArgsFunction: app.CompleteRun,
	}
	output.AddPath(cmd)
	checkpoint := addCheckpointFlag(cmd)
	cmd.RunE = a.OnStore(func(cmd *cobra.Command, store *ooc.Store, args []string) error {
		results, err := checkpoint.results(a, store, args[1:2])
		if err := cmp.Or(err, output.Check(cmd, a)); err != nil {
			return err
		}
		result, options := results[0], ooc.ExportOptions{IDs: args[2:]}
		if a.Version != 0 && result.GraphVersion != a.Version {
			return fault.Invalid("run %s is of version %d of the graph, not of version %d", result.Run, result.GraphVersion, a.Version)
		}
		if output.Path != "" || !a.JSON {
			path := cmp.Or(output.Path, app.StandardOutput)
			if err := a.Export(cmd.Context(), result, path, options); err != nil || path == app.StandardOutput {
				return err
			}
			return answerWritten(a, written{result.Run, result.ID, path})
		}
		var lines bytes.Buffer
		if err := result.ExportTo(cmd.Context(), &lines, ".jsonl", options); err != nil {
			return err
		}
		answer := got{Run: result.Run, Checkpoint: result.ID}
		for line := range bytes.Lines(lines.Bytes()) {
			answer.Rows = append(answer.Rows, line)
		}
		return app.Answer(a.Console, answer, nil)
	})
	return cmd
}
