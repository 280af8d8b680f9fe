package exec

import (
	"sync"
	"sync/atomic"

	"github.com/ooc/ooc/bitmap"
	"github.com/ooc/ooc/internal/fault"
)

// A Stage is one pass over the shards. Checkpoints hold its number, so a number is never reused.
type Stage int32

// The stages of every engine. The sync engine has more.
const (
	Initialising Stage = 0
	Starting     Stage = 1
)

// A Place is how far a run has come: every shard before Shard has finished its part in Stage.
type Place struct {
	Stage Stage
	Shard int32
}

// A Range is the shards from First up to End.
type Range struct{ First, End int }

// Count returns the number of shards.
func (r Range) Count() int { return r.End - r.First }

// Has reports whether a shard is one of them.
func (r Range) Has(shard int) bool { return r.First <= shard && shard < r.End }

// A Pass says which shards take part in a stage, and how.
type Pass struct {
	// Next returns the first of them from a shard on, or the number of shards.
	Next func(shard int) int
	// Work estimates the vertices or messages that it handles.
	Work int64
	// Group is how many shards a worker takes at a time, if more than one.
	Group int
	// Tallies says that the pass calls functions that can reach Vertex.Tally. It needs a Group of one.
	Tallies bool
	// Progress, if set, turns the fraction of the shards that is done into the fraction to show.
	Progress func(done float64) float64

	// These may be nil. Flush is called for each worker as it comes back, and Join once all are
	// back. BeforePause is then called if a checkpoint is to be taken.
	Flush             func(w *Worker)
	Join, BeforePause func()
}

// Over returns the pass over the shards that have a member in a set.
func Over(set *bitmap.Set) Pass { return Pass{Next: set.Next, Work: set.Count()} }

// EveryShard returns the pass over all shards.
func (r *Run) EveryShard() Pass {
	return Pass{Next: func(shard int) int { return shard }, Work: int64(r.Graph.Vertices)}
}

// parallelWork is the least work that repays waking another core.
const parallelWork = 512

// WorkersFor returns how many workers to use for so many vertices or messages.
func (r *Run) WorkersFor(work int64) int { return int(min(int64(len(r.Workers)), 1+work/parallelWork)) }

// ForShards is ForGroups for a Group of one.
func (r *Run) ForShards(p Pass, do func(w *Worker, shard int)) {
	r.ForGroups(p, func(w *Worker, group []int) { do(w, group[0]) })
}

// ForGroups does what is left of a pass, and pauses for checkpoints on the way. Shards are handed
// out in order, and each that is handed out is finished, so the Place is always a single number.
func (r *Run) ForGroups(p Pass, do func(w *Worker, group []int)) {
	r.Place.Shard = max(r.Place.Shard, int32(r.Own.First))
	cursor := passCursor{run: r, pass: &p}
	for p.Next(int(r.Place.Shard)) < r.Own.End {
		cursor.taken = cursor.taken[:0]
		r.Parallel(r.WorkersFor(p.Work), func(w *Worker) { cursor.work(w, do) })
		if p.Join != nil {
			p.Join()
		}
		if p.Tallies && r.Spec.AggregateSize() > 0 {
			// In order of shard, so that the threads cannot change a bit.
			for _, shard := range cursor.taken {
				r.Reduce(r.tallyOf(shard))
			}
		}
		if r.Interrupted() {
			if p.BeforePause != nil {
				p.BeforePause()
			}
			r.Pause()
		}
	}
	r.Place.Shard = 0
}

func (r *Run) tallyOf(shard int) []byte {
	size := r.Spec.AggregateSize()
	return r.tallies[shard*size:][:size]
}

// A passCursor gives out the shards of a pass.
type passCursor struct {
	run  *Run
	pass *Pass

	mu    sync.Mutex
	taken []int
}

func (c *passCursor) work(w *Worker, do func(w *Worker, group []int)) {
	for group := c.take(); len(group) > 0; group = c.take() {
		do(w, group)
		if c.pass.Tallies {
			w.Runner.TakeTally(c.run.tallyOf(group[0]))
		}
		if c.run.Interrupted() {
			break
		}
	}
	if c.pass.Flush != nil {
		c.pass.Flush(w)
	}
}

func (c *passCursor) take() []int {
	c.mu.Lock()
	defer c.mu.Unlock()
	place, own, from := &c.run.Place, c.run.Own, len(c.taken)
	done := float64(int(place.Shard)-own.First) / float64(own.Count())
	if c.pass.Progress != nil {
		done = c.pass.Progress(done)
	}
	c.run.Progress.SetPass(done)
	for len(c.taken) < from+max(c.pass.Group, 1) && int(place.Shard) < own.End {
		shard := min(c.pass.Next(int(place.Shard)), own.End)
		place.Shard = int32(min(shard+1, own.End))
		if shard < own.End {
			c.taken = append(c.taken, shard)
		}
	}
	return c.taken[from:]
}

// Spread shares out a range of shards among all workers. It takes no checkpoint, so it is for short work.
func (r *Run) Spread(shards Range, do func(w *Worker, shard int)) {
	var taken atomic.Int64
	r.Parallel(max(1, min(len(r.Workers), shards.Count())), func(w *Worker) {
		for {
			shard := shards.First + int(taken.Add(1)) - 1
			if shard >= shards.End {
				return
			}
			do(w, shard)
		}
	})
}

// Lend takes scratch memory from the pool, in place of any earlier loan. The memory is not cleared.
func (r *Run) Lend(size int) []byte {
	r.releaseCursors()
	r.loans++
	space, err := r.Pool.Lend(size)
	fault.Throw(err)
	return space
}

// Loan numbers the current loan, so that its borrower can tell whether it still has it.
func (r *Run) Loan() int { return r.loans }

// SpareRoom returns the part of the pool that no worker's cursor can pin.
func (r *Run) SpareRoom() int { return r.Pool.Size() - int(r.Shares.Pinned) }
