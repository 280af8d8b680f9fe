package checkpoint

import (
	"encoding/json"
	"path/filepath"
	"time"

	"github.com/ooc/ooc/storage"
)

// Marker says how far a run had come at a checkpoint.
type Marker struct {
	Superstep int64 `json:"superstep"`
	Updates   int64 `json:"updates"`
	Active    int64 `json:"active"`
	Queued    int64 `json:"queued"`
	Locks     int64 `json:"locks"`
	// Final marks the result. Converged and Facts belong to it.
	Final     bool   `json:"final"`
	Converged bool   `json:"converged"`
	Facts     []Fact `json:"facts,omitempty"`
}

// A Fact is a finite figure that sums up a result.
type Fact struct {
	Name  string  `json:"name"`
	Value float64 `json:"value"`
}

// A Checkpoint is a run as it was at one moment.
type Checkpoint struct {
	ID   int       `json:"id"`
	Time time.Time `json:"time"`
	Marker
	// Written is the bytes of the pages that had changed.
	Written int64 `json:"written"`

	// Format is that of the page table: 0 in format 1.
	Format    int             `json:"format,omitempty"`
	State     storage.Blob    `json:"state"`
	PageTable storage.Blob    `json:"page_table"`
	Tables    []storage.Table `json:"tables"`
}

// Status is what other processes may know of a run, at any time.
type Status struct {
	// Owner is the caller's description of the run.
	Owner json.RawMessage `json:"owner"`
	// Checkpoints lists those that are kept, oldest first.
	Checkpoints []Checkpoint `json:"checkpoints"`
}

// Latest returns the newest checkpoint, or nil.
func (s Status) Latest() *Checkpoint {
	if len(s.Checkpoints) == 0 {
		return nil
	}
	return &s.Checkpoints[len(s.Checkpoints)-1]
}

// Finished reports whether the newest checkpoint is the result.
func (s Status) Finished() bool { return s.Latest() != nil && s.Latest().Final }

func (s Status) tables() map[storage.Table]bool {
	needed := map[storage.Table]bool{}
	for _, checkpoint := range s.Checkpoints {
		for _, table := range checkpoint.Tables {
			needed[table] = true
		}
	}
	return needed
}

// ReadStatus reads the status of the run in dir. It is fs.ErrNotExist if there is no run.
func ReadStatus(f storage.FS, dir string) (Status, error) {
	return storage.ReadRecord[Status](f, filepath.Join(dir, statusName))
}
