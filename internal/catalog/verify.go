package catalog

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"

	"github.com/ooc/ooc/internal/fault"
	"github.com/ooc/ooc/internal/ingest"
	"github.com/ooc/ooc/storage"
)

// A Verdict is what Verify found.
type Verdict struct {
	Damage     []error
	Runs, Busy []string
}

// Verify reads the graph of every version and every checkpoint of every run.
func (s *Snapshot) Verify(ctx context.Context, progress func(ingest.Progress)) (verdict Verdict, err error) {
	g, err := s.Current()
	if err != nil {
		return verdict, err
	}
	for _, version := range g.Versions {
		where := "the graph"
		if len(g.Versions) > 1 {
			where = fmt.Sprint("version ", version.Number)
		}
		if err := verdict.note(where, s.verifyGraph(ctx, version, progress)); err != nil {
			return verdict, err
		}
	}
	slots, err := s.AllSlots()
	for i := 0; err == nil && i < len(slots); i++ {
		progress(ingest.Progress{Phase: "verifying runs", Done: int64(i), Total: int64(len(slots)), Unit: "runs"})
		if slots[i].HasRun() {
			err = slots[i].verify(ctx, &verdict)
		} else {
			err = slots[i].noteIfLost(&verdict)
		}
	}
	slices.Sort(verdict.Runs)
	verdict.Runs = slices.Compact(verdict.Runs)
	return verdict, err
}

func (s *Snapshot) verifyGraph(ctx context.Context, version Version, progress func(ingest.Progress)) error {
	held, err := s.Open(version.Number)
	if errors.Is(err, fault.ErrInvalid) {
		return nil // an update has just dropped it
	}
	if err != nil {
		return err
	}
	defer held.Close()
	graph, err := held.OpenGraph()
	if err != nil {
		return err
	}
	defer graph.Close()
	return graph.Verify(ctx, func(done, total int) {
		progress(ingest.Progress{Phase: "verifying the graph", Done: int64(done), Total: int64(total), Unit: "tables"})
	})
}

// note keeps err if it is damage, and else returns it.
func (v *Verdict) note(where string, err error) error {
	if !isDamage(err) {
		return err
	}
	// Several errors come from errors.Join. A single damaged file also wraps two, but one is the class.
	joined, ok := err.(interface{ Unwrap() []error })
	if !ok || slices.Contains(joined.Unwrap(), fault.ErrDamaged) {
		v.Damage = append(v.Damage, fmt.Errorf("%s: %w", where, err))
		return nil
	}
	for _, each := range joined.Unwrap() {
		if err := v.note(where, each); err != nil {
			return err
		}
	}
	return nil
}

func (s Slot) verify(ctx context.Context, verdict *Verdict) error {
	shared, err := s.Share()
	if errors.Is(err, fault.ErrInUse) {
		verdict.Busy = append(verdict.Busy, s.Name)
		return nil
	}
	verdict.Runs = append(verdict.Runs, s.Name)
	if err != nil {
		return verdict.note("run "+s.Name, err)
	}
	defer shared.Close()
	if err := verdict.note("run "+s.Name, s.verifyNotes()); err != nil {
		return err
	}
	// Checkpoints share tables, and each is read once.
	read := map[storage.Table]bool{}
	for _, kept := range shared.Status().Checkpoints {
		for _, table := range kept.Tables {
			if read[table] {
				continue
			}
			read[table] = true
			kept.Tables = []storage.Table{table}
			if err := verdict.note(fmt.Sprintf("run %s, checkpoint %d", s.Name, kept.ID), shared.Verify(ctx, &kept)); err != nil {
				return err
			}
		}
	}
	return nil
}

func (s Slot) verifyNotes() error {
	run, err := s.Read()
	if run == nil {
		return err
	}
	_, settingsErr := run.Settings()
	attachment, err := run.OpenAttachment()
	if attachment != nil {
		err = attachment.Close()
	}
	return errors.Join(settingsErr, err)
}

// noteIfLost reports data that no status accounts for, unless a process is copying or removing it.
func (s Slot) noteIfLost(verdict *Verdict) error {
	busy, err := s.IsBusy()
	if err == nil && !busy && s.hasData() && !s.HasRun() {
		cause := fault.Errorf("it has data but no status: that was lost, or a removal or restore did not finish; %s clears it", fault.Option("Store.Remove", "ooc rm"))
		verdict.Damage = append(verdict.Damage, fmt.Errorf("run %s: %w", s.Name, fault.Damaged(s.Dir, cause)))
	}
	return err
}

// hasData looks for directories, which a run has only once it has had a status or is being restored.
func (s Slot) hasData() bool {
	entries, _ := s.store.FS.List(s.Dir)
	return slices.ContainsFunc(entries, func(entry string) bool {
		info, err := s.store.FS.Stat(filepath.Join(s.Dir, entry))
		return err == nil && info.IsDir()
	})
}
