package ask

import (
	"iter"
	"math"
	"strconv"

	"github.com/ooc/ooc/engine"
	"github.com/ooc/ooc/internal/fault"
	"github.com/ooc/ooc/internal/subgraph"
	"github.com/ooc/ooc/internal/table"
	"github.com/ooc/ooc/shards"
)

// A Selection starts as the whole graph. Each of its Keep and Drop methods narrows it.
type Selection struct {
	subgraph.Subgraph
	q *Question
}

// Select returns the whole graph. rule picks the weight of a repeated edge.
func (q *Question) Select(rule shards.Rule) *Selection {
	s := &Selection{Subgraph: subgraph.Subgraph{Graph: q.Graph, Rule: rule}, q: q}
	q.closers = append(q.closers, func() { s.Keep.Free() })
	return s
}

// narrow keeps only those vertices that fill adds to an empty set.
func (s *Selection) narrow(fill func(kept *subgraph.Set)) {
	kept := subgraph.NewSet(s.Graph.Vertices)
	defer func() { kept.Free() }()
	fill(kept)
	if s.Keep == nil {
		s.Keep, kept = kept, nil
		s.q.held += subgraph.SetBytes(s.Graph.Vertices)
	} else {
		s.Keep.Intersect(kept.Dense)
	}
}

// KeepAround keeps the ids, and the vertices within some hops of them.
func (s *Selection) KeepAround(ids []string, direction engine.Direction, hops int) {
	sources, space := s.q.sources(ids), s.q.space(direction, false)
	space.Held += subgraph.SetBytes(s.Graph.Vertices)
	s.narrow(func(kept *subgraph.Set) {
		space.Within(s.q.ctx, sources, hops, func(position uint32, _ int) { kept.Add(position) })
	})
}

// KeepIDs keeps some vertices. An id that is not one goes to skip, or is refused if that is nil.
func (s *Selection) KeepIDs(ids iter.Seq2[string, error], skip func(id string)) {
	s.narrow(func(kept *subgraph.Set) { s.eachVertex(ids, skip, kept.Add) })
}

// DropIDs keeps all but some vertices, which are given as to KeepIDs.
func (s *Selection) DropIDs(ids iter.Seq2[string, error], skip func(id string)) {
	s.narrow(func(kept *subgraph.Set) {
		s.eachVertex(ids, skip, kept.Add)
		kept.Complement(kept.Dense, s.Graph.Vertices)
	})
}

func (s *Selection) eachVertex(ids iter.Seq2[string, error], skip func(id string), visit func(position uint32)) {
	for batch := range batches(s.q, ids, func(id string) int { return len(id) + idOverhead }) {
		for i, position := range s.q.positions(batch) {
			switch {
			case position != missing:
				visit(position)
			case skip != nil:
				skip(batch[i])
			default:
				fault.Throw(fault.Invalid("%w: %s passes over such ids", unknown(batch[i]), fault.Option("Selection.SkipMissing", "--skip-missing")))
			}
		}
	}
}

// comparisons are all false for NaN, which stands for no value.
var comparisons = map[string]func(a, b float64) bool{
	"=":  func(a, b float64) bool { return a == b },
	">=": func(a, b float64) bool { return a >= b },
	"<=": func(a, b float64) bool { return a <= b },
	">":  func(a, b float64) bool { return a > b },
	"<":  func(a, b float64) bool { return a < b },
}

// KeepWhere keeps the vertices whose value in a table's first column compares so with another.
func (s *Selection) KeepWhere(values *table.Reader, comparison, value string) {
	passes := comparisons[comparison]
	if passes == nil {
		fault.Throw(fault.Invalid("%q is not a comparison: use =, >=, <=, > or <", comparison))
	}
	bound := s.parseValue(values.Sources[0], value)
	s.narrow(func(kept *subgraph.Set) {
		fault.Throw(values.Scan(s.q.ctx, func(first uint32, values []float64) {
			for i, value := range values {
				if passes(value, bound) {
					kept.Add(first + uint32(i))
				}
			}
		}))
	})
}

// parseValue returns text as table.Reader.Scan would give it.
func (s *Selection) parseValue(run table.Source, text string) float64 {
	field := run.Schema.Fields[0]
	switch {
	case field.Kind == engine.RankField || field.Kind == engine.PositionField:
		return float64(s.q.Rank(text))
	case field.Kind == engine.BoolField && text == "true":
		return 1
	case field.Kind == engine.BoolField && text == "false":
		return 0
	}
	number, err := strconv.ParseFloat(text, 64)
	if err != nil || math.IsNaN(number) {
		fault.Throw(fault.Invalid("the column %s of run %s has numbers, and %q is not one", field.Name, run.Name, text))
	}
	return number
}

// DropLight drops the edges that weigh less than some weight.
func (s *Selection) DropLight(least float64) {
	option := fault.Option("Selection.MinWeight", "--min-weight")
	s.q.needWeights(option)
	if math.IsNaN(least) {
		fault.Throw(fault.Invalid("%s is not a number", option))
	}
	s.MinWeight = &least
}
