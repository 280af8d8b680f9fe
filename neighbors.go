package ooc

import (
	"cmp"
	"context"
	"iter"

	"github.com/RoaringBitmap/roaring/v2"

	"github.com/ooc/ooc/engine"
	"github.com/ooc/ooc/internal/fault"
	"github.com/ooc/ooc/shards"
)

// Neighbors yields the ids at the other end of a vertex's edges, each once, in id order.
// The direction engine.Neighbors is engine.All without the vertex itself. An error comes last.
func (s *Store) Neighbors(ctx context.Context, id string, direction engine.Direction) iter.Seq2[string, error] {
	return func(yield func(string, error) bool) {
		ranks := roaring.New()
		err := s.lookUp(func(r *shards.Reader) { addNeighbors(ctx, r, id, direction, ranks) })
		for rest := ranks.Iterator(); err == nil && rest.HasNext(); {
			var neighbor string
			neighbor, err = s.ID(engine.Rank(rest.Next()))
			if err = cmp.Or(err, ctx.Err()); err == nil && !yield(neighbor, nil) {
				return
			}
		}
		if err != nil {
			yield("", err)
		}
	}
}

var sidesOf = map[engine.Direction][]shards.Side{
	engine.In: {shards.In}, engine.Out: {shards.Out}, engine.All: {shards.In, shards.Out}, engine.Neighbors: {shards.In, shards.Out},
}

func addNeighbors(ctx context.Context, r *shards.Reader, id string, direction engine.Direction, ranks *roaring.Bitmap) {
	if sidesOf[direction] == nil {
		fault.Throw(fault.Invalid("%d is not a direction", direction))
	}
	rank, found := r.Find(id)
	if !found {
		fault.Throw(fault.Invalid("the graph has no vertex %q", id))
	}
	list := r.NewList()
	for _, side := range sidesOf[direction] {
		for list.Open(side, r.Position(rank)); list.Next(); fault.Throw(ctx.Err()) {
			for _, position := range list.Neighbors {
				ranks.Add(r.Rank(position))
			}
		}
	}
	if direction == engine.Neighbors {
		ranks.Remove(rank)
	}
}
