package superstep

import (
	"bufio"
	"cmp"
	"encoding/binary"
	"io"

	"github.com/ooc/ooc/bitmap"
	"github.com/ooc/ooc/internal/engine/exec"
	"github.com/ooc/ooc/internal/fault"
	"github.com/ooc/ooc/internal/paged"
	"github.com/ooc/ooc/internal/raw"
)

// deferred holds the vertices that have called Vertex.Defer, as a stack of sets, one for each superstep.
// The stack is in a column, and spills.
type deferred struct {
	run *exec.Run
	// latest has those of this superstep.
	latest *bitmap.Set
	// stack has each set and then its trailer, up to end.
	stack *paged.Column
	end   int64
	out   *bufio.Writer
	in    *bufio.Reader
}

type trailer struct{ start, superstep int64 }

func newDeferred(run *exec.Run) *deferred {
	return &deferred{
		run: run, latest: bitmap.NewSet(run.Layout.Count()), stack: run.Pool.Column("deferred", 1),
		out: bufio.NewWriter(nil), in: bufio.NewReader(nil),
	}
}

// push moves the set of the superstep that has just ended to the stack.
func (d *deferred) push() {
	if d.latest.Count() == 0 {
		return
	}
	to := io.NewOffsetWriter(d.stack, d.end)
	d.out.Reset(to)
	fault.Throw(d.latest.WriteShards(d.out, 0, d.latest.Shards()))
	_, err := d.out.Write(raw.BytesOf(&trailer{d.end, d.run.Shared.Superstep}))
	fault.Throw(cmp.Or(err, d.out.Flush()))
	written, err := to.Seek(0, io.SeekCurrent)
	fault.Throw(err)
	d.end += written
	d.latest.Clear()
}

// pop moves a superstep's set, if it has one, back to latest. It drops all that are above it.
func (d *deferred) pop(superstep int64) {
	for d.end > 0 {
		var top trailer
		_, err := d.stack.ReadAt(raw.BytesOf(&top), d.end-int64(raw.Size[trailer]()))
		fault.Throw(err)
		if top.superstep < superstep {
			return
		}
		if top.superstep == superstep {
			d.in.Reset(io.NewSectionReader(d.stack, top.start, d.end-top.start))
			fault.Throw(d.latest.ReadShards(d.in))
		}
		d.end = top.start
	}
}

// WakeDeferred implements exec.Driver.
func (e *Engine) WakeDeferred(superstep int64) {
	woken, w := e.deferred.latest, e.workers[0]
	e.deferred.pop(superstep)
	for shard := range woken.Occupied() {
		if e.retiredIn[shard] == 0 {
			e.current.Union(shard, woken)
			continue
		}
		members := woken.Members(shard, w.members)
		e.current.Add(shard, e.retired.Range(e.layout.Range(shard)).AppendAbsent(members[:0], members)...)
	}
	woken.Clear()
}

// columns returns the stack, unless a checkpoint has no need of it.
func (d *deferred) columns() []*paged.Column {
	if d.end == 0 {
		return nil
	}
	return []*paged.Column{d.stack}
}

func (d *deferred) writeState(to io.Writer) error {
	return cmp.Or(binary.Write(to, binary.LittleEndian, d.end), d.latest.WriteShards(to, 0, d.latest.Shards()))
}

func (d *deferred) readState(from io.Reader) error {
	return cmp.Or(binary.Read(from, binary.LittleEndian, &d.end), d.latest.ReadShards(from))
}
