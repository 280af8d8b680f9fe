package stores

import (
	"slices"
	"strings"

	"github.com/ooc/ooc"
	"github.com/ooc/ooc/internal/fault"
	"github.com/ooc/ooc/internal/human"
)

// describeNotes says where an input may mean something else than it was read as, and names the flag.
func describeNotes(line func(string, ...any), input ooc.Description) {
	notes := input.Notes
	if notes.MayBeBipartite {
		line("An id is the same vertex in %q and in %q. If they are different kinds of thing, use --bipartite.", input.SourceColumn, input.TargetColumn)
	}
	if notes.MayBeWeight != "" {
		line("%q is not taken as the weight. If it is one, use --weight-column %[1]q.", notes.MayBeWeight)
	}
	if notes.SkippedFiles > 0 {
		line("%s skipped for a name that starts with _. To read one, name it.",
			human.Count(int64(notes.SkippedFiles), "file or directory was", "files or directories were"))
	}
}

// describeLeftOut says which rows were bad, and what --where and --vertices did not take.
func describeLeftOut(line func(string, ...any), info ooc.Info) {
	if info.Skipped > 0 {
		line("%s skipped:", human.Count(info.Skipped, "bad row was", "bad rows were"))
	}
	for _, bad := range info.Bad {
		line("  %s", fault.ForCommand(bad))
	}
	if info.Passed+info.Filtered > 0 {
		line("--where kept %s and dropped %s.", human.Count(info.Passed, "row", "rows"), human.Count(info.Filtered, "row", "rows"))
	}
	unlisted := human.Count(info.Unlisted, "id", "ids")
	switch {
	case info.UnlistedRows > 0:
		line("--only-listed dropped %s, for %s that --vertices does not list.", human.Count(info.UnlistedRows, "row", "rows"), unlisted)
	case info.Unlisted > 0:
		line("The edges have %s that --vertices does not list. To drop such edges, use --only-listed.", unlisted)
	}
}

// describeStanding says what a later update or rollback will find in the store.
func describeStanding(line func(string, ...any), info ooc.Info) {
	if info.WhereForgotten {
		line("The ingest's --where named an erased id, and is forgotten. Give --where with each update that adds edges.")
	}
	if len(info.Replaced) > 0 {
		var sizes []string
		for _, graph := range slices.Backward(info.Replaced) {
			sizes = append(sizes, human.Count(graph.Edges, "edge", "edges"))
		}
		line("This graph came from a pipe. In case that was cut short, ooc rollback can go back to the one before, of %s.",
			strings.Join(sizes, ", and from there to one of "))
	}
	work := map[string]string{"ingest": "An ingest with --replace", "update": "An update", "compaction": "A compaction"}[info.Unfinished.Kind]
	switch {
	case work == "":
	case info.Unfinished.Running:
		line("%s is under way, and has changed nothing yet.", work)
	case info.Unfinished.Resumable:
		line("%s was stopped, and has changed nothing. The same command carries it on.", work)
	default:
		line("%s was stopped, and has changed nothing. It read a stream, so it has to start again.", work)
	}
}
