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
	page    *raw.Page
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
	recent.page = wholePage(page)
	recent.whole = uint32(max(0, int(recent.header.Masters)-1-int(recent.header.Continues)))
}

// decode reads the master's piece from the recent page.
func (l *List) decode() {
	page := &l.recent
	index := l.master - page.header.First
	start, end := page.entries[index], page.entries[index+1]
	l.firstEdge = page.header.FirstEdge + uint64(start.Edge)
	count := int(end.Edge - start.Edge)
	if count+packing.Overrun > cap(l.Neighbors) {
		l.Neighbors = resized(l.Neighbors, count+packing.Overrun)
	}
	l.Neighbors = l.Neighbors[:count]
	stored := packing.StoredList{Page: page.page, At: listsStart(page.entries) + uint32(start.Byte), Count: uint32(count)}
	packing.UnpackLists([]packing.StoredList{stored}, l.Neighbors[:cap(l.Neighbors)])
}

// wholePage extends a page of the cache into the rest of its frame.
func wholePage(page []byte) *raw.Page { return (*raw.Page)(page[:len(raw.Page{})]) }

// listsStart returns the byte of a page at which its lists start.
func listsStart(entries []listEntry) uint32 {
	return listHeaderBytes + listEntryBytes*uint32(len(entries))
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

// A Batch reads the short lists of many vertices in one call. It finds them all before it decodes
// any, so that the processor's cache misses overlap.
type Batch struct {
	// Neighbors holds the lists that Read found, one after another, and Weights their weights if a
	// rule was given. Each master has a list for each side. The i-th is from Starts[i] up to Starts[i+1].
	Neighbors []uint32
	Weights   []float64
	Starts    []uint32

	reader *Reader
	list   *List
	edits  [2]editCursor
	// found has the lists in the order of Starts.
	found [2 * BatchMasters]packing.StoredList
	// firstEdges counts the edges before each in its Half.
	firstEdges [2 * BatchMasters]uint64
	// warmed keeps the compiler from dropping the reads that bring the lists into the processor's cache.
	warmed uint64
}

// BatchMasters is the most masters that a Batch reads at once.
const BatchMasters = 128

// NewBatch returns a Batch with room for so many edges.
func (r *Reader) NewBatch(edges int) *Batch {
	return &Batch{reader: r, list: r.NewList(), edits: [2]editCursor{{reader: r}, {reader: r}}, Neighbors: make([]uint32, edges, edges+packing.Overrun)}
}

// Read reads the lists of some of the first masters, and returns how many. If that is none, the first
// must be read with a List. weights is nil if none are wanted.
func (b *Batch) Read(sides []Side, masters []uint32, weights *Rule) int {
	masters = masters[:min(len(masters), BatchMasters)]
	b.Starts = resized(b.Starts, len(sides)*len(masters)+1)
	if weights != nil {
		b.Weights = resized(b.Weights, len(b.Neighbors))
	}
	graph := b.reader.graph
	unedited := len(masters)
	for _, s := range sides {
		unedited = b.countUnedited(s, masters[:unedited])
	}
	if unedited < min(len(masters), leastUnedited) {
		return b.readEach(sides, masters, weights)
	}
	masters = masters[:unedited]
	// Only these pages are loaded, since loading another might drop one on which a list was found.
	for _, s := range sides {
		b.reader.pins.Page(graph.sides[s].pageOf(masters[0]))
	}
	for i, s := range sides {
		masters = masters[:b.find(graph.sides[s], masters, i, len(sides))]
	}
	count := b.decode(b.found[:len(sides)*len(masters)]) / len(sides)
	for i := 0; weights != nil && i < len(sides); i++ {
		b.readWeights(sides, i, masters[:count], *weights)
	}
	return count
}

// leastUnedited is the fewest masters that are worth reading apart from those with edits.
const leastUnedited = 4

// countUnedited returns how many of the first masters have no edits on a side.
func (b *Batch) countUnedited(s Side, masters []uint32) int {
	graph, edits := b.reader.graph, &b.edits[s]
	side := graph.sides[s]
	for i := 0; side.patched && i < len(masters); i++ {
		if p := side.halves[graph.Layout.Of(masters[i])].patch; p != nil {
			edits.seek(side, p, masters[i])
			if edits.isAt(masters[i]) {
				return i
			}
		}
	}
	return len(masters)
}

// find returns how many of the first masters have their whole lists on pages that the reader holds.
// It fills every stride-th entry of found, from at on.
func (b *Batch) find(side *side, masters []uint32, at, stride int) int {
	for i := 0; i < len(masters); {
		page := b.reader.pins.Held(side.pageOf(masters[i]))
		if page == nil {
			return i
		}
		found := b.findOnPage(page, masters[i:], at+i*stride, stride)
		if found == 0 {
			return i
		}
		i += found
	}
	return len(masters)
}

// findOnPage is find for the page on which the first master's list starts.
func (b *Batch) findOnPage(bytes []byte, masters []uint32, at, stride int) int {
	page, header := wholePage(bytes), raw.First[listHeader](bytes)
	entries := raw.View[listEntry](bytes[listHeaderBytes:], int(header.Masters)+1)
	lists := listsStart(entries)
	entries = entries[:len(entries)-int(header.Continues)]
	for i, master := range masters {
		// The list of a page's first master may start on the page before.
		index := uint(master - header.First)
		if index+1 >= uint(len(entries)) || index == 0 && i > 0 {
			return i
		}
		start, slot := &entries[index], uint(at+i*stride)%uint(len(b.found))
		list := &b.found[slot]
		list.Page = page
		list.At = lists + uint32(start.Byte)
		list.Count = uint32(entries[index+1].Edge - start.Edge)
		b.firstEdges[slot] = header.FirstEdge + uint64(start.Edge)
		b.warmed = page.WordAtBit(8 * uint(list.At))
	}
	return len(masters)
}

// decode returns how many of the lists it had room for.
func (b *Batch) decode(found []packing.StoredList) int {
	starts, edges := b.Starts[1:][:len(found)], uint32(0)
	for i := range found {
		edges += found[i].Count
		starts[i] = edges
		if int(edges) > len(b.Neighbors) {
			found = found[:i]
			break
		}
	}
	packing.UnpackLists(found, b.Neighbors[:cap(b.Neighbors)])
	return len(found)
}

// readWeights reads those of one of the sides, and those of adjacent lists together.
func (b *Batch) readWeights(sides []Side, number int, masters []uint32, rule Rule) {
	side := b.reader.graph.sides[sides[number]]
	for i := 0; i < len(masters); {
		first := i
		i++
		for len(sides) == 1 && i < len(masters) && masters[i] == masters[i-1]+1 {
			i++
		}
		from, to := b.Starts[first*len(sides)+number], b.Starts[(i-1)*len(sides)+number+1]
		side.readWeights(b.reader, masters[first], b.firstEdges[first*len(sides)+number], rule, b.Weights[from:to])
	}
}

// readEach is Read through a List, which merges patches.
func (b *Batch) readEach(sides []Side, masters []uint32, weights *Rule) int {
	edges := 0
	for i, master := range masters {
		for number, s := range sides {
			if edges+int(b.reader.Degree(s, master)) > len(b.Neighbors) {
				return i
			}
			for b.list.Open(s, master); b.list.Next(); {
				if weights != nil {
					copy(b.Weights[edges:], b.list.Weights(*weights))
				}
				edges += copy(b.Neighbors[edges:], b.list.Neighbors)
			}
			b.Starts[i*len(sides)+number+1] = uint32(edges)
		}
	}
	return len(masters)
}

// pageOf returns the key of the page on which a master's list starts.
func (s *side) pageOf(master uint32) uint64 {
	lo, hi := s.pageNear[master>>nearBits], s.pageNear[master>>nearBits+1]
	if lo+1 >= hi { // as is usual, and then there is no branch to mispredict
		if s.adjacency.Last[lo] < master {
			lo++
		}
		return s.adjacency.firstKey + uint64(lo)
	}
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
