package derive

import (
	"math"
	"math/bits"
	"sort"

	"github.com/ooc/ooc/bitmap"
	"github.com/ooc/ooc/internal/edgeio"
	"github.com/ooc/ooc/internal/fault"
	"github.com/ooc/ooc/internal/ingest"
	"github.com/ooc/ooc/internal/ingest/scratch"
	"github.com/ooc/ooc/internal/subgraph"
	"github.com/ooc/ooc/shards"
	"github.com/ooc/ooc/storage"
)

// A numbering gives the members of a set the numbers from 0 up, in order.
type numbering struct {
	members bitmap.Dense
	// before counts the members in the words before each word, and then in all.
	before []uint32
}

// newNumbering numbers what fill adds to an empty set of the numbers below count.
func newNumbering(scope *scratch.Scope, count uint32, fill func(bitmap.Dense)) numbering {
	words := bitmap.WordsFor(count)
	n := numbering{scratch.Make[uint64](scope, words), scratch.Make[uint32](scope, words+1)}
	fill(n.members)
	for i, word := range n.members {
		n.before[i+1] = n.before[i] + uint32(bits.OnesCount64(word))
	}
	return n
}

func (n numbering) count() uint32 { return n.before[len(n.members)] }

// of returns the number of a member, or Dropped.
func (n numbering) of(member uint32) uint32 {
	word, bit := n.members[member/64], member%64
	number := n.before[member/64] + uint32(bits.OnesCount64(word&(1<<bit-1)))
	return number | (uint32(word>>bit&1) - 1)
}

// each visits the members whose numbers are from lo up to hi.
func (n numbering) each(lo, hi uint32, visit func(member, number uint32)) {
	first := sort.Search(len(n.members), func(i int) bool { return n.before[i+1] > lo })
	for i, number := first, n.before[first]; number < hi; i++ {
		for word := n.members[i]; word != 0 && number < hi; word &= word - 1 {
			if number >= lo {
				visit(uint32(64*i+bits.TrailingZeros64(word)), number)
			}
			number++
		}
	}
}

// copyInOrder writes a child whose vertices are in the parent's order. Its lists are then the parent's
// with some entries left out, so there are no degrees to count and no edges to deal. It does nothing,
// and reports false, if the child's ids must be ordered otherwise.
func (d *deriving) copyInOrder() bool {
	scope := scratch.Scope{Dir: d.assembly.Scratch()}
	defer scope.Clear()
	parent := d.openParent()
	defer parent.close()
	positions := newNumbering(&scope, d.Graph.Vertices, func(kept bitmap.Dense) {
		if d.Keep == nil {
			kept.Complement(kept, d.Graph.Vertices)
		} else {
			copy(kept, d.Keep.Dense)
		}
	})
	if positions.count() == 0 {
		fault.Throw(errNoVertex)
	}
	if d.Graph.TextIDs && !d.keepsText(parent) {
		return false
	}
	layout := d.assembly.SetLayout(func(tables *storage.Writer) (shards.Info, shards.Columns, *shards.Layout) {
		return d.copyColumns(parent, positions, tables)
	})
	shared := 2*subgraph.SetBytes(d.Graph.Vertices) + readerBytes
	d.assembly.WriteHalves(shared, func(tables *storage.Writer, memory int64) ingest.HalfSource {
		if d.Graph.Weighted {
			return newHalfCopier[shards.Weight](d, positions, layout, tables, memory)
		}
		return newHalfCopier[struct{}](d, positions, layout, tables, memory)
	})
	return true
}

// keepsText reports whether any id that is kept does not spell an integer. Those that do come early.
func (d *deriving) keepsText(parent *parentReader) bool {
	var id []byte
	for rank := d.Graph.Vertices - 1; rank != math.MaxUint32; rank-- {
		if !d.Has(parent.Position(rank)) {
			continue
		}
		id = parent.AppendID(id[:0], rank)
		if _, _, isInteger := edgeio.ParseInteger(id); !isInteger {
			return true
		}
	}
	return false
}

// copyColumns cuts the shards by the degrees that the vertices have in the parent.
func (d *deriving) copyColumns(parent *parentReader, positions numbering, tables *storage.Writer) (shards.Info, shards.Columns, *shards.Layout) {
	scope := scratch.Scope{Dir: d.assembly.Scratch()}
	defer scope.Clear()
	info := shards.Info{Vertices: positions.count(), TextIDs: d.Graph.TextIDs}
	each := func(n numbering, visit func(member uint32)) {
		n.each(0, info.Vertices, func(member, number uint32) {
			if number%shards.MaxMasters == 0 {
				fault.Throw(d.ctx.Err())
			}
			visit(member)
		})
	}
	ranks := newNumbering(&scope, d.Graph.Vertices, func(kept bitmap.Dense) {
		each(positions, func(position uint32) { kept.Add(parent.Rank(position)) })
	})

	numbers, childPositions := shards.NewNumberWriter[uint64](tables), shards.NewNumberWriter[uint32](tables)
	texts, labels := shards.NewTextWriter(tables), shards.NewTextWriter(tables)
	var text []byte
	each(ranks, func(rank uint32) {
		if info.TextIDs {
			text = parent.AppendID(text[:0], rank)
			texts.Add(text)
		} else {
			numbers.Add(parent.Number(rank))
			info.NegativeIDs += uint32(bitmap.Bit(rank < d.Graph.NegativeIDs))
		}
		if d.Graph.Labelled {
			text = parent.AppendLabel(text[:0], rank)
			labels.Add(text)
		}
		childPositions.Add(positions.of(parent.Position(rank)))
	})

	childRanks, cutter, sides := shards.NewNumberWriter[uint32](tables), shards.NewCutter(info.Vertices), subgraph.Sides(d.Graph)
	each(positions, func(position uint32) {
		childRanks.Add(ranks.of(parent.Rank(position)))
		var degree uint64
		for _, side := range sides {
			degree += uint64(parent.Degree(side, position))
		}
		cutter.Add(degree)
	})
	finishIDs := numbers.Finish
	if info.TextIDs {
		finishIDs = texts.Finish
	}
	return info, shards.Columns{
		IDs: must(finishIDs()), Labels: must(labels.Finish()), Positions: must(childPositions.Finish()), Ranks: must(childRanks.Finish()),
	}, cutter.Layout()
}

func must[T any](value T, err error) T {
	fault.Throw(err)
	return value
}
