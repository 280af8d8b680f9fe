package shards

import (
	"slices"

	"github.com/ooc/ooc/internal/packing"
	"github.com/ooc/ooc/internal/raw"
)

// A List reads one vertex's neighbours after another, in order of position, a piece at a time:
//
//	for list.Open(side, v); list.Next(); {
//		use(list.Neighbors)
//	}
//
// It owns its buffers, so several Lists of one Reader may be open at once.
type List struct {
	// Neighbors is the piece that Next found. It must not be changed.
	Neighbors []uint32

	reader    *Reader
	side      *side
	master    uint32
	page      uint64 // the key of the next piece's page
	firstEdge uint64 // of the piece, within its Half
	state     listState
	weights   []float64
	repeats   *repeatStream
	recent    recentLists

	// growth is the edges that a patch adds to the half before this list. merger is made when one is first met.
	growth int64
	merger *listMerger
}

// recentLists is the adjacency page that was used last, since masters mostly come in order.
type recentLists struct {
	side    *side
	changes int64 // of the pins, when it was valid
	header  listHeader
	entries []listEntry
	lists   []byte
	// whole counts the masters after the first whose lists end in the page. The first's may not start there.
	whole uint32
}

type listState uint8

const (
	atFirstPiece listState = iota
	atLaterPiece
	// wholeUnread and wholeRead: Neighbors is the whole list, which Open need not decode again.
	wholeUnread
	wholeRead
	exhausted
	// merging: the master has edits, so the pieces come from the merger.
	merging
)

// NewList returns a List.
func (r *Reader) NewList() *List { return &List{reader: r} }

// Open starts on a vertex's list.
func (l *List) Open(s Side, master uint32) {
	side := l.reader.graph.sides[s]
	if l.side == side && l.master == master && (l.state == wholeRead || l.state == wholeUnread) {
		l.state = wholeUnread
		return
	}
	l.growth = 0
	if page := &l.recent; master-page.header.First-1 < page.whole && page.side == side && page.changes == l.reader.pins.Changes && !side.patched {
		l.side, l.master = side, master
		l.state = wholeUnread
		l.decode()
		return
	}
	if !side.patched || !l.openPatched(side, master) {
		l.openStored(side, master)
	}
}

func (l *List) openStored(side *side, master uint32) {
	l.side, l.master = side, master
	l.page = side.pageOf(master)
	l.state = atFirstPiece
}

// Next moves to the next piece, which is never empty, and reports whether there is one.
func (l *List) Next() bool {
	for l.state <= atLaterPiece {
		l.remember(l.reader.pins.Page(l.page))
		l.decode()
		l.page++
		switch {
		case l.recent.header.Continues != 0 && l.master+1 == l.recent.header.First+uint32(l.recent.header.Masters):
			l.state = atLaterPiece
		case l.state == atFirstPiece:
			l.state = wholeRead
		default:
			l.state = exhausted
		}
		if len(l.Neighbors) > 0 {
			return true
		}
	}
	if l.state == wholeUnread {
		l.state = wholeRead
		return len(l.Neighbors) > 0
	}
	return l.state == merging && l.nextMerged()
}

func (l *List) remember(page []byte) {
	recent := &l.recent
	recent.side = l.side
	recent.changes = l.reader.pins.Changes
	recent.header = *raw.First[listHeader](page)
	recent.entries = raw.View[listEntry](page[listHeaderBytes:], int(recent.header.Masters)+1)
	recent.lists = page[listHeaderBytes+listEntryBytes*len(recent.entries) : cap(page)]
	recent.whole = uint32(max(0, int(recent.header.Masters)-1-int(recent.header.Continues)))
}

// decode reads the master's piece from the recent page.
func (l *List) decode() {
	page := &l.recent
	index := l.master - page.header.First
	start, end := page.entries[index], page.entries[index+1]
	l.firstEdge = page.header.FirstEdge + uint64(start.Edge)
	if count := int(end.Edge - start.Edge); count <= cap(l.Neighbors) {
		l.Neighbors = l.Neighbors[:count]
	} else {
		l.Neighbors = resized(l.Neighbors, count)
	}
	if len(l.Neighbors) > 0 {
		packing.UnpackList(page.lists, uint32(start.Byte), l.Neighbors)
	}
}

// Weights returns the weights of the piece's edges, in a graph that is Weighted.
func (l *List) Weights(rule Rule) []float64 {
	if cap(l.weights) < len(l.Neighbors) {
		l.weights = resized(l.weights, len(l.Neighbors))
	}
	weights := l.weights[:len(l.Neighbors)]
	if l.state == merging {
		l.merger.weights(rule, weights)
	} else {
		l.side.readWeights(l.reader, l.master, l.firstEdge, rule, weights)
	}
	return weights
}

func (l *List) half() *half { return &l.side.halves[l.reader.graph.Layout.Of(l.master)] }

// EdgeSlots returns the length of a column that has a place for every edge.
func (g *Graph) EdgeSlots() int64 {
	if g.Directed {
		return 2 * g.Ends()
	}
	return g.Ends()
}

// OwnSlot returns the place of the piece's i-th entry among those of all lists: side In's, and then side Out's.
func (l *List) OwnSlot(i int) int64 {
	graph, slot := l.reader.graph, l.half().firstSlot+l.growth+int64(l.firstEdge)+int64(i)
	if l.side != graph.sides[In] {
		return graph.Ends() + slot
	}
	return slot
}

// Slot returns the place in an edge column of the piece's i-th edge, which is the same from both
// its ends: that of its entry in the list of the end with the greater position. That end has the
// lesser degree, so the other finds the entry quickly, with the help of search.
func (l *List) Slot(i int, search *List) int64 {
	graph, neighbor := l.reader.graph, l.Neighbors[i]
	side := In
	if l.side != graph.sides[In] {
		side = Out
	}
	if neighbor < l.master || neighbor == l.master && side == In {
		return l.OwnSlot(i)
	}
	for search.Open(side.Opposite(), neighbor); search.Next(); {
		if at, found := slices.BinarySearch(search.Neighbors, l.master); found {
			return search.Slot(at, nil)
		}
	}
	panic("shards: an edge is missing from one of its ends")
}

// WarmLists brings the starts of some vertices' lists into the processor's cache, as far as their
// pages are loaded. The vertices are lo plus each of up to 64 ascending members.
func (r *Reader) WarmLists(s Side, lo uint32, members []uint32) {
	side := r.graph.sides[s]
	if side.patched {
		return
	}
	var pages [64][]byte
	var list List
	changes := r.pins.Changes
	for i, member := range members {
		list.openStored(side, lo+member)
		pages[i] = r.pins.Page(list.page)
	}
	if r.pins.Changes != changes { // some of the pages may have gone
		return
	}
	// Three short loops, because each load waits for the one before it on its page.
	var entries [64]int
	for i, member := range members {
		entries[i] = listHeaderBytes + listEntryBytes*int(lo+member-raw.First[listHeader](pages[i]).First)
	}
	for i := range members {
		entries[i] = int(raw.First[listEntry](pages[i][entries[i]:]).Byte)
	}
	for i := range members {
		start := listHeaderBytes + listEntryBytes*(int(raw.First[listHeader](pages[i]).Masters)+1) + entries[i]
		r.warmed += pages[i][min(start, len(pages[i])-1)]
	}
}

// batchEdges keeps a Batch in the processor's first cache.
const batchEdges = 2048

// A Batch reads the short lists of many vertices in one call, which costs about half of what
// opening a List on each does.
type Batch struct {
	// Neighbors holds the lists that Read found, one after another, and Weights their weights if a
	// rule was given. The i-th list is from Starts[i] up to Starts[i+1].
	Neighbors []uint32
	Weights   []float64
	Starts    []uint32

	reader *Reader
}

// NewBatch returns a Batch.
func (r *Reader) NewBatch() *Batch {
	return &Batch{reader: r, Neighbors: make([]uint32, batchEdges), Weights: make([]float64, batchEdges)}
}

// Read reads the lists of some of the first masters, and returns how many. If that is none, the first
// must be read with a List. weights is nil if none are wanted.
func (b *Batch) Read(s Side, masters []uint32, weights *Rule) int {
	side := b.reader.graph.sides[s]
	if side.patched {
		return 0
	}
	b.Starts = resized(b.Starts, len(masters)+1)
	starts := b.Starts[1:]
	var page []byte
	var header listHeader
	var edges uint32
	var changes int64
	for i, master := range masters {
		// The list of a page's first master may start on the page before.
		if master <= header.First || master-header.First >= uint32(header.Masters) {
			page = b.reader.pins.Page(side.pageOf(master))
			header = *raw.First[listHeader](page)
			changes = b.reader.pins.Changes
		}
		index := master - header.First
		entries := raw.First[[2]listEntry](page[listHeaderBytes+listEntryBytes*index:])
		end := edges + uint32(entries[1].Edge-entries[0].Edge)
		if end > batchEdges || header.Continues != 0 && index+1 == uint32(header.Masters) {
			return i
		}
		if end > edges {
			start := listHeaderBytes + listEntryBytes*(uint32(header.Masters)+1) + uint32(entries[0].Byte)
			packing.UnpackList(page[:cap(page)], start, b.Neighbors[edges:end])
		}
		if weights != nil {
			side.readWeights(b.reader, master, header.FirstEdge+uint64(entries[0].Edge), *weights, b.Weights[edges:end])
			if b.reader.pins.Changes != changes { // the page may have been let go
				header.Masters = 0
			}
		}
		starts[i] = end
		edges = end
	}
	return len(masters)
}

// pageOf returns the key of the page on which a master's list starts.
func (s *side) pageOf(master uint32) uint64 {
	lo, hi := s.pageNear[master>>nearBits], s.pageNear[master>>nearBits+1]
	for lo < hi {
		if middle := (lo + hi) / 2; s.adjacency.Last[middle] < master {
			lo = middle + 1
		} else {
			hi = middle
		}
	}
	return s.adjacency.firstKey + uint64(lo)
}

// readWeights fills into with the stored weights of a master's edges, from an edge of its Half on.
func (s *side) readWeights(r *Reader, master uint32, firstEdge uint64, rule Rule, into []float64) {
	edge := s.halves[r.graph.Layout.Of(master)].firstEdge + int64(firstEdge)
	for len(into) > 0 {
		page := int(s.weightNear[edge>>nearEdgeBits])
		for s.weightStarts[page+1] <= edge {
			page++
		}
		read := len(readWeights(r.pins.Page(s.weights.firstKey+uint64(page)), rule, int(edge-s.weightStarts[page]), into))
		edge += int64(read)
		into = into[read:]
	}
}
