package dictionary

import (
	"bytes"
	"encoding/binary"
	"hash/maphash"
	"math/bits"
	"slices"
	"strconv"

	"github.com/ooc/ooc/internal/edgeio"
	"github.com/ooc/ooc/internal/extsort"
	"github.com/ooc/ooc/internal/ingest/scratch"
	"github.com/ooc/ooc/internal/raw"
)

const (
	// MaxCells is the size of the largest Table. A position for each of its slots fits the least
	// budget, so an ingest can carry on in less memory than it began with.
	MaxCells     = 1 << 21
	smallPerCell = 2
	// present marks a small id that was seen, even if in no edge.
	present = 1 << 31
	// listed marks the degree of an id that is in the list of vertices.
	listed = 1 << 30
	// touched is how many cells are fetched into the cache at a time.
	touched = 256
)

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
	rowBytes = 2 * (noteHeader + edgeio.MaxIDBytes)
)

// A Table counts the edge ends of each id, up to 2^30. An id stays in the slot that it first gets,
// so edges can be written down as slots at once.
type Table struct {
	text bool
	// small has the degrees of the least integers from 0, each of which is its own slot.
	small []uint32
	// recent holds a further part of each of those degrees. Being small, it stays in the cache.
	recent []uint8
	// cells is a hash table, at most half full, of all other ids. Their slots come next.
	cells  []cell
	warmed uint32 // keeps the compiler from dropping reads that only fill the cache
	used   int
	labels []uint32 // a note for each slot, if there are labels
	arena  []byte
	seed   maphash.Seed
}

// Kind says what a Table must hold.
type Kind struct{ Text, Labelled bool }

// NewTable returns a Table of at most so many cells, in about so many bytes of the scope's.
func NewTable(scope *scratch.Scope, kind Kind, cells, memory int) *Table {
	// For each cell: so many small ids, so many bytes outside the arena, and a guess at those in it.
	small, fixed, guess := smallPerCell, raw.Size[cell]()+5*smallPerCell, 0
	if kind.Text {
		small, fixed, guess = 0, raw.Size[cell](), 8
	}
	if kind.Labelled {
		fixed, guess = fixed+4*(1+small), guess+8
	}
	cells = 1 << (bits.Len(uint(max(16, min(cells, MaxCells, memory/(fixed+guess))))) - 1)
	t := &Table{text: kind.Text, seed: maphash.MakeSeed()}
	t.small, t.recent = scratch.Make[uint32](scope, small*cells), scratch.Make[uint8](scope, small*cells)
	t.cells = scratch.Make[cell](scope, cells)
	if kind.Labelled {
		t.labels = scratch.Make[uint32](scope, t.Slots())
	}
	if guess > 0 {
		t.arena = scratch.Make[byte](scope, max(2*rowBytes, min(memory-fixed*cells, 256*cells)))[:1] // no note is 0
	}
	return t
}

// Reset empties the table. That is quicker than the page faults of a new one.
func (t *Table) Reset() {
	if t.used > 0 {
		clear(t.cells)
	}
	clear(t.small)
	clear(t.recent)
	clear(t.labels)
	t.used = 0
	t.arena = t.arena[:min(1, len(t.arena))]
}

// Slots returns one more than the greatest slot.
func (t *Table) Slots() int { return len(t.small) + len(t.cells) }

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
func (t *Table) Add(batch *edgeio.Batch, from int, slots []uint32, degree uint32) {
	switch {
	case batch.Text.Len() > 0:
		t.addTexts(&batch.Text, from, slots, degree)
	case !t.text && len(batch.Negative) == 0 && degree == 1:
		for at := 0; at < len(slots); at += touched {
			t.addNatural(batch.Numbers[from+at:], slots[at:min(at+touched, len(slots))])
		}
	default:
		for i := range slots {
			slots[i] = t.addInteger(batch.Numbers[from+i], len(batch.Negative) > 0 && batch.Negative[from+i], degree)
		}
	}
}

func (t *Table) addInteger(number uint64, isNegative bool, degree uint32) uint32 {
	switch {
	case t.text:
		text := make([]byte, 0, len("-9223372036854775808"))
		if isNegative {
			text = append(text, '-')
			number = -number
		}
		text = strconv.AppendUint(text, number, 10)
		return t.addText(text, maphash.Bytes(t.seed, text), degree)
	case isNegative:
		return t.addHashed(number, negative, degree)
	case number >= uint64(len(t.small)):
		return t.addHashed(number, nonNegative, degree)
	}
	t.small[number] = (t.small[number] + degree) | present
	return uint32(number)
}

// addNatural is addInteger for the commonest case, and at most touched ids. It first only touches
// the cells of the large ones, so that those cache misses overlap.
func (t *Table) addNatural(numbers []uint64, slots []uint32) {
	numbers = numbers[:len(slots)]
	done := t.addSmall(numbers, slots)
	if done == len(numbers) {
		return
	}
	// They are parted with no branch, as none could be predicted.
	var small, large [touched]uint8
	var smalls, larges uint
	for i := done; i < len(numbers); i++ {
		small[smalls%touched], large[larges%touched] = uint8(i), uint8(i)
		_, isSmall := bits.Sub64(numbers[i], uint64(len(t.small)), 0)
		smalls += uint(isSmall)
		larges += 1 - uint(isSmall)
	}
	for _, i := range small[:smalls] {
		slots[i] = uint32(numbers[i])
		t.count(t.recent, numbers[i])
	}
	for _, i := range large[:larges] {
		slots[i] = home(numbers[i], uint32(len(t.cells)-1))
	}
	cells, tags := t.cells, uint32(0)
	for _, i := range large[:larges] {
		tags += cells[slots[i]].Value.tag
	}
	t.warmed = tags
	for _, i := range large[:larges] {
		if cell := &cells[slots[i]]; cell.Key == numbers[i] && cell.Value.tag == nonNegative {
			cell.Value.degree++
			slots[i] += uint32(len(t.small))
		} else {
			slots[i] = t.addHashed(numbers[i], nonNegative, 1)
		}
	}
}

// addSmall counts numbers up to the first that is not small, and returns how many.
func (t *Table) addSmall(numbers []uint64, slots []uint32) int {
	recent := t.recent
	slots = slots[:len(numbers)]
	for i, number := range numbers {
		if number >= uint64(len(recent)) {
			return i
		}
		slots[i] = uint32(number)
		t.count(recent, number)
	}
	return len(numbers)
}

// count adds one to the degree of a small id. recent is t.recent, which a loop keeps in registers.
func (t *Table) count(recent []uint8, small uint64) {
	count := recent[small] + 1
	recent[small] = count
	if count == 0 {
		t.small[small] += 1 << 8
	}
}

// home is the first cell that a number tries. Near numbers stay near, and never collide there.
func home(number uint64, mask uint32) uint32 {
	return (uint32(number) + scramble(number&^uint64(mask))) & mask
}

func scramble(number uint64) uint32 {
	high, low := bits.Mul64(number, 0x9e3779b97f4a7c15)
	return uint32((high ^ low) * 0xbf58476d1ce4e5b9 >> 32)
}

// addHashed tries the cells of one cache line, and then strides to another. Strides differ by number,
// since dense ids fill long rows of cells.
func (t *Table) addHashed(number uint64, sign, degree uint32) uint32 {
	const lineCells = 4
	mask := uint32(len(t.cells) - 1)
	for first := home(number, mask); ; first = (first + (scramble(^number)|1)*lineCells) & mask {
		for i := range uint32(lineCells) {
			cell := &t.cells[first^i]
			if cell.Value.tag == 0 {
				cell.Key, cell.Value.tag = number, sign
				t.used++
			}
			if cell.Key == number && cell.Value.tag == sign {
				cell.Value.degree += degree
				return uint32(len(t.small)) + (first ^ i)
			}
		}
	}
}

// addTexts first touches the cells of some texts, and then their notes,
// so that those cache misses overlap.
func (t *Table) addTexts(texts *edgeio.Strings, from int, slots []uint32, degree uint32) {
	var hashes [touched]uint64
	for some := range slices.Chunk(slots, touched) {
		for i := range some {
			hashes[i] = maphash.Bytes(t.seed, texts.At(from+i))
		}
		for i := range some {
			some[i] = t.cells[int(hashes[i])&(len(t.cells)-1)].Value.tag
		}
		t.warmNotes(some)
		for i := range some {
			some[i] = t.addText(texts.At(from+i), hashes[i], degree)
		}
		from += len(some)
	}
}

func (t *Table) addText(text []byte, hash uint64, degree uint32) uint32 {
	mask := uint32(len(t.cells) - 1)
	for slot := uint32(hash) & mask; ; slot = (slot + 1) & mask {
		cell := &t.cells[slot]
		if cell.Value.tag == 0 {
			cell.Key, cell.Value.tag = hash, t.note(slot, text)
			t.used++
		}
		if cell.Key == hash && bytes.Equal(t.textOf(cell.Value.tag), text) {
			cell.Value.degree += degree
			return slot
		}
	}
}

// MarkListed records that the id in a slot is in the list of vertices.
func (t *Table) MarkListed(slot uint32) {
	if int(slot) < len(t.small) {
		t.small[slot] |= listed
	} else {
		t.cells[int(slot)-len(t.small)].Value.degree |= listed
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

// warmNotes brings the start of some notes into the cache. The misses overlap here.
func (t *Table) warmNotes(notes []uint32) {
	const lineBytes = 64
	arena, sum := t.arena, byte(0)
	for _, note := range notes {
		sum += arena[note] + arena[min(int(note)+lineBytes/2+noteHeader, len(arena)-1)]
	}
	t.warmed = uint32(sum)
}

// warm is warmNotes for the cell at an index and those after it, if the index starts a batch.
func (t *Table) warm(cells []cell, index int) {
	if index%touched == 0 {
		t.warmCells(cells[index:min(index+touched, len(cells))])
	}
}

func (t *Table) warmCells(cells []cell) {
	var notes [touched]uint32
	for i := range cells {
		notes[i] = cells[i].Value.tag
	}
	t.warmNotes(notes[:len(cells)])
}

func (t *Table) slotOf(note uint32) uint32 { return binary.LittleEndian.Uint32(t.arena[note:]) }

func (t *Table) textOf(note uint32) []byte {
	return t.arena[note+noteHeader:][:binary.LittleEndian.Uint16(t.arena[note+4:])]
}
