package dictionary

import (
	"bytes"
	"hash/maphash"
	"math"

	"github.com/ooc/ooc/internal/edgeio"
	"github.com/ooc/ooc/internal/ingest/scratch"
	"github.com/ooc/ooc/internal/raw"
)

// A note is the offset of a text id. A noteHeader lies there, and then the text.
type noteHeader struct {
	slot, degree uint32
	length       uint16
}

// A textCell is free if its note is 0.
type textCell struct{ hash, note uint32 }

const (
	noteBytes = 4 + 4 + 2
	// sortBytes is what each id takes while it is sorted: two cells.
	sortBytes = 2 * 16
	// textCellBytes is the least memory that is worth a cell: the shortest ids would fill half of them.
	textCellBytes = (noteBytes + sortBytes + 4) / 2
)

// A textSet is the idSet of text. Its notes fill space from the start. At the end lie its cells, or the
// room to sort, so it takes as many ids as their lengths allow.
type textSet struct {
	space []byte
	// end is where the next note goes.
	end   uint32
	cells []textCell
	most  int
	used  int
	seed  maphash.Seed
	// spelt has integer ids as text.
	spelt  edgeio.Strings
	warmed uint32 // keeps the compiler from dropping reads that only fill the cache
}

// idBytes is the most that one id adds to a textSet.
const idBytes = noteBytes + edgeio.MaxIDBytes + sortBytes

func newTextSet(scope *scratch.Scope, cells, memory int) *textSet {
	size := min(memory, 512*cells, math.MaxInt32)&^63 + 16<<10
	s := &textSet{space: scratch.Make[byte](scope, size), end: 1, most: cells, seed: maphash.MakeSeed()}
	s.cells = fromEnd[textCell](s.space, leastCells(cells))
	return s
}

// fromEnd views the end of space as count values.
func fromEnd[T any](space []byte, count int) []T {
	return raw.View[T](space[len(space)-count*raw.Size[T]():], count)
}

func (s *textSet) count() int { return s.used }

func (s *textSet) room() int {
	if s.freeCells() < 2*ItemEdges && len(s.cells) < s.most && s.freeBytes(2*len(s.cells)) > 2*idBytes {
		s.grow()
	}
	return min(s.freeCells(), s.freeBytes(len(s.cells))/idBytes)
}

func (s *textSet) freeCells() int { return len(s.cells)/8*5 - s.used }

// freeBytes returns what would be left beside so many cells.
func (s *textSet) freeBytes(cells int) int {
	return len(s.space) - int(s.end) - max(cells*raw.Size[textCell](), s.used*sortBytes)
}

func (s *textSet) grow() {
	cells := min(growth*len(s.cells), s.most)
	if s.freeBytes(cells) < len(s.space)/4 {
		cells = 2 * len(s.cells)
	}
	s.cells = fromEnd[textCell](s.space, cells)
	clear(s.cells)
	for note := uint32(1); note < s.end; note = s.after(note) {
		hash := s.hash(s.textOf(note))
		at := int(hash)
		for s.cells[at&(cells-1)].note != 0 {
			at++
		}
		s.cells[at&(cells-1)] = textCell{hash, note}
	}
}

func (s *textSet) hash(text []byte) uint32 { return uint32(maphash.Bytes(s.seed, text)) }

func (s *textSet) header(note uint32) *noteHeader { return raw.First[noteHeader](s.space[note:]) }

func (s *textSet) textOf(note uint32) []byte {
	return s.space[note+noteBytes:][:s.header(note).length]
}

// after returns the next note.
func (s *textSet) after(note uint32) uint32 { return note + noteBytes + uint32(s.header(note).length) }

func (s *textSet) add(batch *edgeio.Batch, from int, slots []uint32, degree uint32) {
	texts := &batch.Text
	if !batch.IsText() {
		s.spelt.Reset()
		for i := from; i < from+len(slots); i++ {
			s.spelt.AppendInteger(batch.Numbers[i], len(batch.Negative) > 0 && batch.Negative[i])
		}
		texts, from = &s.spelt, 0
	}
	for at := 0; at < len(slots); at += touched {
		s.addSome(texts, from+at, slots[at:min(at+touched, len(slots))], degree)
	}
}

// addSome touches the cells of some texts, and then the notes that they lead to, before it uses
// either. So those cache misses overlap.
func (s *textSet) addSome(texts *edgeio.Strings, from int, slots []uint32, degree uint32) {
	var hashes [touched]uint32
	for i := range slots {
		hashes[i] = s.hash(texts.At(from + i))
	}
	cells, sum := s.cells, uint32(0)
	for _, hash := range hashes[:len(slots)] {
		sum += cells[int(hash)&(len(cells)-1)].note
	}
	s.warmed = sum
	// Ids whose hash is new are added at once. The others wait.
	var waiting, notes [touched]uint32
	count := 0
	for i, hash := range hashes[:len(slots)] {
		if cell := s.probe(hash, hash); cell.note == 0 {
			slots[i] = s.insert(cell, hash, texts.At(from+i), degree)
		} else {
			waiting[count], notes[count] = uint32(i), cell.note
			count++
		}
	}
	s.warmNotes(notes[:count])
	for n, i := range waiting[:count] {
		if text := texts.At(from + int(i)); bytes.Equal(s.textOf(notes[n]), text) {
			slots[i] = s.countAt(notes[n], degree)
		} else {
			slots[i] = s.addColliding(text, hashes[i], degree)
		}
	}
}

// probe returns the first cell from a given one on that is free or has a hash.
func (s *textSet) probe(first, hash uint32) *textCell {
	for at := int(first); ; at++ {
		if cell := &s.cells[at&(len(s.cells)-1)]; cell.note == 0 || cell.hash == hash {
			return cell
		}
	}
}

// addColliding adds a text whose hash some other has.
func (s *textSet) addColliding(text []byte, hash, degree uint32) (slot uint32) {
	for first := hash; ; first++ {
		cell := s.probe(first, hash)
		if cell.note == 0 {
			return s.insert(cell, hash, text, degree)
		}
		if bytes.Equal(s.textOf(cell.note), text) {
			return s.countAt(cell.note, degree)
		}
	}
}

func (s *textSet) countAt(note, degree uint32) (slot uint32) {
	header := s.header(note)
	header.degree += degree
	return header.slot
}

func (s *textSet) insert(free *textCell, hash uint32, text []byte, degree uint32) (slot uint32) {
	slot = uint32(s.used)
	*free = textCell{hash, s.end}
	*s.header(s.end) = noteHeader{slot, degree, uint16(len(text))}
	s.end += noteBytes + uint32(copy(s.space[s.end+noteBytes:], text))
	s.used++
	return slot
}

// warmNotes brings the start of some notes into the cache.
func (s *textSet) warmNotes(notes []uint32) {
	const usualBytes = noteBytes + 32 - 1
	space, sum := s.space, byte(0)
	for _, note := range notes {
		sum += space[note] + space[note+usualBytes]
	}
	s.warmed = uint32(sum)
}
