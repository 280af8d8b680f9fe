package dictionary

import (
	"bytes"
	"encoding/binary"
	"hash/maphash"
	"math/bits"

	"github.com/ooc/ooc/formats"
	"github.com/ooc/ooc/ingest/scratch"
	"github.com/ooc/ooc/internal/extsort"
	"github.com/ooc/ooc/internal/raw"
)

// MaxSlots is the size of the largest Table. A position for each slot fits the least budget, so an
// ingest can carry on in less memory than it began with.
const MaxSlots = 1 << 22

// A cell's Key is an integer id, or the hash of a text id.
type cell = extsort.Record[tally]

type tally struct {
	degree uint32
	tag    uint32 // 0 in a free cell; else the sign of an integer id, or the note of a text id
}

const (
	nonNegative = 1
	negative    = 2
)

// A note is an offset in the arena, where a slot, a length and so many bytes of text lie.
const (
	noteHeader = 4 + 2
	// rowBytes is the most that one edge, or one vertex with its label, adds to the arena.
	rowBytes = 2 * (noteHeader + formats.MaxIDBytes)
)

// A Table is a hash table that counts the edge ends of each id. An id stays in the slot that it
// first gets, so edges can be written down as slots at once. A Table is at most half full.
type Table struct {
	text   bool
	cells  []cell
	used   int
	labels []uint32 // a note for each slot, if there are labels
	arena  []byte
	seed   maphash.Seed
}

// Kind says what a Table must hold.
type Kind struct{ Text, Labelled bool }

// NewTable returns a Table of at most so many slots, in about so many bytes of the desk's.
func NewTable(desk *scratch.Desk, kind Kind, slots, memory int) *Table {
	fixed, guess := raw.Size[cell](), 0 // bytes a slot, outside the arena and in it
	if kind.Labelled {
		fixed, guess = fixed+4, guess+8
	}
	if kind.Text {
		guess += 8
	}
	slots = 1 << (bits.Len(uint(max(16, min(slots, MaxSlots, memory/(fixed+guess))))) - 1)
	t := &Table{text: kind.Text, cells: scratch.Make[cell](desk, slots), seed: maphash.MakeSeed()}
	if kind.Labelled {
		t.labels = scratch.Make[uint32](desk, slots)
	}
	if guess > 0 {
		t.arena = scratch.Make[byte](desk, max(2*rowBytes, min(memory-fixed*slots, 256*slots)))[:1] // no note is 0
	}
	return t
}

// Slots returns the size of the table.
func (t *Table) Slots() int { return len(t.cells) }

// Text reports whether the table holds text ids.
func (t *Table) Text() bool { return t.text }

// Room returns how many more rows are sure to fit. A row is an edge, or a vertex and its label.
func (t *Table) Room() int {
	rows := (len(t.cells)/2 - t.used) / 2
	if t.arena != nil {
		rows = min(rows, (cap(t.arena)-len(t.arena))/rowBytes)
	}
	return rows
}

// Add finds slots for the batch's ids from the given one on, and adds degree to that of each.
// A batch with text needs a Table of text.
func (t *Table) Add(batch *formats.Batch, from int, slots []uint32, degree uint32) {
	if !t.text && len(batch.Negative) == 0 {
		t.addNatural(batch.Numbers[from:], slots, degree)
		return
	}
	var digits [20]byte
	for i := range slots {
		isNegative := len(batch.Negative) > 0 && batch.Negative[from+i]
		switch {
		case batch.Text.Len() > 0:
			slots[i] = t.findText(batch.Text.At(from + i))
		case t.text:
			slots[i] = t.findText(AppendDecimal(digits[:0], batch.Numbers[from+i], isNegative))
		case isNegative:
			slots[i] = t.findNumber(batch.Numbers[from+i], negative)
		default:
			slots[i] = t.findNumber(batch.Numbers[from+i], nonNegative)
		}
		t.cells[slots[i]].Value.degree += degree
	}
}

// addNatural keeps the commonest case free of calls, so that its cache misses overlap.
func (t *Table) addNatural(numbers []uint64, slots []uint32, degree uint32) {
	cells, mask := t.cells, uint32(len(t.cells)-1)
	for i, number := range numbers[:len(slots)] {
		slot := home(number, mask)
		if cell := &cells[slot]; cell.Key != number || cell.Value.tag != nonNegative {
			slot = t.findNumber(number, nonNegative)
		}
		cells[slot].Value.degree += degree
		slots[i] = slot
	}
}

// home is the first slot that a number tries. Numbers below the size of the table keep their own,
// so dense ids never collide, and near ones stay near.
func home(number uint64, mask uint32) uint32 {
	return (uint32(number) + scramble(number&^uint64(mask))) & mask
}

func scramble(number uint64) uint32 {
	high, low := bits.Mul64(number, 0x9e3779b97f4a7c15)
	return uint32((high ^ low) * 0xbf58476d1ce4e5b9 >> 32)
}

// findNumber probes in strides that differ by number, since dense ids fill long rows of slots.
func (t *Table) findNumber(number uint64, sign uint32) uint32 {
	mask := uint32(len(t.cells) - 1)
	for slot, stride := home(number, mask), scramble(^number)|1; ; slot = (slot + stride) & mask {
		switch cell := &t.cells[slot]; {
		case cell.Key == number && cell.Value.tag == sign:
			return slot
		case cell.Value.tag == 0:
			cell.Key, cell.Value.tag = number, sign
			t.used++
			return slot
		}
	}
}

func (t *Table) findText(text []byte) uint32 {
	hash, mask := maphash.Bytes(t.seed, text), uint32(len(t.cells)-1)
	for slot := uint32(hash) & mask; ; slot = (slot + 1) & mask {
		switch cell := &t.cells[slot]; {
		case cell.Value.tag == 0:
			cell.Key, cell.Value.tag = hash, t.note(slot, text)
			t.used++
			return slot
		case cell.Key == hash && bytes.Equal(t.textOf(cell.Value.tag), text):
			return slot
		}
	}
}

// Label offers a label for the id in a slot.
func (t *Table) Label(slot uint32, label []byte) {
	if prefers(label, t.labelOf(slot)) {
		t.labels[slot] = t.note(slot, label)
	}
}

func (t *Table) labelOf(slot uint32) []byte {
	if t.labels == nil || t.labels[slot] == 0 {
		return nil
	}
	return t.textOf(t.labels[slot])
}

func (t *Table) note(slot uint32, text []byte) uint32 {
	note := uint32(len(t.arena))
	t.arena = binary.LittleEndian.AppendUint32(t.arena, slot)
	t.arena = binary.LittleEndian.AppendUint16(t.arena, uint16(len(text)))
	t.arena = append(t.arena, text...)
	return note
}

func (t *Table) slotOf(note uint32) uint32 { return binary.LittleEndian.Uint32(t.arena[note:]) }

func (t *Table) textOf(note uint32) []byte {
	return t.arena[note+noteHeader:][:binary.LittleEndian.Uint16(t.arena[note+4:])]
}
