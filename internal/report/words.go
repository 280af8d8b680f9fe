package report

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/ooc/ooc"
	"github.com/ooc/ooc/internal/human"
)

// Graph describes a graph in a few words.
func Graph(info ooc.Info) string {
	return fmt.Sprintf("%s, %s, %s", human.Count(info.Vertices, "vertex", "vertices"), human.Count(info.Edges, "edge", "edges"),
		Kind(info.Directed, info.Weighted))
}

// Kind says whether a graph is directed and weighted.
func Kind(directed, weighted bool) string {
	prefix := map[bool]string{false: "un"}
	return prefix[directed] + "directed, " + prefix[weighted] + "weighted"
}

// Work says how much a run had done at a checkpoint.
func Work(at ooc.Checkpoint) string {
	updates := human.Count(at.Updates, "update", "updates")
	if at.Superstep == 0 {
		return updates
	}
	return human.Count(at.Superstep, "superstep", "supersteps") + " and " + updates
}

// Outcome says how a run stood at a checkpoint.
func Outcome(at ooc.Checkpoint) string {
	switch {
	case !at.Final:
		return "unfinished after " + Work(at)
	case at.Converged:
		return "converged after " + Work(at)
	}
	return "ended after " + Work(at) + ", without having converged"
}

// A Finding is a figure that sums up a result.
type Finding struct{ Name, Value string }

// Findings lists a result's summary and its program's facts.
func Findings(result *ooc.Result, summary ooc.Summary) (findings []Finding) {
	for _, groups := range append([]*ooc.Groups{summary.Groups}, summary.MoreGroups...) {
		if groups != nil && groups.Count > 0 {
			_, variant := cutVariant(groups.Column)
			findings = append(findings, Finding{plural(groups.Column), human.Int(groups.Count)},
				Finding{"largest" + variant, human.Count(groups.Largest[0].Size, "vertex", "vertices")})
		}
	}
	if reach := summary.Reach; reach != nil {
		findings = append(findings, Finding{"reached", human.Count(reach.Reached, "vertex", "vertices")}, Finding{"farthest", human.Number(reach.Farthest)})
	}
	for _, fact := range result.Facts {
		name := strings.ReplaceAll(fact.Name, "_", " ")
		if !slices.ContainsFunc(findings, func(f Finding) bool { return f.Name == name }) {
			findings = append(findings, Finding{name, human.Number(fact.Value)})
		}
	}
	return findings
}

// cutVariant splits a column's name, such as component_0.9, into "component" and " 0.9".
func cutVariant(column string) (noun, variant string) {
	noun, variant, found := strings.Cut(column, "_")
	if found {
		variant = " " + strings.ReplaceAll(variant, "_", " ")
	}
	return noun, variant
}

func plural(column string) string {
	noun, variant := cutVariant(column)
	if stem, found := strings.CutSuffix(noun, "ty"); found {
		return stem + "ties" + variant
	}
	return noun + "s" + variant
}

// Highlights returns a header and the rows that matter most: the largest groups, or else TopRows.
func Highlights(ctx context.Context, result *ooc.Result, summary ooc.Summary, count int64) ([][]string, error) {
	if summary.Groups == nil {
		if summary.Reach != nil {
			count = max(1, min(count, summary.Reach.Reached))
		}
		return TopRows(ctx, result, count)
	}
	rows := [][]string{{result.Schema.Fields[0].Name, "vertices", "label"}}
	for _, group := range summary.Groups.Largest {
		rows = append(rows, []string{group.ID, human.Int(group.Size), group.Label})
	}
	return withoutEmptyLabels(rows), nil
}

// TopRows returns a header and the greatest or nearest rows.
func TopRows(ctx context.Context, result *ooc.Result, count int64) ([][]string, error) {
	header := []string{"id"}
	for _, field := range result.Schema.Fields {
		header = append(header, field.Name)
	}
	rows := [][]string{append(header, "label")}
	for row, err := range result.Rows(ctx, count) {
		if err != nil {
			return nil, err
		}
		cells := []string{row.ID}
		for _, cell := range row.Value {
			if cell.Null {
				cell.Text = "none"
			}
			cells = append(cells, cell.Text)
		}
		rows = append(rows, append(cells, row.Label))
	}
	if result.Schema.Edges { // the id and the label are those of the vertex that holds the edge
		for i, row := range rows {
			rows[i] = row[1 : len(row)-1]
		}
		return rows, nil
	}
	return withoutEmptyLabels(rows), nil
}

func withoutEmptyLabels(rows [][]string) [][]string {
	if last := len(rows[0]) - 1; !slices.ContainsFunc(rows[1:], func(row []string) bool { return row[last] != "" }) {
		for i := range rows {
			rows[i] = rows[i][:last]
		}
	}
	return rows
}

// Range spells the values that a bucket counts.
func Range(bucket ooc.Bucket, spell func(float64) string) string {
	if bucket.Low == bucket.High {
		return spell(bucket.Low)
	}
	return spell(bucket.Low) + " to " + spell(bucket.High)
}
