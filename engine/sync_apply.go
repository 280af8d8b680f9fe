package engine

import (
	"iter"

	"github.com/ooc/ooc/internal/extsort"
	"github.com/ooc/ooc/internal/fault"
	"github.com/ooc/ooc/internal/paged"
	"github.com/ooc/ooc/internal/raw"
)

func (e *syncEngine[V, M, A]) apply() {
	p := over(e.current)
	p.work += e.arrived.End / int64(raw.Size[extsort.Record[M]]())
	e.forShards(e.sendingTo(e.sent, p), func(w *worker[V, M, A], shard int) {
		h := e.hands[w.number]
		h.lane = applyLane
		if bucket := e.arrived.Buckets[shard]; bucket.Count > 0 && !e.sender().Merge.isSet() {
			defer w.letters.open(e.graph.Layout.Starts[shard], bucket.Count, e.sorted(h, bucket))()
		}
		members := e.current.Members(shard, h.members)
		h.signalled.Load(e.signalled, shard)
		e.applyTo(h, e.graph.Layout.Starts[shard], members, e.signalled.CountIn(shard) > 0)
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
func (e *syncEngine[V, M, A]) applyTo(h *hand[V, M, A], lo uint32, members []uint32, signalled bool) {
	phase, v := e.phase(), &h.vertex
	stride := uint32(paged.PageLen(max(raw.Size[V](), raw.Size[M]())))
	v.call, v.Signalled, v.Message, v.Gathered, v.effects = inApply, false, *new(M), *new(M), 0
	for len(members) > 0 {
		page := applyPage[V, M]{lo: lo, first: members[0], signalled: signalled}
		at := int(lo + page.first)
		count := int(stride - uint32(at)&(stride-1))
		page.values = raw.View[V](h.values.Write(at), count)
		if phase.Gather.isSet() {
			page.gathered = raw.View[M](h.gathered.Read(at), count)
		}
		if signalled && e.sender().Merge.isSet() {
			page.inbox = raw.View[M](h.inbox.Read(at), count)
		}
		members = h.applyOn(&page, phase, members)
	}
	v.emitting = stretch[M]{}
}

// An applyPage is the columns that Apply needs, from the member first on. Those it does not are nil.
type applyPage[V, M any] struct {
	lo, first               uint32
	signalled               bool
	values                  []V
	gathered, inbox, outbox []M
}

// applyOn runs the members that are on a page, and returns the rest.
func (h *hand[V, M, A]) applyOn(page *applyPage[V, M], phase *Phase[V, M, A], members []uint32) []uint32 {
	v, apply := &h.vertex, phase.Apply
	for n, member := range members {
		i := uint(member - page.first)
		if i >= uint(len(page.values)) {
			return members[n:]
		}
		if v.position, v.Value = page.lo+member, page.values[i]; i < uint(len(page.gathered)) {
			v.Gathered = page.gathered[i]
		}
		if page.signalled {
			if v.Signalled, v.Message = h.signalled.Has(member), *new(M); v.Signalled && i < uint(len(page.inbox)) {
				v.Message = page.inbox[i]
			}
		}
		apply(v)
		if page.values[i] = v.Value; v.effects != 0 {
			h.record(page, phase, member)
		}
	}
	return nil
}

// record notes what Apply asked for.
func (h *hand[V, M, A]) record(page *applyPage[V, M], phase *Phase[V, M, A], member uint32) {
	v := &h.vertex
	if v.effects&scatters != 0 {
		if page.outbox == nil {
			phase.mustScatter()
			page.outbox = raw.View[M](h.outbox.Write(int(page.lo+page.first)), len(page.values))
		}
		page.outbox[member-page.first] = v.carried
		h.scatters.Mark(member)
	}
	if v.effects&retires != 0 {
		h.retires.Mark(member)
	} else if v.effects&wakes != 0 {
		h.wakes.Mark(member)
	}
	v.effects = 0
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
func (l *letters[M]) open(lo uint32, count int64, batches iter.Seq[[]extsort.Record[M]]) (done func()) {
	stop := func() {}
	*l = letters[M]{lo: lo, more: func() ([]extsort.Record[M], bool) { return nil, false }}
	if count > int64(extsort.LeastBuffer[M]()/2) {
		l.more, stop = iter.Pull(batches)
	} else {
		for l.batch = range batches { // one batch, which stays in the buffer: a coroutine would cost more than it
		}
	}
	return func() {
		*l = letters[M]{}
		stop()
	}
}

func (l *letters[M]) areOpen() bool { return l != nil && l.more != nil }

// each yields a vertex's messages, and skips those that earlier vertices did not read.
func (l *letters[M]) each(position uint32, yield func(M) bool) {
	if !l.areOpen() {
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
