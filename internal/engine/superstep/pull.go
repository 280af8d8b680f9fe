package superstep

import (
	"slices"

	"github.com/ooc/ooc/bitmap"
	"github.com/ooc/ooc/internal/engine/exec"
	"github.com/ooc/ooc/internal/engine/kernel"
	"github.com/ooc/ooc/internal/engine/sweep"
	"github.com/ooc/ooc/internal/engine/walk"
	"github.com/ooc/ooc/internal/raw"
	"github.com/ooc/ooc/shards"
)

// pull delivers a wide scatter from the receivers' side.
func (e *Engine) pull() {
	if e.canProbe() {
		if cost := e.probeCost(); cost < e.scatterSweepCost(cost) {
			e.probe()
			return
		}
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
	shape := sweep.BestShape(e.run, phase.Merge.Weighted)
	s.Do(exec.Pass{Next: e.NextUnretired}, shape, e.run.Lend(shape.Bytes))
}

func (e *Engine) senderBytes() int { return 8 * bitmap.WordsFor(e.run.Graph.Vertices) }

// canProbe reports whether a receiver may stop at the first sender that it finds.
func (e *Engine) canProbe() bool { return e.uniform != nil && e.hasRoomFor(e.senderBytes()) }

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
		lo := e.layout.Starts[shard]
		var words [shards.MaxMasters / 64]uint64
		reached := slices.DeleteFunc(e.unretired(shard, words[:]).AppendMembers(w.members[:0], 0), func(member uint32) bool {
			return !hasSender(w.Walker, lo+member, direction, senders)
		})
		w.signalled.Load(e.signalled, shard)
		phase.Merge.Deliver(w.Inbox, lo, reached, kernel.Values{Bytes: e.uniform, Count: 1}, w.signalled)
		w.signalled.MoveTo(e.signalled, shard)
	})
}

func hasSender(walker *walk.Walker, vertex uint32, direction walk.Direction, senders bitmap.Dense) (found bool) {
	for edges := walker.Open(vertex, direction); !found && edges.Next(); {
		found = slices.ContainsFunc(edges.Neighbors, senders.Has)
	}
	walker.Close()
	return found
}
