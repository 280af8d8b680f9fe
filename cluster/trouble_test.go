package cluster_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/ooc/ooc"
	"github.com/ooc/ooc/cluster/internal/rig"
	"github.com/ooc/ooc/engine"
)

func TestDamagedGraphsAreFetchedOrPublishedAgain(t *testing.T) {
	t.Parallel()
	b := newBed(t, t.TempDir(), 1, smallGraph)
	pagerank := func() { b.sameAsAlone(b.run(t.Context(), recipe{Name: "pagerank"}, ooc.RunOptions{Fresh: true}, 2)) }
	spoilCopy := func() {
		tables, _ := filepath.Glob(filepath.Join(b.dirs[0], "graphs", "*", "graph", "*", "*.sst"))
		spoil(t, tables)
	}
	pagerank()
	spoilCopy()
	pagerank()
	if log := b.workers[0].Output(); strings.Count(log, "is damaged") != 1 {
		t.Errorf("the worker said:\n%s", log)
	}
	spoilCopy()
	spoil(t, b.files("graphs/*/[0-9]*"))
	pagerank()
}

func TestAWorkerWithTooLittleMemoryIsLeftOut(t *testing.T) {
	t.Parallel()
	b := newBed(t, t.TempDir(), 0, 20*smallGraph)
	small := b.addWorkerOfKind(t.TempDir(), smallWorker)
	_, err := b.run(t.Context(), recipe{Name: "wide"}, ooc.RunOptions{}, 0)
	mustFail(t, err, ooc.ErrInvalid, "the least is")
	b.addWorker(t.TempDir())
	result := b.sameAsAlone(b.run(t.Context(), recipe{Name: "wide"}, never, 2))
	if refusals := strings.Count(small.Output(), "the least is"); result.Attempt.Stats.Workers != 1 || refusals != 2 {
		t.Errorf("it ended on %d workers, after %d refusals", result.Attempt.Stats.Workers, refusals)
	}
}

func TestARunWaitsForABucketThatIsAway(t *testing.T) {
	t.Parallel()
	b := newBed(t, filepath.Join(t.TempDir(), "bucket"), 3, smallGraph)
	held := b.hold(ooc.RunOptions{})
	rig.Must(t, os.Rename(b.bucket, b.bucket+".away"))
	held.open()
	time.Sleep(3 * time.Second)
	rig.Must(t, os.Rename(b.bucket+".away", b.bucket))
	b.sameAsAlone(held.wait())
	for _, worker := range b.workers {
		if log := worker.Output(); strings.Contains(log, "failed") {
			t.Errorf("a worker said:\n%s", log)
		}
	}
}

func TestARunGoesBackFromDamagedBundles(t *testing.T) {
	t.Parallel()
	b := newBed(t, t.TempDir(), 2, smallGraph)
	held := b.hold(often)
	b.awaitTidy()
	spoil(t, b.files("runs/*.0*"))
	b.workers[0].Kill()
	held.open()
	b.sameAsAlone(held.wait())
	if log := b.workers[1].Output(); !strings.Contains(log, "in the bucket is damaged") {
		t.Errorf("the worker said:\n%s", log)
	}
}

func TestAnAsyncRunGoesBackWhenAWorkerIsKilled(t *testing.T) {
	t.Parallel()
	b := newBed(t, t.TempDir(), 3, smallGraph)
	for i, options := range []ooc.RunOptions{{Engine: engine.Async}, {Engine: engine.Serializable, CheckpointEvery: time.Nanosecond, Fresh: true}} {
		held := b.holdProgram("tokens", options)
		b.workers[0].Kill()
		b.workers = b.workers[1:]
		held.open()
		if result := b.sameAsAlone(held.wait()); result.Attempt.Stats.Workers != 2-i {
			t.Errorf("it ended on %d workers", result.Attempt.Stats.Workers)
		}
	}
}

func TestAnAsyncRunOutlivesTemporalAndItsCaller(t *testing.T) {
	t.Parallel()
	b, options := newBed(t, t.TempDir(), 2, smallGraph), ooc.RunOptions{Engine: engine.Async}
	held := b.holdProgram("tokens", options)
	held.leave(t)
	b.temporal.Kill()
	held.open()
	b.temporal.Start(t)
	if result := b.sameAsAlone(b.run(t.Context(), held.recipe, options, 3)); !result.Attempt.Rejoined {
		t.Error("the run was started again")
	}
}
