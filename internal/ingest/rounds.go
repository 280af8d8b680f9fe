package ingest

import (
	"cmp"
	"errors"
	"iter"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/ooc/ooc/internal/budget"
	"github.com/ooc/ooc/internal/fault"
	"github.com/ooc/ooc/internal/ingest/scratch"
)

const (
	// mostWorkers keeps the files that workers hold open under 256, a common limit.
	mostWorkers = 32
	// usualEdgeBytes is about what an edge takes in a scratch file.
	usualEdgeBytes = 6
)

// A worker does a share of a phase. Its methods throw.
type worker interface {
	// step does a little work, and reports whether there may be more.
	step() bool
	// settle puts all that the worker has done into the state, and leaves no other scratch file in use.
	settle()
	// release frees what the worker holds.
	release()
}

// errCancelled ends a step early. The worker must still be able to settle.
var errCancelled = errors.New("cancelled")

func (b *builder) checkCancelled() {
	if b.ctx.Err() != nil {
		fault.Throw(errCancelled)
	}
}

// workers returns how many workers of a given size fit in memory, for so many tasks.
func (b *builder) workers(memory, each int64, tasks int) int {
	return min(budget.Workers(b.Threads, memory, each), mostWorkers, tasks)
}

// freeDiskEvery ends the rounds of this phase after about so many edges. Scratch files
// go only between rounds, so that bounds the disk that holds an edge twice.
func (b *builder) freeDiskEvery(edges int64) {
	b.roundLimit = max(edges, b.leastFreed/usualEdgeBytes)
}

// work runs workers in rounds until all are done. The state is saved between rounds, at rest.
func (b *builder) work(count int, newWorker func() worker) {
	workers := make([]worker, count)
	for i := range workers {
		workers[i] = newWorker()
		defer workers[i].release()
	}
	for more := count > 0; more; {
		length := min(max(b.state.Worked/10, b.shortestRound), b.longestRound)
		more = b.round(workers, time.Now().Add(length))
		b.journal.count(b.state)
		stopped := b.ctx.Err()
		switch j, s := b.journal, b.state; {
		case stopped != nil:
			j.save(s)
		case s.Worked-j.syncedAt >= b.syncEvery || j.wastes(j.synced, s, b.leastFreed):
			j.sync(s)
		case s.Worked-j.savedAt >= length/4 || j.wastes(j.recent, s, b.leastFreed):
			j.save(s)
		}
		b.journal.tidy(b.state)
		fault.Throw(stopped)
	}
}

// round lets each worker take steps until the deadline, and reports whether work may be left.
func (b *builder) round(workers []worker, deadline time.Time) bool {
	var group sync.WaitGroup
	var failed, unfinished atomic.Bool
	errs := make([]error, len(workers))
	b.roundWork.Store(0)
	for i, w := range workers {
		group.Go(func() {
			err := catch(func() {
				for w.step() {
					if failed.Load() || b.ctx.Err() != nil || !time.Now().Before(deadline) || b.roundWork.Load() >= b.roundLimit {
						unfinished.Store(true)
						return
					}
				}
			})
			if err == nil || errors.Is(err, errCancelled) {
				err = catch(w.settle)
			}
			errs[i] = err
			if err != nil {
				failed.Store(true)
			}
		})
	}
	group.Wait()
	fault.Throw(cmp.Or(errs...))
	return unfinished.Load()
}

func catch(work func()) (err error) {
	defer fault.Catch(&err)
	work()
	return nil
}

// together does the parts of one task side by side, and throws the first failure.
func (b *builder) together(parts int, do func(scope *scratch.Scope, part int)) {
	var group errgroup.Group
	for part := range parts {
		group.Go(func() error {
			scope := scratch.Scope{Dir: b.scratch}
			defer scope.Clear()
			return catch(func() { do(&scope, part) })
		})
	}
	fault.Throw(group.Wait())
}

// A queue gives out tasks in order, each once.
type queue[T any] struct {
	tasks []T
	taken atomic.Int64
}

func (q *queue[T]) take() (task T, ok bool) {
	if i := q.taken.Add(1) - 1; i < int64(len(q.tasks)) {
		return q.tasks[i], true
	}
	return task, false
}

// all yields the tasks that nobody else takes.
func (q *queue[T]) all() iter.Seq[T] {
	return func(yield func(T) bool) {
		for {
			if task, ok := q.take(); !ok || !yield(task) {
				return
			}
		}
	}
}

// alone runs one task that updates the state as its last act.
func (b *builder) alone(do func(*scratch.Scope)) {
	each(b, 1, []struct{}{{}}, func(scope *scratch.Scope, _ struct{}) { do(scope) })
}

// each runs tasks that update the state as their last act, on so many workers.
func each[T any](b *builder, workers int, tasks []T, do func(*scratch.Scope, T)) {
	waiting := &queue[T]{tasks: tasks}
	b.work(workers, func() worker { return &taskWorker[T]{waiting, b.scratch, do} })
}

type taskWorker[T any] struct {
	waiting *queue[T]
	dir     scratch.Dir
	do      func(*scratch.Scope, T)
}

func (w *taskWorker[T]) step() bool {
	task, ok := w.waiting.take()
	if ok {
		scope := scratch.Scope{Dir: w.dir}
		defer scope.Clear()
		w.do(&scope, task)
	}
	return ok
}

func (*taskWorker[T]) settle()  {}
func (*taskWorker[T]) release() {}
