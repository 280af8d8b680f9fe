package ooc

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"slices"

	"github.com/ooc/ooc/checkpoint"
	"github.com/ooc/ooc/internal/fault"
	"github.com/ooc/ooc/storage"
)

// A Verdict is what [Store.Verify] found.
type Verdict struct {
	// Damage has an error of the class ErrDamaged for each damaged file.
	Damage []error
	// Runs names the runs that were read, and Busy those that were not, as they are running.
	Runs, Busy []string
}

// Verify reads all of the graph and of every checkpoint. If anything is damaged, it returns the
// Verdict and also an error of the class ErrDamaged. progress may be nil.
func (s *Store) Verify(ctx context.Context, progress func(Progress)) (Verdict, error) {
	var verdict Verdict
	if progress == nil {
		progress = func(Progress) {}
	}
	graph, err := s.sealed()
	if err == nil {
		err = graph.Verify(ctx, func(done, total int) {
			progress(Progress{Phase: "verifying the graph", Done: int64(done), Total: int64(total), Unit: "tables"})
		})
	}
	if err := verdict.note("the graph", err); err != nil {
		return verdict, err
	}
	names, err := s.runNames()
	for i := 0; err == nil && i < len(names); i++ {
		progress(Progress{Phase: "verifying runs", Done: int64(i), Total: int64(len(names)), Unit: "runs"})
		err = s.verifyRun(ctx, names[i], &verdict)
	}
	if err == nil {
		err = s.noteLostRuns(&verdict)
	}
	if err == nil && len(verdict.Damage) > 0 {
		err = verdict.Damage[0]
	}
	return verdict, err
}

// note keeps err if it is damage, and else returns it.
func (v *Verdict) note(where string, err error) error {
	// Several errors come from errors.Join. A single damaged file also wraps two, but one is the class.
	if joined, ok := err.(interface{ Unwrap() []error }); ok && !slices.Contains(joined.Unwrap(), ErrDamaged) && isDamage(err) {
		for _, each := range joined.Unwrap() {
			if err := v.note(where, each); err != nil {
				return err
			}
		}
		return nil
	}
	if !isDamage(err) {
		return err
	}
	v.Damage = append(v.Damage, fmt.Errorf("%s: %w", where, err))
	return nil
}

func (s *Store) verifyRun(ctx context.Context, name string, verdict *Verdict) error {
	run, err := s.shareRun(name)
	if errors.Is(err, ErrInUse) {
		verdict.Busy = append(verdict.Busy, name)
		return nil
	}
	if verdict.Runs = append(verdict.Runs, name); err != nil {
		return verdict.note("run "+name, err)
	}
	defer run.close()
	// Checkpoints share tables, and each is read once.
	read := map[storage.Table]bool{}
	for _, kept := range run.Status().Checkpoints {
		for _, table := range kept.Tables {
			if read[table] {
				continue
			}
			read[table], kept.Tables = true, []storage.Table{table}
			if err := verdict.note(fmt.Sprintf("run %s, checkpoint %d", name, kept.ID), run.Verify(ctx, &kept)); err != nil {
				return err
			}
		}
	}
	return nil
}

// noteLostRuns reports data that no status accounts for, unless a process is copying or removing it.
func (s *Store) noteLostRuns(verdict *Verdict) error {
	names, _ := s.fs.List(s.runDir("")) // runNames has reported any failure
	for _, name := range names {
		if checkName(name) != nil || !s.isLost(name) {
			continue
		}
		busy, err := s.fs.IsLocked(s.runLock(name))
		if err != nil {
			return err
		}
		if !busy && s.isLost(name) {
			cause := errors.New("it has data but no status: that was lost, or a removal or restore did not finish; ooc rm clears it")
			verdict.Damage = append(verdict.Damage, fmt.Errorf("run %s: %w", name, fault.Damaged(s.runDir(name), cause)))
		}
	}
	return nil
}

// isLost looks for directories, which a run has only once it has had a status or is being restored.
func (s *Store) isLost(name string) bool {
	dir := s.runDir(name)
	if _, err := checkpoint.ReadStatus(s.fs, dir); !errors.Is(err, fs.ErrNotExist) {
		return false
	}
	entries, _ := s.fs.List(dir)
	return slices.ContainsFunc(entries, func(entry string) bool {
		info, err := s.fs.Stat(filepath.Join(dir, entry))
		return err == nil && info.IsDir()
	})
}
