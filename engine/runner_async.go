package engine

import (
	"github.com/ooc/ooc/bitmap"
	"github.com/ooc/ooc/internal/engine/program"
	"github.com/ooc/ooc/internal/engine/scheduler"
	"github.com/ooc/ooc/internal/engine/walk"
	"github.com/ooc/ooc/internal/raw"
)

// localSignals is how many signals for a worker's own shard are delivered together.
const localSignals = 64

// A signaller is the part of a runner that only the async engines use.
type signaller[M, A any] struct {
	// port is nil in the sync engine.
	port *scheduler.Port
	// merge is that of the phase that is running.
	merge *Fold[M]
	total A

	local, outgoing []scheduler.Signal[M]
	priorities      []float64
}

func (r *runner[V, M, A]) Attach(port *scheduler.Port) {
	r.port = port
	r.port.Flush = r.post
	r.local = make([]scheduler.Signal[M], localSignals)
	r.outgoing = make([]scheduler.Signal[M], 0, scheduler.OutgoingSignals)
	r.vertex.Total = &r.total
}

func (r *runner[V, M, A]) ShareTally() {
	r.instance.Reduce(raw.BytesOf(&r.tally))
	clear(raw.BytesOf(&r.tally))
	r.total = r.instance.tally
}

func (r *runner[V, M, A]) Update(position uint32, number int, signalled bool) program.Effects {
	phase, v := &r.instance.phases[number], &r.vertex
	r.merge = &phase.Merge
	r.visit(position, signalled)
	if phase.Gather.Edges != 0 || phase.Gather.Func != nil {
		v.Gathered = r.gather(&phase.Gather, r.worker.Mirrors)
	}

	v.call = inApply
	v.effects = 0
	phase.Apply(v)
	program.Store(r.worker.Values, int(position), v.Value, r.worker.Guard)

	if v.effects&program.Scatters != 0 {
		mustHaveEdges(phase.Scatter.Edges)
		if phase.Scatter.Func != nil {
			r.scatter(&phase.Scatter, v.carried, program.EveryEdge)
		} else {
			r.signalNeighbors(phase.Scatter.Edges, v.carried)
		}
	}
	return v.effects
}

// signal is Vertex.Send.
func (r *runner[V, M, A]) signal(to uint32, message M) {
	if !r.merge.isSet() && raw.Size[M]() > 0 {
		panic("Send needs a Merge in the async engines")
	}
	r.signalEach([]uint32{to}, message, nil)
}

func (r *runner[V, M, A]) signalNeighbors(direction Direction, value M) {
	edges := r.worker.Walker.Open(r.vertex.position, walk.Direction(direction))
	for edges.Next() {
		var weights []float64
		if r.merge.fold.Along != nil {
			weights = edges.Weights()
		}
		r.signalEach(edges.Neighbors, value, weights)
	}
	r.worker.Walker.Close()
}

// signalEach delivers messages at once inside the worker's shard, and otherwise through the board.
// weights is nil unless the messages cross edges that change them.
func (r *runner[V, M, A]) signalEach(targets []uint32, value M, weights []float64) {
	port, along, local := r.port, r.merge.fold.Along, r.local[:0]
	for i, to := range targets {
		signal, crosses := scheduler.Signal[M]{To: to, Message: value}, true
		if i < len(weights) {
			signal.Message, crosses = along(value, weights[i])
		}
		switch {
		case !crosses:
		case to-port.Lo < port.Hi-port.Lo:
			local = append(local, signal)
			if len(local) == localSignals {
				port.Enqueued += r.deliver(local)
				local = local[:0]
			}
		default:
			r.outgoing = append(r.outgoing, signal)
			if len(r.outgoing) == scheduler.OutgoingSignals {
				r.post()
			}
		}
	}
	port.Enqueued += r.deliver(local)
}

func (r *runner[V, M, A]) post() {
	r.priorities = r.priorities[:0]
	if r.port.Prioritised {
		for i := range r.outgoing {
			r.priorities = append(r.priorities, r.instance.program.Priority(r.outgoing[i].Message))
		}
	}
	r.port.Post(raw.Bytes(r.outgoing), r.priorities)
	r.outgoing = r.outgoing[:0]
}

func (r *runner[V, M, A]) Deliver(signals []byte, phase int) int {
	r.merge = &r.instance.phases[phase].Merge
	return r.deliver(raw.All[scheduler.Signal[M]](signals))
}

// deliver merges signals into inboxes, and returns how many vertices that queued. Those of the shard
// that the worker is running are put in order at once.
func (r *runner[V, M, A]) deliver(signals []scheduler.Signal[M]) (queued int) {
	port, p, running := r.port, r.instance.program, r.vertex.position
	for i := range signals {
		to, message := signals[i].To, signals[i].Message
		r.vertex.position = to
		switch {
		case port.Signalled.Has(to):
			if raw.Size[M]() > 0 {
				inbox := raw.First[M](r.worker.Inbox.Write(int(to)))
				message = r.merge.fold.Combine(*inbox, message)
				*inbox = message
			}
		case port.Retired.Has(to) || p.Ignores != nil && p.Ignores(*raw.First[V](r.worker.Values.Read(int(to))), message):
			continue
		default:
			*raw.First[M](r.worker.Inbox.Write(int(to))) = message
			port.Signalled.Add(to)
		}
		fresh := !port.Queued.Has(to)
		port.Queued.Add(to)
		queued += bitmap.Bit(fresh)
		switch member := to - port.Lo; {
		case member >= port.Hi-port.Lo:
		case port.Prioritised:
			port.Queue.Raise(member, p.Priority(message))
		case fresh:
			port.Queue.Push(member, 0)
		}
	}
	r.vertex.position = running
	return queued
}

func (r *runner[V, M, A]) Priority(position uint32) float64 {
	r.vertex.position = position
	return r.instance.program.Priority(*raw.First[M](r.worker.Inbox.Read(int(position))))
}
