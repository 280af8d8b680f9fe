package catalog

import (
	"cmp"
	"encoding/json"
	"regexp"
	"slices"
	"strings"

	"github.com/ooc/ooc/internal/input"
)

// ReadOptions returns how an update reads its files: as the ingest did, but for what is given.
func (g *Generation) ReadOptions(given input.Options) (input.Options, error) {
	options := describedOptions(g.Input)
	if g.Options != nil {
		options = *g.Options
	}
	if given.NoWeights {
		options.WeightColumn = ""
	}
	// An option that is not given is left out of the JSON.
	overrides, err := json.Marshal(given)
	return options, cmp.Or(err, json.Unmarshal(overrides, &options))
}

var unnamedColumn = regexp.MustCompile(`^column (\d+)$`)

// describedOptions stands in for the options of an ingest of format 1, which kept only their outcome.
func describedOptions(d input.Description) input.Options {
	column := func(described string) string { return unnamedColumn.ReplaceAllString(described, "$1") }
	options := input.Options{Bipartite: d.Bipartite, LabelColumn: column(d.LabelColumn), IDColumn: column(d.IDColumn)}
	if d.Format == input.EdgeList || d.Format == input.CSV || d.Format == input.Parquet {
		options.SourceColumn, options.TargetColumn = column(d.SourceColumn), column(d.TargetColumn)
		options.WeightColumn = column(d.WeightColumn)
	}
	return options
}

const whereKey, memberKey = "where", "member"

// recordedTexts returns, each under a key, what the marker keeps of an ingest that may have an id in
// it. Columns are among them because a first row of ids can be taken for a header.
func recordedTexts(options *input.Options, d *input.Description) map[string]*string {
	return map[string]*string{
		whereKey: &options.Where, memberKey: &d.Member,
		"source": &d.SourceColumn, "target": &d.TargetColumn, "weight": &d.WeightColumn, "backward": &d.BackwardColumn,
		"id": &d.IDColumn, "label": &d.LabelColumn, "note": &d.Notes.MayBeWeight,
	}
}

func (g *Generation) copyOfOptions() *input.Options {
	if g.Options == nil {
		return &input.Options{}
	}
	return new(*g.Options)
}

// ErasureNoter returns a function to call with each id that the update to a version removes.
// It notes in the version where the marker has that id, for forgetErased.
func (g *Generation) ErasureNoter(next *Version) func(id string) {
	texts := map[string]string{}
	for key, text := range recordedTexts(g.copyOfOptions(), &next.Input) {
		if *text != "" && !slices.Contains(next.ErasedIn, key) {
			texts[key] = folded(*text)
		}
	}
	return func(id string) {
		id = folded(id)
		// What a file has of an id follows any side or data set.
		bare := id[strings.LastIndexByte(id, ':')+1:]
		for key, text := range texts {
			isPhrase := key == whereKey || key == memberKey
			if text == id || text == bare || isPhrase && (mentions(text, id) || mentions(text, bare)) {
				next.ErasedIn = append(next.ErasedIn, key)
				delete(texts, key)
			}
		}
	}
}

// folded takes out the differences between an id and the way that a filter may write it.
func folded(text string) string { return strings.ToLower(strings.ReplaceAll(text, `\`, "")) }

// mentions reports whether text has an id as a word of its own. A number does not count within a date
// or a decimal, nor as a bound: erasing the vertex 5 leaves "amount > 5" alone.
func mentions(text, id string) bool {
	if id == "" || !strings.Contains(text, id) {
		return false
	}
	pattern := `(^|[^\pL\pN])` + regexp.QuoteMeta(strings.ToValidUTF8(id, "\uFFFD")) + `($|[^\pL\pN])`
	if strings.Trim(id, "-0123456789") == "" {
		text = boundOrCompound.ReplaceAllString(text, " ")
	}
	return regexp.MustCompile(pattern).MatchString(text)
}

var boundOrCompound = regexp.MustCompile(`[<>]=?\s*-?[\d.]+|\d+([-.:/]\d+)+`)

// forgetErased clears the texts that name an erased id, for a version that is to be the only one.
func (g *Generation) forgetErased(only *Version) {
	options := g.copyOfOptions()
	for _, description := range []*input.Description{&g.Input, &only.Input} {
		texts := recordedTexts(options, description)
		for _, key := range only.ErasedIn {
			*texts[key] = ""
		}
	}
	if g.Options != nil {
		g.Options = options
	}
}

// HasForgottenWhere reports whether the ingest had a filter that forgetErased has cleared.
func (g *Generation) HasForgottenWhere() bool {
	return slices.Contains(g.Newest().ErasedIn, whereKey) && g.copyOfOptions().Where == ""
}
