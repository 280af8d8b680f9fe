package dictionary

import (
	"bytes"
	"math/bits"

	"github.com/ooc/ooc/internal/ingest/scratch"
)

// MaxFanIn is the most runs that one Merge takes. It holds a file and a buffer for each.
const MaxFanIn = 32

// TickEntries is how many entries pass between two calls of a tick function.
const TickEntries = 1 << 14

// Merge unites runs of one kind. It calls tick for every TickEntries that it reads.
func Merge(scope *scratch.Scope, runs []SortedRun, tick func()) SortedRun {
	out, trail := NewRunWriter(scope, runs[0].Text), scope.Create()
	var merged Entry
	for t, read := newTournament(scope, runs), 0; !t.over(); {
		id, first := t.winner, t.leader()
		merged = Entry{Negative: first.Negative, Number: first.Number, Text: merged.Text, Label: merged.Label[:0]}
		if t.text {
			merged.Text = append(merged.Text[:0], first.Text...)
		}
		var holders uint32
		for ; t.winner.ties(id) && (!t.text || bytes.Equal(t.leader().Text, merged.Text)); t.advance() {
			entry := t.leader()
			holders |= 1 << t.winner.cursor()
			merged.Listed = merged.Listed || entry.Listed
			merged.Degree += entry.Degree
			if prefers(entry.Label, merged.Label) {
				merged.Label = append(merged.Label[:0], entry.Label...)
			}
			read++
			if read%TickEntries == 0 {
				tick()
			}
		}
		out.Add(&merged)
		trail.Uint32(holders)
	}
	run := out.Finish()
	run.Trail = trail.Finish()
	return run
}

// PassDown gives each of the runs that were merged into r the positions of its own ids.
// It calls tick for every TickEntries of r.
func (r SortedRun) PassDown(scope *scratch.Scope, runs int, tick func()) []scratch.File {
	trail, positions := scope.Open(r.Trail), scope.Open(r.Positions)
	out := make([]*scratch.Writer, runs)
	for i := range out {
		out[i] = scope.Create()
	}
	for read := range r.Count {
		position := positions.Uint32()
		for holders := trail.Uint32(); holders != 0; holders &= holders - 1 {
			out[bits.TrailingZeros32(holders)].Uint32(position)
		}
		if (read+1)%TickEntries == 0 {
			tick()
		}
	}
	files := make([]scratch.File, runs)
	for i := range out {
		files[i] = out[i].Finish()
	}
	return files
}

// MapSlots sets the position of each slot that the run holds.
func (r SortedRun) MapSlots(dir scratch.Dir, positionOf []uint32) {
	scope := scratch.Scope{Dir: dir}
	defer scope.Clear()
	slots, positions := scope.Open(r.Slots), scope.Open(r.Positions)
	for range r.Count {
		positionOf[slots.Uint32()] = positions.Uint32()
	}
}
