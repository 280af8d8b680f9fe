package main

import (
	"bufio"
	"cmp"
	"io"
	"iter"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/ooc/ooc"
	"github.com/ooc/ooc/engine"
	"github.com/ooc/ooc/internal/cli"
	"github.com/ooc/ooc/internal/export"
	"github.com/ooc/ooc/internal/fault"
	"github.com/ooc/ooc/internal/outfile"
	"github.com/ooc/ooc/internal/report"
)

// written is the JSON of a command that writes a file from a run.
type written struct {
	Run        string `json:"run"`
	Checkpoint int    `json:"checkpoint,omitempty"`
	Output     string `json:"output"`
}

func (a app) answerWritten(answer written) error {
	return cli.Answer(a.Console, answer, func(page *cli.Page) { page.Line("Wrote %s.", answer.Output) })
}

func (a app) export() *cobra.Command {
	var output cli.OutputFlags
	var checkpoint int
	cmd := &cobra.Command{
		Use: "export STORE RUN", Short: "Write the result of a run, or its values at a checkpoint",
		Example: `  ooc export graph.ooc nightly --output components.parquet
  ooc export graph.ooc ranks --top 100 --checkpoint 3`,
		Args: cli.Operands(2, 2), ValidArgsFunction: completeRun,
		RunE: a.onStore(func(cmd *cobra.Command, store *ooc.Store, args []string) error {
			if !cmd.Flags().Changed("output") {
				output.Path = cli.StandardOutput
			}
			result, err := store.Result(args[1])
			if cmd.Flags().Changed("checkpoint") {
				result, err = store.ResultAt(args[1], checkpoint)
			}
			if err := cmp.Or(err, output.Check(cmd, a.App)); err != nil {
				return err
			}
			if err := a.Export(cmd.Context(), result, output); err != nil || output.Path == cli.StandardOutput {
				return err
			}
			return a.answerWritten(written{result.Run, result.ID, output.Path})
		}),
	}
	output.Add(cmd)
	cmd.Flags().IntVar(&checkpoint, "checkpoint", 0, "read the checkpoint with the id `N`, as an unfinished run needs")
	return cmd
}

func (a app) report() *cobra.Command {
	var path string
	cmd := &cobra.Command{
		Use: "report STORE RUN --output FILE.html", Short: "Draw a run's progress, memory and result in one HTML file",
		Example: "  ooc report graph.ooc ranks --output ranks.html",
		Args:    cli.Operands(2, 2), ValidArgsFunction: completeRun,
		RunE: a.onStore(func(cmd *cobra.Command, store *ooc.Store, args []string) error {
			write := func(to io.Writer) error { return report.Write(cmd.Context(), to, store, args[1]) }
			switch {
			case path == "" || path == cli.StandardOutput && a.JSON:
				return fault.Invalid("report needs a file to write: give --output FILE.html")
			case path == cli.StandardOutput:
				return write(a.Out)
			case !hasExtension(path, ".html", ".htm"):
				return fault.Invalid("%s: a report is HTML, so its name must end in .html", path)
			}
			if err := outfile.Write(path, write); err != nil {
				return err
			}
			return a.answerWritten(written{Run: args[1], Output: path})
		}),
	}
	cmd.Flags().StringVarP(&path, "output", "o", "", "the HTML `file` to write")
	return cmd
}

func hasExtension(path string, extensions ...string) bool {
	return slices.Contains(extensions, strings.ToLower(filepath.Ext(path)))
}

func (a app) neighbors() *cobra.Command {
	var in bool
	cmd := &cobra.Command{
		Use: "neighbors STORE ID", Aliases: []string{"neighbours"}, Short: "List the vertices that a vertex's edges lead to, in id order",
		Example: `  ooc neighbors graph.ooc 42 --in
  ooc neighbors graph.ooc -- -7`,
		Args: cli.Operands(2, 2), ValidArgsFunction: completeStore,
		RunE: a.onStore(func(cmd *cobra.Command, store *ooc.Store, args []string) error {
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
