package ooc_test

import (
	"context"
	"errors"
	"io"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/cockroachdb/pebble/v2/vfs"
	"github.com/cockroachdb/pebble/v2/vfs/errorfs"

	"github.com/ooc/ooc"
	"github.com/ooc/ooc/algo"
	"github.com/ooc/ooc/storage"
)

func names(t *testing.T, dir string) string {
	t.Helper()
	list, err := storage.FS{}.List(dir)
	must(t, err)
	return strings.Join(list, " ")
}

func TestContentsDecideWhetherAnInputIsTheSame(t *testing.T) {
	files, dir := file(t, "edges.txt", "1 2\n3 4\n"), filepath.Join(t.TempDir(), "store")
	ingest := func(files ooc.Files) (ooc.Ingested, error) {
		return ooc.Ingest(t.Context(), dir, files, ooc.IngestOptions{})
	}
	first, err := ingest(files)
	must(t, err)
	again, err := ingest(file(t, "copy.txt", "1 2\n3 4\n"))
	must(t, err)
	equal(t, [2]bool{first.Unchanged, again.Unchanged}, [2]bool{false, true})

	undirected := files
	undirected.Undirected = true
	_, err = ingest(undirected)
	refused(t, err, ooc.ErrInvalid, "Replace")
	_, err = ingest(ooc.Files{Paths: []string{"-"}, Stdin: strings.NewReader("1 2\n3 4\n")})
	refused(t, err, ooc.ErrInvalid, "Replace")

	info, err := os.Stat(files.Paths[0])
	must(t, err)
	must(t, os.WriteFile(files.Paths[0], []byte("1 2\n2 4\n"), 0o644))
	must(t, os.Chtimes(files.Paths[0], info.ModTime(), info.ModTime()))
	_, err = ingest(files)
	refused(t, err, ooc.ErrInvalid, "Replace")
}

func TestReplace(t *testing.T) {
	old := file(t, "old.txt", chain(3))
	store, dir := onDisk(t, old)
	run(t, store, algo.Degree(), ooc.RunOptions{Name: "degrees"})
	replace := func(files ooc.Files) (ooc.Ingested, error) {
		return ooc.Ingest(t.Context(), dir, files, ooc.IngestOptions{Replace: true})
	}
	runs := func() int {
		store := open(t, dir, ooc.Limits{})
		defer store.Close()
		runs, err := store.Runs()
		must(t, err)
		return len(runs)
	}
	_, err := replace(file(t, "new.txt", chain(5)))
	refused(t, err, ooc.ErrInUse, dir)
	must(t, store.Close())

	before := names(t, dir)
	_, err = replace(file(t, "bad.txt", chain(50)+"7\n"))
	refused(t, err, ooc.ErrInvalid, "bad.txt:50")
	same, err := replace(old)
	must(t, err)
	if !same.Unchanged || names(t, dir) != before || runs() != 1 {
		t.Fatalf("a failed and a needless replace left %s", names(t, dir))
	}

	damage(t, filepath.Join(dir, "*", "graph", "pebble", "*.sst"))
	mended, err := replace(old)
	must(t, err)
	equal(t, mended.Unchanged, false)
	damage(t, filepath.Join(dir, "ooc.json"))
	_, err = ooc.Open(dir, ooc.Limits{})
	refused(t, err, ooc.ErrDamaged, "ooc.json")
	swapped, err := replace(file(t, "new.txt", chain(5)))
	must(t, err)
	if swapped.Vertices != 5 || runs() != 0 || strings.Count(names(t, dir), "generation") != 1 {
		t.Fatalf("%+v in %s", swapped, names(t, dir))
	}
}

func TestFailedFirstIngestLeavesNothing(t *testing.T) {
	parent, bad := t.TempDir(), file(t, "bad.txt", chain(50)+"7\n")
	for _, dir := range []string{filepath.Join(parent, "new"), parent} {
		_, err := ooc.Ingest(t.Context(), dir, bad, ooc.IngestOptions{})
		refused(t, err, ooc.ErrInvalid, "bad.txt")
		equal(t, names(t, parent), "")
	}
}

func TestOtherDirectoriesAreLeftAlone(t *testing.T) {
	for _, name := range []string{"notes", "ooc.json", "generation-1"} {
		theirs := file(t, name, "{}").Paths[0]
		for _, dir := range []string{filepath.Dir(theirs), theirs} {
			_, err := ooc.Ingest(t.Context(), dir, file(t, "edges.txt", chain(3)), ooc.IngestOptions{Replace: true})
			refused(t, err, ooc.ErrInvalid, dir)
			_, err = ooc.Open(dir, ooc.Limits{})
			refused(t, err, ooc.ErrInvalid, "not a store")
			equal(t, names(t, filepath.Dir(theirs)), name)
		}
	}
}

func TestLaterFormatIsRefused(t *testing.T) {
	dir := t.TempDir()
	must(t, storage.WriteRecord(storage.FS{}, filepath.Join(dir, "ooc.json"), map[string]int{"format": 3}))
	_, err := ooc.Open(dir, ooc.Limits{})
	refused(t, err, ooc.ErrInvalid, "format 3")
	_, err = ooc.Ingest(t.Context(), dir, file(t, "edges.txt", chain(3)), ooc.IngestOptions{Replace: true})
	refused(t, err, ooc.ErrInvalid, "format 3")
}

func TestChangeDuringIngestIsNoticed(t *testing.T) {
	files, parent := file(t, "edges.txt", "1 2\n"), t.TempDir()
	_, err := ooc.IngestUnder(t.Context(), parent, files, ooc.IngestOptions{Progress: func(p ooc.Progress) {
		if p.Phase == "sealing" {
			must(t, os.WriteFile(files.Paths[0], []byte("1 3\n"), 0o644))
		}
	}})
	refused(t, err, ooc.ErrInvalid, "changed while")
	equal(t, names(t, parent), "")
}

func TestIngestUnderKeepsAStoreForEachVersion(t *testing.T) {
	part := file(t, "part.txt", chain(3)).Paths[0]
	dir := filepath.Dir(part)
	ingest := func() ooc.Ingested {
		ingested, err := ooc.IngestUnder(t.Context(), dir, ooc.Files{Paths: []string{dir}}, ooc.IngestOptions{})
		must(t, err)
		return ingested
	}
	first, again := ingest(), ingest()
	must(t, os.WriteFile(part, []byte(chain(4)), 0o644))
	changed := ingest()
	if !again.Unchanged || again.Dir != first.Dir || changed.Vertices != 4 || !slices.Equal(changed.Older, []string{first.Dir}) {
		t.Fatalf("%+v\n%+v\n%+v", first, again, changed)
	}
}

func TestStoppedIngest(t *testing.T) {
	dir, temp, files := filepath.Join(t.TempDir(), "store"), t.TempDir(), file(t, "edges.txt", chain(100))
	stop := func() {
		ctx, cancel := context.WithCancel(t.Context())
		defer cancel()
		_, err := ooc.Ingest(ctx, dir, files, ooc.IngestOptions{TempDir: temp, Started: func(ooc.Outlook) { cancel() }})
		refused(t, err, context.Canceled, "")
	}
	stop()
	_, err := ooc.Open(dir, ooc.Limits{})
	refused(t, err, ooc.ErrInvalid, "not finished")
	if names(t, temp) == "" {
		t.Fatal("the temporary directory was not used")
	}
	other, err := ooc.Ingest(t.Context(), dir, file(t, "other.txt", chain(7)), ooc.IngestOptions{})
	must(t, err)
	if other.Vertices != 7 || other.Resumed || names(t, temp) != "" {
		t.Fatalf("other input gave %+v, and left %q", other, names(t, temp))
	}
}

func TestSealedGraphWaitsForAReader(t *testing.T) {
	store, dir := onDisk(t, file(t, "old.txt", chain(3)))
	must(t, store.Close())
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	files := file(t, "new.txt", chain(5))
	_, err := ooc.Ingest(ctx, dir, files, ooc.IngestOptions{
		Replace: true,
		Started: func(ooc.Outlook) { store = open(t, dir, ooc.Limits{}) },
		Progress: func(p ooc.Progress) {
			if strings.HasPrefix(p.Phase, "waiting") {
				cancel()
			}
		},
	})
	refused(t, err, context.Canceled, "")
	equal(t, run(t, store, algo.Degree(), ooc.RunOptions{}).Updates, 3)
	must(t, store.Close())

	ingested, err := ooc.Ingest(t.Context(), dir, files, ooc.IngestOptions{Replace: true, Progress: func(p ooc.Progress) {
		if p.Phase != "fingerprinting" {
			t.Errorf("%s again", p.Phase)
		}
	}})
	must(t, err)
	equal(t, ingested.Vertices, 5)
}

func TestSilentPipeDoesNotOutlastTheContext(t *testing.T) {
	pipe, writer := io.Pipe()
	defer writer.Close()
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	_, err := ooc.Ingest(ctx, t.TempDir(), ooc.Files{Paths: []string{"-"}, Stdin: pipe}, ooc.IngestOptions{})
	refused(t, err, context.Canceled, "")
}

func TestStreams(t *testing.T) {
	options := ooc.IngestOptions{Limits: ooc.On(storage.Simulated(vfs.NewMem()))}
	lost := errors.New("lost the database")
	for naming, stream := range map[string]ooc.Stream{
		"edge 2":     {Edges: edges(ooc.Edge{Source: "a", Target: "b"}, ooc.Edge{Source: "a"})},
		"NaN":        {Edges: edges(ooc.Edge{Source: "a", Target: "b", Weight: math.NaN()}), Weighted: true},
		"vert":       {},
		lost.Error(): {Edges: func(yield func(ooc.Edge, error) bool) { yield(ooc.Edge{}, lost) }},
	} {
		_, err := ooc.IngestEdges(t.Context(), "/store", stream, options)
		if err == nil || !strings.Contains(err.Error(), naming) {
			t.Fatalf("got %v, want %q", err, naming)
		}
	}
	var many []ooc.Edge
	for line := range strings.Lines(chain(100_000)) {
		ids := strings.Fields(line)
		many = append(many, ooc.Edge{Source: ids[0], Target: ids[1]})
	}
	alone := func(yield func(string, error) bool) { yield("alone", nil) }
	ingested, err := ooc.IngestEdges(t.Context(), "/store", ooc.Stream{Edges: edges(many...), Vertices: alone}, options)
	must(t, err)
	equal(t, [2]int64{int64(ingested.Vertices), ingested.Edges}, [2]int64{100_001, 99_999})
}

// After a cut at any write, the store has the old graph and its run, or the new graph and no run.
func TestPowerCutDuringReplace(t *testing.T) {
	disk, random := vfs.NewCrashableMem(), rand.New(rand.NewPCG(1, 2))
	on := func(fs vfs.FS) ooc.IngestOptions {
		return ooc.IngestOptions{Limits: ooc.On(storage.Simulated(fs)), Replace: true}
	}
	_, err := ooc.Ingest(t.Context(), "/store", file(t, "old.txt", chain(3)), on(disk))
	must(t, err)
	store := open(t, "/store", on(disk).Limits)
	run(t, store, algo.Degree(), ooc.RunOptions{})
	must(t, store.Close())

	var mu sync.Mutex
	var cuts []vfs.FS
	files := file(t, "new.txt", chain(5))
	_, err = ooc.Ingest(t.Context(), "/store", files, on(errorfs.Wrap(disk, errorfs.InjectorFunc(func(op errorfs.Op) error {
		mu.Lock()
		defer mu.Unlock()
		// Package ingest cuts the power inside its own directories.
		if op.Kind.ReadOrWrite() == errorfs.OpIsWrite && (strings.Count(op.Path, "/") <= 2 || random.IntN(20) == 0) {
			cuts = append(cuts, disk.CrashClone(vfs.CrashCloneCfg{UnsyncedDataPercent: 50 * random.IntN(3), RNG: random}))
		}
		return nil
	}))))
	must(t, err)

	state := func(cut vfs.FS) [2]int {
		store := open(t, "/store", on(cut).Limits)
		defer store.Close()
		verdict, err := store.Verify(t.Context(), nil)
		must(t, err)
		info, err := store.Info()
		must(t, err)
		return [2]int{int(info.Vertices), len(verdict.Runs)}
	}
	seen := map[[2]int]int{}
	for _, cut := range cuts {
		seen[state(cut)]++
		_, err := ooc.Ingest(t.Context(), "/store", files, on(cut))
		must(t, err)
		equal(t, state(cut), [2]int{5, 0})
		left, err := storage.Simulated(cut).List("/store")
		must(t, err)
		equal(t, strings.Join(left, " "), "generation-2 ooc.json")
	}
	if len(seen) != 2 || seen[[2]int{3, 1}] == 0 || seen[[2]int{5, 0}] == 0 {
		t.Fatalf("vertices and runs after the cuts: %v", seen)
	}
}
