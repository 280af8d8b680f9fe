package update

import (
	"github.com/ooc/ooc/shards"
)

// A patcher is the listSink that writes a half's next patch: its last one, with the changes in it.
type patcher[P payload] struct {
	*halfWriter[P]
	out  *shards.PatchWriter
	task task

	// old stands at the next edit of the last patch.
	old shards.EditReader

	counts shards.Counts
	totals shards.Totals
	// lostNegative says that the negative edge that the half named has changed.
	lostNegative bool
}

// write returns the half with its next patch, or reports that it has to be written again after all.
func (p *patcher[P]) write(t task) (_ shards.Half, rewrite bool) {
	p.old.Open(p.reader, t.side, t.oldShard)
	p.task = t
	p.counts = t.old.Counts()
	p.lostNegative = false

	p.out.Begin(t.lo, t.hi)
	p.merge(t, p)
	p.beginMaster(t.hi)
	p.out.FinishLists()
	p.eachTurned(t, p.out.AddToBlocks)
	patch := must(p.out.Finish())
	patch.Counts = p.counts
	half := *t.old
	half.Patch = &patch
	if patch.Edits == 0 {
		half.Patch = nil
	}
	return half, p.lostNegative
}

func (p *patcher[P]) emit(edit shards.Edit) {
	p.out.AddToLists(edit)
	p.turn(p.task.lo, edit)
}

// copyOld copies the old edits of a master whose neighbours are below limit.
func (p *patcher[P]) copyOld(master, limit uint32) {
	for p.old.Master == master && p.old.Neighbor < limit {
		p.emit(p.old.Edit)
		p.old.Advance()
	}
}

// beginMaster first copies the masters before it, which have old edits and no change.
func (p *patcher[P]) beginMaster(master uint32) {
	for p.old.Master < master {
		unchanged := p.old.Master
		p.copyOld(unchanged, noNeighbor)
		p.out.SetTotals(unchanged, p.reader.Totals(p.task.side, unchanged))
	}
	p.totals = shards.Totals{FirstNeighbor: shards.NoNeighbor}
}

func (p *patcher[P]) keep(uint32) {
	neighbors := p.list.neighbors()
	p.count(neighbors[0], len(neighbors))
	for _, weight := range p.list.weights() {
		p.totals.Strength += weight.Sum
	}
}

func (p *patcher[P]) count(first uint32, edges int) {
	if p.totals.Degree == 0 {
		p.totals.FirstNeighbor = first
	}
	p.totals.Degree += uint32(edges)
}

func (p *patcher[P]) change(master, neighbor uint32, before, after edge) {
	p.copyOld(master, neighbor)
	stored := before.present
	if p.old.Master == master && p.old.Neighbor == neighbor {
		stored = p.old.Op != shards.Insert
		p.old.Advance()
	}
	if stored || after.present {
		p.emit(editOf(master, neighbor, stored, after))
	}
	if after.present {
		p.count(neighbor, 1)
		p.totals.Strength += after.Sum
	}

	gained := oneIf(after.present) - oneIf(before.present)
	p.counts.Edges += gained
	if master == neighbor {
		p.counts.Loops += gained
	}
	negative := &p.counts.Negative
	named := negative.Weight < 0 && negative.Master == master && negative.Neighbor == neighbor
	if after.Least < 0 && (named || negative.Weight == 0) {
		*negative = shards.WeightedEdge{Master: master, Neighbor: neighbor, Weight: after.Least}
	} else if named {
		p.lostNegative = true
	}
}

func (p *patcher[P]) endMaster(master uint32) {
	p.copyOld(master, noNeighbor)
	p.out.SetTotals(master, p.totals)
}
