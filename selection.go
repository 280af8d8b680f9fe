package ooc

import (
	"cmp"
	"context"
	"io"
	"iter"
	"os"
	"path/filepath"

	"github.com/ooc/ooc/engine"
	"github.com/ooc/ooc/internal/ask"
	"github.com/ooc/ooc/internal/budget"
	"github.com/ooc/ooc/internal/catalog"
	"github.com/ooc/ooc/internal/derive"
	"github.com/ooc/ooc/internal/fault"
	"github.com/ooc/ooc/internal/ingest"
	"github.com/ooc/ooc/internal/input"
	"github.com/ooc/ooc/internal/table"
	"github.com/ooc/ooc/shards"
)

// A Selection keeps some vertices, and the edges among them. A vertex must pass all that is set, and
// the zero value is the whole graph.
type Selection struct {
	// Only keeps the vertices whose values pass.
	Only []Condition
	// OnlyIDs keeps some vertices, and ExceptIDs all but some. Each is read once for each call.
	OnlyIDs, ExceptIDs iter.Seq2[string, error]
	// SkipMissing, if set, is given those of their ids that are not vertices. Otherwise one is an error.
	SkipMissing func(id string)

	// Around keeps some vertices, and those within Hops of them (0 is 1) in the whole graph, in a
	// Direction (0 is engine.Out).
	Around    []string
	Hops      int
	Direction engine.Direction

	// MinWeight, if set, drops the edges that weigh less.
	MinWeight *float64
	// Repeats picks the weight of a repeated edge. The zero value is the total, but [Store.Derive]
	// then keeps the edge repeated, with all its weights.
	Repeats engine.Weights
	// TempDir holds what does not fit in memory, in place of the system's directory for that.
	TempDir string
}

// A Condition compares the first column of a result with a value. A vertex with no value fails it.
type Condition struct {
	Result *Result
	// Comparison is "=", ">=", "<=", ">" or "<".
	Comparison string
	// Value is a number, or an id if the column names vertices, as that of components does.
	Value string
}

// choose works a selection out. It throws.
func (s *Store) choose(q *ask.Question, selection Selection) *ask.Selection {
	chosen := q.Select(ask.RuleOf(selection.Repeats))
	if selection.MinWeight != nil {
		chosen.DropLight(*selection.MinWeight)
	}
	checkHops(selection.Hops)
	if len(selection.Around) > 0 {
		chosen.KeepAround(selection.Around, selection.Direction, cmp.Or(selection.Hops, 1))
	}
	for _, only := range selection.Only {
		s.withColumn(only.Result, func(values *table.Reader) { chosen.KeepWhere(values, only.Comparison, only.Value) })
	}
	if selection.OnlyIDs != nil {
		chosen.KeepIDs(selection.OnlyIDs, selection.SkipMissing)
	}
	if selection.ExceptIDs != nil {
		chosen.DropIDs(selection.ExceptIDs, selection.SkipMissing)
	}
	return chosen
}

// columnBytes is what withColumn holds.
const columnBytes = 3 * budget.MiB

// withColumn calls use with a result, to be read by position in the least memory.
func (s *Store) withColumn(result *Result, use func(*table.Reader)) {
	if result == nil {
		fault.Throw(fault.Invalid("a Condition has no Result"))
	}
	checkByVertex(result)
	s.withTable([]*Result{result}, s.limits.Memory, use)
}

// checkByVertex throws if a result has no value for a vertex, because its rows are edges.
func checkByVertex(results ...*Result) {
	for _, result := range results {
		if result.Schema.Edges {
			fault.Throw(fault.Invalid("the rows of run %s are edges, so it has no value for a vertex: export it to get them", result.Run))
		}
	}
}

// Edges yields the selected edges, in id order of source and then of target. An undirected edge comes
// once, from its lesser id. An error comes last.
func (s *Store) Edges(ctx context.Context, selection Selection) iter.Seq2[Edge, error] {
	return answer(ctx, s, selection.TempDir, func(q *ask.Question, yield func(Edge) bool) {
		listing := s.choose(q, selection).List()
		s.withTable(nil, q.Held(), func(rows *table.Reader) {
			var source string
			listing.Each(rows, func(row table.Row) { source = row.ID() }, func(target table.Row, weight float64) bool {
				return yield(Edge{Source: source, Target: target.ID(), Weight: weight})
			})
		})
	})
}

// EdgeOptions say what [Store.WriteEdges] writes.
type EdgeOptions struct {
	Selection
	// With adds the columns of some results, for both ends of each edge, or in GraphML for each node.
	With []*Result
	// Progress, if set, is called now and then.
	Progress func(Progress)
}

// WriteEdges writes what [Store.Edges] yields, and returns how many edges there were. The extension
// picks the format: one of those of [Result.Export], or ".graphml", which has the vertices too.
func (s *Store) WriteEdges(ctx context.Context, to io.Writer, extension string, options EdgeOptions) (edges int64, err error) {
	err = s.ask(ctx, options.TempDir, func(q *ask.Question) {
		checkByVertex(options.With...)
		listing := s.choose(q, options.Selection).List()
		progress := Progress{Phase: "writing", Unit: "edges"}
		if listing.IsWhole() {
			progress.Total = q.Graph.Edges
		}
		if options.Progress != nil {
			listing.Progress = func(done int64) {
				progress.Done = done
				options.Progress(progress)
			}
		}
		s.withTable(options.With, q.Held(), func(rows *table.Reader) { edges = listing.Write(rows, to, extension) })
	})
	return edges, err
}

// DeriveOptions say what [Store.Derive] makes. The zero value is a copy of the graph, without its runs.
type DeriveOptions struct {
	// Selection is what to keep. Its TempDir also holds the temporary files, in place of the new store.
	Selection
	// Contract, if set, merges the vertices that have one value in its first column, which becomes their
	// id. The weights of the edges between two groups add up, each 1 if there are none, and the edges
	// inside a group become its self-loop. A vertex with no value is left out.
	Contract *Result
	// Undirected drops the edges' direction, so that two opposite edges become repeats of one.
	Undirected bool
	// Replace lets a store that was made from something else be swapped whole, runs and all.
	Replace bool
	// Progress, if set, is called often, one call at a time.
	Progress func(Progress)
}

// Derive makes dir a store of part of the graph, or of its groups, within s's limits. It answers as
// an [Ingest] of those edges would, as a version does. If it is stopped, the same call carries on.
func (s *Store) Derive(ctx context.Context, dir string, options DeriveOptions) (derived Ingested, err error) {
	if isWithin(dir, s.snapshot.Path) {
		return Ingested{}, fault.Invalid("%s cannot be derived into itself: give the new store a path outside it", s.snapshot.Path)
	}
	err = s.ask(ctx, options.TempDir, func(q *ask.Question) {
		spec := derive.Spec{
			Subgraph: s.choose(q, options.Selection).Subgraph, OneWeight: options.Repeats != 0, Undirected: options.Undirected,
			Quick: true, Held: ask.ReaderBytes,
		}
		if options.Contract == nil {
			derived = s.build(ctx, dir, spec, options)
			return
		}
		s.withColumn(options.Contract, func(values *table.Reader) {
			groups, byRank, err := values.GroupNumbers(derive.NoGroup)
			fault.Throw(err)
			spec.Contraction = &derive.Contraction{Groups: groups, ByRank: byRank, Combine: shards.Sum}
			spec.Held += columnBytes
			derived = s.build(ctx, dir, spec, options)
		})
	})
	return derived, err
}

// build makes the store of a derived graph. It throws.
func (s *Store) build(ctx context.Context, dir string, spec derive.Spec, options DeriveOptions) Ingested {
	from := catalog.Origin{Build: func(ctx context.Context, config ingest.Config) (ingest.Summary, error) {
		return derive.Build(ctx, spec, config)
	}}
	if spec.Contraction == nil {
		from.Input, from.Options = s.inheritedReading(spec.Undirected)
	} else if spec.Contraction.ByRank {
		from.Input.IDType = s.snapshot.Input.IDType
	}
	if parent := s.snapshot.Version; parent.Digest != "" {
		from.Print.Digest = spec.Digest(parent.Digest, parent.Serial)
	}
	derived, err := makeStore(ctx, dir, from, IngestOptions{
		Limits: s.limits, Replace: options.Replace, TempDir: options.TempDir, Progress: options.Progress,
	})
	fault.Throw(err)
	return derived
}

// inheritedReading returns how a store derived from s reads the files of an update: as s does.
func (s *Store) inheritedReading(undirected bool) (input.Description, *input.Options) {
	description := s.snapshot.Input
	description.Notes = input.Notes{} // they were shown at the ingest
	options, err := s.snapshot.Generation.ReadOptions(input.Options{})
	fault.Throw(err)
	if undirected {
		options.Directed = false
	}
	return description, &options
}

// isWithin reports whether path is a directory, or lies inside it.
func isWithin(path, dir string) bool {
	outer, err := os.Stat(dir)
	path, pathErr := filepath.Abs(path)
	for ; err == nil && pathErr == nil && path != filepath.Dir(path); path = filepath.Dir(path) {
		if info, err := os.Stat(path); err == nil && os.SameFile(info, outer) {
			return true
		}
	}
	return false
}
