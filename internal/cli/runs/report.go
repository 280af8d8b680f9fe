package runs

import (
	"io"

	"github.com/ooc/ooc/internal/cli/algorithms"

	"github.com/spf13/cobra"

	"github.com/ooc/ooc"
	"github.com/ooc/ooc/internal/cli/app"
	"github.com/ooc/ooc/internal/fault"
	"github.com/ooc/ooc/internal/outfile"
	"github.com/ooc/ooc/internal/report"
)

func init() { app.Register(app.Runs, reportCommand) }

func reportCommand(a *app.App) *cobra.Command {
	var path string
	cmd := &cobra.Command{
		Use: "report STORE RUN --output FILE.html", Short: "Draw a run's progress, memory and result in one HTML file",
		Example: "  ooc report graph.ooc ranks --output ranks.html",
		Args:    app.Operands(2, 2), ValidArgsFunction: app.CompleteRun,
		RunE: a.OnStore(func(cmd *cobra.Command, store *ooc.Store, args []string) error {
			switch {
			case path == "" || path == app.StandardOutput && a.JSON:
				return fault.Invalid("report needs a file to write: give --output FILE.html")
			case path != app.StandardOutput && !app.HasExtension(path, ".html", ".htm"):
				return fault.Invalid("%s: a report is HTML, so its name must end in .html", path)
			}
			name, err := algorithms.FindRun(store, args[1])
			if err != nil {
				return err
			}
			write := func(to io.Writer) error { return report.Write(cmd.Context(), to, store, name) }
			if path == app.StandardOutput {
				return write(a.Out)
			}
			if err := outfile.Write(path, write); err != nil {
				return err
			}
			return answerWritten(a, written{Run: name, Output: path})
		}),
	}
	cmd.Flags().StringVarP(&path, "output", "o", "", "the HTML `file` to write")
	return cmd
}
