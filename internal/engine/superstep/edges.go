package superstep

import (
	"fmt"
	"slices"

	"github.com/ooc/ooc/internal/budget"
	"github.com/ooc/ooc/internal/engine/exec"
	"github.com/ooc/ooc/internal/engine/msglog"
	"github.com/ooc/ooc/internal/engine/program"
	"github.com/ooc/ooc/internal/raw"
	"github.com/ooc/ooc/shards"
)

// edgeCopies keeps edge data the same at both ends of each edge. A change is made at one end and
// logged for the other, which no vertex reads in that pass. The log is emptied as the pass ends or
// pauses, so no checkpoint holds it.
type edgeCopies struct {
	log     *msglog.Log
	clients []msglog.EdgeClient
}

// addEdgeDemand adds what the log of changes to edge data asks of memory.
func addEdgeDemand(d *exec.Demand, spec *program.Spec, graph *shards.Graph) {
	format := spec.EdgeData.Log
	d.Loan += int64(format.LeastWriteBytes(graph.Layout.Count()) + format.LeastReadBytes)
	d.Messages += 2 * graph.Ends() * int64(format.RecordBytes)
}

// loggingEdges gives the workers their buffers for changes to edge data, and makes a pass deliver them.
func (e *Engine) loggingEdges(pass func() exec.Pass) exec.Pass {
	if e.run.EdgeData == nil {
		return pass()
	}
	format, count, copies := e.run.Spec.EdgeData.Log, e.layout.Count(), &e.edgeCopies
	if copies.log == nil {
		copies.log = format.New(e.run.Pool, "edge changes", count)
		for range e.workers {
			copies.clients = append(copies.clients, e.run.Spec.EdgeData.NewClient(e.layout))
		}
	}
	share := e.run.SpareRoom() / 2 / len(e.workers)
	writing := max(format.LeastWriteBytes(count), raw.Room[byte](min(share/3, count*16*budget.KiB)))
	reading := max(format.LeastReadBytes, raw.Room[byte](min(share*2/3, 16*budget.MiB)))
	space, fresh := e.borrow(changingEdges, len(e.workers)*(writing+reading))
	for i, client := range copies.clients {
		if fresh {
			client.SetBuffers(raw.Carve[byte](&space, writing), raw.Carve[byte](&space, reading), e.run.Pool.Column(fmt.Sprint("scratch", i), 1))
		}
		client.WriteTo(copies.log, 0, msglog.ScatterLane)
		e.workers[i].EdgeChanges = client
	}
	logging := pass()
	flush := logging.Flush
	logging.Flush = func(w *exec.Worker) {
		if flush != nil {
			flush(w)
		}
		copies.clients[w.Number].Flush()
	}
	logging.Join = e.deliverEdges
	return logging
}

// deliverEdges writes the logged changes at their other ends, in order of slot.
func (e *Engine) deliverEdges() {
	log := e.edgeCopies.log
	if log.IsEmpty() {
		return
	}
	e.run.Spread(e.run.Own, func(w *exec.Worker, shard int) {
		if log.Buckets[shard].Count == 0 {
			return
		}
		list, open := w.Reader.NewList(), -1
		e.edgeCopies.clients[w.Number].Drain(log, shard, func(member uint32, side shards.Side, neighbor uint32, value []byte) {
			if key := 2*int(member) + int(side); key != open {
				open = key
				list.Open(side, e.layout.Starts[shard]+member)
				list.Next()
			}
			i, found := slices.BinarySearch(list.Neighbors, neighbor)
			for !found {
				if !list.Next() {
					panic("superstep: an edge is missing from one of its ends")
				}
				i, found = slices.BinarySearch(list.Neighbors, neighbor)
			}
			copy(w.EdgeData.Write(int(list.OwnSlot(i))), value)
		})
	})
	log.Reset()
}

// copyEdges makes the copies from the homes, if those alone are right: after starting values by id,
// in a checkpoint of version 1, and after an async engine. It takes no checkpoint.
func (e *Engine) copyEdges() {
	if e.run.EdgeData == nil || e.run.Shared.HasEdgeCopies.Load() {
		return
	}
	pass := e.loggingEdges(func() exec.Pass { return exec.Pass{} })
	e.run.Spread(e.run.Own, func(w *exec.Worker, shard int) {
		for vertex, end := e.layout.Range(shard); vertex < end; vertex++ {
			exec.EachHome(w.Walker, vertex, func(side shards.Side, neighbor uint32, slot int) {
				w.LogEdge(vertex, side, neighbor, w.EdgeData.Read(slot))
			})
		}
		pass.Flush(w)
	})
	e.deliverEdges()
	e.run.Shared.HasEdgeCopies.Store(true)
}
