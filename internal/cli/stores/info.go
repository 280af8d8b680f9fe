package stores

import (
	"cmp"
	"context"
	"fmt"
	"math/bits"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/zeebo/xxh3"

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
			return runInfo(a, store, args[1])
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
		if len(answer.Versions) > 1 || answer.Version > 1 {
			page.Table(versionRows(answer.Versions))
		}
		page.Table(degreeRows(answer))
		page.Table(runRows(answer.Runs, answer.Version > 1))
	})
}

func versionRows(versions []ooc.VersionInfo) [][]string {
	rows := [][]string{{"version", "vertices", "edges", "made"}}
	for _, version := range versions {
		made := ""
		if !version.Time.IsZero() {
			made = version.Time.Local().Format(time.DateTime)
		}
		rows = append(rows, []string{strconv.Itoa(version.Version), human.Int(version.Vertices), human.Int(version.Edges), made})
	}
	return rows
}

func runRows(runs []ooc.RunInfo, withVersions bool) [][]string {
	if len(runs) == 0 {
		return [][]string{{"There are no runs."}}
	}
	// Long lists of sources are cut short, and starting values are not shown, so a digest may have to tell runs apart.
	digests := map[string]string{}
	ambiguous := map[string]bool{}
	for _, run := range runs {
		words := algorithms.Describe(run)
		digest := fmt.Sprint(run.Params, run.Digest)
		ambiguous[words] = ambiguous[words] || digests[words] != "" && digests[words] != digest
		digests[words] = digest
	}
	rows := [][]string{{"run", "status", "engine", "updates", "disk", "version", "algorithm"}}
	for _, run := range runs {
		words := algorithms.Describe(run)
		if ambiguous[words] {
			words += fmt.Sprintf(" (%08x)", uint32(xxh3.HashString(fmt.Sprint(run.Params, run.Digest))))
		}
		rows = append(rows, []string{
			run.Name, string(run.Status), engineOf(run), human.Int(latest(run).Updates), human.Bytes(run.Bytes), strconv.Itoa(run.GraphVersion), words,
		})
	}
	if !withVersions {
		for i := range rows {
			rows[i] = slices.Delete(rows[i], 5, 6)
		}
	}
	return rows
}

func engineOf(run ooc.RunInfo) string {
	return strings.TrimSuffix(string(run.Engine)+", "+string(run.Scheduler), ", ")
}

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

// runAnswer is the JSON of info on a run.
type runAnswer struct {
	ooc.RunInfo
	ooc.Estimate
}

func runInfo(a *app.App, store *ooc.Store, name string) (err error) {
	var answer runAnswer
	if name, err = algorithms.FindRun(store, name); err != nil {
		return err
	}
	if answer.RunInfo, err = store.RunInfo(name); err != nil {
		return err
	}
	if answer.Estimate, err = store.Estimate(name); err != nil {
		return err
	}
	return app.Answer(a.Console, answer, func(page *app.Page) { describeRun(page, answer.RunInfo, answer.Estimate) })
}

func describeRun(page *app.Page, run ooc.RunInfo, estimate ooc.Estimate) {
	page.Line("%s is %s; %s on disk.", run.Name, run.Status, human.Bytes(run.Bytes))
	if run.Status != ooc.Finished && estimate.SecondsLeft != nil {
		left := time.Duration(*estimate.SecondsLeft * float64(time.Second))
		page.Line("It is %.0f%% done, with about %s of work left.", 100**estimate.Done, human.Duration(left))
	}
	page.Line("Algorithm: %s", algorithms.Describe(run))
	page.Line("Parameters: %s", cmp.Or(run.Params, "none"))
	page.Line("Engine: %s", engineOf(run))
	if run.GraphVersion > 1 {
		page.Line("Graph: version %d", run.GraphVersion)
	}
	if len(run.Checkpoints) == 0 {
		page.Line("It has no checkpoint to read yet. An algorithm of several steps, such as leiden, still keeps their work for resume.")
		return
	}
	page.Line("At its last checkpoint: %s.", report.Outcome(latest(run)))
	page.Table(report.CheckpointRows(run.Checkpoints))
}
