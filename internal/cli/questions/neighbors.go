// Package questions has the commands that answer from a store's graph with no run, one to a file.
// It may import the library, app and stores.
package questions

import (
	"bufio"
	"cmp"
	"iter"

	"github.com/spf13/cobra"

	"github.com/ooc/ooc"
	"github.com/ooc/ooc/engine"
	"github.com/ooc/ooc/internal/cli/app"
	"github.com/ooc/ooc/internal/export"
)

func init() { app.Register(app.Questions, neighborsCommand) }

func neighborsCommand(a *app.App) *cobra.Command {
	var in bool
	cmd := &cobra.Command{
		Use: "neighbors STORE ID", Aliases: []string{"neighbours"}, Short: "List the vertices that a vertex's edges lead to, in id order",
		Example: `  ooc neighbors graph.ooc 42 --in
  ooc neighbors graph.ooc -- -7`,
		Args: app.Operands(2, 2), ValidArgsFunction: app.CompleteStore,
		RunE: a.OnStore(func(cmd *cobra.Command, store *ooc.Store, args []string) error {
			direction := engine.Out
			if in {
				direction = engine.In
			}
			out, ids := bufio.NewWriter(a.Out), store.Neighbors(cmd.Context(), args[1], direction)
			write := writeLines
			if a.JSON {
				write = writeJSONList
			}
			if err := write(out, ids); err != nil {
				return err
			}
			return out.Flush()
		}),
	}
	cmd.Flags().BoolVar(&in, "in", false, "list those whose edges lead to it")
	return cmd
}

// writeWhole never splits text between two writes, which a terminal's filter would misread.
func writeWhole(out *bufio.Writer, text string) (err error) {
	if len(text) > out.Available() {
		err = out.Flush()
	}
	_, writeErr := out.Write([]byte(text))
	return cmp.Or(err, writeErr)
}

func writeLines(out *bufio.Writer, ids iter.Seq2[string, error]) error {
	for id, err := range ids {
		if err == nil {
			err = writeWhole(out, id+"\n")
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// writeJSONList streams its object, since a hub's neighbours may not fit in memory.
func writeJSONList(out *bufio.Writer, ids iter.Seq2[string, error]) error {
	separator := ""
	_, _ = out.WriteString(`{"neighbors":[`) // out keeps its first error
	for id, err := range ids {
		if err == nil {
			err = writeWhole(out, string(export.AppendJSONString([]byte(separator), []byte(id))))
		}
		if separator = ","; err != nil {
			return err
		}
	}
	return writeWhole(out, "]}\n")
}
