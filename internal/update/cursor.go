package update

import (
	"math"
	"slices"

	"github.com/ooc/ooc/shards"
)

// noNeighbor is greater than any position.
const noNeighbor = math.MaxUint32

// A listCursor goes through one list after another in runs of edges, with all that is known of each.
type listCursor struct {
	graph *shards.Graph
	list  *shards.List
	// piece is nil at the end of the list. The run is the part of it from start up to end.
	piece      []uint32
	start, end int

	// These are of the whole piece, and are read when they are first needed.
	pieceWeights           []shards.Weight
	pieceRepeats           []shards.Repeat
	hasWeights, hasRepeats bool
}

// open starts on a list. A master that the graph does not have has an empty one.
func (c *listCursor) open(side shards.Side, master uint32) {
	c.piece, c.start, c.end = nil, 0, 0
	if master < c.graph.Vertices {
		c.list.Open(side, master)
		c.nextPiece()
	}
}

func (c *listCursor) nextPiece() {
	c.piece, c.start, c.end = nil, 0, 0
	c.hasWeights, c.hasRepeats = false, false
	if c.list.Next() {
		c.piece = c.list.Neighbors
	}
}

// nextRun moves to the next edges whose neighbours are below limit, and reports whether there are any.
func (c *listCursor) nextRun(limit uint32) bool {
	if c.piece != nil && c.end == len(c.piece) {
		c.nextPiece()
	}
	c.start = c.end
	if rest := c.piece[c.start:]; len(rest) > 0 && rest[len(rest)-1] < limit {
		c.end = len(c.piece)
	} else {
		c.end += shards.CountBelow(rest, limit)
	}
	return c.end > c.start
}

// take returns the next edge if it has this neighbour. nextRun must have passed all below it.
func (c *listCursor) take(neighbor uint32) (value shards.Value, found bool) {
	if c.end == len(c.piece) || c.piece[c.end] != neighbor {
		return value, false
	}
	c.start, c.end = c.end, c.end+1
	if c.graph.Weighted {
		value.Weight = c.weights()[0]
	}
	for _, repeat := range c.repeats() {
		value.Extra, value.Rest = repeat.Extra, repeat.Rest
	}
	return value, true
}

func (c *listCursor) neighbors() []uint32 { return c.piece[c.start:c.end] }

// weights returns those of the run, or nil if the graph has none.
func (c *listCursor) weights() []shards.Weight {
	if !c.graph.Weighted {
		return nil
	}
	if !c.hasWeights {
		all := slices.Grow(c.pieceWeights[:0], len(c.piece))[:len(c.piece)]
		for i, weight := range c.list.Weights(shards.Least) {
			all[i].Least = weight
		}
		for i, weight := range c.list.Weights(shards.Greatest) {
			all[i].Greatest = weight
		}
		for i, weight := range c.list.Weights(shards.Sum) {
			all[i].Sum = weight
		}
		c.pieceWeights, c.hasWeights = all, true
	}
	return c.pieceWeights[c.start:c.end]
}

// repeats returns those of the run. Their Edge counts from the start of the piece.
func (c *listCursor) repeats() []shards.Repeat {
	if !c.hasRepeats {
		c.pieceRepeats, c.hasRepeats = c.list.Repeats(), true
	}
	for len(c.pieceRepeats) > 0 && c.pieceRepeats[0].Edge < int64(c.start) {
		c.pieceRepeats = c.pieceRepeats[1:]
	}
	count := 0
	for count < len(c.pieceRepeats) && c.pieceRepeats[count].Edge < int64(c.end) {
		count++
	}
	return c.pieceRepeats[:count]
}

// each visits the edges of the run.
func (c *listCursor) each(visit func(neighbor uint32, value shards.Value)) {
	weights, repeats := c.weights(), c.repeats()
	for i, neighbor := range c.neighbors() {
		var value shards.Value
		if weights != nil {
			value.Weight = weights[i]
		}
		if len(repeats) > 0 && repeats[0].Edge == int64(c.start+i) {
			value.Extra, value.Rest = repeats[0].Extra, repeats[0].Rest
			repeats = repeats[1:]
		}
		visit(neighbor, value)
	}
}
