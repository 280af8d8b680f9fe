package superstep

import (
	"github.com/ooc/ooc/internal/engine/exec"
	"github.com/ooc/ooc/internal/engine/walk"
	"github.com/ooc/ooc/internal/engine/windows"
	"github.com/ooc/ooc/internal/fault"
)

// group does the phase's Groups. That has no checkpoint within it, so it is never done twice.
func (e *Engine) group() {
	if groups := e.run.Phase().Gather.Groups; groups != nil {
		e.grouper.Group(groups)
	}
}

// gatherLists gives each vertex of the frontier its neighbours' values, a list at a time.
func (e *Engine) gatherLists(direction walk.Direction) {
	pass := e.overEdges(e.current, direction)
	pass.Tallies = true
	pass.Flush = func(w *exec.Worker) { fault.Throw(e.alarms.flush(w.Number)) }
	use := func(worker *exec.Worker, shard int) {
		w := e.workers[worker.Number]
		w.Runner.GatherLists(e.signalledBatch(shard, w), w.Mirrors)
		w.signalled.Reset()
		w.scatters.MoveTo(e.Scattering, shard)
	}
	if !e.windowsPay(direction) {
		e.borrow(onlyBuffers, 0) // in place of a loan that leaves no room for pinned pages
		e.run.ForShards(pass, use)
		return
	}
	gather := windows.Gather{
		Run: e.run, Direction: direction, Use: use,
		Members: func(w *exec.Worker, shard int) []uint32 { return e.membersOf(e.current, shard, e.workers[w.Number]) },
		Edges: func(shard int) int64 {
			return int64(float64(e.shardEdges(shard, direction)) * float64(e.current.CountIn(shard)) / float64(e.run.Masters(shard)))
		},
	}
	gather.Do(pass)
}

// windowsPay reports whether copying the mirrors into windows costs less than reading them at random.
func (e *Engine) windowsPay(direction walk.Direction) bool {
	edges := e.EdgesOf(e.current, direction)
	copying := int64(e.run.Graph.Vertices) * int64(e.run.Spec.MessageSize()) / rereadBytes
	if e.run.Shares.ColumnsFit() {
		return edges*ListEdgeCost > copying && windows.Fits(e.run)
	}
	return edges*missCost > copying
}
