// Package sweep folds a column of values along edges, by streaming the blocks of shards.
//
// A worker holds the accumulators of a group of shards, and slides a window over the values. If all
// the values fit, there is one window, which the workers share, and a group is one shard.
//
// It may import exec and what lies below it, and no engine.
package sweep

import (
	"sync/atomic"

	"github.com/ooc/ooc/bitmap"
	"github.com/ooc/ooc/internal/engine/exec"
	"github.com/ooc/ooc/internal/engine/kernel"
	"github.com/ooc/ooc/internal/fault"
	"github.com/ooc/ooc/internal/paged"
	"github.com/ooc/ooc/internal/raw"
	"github.com/ooc/ooc/shards"
)

// A Sweep is a gather, or the delivery of a scatter.
type Sweep struct {
	Run  *exec.Run
	Fold *kernel.Untyped
	// Sides are those on which the receivers see the edges.
	Sides    []shards.Side
	From, To *paged.Column
	// In a scatter only the values of Senders count. Whoever is reached joins Receivers, unless it
	// has Retired. In a gather all three are nil: every value counts, and every master gets one.
	Senders, Receivers *bitmap.Set
	Retired            bitmap.Dense
	// Use, if set, is given the accumulators of each shard, in place of To.
	Use func(w *exec.Worker, shard int, accumulators []byte)
	// Kept may be nil.
	Kept *Kept
	// Partials, if set, is what a gather starts from. It stands for the edges from the shards after Run.Own.
	Partials *paged.Column

	size   int
	shared *window
}

type window struct {
	kernel.UntypedWindow
	// ambiguous says that a sender's value is the fold's identity, so accumulators do not tell who was reached.
	ambiguous atomic.Bool
}

// A target is one shard of a group.
type target struct {
	shard        int
	accumulators kernel.Values
	reached      bitmap.Dense
	blocks       shards.Sweep
	// declared says that the fold's declared loop is used, and not a call for each edge.
	declared bool
}

// Do sweeps the shards of a pass, in space that has the Bytes of a Shape.
func (s *Sweep) Do(pass exec.Pass, shape Shape, space []byte) {
	run := s.Run
	s.size = shape.size
	if shape.Shared {
		s.shared = s.carveWindow(&space, int(run.Graph.Vertices))
		s.shared.Values.Count = int(run.Layout.Starts[s.sources()])
		run.Spread(exec.Range{End: s.sources()}, func(_ *exec.Worker, shard int) { s.load(s.shared, shard) })
	}
	if s.Kept != nil {
		s.Kept.reserve(run, s.Sides, s.Fold.Weighted)
	}
	pass.Work = int64(run.Graph.Vertices)
	pass.Group = shape.Group
	run.ForGroups(pass, func(w *exec.Worker, group []int) { s.sweepGroup(w, group, space[w.Number*shape.each:]) })
}

// sources returns how many shards the values come from.
func (s *Sweep) sources() int {
	if s.Partials != nil {
		return s.Run.Own.End
	}
	return s.Run.Layout.Count()
}

// SaveWindow copies the values, as they were when the sweep began, into a column. It is for a Shape that is Shared.
func (s *Sweep) SaveWindow(to *paged.Column) {
	_, err := to.WriteAt(s.shared.Values.Bytes[:s.shared.Values.Count*s.size], 0)
	fault.Throw(err)
}

// carveWindow leaves the values' bytes running on into what follows them: see overhang.
func (s *Sweep) carveWindow(space *[]byte, positions int) *window {
	w := new(window)
	w.Values = kernel.Values{Bytes: *space, Count: positions}
	raw.Carve[byte](space, positions*s.size)
	w.Senders = raw.Carve[uint64](space, bitmap.WordsFor(uint32(positions)))
	return w
}

// usesDeclared reports whether the fold's declared loop gives the right result.
func (s *Sweep) usesDeclared() bool {
	return s.Fold.Declared && (s.Senders == nil || s.Fold.IdentityIsSilent)
}

func (s *Sweep) read(from *paged.Column, shard int, into kernel.Values) {
	_, err := from.ReadAt(into.Bytes[:into.Count*s.size], int64(s.Run.Layout.Starts[shard])*int64(s.size))
	fault.Throw(err)
}

// load fills one shard's part of a window.
func (s *Sweep) load(into *window, shard int) {
	lo, hi := s.Run.Layout.Range(shard)
	values := kernel.Values{Bytes: into.Values.Bytes[int(lo-into.First)*s.size:], Count: int(hi - lo)}
	if s.Senders == nil || s.Senders.CountIn(shard) > 0 {
		s.read(s.From, shard, values)
	}
	if s.Senders == nil {
		return
	}
	senders := bitmap.Dense(into.Senders).Range(lo-into.First, hi-into.First)
	s.Senders.Words(shard, senders)
	if s.usesDeclared() && s.Fold.Mask(values, senders) {
		into.ambiguous.Store(true)
	}
}

func (s *Sweep) sweepGroup(w *exec.Worker, group []int, space []byte) {
	layout, targets := s.Run.Layout, make([]target, len(group))
	for i, shard := range group {
		room := s.carveWindow(&space, layout.Span())
		masters := s.Run.Masters(shard)
		targets[i] = target{
			shard: shard, accumulators: kernel.Values{Bytes: room.Values.Bytes, Count: masters},
			reached: bitmap.Dense(room.Senders).Range(0, uint32(masters)),
		}
		s.begin(&targets[i])
	}
	var sliding *window
	if s.shared == nil {
		sliding = s.carveWindow(&space, layout.Span())
	}
	var weights *shards.Rule
	if s.Fold.Weighted {
		weights = s.Run.Spec.Weights
	}
	for _, side := range s.Sides {
		buffers := space
		for i := range targets {
			targets[i].blocks = w.Reader.Sweep(side, targets[i].shard, weights, &buffers)
			if s.Kept != nil {
				targets[i].blocks.Keep(s.Kept.halves[half{side, targets[i].shard}])
			}
		}
		if sliding == nil {
			s.fold(w, s.shared, &targets[0])
		} else {
			s.slide(w, sliding, targets)
		}
	}
	for i := range targets {
		s.end(w, &targets[i])
	}
}

// slide moves a window over all the values, a shard at a time.
func (s *Sweep) slide(w *exec.Worker, sliding *window, targets []target) {
	for shard := range s.sources() {
		sliding.First = s.Run.Layout.Starts[shard]
		sliding.Values.Count = s.Run.Masters(shard)
		sliding.ambiguous.Store(false)
		s.load(sliding, shard)
		for i := range targets {
			s.fold(w, sliding, &targets[i])
		}
	}
}

// begin starts a shard's accumulators: empty in a gather, and else from the messages that it has already.
func (s *Sweep) begin(t *target) {
	t.declared = s.usesDeclared()
	if s.Receivers == nil {
		clear(t.reached)
		if s.Partials != nil {
			s.read(s.Partials, t.shard, t.accumulators)
		} else {
			s.Fold.Empty(t.accumulators)
		}
		return
	}
	s.Receivers.Words(t.shard, t.reached)
	if s.Receivers.CountIn(t.shard) > 0 {
		s.read(s.To, t.shard, t.accumulators)
	}
	// A message that is the identity may not survive the loop: a weighted sum would turn its -0 into 0.
	if t.declared && s.Fold.Mask(t.accumulators, t.reached) {
		t.declared = false
	}
}

// fold folds in those of a shard's edges that come from within the window.
func (s *Sweep) fold(w *exec.Worker, from *window, t *target) {
	values := from.UntypedWindow
	if s.Senders == nil {
		values.Senders = nil
	}
	needsMarks := s.Senders != nil && (!s.Fold.IdentityMeansUnreached || from.ambiguous.Load())
	for block := &t.blocks.Block; t.blocks.More(); {
		if !t.declared {
			s.Fold.Call(block, values, t.accumulators, t.reached, s.Run.Layout.Starts[t.shard], w.Runner.Current())
		} else {
			if needsMarks {
				kernel.MarkReached(block, values.WithoutValues(), t.reached)
			}
			s.Fold.Sweep(block, values, t.accumulators)
		}
		if len(block.Masters) > 0 { // the rest of the block is for a later window
			return
		}
	}
}

func (s *Sweep) end(w *exec.Worker, t *target) {
	bytes := t.accumulators.Bytes[:t.accumulators.Count*s.size]
	if s.Use != nil {
		s.Use(w, t.shard, bytes)
		return
	}
	if s.Receivers != nil {
		if t.declared && s.Fold.IdentityMeansUnreached {
			s.Fold.MarkFilled(t.accumulators, t.reached)
		}
		t.reached.Subtract(s.Retired.Range(s.Run.Layout.Range(t.shard)))
		s.Receivers.AddWords(t.shard, t.reached)
		if s.Receivers.CountIn(t.shard) == 0 {
			return
		}
	}
	_, err := s.To.WriteAt(bytes, int64(s.Run.Layout.Starts[t.shard])*int64(s.size))
	fault.Throw(err)
}
