package ooc_test

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/ooc/ooc"
	"github.com/ooc/ooc/algo"
)

// pipeChains replaces the graph with one chain after another, and returns the vertices of those that are kept.
func pipeChains(t *testing.T, dir string, lengths ...int) string {
	t.Helper()
	var kept []uint32
	for _, length := range lengths {
		piped := ooc.Files{Paths: []string{"-"}, Stdin: strings.NewReader(chain(length))}
		ingested, err := ooc.Ingest(t.Context(), dir, piped, ooc.IngestOptions{Replace: true})
		must(t, err)
		kept = nil
		for _, graph := range ingested.Replaced {
			kept = append(kept, graph.Vertices)
		}
		equal(t, strings.Count(names(t, dir), "generation"), len(kept)+1)
	}
	return fmt.Sprint(kept)
}

func TestPipesThatDieInARowCanBeUndone(t *testing.T) {
	store, dir := onDisk(t, file(t, "first.txt", chain(9)))
	run(t, store, algo.Degree(), ooc.RunOptions{Name: "keep"})
	must(t, store.Close())
	equal(t, pipeChains(t, dir, 2, 10, 5, 4, 3), "[9 5 4]") // the chain of 10 is longer, but nobody used it
	for _, vertices := range []uint32{4, 5, 9} {
		info, err := ooc.Rollback(dir, ooc.Limits{})
		must(t, err)
		equal(t, info.Vertices, vertices)
	}
	equal(t, strings.Count(names(t, dir), "generation"), 1)
	_, err := open(t, dir, ooc.Limits{}).Result("keep")
	must(t, err)
}

func TestPipesThatGrowKeepOneGraph(t *testing.T) {
	dir := closed(t, file(t, "first.txt", chain(5)))
	equal(t, pipeChains(t, dir, 6, 3, 7), "[6 3]")
	equal(t, pipeChains(t, dir, 8), "[7]")
	add(t, dir, "20 21\n")
	add(t, dir, "21 22\n")
	for _, vertices := range []uint32{10, 7} {
		info, err := ooc.Rollback(dir, ooc.Limits{})
		must(t, err)
		equal(t, info.Vertices, vertices)
	}
}

func TestInfoTellsOfStoppedWork(t *testing.T) {
	dir, other := closed(t, file(t, "first.txt", chain(5))), file(t, "other.txt", chain(900))
	unfinished := func() ooc.Unfinished {
		store := open(t, dir, ooc.Limits{})
		defer store.Close()
		info, err := store.Info()
		must(t, err)
		return info.Unfinished
	}
	for kind, work := range map[string]func(context.Context, func(ooc.Progress)) error{
		"ingest": func(ctx context.Context, progress func(ooc.Progress)) error {
			_, err := ooc.Ingest(ctx, dir, other, ooc.IngestOptions{Replace: true, Progress: progress})
			return err
		},
		"update": func(ctx context.Context, progress func(ooc.Progress)) error {
			_, err := ooc.Update(ctx, dir, ooc.Change{Add: other.Paths}, ooc.UpdateOptions{Progress: progress})
			return err
		},
		"compaction": func(ctx context.Context, progress func(ooc.Progress)) error {
			_, err := ooc.Compact(ctx, dir, ooc.CompactOptions{Progress: progress})
			return err
		},
	} {
		ctx, stop := context.WithCancel(t.Context())
		var meanwhile ooc.Unfinished
		err := work(ctx, func(progress ooc.Progress) {
			if progress.Phase != "fingerprinting" && ctx.Err() == nil {
				meanwhile = unfinished()
				stop()
			}
		})
		stop()
		refused(t, err, context.Canceled, "")
		equal(t, meanwhile, ooc.Unfinished{Kind: kind, Running: true, Resumable: true})
		equal(t, unfinished(), ooc.Unfinished{Kind: kind, Resumable: true})
	}
	add(t, dir, "7 8\n")
	equal(t, unfinished(), ooc.Unfinished{})
}

// holders lists the files of a store that have some text in their name or their bytes.
func holders(t *testing.T, dir, text string) (paths []string) {
	t.Helper()
	must(t, filepath.WalkDir(dir, func(path string, _ os.DirEntry, err error) error {
		if data, _ := os.ReadFile(path); strings.Contains(strings.TrimPrefix(path, dir)+string(data), text) {
			paths = append(paths, path)
		}
		return err
	}))
	return paths
}

func erase(t *testing.T, dir, id string) ooc.Info {
	t.Helper()
	_, err := ooc.UpdateEdges(t.Context(), dir, ooc.StreamChange{RemoveVertices: ids(id)}, ooc.UpdateOptions{})
	must(t, err)
	info, err := ooc.Compact(t.Context(), dir, ooc.CompactOptions{DropOld: true})
	must(t, err)
	return info
}

func TestErasureLeavesNoByte(t *testing.T) {
	const id = "erase-me"
	// The id is also taken for a header, and is in a filter, a bad row, a replaced graph and a run.
	first := file(t, "first.txt", id+",ann\n"+id+",ann\nann,bob\n")
	first.Options = ooc.ReadOptions{Header: "yes", SourceColumn: "1", TargetColumn: "2", MaxBadRows: 1, Where: `target != "` + id + `"`}
	dir := closed(t, first)
	piped := ooc.Files{Paths: []string{"-"}, Options: first.Options}
	piped.Stdin = strings.NewReader(id + ",ann\n" + id + ",bob\nann,bob\nbob," + id + "\n\"" + id + "\"x,ann\n")
	_, err := ooc.Ingest(t.Context(), dir, piped, ooc.IngestOptions{Replace: true})
	must(t, err)
	store := open(t, dir, ooc.Limits{})
	run(t, store, algo.BFS(algo.Search{Sources: []string{id}}), ooc.RunOptions{Name: id, Recipe: []byte(strconv.Quote(id))})
	must(t, store.Close())
	equal(t, len(holders(t, dir, id)) > 3, true)
	equal(t, erase(t, dir, id).WhereForgotten, true)
	equal(t, fmt.Sprint(holders(t, dir, id), versions(t, dir)), "[][3]")

	// Rows that the filter would have dropped do not come in unasked.
	change := ooc.Change{Add: file(t, "add.csv", "a,b\nbob,cat\n").Paths}
	_, err = ooc.Update(t.Context(), dir, change, ooc.UpdateOptions{})
	refused(t, err, ooc.ErrInvalid, "erased")
	change.Where = "true"
	updated, err := ooc.Update(t.Context(), dir, change, ooc.UpdateOptions{})
	must(t, err)
	equal(t, updated.AddedEdges, 1)
}

func TestErasureForgetsOnlyAFilterThatNamesTheID(t *testing.T) {
	for _, c := range []struct {
		where, id string
		forgotten bool
	}{
		{`amount > 5 && day != "2026-12-05"`, "5", false},
		{`amount > 5 && day != "2026-12-05"`, "12", false},
		{`source not in [4, 5]`, "5", true},
		{`source != "planned"`, "ann", false},
		{`!(lower(source) matches "^ann@x\\.org")`, "Ann@x.org", true},
	} {
		first := file(t, "first.csv", "source,target,amount,day\n1,2,9,2026-01-01\n2,3,9,2026-01-02\n")
		first.Where = c.where
		if got := erase(t, closed(t, first), c.id).WhereForgotten; got != c.forgotten {
			t.Errorf("after %s is erased, %s is forgotten: %t", c.id, c.where, got)
		}
	}
}
