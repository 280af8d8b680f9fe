package partition

import (
	"io"

	"github.com/ooc/ooc/bitmap"
	"github.com/ooc/ooc/internal/engine/exec"
	"github.com/ooc/ooc/internal/engine/msglog"
	"github.com/ooc/ooc/internal/fault"
	"github.com/ooc/ooc/internal/paged"
	"github.com/ooc/ooc/internal/raw"
)

// Parcels carry entries: a set of vertices, and then a value for each. All functions here throw.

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

// A codec writes and reads entries, for one goroutine.
type codec struct {
	run *exec.Run
	// members and marks are room for those of one shard.
	members []uint32
	marks   *bitmap.Marks
}

func newCodec(run *exec.Run) *codec {
	return &codec{run, make([]uint32, run.Layout.Span()), bitmap.NewMarks(run.Layout.Span())}
}

func newSet(run *exec.Run) *bitmap.Set { return bitmap.NewSet(run.Layout.Count()) }

func (c *codec) writeEntries(to io.Writer, vertices *bitmap.Set, column *paged.Column, size int) {
	fault.Throw(vertices.WriteShards(to, 0, vertices.Shards()))
	cursor := column.Cursor(1)
	defer cursor.Release()
	c.eachRange(vertices, size, func(position, length int) { writeBytes(to, cursor.Read(position)[:length*size]) })
}

func (c *codec) readEntries(from io.Reader, column *paged.Column, size int) *bitmap.Set {
	vertices, cursor := newSet(c.run), column.Cursor(1)
	defer cursor.Release()
	fault.Throw(vertices.ReadShards(from))
	c.eachRange(vertices, size, func(position, length int) { readBytes(from, cursor.Write(position)[:length*size]) })
	return vertices
}

// eachRange visits a set in ranges of consecutive positions, each within one page of values of a size.
func (c *codec) eachRange(vertices *bitmap.Set, size int, visit func(position, length int)) {
	pageLen := paged.PageLen(size)
	for shard := range vertices.Occupied() {
		for members := vertices.Members(shard, c.members); len(members) > 0; {
			position := int(c.run.Layout.Starts[shard] + members[0])
			length := bitmap.LeadingRange(members[:min(len(members), pageLen-position&(pageLen-1))])
			visit(position, length)
			members = members[length:]
		}
	}
}

// writeMerged merges the messages that a log has for some shards, and writes them as entries.
func (c *codec) writeMerged(to io.Writer, messages msglog.Client, log *msglog.Log, phase int, theirs exec.Range) {
	signalled := newSet(c.run)
	for shard := log.Next(theirs.First); shard < theirs.End; shard = log.Next(shard + 1) {
		messages.Merge(log, shard, phase, c.run.Workers[0].Inbox, c.marks, nil)
		c.marks.MoveTo(signalled, shard)
	}
	c.writeEntries(to, signalled, c.run.Inbox, c.run.Spec.MessageSize())
}

// eachEntry reads entries of messages one at a time, into message.
func (c *codec) eachEntry(from io.Reader, message []byte, visit func(shard int, member uint32)) {
	vertices := newSet(c.run)
	fault.Throw(vertices.ReadShards(from))
	for shard := range vertices.Occupied() {
		for _, member := range vertices.Members(shard, c.members) {
			readBytes(from, message)
			visit(shard, member)
		}
	}
}
