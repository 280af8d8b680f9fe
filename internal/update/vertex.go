package update

import (
	"bytes"
	"cmp"
	"sort"

	"github.com/ooc/ooc/internal/ingest/scratch"
	"github.com/ooc/ooc/shards"
)

// nowhere is the position of a vertex that a graph does not have.
const nowhere = noNeighbor

// A vertex is what the columns of a graph hold for one rank.
type vertex struct {
	// The id is text, or if that is empty a number modulo 2^64.
	text     []byte
	number   uint64
	negative bool

	label    []byte
	position uint32
}

func (v *vertex) readID(reader *shards.Reader, graph *shards.Graph, rank uint32) {
	if graph.TextIDs {
		v.text = reader.AppendID(v.text[:0], rank)
	} else {
		v.number, v.negative = reader.Number(rank), rank < graph.NegativeIDs
	}
}

// read fills in the id and the label.
func (v *vertex) read(reader *shards.Reader, graph *shards.Graph, rank uint32) {
	v.readID(reader, graph, rank)
	v.label = v.label[:0]
	if graph.Labelled {
		v.label = reader.AppendLabel(v.label, rank)
	}
}

// compare orders two ids of one kind.
func (v *vertex) compare(other *vertex) int {
	switch {
	case len(v.text) > 0:
		return bytes.Compare(v.text, other.text)
	case v.negative == other.negative:
		return cmp.Compare(v.number, other.number)
	case v.negative:
		return -1
	}
	return 1
}

// save writes all but negative, which a column does not hold.
func (v *vertex) save(to *scratch.Writer) {
	to.Text(v.text)
	to.Uvarint(v.number)
	to.Text(v.label)
	to.Uint32(v.position)
}

func (v *vertex) load(from *scratch.Reader) {
	v.text = append(v.text[:0], from.Text()...)
	v.number = from.Uvarint()
	v.label = append(v.label[:0], from.Text()...)
	v.position = from.Uint32()
}

// A finder looks ids up in a graph, in ascending order.
type finder struct {
	graph  *shards.Graph
	reader *shards.Reader
	// Every id that is asked for comes at from or later.
	from  uint32
	probe vertex
}

// seek returns how many of the graph's ids come before one of the same kind, and whether the next is that one.
// It gallops, so that its cost follows the distance from the id before.
func (f *finder) seek(v *vertex) (rank uint32, found bool) {
	if f.seekNearby(v) {
		return f.from, f.probe.number == v.number
	}
	order := func(offset int) int {
		f.probe.readID(f.reader, f.graph, f.from+uint32(offset))
		return v.compare(&f.probe)
	}
	left, step := int(f.graph.Vertices-f.from), 1
	for step < left && order(step-1) > 0 {
		f.from += uint32(step)
		left -= step
		step *= 2
	}
	offset, found := sort.Find(min(step, left), order)
	f.from += uint32(offset)
	return f.from, found
}

// nearbyIDs is how many integer ids are quicker to go through than to search.
const nearbyIDs = 32

// seekNearby moves to the first of the next few integer ids that is not below one, if there is such, and reads it.
func (f *finder) seekNearby(v *vertex) bool {
	if f.graph.TextIDs || v.negative || f.from < f.graph.NegativeIDs || f.from == f.graph.Vertices {
		return false
	}
	numbers := f.reader.Numbers(f.from)
	for i, number := range numbers[:min(len(numbers), nearbyIDs)] {
		if number >= v.number {
			f.from += uint32(i)
			f.probe.number = number
			return true
		}
	}
	return false
}

// find returns the rank here of a vertex of another graph. If the kinds of id differ, so do their orders.
func (f *finder) find(reader *shards.Reader, graph *shards.Graph, rank uint32, buffer *vertex) (uint32, bool) {
	if graph.TextIDs != f.graph.TextIDs {
		return f.reader.Find(string(reader.AppendID(nil, rank)))
	}
	buffer.readID(reader, graph, rank)
	return f.seek(buffer)
}
