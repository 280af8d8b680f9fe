package superstep

import (
	"github.com/ooc/ooc/internal/engine/exec"
	"github.com/ooc/ooc/internal/engine/program"
	"github.com/ooc/ooc/internal/engine/sweep"
	"github.com/ooc/ooc/internal/engine/walk"
	"github.com/ooc/ooc/internal/paged"
)

// computeWholeGraph does the part of a gather that covers every vertex, whichever of them run.
func (e *Engine) computeWholeGraph() {
	switch gather := &e.run.Phase().Gather; {
	case e.current.Count() == 0:
	case gather.Kind == program.TrianglesGather:
		e.triangles.Count()
	case gather.Kind == program.ComponentsGather:
		e.components.Find(gather.Joining)
	}
}

// gather fills in the column of what is gathered, unless it leaves that to a fused pass.
func (e *Engine) gather() {
	switch gather := &e.run.Phase().Gather; gather.Kind {
	case program.TrianglesGather:
		e.triangles.Deliver(exec.Over(e.current), func(w *exec.Worker, shard int, counts []program.Triangles) {
			w.Runner.GatherTriangles(e.batchOf(e.current, shard, e.workers[w.Number]), counts)
		})
	case program.ComponentsGather:
		e.components.Deliver(exec.Over(e.current), func(w *exec.Worker, shard int, least []uint32) {
			w.Runner.GatherComponents(e.batchOf(e.current, shard, e.workers[w.Number]), least)
		})
	case program.ListGather:
		e.gatherLists(gather.Edges)
	case program.FuncGather:
		e.gatherFromLists()
	case program.FoldGather:
		e.gatherFold(gather)
	}
}

func (e *Engine) gatherFold(gather *program.Gather) {
	switch {
	case gather.ReadsLists():
		e.gatherLists(gather.Edges)
	case e.Partials == nil && !e.gatherSweeps(gather.Edges):
		e.gatherFromLists()
	case e.canFuse():
		e.saved.Fused = true
		e.run.Place.Shard = 0
	default:
		shape := sweep.BestShape(e.run, e.run.Spec.MessageSize(), gather.Fold.Weighted)
		e.gatherSweep(gather).Do(exec.Over(e.current), shape, e.run.Lend(shape.Bytes))
	}
}

func (e *Engine) gatherFromLists() {
	e.borrow(onlyBuffers, 0) // in place of a sweep's loan, which leaves no room for pinned pages
	pass := e.overEdges(e.current, walk.All)
	pass.Tallies = true
	e.forShards(pass, func(w *worker, shard int) {
		switch batch := e.signalledBatch(shard, w); {
		case e.run.Phase().Gather.Kind == program.FuncGather:
			w.Runner.GatherByFunc(batch)
		case e.saved.HasOldMirrors:
			w.Runner.GatherLists(batch, w.oldMirrors)
		default:
			w.Runner.GatherLists(batch, w.Mirrors)
		}
		w.signalled.Reset()
	})
}

// mirrors returns the column that has the values which this superstep gathers.
func (e *Engine) mirrors() *paged.Column {
	if e.saved.HasOldMirrors {
		return e.oldMirrors
	}
	return e.run.Mirrors
}

func (e *Engine) gatherSweep(gather *program.Gather) *sweep.Sweep {
	return &sweep.Sweep{Run: e.run, Fold: gather.Fold, Sides: gather.Edges.Sides(e.run.Graph.Directed), From: e.mirrors(), To: e.gathered, Partials: e.Partials}
}

// canFuse also checks that an earlier attempt has not gathered for some of the frontier already.
func (e *Engine) canFuse() bool {
	return e.current.Next(0) >= int(e.run.Place.Shard) && e.hasRoomFor(sweep.SharedShape(e.run, e.run.Spec.MessageSize(), e.run.Spec.Weights != nil).Bytes)
}

// fusedGather applies each shard straight after its sweep, while its accumulators are in the
// processor's cache. Apply changes the mirrors meanwhile, so the sweep's window is the only copy of
// the old ones. A checkpoint saves that as a column.
func (e *Engine) fusedGather() {
	gather := &e.run.Phase().Gather
	shape := sweep.SharedShape(e.run, e.run.Spec.MessageSize(), gather.Fold.Weighted)
	// Every phase gets the same loan, so that the blocks which are kept in it outlast the superstep.
	sweeping := sweep.SharedShape(e.run, e.run.Spec.MessageSize(), e.run.Spec.Weights != nil).Bytes
	space, fresh := e.borrow(fusing, sweeping+e.keepingRoom(sweeping))
	if fresh {
		e.kept = sweep.NewKept(space[sweeping:])
	}
	s := e.gatherSweep(gather)
	s.Kept = e.kept
	s.Use = func(w *exec.Worker, shard int, gathered []byte) { e.applyShard(e.workers[w.Number], shard, gathered) }
	pass := e.applyPass()
	pass.BeforePause = func() {
		if !e.saved.HasOldMirrors {
			s.SaveWindow(e.oldMirrors)
			e.saved.HasOldMirrors = true
		}
	}
	s.Do(pass, shape, space)
}
