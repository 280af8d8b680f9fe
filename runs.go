package ooc

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"path/filepath"
	"strconv"
	"strings"
	"unicode"

	"github.com/zeebo/xxh3"

	"github.com/ooc/ooc/checkpoint"
	"github.com/ooc/ooc/engine"
	"github.com/ooc/ooc/internal/fault"
	"github.com/ooc/ooc/storage"
)

const longestName = 100

// A runRecord is what a store knows of a run. Its exported fields are the checkpoints' Owner.
type runRecord struct {
	Identity engine.Identity `json:"identity"`
	Schema   engine.Schema   `json:"schema"`
	Recipe   json.RawMessage `json:"recipe,omitempty"`

	status checkpoint.Status
}

func (s *Store) runDir(name string) string  { return s.path(s.generation.name(), "runs", name) }
func (s *Store) runLock(name string) string { return s.path(s.generation.name(), "locks", name) }

func inName(r rune) bool {
	return unicode.IsLetter(r) || unicode.IsDigit(r) || strings.ContainsRune("-_.=+,@", r)
}

// checkName refuses what is not a plain name for a directory on every system.
func checkName(name string) error {
	if name == "" || len(name) > longestName || strings.ContainsFunc(name, func(r rune) bool { return !inName(r) }) ||
		name[0] == '-' || name[0] == '.' || name[len(name)-1] == '.' || !filepath.IsLocal(name) {
		return fault.Invalid("%q cannot name a run: use up to %d letters, digits and -_.=+,@ and start with a letter or digit", name, longestName)
	}
	return nil
}

// slug makes the start of a name out of any text.
func slug(text, fallback string) string {
	var name strings.Builder
	for _, r := range text {
		if name.Len() >= longestName/2 {
			break
		}
		if !inName(r) {
			r = '-'
		}
		name.WriteRune(r)
	}
	if trimmed := strings.Trim(name.String(), "-."); trimmed != "" {
		return trimmed
	}
	return fallback
}

func defaultName(identity engine.Identity) string {
	hash := xxh3.HashString(fmt.Sprintf("%q %d %q %q %q", identity.Program, identity.Version, identity.Params, identity.Digest, identity.Scheduler))
	return fmt.Sprintf("%s-%s-%010x", slug(identity.Program, "run"), identity.Engine, hash>>24)
}

// readRun returns nil if there is no such run.
func (s *Store) readRun(name string) (*runRecord, error) {
	status, err := checkpoint.ReadStatus(s.fs, s.runDir(name))
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	if err != nil {
		return nil, err
	}
	record := &runRecord{status: status}
	if err := json.Unmarshal(status.Owner, record); err != nil {
		return nil, fault.Damaged(s.runDir(name), err)
	}
	return record, nil
}

// findRun refuses a run that is not there, and names those that are.
func (s *Store) findRun(name string) (*runRecord, error) {
	if err := checkName(name); err != nil {
		return nil, err
	}
	record, err := s.readRun(name)
	if record != nil || err != nil {
		return record, err
	}
	names, _ := s.runNames()
	return nil, fault.Invalid("%s has no run %s; its runs: %s", s.dir, name, listed(names))
}

func listed(items []string) string {
	const most = 10
	if len(items) == 0 {
		return "none"
	}
	if len(items) > most {
		return fmt.Sprintf("%s and %d more", strings.Join(items[:most], ", "), len(items)-most)
	}
	return strings.Join(items, ", ")
}

func findCheckpoint(name string, status checkpoint.Status, id int) (*checkpoint.Checkpoint, error) {
	for i := range status.Checkpoints {
		if status.Checkpoints[i].ID == id {
			return &status.Checkpoints[i], nil
		}
	}
	return nil, fault.Invalid("run %s has no checkpoint %d; those kept: %s", name, id, checkpointIDs(status))
}

func checkpointIDs(status checkpoint.Status) string {
	var ids []string
	for _, kept := range status.Checkpoints {
		ids = append(ids, strconv.Itoa(kept.ID))
	}
	return listed(ids)
}

// lockRun keeps out all others if the mode is exclusive, and else whoever would change the run.
func (s *Store) lockRun(name string, mode storage.LockMode) (io.Closer, error) {
	if mode == storage.Exclusive && s.isReading(name) {
		return nil, fault.InUse("run %s is in use: close its Result first", name)
	}
	if err := s.fs.MkdirAll(s.runLock("")); err != nil {
		return nil, err
	}
	return s.lock(s.runLock(name), mode, "run "+name)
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

// A sharedRun is open for reading, and cannot change until it is closed.
type sharedRun struct {
	*checkpoint.Run
	lock io.Closer
}

func (s *Store) shareRun(name string) (*sharedRun, error) {
	lock, err := s.lockRun(name, storage.Shared)
	if err != nil {
		return nil, err
	}
	run, err := checkpoint.OpenReadOnly(s.fs, s.runDir(name))
	if errors.Is(err, fs.ErrNotExist) {
		err = fault.Invalid("run %s has been removed", name)
	}
	if err != nil {
		return nil, cmp.Or(err, lock.Close())
	}
	return &sharedRun{run, lock}, nil
}

func (r *sharedRun) close() error { return cmp.Or(r.Close(), r.lock.Close()) }

// Restore makes a new run from a checkpoint of another, which it leaves as it is. [Store.Run] with
// the new name and the same job carries on from there.
func (s *Store) Restore(ctx context.Context, name string, checkpointID int, newName string) error {
	if _, err := s.findRun(name); err != nil {
		return err
	}
	if err := cmp.Or(checkName(newName), s.checkUnused(newName)); err != nil {
		return err
	}
	run, err := s.shareRun(name)
	if err != nil {
		return err
	}
	defer run.close()
	from, err := findCheckpoint(name, run.Status(), checkpointID)
	if err != nil {
		return err
	}
	lock, err := s.lockRun(newName, storage.Exclusive)
	if err != nil {
		return err
	}
	defer lock.Close()
	if err := s.checkUnused(newName); err != nil {
		return err
	}
	dir := s.runDir(newName)
	if err = s.fs.RemoveAll(dir); err == nil {
		err = run.Fork(ctx, from, dir, run.Status().Owner)
	}
	if err != nil {
		_ = s.removeRun(newName)
	}
	return err
}

func (s *Store) checkUnused(name string) error {
	if _, err := checkpoint.ReadStatus(s.fs, s.runDir(name)); !errors.Is(err, fs.ErrNotExist) {
		return fault.Invalid("%s already has a run %s", s.dir, name)
	}
	return nil
}

// Remove deletes a run, damaged or not. It refuses one that is in use.
func (s *Store) Remove(name string) error {
	if err := checkName(name); err != nil {
		return err
	}
	if !s.has(s.generation.name(), "runs", name) {
		_, err := s.findRun(name)
		return err
	}
	lock, err := s.lockRun(name, storage.Exclusive)
	if err != nil {
		return err
	}
	return cmp.Or(s.removeRun(name), lock.Close())
}

func (s *Store) removeRun(name string) error {
	if err := checkpoint.Remove(s.fs, s.runDir(name)); err != nil {
		return err
	}
	return s.fs.RemoveAll(s.runDir(name))
}
