package ooc_test

import (
	"cmp"
	"context"
	"os"
	"testing"

	"github.com/ooc/ooc"
	"github.com/ooc/ooc/internal/delegate"
	"github.com/ooc/ooc/internal/engine/plan"
)

// leavesOnCluster is a Delegate whose caller is stopped as soon as the run has its ticket.
type leavesOnCluster struct{}

func (leavesOnCluster) Accept(*plan.Plan, plan.Config) error { return nil }

func (leavesOnCluster) Run(_ context.Context, work delegate.Work) error {
	return cmp.Or(os.WriteFile(work.Slot.TicketPath(), nil, 0o644), context.Canceled)
}

func TestARunOnAClusterIsNotTakenOver(t *testing.T) {
	store, dir := onDisk(t, file(t, "edges.txt", chain(10)))
	options := ooc.RunOptions{Name: "away", Delegate: leavesOnCluster{}}
	_, err := store.Run(t.Context(), churn(nil), options)
	refused(t, err, context.Canceled, "")

	defer ooc.PoseAs("a later build")()
	_, err = store.Run(t.Context(), churn(nil), options)
	refused(t, err, ooc.ErrInvalid, "SameCode")
	options.SameCode = true
	_, err = store.Run(t.Context(), churn(nil), options)
	refused(t, err, context.Canceled, "")

	_, err = ooc.UpdateEdges(t.Context(), dir, ooc.StreamChange{Add: edges(ooc.Edge{Source: "1", Target: "5"})}, ooc.UpdateOptions{})
	must(t, err)
	updated, err := store.At(2)
	must(t, err)
	_, err = updated.Run(t.Context(), churn(nil), options)
	refused(t, err, ooc.ErrInUse, "the call that began it, on version 1,")
}
