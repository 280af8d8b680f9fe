package checkpoint

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"math/rand/v2"
	"path/filepath"
	"slices"
	"sync"
	"testing"

	"github.com/cockroachdb/pebble/v2/vfs"
	"github.com/cockroachdb/pebble/v2/vfs/errorfs"

	"github.com/ooc/ooc/internal/fault"
	"github.com/ooc/ooc/internal/paged"
	"github.com/ooc/ooc/storage"
)

func TestAPowerCutAtAnyOperationLosesNothing(t *testing.T) {
	type cut struct {
		disk      vfs.FS
		committed int
	}
	var mu sync.Mutex
	var cuts []cut
	committed, swapped := 0, 0
	disk, chance := vfs.NewCrashableMem(), rand.New(rand.NewPCG(8, 8))
	m := newModel(t, storage.Simulated(errorfs.Wrap(disk, errorfs.InjectorFunc(func(op errorfs.Op) error {
		mu.Lock()
		defer mu.Unlock()
		if op.Kind == errorfs.OpFileWriteAt {
			swapped++
		} else if op.Kind.ReadOrWrite() == errorfs.OpIsWrite {
			for _, percent := range []int{0, 50, 100} {
				cuts = append(cuts, cut{disk.CrashClone(vfs.CrashCloneCfg{UnsyncedDataPercent: percent, RNG: chance}), committed})
			}
		}
		return nil
	}))), "run")
	m.committed = func(id int) {
		mu.Lock()
		defer mu.Unlock()
		committed = id
	}
	random := rand.New(rand.NewPCG(1, 1))
	for range 5 {
		m.change(t, random, 15)
		m.save(t, 1)
	}
	must(t, m.run.Wait())
	if swapped == 0 {
		t.Fatal("no page was evicted")
	}
	for _, cut := range cuts {
		run, err := Open(storage.Simulated(cut.disk), "run")
		if errors.Is(err, fs.ErrNotExist) && cut.committed == 0 {
			continue
		}
		must(t, err)
		passed, err := run.Recover(t.Context())
		must(t, errors.Join(append(passed, err)...))
		latest := run.Status().Latest()
		if latest != nil {
			m.check(t, run, latest)
		}
		if cut.committed > 0 && (latest == nil || latest.ID < cut.committed) {
			t.Fatalf("checkpoint %d was committed, and is lost", cut.committed)
		}
		must(t, run.Close())
	}
}

// threeCheckpoints returns a run whose last checkpoint shares a table with the one before.
func threeCheckpoints(t *testing.T) (*model, *vfs.MemFS) {
	disk, random := vfs.NewCrashableMem(), rand.New(rand.NewPCG(2, 2))
	m := newModel(t, storage.Simulated(disk), "run")
	for _, steps := range []int{40, 200, 1} {
		m.change(t, random, steps)
		m.save(t, 3)
	}
	must(t, m.run.Wait())
	return m, disk
}

func TestDamageFallsBackToTheCheckpointBefore(t *testing.T) {
	m, clean := threeCheckpoints(t)
	harms := map[string]func(disk vfs.FS, path string) error{
		"lost": vfs.FS.Remove,
		"overwritten": func(disk vfs.FS, path string) error {
			file, err := disk.OpenReadWrite(path, vfs.WriteCategoryUnspecified)
			must(t, err)
			_, err = file.WriteAt([]byte("damage"), 30)
			return errors.Join(err, file.Close())
		},
	}
	for name, harm := range harms {
		// Checkpoint 2 rewrote every page, and 3 needs the table of 2.
		for table, want := range map[storage.Table]int{1: 3, 2: 1, 3: 2} {
			disk := clean.CrashClone(vfs.CrashCloneCfg{})
			must(t, harm(disk, fmt.Sprintf("run/pebble/table-%d.sst", table)))
			run, err := Open(storage.Simulated(disk), "run")
			must(t, err)
			passed, err := run.Recover(t.Context())
			must(t, err)
			if got := run.Status().Latest().ID; got != want || len(passed) != 3-want {
				t.Fatalf("table %d %s: recovered checkpoint %d past %v, want %d", table, name, got, passed, want)
			}
			m.check(t, run, run.Status().Latest())
			must(t, run.Close())
		}
	}
}

func TestRecoveryThatFailsRemovesNothing(t *testing.T) {
	_, disk := threeCheckpoints(t)
	must(t, errors.Join(disk.Remove("run/pebble/table-1.sst"), disk.Remove("run/pebble/table-2.sst")))
	run, err := Open(storage.Simulated(disk), "run")
	must(t, err)
	defer run.Close()
	if _, err := run.Recover(t.Context()); !errors.Is(err, fault.ErrDamaged) {
		t.Errorf("recovery gave %v", err)
	}
	_, err = disk.Stat("run/pebble/table-3.sst")
	must(t, err)
}

func TestAnOpenCheckpointOutlivesItsRun(t *testing.T) {
	dir, random := filepath.Join(t.TempDir(), "run"), rand.New(rand.NewPCG(3, 3))
	m := newModel(t, storage.FS{}, dir)
	advance := func() {
		m.change(t, random, 100)
		m.save(t, 1)
		must(t, m.run.Wait())
	}
	advance()
	run, picked, err := OpenCheckpoint(storage.FS{}, dir, func(status Status) (*Checkpoint, error) {
		if status.Latest().ID == 1 {
			advance() // between the reading of the status and the opening of its tables
		}
		return status.Latest(), nil
	})
	must(t, err)
	defer run.Close()
	advance()
	if picked.ID != 2 || slices.Contains(m.run.Status().Latest().Tables, picked.Tables[0]) {
		t.Fatalf("checkpoint %d was opened, and its table may still be there", picked.ID)
	}
	m.check(t, run, picked)
	fork := t.TempDir()
	must(t, run.Fork(t.Context(), picked, fork, []byte("null")))
	forked, err := OpenReadOnly(storage.FS{}, fork)
	must(t, err)
	defer forked.Close()
	m.check(t, forked, forked.Status().Latest())
}

func TestThinCheckpointsKeepFewTablesAndNoZeroPages(t *testing.T) {
	m := newModel(t, storage.Simulated(vfs.NewMem()), "run")
	column := m.pool.Column("thin", 1)
	for round := range 3 * mostSmallTables {
		pages := make([]byte, 5*paged.PageBytes)
		for page := range 4 {
			pages[page*paged.PageBytes] = 1
		}
		_, err := column.WriteAt(pages, int64(round*len(pages)))
		must(t, err)
		cut := Cut{Columns: []*paged.Column{column}, Keep: 1, State: func(io.Writer) error { return nil }, Done: func(int, error) {}}
		must(t, errors.Join(m.run.Save(m.pool, cut), m.run.Wait()))
		latest := m.run.Status().Latest()
		if len(latest.Tables) > mostSmallTables+1 || latest.Written%(4*paged.PageBytes) != 0 {
			t.Fatalf("checkpoint %d has %d tables, and wrote %d bytes", latest.ID, len(latest.Tables), latest.Written)
		}
	}
}
