package derive

import (
	"slices"

	"github.com/ooc/ooc/internal/exact"
	"github.com/ooc/ooc/internal/ingest"
	"github.com/ooc/ooc/shards"
)

// Each function here prepares a translator for one way of carrying weights and repeats to the child.

// withoutWeights gives an edge as often as the parent was given it.
func withoutWeights(t *translator[struct{}]) {
	t.addPiece = func(source uint32, targets []uint32) {
		t.addRows(source, targets, make([]struct{}, len(targets)))
		if !t.keepsRepeats() {
			return
		}
		for _, repeat := range t.parent.list.Repeats() {
			if int(repeat.Edge) >= len(targets) || targets[repeat.Edge] == Dropped {
				continue
			}
			for range repeat.Extra {
				t.addRow(source, targets[repeat.Edge], struct{}{})
			}
		}
	}
}

// withOneWeight gives an edge once, with the weight that the rule picks.
func withOneWeight(t *translator[float64]) {
	t.addPiece = func(source uint32, targets []uint32) {
		t.addRows(source, targets, t.parent.list.Weights(t.Rule))
	}
}

// withMerging weighs edges for a contraction, and sends them through a merger.
func withMerging(t *translator[float64]) {
	withOneWeight(t)
	if !t.Graph.Weighted || t.Contraction.Simple {
		ones := slices.Repeat([]float64{1}, pieceEdges)
		t.addPiece = func(source uint32, targets []uint32) { t.addRows(source, targets, ones) }
	}
	m := newMerger(&t.scope, t.Contraction.Combine, t.shape.Undirected, t.deal)
	t.deal, t.flush = m.add, m.flush
}

// withTerms gives an edge as terms that have the bounds, the exact sum and the number of its rows.
func withTerms(t *translator[ingest.Term]) {
	var least, greatest []float64
	t.addPiece = func(source uint32, targets []uint32) {
		list := t.parent.list
		least = append(least[:0], list.Weights(shards.Least)...)
		greatest = append(greatest[:0], list.Weights(shards.Greatest)...)
		sums, repeats := list.Weights(shards.Sum), list.Repeats()
		for i, target := range targets {
			var repeat shards.Repeat
			if len(repeats) > 0 && int(repeats[0].Edge) == i {
				repeat, repeats = repeats[0], repeats[1:]
			}
			if target != Dropped {
				addTerms(t, source, target, shards.Weight{Least: least[i], Greatest: greatest[i], Sum: sums[i]}, repeat)
			}
		}
	}
}

func addTerms(t *translator[ingest.Term], source, target uint32, weight shards.Weight, repeat shards.Repeat) {
	t.addRow(source, target, ingest.Term{Weight: weight.Least, Rows: 1})
	// A graph of format 1 has no Repeats, so there only its weights show that an edge was repeated.
	if repeat.Extra == 0 && weight.Greatest == weight.Least && weight.Sum == weight.Least {
		return
	}
	t.addRow(source, target, ingest.Term{Weight: weight.Greatest, Rows: max(repeat.Extra, 1)})
	// Rows that format 1 merged are not in Extra, so only the sum shows that these two are all.
	if sum, rest := exact.TwoSum(weight.Least, weight.Greatest); sum == weight.Sum && rest == repeat.Rest {
		return
	}
	for _, term := range []float64{-weight.Least, -weight.Greatest, weight.Sum, repeat.Rest} {
		if term != 0 {
			t.addRow(source, target, ingest.Term{Weight: term})
		}
	}
}
