package derive

import (
	"cmp"
	"slices"

	"github.com/ooc/ooc/internal/budget"
	"github.com/ooc/ooc/internal/ingest"
	"github.com/ooc/ooc/internal/ingest/scratch"
	"github.com/ooc/ooc/internal/subgraph"
	"github.com/ooc/ooc/shards"
)

const (
	// translatorBytes is what a worker holds beside its buckets.
	translatorBytes = readerBytes + mergerBytes + budget.MiB
	// batchEdges is how many edges a translator gathers before it deals them.
	batchEdges = 2048
	// pieceEdges bounds a piece of a list, or of the two that a Neighborhood merges.
	pieceEdges = 2 * shards.PieceEdges
)

// A window is as much of the map as memory holds: that of the parent's shards from first up to end.
// Edges name their neighbours in no order, so each pass over the parent deals only those whose
// neighbours are in the window. Notes.Dealt has, for each shard, the first shard of neighbours that
// it has not dealt, so the next attempt may use windows of another size.
type window struct {
	first, end int
	positions  []uint32
}

// dealAndEncode deals the parent's edges, and has ingest write the child's shards.
func dealAndEncode[W ingest.Weight](d *deriving, prepare func(*translator[W])) {
	if slices.Min(d.notes.Dealt) < d.Graph.Layout.Count() {
		deal(d, prepare)
	}
	ingest.Encode[W](d.assembly)
}

func deal[W ingest.Weight](d *deriving, prepare func(*translator[W])) {
	scope := scratch.Scope{Dir: d.assembly.Scratch()}
	defer scope.Clear()
	layout, positions := d.Graph.Layout, d.openMap(&scope)
	room := min(int64(d.Graph.Vertices), max(cmp.Or(d.windowPositions, d.assembly.Usable()/2/4), int64(layout.Span())))
	buffer := scratch.Make[uint32](&scope, int(room))

	count := int64(layout.Count())
	progress := ingest.Progress{Phase: "dealing edges", Total: count * count}
	for _, dealt := range d.notes.Dealt {
		progress.Done += int64(dealt)
	}
	d.assembly.BeginPhase(progress)

	for first := slices.Min(d.notes.Dealt); first < layout.Count(); {
		end := first + 1
		for end < layout.Count() && int64(layout.Starts[end+1]-layout.Starts[first]) <= room {
			end++
		}
		w := &window{first, end, positions.load(first, end, buffer)}
		var waiting []int
		for shard, dealt := range d.notes.Dealt {
			if dealt < end {
				waiting = append(waiting, shard)
			}
		}
		ingest.Deal(d.assembly, waiting, 4*room, translatorBytes, func(deal func([]uint32, []W)) ingest.EdgeSource {
			return &translator[W]{deriving: d, window: w, deal: deal, prepare: prepare}
		})
		first = end
	}
}

// A translator is a worker that turns the edges of the parent's shards into the child's.
type translator[W ingest.Weight] struct {
	*deriving
	window  *window
	prepare func(*translator[W])
	// addPiece adds the rows of a list's piece. targets has the child's position for each of its
	// neighbours, or Dropped.
	addPiece func(source uint32, targets []uint32)
	// deal takes rows as pairs of positions. flush, if set, passes on those that it has held back.
	deal  func(ends []uint32, weights []W)
	flush func()

	scope            scratch.Scope
	parent           *parentReader
	neighborhood     *subgraph.Neighborhood
	positions        *mapReader
	masters, targets []uint32
	// The batch has room for batchEdges and one more piece.
	ends    []uint32
	weights []W
	count   int
}

func (t *translator[W]) open() {
	t.scope.Dir = t.assembly.Scratch()
	t.parent = t.openParent()
	t.positions = t.openMap(&t.scope)
	t.masters = make([]uint32, t.Graph.Layout.Span())
	t.targets = make([]uint32, pieceEdges)
	t.ends = make([]uint32, 2*(batchEdges+pieceEdges))
	t.weights = make([]W, batchEdges+pieceEdges)
	if t.Contraction != nil && t.Contraction.Simple {
		t.neighborhood = subgraph.NewNeighborhood(t.Graph, t.parent.Reader)
	}
	t.prepare(t)
}

// Close implements ingest.EdgeSource.
func (t *translator[W]) Close() {
	if t.parent != nil {
		t.parent.close()
	}
	t.scope.Clear()
}

// Deal implements ingest.EdgeSource, for a shard of the parent.
func (t *translator[W]) Deal(shard int) {
	if t.parent == nil {
		t.open()
	}
	layout := t.Graph.Layout
	from, to := layout.Starts[t.notes.Dealt[shard]], layout.Starts[t.window.end]
	// An edge without direction is taken from its end with the greater position.
	onlyLower := !t.Graph.Directed || t.neighborhood != nil
	for i, child := range t.positions.load(shard, shard+1, t.masters) {
		master, below := layout.Starts[shard]+uint32(i), to
		if onlyLower {
			below = min(to, master+1)
		}
		if child != Dropped && from < below {
			t.addMaster(master, child, from, below)
		}
	}
	t.dealBatch()
	if t.flush != nil {
		t.flush()
	}
	t.assembly.Advance(int64(t.window.end - t.notes.Dealt[shard]))
	t.notes.Dealt[shard] = t.window.end
}

// addMaster adds a master's edges to the positions from one up to another.
func (t *translator[W]) addMaster(master, child, from, to uint32) {
	if n := t.neighborhood; n != nil {
		for n.Open(master); n.Next(); {
			t.addPiece(child, t.translate(n.Neighbors, from, to))
		}
		return
	}
	list := t.parent.list
	for list.Open(shards.Out, master); list.Next() && list.Neighbors[0] < to; {
		if list.Neighbors[len(list.Neighbors)-1] < from {
			continue
		}
		targets := t.translate(list.Neighbors, from, to)
		t.dropLight(list, targets)
		if t.Contraction != nil && t.Contraction.DropsLoops {
			if at, isLoop := slices.BinarySearch(list.Neighbors[:len(targets)], master); isLoop {
				targets[at] = Dropped
			}
		}
		t.addPiece(child, targets)
	}
}

// translate returns the child's positions for the neighbours below to, and Dropped for those below from.
func (t *translator[W]) translate(neighbors []uint32, from, to uint32) []uint32 {
	positions, lo := t.window.positions, t.Graph.Layout.Starts[t.window.first]
	targets := t.targets[:len(neighbors)]
	for i, neighbor := range neighbors {
		switch {
		case neighbor >= to:
			return targets[:i]
		case neighbor < from:
			targets[i] = Dropped
		default:
			targets[i] = positions[neighbor-lo]
		}
	}
	return targets
}

// addRows adds a row for each target that is not Dropped.
func (t *translator[W]) addRows(source uint32, targets []uint32, weights []W) {
	ends, kept, count := t.ends, t.weights, t.count
	for i, target := range targets {
		ends[2*count], ends[2*count+1] = source, target
		kept[count] = weights[i]
		if target != Dropped {
			count++
		}
	}
	t.count = count
	if count >= batchEdges {
		t.dealBatch()
	}
}

func (t *translator[W]) addRow(source, target uint32, weight W) {
	t.addRows(source, []uint32{target}, []W{weight})
}

func (t *translator[W]) dealBatch() {
	t.deal(t.ends[:2*t.count], t.weights[:t.count])
	t.count = 0
}
