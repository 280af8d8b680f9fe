package async

import (
	"github.com/ooc/ooc/engine"
	"github.com/ooc/ooc/internal/engine/exec"
	"github.com/ooc/ooc/internal/engine/program"
	"github.com/ooc/ooc/internal/engine/windows"
)

// mayStreamLists reports whether windows can serve a job's list gathers. As a sweep does, they show
// vertices values that are a little old.
func mayStreamLists(job *exec.Job) bool {
	return job.Spec.Gathers(program.ListGather) && job.Kind != engine.Serializable && !maySignal(job.Spec)
}

func (e *Engine) mayStreamLists() bool {
	return e.run.Phase().Gather.Kind == program.ListGather && mayStreamLists(e.run.Job)
}

// streamLists runs each queued vertex once, with its list read through windows. A shard is applied
// straight after it has gathered, since Gather.List may change values and must not be done twice.
func (e *Engine) streamLists() {
	run, direction := e.run, e.run.Phase().Gather.Edges
	waiting := make([]bool, len(e.shards))
	for _, entry := range e.board.Line() {
		waiting[entry.Shard] = true
	}
	buffers := make([][]uint32, len(e.workers))
	members := func(w *exec.Worker, shard int) []uint32 {
		buffers[w.Number] = e.queued.Range(run.Layout.Range(shard)).AppendMembers(buffers[w.Number][:0], 0)
		return buffers[w.Number]
	}
	nothing := run.VertexColumn("gathered", run.Spec.MessageSize())
	gather := windows.Gather{
		Run: run, Direction: direction, Members: members,
		Edges: func(shard int) (edges int64) {
			for _, side := range direction.Sides(run.Graph.Directed) {
				edges += run.Graph.ShardEdges(side, shard)
			}
			return edges
		},
		Use: func(w *exec.Worker, shard int) {
			w.Runner.GatherLists(&program.Batch{Phase: run.Step.Phase, Lo: run.Layout.Starts[shard], Members: members(w, shard)}, w.Mirrors)
			e.workers[w.Number].applyGathered(shard, nothing)
		},
	}
	run.Place.Shard = 0 // the queue says what is left, not a checkpoint's place
	gather.Do(exec.Pass{Work: int64(run.Graph.Vertices), Next: func(shard int) int {
		for shard < len(waiting) && !waiting[shard] {
			shard++
		}
		return shard
	}})
	run.Lend(0)
}
