package ingest

import (
	"math"
	"math/bits"
	"slices"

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
	b.alone(func(*scratch.Scope) { (&placer{builder: b, root: &b.state.Runs[roots[0]]}).place() })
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
	root *sortedRun
	// members lists the rank and degree of each vertex in a group.
	members [groups]*scratch.Writer

	columns   shards.Columns
	negatives uint32
	positions scratch.File
	layout    *shards.Layout
}

func (p *placer) place() {
	jobs := queue[func(*scratch.Scope, *storage.Writer)]{tasks: []func(*scratch.Scope, *storage.Writer){p.writeIDs, p.writePositions}}
	tables := make([][]storage.Table, p.workers(p.root.Count, p.leastSharedIDs, len(jobs.tasks)))
	p.together(len(tables), func(scope *scratch.Scope, worker int) {
		writer := p.newTableWriter()
		defer writer.Abort()
		for job := range jobs.all() {
			job(scope, writer)
		}
		tables[worker] = p.finishTables(writer)
	})
	columns := scratch.Put(p.scratch, p.columns)

	s := p.state
	s.Info.NegativeIDs = p.negatives
	s.Starts = p.layout.Starts
	s.Columns, s.Tables = columns, slices.Concat(tables...)
	p.root.Entries = nil
	p.root.Positions = p.positions
}

// writeIDs writes the columns of ids and labels.
func (p *placer) writeIDs(scope *scratch.Scope, tables *storage.Writer) {
	numbers, texts, labels := shards.NewNumberWriter[uint64](tables), shards.NewTextWriter(tables), shards.NewTextWriter(tables)
	for ids, count := p.root.Open(scope), 1; ids.Next(); count++ {
		if count%dictionary.TickEntries == 0 {
			p.checkCancelled()
		}
		if p.drops(&ids.Entry) {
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
		if ids.Negative {
			p.negatives++
		}
	}
	p.columns.IDs = must(numbers.Finish())
	if p.root.Text {
		p.columns.IDs = must(texts.Finish())
	}
	p.columns.Labels = must(labels.Finish())
}

// writePositions writes the columns of positions and ranks, and cuts the shards.
func (p *placer) writePositions(scope *scratch.Scope, tables *storage.Writer) {
	p.inRankOrder(scope, tables, p.survey(scope))
	p.inPositionOrder(scope, tables)
}

// survey returns the first position of each group.
func (p *placer) survey(scope *scratch.Scope) (starts [groups]uint32) {
	var sizes [groups]uint32
	for ids, count := p.root.Open(scope), 1; ids.Next(); count++ {
		if !p.drops(&ids.Entry) {
			sizes[groupOf(ids.Degree)]++
		}
		if count%dictionary.TickEntries == 0 {
			p.checkCancelled()
		}
	}
	for group := 1; group < groups; group++ {
		starts[group] = starts[group-1] + sizes[group-1]
	}
	return starts
}

// inRankOrder writes the positions, as a column and as a file with an item for each id.
func (p *placer) inRankOrder(scope *scratch.Scope, tables *storage.Writer, next [groups]uint32) {
	positions, out := shards.NewNumberWriter[uint32](tables), scope.Create()
	for ids, rank := p.root.Open(scope), uint32(0); ids.Next(); {
		if p.drops(&ids.Entry) {
			out.Uint32(noPosition)
			continue
		}
		group := groupOf(ids.Degree)
		positions.Add(next[group])
		out.Uint32(next[group])
		next[group]++
		if p.members[group] == nil {
			p.members[group] = scope.Create()
		}
		p.members[group].Uint32(rank)
		p.members[group].Uvarint(ids.Degree)
		rank++
		if rank%dictionary.TickEntries == 0 {
			p.tick()
		}
	}
	p.columns.Positions = must(positions.Finish())
	p.positions = out.Finish()
}

// inPositionOrder writes the ranks, and cuts the shards.
func (p *placer) inPositionOrder(scope *scratch.Scope, tables *storage.Writer) {
	ranks, cutter := shards.NewNumberWriter[uint32](tables), shards.NewCutter(p.state.Info.Vertices)
	for _, group := range p.members {
		if group == nil {
			continue
		}
		for members, count := scope.Open(group.Finish()), 1; members.More(); count++ {
			ranks.Add(members.Uint32())
			cutter.Add(members.Uvarint())
			if count%dictionary.TickEntries == 0 {
				p.checkCancelled()
			}
		}
	}
	p.columns.Ranks = must(ranks.Finish())
	p.layout = cutter.Layout()
}

func must[T any](value T, err error) T {
	fault.Throw(err)
	return value
}
