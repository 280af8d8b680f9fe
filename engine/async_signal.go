package engine

import (
	"errors"
	"runtime"

	"github.com/ooc/ooc/engine/scheduler"
	"github.com/ooc/ooc/internal/fault"
)

// outgoingSignals is how many signals a runner gathers for one trip to the board.
const outgoingSignals = 2048

// sendChecked is Vertex.Send.
func (r *runner[V, M, A]) sendChecked(to uint32, message M) {
	if !r.engine.phase().Merge.isSet() {
		panic("Send needs a Merge in the async engines")
	}
	r.signal(to, message)
}

func (r *runner[V, M, A]) signalNeighbors(phase *Phase[V, M, A], sender uint32, value M) {
	along, edges := phase.Merge.fold.Along, r.walker.open(sender, phase.Scatter.Edges)
	for edges.next() {
		if along == nil {
			for _, to := range edges.neighbors {
				r.signal(to, value)
			}
			continue
		}
		for i, weight := range edges.weights() {
			if message, crosses := along(value, weight); crosses {
				r.signal(edges.neighbors[i], message)
			}
		}
	}
	r.walker.close()
}

// signal delivers a message at once inside the runner's partition, and otherwise by mail.
func (r *runner[V, M, A]) signal(to uint32, message M) {
	if to-r.lo < r.hi-r.lo {
		r.deliver(r.partition, to, message)
	} else if r.outgoing = append(r.outgoing, scheduler.Signal[M]{Message: message, To: to}); len(r.outgoing) == outgoingSignals {
		r.post()
	}
}

// deliver merges a message into the inbox of a vertex whose partition the runner has taken.
func (r *runner[V, M, A]) deliver(partition int, to uint32, message M) {
	e := r.engine
	if e.signalled.has(to) {
		inbox := valueAt[M](r.inbox.Write(int(to)))
		message = e.phase().Merge.fold.Combine(*inbox, message)
		*inbox = message
	} else if e.retired.has(to) || e.Ignores != nil && e.Ignores(*valueAt[V](r.values.Read(int(to))), message) {
		return
	} else {
		*valueAt[M](r.inbox.Write(int(to))) = message
		e.signalled.set(to)
	}
	fresh := !e.queued.testAndSet(to)
	if fresh {
		e.counts[partition]++
		r.enqueued++
	}
	if member := to - r.lo; member >= r.hi-r.lo {
		return // its partition is not being run, and is put in order when it is entered
	} else if e.policy == scheduler.Priority && e.Priority != nil {
		r.queue.Raise(member, e.Priority(message))
	} else if fresh {
		r.queue.Push(member, 0)
	}
}

// collect delivers the mail of a partition that the runner has taken.
func (r *runner[V, M, A]) collect(partition int) {
	running := r.vertex.position
	r.engine.board.Collect(partition, func(signals []scheduler.Signal[M]) {
		for i := range signals {
			r.vertex.position = signals[i].To
			r.deliver(partition, signals[i].To, signals[i].Message)
		}
	})
	r.vertex.position = running
}

var errAbandoned = errors.New("another worker failed")

// post hands the outgoing signals to the board. While that is full, it merges mail into inboxes.
func (r *runner[V, M, A]) post() {
	e := r.engine
	r.priorities = r.priorities[:0]
	if e.policy == scheduler.Priority && e.Priority != nil {
		for i := range r.outgoing {
			r.priorities = append(r.priorities, e.Priority(r.outgoing[i].Message))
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
