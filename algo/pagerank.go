package algo

import (
	"cmp"
	"fmt"
	"iter"
	"math"

	"github.com/ooc/ooc/engine"
)

// PageRankOptions are the parameters of PageRank. The zero value is the usual choice.
type PageRankOptions struct {
	// Damping is the chance of following an edge. 0 stands for 0.85.
	Damping float64
	// Iterations, if set, is exactly how many to make, and needs the sync engine.
	Iterations int
	// Tolerance bounds the L1 change that one more iteration would make. 0 stands for 1e-6.
	Tolerance float64
	// Weighted follows edges in proportion to their weights, which must not be negative.
	// A repeated edge has the sum of its weights.
	Weighted bool
	// Sources, if any, are the ids of the only vertices that jumps land on. SourceIDs yields more.
	Sources   []string
	SourceIDs iter.Seq2[string, error]
	// SkipMissing passes over sources that are not vertices, and counts them.
	SkipMissing bool
	// StartFrom, if set, is the result of an earlier PageRank to begin at, which may be of an earlier
	// version of the graph. It needs the sync engine.
	StartFrom engine.Source
}

// PageRank gives each vertex the share of time that a random surfer spends on it. With the chance
// Damping the surfer follows an out-edge, and otherwise jumps. From a dead end it always jumps.
// Ranks start at 1/V and sum to 1. Values are float64, or [AsyncRank] in the async engines.
func PageRank(options PageRankOptions) engine.Job {
	p := pageRank{options}
	p.Damping, p.Tolerance = cmp.Or(p.Damping, 0.85), cmp.Or(p.Tolerance, 1e-6)
	switch {
	case p.Iterations < 0:
		return engine.Refuse(fmt.Errorf("pagerank cannot make %d iterations", p.Iterations))
	case !(p.Tolerance > 0):
		return engine.Refuse(fmt.Errorf("the tolerance is %v: it must be above 0", p.Tolerance))
	case !(p.Damping > 0 && p.Damping <= 1) || p.Damping == 1 && p.Iterations == 0:
		return engine.Refuse(fmt.Errorf("the damping is %v: it must be between 0 and 1", p.Damping))
	case p.Iterations > 0 || p.StartFrom != nil:
		return p.iterated()
	}
	return engine.Either(p.iterated(), p.asynchronous())
}

type pageRank struct{ PageRankOptions }

// rankTotals is the rank that is about to jump, and the L1 change of an iteration.
type rankTotals struct{ jumping, change float64 }

// iterated is the power iteration.
func (p pageRank) iterated() engine.Job {
	var inputs []engine.Input[float64]
	if p.StartFrom != nil {
		inputs = append(inputs, engine.From(p.StartFrom, func(rank *float64, start float64) { *rank = start }))
	}
	return engine.Program[float64, float64, rankTotals]{
		Name: "pagerank", Version: 1, TrustVersion: true, Params: p.params(),
		Output:  engine.Output{Name: "rank"},
		Weights: p.weights(), NonNegative: p.Weighted,
		Sources: p.Sources, SourceIDs: p.SourceIDs, SkipMissing: p.SkipMissing,
		Inputs:    inputs,
		InitPage:  p.start,
		Gather:    engine.Gather[float64, float64, rankTotals]{Edges: engine.In, Fold: p.fold()},
		ApplyPage: p.iterate,
		Reduce: func(total *rankTotals, part rankTotals) {
			total.jumping += part.jumping
			total.change += part.change
		},
		Between: p.between,
	}
}

// passOn returns the share of a rank that goes each way out, or all of it as jumping if there is none.
func passOn(rank, ways float64) (share, jumping float64) {
	if ways > 0 {
		return rank / ways, 0
	}
	return 0, rank
}

func (p pageRank) start(page *engine.Page[float64, float64, rankTotals]) {
	ranks, shares, degrees := page.Values, page.Emitted(), page.OutDegrees()
	even, jumping := 1/float64(page.Vertex(0).Vertices()), page.Tally.jumping
	for i := range ranks {
		if p.StartFrom == nil {
			ranks[i] = even
		} else { // what the starting ranks lack of 1 jumps at once, or it would be made up only slowly
			jumping += even - ranks[i]
		}
		ways := float64(degrees[i])
		if p.Weighted {
			ways = outWeight(page.Vertex(i))
		}
		share, jumps := passOn(ranks[i], ways)
		shares[i] = share
		jumping += jumps
	}
	page.Tally.jumping = jumping
}

func (p pageRank) iterate(page *engine.Page[float64, float64, rankTotals]) {
	ranks, shares, degrees := page.Values, page.Emitted(), page.OutDegrees()
	totals, jump := *page.Tally, page.Global.jumping
	if p.Weighted || page.Vertex(0).Sources() > 0 {
		for i, gathered := range page.Gathered {
			v, landing := page.Vertex(i), 0.0
			if v.Sources() == 0 || v.IsSource() {
				landing = jump
			}
			ranks[i], shares[i], totals = update(ranks[i], float64(p.Damping*gathered)+landing, waysOut(v, p.Weighted), totals)
		}
	} else { // with no call in it, this loop keeps all in registers
		for i, gathered := range page.Gathered {
			ranks[i], shares[i], totals = update(ranks[i], float64(p.Damping*gathered)+jump, float64(degrees[i]), totals)
		}
	}
	*page.Tally = totals
}

// update returns a vertex's new rank and share, and the totals with the vertex added.
func update(old, rank, ways float64, totals rankTotals) (float64, float64, rankTotals) {
	share, jumping := passOn(rank, ways)
	return rank, share, rankTotals{totals.jumping + jumping, totals.change + math.Abs(rank-old)}
}

// between keeps in Global what a jump brings to each vertex that it can land on, and the last change.
func (p pageRank) between(step *engine.Step[rankTotals]) {
	change, before := step.Total.change, step.Global.change
	landings := float64(cmp.Or(step.Sources, step.Vertices))
	step.Global = rankTotals{(1 - p.Damping + float64(p.Damping*step.Total.jumping)) / landings, change}
	step.Change = change
	step.WakeAll()
	if p.Iterations > 0 {
		step.Done = float64(step.Number) / float64(p.Iterations)
		if step.Done == 1 {
			step.Stop(change <= p.Tolerance)
		}
	} else if step.Number > 0 {
		step.Done = p.progress(change)
		// The change shrinks with every iteration, until rounding is all that is left of it.
		if change <= p.Tolerance || step.Number > 1 && change >= before {
			step.Stop(change <= p.Tolerance)
		}
	}
}

func (p pageRank) progress(change float64) float64 { return convergence(change, p.Tolerance) }

// convergence returns how far an L1 change has come down, from 2 to the tolerance.
func convergence(change, tolerance float64) float64 {
	if change <= tolerance {
		return 1
	}
	return max(0, math.Log(change/2)/math.Log(tolerance/2))
}

func waysOut[V, A any](v *engine.Vertex[V, float64, A], weighted bool) float64 {
	if weighted {
		return outWeight(v)
	}
	return float64(v.OutDegree())
}

// outWeight refuses a sum so large or so small that dividing a rank by it could leave the floats.
func outWeight[V, A any](v *engine.Vertex[V, float64, A]) float64 {
	const extreme = 1e250
	weight := v.OutWeight()
	if weight > extreme || 0 < weight && weight < 1/extreme {
		v.Fail(fmt.Errorf("its weights sum to %v, and pagerank takes sums from %v to %v", weight, 1/extreme, extreme))
	}
	return weight
}

func (p pageRank) params() string {
	end := fmt.Sprintf("tolerance=%v", p.Tolerance)
	if p.Iterations > 0 {
		end = fmt.Sprintf("iterations=%d", p.Iterations)
	}
	return fmt.Sprintf("damping=%v %s weighted=%t", p.Damping, end, p.Weighted)
}

func (p pageRank) weights() engine.Weights {
	if p.Weighted {
		return engine.TotalWeight
	}
	return 0
}

func (p pageRank) fold() engine.Fold[float64] {
	if p.Weighted {
		return engine.Sum[float64]().TimesWeight()
	}
	return engine.Sum[float64]()
}
