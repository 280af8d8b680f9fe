package engine

import (
	"bufio"
	"cmp"
	"io"
	"slices"

	"github.com/ooc/ooc/bitmap"
	"github.com/ooc/ooc/internal/extsort"
	"github.com/ooc/ooc/internal/fault"
	"github.com/ooc/ooc/internal/paged"
	"github.com/ooc/ooc/internal/raw"
)

// A parcel is its header, and the sender's tallies. Unless it is the sender's own, these follow:
//
//   - after Init, the receiver's vertices that the sender has no need to mirror;
//   - the entries that changed in each mirrored column, and those of the outbox;
//   - the mail for the receiver's shards, as entries if the sender could merge it, and else as records.
//
// Entries are a set of vertices, and then a value for each.
type parcelHeader struct {
	Tallies int64
	Quiet   bool
}

// A tally is one shard's part of the aggregate, from one stage.
type tally[A any] struct {
	part  A
	stage stage
}

func (p *partition[V, M, A]) keepTally(_ *A, part A) {
	p.tallies = append(p.tallies, tally[A]{part, p.place.Stage})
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

func (p *partition[V, M, A]) WriteParcel(parcel io.Writer, partition int) error {
	to, theirs := bufio.NewWriter(parcel), p.ranges[partition]
	return p.guarded(func() {
		writeBytes(to, raw.BytesOf(&parcelHeader{int64(len(p.tallies)), p.quiet}))
		if writeBytes(to, raw.Bytes(p.tallies)); theirs != p.own {
			if p.superstep == 0 {
				fault.Throw(p.strangers.WriteShards(to, theirs.first, theirs.end))
			}
			for _, column := range p.mirrored {
				p.writeEntries(to, p.mirroredBy(partition, column.changed), column.live, column.size)
			}
			p.writeEntries(to, p.mirroredBy(partition, p.scattering), p.outbox, raw.Size[M]())
			p.writeMail(to, theirs)
		}
		fault.Throw(to.Flush())
	})
}

// receive takes in a round's parcels, and reduces the tallies as one engine would have: stage by
// stage, in order of shard.
func (p *partition[V, M, A]) receive(parcels []io.Reader) {
	p.forgetSent()
	p.strangers, p.tallies, p.quiet = nil, p.tallies[:0], true
	var tallies []tally[A]
	for partition, parcel := range parcels {
		from := bufio.NewReader(parcel)
		header := readValue[parcelHeader](from)
		theirs := make([]tally[A], header.Tallies)
		readBytes(from, raw.Bytes(theirs))
		if tallies, p.quiet = append(tallies, theirs...), p.quiet && header.Quiet; p.ranges[partition] == p.own {
			continue
		}
		if p.superstep == 0 {
			fault.Throw(p.unmirrored[partition].ReadShards(from))
		}
		for _, column := range p.mirrored {
			p.readEntries(from, column.live, column.size)
		}
		senders := p.readEntries(from, p.outbox, raw.Size[M]())
		for shard := range membered(senders) {
			p.scattering.Union(shard, senders)
		}
		p.readMail(from)
	}
	slices.SortStableFunc(tallies, func(a, b tally[A]) int { return cmp.Compare(a.stage, b.stage) })
	for _, each := range tallies {
		p.addTally(&p.tally, each.part)
	}
}

// mirroredBy returns those of some own vertices that a partition mirrors.
func (p *partition[V, M, A]) mirroredBy(partition int, vertices *bitmap.Set) *bitmap.Set {
	mirrored := p.newSet()
	for shard := range membered(vertices) {
		mirrored.Union(shard, vertices)
		mirrored.Subtract(shard, p.unmirrored[partition])
	}
	return mirrored
}

func (p *partition[V, M, A]) writeEntries(to io.Writer, vertices *bitmap.Set, column *paged.Column, size int) {
	fault.Throw(vertices.WriteShards(to, 0, vertices.Shards()))
	cursor := column.Cursor(1)
	defer cursor.Release()
	p.eachRun(vertices, size, func(position, length int) { writeBytes(to, cursor.Read(position)[:length*size]) })
}

func (p *partition[V, M, A]) readEntries(from io.Reader, column *paged.Column, size int) *bitmap.Set {
	vertices, cursor := p.newSet(), column.Cursor(1)
	defer cursor.Release()
	fault.Throw(vertices.ReadShards(from))
	p.eachRun(vertices, size, func(position, length int) { readBytes(from, cursor.Write(position)[:length*size]) })
	return vertices
}

// eachRun visits a set in runs of consecutive positions, each within one page of values of a size.
func (p *partition[V, M, A]) eachRun(vertices *bitmap.Set, size int, visit func(position, length int)) {
	pageLen := paged.PageLen(size)
	for shard := range membered(vertices) {
		for members := vertices.Members(shard, p.hands[0].members); len(members) > 0; {
			position, length := int(p.graph.Layout.Starts[shard]+members[0]), 1
			for most := min(len(members), pageLen-position&(pageLen-1)); length < most && members[length] == members[0]+uint32(length); {
				length++
			}
			visit(position, length)
			members = members[length:]
		}
	}
}

// mergesAtSender reports whether mail can be merged before it leaves without changing a bit.
func (p *partition[V, M, A]) mergesAtSender() bool { return p.sender().Merge.fold.AnyOrder }

func (p *partition[V, M, A]) writeMail(to io.Writer, theirs shardRange) {
	p.equip()
	h, signalled := p.hands[0], p.newSet()
	for shard := theirs.first; shard < theirs.end; shard++ {
		bucket := p.arrived.Buckets[shard]
		if !p.mergesAtSender() {
			writeBytes(to, raw.BytesOf(&bucket.Count))
		}
		fault.Throw(p.arrived.Scan(bucket, h.buffer, func(batch []extsort.Record[M]) (err error) {
			if p.mergesAtSender() {
				h.merge(&p.sender().Merge, p.graph.Layout.Starts[shard], batch)
			} else {
				_, err = to.Write(raw.Bytes(batch))
			}
			return err
		}))
		h.signalled.MoveTo(signalled, shard)
	}
	if p.mergesAtSender() {
		p.writeEntries(to, signalled, p.inbox, raw.Size[M]())
	}
}

// readMail logs a parcel's mail beside the partition's own.
func (p *partition[V, M, A]) readMail(from io.Reader) {
	p.equip()
	h, signalled := p.hands[0], p.newSet()
	writer := h.writers[p.arrived]
	if p.mergesAtSender() {
		fault.Throw(signalled.ReadShards(from))
	}
	for shard := p.own.first; shard < p.own.end; shard++ {
		members := signalled.Members(shard, h.members)
		left := int64(len(members))
		if !p.mergesAtSender() {
			left = readValue[int64](from)
		}
		for ; left > 0; left -= int64(len(h.buffer)) {
			batch := h.buffer[:min(left, int64(len(h.buffer)))]
			if p.mergesAtSender() {
				members = readMerged(from, batch, members)
			} else {
				readBytes(from, raw.Bytes(batch))
			}
			for _, record := range batch {
				writer.Add(shard, record)
			}
		}
	}
	fault.Throw(writer.Flush())
}

// readMerged fills a batch with the messages of the first members, and returns the others.
func readMerged[M any](from io.Reader, batch []extsort.Record[M], members []uint32) []uint32 {
	for i := range batch {
		readBytes(from, raw.BytesOf(&batch[i].Value))
		batch[i].Key = keyOf(members[i], 0, 0)
	}
	return members[len(batch):]
}

// forgetSent drops the mail for other partitions, which has gone out in parcels.
func (p *partition[V, M, A]) forgetSent() {
	clear(p.arrived.Buckets[:p.own.first])
	clear(p.arrived.Buckets[p.own.end:])
}
