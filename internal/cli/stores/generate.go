package stores

import (
	"io"

	"github.com/spf13/cobra"

	"github.com/ooc/ooc"
	"github.com/ooc/ooc/internal/cli/app"
	"github.com/ooc/ooc/internal/fault"
	"github.com/ooc/ooc/internal/generate"
	"github.com/ooc/ooc/internal/human"
	"github.com/ooc/ooc/internal/outfile"
)

func init() { app.Register(app.Stores, generateCommand) }

func generateCommand(a *app.App) *cobra.Command {
	var spec generate.Spec
	var path string
	cmd := &cobra.Command{
		Use: "generate rmat|uniform|grid|path --scale N", Short: "Write the edge list of a made-up graph",
		Example: "  ooc generate rmat --scale 22 | ooc ingest graph.ooc -",
		Args:    app.Operands(1, 1), ValidArgs: []string{"rmat", "uniform", "grid", "path"},
		RunE: func(cmd *cobra.Command, args []string) error {
			spec.Kind = generate.Kind(args[0])
			if err := spec.Check(); err != nil {
				return err
			}
			switch {
			case cmd.Flags().Changed("degree") && (spec.Kind == generate.Grid || spec.Kind == generate.Path):
				return fault.Invalid("a %s has its own degree: --degree is for rmat and uniform", spec.Kind)
			case path != app.StandardOutput:
				return generateFile(a, cmd, spec, path)
			case a.JSON:
				return fault.Invalid("the edges and --json cannot both go to standard output: give --output FILE")
			}
			// Whatever reads the pipe may be drawing its own bar.
			return spec.Write(cmd.Context(), a.Out, a.Limits.Threads, func(int64) {})
		},
	}
	flags := cmd.Flags()
	flags.IntVar(&spec.Scale, "scale", 0, "ids are below 2 to the power `N`")
	flags.IntVar(&spec.Degree, "degree", 16, "draw `D` edges for each id, in rmat and uniform")
	flags.BoolVar(&spec.Weights, "weights", false, "give each edge a whole weight from 1 to 255")
	flags.Uint64Var(&spec.Seed, "seed", 1, "the same seed `S` gives the same graph")
	flags.StringVarP(&path, "output", "o", app.StandardOutput, "the text `file` to write")
	_ = cmd.MarkFlagRequired("scale")
	return cmd
}

func generateFile(a *app.App, cmd *cobra.Command, spec generate.Spec, path string) error {
	if !app.HasExtension(path, "", ".txt", ".edges", ".edgelist", ".el", ".e") {
		return fault.Invalid("%s: generate writes a plain edge list, so end the name in .txt or .edges, or pipe it to another program", path)
	}
	err := outfile.Write(path, func(to io.Writer) error {
		return spec.Write(cmd.Context(), to, a.Limits.Threads, func(edges int64) {
			a.Progress(ooc.Progress{Phase: "generating", Done: edges, Total: spec.Count(), Unit: "edges"})
		})
	})
	if err != nil {
		return err
	}
	answer := struct {
		Rows   int64  `json:"rows"`
		Output string `json:"output"`
	}{spec.Count(), path}
	return app.Answer(a.Console, answer, func(page *app.Page) { page.Line("Wrote %s to %s.", human.Count(answer.Rows, "edge", "edges"), path) })
}
