package partition

import (
	"io"

	"github.com/ooc/ooc/bitmap"
	"github.com/ooc/ooc/internal/engine/exec"
	"github.com/ooc/ooc/internal/engine/msglog"
	"github.com/ooc/ooc/internal/engine/program"
	"github.com/ooc/ooc/internal/engine/superstep"
	"github.com/ooc/ooc/internal/engine/walk"
)

// supersteps is the exchange of the sync engine, in which a round is a superstep. At the end of one,
// a thin scatter is pushed to the log, and leaves as messages. A wide one leaves as its senders'
// values, for the receivers to pull. It implements superstep.Exchange.
type supersteps struct {
	*mirrors
	engine *superstep.Engine
	split  *splitGather

	// tallies holds each shard's part of the aggregate until all partitions' can be reduced in order.
	tallies []tally
	// quiet is said of this partition at the end of a round, and of all at the start of the next.
	quiet bool
	// ran holds the vertices that ran in this round.
	ran *bitmap.Set
}

func newSupersteps(m *mirrors) *supersteps {
	s := &supersteps{mirrors: m, engine: superstep.New(m.run), split: newSplitGather(m), ran: newSet(m.run)}
	s.engine.Exchange = s
	m.run.Driver = s.engine
	m.run.Reduce = s.keepTally
	return s
}

// Pulls is true wherever messages merge, since a scatter that is still pending has gone to the mirrors.
func (s *supersteps) Pulls() bool { return s.engine.Sender().Merge != nil }

// Push logs the very messages that the senders would have pushed, from the receivers' own blocks.
func (s *supersteps) Push() {
	e, layout := s.engine, s.run.Layout
	senders := bitmap.NewDense(s.run.Graph.Vertices)
	for shard := range e.Scattering.Occupied() {
		e.Scattering.Words(shard, senders.Range(layout.Range(shard)))
	}
	pass := e.WritingTo(e.Arrived, e.SendingPhase(), msglog.ScatterLane, exec.Pass{Next: e.NextUnretired, Work: s.run.Graph.Ends()})
	s.run.ForShards(pass, func(w *exec.Worker, shard int) {
		messages := w.Runner.Messages()
		for _, side := range e.Sender().ScatterEdges.Sides(s.run.Graph.Directed) {
			eachEdge(w.Reader, side.Opposite(), shard, func(master uint16, sender uint32) {
				if senders.Has(sender) {
					messages.Add(shard, uint32(master), side, sender, w.Outbox.Read(int(sender)))
				}
			})
		}
	})
}

func (s *supersteps) Activated(frontier *bitmap.Set) {
	s.ran.Clear()
	for shard := range frontier.Occupied() {
		s.ran.Union(shard, frontier)
	}
}

func (s *supersteps) IsQuiet() bool { return s.quiet }

func (s *supersteps) advance(status *Status) {
	s.engine.Advance()
	status.Superstep = s.run.Shared.Superstep
	status.Active = s.ran.Count()
}

func (s *supersteps) endRound() {
	s.quiet = s.engine.IsIdle()
	if s.isFirstRound() {
		s.fillOwn(s.ran)
	}
	s.findChanges(s.ran)
	s.split.endRound()
	s.pushIfThin()
}

// pushIfThin turns the pending scatter into messages, unless it is to go to the mirrors. Messages are
// folded before mirrored values are, so where the order matters every partition must do the same.
func (s *supersteps) pushIfThin() {
	e, phase := s.engine, s.engine.Sender()
	if e.Scattering.Count() == 0 {
		return
	}
	ordered := phase.Merge != nil && !phase.Merge.AnyOrder
	wide := superstep.ListEdgeCost*e.EdgesOf(e.Scattering, phase.ScatterEdges)*int64(len(s.ranges)) > s.run.Graph.Ends()
	if !canMirror(phase) || !ordered && !wide {
		e.PushToLog(nil) // Between has yet to run, and may revive the retired
		e.Scattering.Clear()
	}
}

// canMirror reports whether a receiver can deliver a phase's scatter from its own blocks.
func canMirror(phase *program.Phase) bool {
	return phase.ScattersValue() && phase.ScatterEdges != walk.Neighbors
}

func (s *supersteps) writeState(to io.Writer) error {
	s.forgetSent()
	return s.split.stale.WriteShards(to, s.run.Own.First, s.run.Own.End)
}

func (s *supersteps) readState(from io.Reader) error { return s.split.stale.ReadShards(from) }
