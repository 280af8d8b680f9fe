package partition

import (
	"bytes"
	"cmp"
	"io"
	"iter"
	"slices"

	"github.com/ooc/ooc/internal/engine/exec"
	"github.com/ooc/ooc/internal/engine/msglog"
	"github.com/ooc/ooc/internal/raw"
	"github.com/ooc/ooc/shards"
)

// A parcel of supersteps is its header, and the sender's tallies. Unless it is the sender's own, these follow:
//
//   - after Init, the receiver's vertices that the sender has no need to mirror;
//   - the entries that changed in each mirrored column, the partial results, and the entries of the outbox;
//   - the messages for the receiver's shards, as entries if the sender could merge them, and else as records.
type superstepHeader struct {
	Tallies int64
	// Emitted counts the sender's vertices whose emitted values changed.
	Emitted int64
	Quiet   bool
	// Split says that the next gather is split. It is the same in every parcel of a round.
	Split bool
}

// A tally is one shard's part of the aggregate, from one stage.
type tally struct {
	stage exec.Stage
	part  []byte
}

func (s *supersteps) keepTally(part []byte) {
	s.tallies = append(s.tallies, tally{s.run.Place.Stage, bytes.Clone(part)})
}

func (s *supersteps) writeParcel(to io.Writer, partition int) {
	writeBytes(to, raw.BytesOf(&superstepHeader{int64(len(s.tallies)), s.split.emitted, s.quiet, s.split.sending}))
	for _, each := range s.tallies {
		writeBytes(to, raw.BytesOf(&each.stage))
		writeBytes(to, each.part)
	}
	if partition == s.number {
		return
	}
	s.writeUnneeded(to, partition)
	for _, column := range s.columns {
		s.writeMirrors(to, partition, column, s.split.toMirror(column, partition))
	}
	s.split.writePartials(to, partition)
	s.writeEntries(to, s.mirroredBy(partition, s.engine.Scattering), s.engine.Outbox, s.run.Spec.MessageSize())
	s.writeMessages(to, s.ranges[partition])
}

// receive reduces the tallies as one engine would have: stage by stage, in order of shard.
func (s *supersteps) receive(parcels iter.Seq2[int, io.Reader]) (atBarrier bool) {
	s.forgetSent()
	s.tallies = nil
	s.quiet = true
	var tallies []tally
	var emitted int64
	for partition, from := range parcels {
		header := readValue[superstepHeader](from)
		s.quiet = s.quiet && header.Quiet
		emitted += header.Emitted
		if partition == 0 {
			s.engine.Partials = s.split.beginReceiving(header.Split)
		}
		for range header.Tallies {
			each := tally{readValue[exec.Stage](from), make([]byte, s.run.Spec.AggregateSize())}
			readBytes(from, each.part)
			tallies = append(tallies, each)
		}
		if partition != s.number {
			s.readFromOther(from, partition)
		}
	}
	s.split.decide(emitted)
	slices.SortStableFunc(tallies, func(a, b tally) int { return cmp.Compare(a.stage, b.stage) })
	for _, each := range tallies {
		s.run.Instance.Reduce(each.part)
	}
	return true
}

func (s *supersteps) readFromOther(from io.Reader, partition int) {
	s.readUnneeded(from, partition)
	s.readMirrors(from)
	s.split.readPartials(from)
	senders := s.readEntries(from, s.engine.Outbox, s.run.Spec.MessageSize())
	for shard := range senders.Occupied() {
		s.engine.Scattering.Union(shard, senders)
	}
	s.readMessages(from)
}

// mergesAtSender reports whether messages can be merged before they leave without changing a bit.
func (s *supersteps) mergesAtSender() bool {
	merge := s.engine.Sender().Merge
	return merge != nil && merge.AnyOrder
}

func (s *supersteps) writeMessages(to io.Writer, theirs exec.Range) {
	e := s.engine
	messages := e.Messages(s.run.Workers[0])
	if s.mergesAtSender() {
		s.writeMerged(to, messages, e.Arrived, e.SendingPhase(), theirs)
		return
	}
	for shard := theirs.First; shard < theirs.End; shard++ {
		writeBytes(to, raw.BytesOf(&e.Arrived.Buckets[shard].Count))
		messages.Scan(e.Arrived, shard, func(records []byte) { writeBytes(to, records) })
	}
}

// recordBatch is how many records are read from a parcel at a time.
const recordBatch = 64

// readMessages logs a parcel's messages beside the partition's own.
func (s *supersteps) readMessages(from io.Reader) {
	e, recordBytes := s.engine, s.run.Spec.Log.RecordBytes
	messages := e.Messages(s.run.Workers[0])
	messages.WriteTo(e.Arrived, e.SendingPhase(), msglog.ScatterLane)
	if s.mergesAtSender() {
		message := make([]byte, s.run.Spec.MessageSize())
		s.eachEntry(from, message, func(shard int, member uint32) {
			messages.Add(shard, member, shards.In, 0, message) // side and sender only order them
		})
	} else {
		batch := make([]byte, recordBatch*recordBytes)
		for shard := s.run.Own.First; shard < s.run.Own.End; shard++ {
			for left := readValue[int64](from); left > 0; left -= recordBatch {
				records := batch[:int(min(left, recordBatch))*recordBytes]
				readBytes(from, records)
				messages.AddRecords(shard, records)
			}
		}
	}
	messages.Flush()
}

// forgetSent drops the messages for other partitions, which have gone out in parcels.
func (s *supersteps) forgetSent() {
	clear(s.engine.Arrived.Buckets[:s.run.Own.First])
	clear(s.engine.Arrived.Buckets[s.run.Own.End:])
}
