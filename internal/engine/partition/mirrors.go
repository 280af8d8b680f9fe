package partition

import (
	"bytes"
	"context"
	"io"
	"slices"

	"github.com/ooc/ooc/bitmap"
	"github.com/ooc/ooc/engine"
	"github.com/ooc/ooc/internal/engine/exec"
	"github.com/ooc/ooc/internal/engine/kernel"
	"github.com/ooc/ooc/internal/engine/program"
	"github.com/ooc/ooc/internal/engine/walk"
	"github.com/ooc/ooc/internal/fault"
	"github.com/ooc/ooc/internal/paged"
	"github.com/ooc/ooc/internal/raw"
	"github.com/ooc/ooc/shards"
)

// mirrors keeps other partitions' copies of the own vertices up to date, in any engine.
type mirrors struct {
	*codec
	// ranges has the shards of every partition, and number says which is this one.
	ranges  []exec.Range
	number  int
	columns []*mirroredColumn
	// unmirrored holds the own vertices that each partition has no edge from, once it has said so.
	unmirrored []*bitmap.Set
	// unneeded holds the vertices that this partition has no edge from. It is nil after the first round.
	unneeded *bitmap.Set
}

// A mirroredColumn is one that vertices read their neighbours' entries of.
type mirroredColumn struct {
	// published is a copy of the own entries as other partitions know them.
	live, published *paged.Column
	size            int
	// changed holds the vertices whose entries this round publishes.
	changed *bitmap.Set
}

func newMirrors(run *exec.Run, ranges []exec.Range, number int) *mirrors {
	m := &mirrors{codec: newCodec(run), ranges: ranges, number: number}
	mirror := func(live *paged.Column, name string, size int) {
		m.columns = append(m.columns, &mirroredColumn{live, run.Pool.Column(name, size), size, newSet(run)})
	}
	if run.Spec.Emits() {
		mirror(run.Mirrors, "published mirrors", run.Spec.MessageSize())
	}
	if slices.ContainsFunc(run.Spec.Phases, m.readsValues) {
		mirror(run.Values, "published values", run.Spec.ValueSize())
	}
	for range ranges {
		m.unmirrored = append(m.unmirrored, newSet(run))
	}
	return m
}

// readsValues reports whether a phase may call Vertex.ValueOf.
func (m *mirrors) readsValues(phase program.Phase) bool {
	return phase.Gather.Kind == program.FuncGather || phase.HasScatterFunc && m.run.Job.Kind != engine.Sync
}

// sides returns those on which a vertex depends on its neighbours.
func (m *mirrors) sides() (sides []shards.Side) {
	add := func(direction walk.Direction) { sides = append(sides, direction.Sides(m.run.Graph.Directed)...) }
	for _, phase := range m.run.Spec.Phases {
		if m.readsValues(phase) || m.run.Job.Kind == engine.Serializable {
			add(walk.All)
		}
		if phase.Gather.Edges != 0 {
			add(phase.Gather.Edges)
		}
		if canMirror(&phase) && m.run.Job.Kind == engine.Sync {
			add(phase.ScatterEdges.Reversed())
		}
	}
	slices.Sort(sides)
	return slices.Compact(sides)
}

// findUnneeded reads the own shards' blocks, to learn which vertices need no mirror here.
func (m *mirrors) findUnneeded(ctx context.Context) {
	run, neighbors := m.run, bitmap.NewDense(m.run.Graph.Vertices)
	for _, side := range m.sides() {
		for shard := run.Own.First; shard < run.Own.End && ctx.Err() == nil; shard++ {
			eachEdge(run.Workers[0].Reader, side, shard, func(_ uint16, neighbor uint32) { neighbors.Add(neighbor) })
		}
	}
	neighbors.Complement(neighbors, run.Graph.Vertices)
	m.unneeded = newSet(run)
	for shard := range run.Layout.Count() {
		m.unneeded.AddWords(shard, neighbors.Range(run.Layout.Range(shard)))
	}
}

func eachEdge(reader *shards.Reader, side shards.Side, shard int, visit func(master uint16, neighbor uint32)) {
	space := make([]byte, shards.SweepBytes(false))
	for blocks := reader.Sweep(side, shard, nil, &space); blocks.More(); {
		kernel.EachEdge(&blocks.Block, visit)
	}
}

func (m *mirrors) isFirstRound() bool { return m.unneeded != nil }

// writeUnneeded tells a partition, in the first round, which of its vertices need no mirror here.
func (m *mirrors) writeUnneeded(to io.Writer, partition int) {
	first, theirs := m.isFirstRound(), m.ranges[partition]
	writeBytes(to, raw.BytesOf(&first))
	if first {
		fault.Throw(m.unneeded.WriteShards(to, theirs.First, theirs.End))
	}
}

func (m *mirrors) readUnneeded(from io.Reader, partition int) {
	if readValue[bool](from) {
		fault.Throw(m.unmirrored[partition].ReadShards(from))
	}
}

// fillOwn adds every own vertex to a set.
func (m *mirrors) fillOwn(set *bitmap.Set) *bitmap.Set {
	for shard := m.run.Own.First; shard < m.run.Own.End; shard++ {
		set.Fill(shard, m.run.Masters(shard))
	}
	return set
}

// mirroredBy returns those of some own vertices that a partition mirrors.
func (m *mirrors) mirroredBy(partition int, vertices *bitmap.Set) *bitmap.Set {
	mirrored := newSet(m.run)
	for shard := range vertices.Occupied() {
		mirrored.Union(shard, vertices)
		mirrored.Subtract(shard, m.unmirrored[partition])
	}
	return mirrored
}

// findChanges settles what to publish of some vertices: all after Init, and then what differs from before.
func (m *mirrors) findChanges(among *bitmap.Set) {
	for _, column := range m.columns {
		m.findChangesIn(column, among)
	}
}

func (m *mirrors) findChangesIn(column *mirroredColumn, among *bitmap.Set) {
	live, published := column.live.Cursor(1), column.published.Cursor(1)
	defer live.Release()
	defer published.Release()
	column.changed.Clear()
	for shard := range among.Occupied() {
		for _, member := range among.Members(shard, m.members) {
			position := int(m.run.Layout.Starts[shard] + member)
			now, before := live.Read(position)[:column.size], published.Write(position)[:column.size]
			if m.isFirstRound() || !bytes.Equal(now, before) {
				copy(before, now)
				m.marks.Mark(member)
			}
		}
		m.marks.MoveTo(column.changed, shard)
	}
}

// writeMirrors writes those entries of some vertices that a partition mirrors.
func (m *mirrors) writeMirrors(to io.Writer, partition int, column *mirroredColumn, vertices *bitmap.Set) {
	m.writeEntries(to, m.mirroredBy(partition, vertices), column.live, column.size)
}

func (m *mirrors) readMirrors(from io.Reader) {
	for _, column := range m.columns {
		m.readEntries(from, column.live, column.size)
	}
}
