package async

import (
	"cmp"
	"encoding/binary"
	"io"
	"math"

	"github.com/ooc/ooc/bitmap"
	"github.com/ooc/ooc/checkpoint"
	"github.com/ooc/ooc/internal/engine/scheduler"
	"github.com/ooc/ooc/internal/paged"
)

// Snapshot implements exec.Driver.
func (e *Engine) Snapshot(marker *checkpoint.Marker) []*paged.Column {
	for shard := range e.shards {
		marker.Active += int64(e.shards[shard].queued)
	}
	e.saveMirrors()
	marker.Locks = int64(len(e.parked))
	marker.Queued = marker.Active - marker.Locks
	if e.policy == scheduler.FIFO {
		return []*paged.Column{e.run.Inbox, e.order}
	}
	return []*paged.Column{e.run.Inbox}
}

func (e *Engine) sets() []bitmap.Dense { return []bitmap.Dense{e.queued, e.signalled, e.retired} }

// WriteState writes the parked vertices, oldest first; a byte for each source that says whether it has
// started; the sets; the line of shards; and each shard's place in its own order.
func (e *Engine) WriteState(to io.Writer) error {
	var parked, places []uint32
	for _, p := range e.parked {
		parked = append(parked, p.vertex)
	}
	for shard := range e.shards {
		places = append(places, e.shards[shard].place)
	}
	err := writeList(to, parked)
	for sources := e.run.Job.Sources.Iterator(); sources.HasNext(); {
		err = cmp.Or(err, binary.Write(to, binary.LittleEndian, e.started.Contains(e.locate(sources.Next()))))
	}
	for _, set := range e.sets() {
		err = cmp.Or(err, set.WriteShards(to, e.run.Layout.Starts))
	}
	return cmp.Or(err, writeList(to, e.board.Line()), writeList(to, places))
}

// ReadState implements exec.Driver. Version 1 ends with the sets.
func (e *Engine) ReadState(from io.Reader, version int) error {
	err := e.readParked(from, version)
	for sources := e.run.Job.Sources.Iterator(); sources.HasNext(); {
		var started bool
		err = cmp.Or(err, binary.Read(from, binary.LittleEndian, &started))
		source := sources.Next()
		if started {
			e.startSource(source)
		}
	}
	for _, set := range e.sets() {
		err = cmp.Or(err, set.ReadShards(from, e.run.Layout.Starts))
	}
	e.recount(math.Inf(-1))
	if err != nil || version == 1 {
		return err
	}
	line, err := readList[scheduler.Waiting](from)
	if err != nil {
		return err
	}
	e.board.SetLine(line)
	places, err := readList[uint32](from)
	for shard, place := range places {
		e.shards[shard].place = place
	}
	return err
}

// parkedV1 is an entry of the lock table in version 1.
type parkedV1 struct {
	_      uint64
	Vertex uint32
	_      uint32
}

func (e *Engine) readParked(from io.Reader, version int) error {
	if version == 1 {
		entries, err := readList[parkedV1](from)
		for _, entry := range entries {
			e.parked = append(e.parked, parkedVertex{vertex: entry.Vertex})
		}
		return err
	}
	vertices, err := readList[uint32](from)
	for _, vertex := range vertices {
		e.parked = append(e.parked, parkedVertex{vertex: vertex})
	}
	return err
}

func writeList[T any](to io.Writer, list []T) error {
	return cmp.Or(binary.Write(to, binary.LittleEndian, uint32(len(list))), binary.Write(to, binary.LittleEndian, list))
}

func readList[T any](from io.Reader) ([]T, error) {
	var length uint32
	if err := binary.Read(from, binary.LittleEndian, &length); err != nil {
		return nil, err
	}
	list := make([]T, length)
	return list, binary.Read(from, binary.LittleEndian, list)
}
