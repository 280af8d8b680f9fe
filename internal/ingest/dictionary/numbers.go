package dictionary

import (
	"math"
	"math/bits"

	"github.com/ooc/ooc/internal/edgeio"
	"github.com/ooc/ooc/internal/extsort"
	"github.com/ooc/ooc/internal/ingest/scratch"
	"github.com/ooc/ooc/internal/raw"
)

// numberCellBytes is what a numberSet takes for each cell: the cell, and a share of the smaller tables.
const numberCellBytes = 16 * (growth + 1) / growth

// The tag of an integer id is its slot above these bits.
const (
	nonNegative = 1
	negative    = 2
	signBits    = 2
	signMask    = 1<<signBits - 1
)

// A numberSet is the idSet of integers.
type numberSet struct {
	// cells is at most half full. It lies at one end of space, and grows into the other.
	cells, space []cell
	most         int
	used         int
	warmed       uint32 // keeps the compiler from dropping reads that only fill the cache
}

func newNumberSet(scope *scratch.Scope, cells int) *numberSet {
	s := &numberSet{space: scratch.Make[cell](scope, cells+cells/growth), most: cells}
	s.cells = s.placeOf(leastCells(cells))
	return s
}

// placeOf returns the space of a table of so many cells. It overlaps neither the next larger nor the next smaller.
func (s *numberSet) placeOf(cells int) []cell {
	if bits.Len(uint(s.most/cells))/bits.Len(growth-1)%2 == 0 {
		return s.space[:cells]
	}
	return s.space[s.most:][:cells]
}

func (s *numberSet) count() int { return s.used }

func (s *numberSet) room() int {
	if s.used > len(s.cells)/2-2*ItemEdges && len(s.cells) < s.most {
		s.grow()
	}
	return len(s.cells)/2 - s.used
}

func (s *numberSet) grow() {
	old := s.cells
	s.cells = s.placeOf(growth * len(old))
	for _, moved := range pack(old, s.used) {
		*s.find(moved.Key, moved.Value.tag&signMask) = moved
	}
	clear(old)
}

var noSigns [touched]uint8

func (s *numberSet) add(batch *edgeio.Batch, from int, slots []uint32, degree uint32) {
	for at := 0; at < len(slots); at += touched {
		negatives := noSigns[:]
		if len(batch.Negative) > 0 {
			negatives = raw.Bytes(batch.Negative[from+at:])
		}
		s.addSome(batch.Numbers[from+at:], negatives, slots[at:min(at+touched, len(slots))], degree)
	}
}

// addSome first only touches the cells of the numbers, so that those cache misses overlap.
func (s *numberSet) addSome(numbers []uint64, negatives []uint8, slots []uint32, degree uint32) {
	cells, tags := s.cells, uint32(0)
	numbers, negatives = numbers[:len(slots)], negatives[:len(slots)]
	for i, number := range numbers {
		slots[i] = home(number, uint32(len(cells)-1))
	}
	for _, first := range slots {
		tags += cells[first].Value.tag
	}
	s.warmed = tags
	for i, number := range numbers {
		// The first two cells are tried with no branch, as none could be predicted.
		first, sign := slots[i], nonNegative+uint32(negatives[i])
		if cells[first].Key != number {
			first ^= 1
		}
		cell := &cells[first]
		if cell.Key != number || cell.Value.tag&signMask != sign {
			cell = s.insert(number, sign)
		}
		cell.Value.degree += degree
		slots[i] = cell.Value.tag >> signBits
	}
}

// insert returns the cell of a number, which it adds if need be.
func (s *numberSet) insert(number uint64, sign uint32) *cell {
	cell := s.find(number, sign)
	if cell.Value.tag == 0 {
		cell.Key, cell.Value.tag = number, uint32(s.used)<<signBits|sign
		s.used++
	}
	return cell
}

// find returns the cell of a number, or the free one where it belongs. It tries the cells of one cache
// line, and then strides to another. Strides differ by number, since near ids fill long rows of cells.
func (s *numberSet) find(number uint64, sign uint32) *cell {
	const lineCells = 4
	mask := uint32(len(s.cells) - 1)
	for first := home(number, mask); ; first = (first + (scramble(^number)|1)*lineCells) & mask {
		for i := range uint32(lineCells) {
			cell := &s.cells[first^i]
			if cell.Value.tag == 0 || cell.Key == number && cell.Value.tag&signMask == sign {
				return cell
			}
		}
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

// pack moves the cells in use to the front, and returns them.
func pack(cells []cell, used int) []cell {
	for at, packed := 0, 0; packed < used; at++ {
		cell := cells[at]
		cells[packed] = cell
		packed += int((uint64(cell.Value.tag) + math.MaxUint32) >> 32)
	}
	return cells[:used]
}

func (s *numberSet) drain(yield func(entry *Entry, slot uint32)) {
	sorted, _ := extsort.Radix(pack(s.cells, s.used), s.cells[s.used:][:s.used], math.MaxUint64)
	for _, sign := range []uint32{negative, nonNegative} {
		entry := Entry{Negative: sign == negative}
		for _, cell := range sorted {
			if cell.Value.tag&signMask == sign {
				entry.Number, entry.Degree = cell.Key, uint64(cell.Value.degree)
				yield(&entry, cell.Value.tag>>signBits)
			}
		}
	}
	clear(s.cells)
	s.used = 0
}
