package ooc

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"iter"
	"reflect"
	"slices"

	"github.com/ooc/ooc/engine"
	"github.com/ooc/ooc/internal/budget"
	"github.com/ooc/ooc/internal/engine/plan"
	"github.com/ooc/ooc/internal/engine/program"
	"github.com/ooc/ooc/internal/fault"
	"github.com/ooc/ooc/internal/raw"
	"github.com/ooc/ooc/shards"
)

// AsSource implements engine.Source, so that a program can read the result: see engine.From.
// On another version of the graph, a vertex gets the value of the one with its id, if there is one.
func (r *Result) AsSource() program.Source { return resultSource{r} }

type resultSource struct{ *Result }

func (r resultSource) Identify(graph *shards.Graph, as reflect.Type) (string, error) {
	if r.Result == nil {
		return "", fault.Invalid("the result that the program reads is nil")
	}
	own, err := r.store.sealed()
	if err != nil {
		return "", err
	}
	if !r.store.family.has(graph) {
		return "", fault.Invalid("run %s is of another graph, or of a Store that was opened separately, so this run cannot read it", r.Run)
	}
	namesVertices := func(field engine.Field) bool {
		return field.Kind == engine.RankField || field.Kind == engine.PositionField
	}
	if own != graph && slices.ContainsFunc(r.Schema.Fields, namesVertices) {
		return "", fault.Invalid("run %s is of another version of the graph, and its values name vertices there, so this run cannot read it", r.Run)
	}
	if _, err := plan.Converter(r.Schema, as); err != nil {
		return "", fault.Errorf("run %s: %w", r.Run, err)
	}
	return fmt.Sprint(r.Run, " ", r.ID, " ", r.Time.UnixNano()), nil
}

func (r resultSource) Feed(to *program.Feeding) (err error) {
	open, err := r.acquire()
	if err != nil {
		return err
	}
	defer func() { err = cmp.Or(err, open.release()) }()
	own, err := r.store.sealed()
	if err != nil {
		return err
	}
	return plan.ReadStored(open.source.Run, open.source.Checkpoint, r.Schema, to.As, func(value func(uint32) []byte) {
		if own != to.Graph {
			matchByID(to.Graph, own, func(position, there uint32) { to.Set(position, value(there)) })
			return
		}
		for position := range to.Graph.Vertices {
			to.Set(position, value(position))
		}
	})
}

// matchByID yields, in order, each position of a graph whose id another graph has, and its position there. It throws.
func matchByID(graph, other *shards.Graph, yield func(position, there uint32)) {
	var readers [2]*shards.Reader
	for i, g := range []*shards.Graph{graph, other} {
		pages, err := g.NewCache(budget.MiB, 1)
		fault.Throw(err)
		defer pages.Close()
		readers[i] = g.NewReader(pages)
		defer readers[i].Release()
	}
	from, to := readers[0], readers[1]
	var id, otherID []byte
	isSame := func(rank, otherRank uint32) bool {
		if !graph.TextIDs && !other.TextIDs {
			return from.Number(rank) == to.Number(otherRank) && (rank < graph.NegativeIDs) == (otherRank < other.NegativeIDs)
		}
		id, otherID = from.AppendID(id[:0], rank), to.AppendID(otherID[:0], otherRank)
		return bytes.Equal(id, otherID)
	}
	// Between versions, nearly every vertex keeps its position, or follows the one that it followed.
	next := uint32(0)
	for position := range graph.Vertices {
		rank := from.Rank(position)
		if next == other.Vertices || !isSame(rank, to.Rank(next)) {
			id = from.AppendID(id[:0], rank)
			otherRank, found := to.Find(string(id))
			if !found {
				continue
			}
			next = to.Position(otherRank)
		}
		yield(position, next)
		next++
	}
}

// An EdgeRow is an edge and its data.
type EdgeRow[E any] struct {
	Source, Target string
	Value          E
}

// EdgeValues yields the data on every edge, of a run whose engine.EdgeData has Keep. An undirected edge
// comes once, with its lesser id first. The order is the store's own. An error comes last.
func EdgeValues[E any](ctx context.Context, r *Result) iter.Seq2[EdgeRow[E], error] {
	return func(yield func(EdgeRow[E], error) bool) {
		more := true
		err := r.eachEdge(ctx, reflect.TypeFor[E](), func(source, target string, value []byte) bool {
			more = yield(EdgeRow[E]{source, target, *raw.First[E](value)}, nil)
			return more
		})
		if err != nil && more {
			yield(EdgeRow[E]{}, err)
		}
	}
}

func (r *Result) eachEdge(ctx context.Context, as reflect.Type, yield func(source, target string, value []byte) bool) (err error) {
	switch layout, err := plan.LayoutOf(as); {
	case err != nil:
		return err
	case r.Schema.EdgeLayout == "":
		return fault.Invalid("run %s has no edge data in its result: set EdgeData.Keep", r.Run)
	case r.Schema.EdgeLayout != layout:
		return fault.Invalid("the edge data of run %s is %s, not %s", r.Run, r.Schema.EdgeLayout, layout)
	}
	graph, err := r.store.sealed()
	if err != nil {
		return err
	}
	open, err := r.acquire()
	if err != nil {
		return err
	}
	defer func() { err = cmp.Or(err, open.release()) }()
	cacheBytes := budget.Usable(r.store.limits.Memory) * 3 / 4
	return plan.ReadEdges(graph, open.source.Run, open.source.Checkpoint, int(as.Size()), cacheBytes, func(source, target string, value []byte) bool {
		fault.Throw(ctx.Err())
		more := yield(source, target, value)
		if more && open.closed.Load() {
			fault.Throw(errResultClosed)
		}
		return more
	})
}
