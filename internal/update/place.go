package update

import (
	"bytes"

	"github.com/ooc/ooc/internal/budget"
	"github.com/ooc/ooc/internal/fault"
	"github.com/ooc/ooc/internal/ingest"
	"github.com/ooc/ooc/internal/ingest/scratch"
	"github.com/ooc/ooc/shards"
)

// A placer settles the vertices of the new graph.
//
// Positions stay dense, and nearly all stay as they are. An erased vertex leaves a hole. New
// vertices, in id order, fill the holes and then go at the end. If holes are left over, the vertices
// past the new end move into them, in order.
type placer struct {
	*updater
	owner  scratch.Scope
	reader *shards.Reader // of the base
	info   shards.Info    // of the new graph

	// holes has the positions of the erased vertices, and lost their ranks in the base.
	holes, lost rankedSet
	// gained has the ranks of the new vertices, in the new graph.
	gained rankedSet
	// arrivals lists each vertex that is new or has a new label: its rank in the new graph, and a
	// vertex with its position in the base, or nowhere. arrivalBytes is their room in a VertexPatch.
	arrivals     scratch.File
	arrivalBytes int64

	// lastShifted is count ranks of the base that stay consecutive. Ranks are mostly shifted in order.
	lastShifted struct{ from, to, count uint32 }
}

// place settles the vertices, maps the staged graphs to them, and deals the edges of those that go or move.
func place[P payload](u *updater) {
	if u.state.Placed != nil {
		return
	}
	p := &placer{updater: u, owner: scratch.Scope{Dir: u.scratch}, info: u.base.Info}
	defer p.owner.Clear()
	reader, free := newReader(u.base)
	defer free()
	p.reader = reader

	vertices, most := int64(u.base.Vertices), int64(u.base.Vertices)
	var work int64
	for source, staged := range u.staged {
		if staged != nil {
			work += int64(staged.Vertices)
		}
		if staged != nil && source >= added {
			most += int64(staged.Vertices)
		}
	}
	held := 2*rankedSetBytes(vertices) + rankedSetBytes(most) + 3*readerBytes
	memory := u.usable(held+4*budget.MiB) - held
	p.holes, p.lost, p.gained = newRankedSet(&p.owner, vertices), newRankedSet(&p.owner, vertices), newRankedSet(&p.owner, most)
	u.beginPhase(ingest.Progress{Phase: "finding vertices", Total: work, Unit: "vertices"})

	p.findErased()
	p.findArrivals()
	fault.Throw(budget.Check(u.Memory, int64(p.info.Vertices)))
	placed := &placement{Info: p.info, Starts: p.layout().Starts}
	dealLeaving[P](p, shards.NewLayout(placed.Starts), memory)
	columns, graph := p.settleColumns()
	placed.Columns = scratch.Put(u.scratch, columns)
	for _, source := range []int{removed, added} {
		if u.staged[source] != nil {
			placed.Maps[source] = p.mapPositions(source, graph, memory-graph.Resident())
		}
	}
	u.state.Compact = p.info.TextIDs && p.holes.size() > 0 && u.allAreIntegers(graph)
	u.state.Placed = placed
	u.settle()
}

func (p *placer) findErased() {
	if staged := p.staged[erased]; staged != nil {
		reader, free := newReader(staged)
		defer free()
		base, buffer := finder{graph: p.base, reader: p.reader}, vertex{}
		for i := range staged.Vertices {
			p.tick(i)
			if rank, found := base.find(reader, staged, i, &buffer); found {
				p.lost.add(rank)
				p.holes.add(p.reader.Position(rank))
			}
		}
		p.lost.count()
		p.holes.count()
		p.state.MissingVertices = int64(staged.Vertices - p.lost.size())
	}
	p.state.RemovedVertices = int64(p.lost.size())
	p.info.Vertices -= p.lost.size()
	p.info.NegativeIDs -= p.lost.below(p.base.NegativeIDs)
}

func (p *placer) findArrivals() {
	out, base := p.owner.Create(), finder{graph: p.base, reader: p.reader}
	var gained uint32
	var label []byte
	for v := range p.offered {
		rank, found := base.seek(v)
		newRank := rank - p.lost.below(rank) + gained
		switch {
		case !found || p.lost.has(rank):
			if p.info.Vertices == shards.MaxVertices {
				fault.Throw(fault.Invalid("the update would pass the limit of %d vertices", int64(shards.MaxVertices)))
			}
			p.gained.add(newRank)
			gained++
			p.info.Vertices++
			if v.negative {
				p.info.NegativeIDs++
			}
			v.position = nowhere
		case len(v.label) == 0:
			continue
		default:
			if p.base.Labelled {
				label = p.reader.AppendLabel(label[:0], rank)
			}
			if bytes.Equal(label, v.label) {
				continue
			}
			v.position = p.reader.Position(rank)
		}
		out.Uint32(newRank)
		v.save(out)
		p.arrivalBytes += int64(shards.VertexBytes + len(v.text) + len(v.label))
	}
	p.gained.count()
	p.arrivals, p.state.AddedVertices = out.Finish(), int64(gained)
	p.info.Labelled = p.info.Labelled || p.staged[listed] != nil && p.staged[listed].Labelled
	if p.info.Vertices == 0 {
		fault.Throw(fault.Invalid("the update would remove every vertex, and a graph has at least one"))
	}
}

// offered yields the vertices that the new graph must have, each once, in id order.
func (p *placer) offered(yield func(*vertex) bool) {
	type stream struct {
		graph  *shards.Graph
		reader *shards.Reader
		rank   uint32
		vertex
	}
	var streams []*stream
	for _, source := range []int{listed, added} { // a tie goes to the first, which may have a label
		if graph := p.staged[source]; graph != nil && (source == listed || !p.change.OnlyListed) {
			reader, free := newReader(graph)
			defer free()
			next := &stream{graph: graph, reader: reader}
			next.read(reader, graph, 0)
			streams = append(streams, next)
		}
	}
	for len(streams) > 0 {
		first, last := streams[0], streams[len(streams)-1]
		order := 0
		if first != last {
			order = first.compare(&last.vertex)
		}
		least := first
		if order > 0 {
			least = last
		}
		if !yield(&least.vertex) {
			return
		}
		left := streams[:0]
		for _, s := range streams {
			if s == least || order == 0 {
				p.tick(s.rank)
				s.rank++
				if s.rank == s.graph.Vertices {
					continue
				}
				s.read(s.reader, s.graph, s.rank)
			}
			left = append(left, s)
		}
		streams = left
	}
}

// layout keeps the base's shards, unless the graph has crossed to a size that has another span.
func (p *placer) layout() *shards.Layout {
	if layout := p.base.Layout.Resized(p.info.Vertices); layout != nil {
		return layout
	}
	cutter := shards.NewCutter(p.info.Vertices)
	for position := range p.info.Vertices {
		var degree uint64
		if position < p.base.Vertices {
			degree = uint64(p.reader.Degree(shards.In, position)) + uint64(p.reader.Degree(shards.Out, position))
		}
		cutter.Add(degree)
	}
	return cutter.Layout()
}

// arrivalAt returns the position of the new vertex that has so many before it.
func (p *placer) arrivalAt(index uint32) uint32 {
	if index < p.holes.size() {
		return p.holes.member(index)
	}
	return p.base.Vertices + index - p.holes.size()
}

// stayers returns how many of the base's positions below one are not holes.
func (p *placer) stayers(position uint32) uint32 { return position - p.holes.below(position) }

// moved returns the new position of a vertex of the base that is not erased.
func (p *placer) moved(position uint32) uint32 {
	if position < p.info.Vertices {
		return position
	}
	return p.holes.member(p.gained.size() + p.stayers(position) - p.stayers(p.info.Vertices))
}

// shifted returns the new rank of a vertex of the base that is not erased.
func (p *placer) shifted(rank uint32) uint32 {
	run := &p.lastShifted
	if rank-run.from >= run.count {
		run.from, run.to = rank, p.gained.other(rank-p.lost.below(rank))
		run.count = min(p.lost.gapAt(run.from), p.gained.gapAt(run.to))
	}
	return run.to + rank - run.from
}

// rankAt returns the rank of the vertex at a position of the new graph.
func (p *placer) rankAt(position uint32) uint32 {
	if position >= p.base.Vertices {
		return p.gained.member(p.holes.size() + position - p.base.Vertices)
	}
	if p.holes.has(position) {
		index := p.holes.below(position)
		if index < p.gained.size() {
			return p.gained.member(index)
		}
		position = p.holes.other(p.stayers(p.info.Vertices) + index - p.gained.size())
	}
	return p.shifted(p.reader.Rank(position))
}
