// Package report describes runs for people: in words for a terminal, and as one HTML page that
// needs no script and no network.
//
// The page is written without html/template, whose use of reflection keeps the linker from dropping
// any method of the whole program. Every string passes through text.
// It may import ooc, history, human and table.
package report

import (
	"context"
	_ "embed"
	"errors"
	"fmt"
	"html"
	"io"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/ooc/ooc/internal/table"

	"github.com/ooc/ooc"
	"github.com/ooc/ooc/internal/history"
	"github.com/ooc/ooc/internal/human"
)

const (
	topRows          = 20
	shownCheckpoints = 10
)

//go:embed report.css
var style string

// text makes any string safe as the content of an element.
func text(s string) string { return html.EscapeString(human.Line(s)) }

// A page is HTML in the making.
type page struct{ strings.Builder }

func (p *page) printf(format string, args ...any) { fmt.Fprintf(p, format+"\n", args...) }

// Write writes the page of a run. One that is unfinished is shown at its last checkpoint.
func Write(ctx context.Context, to io.Writer, store *ooc.Store, name string) error {
	run, err := store.RunInfo(name)
	if err != nil {
		return err
	}
	graph, err := store.Info()
	if err != nil {
		return err
	}
	events, err := store.History(name)
	if err != nil {
		return err
	}
	var p page
	p.begin(run, graph, events)
	err = p.result(ctx, store, run)
	if run.Status == ooc.Running && (errors.Is(err, ooc.ErrInUse) || errors.Is(err, ooc.ErrInvalid)) {
		p.printf("<p>The run had moved on before these values could be read.</p>")
	} else if err != nil {
		return err
	}
	p.progress(events)
	p.checkpoints(run)
	p.printf("</main></body></html>")
	_, err = io.WriteString(to, p.String())
	return err
}

func (p *page) begin(run ooc.RunInfo, graph ooc.Info, events []ooc.Event) {
	p.printf(`<!doctype html><html lang="en"><head><meta charset="utf-8"><meta name="viewport" content="width=device-width, initial-scale=1">`)
	p.printf(`<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">`)
	p.printf("<title>%s</title><style>%s</style></head><body><main><h1>%[1]s</h1>", text(run.Name), style)
	p.printf("<p>%s, on the %s engine.<br>The graph: %s.</p>", text(strings.TrimSpace(run.Program+" "+run.Params)), text(string(run.Engine)), text(Graph(graph)))
	figures := []Finding{{"status", string(run.Status)}}
	var attempts int
	var peak ooc.Event
	for _, event := range events {
		if event.Kind == history.Started {
			attempts++
		}
		if event.Resident > peak.Resident {
			peak = event
		}
	}
	if len(events) > 0 {
		worked := time.Duration(events[len(events)-1].Seconds * float64(time.Second))
		figures = append(figures, Finding{"time at work", human.Duration(worked)}, Finding{"attempts", human.Int(attempts)})
	}
	if peak.Resident > 0 {
		figures = append(figures, Finding{"most memory seen", human.Bytes(peak.Resident) + " of " + human.Bytes(peak.Budget)})
	}
	p.figures(append(figures, Finding{"on disk", human.Bytes(run.Bytes)}))
}

func (p *page) figures(figures []Finding) {
	p.printf("<dl>")
	for _, figure := range figures {
		p.printf("<div><dt>%s</dt><dd>%s</dd></div>", text(figure.Name), text(figure.Value))
	}
	p.printf("</dl>")
}

func (p *page) result(ctx context.Context, store *ooc.Store, run ooc.RunInfo) error {
	if len(run.Checkpoints) == 0 {
		return nil
	}
	last := run.Checkpoints[len(run.Checkpoints)-1]
	p.printf("<h2>Result</h2><p>Checkpoint %d: %s.</p>", last.ID, text(Outcome(last)))
	result, err := store.ResultAt(run.Name, last.ID)
	if err != nil {
		return err
	}
	defer result.Close()
	summary, err := result.Summarize(ctx)
	if err != nil {
		return err
	}
	rows, err := Highlights(ctx, result, summary, topRows)
	if err != nil {
		return err
	}
	p.figures(Findings(result, summary))
	p.printf(`<div class="pair">`)
	column := result.Schema.Fields[table.MainField(result.Schema)].Name
	if summary.Groups != nil {
		p.histogram("Number of "+plural(column)+" (log scale), by size", summary.Groups.Sizes)
	} else {
		var buckets []ooc.Bucket
		buckets, err = result.Histogram(ctx)
		counted := map[bool]string{false: "vertices", true: "edges"}[result.Schema.Edges]
		p.histogram("Number of "+counted+" (log scale), by "+column, buckets)
	}
	p.table(rows)
	p.printf("</div>")
	return err
}

func (p *page) progress(events []ooc.Event) {
	if len(events) == 0 {
		return
	}
	p.printf(`<h2>Progress</h2><p>Over the time at work. Green ticks are checkpoints, and orange lines are restarts.</p>`)
	p.switches(events)
	p.printf(`<div class="pair">`)
	sampled := func(value func(ooc.Event) float64) series {
		return func(e ooc.Event) (float64, bool) { return value(e), e.Kind == history.Sampled && value(e) > 0 }
	}
	p.timeline("Change in each step (log scale)", events, logScale, sampled(func(e ooc.Event) float64 { return e.Change }))
	p.timeline("Active vertices", events, linearScale, sampled(func(e ooc.Event) float64 { return float64(e.Active) }))
	p.timeline("Updates", events, linearScale, func(e ooc.Event) (float64, bool) { return float64(e.Updates), e.Kind != history.Checkpointed })
	p.memory(events)
	p.printf("</div>")
}

// switches lists the first few times that one engine took over from the other.
func (p *page) switches(events []ooc.Event) {
	const shown = 6
	var switches []string
	for _, event := range events {
		if event.Kind == history.Switched {
			switches = append(switches, fmt.Sprintf("to %s at %s s", event.Engine, human.Short(event.Seconds)))
		}
	}
	if len(switches) > shown {
		switches = append(switches[:shown], fmt.Sprintf("and %d more", len(switches)-shown))
	}
	if len(switches) > 0 {
		p.printf("<p>Dotted purple lines are switches of engine: %s.</p>", text(strings.Join(switches, ", ")))
	}
}

// memory draws a budget only where it is near the memory used, as a far greater one would flatten the curve.
func (p *page) memory(events []ooc.Event) {
	const mebibyte = 1 << 20
	var peak int64
	for _, event := range events {
		peak = max(peak, event.Resident)
	}
	isNear := func(e ooc.Event) bool { return e.Budget <= 3*peak }
	title := "Memory in MiB, under the dashed budget"
	if !slices.ContainsFunc(events, isNear) {
		title = "Memory in MiB, far under the budget of " + human.Bytes(events[len(events)-1].Budget)
	}
	p.timeline(title, events, linearScale,
		func(e ooc.Event) (float64, bool) { return float64(e.Resident) / mebibyte, e.Resident > 0 },
		func(e ooc.Event) (float64, bool) { return float64(e.Budget) / mebibyte, isNear(e) })
}

func (p *page) checkpoints(run ooc.RunInfo) {
	if len(run.Checkpoints) == 0 {
		return
	}
	shown := run.Checkpoints[max(0, len(run.Checkpoints)-shownCheckpoints):]
	p.printf("<h2>Checkpoints kept</h2>")
	if len(shown) < len(run.Checkpoints) {
		p.printf("<p>The last %d of %d.</p>", len(shown), len(run.Checkpoints))
	}
	p.table(CheckpointRows(shown))
}

// CheckpointRows returns a header and a row for each checkpoint.
func CheckpointRows(checkpoints []ooc.Checkpoint) [][]string {
	rows := [][]string{{"checkpoint", "time", "superstep", "updates", "active", "queued", "locks", "written"}}
	for _, c := range checkpoints {
		rows = append(rows, []string{
			strconv.Itoa(c.ID), c.Time.Local().Format(time.DateTime), human.Int(c.Superstep), human.Int(c.Updates),
			human.Int(c.Active), human.Int(c.Queued), human.Int(c.Locks), human.Bytes(c.Written),
		})
	}
	return rows
}

func (p *page) table(rows [][]string) {
	p.printf("<table>")
	cell := "th"
	for _, row := range rows {
		p.WriteString("<tr>")
		for _, value := range row {
			fmt.Fprintf(p, "<%s>%s</%[1]s>", cell, text(value))
		}
		p.printf("</tr>")
		cell = "td"
	}
	p.printf("</table>")
}
