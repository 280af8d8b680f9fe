package dictionary

import (
	"encoding/binary"
	"math/bits"

	"github.com/ooc/ooc/internal/edgeio"
	"github.com/ooc/ooc/internal/extsort"
	"github.com/ooc/ooc/internal/ingest/scratch"
)

const (
	// MaxCells is the size of the largest Table. A position for each of its slots fits the least
	// budget, so an ingest can carry on in less memory than it began with.
	MaxCells = 1 << 23
	// A Table starts with about firstCells, for the sake of small inputs, and grows by a factor.
	firstCells = 1 << 14
	growth     = 4
	// touched is how many cells are fetched into the cache at a time.
	touched = 256
)

// A Table is a hash table that counts the edge ends of each id, up to 2^32. Ids get their slots in
// the order in which they come, so edges can be written down as slots at once, and frequent ids lie together.
type Table struct {
	ids   idSet
	text  bool
	marks marks
}

// An idSet is the part of a Table that differs for integer and text ids.
type idSet interface {
	// room returns how many more ids are sure to fit. It grows if it must and can.
	room() int
	count() int
	add(batch *edgeio.Batch, from int, slots []uint32, degree uint32)
	// drain yields the ids in order, with their degrees, and leaves the set empty.
	drain(yield func(entry *Entry, slot uint32))
}

// A cell holds an id while a Table sorts it, and an integer id before that too.
type cell = extsort.Record[tally]

type tally struct {
	degree uint32
	// tag says where the rest is: the slot of an integer id, or the note of a text id. It is 0 in a free cell.
	tag uint32
}

// Kind says what a Table must hold.
type Kind struct{ Text, Labelled bool }

// NewTable returns a Table of at most so many cells, in about so many bytes of the scope's.
func NewTable(scope *scratch.Scope, kind Kind, cells, memory int) *Table {
	t := &Table{text: kind.Text}
	cells = min(cells, MaxCells)
	if kind.Labelled {
		t.marks.texts = scratch.Make[byte](scope, max(4*labelBytes, min(memory/3, 128*cells)))[:1] // no offset is 0
		memory = memory * 9 / 16
	}
	if kind.Text {
		cells = powerOfTwo(min(cells, memory/textCellBytes))
		t.ids = newTextSet(scope, cells, memory)
	} else {
		cells = powerOfTwo(min(cells, memory/numberCellBytes))
		t.ids = newNumberSet(scope, cells)
	}
	t.marks.listed = scratch.Make[uint8](scope, cells/8)
	if kind.Labelled {
		t.marks.labels = scratch.Make[uint32](scope, cells)
	}
	return t
}

// powerOfTwo rounds a number of cells down.
func powerOfTwo(cells int) int { return 1 << (bits.Len(uint(max(16, cells))) - 1) }

// leastCells returns the size from which a Table grows to a given one.
func leastCells(cells int) int {
	for cells > growth*firstCells {
		cells /= growth
	}
	return cells
}

// Slots returns one more than the greatest slot.
func (t *Table) Slots() int { return t.ids.count() }

// Text reports whether the table holds text ids.
func (t *Table) Text() bool { return t.text }

// Room returns how many more rows are sure to fit. A row is an edge, or a vertex and its label.
func (t *Table) Room() int {
	rows := t.ids.room() / 2
	if texts := t.marks.texts; texts != nil {
		rows = min(rows, (cap(texts)-len(texts))/labelBytes)
	}
	return rows
}

// Add finds slots for the batch's ids from the given one on, and adds degree to that of each.
// A batch with text needs a Table of text.
func (t *Table) Add(batch *edgeio.Batch, from int, slots []uint32, degree uint32) {
	t.ids.add(batch, from, slots, degree)
}

// Write turns the table into a run, and leaves it empty. That is quicker than the page faults of a new one.
func (t *Table) Write(scope *scratch.Scope) SortedRun { return t.write(scope, nil) }

// write records renamed[slot] in place of each slot, unless renamed is nil.
func (t *Table) write(scope *scratch.Scope, renamed []uint32) SortedRun {
	entries, slots := NewRunWriter(scope, t.text), scope.Create()
	t.ids.drain(func(entry *Entry, slot uint32) {
		if t.marks.used {
			entry.Listed, entry.Label = t.marks.isListed(slot), t.marks.labelOf(slot)
		}
		entries.Add(entry)
		if renamed != nil {
			slot = renamed[slot]
		}
		slots.Uint32(slot)
	})
	run := entries.Finish()
	run.Slots = slots.Finish()
	t.marks.reset(int(run.Count))
	return run
}

// marks holds what a list of vertices says of the id in each slot.
type marks struct {
	used   bool
	listed []uint8 // a bit for each slot
	// labels has, if there are labels, an offset for each slot. A length and so many bytes lie there in texts.
	labels []uint32
	texts  []byte
}

// labelBytes is the most that a label takes.
const labelBytes = 2 + edgeio.MaxIDBytes

// MarkListed records that the id in a slot is in the list of vertices.
func (t *Table) MarkListed(slot uint32) {
	t.marks.used = true
	t.marks.listed[slot/8] |= 1 << (slot % 8)
}

// Label offers a label for the id in a slot.
func (t *Table) Label(slot uint32, label []byte) {
	if m := &t.marks; prefers(label, m.labelOf(slot)) {
		m.used = true
		m.labels[slot] = uint32(len(m.texts))
		m.texts = append(binary.LittleEndian.AppendUint16(m.texts, uint16(len(label))), label...)
	}
}

func (m *marks) isListed(slot uint32) bool { return m.listed[slot/8]>>(slot%8)&1 != 0 }

func (m *marks) labelOf(slot uint32) []byte {
	if m.labels == nil || m.labels[slot] == 0 {
		return nil
	}
	label := m.texts[m.labels[slot]:]
	return label[2:][:binary.LittleEndian.Uint16(label)]
}

func (m *marks) reset(slots int) {
	if m.used {
		clear(m.listed[:(slots+7)/8])
		clear(m.labels[:min(slots, len(m.labels))])
		m.texts = m.texts[:min(1, len(m.texts))]
		m.used = false
	}
}

// AsText turns the run of a Table of integers into runs of text, as many as memory makes it take.
// Their slots are still those of that Table.
func (r SortedRun) AsText(scope *scratch.Scope, labelled bool, memory int) (runs []SortedRun) {
	entries, slots := r.Open(scope), scope.Open(r.Slots)
	table := NewTable(scope, Kind{Text: true, Labelled: labelled}, 8*int(r.Count), memory*4/5)
	oldSlots := scratch.Make[uint32](scope, int(min(r.Count, int64(memory/20))))
	piece := scratch.Scope{Dir: scope.Dir}
	defer piece.Clear()
	var id edgeio.Batch
	var slot [1]uint32
	for slots.More() {
		for table.Room() > 0 && table.Slots() < len(oldSlots) && entries.Next() {
			id.Reset()
			id.AddNumber(entries.Number, entries.Negative)

			table.Add(&id, 0, slot[:], uint32(entries.Degree))
			oldSlots[slot[0]] = slots.Uint32()
			table.Label(slot[0], entries.Label)
			if entries.Listed {
				table.MarkListed(slot[0])
			}
		}
		runs = append(runs, table.write(&piece, oldSlots))
		piece.Clear()
	}
	return runs
}
