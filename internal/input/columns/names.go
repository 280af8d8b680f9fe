package columns

import (
	"regexp"
	"slices"
	"strings"
)

// What column names say. A name is cut into words; a source and a target are two names that differ
// only in a word for their side, such as from_id and to_id, or unique_id_l and unique_id_r.

var (
	wordPattern = regexp.MustCompile(`\p{Lu}?\p{Ll}+|\p{L}+|\d+`)
	// placeholder matches the names that tools give to columns that have none.
	placeholder = regexp.MustCompile(`^(_c|column_?|f|V)?\d+$`)
)

// A strength says how sure a word is to name a side of an edge.
type strength int

const (
	faint  strength = iota + 1 // only next to a word for a vertex: node1, start_id
	letter                     // also alone
	usual                      // also next to any word, if few other columns compete
	plain                      // anywhere
)

var (
	sourceWords = map[string]strength{
		"source": plain, "src": plain, "from": usual, "origin": usual, "l": usual, "left": usual,
		"u": letter, "1": faint, "a": faint, "start": faint,
	}
	targetWords = map[string]strength{
		"target": plain, "tgt": plain, "trg": plain, "dst": plain, "dest": plain, "destination": plain,
		"to": usual, "r": usual, "right": usual, "v": letter, "2": faint, "b": faint, "end": faint,
	}
	vertexWords = []string{"id", "node", "vertex", "nodeid", "index", "idx"}
)

func wordsOf(name string) []string {
	words := wordPattern.FindAllString(name, 16)
	for i, word := range words {
		words[i] = strings.ToLower(word)
	}
	if len(words) == 1 { // FROMNODE, sourceid
		for _, suffix := range vertexWords {
			if side, ok := strings.CutSuffix(words[0], suffix); ok && max(sourceWords[side], targetWords[side]) >= usual {
				return []string{side, suffix}
			}
		}
	}
	return words
}

// A reading is a column taken as one side of an edge.
type reading struct {
	column   int
	strength strength
	stem     []string // the other words
}

func readings(names []string, sideWords map[string]strength) (found []reading) {
	for column, name := range names {
		words := wordsOf(name)
		for i, word := range words {
			if strength := sideWords[word]; strength > 0 {
				found = append(found, reading{column, strength, slices.Delete(slices.Clone(words), i, i+1)})
			}
		}
	}
	return found
}

// rank is greater for a surer reading, and 0 for one that is not to be trusted.
func (r reading) rank(fewColumns bool) int {
	isVertexWord := func(word string) bool { return slices.Contains(vertexWords, word) }
	switch {
	case len(r.stem) == 0 && r.strength > faint:
		return 4
	case len(r.stem) > 0 && !slices.ContainsFunc(r.stem, func(word string) bool { return !isVertexWord(word) }):
		return 3
	case r.strength >= usual && slices.ContainsFunc(r.stem, isVertexWord):
		return 2
	case r.strength == plain, r.strength == usual && fewColumns:
		return 1
	}
	return 0
}

// sidedEnds returns the pairs of source and target that names give with equal, greatest rank.
func sidedEnds(names []string) (best [][2]int) {
	bestRank, few := 1, len(names) <= 3
	targets := readings(names, targetWords)
	for _, source := range readings(names, sourceWords) {
		for _, target := range targets {
			rank := 2 * min(source.rank(few), target.rank(few))
			if !slices.Equal(source.stem, target.stem) {
				rank = min(rank, 1)
			}
			if source.column == target.column || rank < bestRank {
				continue
			}
			if rank > bestRank {
				best, bestRank = nil, rank
			}
			if pair := [2]int{source.column, target.column}; len(best) < 2 && !slices.Contains(best, pair) {
				best = append(best, pair)
			}
		}
	}
	return best
}

// NamedEnds returns the pairs of columns whose names say that they are the source and the target.
// More than one is a tie.
func NamedEnds(names []string) [][2]int {
	if ends, _ := neo4jEnds(names); ends != nil {
		return ends
	}
	if ends := sidedEnds(names); ends != nil {
		return ends
	}
	ends, _ := ldbcEnds(names)
	return ends
}

// LikelyEnds is NamedEnds for names that count only if nothing surer does: sender and receiver, or
// from_account and to_account, but not from_date and to_date.
func LikelyEnds(names []string) (found [][2]int) {
	split := make([][]string, len(names))
	for column, name := range names {
		split[column] = wordsOf(name)
	}
	for source, words := range split {
		if len(words) == 0 || counterparts[words[0]] == nil || hasWord(names[source], timeWords) {
			continue
		}
		for target, others := range split {
			if len(others) > 0 && slices.Contains(counterparts[words[0]], others[0]) && slices.Equal(words[1:], others[1:]) {
				found = append(found, [2]int{source, target})
			}
		}
	}
	if len(found) == 0 && len(names) >= 3 && isOneOf(names[1], relationWords) && !IsIndexName(names[0]) {
		return [][2]int{{0, 2}}
	}
	return found
}

// areNumbered matches names such as protein1 and protein2.
func areNumbered(first, second string) bool {
	a, b := wordsOf(first), wordsOf(second)
	for i := range a {
		if len(a) > 1 && (a[i] == "1" || a[i] == "a") {
			a[i] = map[string]string{"1": "2", "a": "b"}[a[i]]
			return slices.Equal(a, b)
		}
	}
	return false
}

// IsSureSource reports a name, such as src, that is no likely id.
func IsSureSource(name string) bool { return sourceWords[strings.ToLower(name)] == plain }
