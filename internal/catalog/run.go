package catalog

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"io"
	"io/fs"
	"path/filepath"
	"strconv"

	"github.com/ooc/ooc/checkpoint"
	"github.com/ooc/ooc/engine"
	"github.com/ooc/ooc/internal/engine/plan"
	"github.com/ooc/ooc/internal/fault"
	"github.com/ooc/ooc/internal/history"
	"github.com/ooc/ooc/storage"
)

// A Slot is the place of a run, whether or not there is one.
type Slot struct {
	Name    string
	Version Version
	Dir     string

	store Dir
	lock  string
}

// A Record is what a run is. It is fixed when the run is made, as the Owner of its checkpoints.
type Record struct {
	Identity plan.Identity   `json:"identity"`
	Schema   engine.Schema   `json:"schema"`
	Recipe   json.RawMessage `json:"recipe,omitempty"`
	// Build identifies the executable that made the run. It is empty if the program's Version is trusted.
	Build string `json:"build,omitempty"`
	// Turn is greater than that of any run that had the name when this one was made.
	Turn int `json:"turn,omitempty"`
	// HasSettings says that the run was made with settings, so that their file must be there.
	HasSettings bool `json:"has_settings,omitempty"`
	// KeepsNames says that the run is finished only once [HasKeptNames] is true of it.
	KeepsNames bool `json:"keeps_names,omitempty"`
	// Attachment is the checksum of the attachment, if there is one.
	Attachment string `json:"attachment,omitempty"`
}

// A Run is a run as it was read at one moment.
type Run struct {
	Slot
	Record
	Status checkpoint.Status
}

// Read returns nil if there is no run.
func (s Slot) Read() (*Run, error) {
	status, err := checkpoint.ReadStatus(s.store.FS, s.Dir)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	if err != nil {
		return nil, err
	}
	run := &Run{Slot: s, Status: status}
	if err := json.Unmarshal(status.Owner, &run.Record); err != nil {
		return nil, fault.Damaged(s.Dir, err)
	}
	if run.KeepsNames && status.Finished() && !HasKeptNames(status) {
		run.Status.Latest().Final = false
	}
	return run, nil
}

// HasRun reports whether there is a run, damaged or not.
func (s Slot) HasRun() bool {
	run, err := s.Read()
	return run != nil || err != nil
}

// Lock keeps out all others if the mode is exclusive, and else whoever would change the run.
func (s Slot) Lock(mode storage.LockMode) (io.Closer, error) {
	if err := s.store.FS.MkdirAll(filepath.Dir(s.lock)); err != nil {
		return nil, err
	}
	return s.store.lock(s.lock, mode, "run "+s.Name)
}

// IsBusy reports whether some process holds the exclusive lock.
func (s Slot) IsBusy() (bool, error) { return s.store.FS.IsLocked(s.lock) }

// Create starts a run in place of any that is there. attach may be nil. The caller holds the lock.
func (s Slot) Create(record Record, settings map[string]string, attach func(io.Writer) error) (*checkpoint.Run, error) {
	if len(record.Recipe) > 0 && !json.Valid(record.Recipe) {
		return nil, fault.Invalid("the recipe is not JSON")
	}
	f := s.store.FS
	err := f.MkdirAll(s.Dir)
	if err == nil && attach != nil {
		// It is staged first, since attach may be reading the attachment of the run that is there.
		record.Attachment, err = s.stageAttachment(attach)
	}
	if err != nil {
		return nil, err
	}
	if err := checkpoint.Remove(f, s.Dir); err != nil {
		return nil, err
	}
	if err := cmp.Or(history.Clear(f, s.Dir), s.placeAttachment(attach != nil), s.writeSettings(settings)); err != nil {
		return nil, err
	}
	record.HasSettings = len(settings) > 0
	owner, err := json.Marshal(record)
	if err != nil {
		return nil, err
	}
	return checkpoint.Create(f, s.Dir, owner)
}

// Remove deletes the run. The caller holds the lock.
func (s Slot) Remove() error {
	if err := checkpoint.Remove(s.store.FS, s.Dir); err != nil {
		return err
	}
	return s.store.remove(s.Dir)
}

// A SharedRun is open for reading, and cannot change until it is closed.
type SharedRun struct {
	*checkpoint.Run
	lock io.Closer
}

// Share opens the run for reading.
func (s Slot) Share() (*SharedRun, error) {
	lock, err := s.Lock(storage.Shared)
	if err != nil {
		return nil, err
	}
	run, err := checkpoint.OpenReadOnly(s.store.FS, s.Dir)
	if errors.Is(err, fs.ErrNotExist) {
		err = fault.Invalid("run %s has been removed", s.Name)
	}
	if err != nil {
		return nil, cmp.Or(err, lock.Close())
	}
	return &SharedRun{run, lock}, nil
}

// Close closes the run and unlocks it.
func (r *SharedRun) Close() error { return cmp.Or(r.Run.Close(), r.lock.Close()) }

// FindCheckpoint refuses a checkpoint that the run of a name has not kept.
func FindCheckpoint(name string, status checkpoint.Status, id int) (*checkpoint.Checkpoint, error) {
	for i := range status.Checkpoints {
		if status.Checkpoints[i].ID == id {
			return &status.Checkpoints[i], nil
		}
	}
	return nil, fault.Invalid("run %s has no checkpoint %d; those kept: %s", name, id, CheckpointIDs(status))
}

// CheckpointIDs lists a run's checkpoints for a message.
func CheckpointIDs(status checkpoint.Status) string {
	var ids []string
	for _, kept := range status.Checkpoints {
		ids = append(ids, strconv.Itoa(kept.ID))
	}
	return Listed(ids)
}

// Fork makes a run in the empty slot to, of the same version, from one of r's checkpoints.
// The caller holds to's lock.
func (r *Run) Fork(ctx context.Context, checkpointID int, to Slot) (err error) {
	shared, from, err := r.ShareCheckpoint(checkpointID)
	if err != nil {
		return err
	}
	defer shared.Close()
	settings, err := r.Settings()
	if err != nil {
		return err
	}
	defer func() {
		if err != nil {
			_ = to.Remove()
		}
	}()
	if err := cmp.Or(to.Remove(), r.store.FS.MkdirAll(to.Dir), to.writeSettings(settings), r.copyAttachment(to)); err != nil {
		return err
	}
	return shared.Fork(ctx, from, to.Dir, shared.Status().Owner)
}
