package cluster

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"fmt"
	"io"
	"math"
	"reflect"
	"slices"
	"time"

	"github.com/ooc/ooc/engine"
	"github.com/ooc/ooc/internal/engine/partition"
	"github.com/ooc/ooc/internal/human"
)

// round is the activity that carries out an order. It may be given any order, any number of times.
func (h *host) round(ctx context.Context, o order) (*output, error) {
	defer keepBeating(ctx)()
	select {
	case h.turn <- struct{}{}:
		defer func() { <-h.turn }()
	case <-ctx.Done():
		return nil, ctx.Err()
	}
	id, began := partitionID{o.Run, o.Partition}, time.Now()
	if last := h.latest[id]; last != nil && reflect.DeepEqual(last.order, o) {
		return last.output, nil // the answer did not reach Temporal
	}
	out, err := h.carryOut(ctx, o)
	h.forgetRound(id)
	if err != nil {
		return nil, h.fail(ctx, o, err)
	}
	out.Fetched = h.copies.Fetched.Swap(0)
	h.latest[id] = &completedRound{order: o, output: out}
	if out.Status.Final {
		h.closeJob()
		h.note("Partition %d of %s is finished.", o.Partition, o.Run)
	} else {
		h.note("Partition %d, round %d: %s, %s sent.", o.Partition, o.Round, human.Duration(time.Since(began)), human.Bytes(out.trail().Order.Start))
	}
	return out, nil
}

// fail drops what a failure has made doubtful, and returns it as the workflow is to see it.
func (h *host) fail(ctx context.Context, o order, err error) error {
	if failureType(err) == bundleFailure && h.bucket.Lacks(ctx, jobKey(o.Run)) {
		err = errOtherBucket(o.Run)
	}
	if failureType(err) == copyFailure {
		h.dropCopy()
	}
	h.closeJob()
	h.note("Partition %d failed in round %d: %v", o.Partition, o.Round, err)
	return toFailure(err)
}

func (h *host) carryOut(ctx context.Context, o order) (*output, error) {
	if err := h.prepare(ctx, o); err != nil {
		return nil, err
	}
	status, err := h.advance(ctx, o)
	if err != nil {
		return nil, err
	}
	key := fmt.Sprintf("%s.%d.%s", serialPrefix(o.Run, o.Serial), o.Partition, rand.Text()[:10])
	written, err := h.bucket.PutBundle(ctx, key, sectionsOf(h.partition, o, status.Final)...)
	go h.withdrawIfLate(o.Run, key)
	status.Change, status.Done = finite(status.Change), finite(status.Done)
	return &output{Bundle: written, Status: status}, err
}

// withdrawIfLate deletes a bundle, whole or not, if its run has been forgotten. While the job is
// still there, whoever deletes that will find the bundle too.
func (h *host) withdrawIfLate(run, key string) {
	if !h.bucket.Lacks(h.life, jobKey(run)) {
		return
	}
	if err := h.bucket.Remove(h.life, key, ""); err != nil {
		h.note("%s* could not be deleted from the bucket: %v", key, err)
	}
}

// finite replaces what JSON has no place for.
func finite(figure float64) float64 {
	if math.IsNaN(figure) || math.IsInf(figure, 0) {
		return 0
	}
	return figure
}

// sectionsOf returns what writes each section of a round's bundle: see output.
func sectionsOf(own *partition.Partition, o order, final bool) (sections []func(io.Writer) error) {
	if final {
		return append(sections, own.WriteValues)
	}
	for receiver := range o.Partitions {
		sections = append(sections, func(to io.Writer) error { return own.WriteParcel(to, receiver) })
	}
	state := func(io.Writer) error { return nil }
	if o.Save {
		state = own.Save
	}
	return append(sections, func(to io.Writer) error { return json.NewEncoder(to).Encode(o) }, state)
}

func (h *host) advance(ctx context.Context, o order) (status partition.Status, err error) {
	err = h.bucket.ReadSections(ctx, o.Parcels, func(parcels []io.Reader) (err error) {
		status, err = h.partition.Advance(ctx, parcels)
		return err
	})
	return status, err
}

// prepare brings into memory the partition that an order is for, as the round before left it. In the
// async engines two attempts at a round differ, so it must be the attempt that Temporal accepted.
func (h *host) prepare(ctx context.Context, o order) error {
	id := partitionID{o.Run, o.Partition}
	last := h.latest[id]
	follows := last != nil && last.output.Bundle.Key == o.Before.Order.Key
	if h.partition != nil && h.current == id && follows {
		return nil
	}
	if h.partition != nil && h.current != id {
		if err := h.park(); err != nil {
			return err
		}
	}
	switch err := h.openPartition(ctx, o); {
	case err != nil || o.Round == 0:
		return err
	case follows && last.parked != "":
		return h.unpark(last.parked)
	}
	return h.rebuild(ctx, o)
}

// rebuild follows a partition's trail back to its last saved state, or its start, and does the
// rounds since then again. The other partitions are not disturbed: their parcels are in the bucket.
// Only supersteps give the same state a second time.
func (h *host) rebuild(ctx context.Context, o order) error {
	var missed []order
	for o.Round > 0 && o.Before.State.Size() == 0 {
		if h.plan.Identity.Engine != engine.Sync {
			return errLost
		}
		var earlier order
		if err := h.bucket.ReadSection(ctx, o.Before.Order, func(from io.Reader) error { return json.NewDecoder(from).Decode(&earlier) }); err != nil {
			return err
		}
		missed = append(missed, earlier)
		o = earlier
	}
	if o.Round > 0 {
		if err := h.bucket.ReadSection(ctx, o.Before.State, h.partition.Load); err != nil {
			return err
		}
	}
	h.note("Taking over partition %d, with %s to do again.", o.Partition, human.Count(len(missed), "round", "rounds"))
	for _, earlier := range slices.Backward(missed) {
		if _, err := h.advance(ctx, earlier); err != nil {
			return err
		}
	}
	return nil
}
