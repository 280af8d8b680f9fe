package ooc

import (
	"cmp"
	"context"
	"io"
	"iter"
	"math"

	"github.com/RoaringBitmap/roaring/v2"

	"github.com/ooc/ooc/engine"
	"github.com/ooc/ooc/internal/ask"
	"github.com/ooc/ooc/internal/export"
	"github.com/ooc/ooc/internal/fault"
	"github.com/ooc/ooc/internal/table"
	"github.com/ooc/ooc/shards"
	"github.com/ooc/ooc/storage"
)

// ask calls use with a Question, and returns what it throws.
func (s *Store) ask(ctx context.Context, tempDir string, use func(*ask.Question)) (err error) {
	graph, err := s.sealed()
	if err != nil {
		return err
	}
	defer fault.Catch(&err)
	q := ask.Open(ctx, ask.Config{
		Graph: graph, Memory: s.limits.Memory, Threads: s.limits.Threads, FS: s.limits.fs, TempDir: tempDir,
		Scratch: func(dir string) (storage.File, error) { return scratch(s.limits.fs, dir) },
	})
	defer q.Close()
	use(q)
	return nil
}

// withTable calls use with the rows of the vertices, with the columns of some results. It throws.
func (s *Store) withTable(results []*Result, held int64, use func(*table.Reader)) {
	t, err := s.openTable(results, held)
	fault.Throw(err)
	defer t.Close() // it was only read
	use(t.Reader)
}

// answer yields what a question gives, and then any error.
func answer[R any](ctx context.Context, s *Store, tempDir string, question func(q *ask.Question, yield func(R) bool)) iter.Seq2[R, error] {
	return func(yield func(R, error) bool) {
		wanted := true
		err := s.ask(ctx, tempDir, func(q *ask.Question) {
			question(q, func(row R) bool {
				wanted = yield(row, nil)
				return wanted
			})
		})
		if err != nil && wanted {
			var none R
			yield(none, err)
		}
	}
}

// eachRow yields the rows of the ranks that a question has found. It throws.
func (s *Store) eachRow(ctx context.Context, q *ask.Question, ranks iter.Seq2[uint32, uint64], yield func(table.Row) bool) {
	s.withTable(nil, q.Held(), func(rows *table.Reader) { fault.Throw(rows.At(ctx, ranks, yield)) })
}

// Neighbors yields the ids at the other end of a vertex's edges, each once, in id order.
// The direction engine.Neighbors is engine.All without the vertex itself. An error comes last.
//
// Unlike [Store.Neighborhood] it keeps pages in memory between calls, and so suits a loop over vertices.
func (s *Store) Neighbors(ctx context.Context, id string, direction engine.Direction) iter.Seq2[string, error] {
	return func(yield func(string, error) bool) {
		var ranks *roaring.Bitmap
		err := s.lookUp(func(r *shards.Reader) { ranks = ask.Adjacent(ctx, s.graph, r, id, direction) })
		if err != nil {
			yield("", err)
			return
		}
		for rank := range roaring.Values(ranks) {
			neighbor, err := s.ID(engine.Rank(rank))
			err = cmp.Or(err, ctx.Err())
			if !yield(neighbor, err) || err != nil {
				return
			}
		}
	}
}

// NeighborOptions say how far [Store.Neighborhood] goes. The zero value is one hop along the edges.
type NeighborOptions struct {
	// Hops is the most edges to follow.
	Hops int
	// Direction is engine.Out, engine.In or engine.All.
	Direction engine.Direction
	// Repeats picks the weight of several edges to one neighbour. The zero value is their total.
	Repeats engine.Weights
	// TempDir holds what does not fit in memory, in place of the system's directory for that.
	TempDir string
}

// A Neighbor is a vertex near those that were given.
type Neighbor struct {
	ID, Label string
	// Hops is the fewest edges from any of them.
	Hops int
	// Weight is that of the edges from them, if the graph has weights and Hops is 1.
	Weight float64
}

// Neighborhood yields the vertices within some hops of any of the ids, in id order. Past one hop the
// ids themselves are left out. An error comes last.
func (s *Store) Neighborhood(ctx context.Context, ids []string, options NeighborOptions) iter.Seq2[Neighbor, error] {
	return answer(ctx, s, options.TempDir, func(q *ask.Question, yield func(Neighbor) bool) {
		checkHops(options.Hops)
		ranks := q.Neighbors(ids, options.Direction, cmp.Or(options.Hops, 1), ask.RuleOf(options.Repeats))
		s.eachRow(ctx, q, ranks, func(row table.Row) bool {
			nearness := ask.Nearness(row.Tag())
			neighbor := Neighbor{ID: row.ID(), Label: string(row.Label()), Hops: nearness.Hops()}
			if neighbor.Hops == 1 {
				neighbor.Weight = nearness.Weight()
			}
			return yield(neighbor)
		})
	})
}

func checkHops(hops int) {
	if hops < 0 {
		fault.Throw(fault.Invalid("cannot go %d hops", hops))
	}
}

// A Match is a vertex, and how similar it is to another: from above 0 up to 1.
type Match struct {
	ID, Label  string
	Similarity float64
}

// Similar yields the top vertices, up to 100,000, whose neighbours are most like those of id: the
// greatest similarity first, and the least id on a tie. It is Jaccard's, with direction and self-loops
// ignored. Vertices that share no neighbour with id are left out. An error comes last.
func (s *Store) Similar(ctx context.Context, id string, top int) iter.Seq2[Match, error] {
	return answer(ctx, s, "", func(q *ask.Question, yield func(Match) bool) {
		s.eachRow(ctx, q, q.Similar(id, top), func(row table.Row) bool {
			return yield(Match{row.ID(), string(row.Label()), math.Float64frombits(row.Tag())})
		})
	})
}

// An AnswerRow is a row of the answer to a question.
type AnswerRow interface {
	Step | Distance | Neighbor | Match
	// cells describes each cell, the same for every value of the type.
	cells(*ask.Cells)
}

func (n Neighbor) cells(c *ask.Cells) {
	c.ID("id", n.ID)
	c.Count("hops", n.Hops)
	c.Weight(n.Weight, n.Hops == 1)
	c.Label(n.Label)
}

func (m Match) cells(c *ask.Cells) {
	c.ID("id", m.ID)
	c.Number("similarity", m.Similarity, true)
	c.Label(m.Label)
}

// WriteAnswer writes the rows of a question to s as a table, in the format that an extension such as
// ".csv" picks for [Result.Export], and returns how many there were.
func WriteAnswer[R AnswerRow](s *Store, to io.Writer, extension string, rows iter.Seq2[R, error]) (count int64, err error) {
	defer fault.Catch(&err)
	var cells ask.Cells
	s.withTable(nil, s.limits.Memory, func(t *table.Reader) { cells = ask.Cells{Info: t.Graph.Info, IDKind: t.IDKind()} })
	var zero R
	zero.cells(&cells)
	out, err := export.NewWriter(to, extension, cells.Columns)
	if err != nil {
		return 0, err
	}
	defer out.Discard()
	cells.To = out
	for row, err := range rows {
		fault.Throw(err)
		row.cells(&cells)
		fault.Throw(out.EndRow())
		count++
	}
	return count, out.Close()
}
