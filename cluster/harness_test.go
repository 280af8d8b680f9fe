package cluster_test

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"math"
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
)

// asWorker makes the test binary a worker such as a user would build. Its arguments and its value are those of work.
const asWorker = "OOC_TEST_WORKER"

// The kinds of worker. A small one has too little memory for "wide".
const usualWorker, smallWorker = "usual", "small"

func TestMain(m *testing.M) {
	rig.Isolate()
	if os.Getenv(asWorker) != "" {
		fmt.Println(work(os.Args[1], os.Args[2], os.Args[3], os.Getenv(asWorker)))
		os.Exit(1)
	}
	m.Run()
}

func work(temporal, bucket, dir, kind string) error {
	note := func(format string, args ...any) { fmt.Printf(format+"\n", args...) }
	c, err := cluster.Connect(context.Background(), cluster.Config{Temporal: temporal, Bucket: bucket, Note: note})
	if err != nil {
		return err
	}
	return c.Work(context.Background(), cluster.WorkerOptions{
		Dir: dir, Limits: ooc.Limits{Memory: map[string]int64{usualWorker: 256 << 20, smallWorker: 112 << 20}[kind]},
		Job: func(stored json.RawMessage) (engine.Job, error) {
			var r recipe
			if err := json.Unmarshal(stored, &r); err != nil || r.job() == nil {
				return nil, errors.New("no such program")
			}
			return r.job(), nil
		},
	})
}

type recipe struct {
	Name string
	// Gate is a file that holds up "hash" after gateStep supersteps, and "tokens" after two waves, for as long as it exists.
	Gate string
}

const gateStep = 6

type wideMessage [16 << 10]byte

func (r recipe) job() engine.Job {
	search := algo.Search{Sources: []string{"0"}}
	return map[string]engine.Job{
		"pagerank": algo.PageRank(algo.PageRankOptions{}), "bfs": algo.BFS(search), "sssp": algo.SSSP(search),
		"wcc": algo.WCC(algo.WCCOptions{}), "cdlp": algo.CDLP(3), "color": algo.Color(), "hash": r.hash(), "tokens": r.tokens(),
		"wide": engine.Program[int32, wideMessage, engine.None]{
			Name: "wide", Scatter: engine.Scatter[int32, wideMessage, engine.None]{Edges: engine.Out},
			Merge: engine.Combine(func(a, _ wideMessage) wideMessage { return a }),
			Apply: func(v *engine.Vertex[int32, wideMessage, engine.None]) { v.Value = int32(v.InDegree()) },
		},
		"panics": engine.Program[int32, engine.None, engine.None]{
			Name: "panics", Apply: func(*engine.Vertex[int32, engine.None, engine.None]) { panic("on purpose") },
		},
	}[r.Name]
}

func (r recipe) passGate() {
	for _, err := os.Stat(r.Gate); err == nil; _, err = os.Stat(r.Gate) {
		_ = os.WriteFile(fmt.Sprint(r.Gate, ".reached.", os.Getpid()), nil, 0o644)
		time.Sleep(20 * time.Millisecond)
	}
}

// tokens has every vertex send a token two hops, in each of several waves. It counts those that it
// has seen, so the result is the same in any order, unless a signal is lost or doubled.
func (r recipe) tokens() engine.Job {
	type hops = [2]int64
	type vertex = engine.Vertex[int64, hops, int64]
	return engine.Program[int64, hops, int64]{
		Name: "tokens", Order: engine.Tolerant,
		Merge: engine.Combine(func(a, b hops) hops { return hops{a[0] + b[0], a[1] + b[1]} }),
		Apply: func(v *vertex) {
			next := engine.Position((int64(v.Position())*7919 + *v.Global) % v.Vertices())
			if v.Value%100 < *v.Global { // the last two digits are the latest wave that it has joined
				v.Value++
				v.Send(next, hops{1, 0})
			}
			v.Value += 100 * (v.Message[0] + 3*v.Message[1])
			if v.Message[0] > 0 {
				v.Send(next/2, hops{0, v.Message[0]})
			}
		},
		Between: func(step *engine.Step[int64]) {
			if step.Global == 2 {
				r.passGate()
			}
			if step.Global < 4 {
				step.Global++
				step.WakeAll()
			}
		},
	}
}

// hash is a program in which one lost, repeated or misplaced value never heals.
func (r recipe) hash() engine.Job {
	type vertex = engine.Vertex[uint64, float64, float64]
	return engine.Program[uint64, float64, float64]{
		Name:   "hash",
		Gather: engine.Gather[uint64, float64, float64]{Edges: engine.In, Fold: engine.Sum[float64]()},
		Apply: func(v *vertex) {
			v.Value = (v.Value + uint64(v.Rank()) + math.Float64bits(v.Gathered+v.Message+*v.Total)) * 0x9e3779b97f4a7c15
			small := float64(v.Value>>44) / 7
			v.Emit(small)
			v.Send(engine.Position(v.Value>>20%uint64(v.Vertices())), small)
			*v.Tally += small
		},
		Merge:  engine.Sum[float64](),
		Reduce: func(total *float64, part float64) { *total += part },
		Between: func(step *engine.Step[float64]) {
			if step.Number == gateStep {
				r.passGate()
			}
			step.WakeAll()
			if step.Number == 2*gateStep {
				step.Stop(true)
			}
		},
		Summary: func(step *engine.Step[float64]) []engine.Fact {
			return []engine.Fact{{Name: "total", Value: step.Total}}
		},
	}
}

// A bed is a cluster and a store.
type bed struct {
	*testing.T
	*cluster.Cluster
	temporal *rig.Temporal
	bucket   string
	store    *ooc.Store
	storeDir string
	workers  []*rig.Process
	dirs     []string
}

func newBed(t *testing.T, bucket string, workers, edges int) *bed {
	b := &bed{T: t, temporal: rig.StartTemporal(t), bucket: bucket}
	for range workers {
		b.addWorker(t.TempDir())
	}
	var err error
	b.storeDir = rig.NewStore(t, edges/16, edges)
	b.store, err = ooc.Open(b.storeDir, ooc.Limits{})
	rig.Must(t, err)
	b.Cluster, err = cluster.Connect(t.Context(), cluster.Config{Temporal: b.temporal.Address, Bucket: bucket, Note: t.Logf})
	rig.Must(t, err)
	t.Cleanup(func() { rig.Must(t, errors.Join(b.Close(), b.store.Close())) })
	return b
}

func (b *bed) addWorker(dir string) *rig.Process { return b.addWorkerOfKind(dir, usualWorker) }

func (b *bed) addWorkerOfKind(dir, kind string) *rig.Process {
	worker := rig.Start(b, []string{asWorker + "=" + kind}, os.Args[0], b.temporal.Address, b.bucket, dir)
	worker.Says(b, "is serving")
	b.workers = append(b.workers, worker)
	b.dirs = append(b.dirs, dir)
	return worker
}

func (b *bed) run(ctx context.Context, r recipe, options ooc.RunOptions, partitions int) (*ooc.Result, error) {
	options.Name = r.Name
	options.Recipe, _ = json.Marshal(r)
	return b.store.Run(ctx, r.job(), b.Options(options, partitions))
}

// A heldRun is under way, with every worker in the middle of a round.
type heldRun struct {
	recipe
	stop context.CancelFunc
	wait func() (*ooc.Result, error)
}

func (b *bed) hold(options ooc.RunOptions) heldRun { return b.holdProgram("hash", options) }

func (b *bed) holdProgram(name string, options ooc.RunOptions) heldRun {
	ctx, stop := context.WithCancel(b.Context())
	r, done := recipe{name, filepath.Join(b.TempDir(), "gate")}, make(chan error, 1)
	rig.Must(b, os.WriteFile(r.Gate, nil, 0o644))
	var result *ooc.Result
	reached := make(chan bool, 1)
	options.Progress = func(progress engine.Progress) {
		if (progress.Superstep == gateStep || name != "hash") && len(reached) == 0 {
			reached <- true
		}
	}
	go func() {
		var err error
		result, err = b.run(ctx, r, options, 3)
		done <- err
	}()
	rig.Await(b, "the gate", func() bool {
		held, _ := filepath.Glob(r.Gate + ".reached.*")
		return len(reached) > 0 && len(held) == len(b.workers)
	})
	return heldRun{r, stop, func() (*ooc.Result, error) { err := <-done; return result, err }}
}

// awaitTidy waits until a held run that saves often has deleted its old rounds.
func (b *bed) awaitTidy() {
	b.Helper()
	rig.Await(b, "old rounds to be deleted", func() bool { return len(b.files(fmt.Sprintf("runs/*.000000000[0-%d].*", gateStep-2))) == 0 })
}

// leave stops waiting for the run, which goes on.
func (h heldRun) leave(t *testing.T) {
	t.Helper()
	h.stop()
	if _, err := h.wait(); !errors.Is(err, context.Canceled) {
		t.Fatalf("got %v", err)
	}
}

func (h heldRun) open() { _ = os.Remove(h.Gate) }

// sameAsAlone checks a result against that of one machine.
func (b *bed) sameAsAlone(got *ooc.Result, err error) *ooc.Result {
	b.Helper()
	rig.Must(b, err)
	want, err := b.store.Run(b.Context(), recipe{Name: got.Run}.job(), ooc.RunOptions{Engine: engine.Sync})
	rig.Must(b, err)
	var gotRows, wantRows bytes.Buffer
	rig.Must(b, got.ExportTo(b.Context(), &gotRows, ".csv", ooc.ExportOptions{}))
	rig.Must(b, want.ExportTo(b.Context(), &wantRows, ".csv", ooc.ExportOptions{}))
	sameSteps := got.Attempt.Engine == engine.Sync && got.Run != "wcc" // wcc has another method on a cluster
	if !bytes.Equal(gotRows.Bytes(), wantRows.Bytes()) || sameSteps && ending(got) != ending(want) {
		b.Errorf("%s differs from one machine's: it ended as %+v, want %+v", got.Run, ending(got), ending(want))
	}
	rig.Must(b, errors.Join(got.Close(), want.Close()))
	return got
}

// files lists what matches a pattern in a bucket that is a directory.
func (b *bed) files(pattern string) []string {
	paths, err := filepath.Glob(filepath.Join(b.bucket, pattern))
	rig.Must(b, err)
	return paths
}

// ending is what a result's checkpoint says of how the run ended.
func ending(result *ooc.Result) string {
	return fmt.Sprint(result.Superstep, result.Updates, result.Active, result.Final, result.Converged, result.Facts)
}

// spoil changes bytes all through some files.
func spoil(t *testing.T, paths []string) {
	t.Helper()
	if len(paths) == 0 {
		t.Fatal("there is nothing to spoil")
	}
	for _, path := range paths {
		data, err := os.ReadFile(path)
		rig.Must(t, err)
		for at := 100; at < len(data); at += 100 {
			data[at]++
		}
		rig.Must(t, os.WriteFile(path, data, 0o644))
	}
}

func mustFail(t *testing.T, err, class error, text string) {
	t.Helper()
	if err == nil || class != nil && !errors.Is(err, class) || !strings.Contains(err.Error(), text) {
		t.Errorf("got %v, want an error that says %q", err, text)
	}
}
