package engine

import (
	"github.com/ooc/ooc/internal/engine/kernel"
	"github.com/ooc/ooc/internal/engine/scheduler"
	"github.com/ooc/ooc/internal/engine/walk"
	"github.com/ooc/ooc/internal/paged"
	"github.com/ooc/ooc/internal/raw"
	"github.com/ooc/ooc/shards"
)

// A signaller holds one worker's signals in the async engines.
type signaller[V, M any] struct {
	// local is for the shard that the worker is running, and outbox for the others.
	local  signals[M]
	outbox *scheduler.Outbox[M]
	// mail is what Deliver is merging. A post can lead to that at any time, so it is apart from local.
	mail signals[M]
	// crossing is the edges that are being scattered over, and crossed has room for their messages.
	crossing kernel.Edges
	crossed  []M
	// longTargets is a copy of a part of a long list.
	longTargets []uint32
	// targetValues is for Program.Ignores.
	targetValues []V
}

// signals are the first count of some targets, and their messages.
type signals[M any] struct {
	count    int
	targets  []uint32
	messages []M
}

func newSignaller[V, M any](layout *shards.Layout) signaller[V, M] {
	most := min(256, paged.PageLen(max(raw.Size[V](), raw.Size[M]())))
	room := func() signals[M] { return signals[M]{targets: make([]uint32, most), messages: make([]M, most)} }
	return signaller[V, M]{local: room(), mail: room(), outbox: scheduler.NewOutbox[M](layout), targetValues: make([]V, most), crossed: make([]M, crossedLen[M]())}
}

// crossedLen returns how many edges are scattered over at a time.
func crossedLen[M any]() int { return min(walk.BatchEdges, 2*paged.PageLen(raw.Size[M]())) }

// signal is Vertex.Send.
func (r *runner[V, M, A]) signal(to uint32, message M) {
	if !r.merge.isSet() && raw.Size[M]() > 0 {
		panic("Send needs a Merge in the async engines")
	}
	r.route([]uint32{to}, []M{message})
}

// scatterCarried sends what the senders of a batch gave Vertex.Scatter.
func (r *runner[V, M, A]) scatterCarried(direction walk.Direction) {
	lists := r.batchLists
	for senders, carried := r.senders, r.carried; len(senders) > 0; {
		count := lists.Read(senders, direction, r.merge.isWeighted())
		if count > 0 {
			r.crossing = kernel.Edges{Senders: senders, Starts: lists.Starts, Targets: lists.Neighbors, Weights: lists.Weights}
			r.cross(carried[:count])
		} else {
			r.scatterList(senders[:1], carried[:1], direction)
			count = 1
		}
		senders, carried = senders[count:], carried[count:]
	}
	r.senders, r.carried = r.senders[:0], r.carried[:0]
}

// scatterList is for one sender whose list is long.
func (r *runner[V, M, A]) scatterList(sender []uint32, carried []M, direction walk.Direction) {
	starts := []uint32{0, 0}
	for edges := r.worker.Walker.Open(sender[0], direction); edges.Next(); {
		for done := 0; done < len(edges.Neighbors); done += len(r.crossed) {
			r.longTargets = append(r.longTargets[:0], edges.Neighbors[done:min(done+len(r.crossed), len(edges.Neighbors))]...)
			starts[1] = uint32(len(r.longTargets))
			r.crossing = kernel.Edges{Senders: sender, Starts: starts, Targets: r.longTargets}
			if r.merge.isWeighted() {
				r.crossing.Weights = edges.Weights()[done:]
			}
			r.cross(carried)
		}
	}
	r.worker.Walker.Close()
}

func (r *runner[V, M, A]) cross(carried []M) {
	count := r.merge.fold.Cross(&r.crossing, carried, r.crossed, &r.vertex.position)
	r.route(r.crossing.Targets[:count], r.crossed)
}

// route sorts signals into those for the running shard and those for the outbox.
func (r *runner[V, M, A]) route(targets []uint32, messages []M) {
	for len(targets) > 0 {
		if r.local.count == len(r.local.targets) {
			r.deliverLocal()
		}
		if len(r.outbox.Signals) == scheduler.OutboxSignals {
			r.Flush()
		}
		count := min(len(targets), len(r.local.targets)-r.local.count, scheduler.OutboxSignals-len(r.outbox.Signals))
		r.routeSome(targets[:count], messages[:count])
		targets, messages = targets[count:], messages[count:]
	}
}

// routeSome needs room for all the signals in either place.
func (r *runner[V, M, A]) routeSome(targets []uint32, messages []M) {
	lo, masters := r.port.Lo, r.port.Hi-r.port.Lo
	count, local := r.local.count, r.local.targets
	localMessages := r.local.messages[:len(local)]
	for i, to := range targets {
		if to-lo < masters {
			local[count], localMessages[count] = to, messages[i]
			count++
		} else {
			r.outbox.Add(to, messages[i])
		}
	}
	r.local.count = count
}

func (r *runner[V, M, A]) Flush() {
	var priority func(M) float64
	if r.port.Prioritised {
		priority = r.instance.program.Priority
	}
	r.outbox.Flush(r.port, priority)
}

func (r *runner[V, M, A]) deliverLocal() {
	if r.local.count > 0 {
		r.deliver(&r.local)
	}
}

func (r *runner[V, M, A]) Deliver(bytes []byte, phase int) {
	r.merge = &r.instance.phases[phase].Merge
	for rest, mail := raw.All[scheduler.Signal[M]](bytes), &r.mail; len(rest) > 0; {
		mail.count = min(len(rest), len(mail.targets))
		for i := range mail.count {
			mail.targets[i], mail.messages[i] = rest[i].To, rest[i].Message
		}
		rest = rest[mail.count:]
		r.deliver(mail)
	}
}

// deliver merges signals into inboxes, queues their targets, and leaves s empty.
func (r *runner[V, M, A]) deliver(s *signals[M]) {
	port, p, running := r.port, r.instance.program, r.vertex.position
	if p.Ignores != nil {
		r.dropIgnored(s)
	}
	messages := s.messages[:s.count]
	for i, to := range s.targets[:s.count] {
		if port.Retired.Has(to) {
			continue
		}
		r.vertex.position = to
		page := r.worker.Inbox.Writable(to, raw.Size[M]())
		if page == nil {
			page = r.worker.Inbox.Write(int(to))
		}
		message, inbox := messages[i], raw.First[M](page)
		if port.Signalled.Has(to) {
			r.mergeInto(inbox, to, message)
			continue
		}
		*inbox = message
		port.Signalled.Add(to)
		var priority float64
		if port.Prioritised {
			priority = p.Priority(message)
		}
		port.Enqueue(to, priority)
	}
	s.count = 0
	r.vertex.position = running
}

// mergeInto merges a message for a vertex that has one, and so is queued or withheld.
func (r *runner[V, M, A]) mergeInto(inbox *M, to uint32, message M) {
	if raw.Size[M]() == 0 {
		return
	}
	old := *inbox
	*inbox = r.merge.fold.Combine(old, message)
	if !r.port.Prioritised || !r.port.IsRunning(to) || raw.SameWord(&old, inbox) {
		return
	}
	priority := r.instance.program.Priority
	if merged := priority(*inbox); merged < priority(old) && r.port.Queued.Has(to) {
		r.port.Queue.Push(to, merged)
	}
}

func (r *runner[V, M, A]) dropIgnored(s *signals[M]) {
	ignores, kept := r.instance.program.Ignores, 0
	targets, messages, values := s.targets[:s.count], s.messages[:s.count], r.targetValues[:s.count]
	paged.Pick(r.worker.Values, targets, values)
	for i, to := range targets {
		r.vertex.position = to
		isIgnored := ignores(values[i], messages[i])
		targets[kept], messages[kept] = to, messages[i]
		if !isIgnored {
			kept++
		}
	}
	s.count = kept
}

func (r *runner[V, M, A]) Priority(position uint32) float64 {
	r.vertex.position = position
	return r.instance.program.Priority(*raw.First[M](r.worker.Inbox.Read(int(position))))
}
