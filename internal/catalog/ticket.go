package catalog

import (
	"fmt"
	"path/filepath"

	"github.com/ooc/ooc/internal/fault"
)

// A run that a cluster works on has a ticket, which names its workflow. The cluster goes on with no
// process holding the run's lock, and without the ticket nobody could collect or end its work.

// TicketPath returns the path of the ticket, which package cluster writes and deletes.
func (s Slot) TicketPath() string { return filepath.Join(s.Dir, "cluster.json") }

// IsOnCluster reports whether a cluster has the run, and its result has yet to be collected.
func (s Slot) IsOnCluster() bool {
	if _, err := s.store.FS.Stat(s.TicketPath()); err != nil {
		return false
	}
	run, _ := s.Read() // a damaged run has a workflow all the same
	return run == nil || !run.Status.Finished()
}

// CheckNotOnCluster refuses a run that IsOnCluster, to a caller that would remove or replace it.
func (s Slot) CheckNotOnCluster() error {
	if !s.IsOnCluster() {
		return nil
	}
	return fault.InUse("run %s is unfinished on a cluster: %s collects it, and %s ends it", s.Name,
		fault.Option(fmt.Sprintf("the call that began it, on version %d,", s.Version.Number),
			fmt.Sprintf("the ooc-cluster run command that began it, with --at %d,", s.Version.Number)),
		fault.Option("Cluster.Cancel", "ooc-cluster cancel "+s.store.Path+" "+s.Name))
}

// checkNoneOnCluster is CheckNotOnCluster for all the runs of some versions.
func (d Dir) checkNoneOnCluster(g *Generation, versions ...Version) error {
	for _, version := range versions {
		slots, _ := d.slotsOf(g, version) // what cannot be listed must still be replaceable
		for _, slot := range slots {
			if err := slot.CheckNotOnCluster(); err != nil {
				return err
			}
		}
	}
	return nil
}

// checkReplaceable refuses to replace a generation that has a run on a cluster.
func (w *writer) checkReplaceable() error {
	if g := w.marker.Current; g != nil {
		return w.checkNoneOnCluster(g, g.Versions...)
	}
	return nil
}
