package ingest

import (
	"cmp"
	"slices"

	"github.com/ooc/ooc/internal/budget"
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
			s.Runs[segment.Runs[0]] = sortedRun{Spent: true}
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
		each(b, min(workers, count), groups, b.mergeGroup)
	}
}

func (b *builder) mergeGroup(scope *scratch.Scope, group []int) {
	merged := dictionary.Merge(scope, b.runsAt(group...), b.tick)
	b.update(func(s *state) {
		for _, child := range group {
			s.Runs[child].Spent = true
			s.Runs[child].Entries = 0
		}
		s.Runs = append(s.Runs, sortedRun{SortedRun: merged, Children: group})
	})
}

// passDownPositions passes positions from the root of the tree of merges to its leaves.
func (b *builder) passDownPositions() {
	for {
		ready := indexesOf(b.state.Runs, func(r sortedRun) bool { return r.Trail != 0 && r.Positions != 0 })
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
