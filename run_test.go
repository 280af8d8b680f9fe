package ooc_test

import (
	"context"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/cockroachdb/pebble/v2/vfs"
	"github.com/cockroachdb/pebble/v2/vfs/errorfs"

	"github.com/ooc/ooc"
	"github.com/ooc/ooc/algo"
	"github.com/ooc/ooc/engine"
	"github.com/ooc/ooc/storage"
)

// stopMidway runs churn until superstep 5, and leaves it stopped with a checkpoint.
func stopMidway(t *testing.T, store *ooc.Store, name string) {
	t.Helper()
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	_, err := store.Run(ctx, churn(func(step int64) {
		if step == 5 {
			cancel()
			time.Sleep(20 * time.Millisecond) // the engine learns of it on another goroutine
		}
	}), ooc.RunOptions{Name: name})
	refused(t, err, context.Canceled, "")
}

func TestSameRunTwice(t *testing.T) {
	store := inMemory(t, file(t, "edges.txt", chain(10)))
	from := func(source string) engine.Job { return algo.BFS(algo.Search{Sources: []string{source}}) }
	first, again, other := run(t, store, from("1"), ooc.RunOptions{}), run(t, store, from("1"), ooc.RunOptions{}), run(t, store, from("2"), ooc.RunOptions{})
	if first.Attempt.Stored || !again.Attempt.Stored || again.Run != first.Run || other.Run == first.Run {
		t.Fatalf("%+v\n%+v\n%+v", first.Attempt, again.Attempt, other.Attempt)
	}
	_, err := store.Run(t.Context(), from("2"), ooc.RunOptions{Name: first.Run})
	refused(t, err, ooc.ErrInvalid, first.Run)

	fresh := run(t, store, from("2"), ooc.RunOptions{Name: first.Run, Fresh: true})
	equal(t, exported(t, fresh, 0), exported(t, other, 0))
	_, err = first.Cells("1")
	refused(t, err, ooc.ErrInvalid, "run again")
}

func TestRefusedRunLeavesNothing(t *testing.T) {
	store := inMemory(t, file(t, "edges.txt", chain(10)))
	for _, name := range []string{"..", "a/b", `a\b`, ".hidden", "-x", "a b", "\x1b", strings.Repeat("n", 101)} {
		_, err := store.Run(t.Context(), algo.Degree(), ooc.RunOptions{Name: name})
		refused(t, err, ooc.ErrInvalid, "cannot name a run")
		refused(t, store.Remove(name), ooc.ErrInvalid, "cannot name a run")
	}
	_, err := store.Run(t.Context(), algo.BFS(algo.Search{Sources: []string{"99"}}), ooc.RunOptions{})
	refused(t, err, ooc.ErrInvalid, "99")
	runs, err := store.Runs()
	must(t, err)
	equal(t, len(runs), 0)
}

func TestStopRestoreAndMove(t *testing.T) {
	store, dir := onDisk(t, file(t, "edges.txt", chain(100)))
	want := exported(t, run(t, store, churn(nil), ooc.RunOptions{}), 0)
	stopMidway(t, store, "job")
	job, err := store.RunInfo("job")
	must(t, err)
	equal(t, job.Status, ooc.Stopped)
	_, err = store.Result("job")
	refused(t, err, ooc.ErrInvalid, "ResultAt")

	refused(t, store.Restore(t.Context(), "job", 9, "fork"), ooc.ErrInvalid, "no checkpoint 9")
	refused(t, store.Restore(t.Context(), "job", 1, "job"), ooc.ErrInvalid, "already")
	must(t, store.Restore(t.Context(), "job", 1, "fork"))
	must(t, store.Remove("job"))
	refused(t, store.Remove("job"), ooc.ErrInvalid, "fork")
	must(t, store.Close())

	must(t, os.Rename(dir, dir+"-moved"))
	store = open(t, dir+"-moved", ooc.Limits{})
	fork := run(t, store, churn(nil), ooc.RunOptions{Name: "fork"})
	equal(t, fork.Attempt.From.Superstep, job.Checkpoints[0].Superstep)
	equal(t, exported(t, fork, 0), want)
}

func TestRunInUse(t *testing.T) {
	store, dir := onDisk(t, file(t, "edges.txt", chain(10)))
	other := open(t, dir, ooc.Limits{})
	result := run(t, store, algo.Degree(), ooc.RunOptions{Name: "job", Started: func(ooc.Attempt) {
		info, err := other.RunInfo("job")
		must(t, err)
		equal(t, info.Status, ooc.Running)
		_, err = other.Run(t.Context(), algo.Degree(), ooc.RunOptions{Name: "job"})
		refused(t, err, ooc.ErrInUse, "job")
		run(t, other, algo.Degree(), ooc.RunOptions{Name: "beside"})
	}})
	_, err := result.Cells("1")
	must(t, err)
	equal(t, run(t, other, algo.Degree(), ooc.RunOptions{Name: "job"}).Attempt.Stored, true)
	refused(t, other.Remove("job"), ooc.ErrInUse, "another process")
	refused(t, store.Remove("job"), ooc.ErrInUse, "close its Result")
	must(t, result.Close())
	must(t, other.Remove("job"))
}

func TestDamagedRun(t *testing.T) {
	store, dir := onDisk(t, file(t, "edges.txt", chain(100)))
	stopMidway(t, store, "job")
	options, tables := ooc.RunOptions{Name: "job", KeepCheckpoints: 2}, filepath.Join(dir, "*", "runs", "job", "pebble", "*.sst")
	want := exported(t, run(t, store, churn(nil), options), 0)

	table := damage(t, tables)
	verdict, err := store.Verify(t.Context(), nil)
	refused(t, err, ooc.ErrDamaged, table)
	equal(t, len(verdict.Damage), 1)
	mended := run(t, store, churn(nil), ooc.RunOptions{Name: "job"})
	equal(t, len(mended.Attempt.Damage), 1)
	equal(t, exported(t, mended, 0), want)

	for _, pattern := range []string{tables, filepath.Join(dir, "*", "runs", "job", "status.json")} {
		damage(t, pattern)
		_, err = store.Run(t.Context(), churn(nil), options)
		refused(t, err, ooc.ErrDamaged, "Fresh")
	}
	runs, err := store.Runs()
	must(t, err)
	equal(t, runs[0].Status, ooc.Damaged)
	options.Fresh = true
	equal(t, exported(t, run(t, store, churn(nil), options), 0), want)
	_, err = store.Verify(t.Context(), nil)
	must(t, err)
}

func TestReadOnlyDisk(t *testing.T) {
	disk, files := vfs.NewMem(), file(t, "edges.txt", chain(10))
	var want string
	readOnly := errorfs.Wrap(disk, errorfs.InjectorFunc(func(op errorfs.Op) error {
		if op.Kind.ReadOrWrite() == errorfs.OpIsWrite && op.Kind != errorfs.OpFileClose {
			return syscall.EROFS
		}
		return nil
	}))
	for _, fs := range []vfs.FS{disk, readOnly} {
		limits := ooc.On(storage.Simulated(fs))
		_, err := ooc.Ingest(t.Context(), "/store", files, ooc.IngestOptions{Limits: limits})
		must(t, err)
		store := open(t, "/store", limits)
		got := exported(t, run(t, store, algo.Degree(), ooc.RunOptions{}), 3)
		if fs == readOnly {
			equal(t, got, want)
		}
		want = got
		_, err = store.Verify(t.Context(), nil)
		must(t, err)
	}
}

func TestHistoryCoversEveryAttempt(t *testing.T) {
	store := inMemory(t, file(t, "edges.txt", chain(10)))
	kinds := func() map[string]int {
		events, err := store.History("job")
		must(t, err)
		counts := map[string]int{}
		for _, event := range events {
			counts[string(event.Kind)]++
		}
		return counts
	}
	stopMidway(t, store, "job")
	run(t, store, churn(nil), ooc.RunOptions{Name: "job"})
	if got := kinds(); got["started"] != 2 || got["checkpointed"] != 2 || got["sampled"] < 100 || got["finished"] != 1 {
		t.Fatal(got)
	}
	run(t, store, churn(nil), ooc.RunOptions{Name: "job", Fresh: true})
	equal(t, kinds()["started"], 1)
}

func TestAProgramSaysWhichEarlierResultsStand(t *testing.T) {
	store := inMemory(t, file(t, "edges.txt", chain(3)))
	attempt := func(version, since int) (*ooc.Result, error) {
		type vertex = engine.Vertex[int64, engine.None, engine.None]
		return store.Run(t.Context(), engine.Program[int64, engine.None, engine.None]{
			Name: "stamp", Version: version, TrustVersion: true, SameResultsSince: since,
			Apply: func(v *vertex) { v.Value = int64(version) },
		}, ooc.RunOptions{Name: "stamp"})
	}
	for _, c := range [][2]int{{2, 0}, {3, 2}, {4, 1}} {
		result, err := attempt(c[0], c[1])
		must(t, err)
		equal(t, exported(t, result, 1), "id,value\n0,2\n")
	}
	for _, since := range []int{0, 3} {
		_, err := attempt(4, since)
		refused(t, err, ooc.ErrInvalid, "version 2 of stamp")
	}
}
