package checkpoint

import (
	"bytes"
	"errors"
	"io"
	"math/rand/v2"
	"runtime"
	"slices"
	"sync"
	"testing"

	"github.com/cockroachdb/pebble/v2/vfs"
	"github.com/cockroachdb/pebble/v2/vfs/errorfs"

	"github.com/ooc/ooc/internal/fault"
	"github.com/ooc/ooc/internal/paged"
	"github.com/ooc/ooc/storage"
)

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

const (
	columnBytes = 12 * paged.PageBytes
	// poolBytes holds a third of the model's pages, so that most changes go through swap.
	poolBytes = 13 * paged.PageBytes
)

var columnNames = []string{"a", "b", "c"}

// contents is what the columns hold, as plain memory.
type contents [][]byte

// A model changes a run's columns at random, and remembers what each checkpoint must hold.
type model struct {
	run   *Run
	pool  *paged.Pool
	now   contents
	saved map[int]contents
	// committed is called from the goroutine that wrote a checkpoint.
	committed func(id int)
}

func newModel(t *testing.T, fs storage.FS, dir string) *model {
	must(t, fs.MkdirAll(dir))
	run, err := Create(fs, dir, []byte("null"))
	must(t, err)
	pool, err := run.NewPool(poolBytes, nil)
	must(t, err)
	m := &model{run: run, pool: pool, saved: map[int]contents{}, committed: func(int) {}}
	for range columnNames {
		m.now = append(m.now, make([]byte, columnBytes))
	}
	t.Cleanup(func() { must(t, errors.Join(run.Wait(), pool.Close(), run.Close())) })
	return m
}

// change has a goroutine make so many changes to each column.
func (m *model) change(t *testing.T, random *rand.Rand, steps int) {
	var group sync.WaitGroup
	errs := make([]error, len(columnNames))
	for i, name := range columnNames {
		own := rand.New(rand.NewPCG(random.Uint64(), 0))
		group.Go(func() {
			defer fault.Catch(&errs[i])
			for range steps {
				step(own, m.pool.Column(name, 1), m.now[i])
				runtime.Gosched()
			}
		})
	}
	group.Wait()
	must(t, errors.Join(errs...))
}

func step(random *rand.Rand, column *paged.Column, want []byte) {
	at := random.IntN(columnBytes)
	part := want[at:min(at+random.IntN(3*paged.PageBytes), columnBytes)]
	var err error
	switch choice := random.IntN(40); {
	case choice == 0:
		clear(want)
		err = column.Discard()
	case choice < 10:
		copy(part, bytes.Repeat([]byte{byte(random.IntN(4))}, len(part)))
		_, err = column.WriteAt(part, int64(at))
	case choice < 25:
		cursor := column.Cursor(1)
		defer cursor.Release()
		cursor.Write(at)[0]++
		want[at]++
	default:
		got := make([]byte, len(part))
		_, err = column.ReadAt(got, int64(at))
		if err == nil && !bytes.Equal(got, part) {
			err = errors.New("a column does not hold what was written")
		}
	}
	fault.Throw(err)
}

func (m *model) save(t *testing.T, keep int) {
	id := len(m.saved) + 1
	cut := Cut{Keep: keep}
	for i, name := range columnNames {
		cut.Columns = append(cut.Columns, m.pool.Column(name, 1))
		m.saved[id] = append(m.saved[id], slices.Clone(m.now[i]))
	}
	cut.State = func(to io.Writer) error {
		_, err := to.Write([]byte{byte(id)})
		return err
	}
	cut.Done = func(id int, err error) {
		if err == nil {
			m.committed(id)
		}
	}
	must(t, m.run.Save(m.pool, cut))
}

// check compares a checkpoint of some run with what the model had at its cut.
func (m *model) check(t *testing.T, run *Run, from *Checkpoint) {
	t.Helper()
	pool, err := run.NewPool(poolBytes, from)
	must(t, err)
	defer pool.Close()
	got := make([]byte, columnBytes)
	for i, name := range columnNames {
		_, err := pool.Column(name, 1).ReadAt(got, 0)
		must(t, err)
		if !bytes.Equal(got, m.saved[from.ID][i]) {
			t.Fatalf("checkpoint %d does not hold column %s as it was at the cut", from.ID, name)
		}
	}
	state, err := run.OpenState(from)
	must(t, err)
	if id, err := state.ReadByte(); err != nil || id != byte(from.ID) {
		t.Fatalf("checkpoint %d has the state of %d, with error %v", from.ID, id, err)
	}
}

func TestACheckpointHoldsItsCutWhileThePagesChange(t *testing.T) {
	for seed := range uint64(6) {
		random := rand.New(rand.NewPCG(seed, 0))
		// Yielding at each operation interleaves the checkpoint's writer with the changes.
		fs := storage.Simulated(errorfs.Wrap(vfs.NewMem(), errorfs.InjectorFunc(func(errorfs.Op) error {
			runtime.Gosched()
			return nil
		})))
		m := newModel(t, fs, "run")
		for range 15 {
			m.save(t, 2)
			m.change(t, random, random.IntN(20))
			loan, err := m.pool.Lend(random.IntN(6) * paged.PageBytes)
			must(t, err)
			clear(loan)
			m.change(t, random, random.IntN(10))
			must(t, m.run.Wait())
			for _, kept := range m.run.Status().Checkpoints {
				m.check(t, m.run, &kept)
			}
		}
	}
}
