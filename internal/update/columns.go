package update

import (
	"cmp"
	"slices"

	"github.com/ooc/ooc/internal/edgeio"
	"github.com/ooc/ooc/internal/fault"
	"github.com/ooc/ooc/internal/ingest"
	"github.com/ooc/ooc/internal/ingest/scratch"
	"github.com/ooc/ooc/internal/raw"
	"github.com/ooc/ooc/shards"
	"github.com/ooc/ooc/storage"
)

// vertexColumns are the new graph's, with the layers that they and the base's halves may lie in.
type vertexColumns struct {
	Columns shards.Columns
	Patch   *shards.VertexPatch
	Layers  []shards.Layer
}

// settleColumns patches the base's columns or, if the patch would be too large, writes them again.
// It also returns a graph that has the new vertices, if not the new edges, to look ids up in.
func (p *placer) settleColumns() (vertexColumns, *shards.Graph) {
	base := p.catalog
	columns := vertexColumns{base.Columns, base.Vertices, base.Layers}
	rewrite := p.info.Labelled != p.base.Labelled || p.layerStates()[base.LayerOf(base.Columns.Ranks.Refs[0])] != staying
	if !rewrite && p.arrivalBytes == 0 && p.holes.size() == 0 {
		return columns, p.base
	}
	// A moved vertex's id and label are counted once the patch is made.
	limit := min(max(int64(p.base.Vertices)/4, p.leastVertexPatch), p.mostVertexPatch)
	rewrite = rewrite || base.Vertices.Bytes()+p.arrivalBytes+int64(p.holes.size())*shards.VertexBytes > limit
	if !rewrite {
		columns.Patch = p.patchColumns(limit)
		rewrite = columns.Patch == nil
	}
	dir := p.Dir + "-vertices"
	fault.Throw(p.FS.RemoveAll(dir))
	tables := p.newTableWriter(dir)
	defer tables.Abort()
	if rewrite {
		columns.Columns, columns.Patch = p.rewriteColumns(tables), nil
	}
	edgeless := &shards.Catalog{Info: p.info, Starts: []uint32{0, p.info.Vertices}, Columns: columns.Columns, Vertices: columns.Patch, Layers: base.Layers}
	edgeless.Info.Directed, edgeless.Halves[shards.In] = false, make([]shards.Half, 1)
	fault.Throw(shards.Seal(p.FS, dir, p.finishTables(tables, dir), edgeless))
	graph := p.open(dir)
	if rewrite {
		layers := must(graph.Catalog()).Layers
		columns.Layers = append(slices.Clone(base.Layers), layers[len(layers)-1])
	}
	return columns, graph
}

// An arrivalReader gives back a placer's arrivals, with their positions in the new graph.
type arrivalReader struct {
	*placer
	file *scratch.Reader
	// rank is nowhere at the end. basePosition is nowhere for a new vertex.
	rank, basePosition uint32
	vertex
	newSoFar uint32
}

func (p *placer) readArrivals() *arrivalReader {
	r := &arrivalReader{placer: p, file: p.owner.Open(p.arrivals)}
	r.next()
	return r
}

func (r *arrivalReader) next() {
	if !r.file.More() {
		r.rank = nowhere
		return
	}
	r.rank = r.file.Uint32()
	r.load(r.file)
	r.basePosition = r.position
	if r.basePosition == nowhere {
		r.position = r.arrivalAt(r.newSoFar)
		r.newSoFar++
	} else {
		r.position = r.moved(r.basePosition)
	}
}

// patchColumns returns nil if the patch would take more than limit bytes.
func (p *placer) patchColumns(limit int64) *shards.VertexPatch {
	gone := slices.Collect(p.lost.all())
	var come []shards.Vertex
	bytes := p.catalog.Vertices.Bytes()
	add := func(rank uint32, v *vertex) {
		come = append(come, shards.Vertex{Rank: rank, Position: v.position, Number: v.number, Text: slices.Clone(v.text), Label: slices.Clone(v.label)})
		bytes += int64(shards.VertexBytes + len(v.text) + len(v.label))
	}
	for arrival := p.readArrivals(); arrival.rank != nowhere; arrival.next() {
		add(arrival.rank, &arrival.vertex)
		if arrival.basePosition != nowhere {
			gone = append(gone, p.reader.Rank(arrival.basePosition))
		}
	}
	var v vertex
	for position := p.info.Vertices; position < p.base.Vertices && bytes <= limit; position++ {
		if !p.holes.has(position) {
			rank := p.reader.Rank(position)
			v.read(p.reader, p.base, rank)
			v.position = p.moved(position)
			add(p.shifted(rank), &v)
			gone = append(gone, rank)
		}
	}
	if bytes > limit {
		return nil
	}
	// A vertex that both moves and gets a new label is there twice, with that label first.
	slices.Sort(gone)
	slices.SortStableFunc(come, func(a, b shards.Vertex) int { return cmp.Compare(a.Rank, b.Rank) })
	return p.base.PatchVertices(slices.Compact(gone), slices.CompactFunc(come, func(a, b shards.Vertex) bool { return a.Rank == b.Rank }))
}

func (p *placer) rewriteColumns(tables *storage.Writer) shards.Columns {
	arrival, baseRank := p.readArrivals(), uint32(0)
	return p.writeColumns(tables, p.info, func(rank uint32, v *vertex) {
		if !p.gained.has(rank) {
			for p.lost.has(baseRank) {
				baseRank++
			}
			v.read(p.reader, p.base, baseRank)
			v.position = p.moved(p.reader.Position(baseRank))
			baseRank++
		}
		if arrival.rank == rank {
			*v, arrival.vertex = arrival.vertex, *v
			arrival.next()
		}
	}, p.rankAt)
}

// writeColumns calls fill for each rank in order, and then rankAt for each position in order.
func (u *updater) writeColumns(tables *storage.Writer, info shards.Info, fill func(uint32, *vertex), rankAt func(uint32) uint32) (columns shards.Columns) {
	u.beginPhase(ingest.Progress{Phase: "writing vertices", Total: 2 * int64(info.Vertices), Unit: "entries"})
	numbers, positions := shards.NewNumberWriter[uint64](tables), shards.NewNumberWriter[uint32](tables)
	texts, labels := shards.NewTextWriter(tables), shards.NewTextWriter(tables)
	var v vertex
	for rank := range info.Vertices {
		u.tick(rank)
		fill(rank, &v)
		if info.TextIDs {
			texts.Add(v.text)
		} else {
			numbers.Add(v.number)
		}
		if info.Labelled {
			labels.Add(v.label)
		}
		positions.Add(v.position)
	}
	if info.TextIDs {
		columns.IDs = must(texts.Finish())
	} else {
		columns.IDs = must(numbers.Finish())
	}
	columns.Labels, columns.Positions = must(labels.Finish()), must(positions.Finish())
	ranks := shards.NewNumberWriter[uint32](tables)
	for position := range info.Vertices {
		u.tick(position)
		ranks.Add(rankAt(position))
	}
	columns.Ranks = must(ranks.Finish())
	return columns
}

// mapPositions writes, for each position of a staged graph, that of the same id in graph, or
// nowhere. It takes as many passes as memory needs.
func (p *placer) mapPositions(source int, graph *shards.Graph, memory int64) scratch.File {
	staged := p.staged[source]
	from, freeFrom := newReader(staged)
	defer freeFrom()
	to, freeTo := newReader(graph)
	defer freeTo()
	owner := scratch.Scope{Dir: p.scratch}
	defer owner.Clear()
	room, out := scratch.Make[uint32](&owner, p.windowFor(staged, memory)), owner.Create()
	var buffer vertex
	for first := int64(0); first < int64(staged.Vertices); first += int64(len(room)) {
		window, ids := room[:min(int64(len(room)), int64(staged.Vertices)-first)], finder{graph: graph, reader: to}
		for rank := range staged.Vertices {
			p.tick(rank)
			index := from.Position(rank) - uint32(first)
			if index >= uint32(len(window)) {
				continue
			}
			if there, found := ids.find(from, staged, rank, &buffer); found {
				window[index] = to.Position(there)
				continue
			}
			window[index] = nowhere
			if source == added {
				p.state.Unlisted++
			}
		}
		out.Bytes(raw.Bytes(window))
	}
	return out.Finish()
}

// windowFor returns how many positions of a staged graph to map at once. It is even, as a scratch
// file is cut at multiples of eight bytes.
func (u *updater) windowFor(staged *shards.Graph, memory int64) int {
	return int(min(int64(staged.Vertices)+1, max(memory/4, tickVertices), u.mostWindow)) &^ 1
}

// allAreIntegers reports whether a graph of text ids has lost the last that was not a plain integer.
func (u *updater) allAreIntegers(graph *shards.Graph) bool {
	reader, free := newReader(graph)
	defer free()
	var id []byte
	for rank := range graph.Vertices {
		u.tick(rank)
		id = reader.AppendID(id[:0], graph.Vertices-1-rank) // letters sort after digits
		if _, _, ok := edgeio.ParseInteger(id); !ok {
			return false
		}
	}
	return true
}
