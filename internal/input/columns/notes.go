package columns

import (
	"slices"

	"github.com/ooc/ooc/internal/input/number"
	"github.com/ooc/ooc/internal/input/record"
)

// Notes say where a table was read one way, but may mean another.
type Notes struct {
	// MayBeBipartite says that the ends are numbers, named like two kinds of thing, such as user_id and item_id.
	MayBeBipartite bool `json:"may_be_bipartite,omitempty"`
	// MayBeWeight is a column, such as amount, that is not taken as the weight.
	MayBeWeight string `json:"may_be_weight,omitempty"`
}

func (t Table) notes(m *record.Mapping, r Request) (notes Notes) {
	if m.Weight == none && !r.NoWeights {
		for column, name := range slices.Backward(t.Names) {
			if t.Numeric[column] && !isEnd(m, column) && hasWord(name, measureWords) && !IsIDName(name) {
				notes.MayBeWeight = name
			}
		}
	}
	if m.Bipartite || r.SharedIDs || len(m.Source) > 1 || len(m.Target) > 1 {
		return notes
	}
	source, target := t.name(m.Source[0]), t.name(m.Target[0])
	names := []string{source, target}
	if !NamesKind(source) || !NamesKind(target) || len(NamedEnds(names))+len(LikelyEnds(names)) > 0 || areNumbered(source, target) ||
		hasWord(target, wordsOf(source)[:1]) || hasWord(source, wordsOf(target)[:1]) {
		return notes
	}
	sources, targets := t.values(m.Source[0]), t.values(m.Target[0])
	notes.MayBeBipartite = overlap(distinct(sources), distinct(targets)) || !t.Whole && number.All(sources) && number.All(targets)
	return notes
}
