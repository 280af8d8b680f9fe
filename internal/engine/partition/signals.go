package partition

import (
	"bytes"
	"cmp"
	"io"
	"iter"
	"math"
	"slices"
	"time"

	"github.com/ooc/ooc/bitmap"
	"github.com/ooc/ooc/engine"
	"github.com/ooc/ooc/internal/budget"
	"github.com/ooc/ooc/internal/engine/async"
	"github.com/ooc/ooc/internal/engine/exec"
	"github.com/ooc/ooc/internal/engine/msglog"
	"github.com/ooc/ooc/internal/raw"
	"github.com/ooc/ooc/shards"
)

const (
	// defaultRoundTime bounds how long a partition runs vertices before it exchanges signals. It is
	// several times what a round costs by itself.
	defaultRoundTime = time.Second
	// signalBatch is how many signals are delivered at a time.
	signalBatch = 1024
	// The least buffers for the log: each worker's for writing, and one for merging.
	logWriteBytes, logReadBytes = 256 * budget.KiB, budget.MiB
)

// signals is the exchange of the async engines. In a round a partition runs its own engine until that
// is quiet or its time is up. Signals for other partitions are logged, and leave merged.
//
// No signal is on its way between two rounds but in a parcel. So the run is quiet exactly when no
// header names a busy partition, and only then is Between called.
type signals struct {
	*mirrors
	// Engine is the run's Driver, but for IsQuiet.
	*async.Engine
	outgoing *msglog.Log

	// headers has every partition's from the round before, and own is this round's.
	headers []signalHeader
	own     signalHeader
	// busy has a bit for each partition that may have vertices to run in this round.
	busy uint64
	// ran says that some vertex has run in this round.
	ran bool
	// withheld is nil unless the engine is serializable.
	withheld bitmap.Dense
}

// A parcel of signals is its header, and what the sender's vertices have tallied since Between. Unless
// it is the sender's own, these follow:
//
//   - after Init, the receiver's vertices that the sender has no need to mirror;
//   - the entries that changed in each mirrored column;
//   - the signals for the receiver's vertices, as entries.
type signalHeader struct {
	// Round counts from 0. LastTurn is the latest in which the sender held every turn: see leaders.
	Round, LastTurn int64
	// Busy has the sender's bit if it has queued vertices, and that of each partition that it signals.
	// Adjacent has the bit of each partition that it has mirrors of.
	Busy, Adjacent uint64
}

func logBuffers(job *exec.Job) (writing, reading int) {
	format := job.Spec.Log
	return max(format.LeastWriteBytes(job.Graph.Layout.Count()), logWriteBytes), max(format.LeastReadBytes, logReadBytes)
}

func addSignalDemand(d *exec.Demand, job *exec.Job) {
	writing, reading := logBuffers(job)
	d.Heap += int64(writing)
	d.Fixed += int64(reading)
	if job.Kind == engine.Serializable {
		d.Fixed += int64(job.Graph.Vertices) / 8 * 2 // the withheld, and those of them that have come up
	}
}

func newSignals(m *mirrors) *signals {
	run := m.run
	s := &signals{mirrors: m, Engine: async.New(run), outgoing: run.Spec.Log.New(run.Pool, "outgoing", run.Layout.Count())}
	s.Remote = s.log
	run.Driver = s
	if run.Job.Kind == engine.Serializable {
		s.withheld = bitmap.NewDense(run.Graph.Vertices)
	}
	writing, reading := logBuffers(run.Job)
	merging, scratch := make([]byte, reading), run.Pool.Column("scratch", 1) // only the first worker uses these
	for _, w := range run.Workers {
		w.Runner.Messages().SetBuffers(make([]byte, writing), merging, scratch)
	}
	return s
}

// IsQuiet implements exec.Driver, for all partitions together.
func (s *signals) IsQuiet() bool { return s.busy == 0 }

// messageOffset returns where a scheduler.Signal has its message.
func (s *signals) messageOffset() int { return max(raw.Size[uint32](), s.run.Spec.Message.Align()) }

func (s *signals) log(w *exec.Worker, batch []byte) {
	layout, messages, offset := s.run.Layout, w.Runner.Messages(), s.messageOffset()
	for signal := range slices.Chunk(batch, s.run.Spec.SignalBytes) {
		to := *raw.First[uint32](signal)
		shard := layout.Of(to)
		messages.Add(shard, to-layout.Starts[shard], shards.In, 0, signal[offset:])
	}
}

func (s *signals) receive(parcels iter.Seq2[int, io.Reader]) (atBarrier bool) {
	s.outgoing.Reset()
	s.headers = nil
	s.busy = 0
	var tallies [][]byte
	for partition, from := range parcels {
		s.headers = append(s.headers, readValue[signalHeader](from))
		s.busy |= s.headers[partition].Busy
		tallies = append(tallies, make([]byte, s.run.Spec.AggregateSize()))
		readBytes(from, tallies[partition])
		if partition != s.number {
			s.readUnneeded(from, partition)
			s.readMirrors(from)
			s.readSignals(from)
		}
	}
	s.own = s.headers[s.number]
	atBarrier = s.busy == 0 || s.own.Round == 0
	s.own.Round++
	s.reduce(tallies, atBarrier)
	return atBarrier
}

func (s *signals) tally() []byte { return s.run.Instance.Aggregates()[2] }

// reduce gives Between the tally of all partitions. Until then it gives vertices that of the others,
// as part of their running total.
func (s *signals) reduce(tallies [][]byte, atBarrier bool) {
	clear(s.tally())
	for partition, part := range tallies {
		if atBarrier || partition != s.number {
			s.run.Instance.Reduce(part)
		}
	}
	s.run.Shared.TallyElsewhere = nil
	if !atBarrier {
		s.run.Shared.TallyElsewhere = bytes.Clone(s.tally())
		copy(s.tally(), tallies[s.number])
	}
}

func (s *signals) readSignals(from io.Reader) {
	size, offset := s.run.Spec.SignalBytes, s.messageOffset()
	signal, batch := make([]byte, size), make([]byte, 0, max(size, min(signalBatch*size, logWriteBytes/size*size)))
	s.eachEntry(from, signal[offset:][:s.run.Spec.MessageSize()], func(shard int, member uint32) {
		*raw.First[uint32](signal) = s.run.Layout.Starts[shard] + member
		batch = append(batch, signal...)
		if len(batch) == cap(batch) {
			s.Receive(batch)
			batch = batch[:0]
		}
	})
	s.Receive(batch)
}

func (s *signals) advance(status *Status) {
	run := s.run
	if run.Step.WakeAll {
		s.busy = math.MaxUint64
		run.Step.WakeAll = false
	}
	if s.withheld != nil {
		s.takeTurns()
	}
	for _, w := range run.Workers {
		w.Runner.Messages().WriteTo(s.outgoing, run.Step.Phase, msglog.ScatterLane)
	}
	before := run.Updates.Load()
	run.Stats = engine.Stats{}
	s.Round(time.Now().Add(cmp.Or(run.Config.CheckpointEvery, defaultRoundTime)))
	for _, w := range run.Workers {
		w.Runner.Messages().Flush()
	}
	s.ran = run.Updates.Load() > before
	status.Active = run.Progress.Active.Load()
	status.Stalls, status.LockWait = run.Stats.Stalls, run.Stats.LockWait
}

func (s *signals) endRound() {
	s.own.Busy = uint64(bitmap.Bit(!s.Engine.IsQuiet())) << s.number
	for partition, theirs := range s.ranges {
		s.own.Busy |= uint64(bitmap.Bit(s.outgoing.Next(theirs.First) < theirs.End)) << partition
	}
	mayHaveChanged := newSet(s.run)
	if s.isFirstRound() {
		s.own.Adjacent = s.findAdjacent()
		s.fillOwn(mayHaveChanged)
	} else if s.ran && len(s.columns) > 0 {
		mayHaveChanged = s.mirroredByAny(math.MaxUint64)
	}
	s.findChanges(mayHaveChanged)
}

// mirroredByAny returns the own vertices that are mirrored by another partition with a bit in partitions.
func (s *signals) mirroredByAny(partitions uint64) *bitmap.Set {
	all, mirrored := s.fillOwn(newSet(s.run)), newSet(s.run)
	for partition := range s.ranges {
		if partition == s.number || partitions>>partition&1 == 0 {
			continue
		}
		theirs := s.mirroredBy(partition, all)
		for shard := range theirs.Occupied() {
			mirrored.Union(shard, theirs)
		}
	}
	return mirrored
}

func (s *signals) writeParcel(to io.Writer, partition int) {
	writeBytes(to, raw.BytesOf(&s.own))
	writeBytes(to, s.tally())
	if partition == s.number {
		return
	}
	s.writeUnneeded(to, partition)
	for _, column := range s.columns {
		s.writeMirrors(to, partition, column, column.changed)
	}
	s.writeMerged(to, s.run.Workers[0].Runner.Messages(), s.outgoing, s.run.Step.Phase, s.ranges[partition])
}

// The partition's own parcel holds all that the next round needs of this one.
func (*signals) writeState(io.Writer) error { return nil }
func (*signals) readState(io.Reader) error  { return nil }
