package questions

import (
	"bufio"
	"iter"
	"math"

	"github.com/spf13/cobra"

	"github.com/ooc/ooc"
	"github.com/ooc/ooc/internal/cli/app"
	"github.com/ooc/ooc/internal/export"
	"github.com/ooc/ooc/internal/fault"
)

func init() { app.Register(app.Questions, neighborsCommand) }

func neighborsCommand(a *app.App) *cobra.Command {
	cmd := &cobra.Command{
		Use: "neighbors STORE ID...", Aliases: []string{"neighbours"}, Short: "List who is next to some vertices, or within a few hops, in id order",
		Long: `List who is next to some vertices, or within a few hops, one id a line in id order.
Past one hop, the ids that you gave are left out. With --output, each row also has the hops,
the label, and for a direct neighbour the weight of its edges.`,
		Example: `  ooc neighbors graph.ooc 42 --in
  ooc neighbors graph.ooc 42 57 --hops 2 --direction both --output near.csv
  ooc neighbors graph.ooc -- -7`,
		Args: app.Operands(2, math.MaxInt),
	}
	c := newCall(a, cmd)
	c.addOutput(tableFormats)
	c.addDirection("which way to follow edges")
	c.addRepeats("the weight of several edges to one neighbour (default: sum)")
	in := cmd.Flags().Bool("in", false, "the same as --direction in")
	hops := cmd.Flags().Int("hops", 1, "go at most `N` edges away")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if *in && cmd.Flags().Changed("direction") && c.direction != "in" {
			return fault.Invalid("--in and --direction %s disagree: give one", c.direction)
		}
		if *in {
			c.direction = "in"
		}
		if err := app.Positive(cmd.Flags(), "hops", *hops); err != nil {
			return err
		}
		return a.WithStore(args[0], func(store *ooc.Store) error {
			options := ooc.NeighborOptions{Hops: *hops, Direction: directions[c.direction], Repeats: repeats[c.repeats], TempDir: c.tempDir}
			neighbors := store.Neighborhood(cmd.Context(), args[1:], options)
			if cmd.Flags().Changed("output") {
				return deliverRows(c, store, neighbors, justWritten)
			}
			return printIDs(a, neighbors)
		})
	}
	return cmd
}

// printIDs streams its lines or its object, since a hub's neighbours may not fit in memory.
func printIDs(a *app.App, neighbors iter.Seq2[ooc.Neighbor, error]) error {
	out := bufio.NewWriterSize(a.Out, 1<<16)
	spell := func(id string) string { return id + "\n" }
	if a.JSON {
		_, _ = out.WriteString(`{"neighbors":[`) // out keeps its first error
		separator := ""
		spell = func(id string) string {
			item := export.AppendJSONString([]byte(separator), []byte(id))
			separator = ","
			return string(item)
		}
	}
	for neighbor, err := range neighbors {
		if err == nil {
			err = writeWhole(out, spell(neighbor.ID))
		}
		if err != nil {
			return err
		}
	}
	if a.JSON {
		_, _ = out.WriteString("]}\n")
	}
	return out.Flush()
}
