package catalog

import (
	"cmp"
	"errors"
	"io"
	"io/fs"
	"slices"

	"github.com/ooc/ooc/checkpoint"
	"github.com/ooc/ooc/internal/fault"
)

// ShareCheckpoint opens one kept checkpoint for reading. A run that is idle is locked, as by Share.
// One that is running goes on, and the checkpoint stays readable even when the run drops it.
func (s Slot) ShareCheckpoint(id int) (*SharedRun, *checkpoint.Checkpoint, error) {
	busy, err := s.IsBusy()
	if err != nil {
		return nil, nil, err
	}
	if busy {
		run, at, err := checkpoint.OpenCheckpoint(s.store.FS, s.Dir, func(status checkpoint.Status) (*checkpoint.Checkpoint, error) {
			return FindCheckpoint(s.Name, status, id)
		})
		if errors.Is(err, fs.ErrNotExist) && !isDamage(err) {
			err = fault.Invalid("run %s has been removed", s.Name)
		}
		if err != nil {
			return nil, nil, err
		}
		return &SharedRun{run, io.NopCloser(nil)}, at, nil
	}
	shared, err := s.Share()
	if err != nil {
		return nil, nil, err
	}
	at, err := FindCheckpoint(s.Name, shared.Status(), id)
	if err != nil {
		return nil, nil, cmp.Or(err, shared.Close())
	}
	return shared, at, nil
}

// KeptNames is the fact that a result gains when its groups take the names of an earlier export.
const KeptNames = "kept_names"

// HasKeptNames reports whether the latest checkpoint has the fact KeptNames. A run whose Record says
// that it keeps names is not finished until then, though its program has ended.
func HasKeptNames(status checkpoint.Status) bool {
	return status.Finished() && slices.ContainsFunc(status.Latest().Facts, func(fact checkpoint.Fact) bool { return fact.Name == KeptNames })
}
