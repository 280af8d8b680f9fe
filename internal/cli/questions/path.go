package questions

import (
	"os"

	"github.com/spf13/cobra"

	"github.com/ooc/ooc"
	"github.com/ooc/ooc/internal/cli/app"
	"github.com/ooc/ooc/internal/fault"
	"github.com/ooc/ooc/internal/input"
)

func init() { app.Register(app.Questions, pathCommand) }

func pathCommand(a *app.App) *cobra.Command {
	cmd := &cobra.Command{
		Use: "path STORE {FROM TO | --pairs FILE}", Short: "Show how two vertices are connected, or the distances of many pairs",
		Long: `Show a shortest path between two vertices: a row for each vertex on it, with its distance from
the start and the weight of the edge into it. Of several such paths, it is always the same one.
With --pairs, give the distance of each pair in a file, which is empty where there is no path.`,
		Example: `  ooc path graph.ooc alice bob --direction both
  ooc path roads.ooc 17 2041 --weighted
  ooc path roads.ooc --pairs trips.csv --weighted --output distances.parquet`,
		Args: app.Operands(1, 3),
	}
	c, flags := newCall(a, cmd), cmd.Flags()
	c.addOutput(tableFormats)
	c.addDirection("which way to follow edges")
	c.addRepeats("the weight to show for a repeated edge (default: sum, but least with --weighted)")
	weighted := flags.Bool("weighted", false, "add up weights, in place of counting edges")
	pairs := flags.String("pairs", "", "a `file` with two ids in each row, or - for standard input")
	from := flags.String("source-column", "", "the `column` of --pairs to start from, by name or number")
	to := flags.String("target-column", "", "the `column` of --pairs to go to")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		hasPairs := flags.Changed("pairs")
		if hasPairs && len(args) != 1 || !hasPairs && len(args) != 3 {
			return fault.Invalid("give the store, and then either two ids or --pairs FILE")
		}
		return a.WithStore(args[0], func(store *ooc.Store) error {
			options := ooc.PathOptions{Direction: directions[c.direction], Weighted: *weighted, Repeats: repeats[c.repeats], TempDir: c.tempDir}
			if hasPairs {
				return deliverRows(c, store, store.Distances(cmd.Context(), input.Pairs(*pairs, *from, *to, os.Stdin), options), justWritten)
			}
			return showPath(c, store, args[1], args[2], options)
		})
	}
	return cmd
}

// A pathAnswer is what --json has beside the rows.
type pathAnswer struct {
	written
	Found    bool     `json:"found"`
	Distance *float64 `json:"distance,omitempty"`
}

func showPath(c *call, store *ooc.Store, from, to string, options ooc.PathOptions) error {
	var answer pathAnswer
	steps := func(yield func(ooc.Step, error) bool) {
		for step, err := range store.Path(c.cmd.Context(), from, to, options) {
			answer.Found, answer.Distance = true, &step.Distance
			if !yield(step, err) {
				return
			}
		}
	}
	err := deliverRows(c, store, steps, func(done written) pathAnswer {
		answer.written = done
		return answer
	})
	if err != nil || answer.Found {
		return err
	}
	info, err := store.Info()
	if info.Directed && c.direction != "both" {
		c.Note("There is no path from %s to %s. --direction both ignores which way the edges point.", from, to)
	} else {
		c.Note("There is no path from %s to %s.", from, to)
	}
	return err
}
