package ingest

import (
	"cmp"
	"slices"

	"github.com/ooc/ooc/internal/budget"
	"github.com/ooc/ooc/internal/edgeio"
	"github.com/ooc/ooc/internal/ingest/dictionary"
	"github.com/ooc/ooc/internal/ingest/scratch"
)

const (
	// mergeBytes is what a merge holds, and mostMerges keeps the files of all under 256.
	mergeBytes = (dictionary.MaxFanIn+2)*scratch.BufferBytes + budget.MiB
	mostMerges = 5
)

// tick counts a batch of ids as done, and lets a long task be cancelled.
func (b *builder) tick() {
	b.checkCancelled()
	b.advance(dictionary.TickEntries)
}

// runsAt copies runs out of the state, beside workers that add to it.
func (b *builder) runsAt(indexes ...int) (runs []dictionary.SortedRun) {
	b.update(func(s *state) {
		for _, index := range indexes {
			runs = append(runs, s.Runs[index].SortedRun)
		}
	})
	return runs
}

// beginIDPhase begins a phase that passes over some runs.
func (b *builder) beginIDPhase(name string, runs []int) {
	progress := Progress{Phase: name, Unit: "ids"}
	for _, index := range runs {
		progress.Total += b.state.Runs[index].Count
	}
	b.beginPhase(progress)
}

// eachDenseItem yields the edges of a dense segment, a few at a time.
func (b *builder) eachDenseItem(file edgeFile, yield func(ends []uint32, weights []float64)) {
	scope := scratch.Scope{Dir: b.scratch}
	defer scope.Clear()
	var buffer [2 * sliceRows]uint32
	for from := scope.Open(file.Name); from.More(); {
		if b.shape.Weighted {
			yield(dictionary.ReadEdges[float64](from, &buffer))
		} else {
			ends, _ := dictionary.ReadEdges[struct{}](from, &buffer)
			yield(ends, nil)
		}
	}
	b.advance(file.Edges)
}

// countDenseIDs makes a run of the ids of the dense segments.
func (b *builder) countDenseIDs() {
	s := b.state
	if s.Dense.Bound == 0 || s.Dense.Runs != nil {
		return
	}
	waiting := queue[int]{tasks: s.segmentsLeft(true)}
	b.beginPhase(Progress{Phase: "counting degrees", Total: s.edgesLeft(waiting.tasks), Unit: "edges"})
	workers := b.workers(b.usable()-dictionary.CensusBytes, int64(s.Dense.Bound)+2*scratch.BufferBytes, len(waiting.tasks))
	b.alone(func(scope *scratch.Scope) {
		census := dictionary.NewCensus(scope, s.Dense.Bound, workers)
		defer census.Close()
		b.together(workers, func(_ *scratch.Scope, worker int) {
			for index := range waiting.all() {
				b.checkCancelled()
				b.eachDenseItem(s.Segments[index].Files[0], func(ends []uint32, _ []float64) { census.Add(worker, ends) })
			}
		})
		s.Dense.Runs = s.addRuns(census.Write(scope, b.checkCancelled))
	})
}

// spellDenseIDs reads the dense segments again, into tables of text, if a later id was no integer.
func (b *builder) spellDenseIDs() {
	s := b.state
	if !s.Info.TextIDs {
		return
	}
	if waiting := (&queue[int]{tasks: s.segmentsLeft(true)}); len(waiting.tasks) > 0 {
		b.beginPhase(Progress{Phase: "sorting ids as text", Total: s.edgesLeft(waiting.tasks), Unit: "edges"})
		workers := b.workers(b.usable(), 2*leastTableBytes, len(waiting.tasks))
		b.work(workers, func() worker {
			return &speller{segmentWriter: newSegmentWriter(b, int(b.usable())/workers-budget.MiB, 1), waiting: waiting}
		})
	}
	s.Dense = denseIDs{}
}

// A speller is a worker that turns dense segments into segments of text.
type speller struct {
	*segmentWriter
	waiting *queue[int]
	batch   edgeio.Batch
}

func (w *speller) step() bool {
	index, ok := w.waiting.take()
	if !ok {
		return false
	}
	var file edgeFile
	w.builder.update(func(s *state) {
		file = s.Segments[index].Files[0]
		s.Segments[index] = segment{}
	})
	w.builder.eachDenseItem(file, func(ends []uint32, weights []float64) {
		w.batch = edgeio.Batch{Edges: len(ends) / 2, Numbers: w.batch.Numbers[:0], Weights: weights}
		for _, id := range ends {
			w.batch.Numbers = append(w.batch.Numbers, uint64(id))
		}
		w.add(&w.batch, true, 0)
	})
	return true
}

// spellNumbers sorts as text the ids that were read before the first that is no integer.
func (b *builder) spellNumbers() {
	segments := indexesOf(b.state.Segments, func(s segment) bool { return len(s.Runs) > 0 && !b.state.Runs[s.Runs[0]].Text })
	if !b.state.Info.TextIDs || len(segments) == 0 {
		return
	}
	b.beginIDPhase("sorting ids as text", indexesOf(b.state.Runs, func(r sortedRun) bool { return !r.Spent && !r.Text }))
	workers := b.workers(b.usable(), 2*leastTableBytes, len(segments))
	memory := min(b.usable()/int64(workers)-budget.MiB, b.mostSortBytes)
	each(b, workers, segments, func(scope *scratch.Scope, index int) {
		segment := &b.state.Segments[index]
		numbers := b.runsAt(segment.Runs...)[0]
		texts := numbers.AsText(scope, b.shape.Labelled, int(memory))
		b.update(func(s *state) {
			s.dropRuns(segment.Runs)
			segment.Runs = s.addRuns(texts...)
		})
		b.advance(numbers.Count)
	})
}

// mergeIDs merges runs, level by level, until one is left.
func (b *builder) mergeIDs() {
	for roots := b.state.roots(); len(roots) > 1; roots = b.state.roots() {
		b.beginIDPhase("merging ids", roots)
		workers := b.workers(b.usable(), mergeBytes, mostMerges)
		count := (len(roots) + b.fanIn - 1) / b.fanIn
		if count > 1 { // a level follows anyway, so keep every worker busy
			count = min((count+workers-1)/workers*workers, len(roots)/2+len(roots)%2)
		}
		// Runs of all sizes are dealt round, so that the groups come out even.
		slices.SortStableFunc(roots, func(x, y int) int { return cmp.Compare(b.state.Runs[y].Count, b.state.Runs[x].Count) })
		groups := make([][]int, count)
		for i, root := range roots {
			groups[i%count] = append(groups[i%count], root)
		}
		ranges := 1
		if count == 1 { // the workers share the last merge
			ranges = workers
		}
		each(b, min(workers, count), groups, func(scope *scratch.Scope, group []int) { b.mergeGroup(scope, group, ranges) })
	}
}

// mergeGroup merges up to so many ranges of ids side by side.
func (b *builder) mergeGroup(scope *scratch.Scope, group []int, most int) {
	runs := b.runsAt(group...)
	ranges := dictionary.Divide(scope, runs, most)
	scope.Clear()
	pieces := make([]dictionary.SortedRun, len(ranges))
	b.together(len(ranges), func(scope *scratch.Scope, i int) { pieces[i] = dictionary.Merge(scope, runs, ranges[i], b.tick) })
	b.update(func(s *state) {
		for _, child := range group {
			s.Runs[child].Spent = true
			s.Runs[child].Entries = nil
		}
		s.Runs = append(s.Runs, sortedRun{SortedRun: dictionary.Join(pieces), Children: group})
	})
}

// passDownPositions passes positions from the root of the tree of merges to its leaves.
func (b *builder) passDownPositions() {
	for {
		ready := indexesOf(b.state.Runs, func(r sortedRun) bool { return r.Trail != nil && r.Positions != 0 })
		if len(ready) == 0 {
			return
		}
		b.beginIDPhase("mapping ids", ready)
		each(b, b.workers(b.usable(), mergeBytes, min(mostMerges, len(ready))), ready, func(scope *scratch.Scope, index int) {
			parent := &b.state.Runs[index]
			files := parent.PassDown(scope, len(parent.Children), b.tick)
			for i, child := range parent.Children {
				b.state.Runs[child].Positions = files[i]
			}
			*parent = sortedRun{Spent: true}
		})
	}
}
