package ooc_test

import (
	"context"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/ooc/ooc"
	"github.com/ooc/ooc/algo"
	"github.com/ooc/ooc/storage"
)

func TestAnotherBuildIsNotTrusted(t *testing.T) {
	store := inMemory(t, file(t, "edges.txt", chain(10)))
	run(t, store, churn(nil), ooc.RunOptions{Name: "done"})
	run(t, store, algo.Degree(), ooc.RunOptions{})
	stopMidway(t, store, "stopped")
	defer ooc.PoseAs("a later build")()

	equal(t, run(t, store, algo.Degree(), ooc.RunOptions{}).Attempt.Stored, true)
	equal(t, run(t, store, churn(nil), ooc.RunOptions{Name: "done", SameCode: true}).Attempt.Stored, true)
	again := run(t, store, churn(nil), ooc.RunOptions{Name: "done"}).Attempt
	if again.Stored || again.From.ID != 0 {
		t.Fatalf("another build's result was used: %+v", again)
	}
	equal(t, run(t, store, churn(nil), ooc.RunOptions{Name: "done"}).Attempt.Stored, true)

	_, err := store.Run(t.Context(), churn(nil), ooc.RunOptions{Name: "stopped"})
	refused(t, err, ooc.ErrInvalid, "SameCode")
	equal(t, run(t, store, churn(nil), ooc.RunOptions{Name: "stopped", SameCode: true}).Attempt.From.ID, 1)
}

func TestARunHasItsOwnBudget(t *testing.T) {
	store := inMemory(t, file(t, "edges.txt", chain(10)))
	_, err := store.Run(t.Context(), algo.Degree(), ooc.RunOptions{Memory: 1 << 20})
	refused(t, err, ooc.ErrInvalid, "64 MiB")
	run(t, store, algo.Degree(), ooc.RunOptions{Name: "job", Memory: 100 << 20})
	events, err := store.History("job")
	must(t, err)
	equal(t, events[0].Budget, 100<<20)
}

func TestAStoreIsNotAnInput(t *testing.T) {
	store, dir := onDisk(t, file(t, "old.txt", chain(3)))
	must(t, store.Close())
	more := file(t, "new.txt", chain(9)).Paths[0]
	for _, input := range []string{dir, dir + "/", dir + "/*", filepath.Dir(dir) + "/./store", filepath.Dir(dir) + "/s*", filepath.Dir(dir)} {
		_, err := ooc.Ingest(t.Context(), dir, ooc.Files{Paths: []string{input, more}}, ooc.IngestOptions{Replace: true})
		refused(t, err, ooc.ErrInvalid, "is a store")
	}
}

func TestAFailedReplaceSparesAStoreWithNoMarker(t *testing.T) {
	store, dir := onDisk(t, file(t, "old.txt", chain(3)))
	run(t, store, algo.Degree(), ooc.RunOptions{Name: "keep"})
	must(t, store.Close())
	path, before := filepath.Join(dir, "ooc.json"), names(t, dir)
	marker, err := os.ReadFile(path)
	must(t, err)
	for _, spoil := range []func(){func() { must(t, os.Remove(path)) }, func() { damage(t, path) }} {
		spoil()
		_, err = ooc.Ingest(t.Context(), dir, file(t, "bad.txt", chain(50)+"7\n"), ooc.IngestOptions{Replace: true})
		refused(t, err, ooc.ErrInvalid, "bad.txt")
		_, err = ooc.Open(dir, ooc.Limits{})
		refused(t, err, ooc.ErrDamaged, "ooc.json")
		must(t, os.WriteFile(path, marker, 0o644))
		equal(t, names(t, dir), before)
	}
	result, err := open(t, dir, ooc.Limits{}).Result("keep")
	must(t, err)
	equal(t, strings.Count(exported(t, result, 0), "\n"), 4)
}

func TestAnAbandonedReplaceIsCleared(t *testing.T) {
	old, temp := file(t, "old.txt", chain(3)), t.TempDir()
	store, dir := onDisk(t, old)
	must(t, store.Close())
	before := names(t, dir)
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	options := ooc.IngestOptions{Replace: true, TempDir: temp, Started: func(ooc.Outlook) { cancel() }}
	_, err := ooc.Ingest(ctx, dir, file(t, "new.txt", chain(100)), options)
	refused(t, err, context.Canceled, "")
	if names(t, dir) == before {
		t.Fatal("the stopped ingest kept nothing")
	}
	_, err = ooc.Ingest(t.Context(), dir, old, ooc.IngestOptions{})
	must(t, err)
	equal(t, names(t, dir)+names(t, temp), before)
}

func TestTheStoreOfAKilledStreamIsCleared(t *testing.T) {
	parent, copied := t.TempDir(), t.TempDir()
	stream := func() ooc.Files { return ooc.Files{Paths: []string{"-"}, Stdin: strings.NewReader(chain(5))} }
	// A copy taken during the ingest is what a kill would leave.
	_, err := ooc.IngestUnder(t.Context(), parent, stream(), ooc.IngestOptions{Started: func(ooc.Outlook) {
		must(t, os.CopyFS(copied, os.DirFS(parent)))
	}})
	must(t, err)
	_, err = ooc.Open(filepath.Join(copied, names(t, copied)), ooc.Limits{})
	refused(t, err, ooc.ErrInvalid, "start again")
	next, err := ooc.IngestUnder(t.Context(), copied, stream(), ooc.IngestOptions{})
	must(t, err)
	equal(t, names(t, copied), filepath.Base(next.Dir))
}

func TestSettingsAndAttachmentsAreGuarded(t *testing.T) {
	store, dir := onDisk(t, file(t, "edges.txt", chain(10)))
	ids := strings.Repeat("an id\n", 10_000)
	run(t, store, algo.Degree(), ooc.RunOptions{Name: "job", Settings: ooc.Settings{"memory": "67108864"}, Attach: func(w io.Writer) error {
		_, err := io.WriteString(w, ids)
		return err
	}})
	info, err := store.RunInfo("job")
	must(t, err)
	must(t, store.Restore(t.Context(), "job", info.Checkpoints[0].ID, "copy"))
	attachment, err := store.Attachment("copy")
	must(t, err)
	text, err := io.ReadAll(attachment)
	must(t, err)
	must(t, attachment.Close())
	equal(t, string(text), ids)

	damage(t, filepath.Join(dir, "*", "runs", "job", "attachment"))
	_, err = store.Attachment("job")
	refused(t, err, ooc.ErrDamaged, "attachment")
	damage(t, filepath.Join(dir, "*", "runs", "job", "settings.json"))
	must(t, storage.FS{}.RemoveAll(filepath.Join(dir, "generation-1", "runs", "copy", "settings.json")))
	for _, name := range []string{"job", "copy"} {
		info, err = store.RunInfo(name)
		must(t, err)
		refused(t, info.SettingsDamage, ooc.ErrDamaged, "settings.json")
	}
	verdict, err := store.Verify(t.Context(), nil)
	refused(t, err, ooc.ErrDamaged, "settings.json")
	equal(t, len(verdict.Damage), 3)
}

func TestARunClearsAKilledReplaceFromAStream(t *testing.T) {
	dir, copied := closed(t, file(t, "old.txt", chain(3))), t.TempDir()
	before := names(t, dir)
	_, err := ooc.IngestEdges(t.Context(), dir, ooc.Stream{Edges: func(yield func(ooc.Edge, error) bool) {
		yield(ooc.Edge{Source: "a", Target: "b"}, os.CopyFS(copied, os.DirFS(dir)))
	}}, ooc.IngestOptions{Replace: true})
	must(t, err)
	if names(t, copied) == before {
		t.Fatal("the copy has nothing to clear")
	}
	run(t, open(t, copied, ooc.Limits{}), algo.Degree(), ooc.RunOptions{})
	equal(t, names(t, copied), before)
}
