package shards

import (
	"github.com/ooc/ooc/cache"
	"github.com/ooc/ooc/internal/packing"
	"github.com/ooc/ooc/internal/raw"
	"github.com/ooc/ooc/storage"
)

// PieceEdges is the most edges in an adjacency page, and so in one piece of a list.
const PieceEdges = 1 << 13

// An adjacency page is this header; a listEntry for each master, and one for the end; and the
// lists.
type listHeader struct {
	// FirstEdge counts the edges of the Half that come before this page.
	FirstEdge uint64
	First     uint32
	Masters   uint16
	// Continues is 1 if the last master's list goes on in the next page.
	Continues uint16
}

// A listEntry gives the bytes and the edges that come before a master's list in its page.
type listEntry struct{ Byte, Edge uint16 }

const listHeaderBytes, listEntryBytes = 16, 4

// A ListWriter writes the adjacency pages, weights and degrees of one Half after another.
type ListWriter struct {
	sink
	weighted bool
	lists    Lists
	hi       uint32

	// The page that is being filled.
	header  listHeader
	entries []listEntry
	data    []byte
	edges   int

	// The master that is being added. pending has neighbours not yet packed, and previous the last
	// one that is.
	master, degree, first, previous uint32
	strength                        float64
	pending                         []uint32

	weights                 weightPacker
	degrees, firstNeighbors []uint32
	strengths               []float64
}

// NewListWriter returns a ListWriter.
func NewListWriter(tables *storage.Writer, weighted bool) *ListWriter {
	return &ListWriter{sink: sink{tables: tables}, weighted: weighted, pending: make([]uint32, 0, packing.GroupGaps+1)}
}

// Begin starts the Half of the shard with positions from lo up to hi.
func (w *ListWriter) Begin(lo, hi uint32) {
	w.lists = Lists{}
	w.master, w.hi = lo, hi
	w.beginPage()
}

// Add appends distinct edges, each master<<32|neighbour, in order. weights has one for each, or is nil.
func (w *ListWriter) Add(edges []uint64, weights []Weight) {
	for len(edges) > 0 {
		for w.master != uint32(edges[0]>>32) {
			w.endMaster()
		}
		if len(w.pending) > packing.GroupGaps {
			w.packGroup()
		}
		taken := w.takePending(edges)
		if weights != nil {
			for i, weight := range weights[:taken] {
				w.addWeight(uint32(edges[i]), weight)
			}
			weights = weights[taken:]
		}
		edges = edges[taken:]
	}
}

// takePending takes as many of the master's edges as a list's first neighbour and one group have
// room for, and returns how many.
func (w *ListWriter) takePending(edges []uint64) int {
	master, room := w.master, w.pending[len(w.pending):packing.GroupGaps+1]
	room = room[:min(len(room), len(edges))]
	taken := 0
	for ; taken < len(room) && uint32(edges[taken]>>32) == master; taken++ {
		room[taken] = uint32(edges[taken])
		if room[taken] == master {
			w.lists.Loops++
		}
	}
	w.pending = w.pending[:len(w.pending)+taken]
	return taken
}

func (w *ListWriter) addWeight(neighbor uint32, weight Weight) {
	if weight.Least < 0 && w.lists.Negative.Weight == 0 {
		w.lists.Negative = WeightedEdge{w.master, neighbor, weight.Least}
	}
	w.strength += weight.Sum
	if !w.weights.fitsPage(weight) {
		w.endWeightPage()
	}
	w.weights.add(weight)
}

func (w *ListWriter) endWeightPage() {
	w.lists.WeightCounts = append(w.lists.WeightCounts, uint32(len(w.weights.least)))
	w.put(&w.lists.Weights, w.weights.drain(w.buffer[:0]))
}

// packGroup moves one group from pending to the page. It is the list's last, or a full one.
func (w *ListWriter) packGroup() {
	if w.isFull() {
		w.endPage(1)
		w.beginPage()
	}
	rest := w.pending
	if w.degree == 0 {
		w.first = rest[0]
	}
	if int(w.entries[len(w.entries)-1].Edge) == w.edges {
		w.previous = rest[0]
		w.data = little.AppendUint32(w.data, rest[0])
		rest = rest[1:]
	}
	if group := rest[:min(packing.GroupGaps, len(rest))]; len(group) > 0 {
		last := group[len(group)-1]
		w.data = packing.AppendGaps(w.data, group, w.previous)
		w.previous = last
		rest = rest[len(group):]
	}
	packed := len(w.pending) - len(rest)
	w.edges += packed
	w.degree += uint32(packed)
	w.pending = append(w.pending[:0], rest...)
}

// isFull reports whether one more entry and one more group might not fit.
func (w *ListWriter) isFull() bool {
	size := listHeaderBytes + listEntryBytes*(len(w.entries)+2) + len(w.data)
	return size+packing.GroupBytes > cache.PageBytes || w.edges+packing.GroupGaps+1 > PieceEdges
}

func (w *ListWriter) endMaster() {
	for len(w.pending) > 0 {
		w.packGroup()
	}
	last := w.master+1 == w.hi
	w.addToColumns(last)
	if last || w.isFull() {
		w.endPage(0)
		w.master++
		w.beginPage()
	} else {
		w.master++
		w.addEntry()
	}
}

// addToColumns moves the master's degree, first neighbour and strength to their columns.
func (w *ListWriter) addToColumns(last bool) {
	if w.degree == 0 {
		w.first = NoNeighbor
	}
	w.degrees = append(w.degrees, w.degree)
	w.firstNeighbors = append(w.firstNeighbors, w.first)
	if last || len(w.degrees) == wordsPerPage {
		w.put(&w.lists.Degrees, packing.AppendIntegers(little.AppendUint32(w.buffer[:0], uint32(len(w.degrees))), w.degrees))
		w.put(&w.lists.FirstNeighbors, appendFirstNeighbors(w.buffer[:0], w.firstNeighbors))
		w.degrees, w.firstNeighbors = w.degrees[:0], w.firstNeighbors[:0]
	}
	if w.weighted {
		w.strengths = append(w.strengths, w.strength)
		if last || len(w.strengths) == floatsPerPage {
			w.put(&w.lists.Strengths, w.weights.floats.Append(little.AppendUint32(w.buffer[:0], uint32(len(w.strengths))), w.strengths))
			w.strengths = w.strengths[:0]
		}
	}
	w.degree = 0
	w.strength = 0
}

func (w *ListWriter) addEntry() {
	w.entries = append(w.entries, listEntry{uint16(len(w.data)), uint16(w.edges)})
}

func (w *ListWriter) beginPage() {
	w.header = listHeader{FirstEdge: uint64(w.lists.Edges), First: w.master}
	w.entries, w.data = w.entries[:0], w.data[:0]
	w.edges = 0
	w.addEntry()
}

func (w *ListWriter) endPage(continues uint16) {
	w.header.Masters = uint16(len(w.entries))
	w.header.Continues = continues
	w.addEntry()
	page := append(append(w.buffer[:0], raw.BytesOf(&w.header)...), raw.Bytes(w.entries)...)
	w.put(&w.lists.Adjacency.Refs, append(page, w.data...))
	w.lists.Adjacency.Last = append(w.lists.Adjacency.Last, w.master)
	w.lists.Edges += int64(w.edges)
}

// Finish ends the Half.
func (w *ListWriter) Finish() (Lists, error) {
	for w.master != w.hi {
		w.endMaster()
	}
	if len(w.weights.least) > 0 {
		w.endWeightPage()
	}
	return w.lists, w.err
}
