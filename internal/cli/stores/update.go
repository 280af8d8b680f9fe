package stores

import (
	"fmt"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/ooc/ooc"
	"github.com/ooc/ooc/internal/cli/app"
	"github.com/ooc/ooc/internal/fault"
	"github.com/ooc/ooc/internal/human"
	"github.com/ooc/ooc/internal/report"
)

func init() {
	app.Register(app.Stores, updateCommand)
	app.Register(app.Stores, rollbackCommand)
	app.Register(app.Stores, compactCommand)
}

const tempDirUsage = "a `directory` for temporary files (default: the store)"

func updateCommand(a *app.App) *cobra.Command {
	var change ooc.Change
	var options ooc.UpdateOptions
	cmd := &cobra.Command{
		Use: "update STORE", Short: "Add and remove edges and vertices, as the next version of a store's graph",
		Long: `Add and remove edges and vertices, as the next version of a store's graph.

Removals come first. Files are read as the ingest read them, unless a flag says otherwise.
The same update, given again, does nothing, so a retry is safe. ooc rollback undoes it.`,
		Example: `  ooc update graph.ooc --add today.csv
  ooc update graph.ooc --remove refunds.csv --remove-vertices closed-accounts.txt`,
		ValidArgsFunction: app.CompleteStore,
		Args: func(cmd *cobra.Command, args []string) error {
			if len(args) > 1 {
				return fault.Invalid("%q is one argument too many: put --add or --remove before each input, or a pattern in quotes", args[1])
			}
			return app.Operands(1, 1)(cmd, args)
		},
	}
	reading := AddReadingFlags(cmd)
	cmd.Flags().StringArrayVar(&change.Add, "add", nil, "an `input` of edges to add; one that is there is a repeat")
	cmd.Flags().StringArrayVar(&change.Remove, "remove", nil, "an `input` of edges to take away, with all their repeats")
	cmd.Flags().StringArrayVar(&change.RemoveVertices, "remove-vertices", nil, "an `input` of ids to take away, with their edges")
	cmd.Flags().BoolVar(&options.Again, "again", false, "apply an update although the store has had it before")
	cmd.Flags().StringVar(&options.TempDir, "temp-dir", "", tempDirUsage)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		files, err := reading.Files(nil)
		if err != nil {
			return err
		}
		began := time.Now()
		change.Stdin, change.Options = files.Stdin, files.Options
		options.Limits, options.Progress = a.Limits, a.Progress
		updated, err := ooc.Update(cmd.Context(), args[0], change, options)
		if err != nil {
			return err
		}
		answer := struct {
			ooc.Updated
			Seconds float64 `json:"seconds"`
		}{updated, time.Since(began).Seconds()}
		noteUpdate(a, updated)
		return app.Answer(a.Console, answer, func(page *app.Page) { describeUpdate(page, updated) })
	}
	return cmd
}

func noteUpdate(a *app.App, updated ooc.Updated) {
	switch {
	case updated.Empty:
		a.Note("The input has no rows, so nothing has changed.")
	case updated.Unchanged:
		a.Note("%s already has this update. --again applies it once more.", updated.Dir)
	case updated.Resumed:
		a.Note("Carried on from an update that had been stopped.")
	}
}

func describeUpdate(page *app.Page, updated ooc.Updated) {
	describeVersion(page, updated.Dir, updated.Info)
	if updated.Unchanged {
		return
	}
	tell := func(what string, vertices, edges int64) {
		var counts []string
		if vertices > 0 {
			counts = append(counts, human.Count(vertices, "vertex", "vertices"))
		}
		if edges > 0 {
			counts = append(counts, human.Count(edges, "edge", "edges"))
		}
		if len(counts) > 0 {
			page.Line("%s: %s.", what, strings.Join(counts, " and "))
		}
	}
	tell("Removed", updated.RemovedVertices, updated.RemovedEdges)
	tell("Not there to remove", updated.MissingVertices, updated.MissingEdges)
	tell("Added", updated.AddedVertices, updated.AddedEdges)
	tell("There already, and now repeated", 0, updated.RepeatedEdges)
	describeLeftOut(page.Line, updated.Info)
	if updated.Reordered && updated.TextIDs {
		culprit := "Some new id"
		if first := updated.FirstText; first.File != "" {
			culprit = fmt.Sprintf("The id %q, at %s:%d,", first.ID, first.File, first.Line)
		}
		page.Line("%s is not an integer, so all ids are now text, and sort as bytes. If that is a mistake: ooc rollback", culprit)
	} else if updated.Reordered {
		page.Line("All ids are now integers, and sort as numbers.")
	}
	if updated.Compacted {
		page.Line("The graph needed compacting, and that was done too.")
	}
}

func describeVersion(page *app.Page, dir string, info ooc.Info) {
	page.Line("%s, version %d: %s; %s on disk.", dir, info.Version, report.Graph(info), human.Bytes(info.Bytes))
}

// describeChanged is the summary of rollback and compact.
func describeChanged(page *app.Page, dir string, info ooc.Info) {
	describeVersion(page, dir, info)
	describeStanding(page.Line, info)
}

// versionAnswer is the JSON of rollback and compact.
type versionAnswer struct {
	Store string `json:"store"`
	ooc.Info
}

func rollbackCommand(a *app.App) *cobra.Command {
	return &cobra.Command{
		Use: "rollback STORE", Short: "Return to the version before, and drop the runs of the one undone",
		Example: "  ooc rollback graph.ooc", Args: app.Operands(1, 1), ValidArgsFunction: app.CompleteStore,
		RunE: func(_ *cobra.Command, args []string) error {
			info, err := ooc.Rollback(args[0], a.Limits)
			if err != nil {
				return err
			}
			return app.Answer(a.Console, versionAnswer{args[0], info}, func(page *app.Page) { describeChanged(page, args[0], info) })
		},
	}
}

func compactCommand(a *app.App) *cobra.Command {
	var options ooc.CompactOptions
	cmd := &cobra.Command{
		Use: "compact STORE", Short: "Make the next version: the same graph, laid out as a fresh ingest would",
		Long: `Make the next version: the same graph, laid out as a fresh ingest would.

Updates keep a store in order by themselves. Compact it to get the very bytes that a fresh ingest
would give, or with --drop-old to erase from the disk what updates have removed.`,
		Example: "  ooc compact graph.ooc --drop-old", Args: app.Operands(1, 1), ValidArgsFunction: app.CompleteStore,
		RunE: func(cmd *cobra.Command, args []string) error {
			options.Limits, options.Progress = a.Limits, a.Progress
			info, err := ooc.Compact(cmd.Context(), args[0], options)
			if err != nil {
				return err
			}
			return app.Answer(a.Console, versionAnswer{args[0], info}, func(page *app.Page) { describeChanged(page, args[0], info) })
		},
	}
	cmd.Flags().BoolVar(&options.DropOld, "drop-old", false, "delete every other version, and all runs")
	cmd.Flags().StringVar(&options.TempDir, "temp-dir", "", tempDirUsage)
	return cmd
}
