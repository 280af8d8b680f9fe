package ooc

import (
	"context"
	"iter"
	"math"

	"github.com/ooc/ooc/engine"
	"github.com/ooc/ooc/internal/ask"
	"github.com/ooc/ooc/internal/export"
	"github.com/ooc/ooc/internal/fault"
	"github.com/ooc/ooc/internal/table"
	"github.com/ooc/ooc/shards"
)

// PathOptions say how paths are measured. The zero value counts edges, and follows their direction.
type PathOptions struct {
	// Direction is engine.Out, engine.In or engine.All.
	Direction engine.Direction
	// Weighted adds up the edges' weights, of which a repeated edge has its least. None may be negative.
	Weighted bool
	// Repeats picks the Weight that a Step shows for a repeated edge, unless the path is Weighted.
	// The zero value is the total.
	Repeats engine.Weights
	// TempDir holds what does not fit in memory, in place of the system's directory for that.
	TempDir string
}

func (o PathOptions) route() ask.Route {
	return ask.Route{Direction: o.Direction, Weighted: o.Weighted}
}

// rule throws if the options disagree.
func (o PathOptions) rule() shards.Rule {
	if !o.Weighted {
		return ask.RuleOf(o.Repeats)
	}
	if o.Repeats != 0 && o.Repeats != engine.LeastWeight {
		fault.Throw(fault.Invalid("a weighted path takes the least weight of a repeated edge: for another, derive a graph with %s",
			fault.Option("Selection.Repeats", "--repeats")))
	}
	return shards.Least
}

// A Step is a vertex on a path.
type Step struct {
	ID, Label string
	// Hops counts the edges from the start, and Distance is that or, if the path is weighted, their weight.
	Hops     int
	Distance float64
	// Weight is that of the edge into the vertex, if the graph has weights and Hops is not 0.
	Weight float64
}

// Path yields the vertices of a shortest path, both ends included, and nothing if there is none.
// Of several it takes one with the fewest edges and, going back from the end, the least id at each
// step. It searches from both ends, and costs what it touches. An error comes last.
func (s *Store) Path(ctx context.Context, from, to string, options PathOptions) iter.Seq2[Step, error] {
	return answer(ctx, s, options.TempDir, func(q *ask.Question, yield func(Step) bool) {
		hops, total := 0, 0.0
		s.eachRow(ctx, q, q.Path(from, to, options.route(), options.rule()), func(row table.Row) bool {
			step := Step{ID: row.ID(), Label: string(row.Label()), Hops: hops, Distance: float64(hops), Weight: math.Float64frombits(row.Tag())}
			hops++
			total += step.Weight
			if options.Weighted {
				step.Distance = total
			}
			return yield(step)
		})
	})
}

// A Distance is the length of the shortest path between two vertices, or +Inf if there is none.
type Distance struct {
	From, To string
	Distance float64
}

// Distances yields the distance of each pair of ids, in the order given. Pairs with the same first id
// share a search, if they come within about 20,000 pairs of each other. An error comes last.
func (s *Store) Distances(ctx context.Context, pairs iter.Seq2[[2]string, error], options PathOptions) iter.Seq2[Distance, error] {
	return answer(ctx, s, options.TempDir, func(q *ask.Question, yield func(Distance) bool) {
		options.rule()             // only to refuse options that disagree
		q.Hold(export.WriterBytes) // the rows may be written between two searches
		for pair, distance := range q.Distances(pairs, options.route()) {
			if !yield(Distance{pair[0], pair[1], distance}) {
				return
			}
		}
	})
}

func (s Step) cells(c *ask.Cells) {
	c.ID("id", s.ID)
	c.Number("distance", s.Distance, true)
	c.Weight(s.Weight, s.Hops > 0)
	c.Label(s.Label)
}

func (d Distance) cells(c *ask.Cells) {
	c.ID("from", d.From)
	c.ID("to", d.To)
	c.Number("distance", d.Distance, !math.IsInf(d.Distance, 1))
}
