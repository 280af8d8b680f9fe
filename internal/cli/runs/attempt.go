package runs

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/ooc/ooc"
	"github.com/ooc/ooc/engine"
	"github.com/ooc/ooc/internal/cli/algorithms"
	"github.com/ooc/ooc/internal/cli/app"
	"github.com/ooc/ooc/internal/fault"
	"github.com/ooc/ooc/internal/human"
	"github.com/ooc/ooc/internal/report"
)

const (
	shownRows = 10
	// mostShownRows bounds a table that is held in memory to be aligned. More rows go out as CSV.
	mostShownRows = 1000
)

// runAnswer is the JSON of run and resume.
type runAnswer struct {
	Run        string             `json:"run"`
	Store      string             `json:"store"`
	Version    int                `json:"graph_version"`
	Algorithm  string             `json:"algorithm"`
	Engine     engine.Kind        `json:"engine"`
	Reason     string             `json:"reason,omitempty"`
	Converged  bool               `json:"converged"`
	Resumed    bool               `json:"resumed"`
	Stored     bool               `json:"stored"`
	Supersteps int64              `json:"supersteps"`
	Updates    int64              `json:"updates"`
	Seconds    float64            `json:"seconds"`
	Stats      engine.Stats       `json:"stats"`
	Facts      map[string]float64 `json:"facts"`
	ooc.Summary
	Output string `json:"output,omitempty"`
}

// Attempt runs an algorithm on the store at dir, writes its output and prints its summary.
func Attempt(ctx context.Context, a *app.App, store *ooc.Store, dir string, call *algorithms.Call, flags Flags) (err error) {
	if call.Bind != nil {
		if flags.Options.Delegate != nil {
			return fault.Invalid("a run that starts from another cannot be on a cluster, whose workers do not have that one")
		}
		if err := call.Bind(store); err != nil {
			return err
		}
	}
	options := flags.Options
	recipe := call.Recipe
	recipe.Engine, recipe.Scheduler = options.Engine, options.Scheduler
	if options.Recipe, err = json.Marshal(recipe); err != nil {
		return err
	}
	options.IDsFrom, options.IDsColumn = call.IDsFrom, call.IDsColumn
	if call.Attachment != nil {
		options.Attach = func(to io.Writer) error { return copyAttachment(to, call) }
	}
	var started string
	options.Progress = a.RunProgress
	options.Started = func(attempt ooc.Attempt) {
		started = attempt.Run
		noteStart(a, attempt)
	}
	result, err := store.Run(ctx, call.Job, options)
	if errors.Is(err, context.Canceled) && options.Delegate == nil && started != "" {
		a.Note("The run is stopped. To carry on, give the same command without --fresh, or: %s", resumeLine(a.Name(), dir, started, flags.Output))
	}
	if err != nil {
		return err
	}
	defer result.Close()
	if result.Attempt.Stored {
		a.Note("Run %s had already finished: this is its stored result. --fresh runs it again.", result.Run)
	}
	if flags.Output.Path == "" && flags.Output.Top > mostShownRows {
		flags.Output.Path = app.StandardOutput
	}
	suggestGroups(a, dir, result, flags.Output.Top)
	if flags.Output.Path == app.StandardOutput {
		warnUnconverged(a, result)
	}
	if flags.Output.Path != "" {
		err := a.Export(ctx, result, flags.Output.Path, ooc.ExportOptions{Top: flags.Output.Top})
		if err != nil || flags.Output.Path == app.StandardOutput {
			return err
		}
	}
	return summarize(ctx, a, result, answerOf(result, dir, recipe, flags.Output), flags.Output)
}

func copyAttachment(to io.Writer, call *algorithms.Call) error {
	from, err := call.Attachment()
	if from == nil {
		return err
	}
	defer from.Close()
	_, err = io.Copy(to, from)
	return err
}

func noteStart(a *app.App, attempt ooc.Attempt) {
	if attempt.Restarted {
		a.Warn("run %s was begun by an earlier method, whose checkpoints this ooc cannot use: it starts again", attempt.Run)
	}
	for _, damage := range attempt.Damage {
		a.Warn("run %s: passing over %s", attempt.Run, fault.ForCommand(damage))
	}
	line := fmt.Sprintf("Run %s, on the %s engine", attempt.Run, attempt.Engine)
	if attempt.Reason != "" {
		line += ": " + strings.TrimSuffix(attempt.Reason, ".")
	}
	a.Note("%s.", line)
	if attempt.From.ID != 0 {
		a.Note("Carrying on from checkpoint %d, after %s.", attempt.From.ID, report.Work(attempt.From))
	}
}

func answerOf(result *ooc.Result, dir string, recipe algorithms.Recipe, output app.OutputFlags) runAnswer {
	attempt := result.Attempt
	answer := runAnswer{
		Run: result.Run, Store: dir, Version: result.GraphVersion, Algorithm: recipe.Algorithm, Engine: attempt.Engine, Reason: attempt.Reason,
		Converged: result.Converged, Resumed: attempt.From.ID != 0 || attempt.Rejoined || attempt.Stats.ResumedSteps > 0, Stored: attempt.Stored,
		Supersteps: result.Superstep, Updates: result.Updates, Seconds: attempt.Duration.Seconds(), Stats: attempt.Stats,
		Facts: map[string]float64{}, Output: output.Path,
	}
	for _, fact := range result.Facts {
		answer.Facts[fact.Name] = fact.Value
	}
	return answer
}

func summarize(ctx context.Context, a *app.App, result *ooc.Result, answer runAnswer, output app.OutputFlags) (err error) {
	if answer.Summary, err = result.Summarize(ctx); err != nil {
		return err
	}
	var rows [][]string
	switch {
	case a.JSON || output.Path != "":
	case output.Top > 0:
		rows, err = report.TopRows(ctx, result, output.Top)
	default:
		rows, err = report.Highlights(ctx, result, answer.Summary, shownRows)
	}
	if err != nil {
		return err
	}
	return app.Answer(a.Console, answer, func(page *app.Page) {
		page.Line("%s: %s.", result.Run, report.Outcome(result.Checkpoint))
		if !answer.Stored {
			page.Line("%s", describeAttempt(result.Attempt))
		}
		for _, finding := range report.Findings(result, answer.Summary) {
			page.Line("%s: %s", finding.Name, finding.Value)
		}
		if output.Path != "" {
			page.Line("Wrote %s.", output.Path)
		} else {
			page.Table(rows)
		}
	})
}

func describeAttempt(attempt ooc.Attempt) string {
	stats := attempt.Stats
	parts := []string{
		fmt.Sprintf("Took %s with %s", human.Duration(attempt.Duration), human.Count(stats.Workers, "worker", "workers")),
		human.Bytes(stats.BytesRead) + " read",
	}
	if pages := stats.CacheHits + stats.CacheMisses; pages > 0 {
		parts = append(parts, fmt.Sprintf("%.0f%% cache hits", 100*float64(stats.CacheHits)/float64(pages)))
	}
	if attempt.Engine != engine.Sync {
		parts = append(parts, human.Count(stats.Stalls, "stall", "stalls"), human.Duration(stats.LockWait)+" waiting for locks")
	}
	if stats.Switches > 0 {
		parts = append(parts, human.Count(stats.Switches, "switch of engine", "switches of engine"))
	}
	return strings.Join(append(parts, human.Count(stats.Checkpoints, "checkpoint", "checkpoints")), ", ") + "."
}
