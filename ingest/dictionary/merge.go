package dictionary

import (
	"bytes"
	"math/bits"

	"github.com/ooc/ooc/ingest/scratch"
)

// MaxFanIn is the most runs that one Merge takes. It holds a file and a buffer for each.
const MaxFanIn = 32

// TickEntries is how many entries pass between two calls of a tick function.
const TickEntries = 1 << 14

// Merge unites runs of one kind. It calls tick for every TickEntries that it reads.
func Merge(desk *scratch.Desk, runs []Run, tick func()) Run {
	out, trail := newRunWriter(desk, runs[0].Text), desk.Create()
	t := newTournament(desk, runs)
	var merged Entry
	for read := 0; !t.over(); {
		first := t.cursors[t.winner]
		merged.Negative, merged.Number, merged.Text = first.Negative, first.Number, append(merged.Text[:0], first.Text...)
		merged.Degree, merged.Label = 0, merged.Label[:0]
		var holders uint32
		for ; t.leads(&merged); t.advance() {
			entry := &t.cursors[t.winner].Entry
			holders |= 1 << t.winner
			merged.Degree += entry.Degree
			if prefers(entry.Label, merged.Label) {
				merged.Label = append(merged.Label[:0], entry.Label...)
			}
			if read++; read%TickEntries == 0 {
				tick()
			}
		}
		out.add(&merged)
		trail.Uint32(holders)
	}
	run := out.finish()
	run.Trail = trail.Finish()
	return run
}

// HandDown gives each of the runs that were merged into r the positions of its own ids.
// It calls tick for every TickEntries of r.
func (r Run) HandDown(desk *scratch.Desk, runs int, tick func()) []scratch.File {
	trail, positions := desk.Open(r.Trail), desk.Open(r.Positions)
	out := make([]*scratch.Writer, runs)
	for i := range out {
		out[i] = desk.Create()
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
func (r Run) MapSlots(dir scratch.Dir, positionOf []uint32) {
	desk := scratch.Desk{Dir: dir}
	defer desk.Clear()
	slots, positions := desk.Open(r.Slots), desk.Open(r.Positions)
	for range r.Count {
		positionOf[slots.Uint32()] = positions.Uint32()
	}
}

// A tournament is a tree of losers over cursors. Its winner has the least id.
type tournament struct {
	cursors []*Cursor
	heads   [MaxFanIn]head
	losers  [MaxFanIn]uint8 // node n plays under n/2, and cursor c is node len(cursors)+c
	winner  uint8
	text    bool
}

// A head orders cursors by class, then by number. All text has one head.
type head struct{ class, number uint64 }

const (
	belowZero = iota
	ordinary
	exhausted
)

func headOf(entry *Entry) head {
	if entry.Negative {
		return head{belowZero, entry.Number}
	}
	return head{ordinary, entry.Number}
}

func newTournament(desk *scratch.Desk, runs []Run) *tournament {
	t := &tournament{text: runs[0].Text}
	for i, run := range runs {
		t.cursors = append(t.cursors, run.Open(desk))
		t.step(uint8(i))
	}
	t.winner = t.play(1)
	return t
}

// play fills the tree under a node, and returns who wins there.
func (t *tournament) play(node int) uint8 {
	if node >= len(t.cursors) {
		return uint8(node - len(t.cursors))
	}
	winner, loser := t.play(2*node), t.play(2*node+1)
	if t.before(loser, winner) {
		winner, loser = loser, winner
	}
	t.losers[node] = loser
	return winner
}

func (t *tournament) step(cursor uint8) {
	if t.heads[cursor].class = exhausted; t.cursors[cursor].Next() {
		t.heads[cursor] = headOf(&t.cursors[cursor].Entry)
	}
}

func (t *tournament) before(a, b uint8) bool {
	if t.text && t.heads[a] == t.heads[b] {
		return bytes.Compare(t.cursors[a].Text, t.cursors[b].Text) < 0
	}
	return t.heads[a].below(t.heads[b]) == 1
}

// below returns 1 if h is less than other, else 0. It takes no branch, as none could be predicted.
func (h head) below(other head) uint64 {
	_, borrow := bits.Sub64(h.number, other.number, 0)
	_, borrow = bits.Sub64(h.class, other.class, borrow)
	return borrow
}

// advance moves the winner on, and replays its matches.
func (t *tournament) advance() {
	winner := t.winner
	t.step(winner)
	for node := (len(t.cursors) + int(winner)) / 2; node > 0; node /= 2 {
		loser := t.losers[node]
		var swap uint8
		if t.before(loser, winner) {
			swap = loser ^ winner
		}
		t.losers[node], winner = loser^swap, winner^swap
	}
	t.winner = winner
}

func (t *tournament) over() bool { return t.heads[t.winner].class == exhausted }

// leads reports whether the winner has the id of entry.
func (t *tournament) leads(entry *Entry) bool {
	return t.heads[t.winner] == headOf(entry) && (!t.text || bytes.Equal(t.cursors[t.winner].Text, entry.Text))
}
