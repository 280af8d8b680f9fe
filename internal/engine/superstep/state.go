package superstep

import (
	"cmp"
	"encoding/binary"
	"io"
	"slices"

	"github.com/ooc/ooc/bitmap"
	"github.com/ooc/ooc/checkpoint"
	"github.com/ooc/ooc/internal/engine/exec"
	"github.com/ooc/ooc/internal/paged"
)

// savedState is the part of the engine's state that is neither a set nor a column.
type savedState struct {
	savedStateV1
	// Fused says that the superstep gathers as it applies, and HasOldMirrors that the mirrors from
	// before it are in their own column.
	Fused, HasOldMirrors bool
}

// savedStateV1 is the part of that which version 1 had.
type savedStateV1 struct {
	// SendingPhase is the phase whose messages are being delivered, and Pulls says how.
	SendingPhase int32
	Pulls        bool
	// Swapped says which of the two logs is which.
	Swapped bool
}

// Snapshot implements exec.Driver.
func (e *Engine) Snapshot(marker *checkpoint.Marker) []*paged.Column {
	marker.Active = e.current.Count() + e.next.Count() + e.Scattering.Count()
	stage := e.run.Place.Stage
	columns := slices.Concat(e.Arrived.Columns(), e.sent.Columns(), e.alarms.log.Columns(), e.deferred.columns())
	if e.signalled.Count() > 0 {
		columns = append(columns, e.run.Inbox)
	}
	if e.Scattering.Count() > 0 {
		columns = append(columns, e.Outbox)
	}
	if stage == wholeGraph || stage == gathering {
		columns = slices.Concat(columns, e.triangles.Columns(), e.components.Columns())
	}
	if (stage == gathering || stage == applying) && !e.saved.Fused {
		columns = append(columns, e.gathered)
	}
	if e.saved.HasOldMirrors {
		columns = append(columns, e.oldMirrors)
	}
	return columns
}

// WriteState implements exec.Driver. What later versions added comes last.
func (e *Engine) WriteState(to io.Writer) error {
	err := cmp.Or(binary.Write(to, binary.LittleEndian, e.saved), e.Arrived.WriteState(to), e.sent.WriteState(to), e.triangles.WriteState(to))
	retired := bitmap.NewSet(e.layout.Count())
	for shard, count := range e.retiredIn {
		if count > 0 {
			retired.AddWords(shard, e.retired.Range(e.layout.Range(shard)))
		}
	}
	for _, set := range []*bitmap.Set{e.current, e.next, e.signalled, e.Scattering, retired} {
		err = cmp.Or(err, set.WriteShards(to, 0, e.layout.Count()))
	}
	return cmp.Or(err, e.alarms.log.WriteState(to), e.components.WriteState(to), binary.Write(to, binary.LittleEndian, e.run.Shared.HasEdgeCopies.Load()), e.deferred.writeState(to))
}

// ReadState implements exec.Driver.
func (e *Engine) ReadState(from io.Reader, version int) error {
	err := e.readSaved(from, version)
	if e.saved.Swapped {
		e.Arrived, e.sent = e.sent, e.Arrived
	}
	err = cmp.Or(err, e.Arrived.ReadState(from), e.sent.ReadState(from), e.triangles.ReadState(from))
	retired := bitmap.NewSet(e.layout.Count())
	for _, set := range []*bitmap.Set{e.current, e.next, e.signalled, e.Scattering, retired} {
		err = cmp.Or(err, set.ReadShards(from))
	}
	if version > 1 {
		var hasEdgeCopies bool
		err = cmp.Or(err, e.alarms.log.ReadState(from), e.components.ReadState(from), binary.Read(from, binary.LittleEndian, &hasEdgeCopies), e.deferred.readState(from))
		e.run.Shared.HasEdgeCopies.Store(hasEdgeCopies)
	}
	if err != nil {
		return err
	}
	for shard := range retired.Occupied() {
		retired.Words(shard, e.retired.Range(e.layout.Range(shard)))
		e.retiredIn[shard] = retired.CountIn(shard)
		e.signalled.Subtract(shard, retired) // version 1 did this only as it activated
	}
	if e.saved.Fused {
		// This budget may have no room to fuse, so the shards that are left gather first.
		e.saved.Fused = false
		if e.run.Place.Stage == applying {
			e.run.Place = exec.Place{Stage: gathering}
		}
	}
	return nil
}

func (e *Engine) readSaved(from io.Reader, version int) error {
	if version > 1 {
		return binary.Read(from, binary.LittleEndian, &e.saved)
	}
	return binary.Read(from, binary.LittleEndian, &e.saved.savedStateV1)
}
