package columns

import (
	"slices"
	"strings"
)

// The words of headers, by what they say of a column.
var (
	weightWords = []string{
		"weight", "weights", "length", "cost", "distance", "dist", "probability", "score", "similarity", "strength",
	}
	// weightNames count only as a whole name.
	weightNames = []string{"w", "wt", "len", "value", "prob"}
	// measureWords name what may be a weight, but is not taken for one unasked.
	measureWords = []string{
		"amount", "amt", "count", "rating", "value", "total", "sum", "quantity", "qty", "volume", "duration", "frequency", "freq",
		"capacity", "price", "flow", "confidence", "sign", "km", "miles", "minutes", "seconds",
	}
	timeWords = []string{"time", "timestamp", "ts", "date", "datetime", "year", "month", "day", "hour", "epoch", "dt", "unixts"}
	// traitWords name what describes a vertex or an edge.
	traitWords = []string{"name", "label", "title", "type", "description"}
	// relationWords name the middle of a triple.
	relationWords = []string{"predicate", "relation", "relationship", "rel", "interaction"}
	// kindWords name kinds of vertex that are usually numbered apart.
	kindWords = []string{"user", "item", "product", "movie", "customer", "author", "paper", "book", "tag"}
	// counterparts has the targets that go with each source.
	counterparts = map[string][]string{
		"from": {"to"}, "origin": {"destination"}, "subject": {"object"}, "sender": {"receiver", "recipient"}, "payer": {"payee"},
		"caller": {"callee"}, "follower": {"followee", "followed", "following"}, "citing": {"cited"}, "parent": {"child"},
	}
)

func isOneOf(name string, words []string) bool { return slices.Contains(words, strings.ToLower(name)) }

func hasWord(name string, words []string) bool {
	return slices.ContainsFunc(wordsOf(name), func(word string) bool { return slices.Contains(words, word) })
}

// weightRank is greater for a name that is surer to be that of a weight, and 0 for any other.
func weightRank(name string) int {
	words := wordsOf(name)
	switch {
	case len(words) == 1 && strings.HasPrefix(words[0], "weight") && slices.Contains(weightWords, words[0]):
		return 3
	case len(words) == 1 && (slices.Contains(weightWords, words[0]) || slices.Contains(weightNames, words[0])):
		return 2
	case hasWord(name, weightWords) && !IsIDName(name):
		return 1
	}
	return 0
}

// IsIDName matches id, user_id, Node ID and personId:ID(Person).
func IsIDName(name string) bool {
	words := wordsOf(name)
	return len(words) > 0 && words[len(words)-1] == "id" || neo4jID.MatchString(name)
}

// IsIndexName matches what data frames call their row numbers.
func IsIndexName(name string) bool {
	return name == "" || strings.HasPrefix(name, "Unnamed: ") || strings.HasPrefix(name, "__index_level_") ||
		strings.EqualFold(name, "index")
}

// IsWeightName matches weight, in any case.
func IsWeightName(name string) bool { return weightRank(name) == 3 }

// IndexOfName prefers an exact match to one in another case.
func IndexOfName(names []string, name string) int {
	if i := slices.Index(names, name); i >= 0 {
		return i
	}
	return slices.IndexFunc(names, func(other string) bool { return strings.EqualFold(other, name) })
}

// isNoMeasure matches the names of numbers that cannot be weights.
func isNoMeasure(name string) bool {
	return IsIDName(name) || isOneOf(name, timeWords) || hasWord(name, traitWords) || hasWord(name, timeWords) && !hasWord(name, []string{"time"})
}

// NamesKind matches a name for one kind of vertex, such as user or shop_id.
func NamesKind(name string) bool {
	return len(wordsOf(name)) > 1 && IsIDName(name) || isOneOf(name, kindWords)
}

// WithoutDigits returns what ids such as node1 and node2 have in common.
func WithoutDigits(text string) string {
	return strings.Map(func(r rune) rune {
		if '0' <= r && r <= '9' {
			return -1
		}
		return r
	}, text)
}
