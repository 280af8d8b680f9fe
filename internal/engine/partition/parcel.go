package partition

import (
	"bufio"
	"bytes"
	"cmp"
	"io"
	"slices"

	"github.com/ooc/ooc/bitmap"
	"github.com/ooc/ooc/internal/engine/exec"
	"github.com/ooc/ooc/internal/engine/msglog"
	"github.com/ooc/ooc/internal/fault"
	"github.com/ooc/ooc/internal/paged"
	"github.com/ooc/ooc/internal/raw"
	"github.com/ooc/ooc/shards"
)

// A parcel is its header, and the sender's tallies. Unless it is the sender's own, these follow:
//
//   - after Init, the receiver's vertices that the sender has no need to mirror;
//   - the entries that changed in each mirrored column, and those of the outbox;
//   - the messages for the receiver's shards, as entries if the sender could merge them, and else as records.
//
// Entries are a set of vertices, and then a value for each.
type parcelHeader struct {
	Tallies int64
	Quiet   bool
}

// A tally is one shard's part of the aggregate, from one stage.
type tally struct {
	stage exec.Stage
	part  []byte
}

func (r *remote) keepTally(part []byte) {
	r.tallies = append(r.tallies, tally{r.run.Place.Stage, bytes.Clone(part)})
}

func writeBytes(to io.Writer, data []byte) {
	_, err := to.Write(data)
	fault.Throw(err)
}

func readBytes(from io.Reader, into []byte) {
	_, err := io.ReadFull(from, into)
	fault.Throw(err)
}

func readValue[T any](from io.Reader) (value T) {
	readBytes(from, raw.BytesOf(&value))
	return value
}

func (r *remote) writeParcel(parcel io.Writer, partition int) {
	to, theirs := bufio.NewWriter(parcel), r.ranges[partition]
	writeBytes(to, raw.BytesOf(&parcelHeader{int64(len(r.tallies)), r.quiet}))
	for _, each := range r.tallies {
		writeBytes(to, raw.BytesOf(&each.stage))
		writeBytes(to, each.part)
	}
	if theirs != r.run.Own {
		if r.run.Shared.Superstep == 0 {
			fault.Throw(r.unneeded.WriteShards(to, theirs.First, theirs.End))
		}
		for _, column := range r.mirrored {
			r.writeEntries(to, r.mirroredBy(partition, column.changed), column.live, column.size)
		}
		r.writeEntries(to, r.mirroredBy(partition, r.engine.Scattering), r.engine.Outbox, r.run.Spec.MessageSize())
		r.writeMessages(to, theirs)
	}
	fault.Throw(to.Flush())
}

// receive takes in a round's parcels, and reduces the tallies as one engine would have: stage by
// stage, in order of shard.
func (r *remote) receive(parcels []io.Reader) {
	r.forgetSent()
	r.unneeded = nil
	r.tallies = nil
	r.quiet = true
	var tallies []tally
	for partition, parcel := range parcels {
		from := bufio.NewReader(parcel)
		header := readValue[parcelHeader](from)
		r.quiet = r.quiet && header.Quiet
		for range header.Tallies {
			each := tally{readValue[exec.Stage](from), make([]byte, r.run.Spec.AggregateSize())}
			readBytes(from, each.part)
			tallies = append(tallies, each)
		}
		if r.ranges[partition] != r.run.Own {
			r.readFromOther(from, partition)
		}
	}
	slices.SortStableFunc(tallies, func(a, b tally) int { return cmp.Compare(a.stage, b.stage) })
	for _, each := range tallies {
		r.run.Instance.Reduce(each.part)
	}
}

func (r *remote) readFromOther(from io.Reader, partition int) {
	if r.run.Shared.Superstep == 0 {
		fault.Throw(r.unmirrored[partition].ReadShards(from))
	}
	for _, column := range r.mirrored {
		r.readEntries(from, column.live, column.size)
	}
	senders := r.readEntries(from, r.engine.Outbox, r.run.Spec.MessageSize())
	for shard := range senders.Occupied() {
		r.engine.Scattering.Union(shard, senders)
	}
	r.readMessages(from)
}

// mirroredBy returns those of some own vertices that a partition mirrors.
func (r *remote) mirroredBy(partition int, vertices *bitmap.Set) *bitmap.Set {
	mirrored := newSet(r.run)
	for shard := range vertices.Occupied() {
		mirrored.Union(shard, vertices)
		mirrored.Subtract(shard, r.unmirrored[partition])
	}
	return mirrored
}

func (r *remote) writeEntries(to io.Writer, vertices *bitmap.Set, column *paged.Column, size int) {
	fault.Throw(vertices.WriteShards(to, 0, vertices.Shards()))
	cursor := column.Cursor(1)
	defer cursor.Release()
	r.eachRange(vertices, size, func(position, length int) { writeBytes(to, cursor.Read(position)[:length*size]) })
}

func (r *remote) readEntries(from io.Reader, column *paged.Column, size int) *bitmap.Set {
	vertices, cursor := newSet(r.run), column.Cursor(1)
	defer cursor.Release()
	fault.Throw(vertices.ReadShards(from))
	r.eachRange(vertices, size, func(position, length int) { readBytes(from, cursor.Write(position)[:length*size]) })
	return vertices
}

// eachRange visits a set in ranges of consecutive positions, each within one page of values of a size.
func (r *remote) eachRange(vertices *bitmap.Set, size int, visit func(position, length int)) {
	pageLen := paged.PageLen(size)
	for shard := range vertices.Occupied() {
		for members := vertices.Members(shard, r.members); len(members) > 0; {
			position := int(r.run.Layout.Starts[shard] + members[0])
			length := bitmap.LeadingRange(members[:min(len(members), pageLen-position&(pageLen-1))])
			visit(position, length)
			members = members[length:]
		}
	}
}

// mergesAtSender reports whether messages can be merged before they leave without changing a bit.
func (r *remote) mergesAtSender() bool {
	merge := r.engine.Sender().Merge
	return merge != nil && merge.AnyOrder
}

func (r *remote) writeMessages(to io.Writer, theirs exec.Range) {
	e, w := r.engine, r.run.Workers[0]
	messages := e.Messages(w)
	if !r.mergesAtSender() {
		for shard := theirs.First; shard < theirs.End; shard++ {
			writeBytes(to, raw.BytesOf(&e.Arrived.Buckets[shard].Count))
			messages.Scan(e.Arrived, shard, func(records []byte) { writeBytes(to, records) })
		}
		return
	}
	signalled := newSet(r.run)
	for shard := theirs.First; shard < theirs.End; shard++ {
		messages.Merge(e.Arrived, shard, e.SendingPhase(), w.Inbox, r.marks, nil)
		r.marks.MoveTo(signalled, shard)
	}
	r.writeEntries(to, signalled, r.run.Inbox, r.run.Spec.MessageSize())
}

// recordBatch is how many records are read from a parcel at a time.
const recordBatch = 64

// readMessages logs a parcel's messages beside the partition's own.
func (r *remote) readMessages(from io.Reader) {
	e, recordBytes := r.engine, r.run.Spec.Log.RecordBytes
	messages := e.Messages(r.run.Workers[0])
	messages.WriteTo(e.Arrived, e.SendingPhase(), msglog.ScatterLane)
	if r.mergesAtSender() {
		signalled, message := newSet(r.run), make([]byte, r.run.Spec.MessageSize())
		fault.Throw(signalled.ReadShards(from))
		for shard := range signalled.Occupied() {
			for _, member := range signalled.Members(shard, r.members) {
				readBytes(from, message)
				messages.Add(shard, member, shards.In, 0, message) // side and sender only order them
			}
		}
	} else {
		batch := make([]byte, recordBatch*recordBytes)
		for shard := r.run.Own.First; shard < r.run.Own.End; shard++ {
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
func (r *remote) forgetSent() {
	clear(r.engine.Arrived.Buckets[:r.run.Own.First])
	clear(r.engine.Arrived.Buckets[r.run.Own.End:])
}
