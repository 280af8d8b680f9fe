package cluster

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"fmt"
	"io"
	"math"
	"slices"
	"time"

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
	began := time.Now()
	out, err := h.carryOut(ctx, o)
	if err != nil {
		h.dropPartition()
		h.note("Partition %d failed in superstep %d: %v", o.Partition, o.Round, err)
		return nil, toFailure(err)
	}
	if out.Fetched = h.fetched.Swap(0); out.Standing.Final {
		h.dropPartition()
		h.note("Partition %d of %s is finished.", o.Partition, o.Run)
	} else {
		h.note("Partition %d, superstep %d: %s, %s sent.", o.Partition, o.Round, human.Duration(time.Since(began)), human.Bytes(out.trail().Order.Start))
	}
	return out, nil
}

func (h *host) carryOut(ctx context.Context, o order) (*output, error) {
	if err := h.prepare(ctx, o); err != nil {
		return nil, err
	}
	standing, err := h.advance(ctx, o)
	if err != nil {
		return nil, err
	}
	key := fmt.Sprintf("%s.%d.%s", roundPrefix(o.Run, o.Round), o.Partition, rand.Text()[:10])
	written, err := h.bucket.putBundle(ctx, key, sectionsOf(h.partition, o, standing.Final))
	go h.withdrawIfLate(o.Run, key)
	standing.Change, standing.Done = finite(standing.Change), finite(standing.Done)
	return &output{Bundle: written, Standing: standing}, err
}

// withdrawIfLate deletes a bundle, whole or not, if its run has been forgotten. While the job is
// still there, whoever deletes that will find the bundle too.
func (h *host) withdrawIfLate(run, key string) {
	ctx, cancel := context.WithTimeout(h.life, transferLimit)
	defer cancel()
	if found, err := h.bucket.Exists(ctx, jobKey(run)); err != nil || found {
		return
	}
	if err := h.bucket.remove(ctx, key, ""); err != nil {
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

func (h *host) advance(ctx context.Context, o order) (standing partition.Status, err error) {
	h.seat.round = o.Round + 1
	err = h.bucket.readSections(ctx, o.Parcels, func(parcels []io.Reader) (err error) {
		standing, err = h.partition.Advance(ctx, parcels)
		return err
	})
	return standing, err
}

// prepare brings into memory the partition that an order is for, as the round before left it. Every
// attempt at a round leaves the same state, so it does not matter which of them Temporal accepted.
func (h *host) prepare(ctx context.Context, o order) error {
	wanted := seat{o.Run, o.Partition, o.Partitions, o.Round}
	if h.partition != nil && h.seat == wanted {
		return nil
	}
	if err := h.park(wanted); err != nil {
		return err
	}
	if err := h.openPartition(ctx, wanted); err != nil {
		return err
	}
	if found, err := h.unpark(); found || err != nil || o.Round == 0 {
		return err
	}
	return h.rebuild(ctx, o)
}

// rebuild follows a partition's trail back to its last saved state, or its start, and does the
// rounds since then again. The other partitions are not disturbed: their parcels are in the bucket.
func (h *host) rebuild(ctx context.Context, o order) (err error) {
	var missed []order
	for err == nil && o.Round > 0 && o.Before.State.size() == 0 {
		var earlier order
		err = h.bucket.readSection(ctx, o.Before.Order, func(from io.Reader) error { return json.NewDecoder(from).Decode(&earlier) })
		missed, o = append(missed, earlier), earlier
	}
	if err == nil && o.Round > 0 {
		err = h.bucket.readSection(ctx, o.Before.State, h.partition.Load)
	}
	if err != nil {
		return err
	}
	h.note("Taking over partition %d, with %s to do again.", o.Partition, human.Count(len(missed), "round", "rounds"))
	for _, earlier := range slices.Backward(missed) {
		if _, err := h.advance(ctx, earlier); err != nil {
			return err
		}
	}
	return nil
}
