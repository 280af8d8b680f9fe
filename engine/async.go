package engine

import (
	"cmp"
	"encoding/binary"
	"io"
	"math/bits"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/ooc/ooc/bitmap"
	"github.com/ooc/ooc/checkpoint"
	"github.com/ooc/ooc/internal/budget"
	"github.com/ooc/ooc/internal/engine/locks"
	"github.com/ooc/ooc/internal/engine/scheduler"
	"github.com/ooc/ooc/internal/paged"
	"github.com/ooc/ooc/internal/raw"
	"github.com/ooc/ooc/shards"
)

// An asyncEngine runs vertices as they are signalled, with no barrier.
//
// The scheduler's queue is a bit for each queued vertex, and its merged message in the inbox column,
// which spills like any other. Only the worker that has taken a partition touches either. A vertex
// stays queued until it has run, so a checkpoint can neither lose a signal nor deliver one twice.
type asyncEngine[V, M, A any] struct {
	*run[V, M, A]
	policy scheduler.Policy
	// priority is the program's, if the policy has a use for it.
	priority func(M) float64
	board    *scheduler.Board[M]
	table    *locks.Table
	runners  []*runner[V, M, A]

	queued, signalled, retired denseSet
	// counts has the number of queued vertices in each partition.
	counts []int
	// started says, for each source, whether it has had its first run.
	started   []bool
	unstarted atomic.Int64

	// mu guards the run's tally and stats, and parked.
	mu sync.Mutex
	// parked is the lock table as the last pause left it.
	parked []parkedVertex
}

// A parkedVertex is an entry of the lock table in a checkpoint. Its message is in the inbox.
type parkedVertex struct {
	Ticket uint64
	Vertex uint32
	State  locks.State
}

// mostMail is enough that merging a partition's mail is worth loading its pages.
const mostMail = 16 * budget.MiB

func asyncHeap[M any](layout *shards.Layout) int64 {
	return scheduler.QueueBytes(layout.Span()) + (outgoingSignals+localSignals)*int64(raw.Size[scheduler.Signal[M]]()+8)
}

// denseSets counts queued, signalled, retired and the lock table's bits.
const denseSets = 4

func newAsyncEngine[V, M, A any](r *run[V, M, A]) *asyncEngine[V, M, A] {
	layout, words := r.graph.Layout, wordsFor(r.graph.Vertices)
	policy := map[Scheduler]scheduler.Policy{FIFO: scheduler.FIFO, Priority: scheduler.Priority, Sweep: scheduler.Sweep}[r.scheduler]
	e := &asyncEngine[V, M, A]{run: r, policy: policy, counts: make([]int, layout.Count()), started: make([]bool, len(r.sources))}
	if e.unstarted.Store(int64(len(r.sources))); policy == scheduler.Priority {
		e.priority = r.Priority
	}
	e.queued, e.signalled, e.retired = make(denseSet, words), make(denseSet, words), make(denseSet, words)
	var held denseSet
	if r.kind == Serializable {
		held = make(denseSet, words)
	}
	e.table = locks.NewTable(len(r.workers), held)
	mail := max(scheduler.LeastMail[M](layout), min(mostMail, (r.pool.Size()-int(r.shares.pinned))/2)&^63)
	e.board = scheduler.NewBoard[M](policy, layout, r.lend(mail))
	for _, w := range r.workers {
		e.runners = append(e.runners, e.newRunner(w))
	}
	return e
}

func (e *asyncEngine[V, M, A]) advance() {
	for !e.board.IsIdle() {
		e.board.Halt(false)
		e.parallel(1, func(*worker[V, M, A]) { e.runners[0].runParked() })
		e.parallel(len(e.workers), func(w *worker[V, M, A]) {
			defer e.board.Halt(true) // whatever brings one worker back brings them all
			e.runners[w.number].work()
		})
		if e.interrupt.Load() {
			e.parallel(len(e.workers), func(w *worker[V, M, A]) {
				for e.runners[w.number].mergeFullest() {
				}
			})
			e.pause()
		}
	}
}

func (e *asyncEngine[V, M, A]) isQuiet() bool { return e.board.IsIdle() }

// count records a change in the number of queued vertices of a partition that the caller has taken.
func (e *asyncEngine[V, M, A]) count(partition, change int) {
	e.counts[partition] += change
	e.progress.active.Add(int64(change))
}

func (e *asyncEngine[V, M, A]) wake(position uint32) {
	if partition := e.graph.Layout.Of(position); !e.queued.testAndSet(position) {
		e.count(partition, 1)
		e.board.Announce(partition)
	}
}

// startsSource reports whether this is a source's first run. As in a first superstep, that one has
// no message, even if another source got to it sooner.
func (e *asyncEngine[V, M, A]) startsSource(position uint32) bool {
	i, isSource := slices.BinarySearch(e.sources, position)
	if !isSource || e.started[i] {
		return false
	}
	e.started[i] = true
	e.unstarted.Add(-1)
	return true
}

func (e *asyncEngine[V, M, A]) wakeAll() {
	for i := range e.queued {
		e.queued[i] = ^e.retired[i]
	}
	if tail := e.graph.Vertices % 64; tail != 0 {
		e.queued[len(e.queued)-1] &= 1<<tail - 1
	}
	e.recount()
}

// recount brings counts and the board into line with the queued bits.
func (e *asyncEngine[V, M, A]) recount() {
	e.progress.active.Store(0)
	for partition := range e.counts {
		e.counts[partition] = 0
		for _, word := range e.queued.within(e.graph.Layout.Range(partition)) {
			e.counts[partition] += bits.OnesCount64(word)
		}
		if e.progress.active.Add(int64(e.counts[partition])); e.counts[partition] > 0 {
			e.board.Announce(partition)
		}
	}
}

func (e *asyncEngine[V, M, A]) revive() { clear(e.retired) }

func (e *asyncEngine[V, M, A]) snapshot(marker *checkpoint.Marker) []*paged.Column {
	for _, count := range e.counts {
		marker.Active += int64(count)
	}
	marker.Locks = int64(len(e.parked))
	marker.Queued = marker.Active - marker.Locks
	return []*paged.Column{e.inbox}
}

func (e *asyncEngine[V, M, A]) writeState(to io.Writer) error {
	slices.SortFunc(e.parked, func(a, b parkedVertex) int { return cmp.Compare(a.Ticket, b.Ticket) })
	err := cmp.Or(binary.Write(to, binary.LittleEndian, int32(len(e.parked))), binary.Write(to, binary.LittleEndian, e.parked))
	err = cmp.Or(err, binary.Write(to, binary.LittleEndian, e.started))
	packed := bitmap.NewSet(len(e.counts))
	for _, set := range []denseSet{e.queued, e.signalled, e.retired} {
		for partition := range e.counts {
			packed.AddWords(partition, set.within(e.graph.Layout.Range(partition)))
			err = cmp.Or(err, packed.WriteShards(to, partition, partition+1))
			packed.Drop(partition)
		}
	}
	return err
}

func (e *asyncEngine[V, M, A]) readState(from io.Reader) error {
	var parked int32
	err := binary.Read(from, binary.LittleEndian, &parked)
	e.parked = make([]parkedVertex, parked)
	err = cmp.Or(err, binary.Read(from, binary.LittleEndian, e.parked), binary.Read(from, binary.LittleEndian, e.started))
	packed := bitmap.NewSet(len(e.counts))
	for _, set := range []denseSet{e.queued, e.signalled, e.retired} {
		for partition := range e.counts {
			if err = cmp.Or(err, packed.ReadShards(from)); packed.Count() > 0 {
				packed.Words(partition, set.within(e.graph.Layout.Range(partition)))
				packed.Drop(partition)
			}
		}
	}
	for _, started := range e.started {
		e.unstarted.Add(-int64(oneIf(started)))
	}
	e.recount()
	return err
}
