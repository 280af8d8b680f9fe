package ingest

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"math/rand/v2"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"

	"github.com/cockroachdb/pebble/v2/vfs"
	"github.com/cockroachdb/pebble/v2/vfs/errorfs"

	"github.com/ooc/ooc/internal/budget"
	"github.com/ooc/ooc/internal/edgeio"
)

// saving ends a round, and saves, after every step. syncing also syncs.
var (
	saving  = tuning{mostCells: 64, denseSpread: 1, leastSharedIDs: 1, fanIn: 2, mostSortBytes: 8 * budget.KiB, fileEdges: 10, syncEvery: cramped.syncEvery}
	syncing = tuning{mostCells: 64, denseSpread: 1, leastSharedIDs: 1, fanIn: 2, mostSortBytes: 8 * budget.KiB, fileEdges: 10}
)

// everyPhase is a small input that needs every phase.
func everyPhase() *memorySource {
	shape := edgeio.Shape{Weighted: true, Labelled: true, MaxBadRows: 1}
	rows := slices.Concat(randomSource(1, shape, idKinds["signed"], 60, 40).parts[:3]...)
	rows[5] = row{}
	rows = append(rows, slices.Concat(randomSource(2, shape, idKinds["dense"], 20, 20).parts[:3]...)...)
	return &memorySource{shape: shape, parts: [][]row{rows, {{source: "x", label: "late"}}}, chunkRows: 20}
}

// denseAndOthers is a small input with dense ids, and some that are not.
func denseAndOthers() *memorySource {
	rows := slices.Concat(randomSource(1, edgeio.Shape{}, idKinds["dense"], 20, 60).parts[:3]...)
	rows[30].target = "123456789012"
	return &memorySource{parts: [][]row{rows}, chunkRows: 20}
}

// finish runs a build to its end, and checks the graph and the counts.
func finish(t *testing.T, tuning tuning, source *memorySource, want *picture, config Config) Summary {
	t.Helper()
	summary, err := tuning.build(t.Context(), source, config)
	if err != nil {
		t.Fatal(err)
	}
	want.check(t, config)
	var rows, bad int64
	for _, r := range slices.Concat(source.parts...) {
		if r.source == "" {
			bad++
		} else if r.target != "" {
			rows++
		}
	}
	if summary.Edges+summary.Repeats != rows || summary.Skipped != bad || int64(len(summary.Bad)) != bad {
		t.Fatalf("the summary is %+v, want %d rows and %d bad", summary, rows, bad)
	}
	return summary
}

func injecting(base vfs.FS, inject func(errorfs.Op) error) vfs.FS {
	return errorfs.Wrap(base, errorfs.InjectorFunc(inject))
}

func TestPowerCutAtEveryOperation(t *testing.T) {
	for name, trial := range map[string]struct {
		tuning
		source *memorySource
		// leastResumed is a percentage.
		leastResumed int
	}{"saving": {saving, everyPhase(), 25}, "syncing": {syncing, everyPhase(), 75}, "dense": {syncing, denseAndOthers(), 75}} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			source, disk, random := trial.source, vfs.NewCrashableMem(), rand.New(rand.NewPCG(1, 2))
			var mu sync.Mutex
			var crashes []*vfs.MemFS
			watched := injecting(disk, func(op errorfs.Op) error {
				mu.Lock()
				defer mu.Unlock()
				if op.Kind.ReadOrWrite() == errorfs.OpIsWrite {
					// All of what was not synced survives a kill; some or none a power cut.
					survives := []int{0, 100, 70}[len(crashes)%3]
					crashes = append(crashes, disk.CrashClone(vfs.CrashCloneCfg{UnsyncedDataPercent: survives, RNG: random}))
				}
				return nil
			})
			want, resumed := expect(source), 0
			must(trial.build(t.Context(), source, configOn(watched, 1)))
			want.check(t, configOn(disk.CrashClone(vfs.CrashCloneCfg{}), 1))
			for i, crashed := range crashes {
				if finish(t, cramped, source, want, configOn(crashed, 1+i%2)).Resumed {
					resumed++
				}
			}
			if resumed*100 < trial.leastResumed*len(crashes) {
				t.Fatalf("only %d of %d attempts carried on", resumed, len(crashes))
			}
		})
	}
}

func TestFailureOfAnyOperation(t *testing.T) {
	t.Parallel()
	source := everyPhase()
	want := expect(source)
	for failAt := int64(1); ; failAt += 3 {
		disk := vfs.NewMem()
		var count atomic.Int64
		faulty := injecting(disk, func(op errorfs.Op) error {
			// A full disk stays full; a read fails once.
			n := count.Add(1)
			if n == failAt || n > failAt && failAt%2 == 0 && op.Kind == errorfs.OpFileWrite {
				return &fs.PathError{Op: "access", Path: op.Path, Err: syscall.ENOSPC}
			}
			return nil
		})
		_, err := saving.build(t.Context(), source, configOn(faulty, 2))
		switch {
		case err == nil:
			want.check(t, configOn(disk, 1))
		case !errors.Is(err, syscall.ENOSPC) || !strings.Contains(err.Error(), "/"):
			t.Fatalf("operation %d: got %v, want the failure and its path", failAt, err)
		default:
			finish(t, cramped, source, want, configOn(disk, 1))
		}
		if count.Load() < failAt {
			return
		}
	}
}

// stopAt runs a build until it has reported progress in a phase so many times.
func stopAt(t *testing.T, tuning tuning, source *memorySource, config Config, phase string, reports int) error {
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	config.Progress = func(progress Progress) {
		if strings.HasPrefix(progress.Phase, phase) {
			if reports--; reports == 0 {
				cancel()
			}
		}
	}
	_, err := tuning.build(ctx, source, config)
	return err
}

func TestCancellingKeepsThePlaceInsideEachPhase(t *testing.T) {
	t.Parallel()
	source := randomSource(2, edgeio.Shape{Undirected: true, Weighted: true}, idKinds["dense"], 3000, 60000)
	config, roomy := configOn(vfs.NewMem(), 1), tuned
	roomy.shortestRound = cramped.shortestRound
	for _, phase := range []string{"reading", "dealing", "writing"} {
		if err := stopAt(t, roomy, source, config, phase, 4); !errors.Is(err, context.Canceled) {
			t.Fatalf("%s: got %v, want the cancellation", phase, err)
		}
		var first *Progress
		ctx, cancel := context.WithCancel(t.Context())
		again := config
		again.Memory, again.Progress = budget.Least, func(progress Progress) {
			cancel()
			if first == nil {
				first = &progress
			}
		}
		if _, err := roomy.build(ctx, source, again); !errors.Is(err, context.Canceled) {
			t.Fatalf("%s: got %v, want the cancellation", phase, err)
		}
		if !strings.HasPrefix(first.Phase, phase) || first.Done == 0 || first.Done == first.Total {
			t.Fatalf("stopped while %s, it carried on from %+v", phase, first)
		}
	}
	source.rowsRead.Store(0)
	if !finish(t, roomy, source, expect(source), config).Resumed || source.rowsRead.Load() > 0 {
		t.Fatal("it started again")
	}
}

func TestDenseIDsThatNoLongerFitStartAgain(t *testing.T) {
	source := &memorySource{parts: [][]row{{{source: "1", target: "20000000"}, {source: "2", target: "1"}}}, chunkRows: 1}
	spread := syncing
	spread.denseSpread = 1 << 30
	for memory, resumes := range map[int64]bool{128 * budget.MiB: true, budget.Least: false} {
		config := configOn(vfs.NewMem(), 1)
		if err := stopAt(t, spread, source, config, "counting", 1); !errors.Is(err, context.Canceled) {
			t.Fatalf("got %v, want the cancellation", err)
		}
		config.Memory = memory
		if summary := finish(t, spread, source, expect(source), config); summary.Resumed != resumes {
			t.Errorf("in %d bytes the summary is %+v", memory, summary)
		}
	}
}

func TestDamagedOrMissingScratch(t *testing.T) {
	t.Parallel()
	source := everyPhase()
	want := expect(source)
	for _, phase := range []string{"reading", "merging", "dealing", "writing"} {
		stopped := vfs.NewCrashableMem()
		config := configOn(stopped, 1)
		if err := stopAt(t, syncing, source, config, phase, 2); !errors.Is(err, context.Canceled) {
			t.Fatalf("%s: got %v, want the cancellation", phase, err)
		}
		paths := []string{config.Scratch, config.Dir}
		for _, name := range must(config.FS.List(config.Scratch)) {
			paths = append(paths, filepath.Join(config.Scratch, name))
		}
		for i, path := range paths {
			t.Run(fmt.Sprint(phase, i), func(t *testing.T) {
				config := configOn(stopped.CrashClone(vfs.CrashCloneCfg{UnsyncedDataPercent: 100, RNG: rand.New(rand.NewPCG(1, 1))}), 1)
				if data, _ := config.FS.ReadFile(path); len(data) > 0 && i%3 > 0 {
					data[len(data)/2] ^= 4
					must(0, config.FS.WriteFile(path, data))
				} else {
					must(0, config.FS.RemoveAll(path))
				}
				finish(t, cramped, source, want, config)
			})
		}
	}
}

func TestAPipeNeverResumes(t *testing.T) {
	source, config := everyPhase(), configOn(vfs.NewMem(), 1)
	if err := stopAt(t, saving, source, config, "dealing", 2); !errors.Is(err, context.Canceled) {
		t.Fatalf("got %v, want the cancellation", err)
	}
	source = randomSource(3, source.shape, idKinds["dense"], 50, 50)
	source.parts, source.once = source.parts[:2], true
	if finish(t, saving, source, expect(source), config).Resumed {
		t.Fatal("it carried on from other input")
	}
}
