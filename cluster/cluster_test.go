package cluster_test

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/ooc/ooc"
	"github.com/ooc/ooc/algo"
	"github.com/ooc/ooc/cluster"
	"github.com/ooc/ooc/cluster/internal/rig"
	"github.com/ooc/ooc/engine"
	"github.com/ooc/ooc/internal/catalog"
	"github.com/ooc/ooc/storage"
)

const smallGraph = 40_000

// often saves in every other round, since the time is counted from the end of the last save.
var often = ooc.RunOptions{CheckpointEvery: time.Nanosecond}

// never saves in no round, however slow the machine is.
var never = ooc.RunOptions{CheckpointEvery: time.Hour}

func TestTheAlgorithmsThroughS3(t *testing.T) {
	t.Parallel()
	b := newBed(t, rig.StartS3(t), 3, 10*smallGraph)
	for _, name := range []string{"pagerank", "bfs", "sssp", "wcc", "cdlp"} {
		result := b.sameAsAlone(b.run(t.Context(), recipe{Name: name}, ooc.RunOptions{CheckpointEvery: time.Second}, 0))
		if result.Attempt.Stats.Workers != 3 {
			t.Errorf("%s ran on %d workers", name, result.Attempt.Stats.Workers)
		}
	}
	colors, err := b.run(t.Context(), recipe{Name: "color"}, ooc.RunOptions{}, 0)
	rig.Must(t, err)
	if info, _ := b.store.Info(); colors.Attempt.Engine != engine.Serializable || colors.Updates != int64(info.Vertices) {
		t.Errorf("color made %d updates in the %s engine", colors.Updates, colors.Attempt.Engine)
	}
	options := b.Options(ooc.RunOptions{Recipe: []byte(`{"Name": "pagerank"}`)}, 0)
	_, err = b.store.Run(t.Context(), cluster.SplitGathers(recipe{Name: "pagerank"}.job()), options)
	rig.Must(t, err)
}

func TestAnUpdatePublishesOnlyItsOwnTables(t *testing.T) {
	t.Parallel()
	b := newBed(t, t.TempDir(), 2, 10*smallGraph)
	b.sameAsAlone(b.run(t.Context(), recipe{Name: "sssp"}, ooc.RunOptions{}, 0))
	before := len(b.files("graphs/*/*"))
	_, err := ooc.UpdateEdges(t.Context(), b.storeDir, ooc.StreamChange{Add: func(yield func(ooc.Edge, error) bool) {
		_ = yield(ooc.Edge{Source: "0", Target: "20000", Weight: 0.5}, nil) && yield(ooc.Edge{Source: "9", Target: "99999", Weight: 2}, nil)
	}}, ooc.UpdateOptions{})
	rig.Must(t, err)
	first, updated := b.store, *b
	updated.store, err = first.At(2)
	rig.Must(t, err)
	updated.sameAsAlone(updated.run(t.Context(), recipe{Name: "sssp"}, ooc.RunOptions{Engine: engine.Async}, 0))
	updated.sameAsAlone(updated.run(t.Context(), recipe{Name: "cdlp"}, ooc.RunOptions{}, 0))
	b.sameAsAlone(b.run(t.Context(), recipe{Name: "bfs"}, ooc.RunOptions{}, 0))
	if added := len(b.files("graphs/*/*")) - before; len(b.files("graphs/*")) != 2 || added > before/2 {
		t.Errorf("the update added %d objects to %d, in %v", added, before, b.files("graphs/*"))
	}
}

func TestAWorkerFetchesItsOwnShardsOnce(t *testing.T) {
	t.Parallel()
	b := newBed(t, t.TempDir(), 3, 50*smallGraph)
	b.sameAsAlone(b.run(t.Context(), recipe{Name: "pagerank"}, ooc.RunOptions{}, 3))
	fetched := func(dir string) int {
		marks, _ := filepath.Glob(filepath.Join(dir, "graphs", "*", "fetched", "*"))
		return len(marks)
	}
	for _, dir := range b.dirs {
		if got, all := fetched(dir), len(b.files("graphs/*/*")); got == 0 || got > all*2/3 {
			t.Errorf("a worker fetched %d of %d pieces", got, all)
		}
	}
	for _, piece := range b.files("graphs/*/[0-9]*") {
		rig.Must(t, os.Remove(piece))
	}
	b.workers[0].Kill()
	b.addWorker(b.dirs[0])
	b.sameAsAlone(b.run(t.Context(), recipe{Name: "pagerank"}, ooc.RunOptions{Fresh: true}, 3))
}

func TestAKilledWorkerIsReplacedFromTheStart(t *testing.T) {
	t.Parallel()
	b := newBed(t, t.TempDir(), 3, smallGraph)
	held := b.hold(never)
	b.workers[1].Kill()
	held.open()
	if result := b.sameAsAlone(held.wait()); result.Attempt.Stats.Workers != 2 {
		t.Errorf("it ended on %d workers", result.Attempt.Stats.Workers)
	}
	if logs := b.workers[0].Output() + b.workers[2].Output(); strings.Count(logs, "Taking over") != 1 || !strings.Contains(logs, "7 rounds to do again") {
		t.Errorf("the others said:\n%s", logs)
	}
	if left := b.files("runs/*"); len(left) > 0 {
		t.Errorf("the bucket still has %v", left)
	}
}

func TestAllWorkersAreReplacedFromSavedStates(t *testing.T) {
	t.Parallel()
	b := newBed(t, t.TempDir(), 3, smallGraph)
	held := b.hold(often)
	b.awaitTidy()
	for _, worker := range b.workers {
		worker.Kill()
	}
	held.open()
	b.addWorker(t.TempDir()).Says(t, "1 round to do again")
	b.sameAsAlone(held.wait())
}

func TestAWorkerThatJoinsIsGivenAPartition(t *testing.T) {
	t.Parallel()
	b := newBed(t, t.TempDir(), 1, smallGraph)
	held := b.hold(often)
	b.addWorker(t.TempDir())
	held.open()
	if result := b.sameAsAlone(held.wait()); result.Attempt.Stats.Workers != 2 {
		t.Errorf("it ended on %d workers", result.Attempt.Stats.Workers)
	}
}

func TestARunOutlivesTemporal(t *testing.T) {
	t.Parallel()
	b := newBed(t, t.TempDir(), 3, smallGraph)
	held := b.hold(ooc.RunOptions{})
	b.temporal.Kill()
	held.open()
	b.workers[0].Says(t, fmt.Sprintf("round %d", gateStep+1))
	b.temporal.Start(t)
	b.sameAsAlone(held.wait())
}

func TestTheSameCallPicksUpARun(t *testing.T) {
	t.Parallel()
	b := newBed(t, t.TempDir(), 2, smallGraph)
	for _, fresh := range []bool{false, true} {
		held := b.hold(ooc.RunOptions{Fresh: true})
		held.leave(t)
		held.open()
		if !fresh {
			b.workers[0].Says(t, "is finished")
		}
		if result := b.sameAsAlone(b.run(t.Context(), held.recipe, ooc.RunOptions{Fresh: fresh}, 3)); result.Attempt.Rejoined == fresh {
			t.Errorf("with Fresh %t, Rejoined is the same", fresh)
		}
	}
}

func TestTheWorkflowOfAnotherBuildIsNotPickedUp(t *testing.T) {
	t.Parallel()
	b := newBed(t, t.TempDir(), 1, smallGraph)
	held := b.hold(ooc.RunOptions{})
	held.leave(t)
	held.open()
	snapshot, err := catalog.Dir{Path: b.storeDir}.Open(0)
	rig.Must(t, err)
	defer snapshot.Close()
	var disk storage.FS
	path := snapshot.Slot("hash").TicketPath()
	ticket, err := storage.ReadRecord[map[string]json.RawMessage](disk, path)
	rig.Must(t, err)
	if string(ticket["Build"]) == `""` {
		t.Error("the ticket names no build")
	}
	ticket["Build"] = []byte(`"another"`)
	rig.Must(t, storage.WriteRecord(disk, path, ticket))
	if result := b.sameAsAlone(b.run(t.Context(), held.recipe, ooc.RunOptions{}, 1)); result.Attempt.Rejoined {
		t.Error("it was picked up")
	}
}

func TestARunIsPickedUpOnlyWhereItBegan(t *testing.T) {
	t.Parallel()
	b := newBed(t, t.TempDir(), 1, smallGraph)
	held := b.hold(ooc.RunOptions{})
	held.leave(t)
	refused := func(config cluster.Config, text string) {
		t.Helper()
		elsewhere := *b
		var err error
		config.Temporal = b.temporal.Address
		elsewhere.Cluster, err = cluster.Connect(t.Context(), config)
		rig.Must(t, err)
		defer elsewhere.Close()
		if _, err := elsewhere.run(t.Context(), held.recipe, ooc.RunOptions{}, 3); !errors.Is(err, ooc.ErrInvalid) || !strings.Contains(err.Error(), text) {
			t.Errorf("got %v, want a refusal that says %q", err, text)
		}
	}
	refused(cluster.Config{Bucket: b.bucket, Queue: "other"}, "begun on the queue ooc")
	held.open()
	b.workers[0].Says(t, "is finished")
	refused(cluster.Config{Bucket: t.TempDir()}, "give the Config.Bucket")
	if result := b.sameAsAlone(b.run(t.Context(), held.recipe, ooc.RunOptions{}, 3)); !result.Attempt.Rejoined {
		t.Error("the run was started again")
	}
}

func TestARoundThatOutlivesItsRunLeavesNothing(t *testing.T) {
	t.Parallel()
	b := newBed(t, t.TempDir(), 3, smallGraph)
	held := b.hold(never)
	held.leave(t)
	// With Temporal gone, nothing tells the workers that their rounds are of no more use.
	b.temporal.Kill()
	for _, path := range b.files("runs/*") {
		rig.Must(t, os.Remove(path))
	}
	held.open()
	for _, worker := range b.workers {
		worker.Says(t, fmt.Sprintf("round %d", gateStep+1))
	}
	rig.Await(t, "the late bundles to be deleted", func() bool { return len(b.files("runs/*")) == 0 })
}

func TestFailuresAreNamed(t *testing.T) {
	t.Parallel()
	b := newBed(t, t.TempDir(), 1, smallGraph)
	fails := func(class error, text string) func(*ooc.Result, error) {
		return func(_ *ooc.Result, err error) {
			t.Helper()
			mustFail(t, err, class, text)
		}
	}
	as := func(stored string) ooc.RunOptions { return b.Options(ooc.RunOptions{Recipe: []byte(stored)}, 0) }
	fails(ooc.ErrInvalid, "cannot keep checkpoints")(b.run(t.Context(), recipe{Name: "wcc"}, ooc.RunOptions{KeepCheckpoints: 2}, 0))
	fails(ooc.ErrInvalid, "triangles")(b.store.Run(t.Context(), algo.LCC(), as("{}")))
	if runs, _ := b.store.Runs(); len(runs) > 0 {
		t.Errorf("refusals left %v", runs)
	}
	fails(ooc.ErrInvalid, "no such program")(b.store.Run(t.Context(), algo.CDLP(2), as("{}")))
	fails(ooc.ErrInvalid, "another program")(b.store.Run(t.Context(), algo.CDLP(2), as(`{"Name": "cdlp"}`)))
	fails(nil, "on purpose")(b.run(t.Context(), recipe{Name: "panics"}, ooc.RunOptions{}, 0))
}

func TestAStoreKeepsARunUntilItIsCancelled(t *testing.T) {
	t.Parallel()
	b := newBed(t, t.TempDir(), 1, smallGraph)
	held := b.hold(ooc.RunOptions{})
	held.leave(t)
	if info, err := b.store.RunInfo("hash"); info.Status != ooc.OnCluster {
		t.Errorf("it is %s: %v", info.Status, err)
	}
	_, err := b.store.Run(t.Context(), held.job(), ooc.RunOptions{Name: "hash", Fresh: true})
	mustFail(t, err, ooc.ErrInUse, "unfinished on a cluster")
	mustFail(t, b.store.Remove("hash"), ooc.ErrInUse, "unfinished on a cluster")
	edges := ooc.Stream{Edges: func(yield func(ooc.Edge, error) bool) { yield(ooc.Edge{Source: "a", Target: "b"}, nil) }}
	_, err = ooc.IngestEdges(t.Context(), b.storeDir, edges, ooc.IngestOptions{Replace: true})
	mustFail(t, err, ooc.ErrInUse, "unfinished on a cluster")
	if cleared, err := b.Clear(t.Context()); err != nil || cleared.Graphs != 0 || len(cleared.Runs) != 1 {
		t.Errorf("beside a run, Clear gave %+v, %v", cleared, err)
	}

	mustFail(t, b.Cancel(t.Context(), b.storeDir, "other"), ooc.ErrInvalid, "those on one: hash")
	rig.Must(t, b.Cancel(t.Context(), b.storeDir, "hash"))
	rig.Must(t, b.store.Remove("hash"))
	cleared, err := b.Clear(t.Context())
	if left := append(b.files("runs/*"), b.files("graphs/*/*")...); err != nil || cleared.Graphs != 1 || len(left) > 0 {
		t.Errorf("Clear gave %+v, %v, and left %v", cleared, err, left)
	}
	b.workers[0].Kill()
	b.addWorker(b.dirs[0]).Says(t, "Deleted the copy")

	b.workers = b.workers[1:]
	held = b.hold(ooc.RunOptions{})
	rig.Must(t, b.Cancel(t.Context(), b.storeDir, "hash"))
	_, err = held.wait()
	mustFail(t, err, nil, "has ended")
	rig.Must(t, b.store.Remove("hash"))
}
