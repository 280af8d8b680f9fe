package superstep

import (
	"math"

	"github.com/ooc/ooc/bitmap"
	"github.com/ooc/ooc/internal/engine/exec"
	"github.com/ooc/ooc/internal/engine/sweep"
	"github.com/ooc/ooc/internal/engine/walk"
	"github.com/ooc/ooc/internal/raw"
	"github.com/ooc/ooc/shards"
)

// pull delivers a wide scatter from the receivers' side.
func (e *Engine) pull() {
	if sweeping := e.scatterSweepCost(math.MaxInt64); e.probeCost(sweeping) < sweeping {
		e.probe()
		return
	}
	phase := e.Sender()
	var sides []shards.Side
	for _, side := range phase.ScatterEdges.Sides(e.run.Graph.Directed) {
		sides = append(sides, side.Opposite())
	}
	s := sweep.Sweep{
		Run: e.run, Fold: phase.Merge, Sides: sides, From: e.Outbox, To: e.run.Inbox,
		Senders: e.Scattering, Receivers: e.signalled, Retired: e.retired,
	}
	shape := sweep.BestShape(e.run, e.run.Spec.SentSize(), phase.Merge.Weighted)
	s.Do(exec.Pass{Next: e.NextUnretired}, shape, e.run.Lend(shape.Bytes))
}

func (e *Engine) senderBytes() int { return 8 * bitmap.WordsFor(e.run.Graph.Vertices) }

// canProbe reports whether a receiver may stop at the first sender that it finds.
func (e *Engine) canProbe() bool { return e.onlyReaches() && e.hasRoomFor(e.senderBytes()) }

// probe is the bottom-up step of a breadth-first search: each vertex that has not retired looks for
// one neighbour that sends.
func (e *Engine) probe() {
	space, _ := e.borrow(markingSenders, e.senderBytes())
	senders := bitmap.Dense(raw.All[uint64](space))
	for shard := range e.layout.Count() {
		e.Scattering.Words(shard, senders.Range(e.layout.Range(shard)))
	}
	phase := e.Sender()
	direction := phase.ScatterEdges.Reversed()
	e.forShards(exec.Pass{Next: e.NextUnretired, Work: int64(e.run.Graph.Vertices)}, func(w *worker, shard int) {
		reached := e.probeShard(w, shard, direction, senders)
		w.signalled.Load(e.signalled, shard)
		phase.Merge.Deliver(w.Inbox, e.layout.Starts[shard], reached, nil, e.uniform, w.signalled)
		w.signalled.MoveTo(e.signalled, shard)
	})
}

// probeShard returns the vertices of a shard that have not retired, and have a neighbour among senders.
func (e *Engine) probeShard(w *worker, shard int, direction walk.Direction, senders bitmap.Dense) []uint32 {
	var openWords, reachedWords [shards.MaxMasters / 64]uint64
	lo, open := e.layout.Starts[shard], e.unretired(shard, openWords[:])
	reached, list := bitmap.Dense(reachedWords[:len(open)]), w.list
	for _, side := range direction.Sides(e.run.Graph.Directed) {
		// A vertex's first neighbour is its greatest hub, which most often settles it with no list read.
		members, unsettled := open.AppendMembers(w.members[:0], 0), w.members[:0]
		var firsts []uint32
		var from uint32
		for _, member := range members {
			if member-from >= uint32(len(firsts)) {
				from = member
				firsts = w.Reader.FirstNeighbors(side, lo+member)
			}
			switch first := firsts[member-from]; {
			case first == shards.NoNeighbor:
			case senders.Has(first):
				reached.Add(member)
			default:
				unsettled = append(unsettled, member)
			}
		}
		short := func(vertices []uint32, edges *walk.Batch) {
			for i, vertex := range vertices {
				if neighbors, _ := edges.Of(i); hasAny(senders, neighbors) {
					reached.Add(vertex - lo)
				}
			}
		}
		w.Walker.Batches(lo, unsettled, walk.In+walk.Direction(side), false, short, func(vertex uint32) {
			for list.Open(side, vertex); list.Next() && !reached.Has(vertex-lo); {
				if hasAny(senders, list.Neighbors) {
					reached.Add(vertex - lo)
				}
			}
		})
		open.Subtract(reached)
	}
	return reached.AppendMembers(w.members[:0], 0)
}

func hasAny(set bitmap.Dense, numbers []uint32) bool {
	for _, number := range numbers {
		if set.Has(number) {
			return true
		}
	}
	return false
}
