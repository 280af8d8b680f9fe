package dictionary

import (
	"bytes"
	"encoding/binary"
	"math"
	"math/bits"
	"slices"

	"github.com/ooc/ooc/internal/extsort"
	"github.com/ooc/ooc/internal/ingest/scratch"
)

// Write turns the table into a run. The table is spent.
func (t *Table) Write(scope *scratch.Scope) SortedRun {
	return t.write(scope, func(slot uint32) uint32 { return slot })
}

func (t *Table) write(scope *scratch.Scope, recorded func(slot uint32) uint32) SortedRun {
	entries, slots := NewRunWriter(scope, t.text), scope.Create()
	t.inOrder(func(entry *Entry, slot uint32) {
		entry.Listed = entry.Degree&listed != 0
		entry.Degree &^= listed
		entry.Label = t.labelOf(slot)
		entries.Add(entry)
		slots.Uint32(recorded(slot))
	})
	run := entries.Finish()
	run.Slots = slots.Finish()
	return run
}

func (t *Table) inOrder(yield func(entry *Entry, slot uint32)) {
	cells, negatives := t.pack()
	spare := t.cells[len(cells):]
	var entry Entry
	if t.text {
		t.sortText(cells, spare, 0)
		for i, cell := range cells {
			t.warm(cells, i)
			entry.Text, entry.Degree = t.textOf(cell.Value.tag), uint64(cell.Value.degree)
			yield(&entry, t.slotOf(cell.Value.tag))
		}
		return
	}
	yieldSorted := func(cells []cell) {
		sortCells(cells, spare)
		for _, cell := range cells {
			entry.Number, entry.Degree = cell.Key, uint64(cell.Value.degree)
			yield(&entry, cell.Value.tag)
		}
	}
	entry.Negative = true
	yieldSorted(cells[:negatives])
	entry.Negative = false
	for number, degree := range t.small {
		degree += uint32(t.recent[number])
		if degree != 0 {
			entry.Number, entry.Degree = uint64(number), uint64(degree&^present)
			yield(&entry, uint32(number))
		}
	}
	yieldSorted(cells[negatives:])
}

// pack moves the cells in use to the front, negative ids first, which frees the other half for
// sorting. The tag of an integer id becomes the slot that it had.
func (t *Table) pack() (cells []cell, negatives int) {
	for at, used := 0, 0; used < t.used; at++ {
		cell := t.cells[at]
		tag := cell.Value.tag
		if !t.text {
			cell.Value.tag = uint32(len(t.small) + at)
		}
		t.cells[used] = cell
		if tag == negative && !t.text {
			t.cells[used], t.cells[negatives] = t.cells[negatives], cell
			negatives++
		}
		used += int(min(tag, 1))
	}
	return t.cells[:t.used], negatives
}

func sortCells(cells, spare []cell) {
	sorted, _ := extsort.Radix(cells, spare[:len(cells)], math.MaxUint64)
	copy(cells, sorted)
}

// fewCells are sorted faster by comparing them than by radix.
const fewCells = 64

// sortText orders cells whose texts agree up to depth, by the eight bytes after their shared prefix.
func (t *Table) sortText(cells, spare []cell, depth int) {
	rest := func(c cell) []byte {
		text := t.textOf(c.Value.tag)
		return text[min(depth, len(text)):]
	}
	longest := 0
	if len(cells) > fewCells {
		shared := rest(cells[0])
		for i := 0; i < len(cells) && (len(shared) > 0 || longest == 0); i++ {
			t.warm(cells, i)
			text := rest(cells[i])
			shared = shared[:sharedPrefix(shared, text)]
			longest = max(longest, len(text))
		}
		depth += len(shared)
	}
	if longest == 0 { // too few, or they differ only in how many zero bytes end them
		slices.SortFunc(cells, func(a, b cell) int { return bytes.Compare(t.textOf(a.Value.tag), t.textOf(b.Value.tag)) })
		return
	}
	for i, cell := range cells {
		t.warm(cells, i)
		cells[i].Key = firstWord(rest(cell))
	}
	sortCells(cells, spare)
	for len(cells) > 1 {
		equal := 1
		for equal < len(cells) && cells[equal].Key == cells[0].Key {
			equal++
		}
		if equal > 1 {
			t.sortText(cells[:equal], spare, depth+8)
		}
		cells = cells[equal:]
	}
}

// firstWord returns the first eight bytes of text, padded with zeros, as a number that sorts alike.
func firstWord(text []byte) uint64 {
	if len(text) >= 8 {
		return binary.BigEndian.Uint64(text)
	}
	var word [8]byte
	copy(word[:], text)
	return binary.BigEndian.Uint64(word[:])
}

func sharedPrefix(a, b []byte) int {
	i, most := 0, min(len(a), len(b))
	for ; i+8 <= most; i += 8 {
		if differ := binary.LittleEndian.Uint64(a[i:]) ^ binary.LittleEndian.Uint64(b[i:]); differ != 0 {
			return i + bits.TrailingZeros64(differ)/8
		}
	}
	for i < most && a[i] == b[i] {
		i++
	}
	return i
}

// AsText turns the run of a Table of integers into runs of text, as many as memory makes it take.
// Their slots are still those of that Table.
func (r SortedRun) AsText(scope *scratch.Scope, labelled bool, memory int) (runs []SortedRun) {
	entries, slots := r.Open(scope), scope.Open(r.Slots)
	piece := scratch.Scope{Dir: scope.Dir}
	defer piece.Clear()
	for slots.More() {
		table := NewTable(&piece, Kind{Text: true, Labelled: labelled}, 8*int(r.Count), memory*4/5)
		oldSlots := scratch.Make[uint32](&piece, table.Slots())
		for table.Room() > 0 && entries.Next() {
			slot := table.addInteger(entries.Number, entries.Negative, uint32(entries.Degree))
			oldSlots[slot] = slots.Uint32()
			table.Label(slot, entries.Label)
			if entries.Listed {
				table.MarkListed(slot)
			}
		}
		runs = append(runs, table.write(&piece, func(slot uint32) uint32 { return oldSlots[slot] }))
		piece.Clear()
	}
	return runs
}
