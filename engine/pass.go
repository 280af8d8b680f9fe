package engine

import (
	"sync"

	"github.com/ooc/ooc/internal/fault"
)

// A stage is one pass over the shards.
type stage int32

// The stages, in order. From pushing on they make up a superstep, which skips those it does not need.
const (
	initialising stage = iota
	starting
	pushing
	exchanging
	sweeping
	activating
	joining
	gathering
	applying
	scatteringDown
	scatteringUp
	atBarrier
)

// A place is how far a run has come: every shard before Shard has finished its part in Stage.
type place struct {
	Stage stage
	Shard int32
}

// A shardRange is the shards from first up to end.
type shardRange struct{ first, end int }

func (s shardRange) count() int { return s.end - s.first }

// A pass says which shards take part in a stage.
type pass struct {
	// next returns the first of them from a shard on, or the number of shards.
	next func(shard int) int
	// work estimates the vertices or messages that it handles.
	work int64
	// group is how many shards a worker takes at a time, if more than one.
	group int
	// flush, if set, is called for a worker each time that it comes back.
	flush func(worker int)
}

// parallelWork is the least work that repays waking another core.
const parallelWork = 512

// forShards does a pass one shard at a time.
func (r *run[V, M, A]) forShards(p pass, do func(w *worker[V, M, A], shard int)) {
	r.forGroups(p, func(w *worker[V, M, A], group []int) {
		do(w, group[0])
		if r.Reduce != nil {
			r.partials[group[0]], w.tally = w.tally, *new(A)
		}
	})
}

// forGroups does what is left of a pass, and pauses for checkpoints on the way. Shards are handed
// out in order, and each that is handed out is finished, so the place is always a single number.
func (r *run[V, M, A]) forGroups(p pass, do func(w *worker[V, M, A], group []int)) {
	count, workers := r.own.end, int(min(int64(len(r.workers)), 1+p.work/parallelWork))
	r.place.Shard = max(r.place.Shard, int32(r.own.first))
	var mu sync.Mutex
	var taken []int
	take := func() []int {
		mu.Lock()
		defer mu.Unlock()
		from := len(taken)
		for len(taken) < from+max(p.group, 1) && int(r.place.Shard) < count {
			if r.place.Shard = int32(p.next(int(r.place.Shard))); int(r.place.Shard) < count {
				taken = append(taken, int(r.place.Shard))
				r.place.Shard++
			}
		}
		return taken[from:]
	}
	for p.next(int(r.place.Shard)) < count {
		taken = taken[:0]
		r.parallel(workers, func(w *worker[V, M, A]) {
			for group := take(); len(group) > 0; group = take() {
				if do(w, group); r.interrupt.Load() {
					break
				}
			}
			if p.flush != nil {
				p.flush(w.number)
			}
		})
		r.reduce(taken)
		if r.interrupt.Load() {
			r.pause()
		}
	}
	r.place.Shard = 0
}

// reduce adds shards' tallies to the run's, in order, so that the threads cannot change a bit.
func (r *run[V, M, A]) reduce(shards []int) {
	if r.Reduce == nil || !r.place.Stage.tallies() {
		return
	}
	for _, shard := range shards {
		r.Reduce(&r.tally, r.partials[shard])
		r.partials[shard] = *new(A)
	}
}

// tallies reports whether a stage calls functions that can reach Vertex.Tally.
func (s stage) tallies() bool { return s == initialising || s >= gathering }

// lend takes scratch memory from the pool, in place of any earlier loan.
func (r *run[V, M, A]) lend(size int) []byte {
	r.releaseCursors()
	space, err := r.pool.Lend(size)
	fault.Throw(err)
	return space
}
