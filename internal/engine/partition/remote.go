package partition

import (
	"bytes"
	"context"
	"slices"

	"github.com/ooc/ooc/bitmap"
	"github.com/ooc/ooc/internal/engine/exec"
	"github.com/ooc/ooc/internal/engine/kernel"
	"github.com/ooc/ooc/internal/engine/msglog"
	"github.com/ooc/ooc/internal/engine/program"
	"github.com/ooc/ooc/internal/engine/superstep"
	"github.com/ooc/ooc/internal/engine/walk"
	"github.com/ooc/ooc/internal/paged"
	"github.com/ooc/ooc/shards"
)

// remote is the superstep.Exchange of a partition. At the end of a round, a thin scatter is pushed
// to the log, and leaves as messages. A wide one leaves as its senders' values, for the receivers to pull.
type remote struct {
	run    *exec.Run
	engine *superstep.Engine
	ranges []exec.Range

	// tallies holds each shard's part of the aggregate until all partitions' can be reduced in order.
	tallies []tally
	// quiet is said of this partition at the end of a round, and of all at the start of the next.
	quiet bool
	// ran holds the vertices that ran in this round.
	ran      *bitmap.Set
	mirrored []*mirroredColumn
	// unmirrored holds the own vertices that each partition has no edge from, once it has said so.
	unmirrored []*bitmap.Set
	// unneeded holds the vertices that this partition has no edge from, during the first round.
	unneeded *bitmap.Set

	members []uint32
	marks   *bitmap.Marks
}

// A mirroredColumn is one that vertices read their neighbours' entries of.
type mirroredColumn struct {
	// published is a copy of the own entries as other partitions know them.
	live, published *paged.Column
	size            int
	// changed holds the vertices whose entries this round publishes.
	changed *bitmap.Set
}

func newRemote(run *exec.Run, engine *superstep.Engine, ranges []exec.Range) *remote {
	span := run.Layout.Span()
	r := &remote{run: run, engine: engine, ranges: ranges, ran: newSet(run), members: make([]uint32, span), marks: bitmap.NewMarks(span)}
	mirror := func(live *paged.Column, name string, size int) {
		r.mirrored = append(r.mirrored, &mirroredColumn{live, run.Pool.Column(name, size), size, newSet(run)})
	}
	if run.Spec.Emits() {
		mirror(run.Mirrors, "published mirrors", run.Spec.MessageSize())
	}
	if run.Spec.Gathers(program.FuncGather) {
		mirror(run.Values, "published values", run.Spec.ValueSize())
	}
	for range ranges {
		r.unmirrored = append(r.unmirrored, newSet(run))
	}
	return r
}

// Pulls is true wherever messages merge, since a scatter that is still pending has gone to the mirrors.
func (r *remote) Pulls() bool { return r.engine.Sender().Merge != nil }

// Push logs the very messages that the senders would have pushed, from the receivers' own blocks.
func (r *remote) Push() {
	e, layout := r.engine, r.run.Layout
	senders := bitmap.NewDense(r.run.Graph.Vertices)
	for shard := range e.Scattering.Occupied() {
		e.Scattering.Words(shard, senders.Range(layout.Range(shard)))
	}
	pass := e.WritingTo(e.Arrived, e.SendingPhase(), msglog.ScatterLane, exec.Pass{Next: e.NextUnretired, Work: r.run.Graph.Ends()})
	r.run.ForShards(pass, func(w *exec.Worker, shard int) {
		messages := w.Runner.Messages()
		for _, side := range e.Sender().ScatterEdges.Sides(r.run.Graph.Directed) {
			eachEdge(w.Reader, side.Opposite(), shard, func(master uint16, sender uint32) {
				if senders.Has(sender) {
					messages.Add(shard, uint32(master), side, sender, w.Outbox.Read(int(sender)))
				}
			})
		}
	})
}

func (r *remote) Activated(frontier *bitmap.Set) {
	r.ran.Clear()
	for shard := range frontier.Occupied() {
		r.ran.Union(shard, frontier)
	}
}

func (r *remote) IsQuiet() bool { return r.quiet }

// endRound makes ready what the parcels will hold.
func (r *remote) endRound() {
	r.quiet = r.engine.IsIdle()
	if r.run.Shared.Superstep == 0 {
		for shard := r.run.Own.First; shard < r.run.Own.End; shard++ {
			r.ran.Fill(shard, r.run.Masters(shard))
		}
	}
	for _, column := range r.mirrored {
		r.findChanges(column)
	}
	r.pushIfThin()
}

// findChanges settles what to publish: everything after Init, and then what differs from before.
func (r *remote) findChanges(column *mirroredColumn) {
	live, published := column.live.Cursor(1), column.published.Cursor(1)
	defer live.Release()
	defer published.Release()
	column.changed.Clear()
	for shard := range r.ran.Occupied() {
		for _, member := range r.ran.Members(shard, r.members) {
			position := int(r.run.Layout.Starts[shard] + member)
			now, before := live.Read(position)[:column.size], published.Write(position)[:column.size]
			if r.run.Shared.Superstep == 0 || !bytes.Equal(now, before) {
				copy(before, now)
				r.marks.Mark(member)
			}
		}
		r.marks.MoveTo(column.changed, shard)
	}
}

// pushIfThin turns the pending scatter into messages, unless it is to go to the mirrors. Messages are
// folded before mirrored values are, so where the order matters every partition must do the same.
func (r *remote) pushIfThin() {
	e, phase := r.engine, r.engine.Sender()
	if e.Scattering.Count() == 0 {
		return
	}
	ordered := phase.Merge != nil && !phase.Merge.AnyOrder
	wide := superstep.ListEdgeCost*e.EdgesOf(e.Scattering, phase.ScatterEdges)*int64(len(r.ranges)) > r.run.Graph.Ends()
	if !canMirror(phase) || !ordered && !wide {
		e.PushToLog(nil) // Between has yet to run, and may revive the retired
		e.Scattering.Clear()
	}
}

// canMirror reports whether a receiver can deliver a phase's scatter from its own blocks.
func canMirror(phase *program.Phase) bool {
	return phase.ScattersValue() && phase.ScatterEdges != walk.Neighbors
}

// mirroredSides returns the sides on which some phase takes values from neighbours.
func (r *remote) mirroredSides() (sides []shards.Side) {
	add := func(direction walk.Direction) { sides = append(sides, direction.Sides(r.run.Graph.Directed)...) }
	for _, phase := range r.run.Spec.Phases {
		if phase.Gather.Kind == program.FuncGather {
			add(walk.All)
		}
		if phase.Gather.Edges != 0 {
			add(phase.Gather.Edges)
		}
		if canMirror(&phase) {
			add(phase.ScatterEdges.Reversed())
		}
	}
	slices.Sort(sides)
	return slices.Compact(sides)
}

// findUnneeded reads the own shards' blocks, to learn which vertices need no mirror here.
func (r *remote) findUnneeded(ctx context.Context) {
	run, neighbors := r.run, bitmap.NewDense(r.run.Graph.Vertices)
	for _, side := range r.mirroredSides() {
		for shard := run.Own.First; shard < run.Own.End && ctx.Err() == nil; shard++ {
			eachEdge(run.Workers[0].Reader, side, shard, func(_ uint16, neighbor uint32) { neighbors.Add(neighbor) })
		}
	}
	neighbors.Complement(neighbors, run.Graph.Vertices)
	r.unneeded = newSet(run)
	for shard := range run.Layout.Count() {
		r.unneeded.AddWords(shard, neighbors.Range(run.Layout.Range(shard)))
	}
}

func eachEdge(reader *shards.Reader, side shards.Side, shard int, visit func(master uint16, neighbor uint32)) {
	space := make([]byte, shards.SweepBytes(false))
	for blocks := reader.Sweep(side, shard, nil, &space); blocks.More(); {
		kernel.EachEdge(&blocks.Block, visit)
	}
}
