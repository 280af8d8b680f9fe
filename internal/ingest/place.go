package ingest

import (
	"math"
	"math/bits"

	"github.com/ooc/ooc/internal/budget"
	"github.com/ooc/ooc/internal/fault"
	"github.com/ooc/ooc/internal/ingest/dictionary"
	"github.com/ooc/ooc/internal/ingest/scratch"
	"github.com/ooc/ooc/shards"
	"github.com/ooc/ooc/storage"
)

// Positions go to one group after another, and in id order within a group. A group has the degrees
// of one power of two, greatest first, and the last has all below 1<<lowDegreeBits.
const (
	lowDegreeBits = 4
	groups        = 64 - lowDegreeBits + 1
)

func groupOf(degree uint64) int { return min(bits.LeadingZeros64(degree), groups-1) }

// placeVertices gives each id a position, writes the columns, and cuts the shards.
func (b *builder) placeVertices() {
	if b.state.Columns != 0 {
		fault.Throw(budget.Check(b.Memory, int64(b.state.Info.Vertices)))
		return
	}
	roots := b.state.roots()
	if filtered := b.state.Left.Filtered; len(roots) == 0 && filtered > 0 {
		fault.Throw(fault.Errorf("%w: none of its %d rows passes %s", ErrEmpty, filtered, fault.Option("Files.Where", "--where")))
	}
	if len(roots) == 0 {
		fault.Throw(ErrEmpty)
	}
	vertices := b.countVertices(b.state.Runs[roots[0]].SortedRun)
	if vertices <= shards.MaxVertices {
		b.state.Info.Vertices = uint32(vertices)
	}
	fault.Throw(checkVertices(b.Memory, vertices))
	b.beginPhase(Progress{Phase: "placing vertices", Total: vertices, Unit: "vertices"})
	each(b, 1, roots, func(scope *scratch.Scope, index int) {
		p := placer{builder: b, scope: scope, root: &b.state.Runs[index], tables: b.newTableWriter()}
		defer p.tables.Abort()
		p.place()
	})
}

// noPosition is the position of an id that is dropped because the list of vertices lacks it.
const noPosition = math.MaxUint32

// countVertices returns how many of all the ids become vertices, and records how many are unlisted.
func (b *builder) countVertices(all dictionary.SortedRun) int64 {
	if b.shape.HasList {
		b.state.Left.Unlisted = all.Count - all.Listed
	}
	if !b.shape.OnlyListed {
		return all.Count
	}
	if all.Listed == 0 {
		fault.Throw(fault.Invalid("the list of vertices is empty, so no vertex is left"))
	}
	return all.Listed
}

func (b *builder) drops(id *dictionary.Entry) bool { return b.shape.OnlyListed && !id.Listed }

// checkVertices refuses a number of vertices that is past the limit or the budget.
func checkVertices(memory, vertices int64) error {
	if vertices > shards.MaxVertices {
		return fault.Invalid("the input has %d vertices, and the limit is %d", vertices, int64(shards.MaxVertices))
	}
	return budget.Check(memory, vertices)
}

type placer struct {
	*builder
	scope   *scratch.Scope
	root    *sortedRun
	tables  *storage.Writer
	columns shards.Columns
	// members lists the rank and degree of each vertex in a group.
	members [groups]*scratch.Writer
}

func (p *placer) place() {
	starts, negatives := p.survey()
	positions := p.inRankOrder(starts)
	layout := p.inPositionOrder()
	columns, tables := scratch.Put(p.scratch, p.columns), p.finishTables(p.tables)

	s := p.state
	s.Info.NegativeIDs = negatives
	s.Starts = layout.Starts
	s.Columns, s.Tables = columns, tables
	p.root.Entries = 0
	p.root.Positions = positions
}

// survey returns the first position of each group, and counts the negative ids.
func (p *placer) survey() (starts [groups]uint32, negatives uint32) {
	var sizes [groups]uint32
	for ids, rank := p.root.Open(p.scope), 1; ids.Next(); rank++ {
		if p.drops(&ids.Entry) {
			continue
		}
		sizes[groupOf(ids.Degree)]++
		if ids.Negative {
			negatives++
		}
		if rank%dictionary.TickEntries == 0 {
			p.checkCancelled()
		}
	}
	for group := 1; group < groups; group++ {
		starts[group] = starts[group-1] + sizes[group-1]
	}
	return starts, negatives
}

// inRankOrder writes ids, labels and positions, and returns a file of the positions.
func (p *placer) inRankOrder(next [groups]uint32) scratch.File {
	numbers, positions := shards.NewNumberWriter[uint64](p.tables), shards.NewNumberWriter[uint32](p.tables)
	texts, labels := shards.NewTextWriter(p.tables), shards.NewTextWriter(p.tables)
	out := p.scope.Create()
	for ids, rank := p.root.Open(p.scope), uint32(0); ids.Next(); {
		if p.drops(&ids.Entry) {
			out.Uint32(noPosition)
			continue
		}
		if p.root.Text {
			texts.Add(ids.Text)
		} else {
			numbers.Add(ids.Number)
		}
		if p.shape.Labelled {
			labels.Add(ids.Label)
		}
		group := groupOf(ids.Degree)
		positions.Add(next[group])
		out.Uint32(next[group])
		next[group]++
		if p.members[group] == nil {
			p.members[group] = p.scope.Create()
		}
		p.members[group].Uint32(rank)
		p.members[group].Uvarint(ids.Degree)
		rank++
		if rank%dictionary.TickEntries == 0 {
			p.tick()
		}
	}
	p.columns.IDs = must(numbers.Finish())
	if p.root.Text {
		p.columns.IDs = must(texts.Finish())
	}
	p.columns.Labels, p.columns.Positions = must(labels.Finish()), must(positions.Finish())
	return out.Finish()
}

// inPositionOrder writes the ranks, and cuts the shards.
func (p *placer) inPositionOrder() *shards.Layout {
	ranks, cutter := shards.NewNumberWriter[uint32](p.tables), shards.NewCutter(p.state.Info.Vertices)
	for _, group := range p.members {
		if group == nil {
			continue
		}
		for members, count := p.scope.Open(group.Finish()), 1; members.More(); count++ {
			ranks.Add(members.Uint32())
			cutter.Add(members.Uvarint())
			if count%dictionary.TickEntries == 0 {
				p.checkCancelled()
			}
		}
	}
	p.columns.Ranks = must(ranks.Finish())
	return cutter.Layout()
}

func must[T any](value T, err error) T {
	fault.Throw(err)
	return value
}
