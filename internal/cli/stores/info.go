package stores

import (
	"cmp"
	"context"
	"math/bits"
	"strings"

	"github.com/spf13/cobra"

	"github.com/ooc/ooc"
	"github.com/ooc/ooc/engine"
	"github.com/ooc/ooc/internal/cli/algorithms"
	"github.com/ooc/ooc/internal/cli/app"
	"github.com/ooc/ooc/internal/human"
	"github.com/ooc/ooc/internal/report"
)

func init() { app.Register(app.Stores, infoCommand) }

func infoCommand(a *app.App) *cobra.Command {
	return &cobra.Command{
		Use: "info STORE [RUN]", Short: "Describe a graph and its runs, or one run and its checkpoints",
		Example: "  ooc info graph.ooc\n  ooc info graph.ooc nightly --json",
		Args:    app.Operands(1, 2), ValidArgsFunction: app.CompleteRun,
		RunE: a.OnStore(func(cmd *cobra.Command, store *ooc.Store, args []string) error {
			if len(args) == 1 {
				return storeInfo(cmd.Context(), a, store, args[0])
			}
			run, err := store.RunInfo(args[1])
			if err != nil {
				return err
			}
			return app.Answer(a.Console, run, func(page *app.Page) { describeRun(page, run) })
		}),
	}
}

// storeAnswer is the JSON of info on a store. An undirected graph has the same degrees in and out.
type storeAnswer struct {
	ooc.Info
	OutDegrees []ooc.Bucket  `json:"out_degrees"`
	InDegrees  []ooc.Bucket  `json:"in_degrees"`
	Runs       []ooc.RunInfo `json:"runs"`
}

func storeInfo(ctx context.Context, a *app.App, store *ooc.Store, dir string) error {
	var answer storeAnswer
	var errs [4]error
	answer.Info, errs[0] = store.Info()
	answer.OutDegrees, errs[1] = store.Degrees(ctx, engine.Out)
	answer.InDegrees, errs[2] = store.Degrees(ctx, engine.In)
	answer.Runs, errs[3] = store.Runs()
	if err := cmp.Or(errs[:]...); err != nil {
		return err
	}
	return app.Answer(a.Console, answer, func(page *app.Page) {
		DescribeGraph(page.Line, dir, answer.Info)
		page.Table(degreeRows(answer))
		if len(answer.Runs) == 0 {
			page.Table([][]string{{"There are no runs."}})
			return
		}
		rows := [][]string{{"run", "status", "program", "engine", "updates", "disk"}}
		for _, run := range answer.Runs {
			rows = append(rows, []string{run.Name, string(run.Status), program(run), string(run.Engine), human.Int(latest(run).Updates), human.Bytes(run.Bytes)})
		}
		page.Table(rows)
	})
}

func program(run ooc.RunInfo) string { return strings.TrimSpace(run.Program + " " + run.Params) }

func latest(run ooc.RunInfo) ooc.Checkpoint {
	if len(run.Checkpoints) == 0 {
		return ooc.Checkpoint{}
	}
	return run.Checkpoints[len(run.Checkpoints)-1]
}

// degreeRows sets the histograms side by side. Their buckets double, so the bits of a degree find its row.
func degreeRows(answer storeAnswer) [][]string {
	header, sides := []string{"degree", "vertices"}, [][]ooc.Bucket{answer.OutDegrees}
	if answer.Directed {
		header, sides = []string{"degree", "vertices, by edges out", "by edges in"}, append(sides, answer.InDegrees)
	}
	var byBits [33][]string
	for side, buckets := range sides {
		for _, bucket := range buckets {
			row := &byBits[bits.Len32(uint32(bucket.Low))]
			if *row == nil {
				*row = []string{report.Range(bucket, human.Number), "0", "0"}[:len(header)]
			}
			(*row)[1+side] = human.Int(bucket.Count)
		}
	}
	rows := [][]string{header}
	for _, row := range byBits {
		if row != nil {
			rows = append(rows, row)
		}
	}
	return rows
}

func describeRun(page *app.Page, run ooc.RunInfo) {
	page.Line("%s is %s; %s on disk.", run.Name, run.Status, human.Bytes(run.Bytes))
	page.Line("Program: %s", program(run))
	if recipe, ok := algorithms.ParseRecipe(run.Recipe); ok && len(recipe.Flags) > 0 {
		page.Line("Flags: %s", recipe.DescribeFlags())
	}
	page.Line("Engine: %s", strings.TrimSuffix(string(run.Engine)+", "+string(run.Scheduler), ", "))
	if len(run.Checkpoints) == 0 {
		page.Line("It has no checkpoint yet.")
		return
	}
	page.Line("At its last checkpoint: %s.", report.Outcome(latest(run)))
	page.Table(report.CheckpointRows(run.Checkpoints))
}
