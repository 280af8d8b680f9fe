package engine_test

import (
	"errors"
	"math/rand/v2"
	"os"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/cockroachdb/pebble/v2/vfs"
	"github.com/cockroachdb/pebble/v2/vfs/errorfs"

	"github.com/ooc/ooc/engine"
	"github.com/ooc/ooc/internal/engine/plan"
	"github.com/ooc/ooc/internal/fault"
)

// eager returns a config that checkpoints as often as it can.
func eager(config plan.Config) plan.Config {
	config.CheckpointEvery = time.Microsecond
	return config
}

// powerCuts makes one attempt, and returns what the disk would hold had the power failed before
// each of its first most changes, with none, some or all of the unsynced data.
func powerCuts(t *testing.T, r trial, config plan.Config, most int) (disks []vfs.FS) {
	disk, random := vfs.NewCrashableMem(), rand.New(rand.NewPCG(8, 8))
	var mu sync.Mutex
	_, err := r.on(errorfs.Wrap(disk, errorfs.InjectorFunc(func(op errorfs.Op) error {
		mu.Lock()
		defer mu.Unlock()
		if op.Kind.ReadOrWrite() == errorfs.OpIsWrite && len(disks) < most {
			disks = append(disks, disk.CrashClone(vfs.CrashCloneCfg{UnsyncedDataPercent: 50 * random.IntN(3), RNG: random}))
		}
		return nil
	}))).attempt(t.Context(), config)
	must(t, err)
	return disks
}

func TestARunGivesTheSameResultAfterAnyPowerCut(t *testing.T) {
	graph := skewed(8, 200, 600, false).build(t)
	t.Run("sync", func(t *testing.T) {
		r := newTrial(t, graph, chaos(5), engine.Sync, "")
		want, resumed := finish[uint64](t, r, roomy(1)), 0
		for _, disk := range powerCuts(t, r, eager(roomy(2)), 600) {
			if r := r.on(disk); r.hasCheckpoint() {
				resumed++
			}
			same(t, finish[uint64](t, r.on(disk), roomy(2)), want)
		}
		if resumed == 0 {
			t.Error("no cut came after a checkpoint")
		}
	})
	t.Run("serializable", func(t *testing.T) {
		r := newTrial(t, graph, tokens(), engine.Serializable, engine.FIFO)
		for _, disk := range powerCuts(t, r, eager(roomy(3)), 400) {
			checkTokens(t, r.on(disk), finish[purse](t, r.on(disk), roomy(2)))
		}
	})
}

func TestAFailedOperationIsAnErrorAndTheRunCarriesOn(t *testing.T) {
	r := newTrial(t, skewed(9, 40_000, 50_000, false).build(t), chaos(4), engine.Sync, "")
	config := squeezed(roomy(1), 1)
	want := finish[uint64](t, r, config)
	for kind, errno := range map[errorfs.OpReadWrite]syscall.Errno{errorfs.OpIsWrite: syscall.ENOSPC, errorfs.OpIsRead: syscall.EIO} {
		// Each attempt gets a little further into its operations than the last, on the same disk.
		disk, failures := vfs.NewMem(), 0
		for allowed := int64(0); ; allowed += 1 + allowed/8 {
			var count atomic.Int64
			failing := errorfs.Wrap(disk, errorfs.InjectorFunc(func(op errorfs.Op) error {
				if op.Kind.ReadOrWrite() == kind && op.Kind != errorfs.OpFileClose && count.Add(1) > allowed {
					return &os.PathError{Op: "test", Path: op.Path, Err: errno}
				}
				return nil
			}))
			_, err := r.on(failing).attempt(t.Context(), eager(config))
			if err == nil {
				break
			}
			failures++
			if !errors.Is(err, errno) || errors.Is(err, fault.ErrDamaged) {
				t.Fatalf("after %d operations: %v, want %v", allowed, err, errno)
			}
		}
		same(t, valuesOf[uint64](t, r.on(disk)), want)
		if failures < 10 {
			t.Errorf("only %d attempts failed with %v", failures, errno)
		}
	}
}
