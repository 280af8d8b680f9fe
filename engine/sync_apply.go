package engine

import (
	"iter"

	"github.com/ooc/ooc/checkpoint"
	"github.com/ooc/ooc/internal/extsort"
	"github.com/ooc/ooc/internal/fault"
	"github.com/ooc/ooc/internal/raw"
)

func (e *syncEngine[V, M, A]) apply() {
	p := over(e.current)
	p.work += e.arrived.End / int64(raw.Size[extsort.Record[M]]())
	e.forShards(e.sendingTo(e.sent, p), func(w *worker[V, M, A], shard int) {
		h := e.hands[w.number]
		h.lane = applyLane
		if bucket := e.arrived.Buckets[shard]; bucket.Count > 0 && !e.sender().Merge.isSet() {
			defer w.letters.open(e.graph.Layout.Starts[shard], e.sorted(h, bucket))()
		}
		members := e.current.Members(shard, h.members)
		h.signalled.Load(e.signalled, shard)
		e.applyTo(h, e.graph.Layout.Starts[shard], members)
		e.updates.Add(int64(len(members)))

		h.signalled.Reset()
		e.current.Drop(shard)
		e.signalled.Drop(shard)
		h.scatters.MoveTo(e.scattering, shard)
		h.wakes.MoveTo(e.next, shard)
		h.retires.MoveTo(e.retired, shard)
	})
}

// applyTo runs Apply on members of the shard that starts at lo. It fetches each page once for all
// the members on it.
func (e *syncEngine[V, M, A]) applyTo(h *hand[V, M, A], lo uint32, members []uint32) {
	phase, merged, v := e.phase(), e.sender().Merge.isSet(), &h.vertex
	gathers := phase.Gather.isSet()
	stride := uint32(checkpoint.PageLen(max(raw.Size[V](), raw.Size[M]())))
	v.call, v.Gathered = inApply, *new(M)
	for len(members) > 0 {
		first := members[0]
		count := int(stride - (lo+first)&(stride-1))
		values := raw.View[V](h.values.Write(int(lo+first)), count)
		var gathered []M
		if gathers {
			gathered = raw.View[M](h.gathered.Read(int(lo+first)), count)
		}
		for ; len(members) > 0 && int(members[0]-first) < len(values); members = members[1:] {
			member := members[0]
			v.position, v.Value, v.effects = lo+member, values[member-first], effects{}
			if gathers {
				v.Gathered = gathered[member-first]
			}
			if v.Signalled = h.signalled.Has(member); v.Signalled && merged {
				v.Message = *valueAt[M](h.inbox.Read(int(v.position)))
			} else {
				v.Message = *new(M)
			}
			phase.Apply(v)
			if values[member-first] = v.Value; v.effects != (effects{}) {
				h.record(phase, member)
			}
		}
	}
}

// record notes what Apply asked for.
func (h *hand[V, M, A]) record(phase *Phase[V, M, A], member uint32) {
	v := &h.vertex
	if v.effects.scatters {
		phase.mustScatter()
		*valueAt[M](h.outbox.Write(int(v.position))) = v.carried
		h.scatters.Mark(member)
	}
	if v.effects.retires {
		h.retires.Mark(member)
	} else if v.effects.wakes {
		h.wakes.Mark(member)
	}
}

func (p *Phase[V, M, A]) mustScatter() {
	if p.Scatter.Edges == 0 {
		panic("Apply called Scatter, but its phase has no Scatter.Edges")
	}
}

// letters hands out the unmerged messages of one shard, vertex after vertex.
type letters[M any] struct {
	lo    uint32
	batch []extsort.Record[M]
	more  func() ([]extsort.Record[M], bool)
}

// open starts on the messages of the shard that starts at lo, and returns the function that ends that.
func (l *letters[M]) open(lo uint32, batches iter.Seq[[]extsort.Record[M]]) (done func()) {
	more, stop := iter.Pull(batches)
	*l = letters[M]{lo: lo, more: more}
	return func() {
		*l = letters[M]{}
		stop()
	}
}

// each yields a vertex's messages, and skips those that earlier vertices did not read.
func (l *letters[M]) each(position uint32, yield func(M) bool) {
	if l == nil || l.more == nil {
		return
	}
	for ok := true; ok; l.batch, ok = l.more() {
		for len(l.batch) > 0 {
			letter := &l.batch[0]
			to := l.lo + memberOf(letter.Key)
			if to > position {
				return
			}
			if l.batch = l.batch[1:]; to == position && !yield(letter.Value) {
				return
			}
		}
	}
}

// sorted yields a bucket of the arrived log in order, in batches.
func (e *syncEngine[V, M, A]) sorted(h *hand[V, M, A], bucket extsort.Bucket) iter.Seq[[]extsort.Record[M]] {
	return func(yield func([]extsort.Record[M]) bool) {
		err := h.sorter.Sort(e.arrived.Spill, bucket, func(batch, _ []extsort.Record[M]) error {
			if !yield(batch) {
				return errEnough
			}
			return nil
		})
		if err != errEnough { //nolint:errorlint // Sort returns it as it is
			fault.Throw(err)
		}
		fault.Throw(h.scratch.Discard())
	}
}
