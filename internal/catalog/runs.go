package catalog

import (
	"cmp"
	"errors"
	"io/fs"
	"slices"

	"github.com/ooc/ooc/internal/fault"
)

// Each version has its own directory of runs, but a name means one run in the whole store. Only
// while a run works to take a name over from a finished run of another version do two have it.

// Slot returns the place of a run of the Snapshot's version.
func (s *Snapshot) Slot(name string) Slot { return s.slot(s.Generation, s.Version, name) }

func (d Dir) slot(g *Generation, version Version, name string) Slot {
	return Slot{
		store: d, Name: name, Version: version,
		Dir:  d.join(g.name(), withSerial(runsName, version.Serial), name),
		lock: d.join(g.name(), withSerial(locksName, version.Serial), name),
	}
}

// Slots returns the places, in any version, that hold something under a name.
func (s *Snapshot) Slots(name string) ([]Slot, error) {
	if err := CheckName(name); err != nil {
		return nil, err
	}
	g, err := s.Current()
	if err != nil {
		return nil, err
	}
	var slots []Slot
	for _, version := range g.Versions {
		slot := s.slot(g, version, name)
		if _, err := s.FS.Stat(slot.Dir); !errors.Is(err, fs.ErrNotExist) {
			slots = append(slots, slot)
		}
	}
	return slots, nil
}

// Named returns the runs of a name, the last to have taken it first.
func (s *Snapshot) Named(name string) ([]*Run, error) {
	slots, err := s.Slots(name)
	if err != nil {
		return nil, err
	}
	var runs []*Run
	for _, slot := range slots {
		run, err := slot.Read()
		if err != nil {
			return nil, err
		}
		if run != nil {
			runs = append(runs, run)
		}
	}
	slices.SortFunc(runs, func(a, b *Run) int { return cmp.Compare(b.Turn, a.Turn) })
	return runs, nil
}

// Find is Named, but refuses a name that no run has, and lists those that there are.
func (s *Snapshot) Find(name string) ([]*Run, error) {
	runs, err := s.Named(name)
	if len(runs) > 0 || err != nil {
		return runs, err
	}
	names, _ := s.RunNames()
	return nil, fault.Invalid("%s has no run %s; its runs: %s", s.Path, name, Listed(names))
}

// RunNames returns the names of the runs of all versions, in order.
func (s *Snapshot) RunNames() ([]string, error) {
	slots, err := s.AllSlots()
	var names []string
	for _, slot := range slots {
		if slot.HasRun() {
			names = append(names, slot.Name)
		}
	}
	slices.Sort(names)
	return slices.Compact(names), err
}

// AllSlots returns the places, in any version, that hold a run or what is left of one.
func (s *Snapshot) AllSlots() (all []Slot, err error) {
	g, err := s.Current()
	if err != nil {
		return nil, err
	}
	for _, version := range g.Versions {
		slots, err := s.slotsOf(g, version)
		if err != nil {
			return nil, err
		}
		all = append(all, slots...)
	}
	return all, nil
}

func (d Dir) slotsOf(g *Generation, version Version) (slots []Slot, err error) {
	names, err := d.FS.List(d.slot(g, version, "").Dir)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	for _, name := range names {
		if CheckName(name) == nil {
			slots = append(slots, d.slot(g, version, name))
		}
	}
	return slots, err
}
