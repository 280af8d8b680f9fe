package ooc

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"io"
	"time"

	"github.com/ooc/ooc/checkpoint"
	"github.com/ooc/ooc/engine"
	"github.com/ooc/ooc/internal/catalog"
	"github.com/ooc/ooc/internal/fault"
	"github.com/ooc/ooc/internal/history"
	"github.com/ooc/ooc/storage"
)

// A Status is the state of a run.
type Status string

// The states. A Damaged run is one whose own record cannot be read; only [Store.Runs] lists one.
// A run that is OnCluster was handed to a cluster, and no process is waiting for its result.
const (
	Running  Status = "running"
	Stopped  Status = "stopped"
	Finished Status = "finished"
	Damaged  Status = "damaged"

	OnCluster Status = "on-cluster"
)

// Settings are a caller's notes on how a run is to be carried on, such as its budget. They mean
// nothing to the store.
type Settings map[string]string

// RunInfo describes a run.
type RunInfo struct {
	Name   string `json:"run"`
	Status Status `json:"status"`
	// GraphVersion is the version that the run belongs to. [Store.At] opens that to carry it on.
	GraphVersion int `json:"graph_version"`

	// Program, Version and Params are the program's Name, Version and Params.
	Program string `json:"program"`
	Version int    `json:"version"`
	Params  string `json:"params"`
	// Digest covers the program's types, sources and starting values.
	Digest    string           `json:"digest"`
	Engine    engine.Kind      `json:"engine"`
	Scheduler engine.Scheduler `json:"scheduler,omitempty"`

	// Recipe is that of [RunOptions].
	Recipe json.RawMessage `json:"recipe,omitempty"`
	// Settings has the last value that any attempt gave to each. If they cannot be read,
	// SettingsDamage says why, until an attempt gives new ones.
	Settings       Settings `json:"settings,omitempty"`
	SettingsDamage error    `json:"-"`
	// Checkpoints lists those that are kept, oldest first. The last of a finished run is its result.
	Checkpoints []Checkpoint `json:"checkpoints"`
	// Bytes is the run on disk.
	Bytes int64 `json:"bytes"`
}

// A Checkpoint is a saved state of a run.
type Checkpoint struct {
	// ID counts from 1.
	ID   int       `json:"id"`
	Time time.Time `json:"time"`
	// Superstep and Updates count the supersteps done, and the times that a vertex has run.
	Superstep int64 `json:"superstep"`
	Updates   int64 `json:"updates"`
	// Active counts the vertices that had work left. In an async engine, Queued counts those that
	// waited in a queue, and Locks those that waited for a neighbour.
	Active int64 `json:"active"`
	Queued int64 `json:"queued"`
	Locks  int64 `json:"locks"`
	// Final marks the result. Converged and Facts belong to it.
	Final     bool          `json:"final"`
	Converged bool          `json:"converged"`
	Facts     []engine.Fact `json:"facts,omitempty"`
	// Written is the bytes that had changed since the checkpoint before.
	Written int64 `json:"written"`
}

func describeCheckpoint(c *checkpoint.Checkpoint) Checkpoint {
	described := Checkpoint{
		ID: c.ID, Time: c.Time, Superstep: c.Superstep, Updates: c.Updates, Active: c.Active, Queued: c.Queued, Locks: c.Locks,
		Final: c.Final, Converged: c.Converged, Written: c.Written,
	}
	for _, fact := range c.Facts {
		described.Facts = append(described.Facts, engine.Fact{Name: fact.Name, Value: fact.Value})
	}
	return described
}

// findRun returns the run that last took a name, in any version.
func (s *Store) findRun(name string) (*catalog.Run, error) {
	runs, err := s.snapshot.Find(name)
	if err != nil {
		return nil, err
	}
	return runs[0], nil
}

// findFinished prefers a finished run, which keeps its name until its successor has finished too.
func (s *Store) findFinished(name string) (*catalog.Run, error) {
	runs, err := s.snapshot.Find(name)
	if err != nil {
		return nil, err
	}
	for _, run := range runs {
		if run.Status.Finished() {
			return run, nil
		}
	}
	if runs[0].Status.Latest() == nil {
		return nil, fault.Invalid("run %s has not finished, and has no checkpoint to read yet: resume it", name)
	}
	return nil, fault.Invalid("run %s has not finished: resume it, or read a checkpoint with %s; those kept: %s",
		name, fault.Option("Store.ResultAt", "--checkpoint"), catalog.CheckpointIDs(runs[0].Status))
}

// RunInfo describes a run of any version, also while another process works on it.
func (s *Store) RunInfo(name string) (RunInfo, error) {
	run, err := s.findRun(name)
	if err != nil {
		return RunInfo{}, err
	}
	busy, err := run.IsBusy()
	if err == nil && !busy && !run.Status.Finished() {
		run, err = s.findRun(name) // it may have finished just before its lock was tried
	}
	if err != nil {
		return RunInfo{}, err
	}
	id := run.Identity
	info := RunInfo{
		Name: name, Status: Stopped, GraphVersion: run.Version.Number, Recipe: run.Recipe, Checkpoints: []Checkpoint{},
		Program: id.Program, Version: id.Version, Params: id.Params, Digest: id.Digest, Engine: id.Engine, Scheduler: id.Scheduler,
	}
	if run.Status.Finished() {
		info.Status = Finished
	} else if busy {
		info.Status = Running
	} else if run.IsOnCluster() {
		info.Status = OnCluster
	}
	info.Settings, info.SettingsDamage = run.Settings()
	for i := range run.Status.Checkpoints {
		info.Checkpoints = append(info.Checkpoints, describeCheckpoint(&run.Status.Checkpoints[i]))
	}
	info.Bytes, err = s.snapshot.FS.Size(run.Dir)
	return info, err
}

// Runs describes the runs of all versions, in order of name.
func (s *Store) Runs() ([]RunInfo, error) {
	names, err := s.snapshot.RunNames()
	runs := []RunInfo{}
	for _, name := range names {
		switch info, err := s.RunInfo(name); {
		case err == nil:
			runs = append(runs, info)
		case isDamage(err):
			runs = append(runs, RunInfo{Name: name, Status: Damaged})
		case !errors.Is(err, ErrInvalid): // else it was just removed
			return nil, err
		}
	}
	return runs, err
}

// Attachment opens what [RunOptions].Attach wrote for a run. It returns nil if that was not set.
func (s *Store) Attachment(name string) (io.ReadCloser, error) {
	run, err := s.findRun(name)
	if err != nil {
		return nil, err
	}
	return run.OpenAttachment()
}

// An Event is a moment in the history of a run. Its Kind is "started", "sampled", "checkpointed" or
// "finished". It has the Seconds worked so far; the Superstep, Updates, Active, Change and Checkpoint
// of an engine.Progress; and the Resident memory beside the Budget.
type Event = history.Event

// History returns a run's starts, checkpoints and samples of progress, thinned to about a thousand.
func (s *Store) History(name string) ([]Event, error) {
	run, err := s.findRun(name)
	if err != nil {
		return nil, err
	}
	return history.Read(s.snapshot.FS, run.Dir), nil
}

// lockRun keeps all others from a run.
func (s *Store) lockRun(slot catalog.Slot) (io.Closer, error) {
	if open := s.opened(slot.Version); open != nil && open.isReading(slot.Name) {
		return nil, fault.InUse("run %s is in use: close its Result first", slot.Name)
	}
	return slot.Lock(storage.Exclusive)
}

func (s *Store) isReading(name string) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	for result := range s.results {
		if result.Run == name {
			return true
		}
	}
	return false
}

// Restore makes a new run from a checkpoint of another, which it leaves as it is. [Store.Run] with
// the new name and the same job, at the same version, carries on from there.
func (s *Store) Restore(ctx context.Context, name string, checkpointID int, newName string) error {
	run, err := s.findRun(name)
	if err != nil {
		return err
	}
	at, err := s.storeOf(run)
	if err := cmp.Or(err, s.checkUnused(newName)); err != nil {
		return err
	}
	slot := at.snapshot.Slot(newName)
	lock, err := s.lockRun(slot)
	if err != nil {
		return err
	}
	defer lock.Close()
	if err := s.checkUnused(newName); err != nil {
		return err
	}
	return run.Fork(ctx, checkpointID, slot)
}

func (s *Store) checkUnused(name string) error {
	runs, err := s.snapshot.Named(name)
	if len(runs) > 0 || isDamage(err) {
		return fault.Invalid("%s already has a run %s", s.snapshot.Path, name)
	}
	return err
}

// Remove deletes a run, damaged or not. It refuses one that is in use.
func (s *Store) Remove(name string) error {
	slots, err := s.snapshot.Slots(name)
	if err == nil && len(slots) == 0 {
		_, err = s.findRun(name)
	}
	for i := 0; err == nil && i < len(slots); i++ {
		err = s.removeRun(slots[i])
	}
	if err != nil {
		return err
	}
	return s.dropUnusedVersions()
}

// dropUnusedVersions deletes those that were kept only for a run that is gone.
func (s *Store) dropUnusedVersions() error {
	return s.snapshot.DropUnused(func(version catalog.Version) bool { return s.opened(version) == nil })
}

func (s *Store) removeRun(slot catalog.Slot) error {
	lock, err := s.lockRun(slot)
	if err != nil {
		return err
	}
	if err := slot.CheckNotOnCluster(); err != nil {
		return cmp.Or(err, lock.Close())
	}
	return cmp.Or(slot.Remove(), lock.Close())
}
