package derive

import (
	"github.com/ooc/ooc/internal/edgeio"
	"github.com/ooc/ooc/internal/extsort"
	"github.com/ooc/ooc/internal/fault"
	"github.com/ooc/ooc/internal/ingest/dictionary"
	"github.com/ooc/ooc/internal/ingest/scratch"
	"github.com/ooc/ooc/internal/raw"
)

// A naming says where the child's ids come from.
type naming int

const (
	groupNumbers naming = iota
	parentIntegers
	parentTexts
	// parentTextsAsIntegers is for text ids of which all that are kept spell integers. An ingest of
	// them would order them as numbers.
	parentTextsAsIntegers
)

// findVertices gives the assembly the child's vertices in id order.
func (d *deriving) findVertices() {
	switch {
	case !d.namesByRank():
		d.writeVertices(groupNumbers)
	case !d.Graph.TextIDs:
		d.writeVertices(parentIntegers)
	case !d.writeVertices(parentTexts):
		d.writeVertices(parentTextsAsIntegers)
	}
}

// writeVertices also writes the file of members, in the vertices' order: each one's position times
// two, plus one if it is the first of its vertex. It reports whether the naming was the right one.
func (d *deriving) writeVertices(ids naming) bool {
	scope := scratch.Scope{Dir: d.assembly.Scratch()}
	defer scope.Clear()
	parent := d.openParent()
	defer parent.close()

	memory := d.assembly.Usable() - readerBytes
	members := newCollector[member](d, memory*3/4, int64(d.Graph.Vertices))
	defer members.Close()
	d.takeCensus(members, ids, memory/4)

	out := vertexWriter{
		deriving: d, naming: ids, parent: parent,
		members: scope.Create(), vertices: dictionary.NewRunWriter(&scope, ids == parentTexts),
	}
	out.write(members)
	if ids == parentTexts && !out.sawText {
		return false
	}
	d.assembly.SetVertices(out.vertices.Finish())
	d.notes.Members = out.members.Finish()
	return true
}

// newCollector returns a Collector for at most so many records.
func newCollector[V any](d *deriving, memory, records int64) *extsort.Collector[V] {
	enough := 2 * records * int64(raw.Size[extsort.Record[V]]())
	dir := d.assembly.Scratch()
	return extsort.NewCollector[V](min(memory, enough), func() (extsort.File, error) {
		return dir.FS.Create(dir.PathOf(scratch.NewFile()))
	})
}

var errNoVertex = fault.Invalid("the selection keeps no vertex, and a graph needs at least one")

// A vertexWriter makes a vertex of each group of members.
type vertexWriter struct {
	*deriving
	naming   naming
	parent   *parentReader
	members  *scratch.Writer
	vertices *dictionary.RunWriter
	entry    dictionary.Entry
	// sawText is set by the first id that does not spell an integer.
	sawText bool
}

func (w *vertexWriter) write(members *extsort.Collector[member]) {
	group := int64(NoGroup)
	for batch := range members.Drain() {
		fault.Throw(w.ctx.Err())
		for _, record := range batch {
			code := 2 * uint64(record.Value.position)
			if next := groupOf(record.Key); next != group {
				w.endVertex(group)
				group = next
				code++
			}
			w.members.Uvarint(code)
			w.entry.Degree += uint64(record.Value.degree)
		}
	}
	if group == NoGroup {
		fault.Throw(errNoVertex)
	}
	w.endVertex(group)
}

func (w *vertexWriter) endVertex(group int64) {
	if group == NoGroup {
		return
	}
	entry, rank := &w.entry, uint32(group)
	switch w.naming {
	case groupNumbers:
		entry.Number, entry.Negative = uint64(group), group < 0
	case parentIntegers:
		entry.Number, entry.Negative = w.parent.Number(rank), rank < w.Graph.NegativeIDs
	case parentTexts:
		entry.Text = w.parent.AppendID(entry.Text[:0], rank)
		if !w.sawText {
			_, _, isInteger := edgeio.ParseInteger(entry.Text)
			w.sawText = !isInteger
		}
	case parentTextsAsIntegers:
		rank = rankInNumberOrder(group)
		entry.Text = w.parent.AppendID(entry.Text[:0], rank)
		entry.Number, entry.Negative, _ = edgeio.ParseInteger(entry.Text)
	}
	if w.shape.Labelled {
		entry.Label = w.parent.AppendLabel(entry.Label[:0], rank)
	}
	w.vertices.Add(entry)
	entry.Degree = 0
}

// inNumberOrder maps the rank of a text id that spells an integer to a group that sorts as the
// integer does. Among those of one sign and length, that is the order of rank, or its reverse.
func inNumberOrder(id []byte, rank uint32) int64 {
	group := int64(len(id))<<32 | int64(rank)
	if id[0] == '-' {
		return -group
	}
	return group
}

func rankInNumberOrder(group int64) uint32 { return uint32(max(group, -group)) }

// keyOf maps groups to keys of the same order, and groupOf maps them back.
func keyOf(group int64) uint64 { return uint64(group) ^ 1<<63 }
func groupOf(key uint64) int64 { return int64(key ^ 1<<63) }
