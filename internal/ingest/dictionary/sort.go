package dictionary

import (
	"bytes"
	"encoding/binary"
	"math"
	"math/bits"
	"slices"

	"github.com/ooc/ooc/internal/extsort"
)

func (s *textSet) drain(yield func(entry *Entry, slot uint32)) {
	room := fromEnd[cell](s.space, 2*s.used)
	cells, note := room[:s.used], uint32(1)
	for i := range cells {
		cells[i].Value.tag = note
		note = s.after(note)
	}
	s.sort(cells, room[s.used:], 0)
	var entry Entry
	for i, cell := range cells {
		s.warm(cells, i)
		header := s.header(cell.Value.tag)
		entry.Text, entry.Degree = s.textOf(cell.Value.tag), uint64(header.degree)
		yield(&entry, header.slot)
	}
	clear(s.cells)
	s.end, s.used = 1, 0
}

// warm is warmNotes for the cell at an index and those after it, if the index starts a batch.
func (s *textSet) warm(cells []cell, index int) {
	if index%touched == 0 {
		s.warmCells(cells[index:min(index+touched, len(cells))])
	}
}

func (s *textSet) warmCells(cells []cell) {
	var notes [touched]uint32
	for i := range cells {
		notes[i] = cells[i].Value.tag
	}
	s.warmNotes(notes[:len(cells)])
}

func sortCells(cells, spare []cell) {
	sorted, _ := extsort.Radix(cells, spare[:len(cells)], math.MaxUint64)
	if &sorted[0] != &cells[0] {
		copy(cells, sorted)
	}
}

// fewCells are sorted faster by comparing them than by radix.
const fewCells = 64

// sort orders cells whose texts agree up to depth, by the eight bytes after their shared prefix.
func (s *textSet) sort(cells, spare []cell, depth int) {
	rest := func(c cell) []byte {
		text := s.textOf(c.Value.tag)
		return text[min(depth, len(text)):]
	}
	longest := 0
	if len(cells) > fewCells {
		shared := rest(cells[0])
		for i := 0; i < len(cells) && (len(shared) > 0 || longest == 0); i++ {
			s.warm(cells, i)
			text := rest(cells[i])
			shared = shared[:sharedPrefix(shared, text)]
			longest = max(longest, len(text))
		}
		depth += len(shared)
	}
	if longest == 0 { // too few, or they differ only in how many zero bytes end them
		slices.SortFunc(cells, func(a, b cell) int { return bytes.Compare(s.textOf(a.Value.tag), s.textOf(b.Value.tag)) })
		return
	}
	for i, cell := range cells {
		s.warm(cells, i)
		cells[i].Key = firstWord(rest(cell))
	}
	sortCells(cells, spare)
	for len(cells) > 1 {
		equal := 1
		for equal < len(cells) && cells[equal].Key == cells[0].Key {
			equal++
		}
		if equal > 1 {
			s.sort(cells[:equal], spare, depth+8)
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
