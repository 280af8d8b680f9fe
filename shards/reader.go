package shards

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"slices"
	"sort"
	"strconv"

	"github.com/ooc/ooc/cache"
	"github.com/ooc/ooc/internal/packing"
	"github.com/ooc/ooc/internal/raw"
	"github.com/ooc/ooc/storage"
)

// ReaderBytes is about what a Reader and a few of its Lists hold, beside the cache.
const ReaderBytes = 384 << 10

// A Reader looks things up in a Graph through a cache. It is for one goroutine.
// Its methods throw when a read fails: see fault.Catch.
type Reader struct {
	graph   *Graph
	pins    *cache.Pins
	stored  []byte
	degrees [2]recentWords
	ranks   recentWords

	firstNeighbors [2]recentWords
	listed         listedNeighbors
	// shift is the last that took a rank to the stored columns.
	shift shift
	// BytesRead counts what came from the disk, for this Reader and its Sweeps.
	BytesRead int64
}

// recentWords is the page of a column that was used last, since vertices mostly come in order.
type recentWords struct {
	first   uint32
	words   []uint32
	changes int64 // of the pins, when it was valid
}

func (r *Reader) isRecent(page *recentWords, position uint32) bool {
	return position-page.first < uint32(len(page.words)) && page.changes == r.pins.Changes
}

// remember makes a page recent. Its column's first page has firstKey, and starts at the position lo.
func (r *Reader) remember(page *recentWords, firstKey uint64, lo, position uint32) {
	number := (position - lo) / wordsPerPage
	bytes := r.pins.Page(firstKey + uint64(number))
	*page = recentWords{lo + number*wordsPerPage, raw.View[uint32](bytes, len(bytes)/4), r.pins.Changes}
}

// A decoder expands a stored page into a frame. A section with none is cached as it is stored.
type decoder func(stored, frame []byte) []byte

// NewReader returns a Reader, which takes one of the cache's places until Release.
func (g *Graph) NewReader(pages *cache.Cache) *Reader {
	r := &Reader{graph: g, stored: make([]byte, 4*cache.PageBytes)}
	r.pins = pages.Pins(r.load)
	return r
}

// Release lets go of the pages that r holds. r may be used again.
func (r *Reader) Release() { r.pins.Release() }

// CacheCounts returns how many pages were found in memory, and how many were read.
func (r *Reader) CacheCounts() (hits, misses int64) { return r.pins.Hits, r.pins.Misses }

func (r *Reader) read(ref storage.Ref, buffer []byte) ([]byte, error) {
	value, err := r.graph.db.Read(ref, buffer)
	r.BytesRead += int64(len(value))
	return value, err
}

func (r *Reader) load(key uint64, frame []byte) ([]byte, error) {
	sections := r.graph.sections
	s := sections[sort.Search(len(sections), func(i int) bool { return sections[i].firstKey > key })-1]
	number := key - s.firstKey
	if s == &r.graph.ranks && r.graph.vertices != nil {
		return r.loadPatchedRanks(uint32(number), frame)
	}
	page, err := r.loadStored(s, number, frame)
	if err != nil || number >= uint64(len(s.changes)) || s.changes[number] == 0 {
		return page, err
	}
	changes, err := r.read(s.changes[number], r.stored)
	if err == nil {
		s.apply(changes, page)
	}
	return page, err
}

func (r *Reader) loadStored(s *section, number uint64, frame []byte) ([]byte, error) {
	if s.decode == nil {
		return r.read(s.Refs[number], frame)
	}
	stored, err := r.read(s.Refs[number], r.stored)
	if err != nil {
		return nil, err
	}
	return s.decode(stored, frame), nil
}

func decodeIntegers[T packing.Integer](stored, frame []byte) []byte {
	values := raw.View[T](frame, int(little.Uint32(stored)))
	packing.Unpack(packing.Open(stored[4:]), 0, values)
	return raw.Bytes(values)
}

func decodeFloats(stored, frame []byte) []byte {
	values := raw.View[float64](frame, int(little.Uint32(stored)))
	packing.ReadFloats(stored[4:], 0, values)
	return raw.Bytes(values)
}

func (r *Reader) text(s *section, index uint32) []byte {
	page := r.pins.Page(s.pageOf(index))
	bounds := page[4+2*(index-little.Uint32(page)):]
	return page[little.Uint16(bounds):little.Uint16(bounds[2:])]
}

// Rank returns the place in id order of the vertex at a position.
func (r *Reader) Rank(position uint32) uint32 {
	if !r.isRecent(&r.ranks, position) {
		r.remember(&r.ranks, r.graph.ranks.firstKey, 0, position)
	}
	return r.ranks.words[position-r.ranks.first]
}

// Position returns the position of the vertex of a rank.
func (r *Reader) Position(rank uint32) uint32 {
	stored, added := r.locate(rank)
	if added != nil {
		return added.Position
	}
	return little.Uint32(r.pins.Page(r.graph.positions.firstKey + uint64(stored/wordsPerPage))[stored%wordsPerPage*4:])
}

// Degree returns the length of a vertex's list.
func (r *Reader) Degree(s Side, position uint32) uint32 {
	page := &r.degrees[s]
	if !r.isRecent(page, position) {
		side, shard := r.graph.sides[s], r.graph.Layout.Of(position)
		r.remember(page, side.degrees.firstKey+side.halves[shard].firstDegree, r.graph.Layout.Starts[shard], position)
	}
	return page.words[position-page.first]
}

// Strength returns the sum of the weights in a vertex's list, repeats included.
func (r *Reader) Strength(s Side, position uint32) float64 {
	side, shard := r.graph.sides[s], r.graph.Layout.Of(position)
	index := position - r.graph.Layout.Starts[shard]
	page := r.pins.Page(side.strengths.firstKey + side.halves[shard].firstStrength + uint64(index/floatsPerPage))
	return raw.View[float64](page[index%floatsPerPage*8:], 1)[0]
}

// Number returns the integer id of a rank, modulo 2^64. It is negative if rank < NegativeIDs.
func (r *Reader) Number(rank uint32) uint64 {
	stored, added := r.locate(rank)
	if added != nil {
		return added.Number
	}
	return little.Uint64(r.pins.Page(r.graph.ids.firstKey + uint64(stored/floatsPerPage))[stored%floatsPerPage*8:])
}

// textID returns the id of a rank in a graph of TextIDs. It is valid until the Reader is next used.
func (r *Reader) textID(rank uint32) []byte {
	stored, added := r.locate(rank)
	if added != nil {
		return added.Text
	}
	return r.text(&r.graph.ids, stored)
}

// AppendID appends the id of a rank, as it was given.
func (r *Reader) AppendID(out []byte, rank uint32) []byte {
	switch {
	case r.graph.TextIDs:
		return append(out, r.textID(rank)...)
	case rank < r.graph.NegativeIDs:
		return strconv.AppendInt(out, int64(r.Number(rank)), 10)
	}
	return strconv.AppendUint(out, r.Number(rank), 10)
}

// AppendLabel appends the label of a rank, in a graph that is Labelled.
func (r *Reader) AppendLabel(out []byte, rank uint32) []byte {
	stored, added := r.locate(rank)
	if added != nil {
		return append(out, added.Label...)
	}
	return append(out, r.text(&r.graph.labels, stored)...)
}

// Find returns the rank of an id.
func (r *Reader) Find(id string) (rank uint32, found bool) {
	lo, hi, text := uint32(0), r.graph.Vertices, []byte(id)
	compare := func(i int) int { return bytes.Compare(text, r.textID(lo+uint32(i))) }
	if !r.graph.TextIDs {
		number, _ := strconv.ParseUint(id, 10, 64)
		if signed, _ := strconv.ParseInt(id, 10, 64); signed < 0 {
			number, hi = uint64(signed), r.graph.NegativeIDs
		} else {
			lo = r.graph.NegativeIDs
		}
		compare = func(i int) int { return cmp.Compare(number, r.Number(lo+uint32(i))) }
	}
	i, found := sort.Find(int(hi-lo), compare)
	// Only the spelling that was given names an integer: "007" is not 7.
	rank = lo + uint32(i)
	return rank, found && bytes.Equal(text, r.AppendID(nil, rank))
}

var little = binary.LittleEndian

// resized returns a slice of the given length, in the room of buffer if that is enough.
func resized[T any](buffer []T, length int) []T { return slices.Grow(buffer[:0], length)[:length] }
