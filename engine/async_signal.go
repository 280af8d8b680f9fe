package engine

import (
	"errors"
	"runtime"

	"github.com/ooc/ooc/internal/engine/scheduler"
	"github.com/ooc/ooc/internal/fault"
	"github.com/ooc/ooc/internal/raw"
)

// outgoingSignals is how many signals a runner gathers for one trip to the board, and localSignals
// how many for its own partition.
const outgoingSignals, localSignals = 2048, 64

// sendChecked is Vertex.Send.
func (r *runner[V, M, A]) sendChecked(to uint32, message M) {
	if !r.engine.phase().Merge.isSet() {
		panic("Send needs a Merge in the async engines")
	}
	r.signalEach([]uint32{to}, message, nil, nil)
}

func (r *runner[V, M, A]) signalNeighbors(phase *Phase[V, M, A], sender uint32, value M) {
	along, edges := phase.Merge.fold.Along, r.walker.open(sender, phase.Scatter.Edges)
	for edges.next() {
		var weights []float64
		if along != nil {
			weights = edges.weights()
		}
		r.signalEach(edges.neighbors, value, weights, along)
	}
	r.walker.close()
}

// signalEach delivers messages at once inside the runner's partition, and otherwise by mail.
func (r *runner[V, M, A]) signalEach(targets []uint32, value M, weights []float64, along func(M, float64) (M, bool)) {
	local := uint(0)
	for i, to := range targets {
		signal, crosses := scheduler.Signal[M]{Message: value, To: to}, true
		if i < len(weights) {
			signal.Message, crosses = along(value, weights[i])
		}
		switch {
		case !crosses:
		case to-r.lo < r.hi-r.lo:
			r.local[local%localSignals] = signal
			if local++; local == localSignals {
				r.enqueued, local = r.enqueued+r.deliver(r.local[:]), 0
			}
		default:
			if r.outgoing = append(r.outgoing, signal); len(r.outgoing) == outgoingSignals {
				r.post()
			}
		}
	}
	r.enqueued += r.deliver(r.local[:local])
}

// deliver merges signals into the inboxes of a partition that the runner has taken, and returns how
// many vertices that queued. Those of the partition that it is running are put in order at once.
func (r *runner[V, M, A]) deliver(signals []scheduler.Signal[M]) (queued int) {
	e, running := r.engine, r.vertex.position
	for i := range signals {
		to, message := signals[i].To, signals[i].Message
		word, bit := to/64, uint64(1)<<(to%64)
		if r.vertex.position = to; e.signalled[word]&bit != 0 {
			inbox := raw.First[M](r.inbox.Write(int(to)))
			message = e.phase().Merge.fold.Combine(*inbox, message)
			*inbox = message
		} else if e.retired[word]&bit != 0 || e.Ignores != nil && e.Ignores(*raw.First[V](r.values.Read(int(to))), message) {
			continue
		} else {
			*raw.First[M](r.inbox.Write(int(to))) = message
			e.signalled[word] |= bit
		}
		fresh := e.queued[word]&bit == 0
		e.queued[word] |= bit
		queued += oneIf(fresh)
		switch member := to - r.lo; {
		case member >= r.hi-r.lo:
		case e.priority != nil:
			r.queue.Raise(member, e.priority(message))
		case fresh:
			r.queue.Push(member, 0)
		}
	}
	r.vertex.position = running
	return queued
}

// collect delivers the mail of a partition that the runner has taken.
func (r *runner[V, M, A]) collect(partition int) {
	queued := 0
	r.engine.board.Collect(partition, func(signals []scheduler.Signal[M]) { queued += r.deliver(signals) })
	r.engine.count(partition, queued)
}

var errAbandoned = errors.New("another worker failed")

// post hands the outgoing signals to the board. While that is full, it merges mail into inboxes.
func (r *runner[V, M, A]) post() {
	e := r.engine
	r.priorities = r.priorities[:0]
	if e.priority != nil {
		for i := range r.outgoing {
			r.priorities = append(r.priorities, e.priority(r.outgoing[i].Message))
		}
	}
	for posted := 0; posted < len(r.outgoing); {
		posted += e.board.Post(r.outgoing[posted:], r.priorities[min(posted, len(r.priorities)):])
		if posted == len(r.outgoing) {
			break
		}
		if r.collect(r.partition); !r.mergeFullest() {
			if e.failed.Load() {
				fault.Throw(errAbandoned)
			}
			runtime.Gosched() // the rest is for partitions whose own workers will collect it
		}
	}
	r.outgoing = r.outgoing[:0]
}

// mergeFullest delivers the mail of the free partition that has the most, if any has some.
func (r *runner[V, M, A]) mergeFullest() bool {
	e := r.engine
	partition, priority, ok := e.board.TakeFullest()
	if ok {
		r.collect(partition)
		e.board.GiveBack(partition, e.counts[partition] > 0, priority)
	}
	return ok
}
