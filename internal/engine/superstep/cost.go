package superstep

import (
	"github.com/ooc/ooc/bitmap"
	"github.com/ooc/ooc/internal/engine/exec"
	"github.com/ooc/ooc/internal/engine/sweep"
	"github.com/ooc/ooc/internal/engine/walk"
	"github.com/ooc/ooc/shards"
)

// What things cost, in edges of a sweep.
const (
	// ListEdgeCost is for an edge of a list whose message is logged, and ListVertexCost for opening a list.
	ListEdgeCost   = 10
	ListVertexCost = 30
	// directEdgeCost is for an edge of a list whose message is merged at once, or only tested.
	directEdgeCost  = 3
	sweepVertexCost = 3
	// firstNeighborCost is for testing a vertex's first neighbour.
	firstNeighborCost = 2
	// rereadBytes is how many bytes of a column can be read back for the cost of one.
	rereadBytes = 4
	// missCost is for a random read of a page that is not in memory.
	missCost = 3000
)

// local is the Exchange of a single machine.
type local struct{ *Engine }

// Pulls compares the costs. Every way gives the same bits, so the choice may depend on memory.
func (l local) Pulls() bool {
	phase := l.Sender()
	if !canPull(phase) {
		return false
	}
	edgeCost := int64(ListEdgeCost)
	if l.directPushUse() != onlyBuffers {
		edgeCost = directEdgeCost
	}
	push := edgeCost*l.EdgesOf(l.Scattering, phase.ScatterEdges) + ListVertexCost*l.Scattering.Count()
	if push < int64(l.layout.Count())*ListVertexCost { // cheaper than working out the others
		return false
	}
	return l.scatterSweepCost(push) < push || l.probeCost(push) < push
}

func (l local) Push() {
	if use := l.directPushUse(); use != onlyBuffers {
		l.pushDirectly(use)
	} else {
		l.PushToLog(l.retired)
	}
}

func (local) Activated(*bitmap.Set) {}

func (l local) IsQuiet() bool { return l.IsIdle() }

// probeCost estimates a search from the receivers' side, from a sample of each shard. It stops
// counting once it reaches enough.
func (e *Engine) probeCost(enough int64) int64 {
	if !e.canProbe() {
		return enough
	}
	left := func(shard int) int64 { return int64(e.run.Masters(shard) - e.retiredIn[shard]) }
	var cost int64
	for shard := e.run.Own.First; shard < e.run.Own.End; shard++ {
		cost += firstNeighborCost*left(shard) + int64(e.run.Masters(shard))/16
	}
	for shard := e.NextUnretired(e.run.Own.First); cost < enough && shard < e.run.Own.End; shard = e.NextUnretired(shard + 1) {
		for _, side := range e.Sender().ScatterEdges.Reversed().Sides(e.run.Graph.Directed) {
			each := ListVertexCost + directEdgeCost*e.run.Graph.ShardEdges(side, shard)/int64(e.run.Masters(shard))
			cost += int64(e.missRate(side, shard) * float64(each*left(shard)))
		}
	}
	return cost
}

// probeSamples is how many vertices of a shard are sampled.
const probeSamples = 32

// missRate samples the vertices of a shard that have not retired, and returns the fraction whose
// first neighbour does not settle them. The sample lies on one page.
func (e *Engine) missRate(side shards.Side, shard int) float64 {
	lo, hi := e.layout.Range(shard)
	from := lo + (hi-lo)/2
	firsts, sampled, misses := e.workers[0].Reader.FirstNeighbors(side, from), 0, 0
	for i := 0; i < len(firsts); i += 1 + len(firsts)/probeSamples {
		if e.retired.Has(from + uint32(i)) {
			continue
		}
		sampled++
		if first := firsts[i]; first != shards.NoNeighbor {
			home := e.layout.Of(first)
			misses += bitmap.Bit(!e.Scattering.Contains(home, first-e.layout.Starts[home]))
		}
	}
	return float64(misses+1) / float64(sampled+1)
}

func (e *Engine) scatterSweepCost(enough int64) int64 {
	return e.sweepCost(enough, e.NextUnretired, e.Sender().ScatterEdges.Reversed(), e.run.Spec.SentSize())
}

// gatherSweeps reports whether a sweep would gather for the frontier sooner than its lists would.
func (e *Engine) gatherSweeps(direction walk.Direction) bool {
	edgeCost := int64(ListEdgeCost)
	if int64(e.run.Graph.Vertices)*int64(e.run.Spec.MessageSize()) > int64(e.run.Pool.Size()/2) {
		edgeCost = missCost
	}
	lists := edgeCost*e.EdgesOf(e.current, direction) + ListVertexCost*e.current.Count()
	return lists > e.sweepCost(lists, e.current.Next, direction, e.run.Spec.MessageSize())
}

// sweepCost is for values of a size. It stops counting once it passes enough.
func (e *Engine) sweepCost(enough int64, next func(int) int, direction walk.Direction, size int) int64 {
	vertices := int64(e.run.Graph.Vertices)
	cost, rereading := sweepVertexCost*vertices, int64(0)
	if shape := sweep.BestShape(e.run, size, e.run.Spec.Weights != nil); !shape.Shared {
		// The values are read again for each group and side.
		sides := len(direction.Sides(e.run.Graph.Directed))
		rereading = int64(sides*size) * vertices / rereadBytes / int64(shape.Group)
	}
	for shard := next(0); cost < enough && shard < e.layout.Count(); shard = next(shard + 1) {
		cost += e.shardEdges(shard, direction) + rereading
	}
	return cost
}

// EdgesOf estimates the edges that the members of a set have in a direction. The vertices of a
// shard have much the same degree, so it is close.
func (e *Engine) EdgesOf(set *bitmap.Set, direction walk.Direction) (edges int64) {
	for shard := range set.Occupied() {
		edges += int64(float64(e.shardEdges(shard, direction)) * float64(set.CountIn(shard)) / float64(e.run.Masters(shard)))
	}
	return edges
}

func (e *Engine) shardEdges(shard int, direction walk.Direction) (edges int64) {
	for _, side := range direction.Sides(e.run.Graph.Directed) {
		edges += e.run.Graph.ShardEdges(side, shard)
	}
	return edges
}

// overEdges returns the pass over the edges of a set's members.
func (e *Engine) overEdges(set *bitmap.Set, direction walk.Direction) exec.Pass {
	return exec.Pass{Next: set.Next, Work: set.Count() + e.EdgesOf(set, direction)/8}
}
