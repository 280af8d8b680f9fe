package dictionary

import (
	"bytes"
	"math/bits"
	"slices"
	"sort"

	"github.com/ooc/ooc/internal/ingest/scratch"
	"github.com/ooc/ooc/internal/raw"
)

// MaxFanIn is the most runs that one Merge takes. It holds a file and a buffer for each.
const MaxFanIn = 32

// TickEntries is how many entries pass between two calls of a tick function.
const TickEntries = 1 << 14

// A Range has the ids from one up to another. Where either is nil, it has no bound.
type Range struct{ from, until *Entry }

// Divide returns at most count consecutive ranges, each with about as much of the runs, which have one
// file of entries each.
func Divide(scope *scratch.Scope, runs []SortedRun, count int) []Range {
	const samplesEach = 64
	if count == 1 {
		return []Range{{}}
	}
	cursors, blocks := openAll(scope, runs), int64(0)
	for _, c := range cursors {
		blocks += c.files[0].Blocks()
	}
	// The stride runs on from one run to the next, so that runs of one length are sampled at different places.
	var samples []*Entry
	stride, block := max(1, blocks/int64(count*samplesEach)), int64(0)
	for _, c := range cursors {
		later := c.files[0].Blocks() - 1 // the first block starts no range
		for ; block < later; block += stride {
			c.seek(1 + block)
			c.Next()
			samples = append(samples, &Entry{Negative: c.Negative, Number: c.Number, Text: bytes.Clone(c.Text)})
		}
		block -= later
	}
	slices.SortFunc(samples, compareIDs)
	ranges := make([]Range, min(count, len(samples)+1))
	for i := 1; i < len(ranges); i++ {
		bound := samples[i*len(samples)/len(ranges)]
		ranges[i-1].until, ranges[i].from = bound, bound
	}
	return ranges
}

func openAll(scope *scratch.Scope, runs []SortedRun) (cursors []*Cursor) {
	for _, run := range runs {
		cursors = append(cursors, run.Open(scope))
	}
	return cursors
}

// seekBefore moves to the start of the last block that may have an id.
func (c *Cursor) seekBefore(id *Entry) {
	c.seek(int64(sort.Search(int(c.files[0].Blocks())-1, func(before int) bool {
		c.seek(int64(before + 1))
		c.Next()
		return compareIDs(&c.Entry, id) > 0
	})))
}

// Merge unites the ids that runs of one kind have in a range. It calls tick for every TickEntries that it reads.
func Merge(scope *scratch.Scope, runs []SortedRun, within Range, tick func()) SortedRun {
	cursors := openAll(scope, runs)
	for i := 0; i < len(cursors) && within.from != nil; i++ {
		cursors[i].seekBefore(within.from)
	}
	t := newTournament(cursors)
	for within.from != nil && !t.over() && compareIDs(t.leader(), within.from) < 0 {
		t.advance()
	}
	out, trail := NewRunWriter(scope, t.text), scope.Create()
	var merged Entry
	for read := 0; !t.over() && (within.until == nil || compareIDs(t.leader(), within.until) < 0); {
		id, first := t.winner, t.leader()
		merged.Negative, merged.Number = first.Negative, first.Number
		merged.Degree = 0
		merged.Label = merged.Label[:0]
		merged.Listed = false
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
	run.Trail = []scratch.File{trail.Finish()}
	return run
}

// Join makes one run of those that Merge made of consecutive ranges.
func Join(pieces []SortedRun) SortedRun {
	run := SortedRun{Text: pieces[0].Text}
	for _, piece := range pieces {
		run.Count += piece.Count
		run.Listed += piece.Listed
		run.Entries = append(run.Entries, piece.Entries...)
		run.Trail = append(run.Trail, piece.Trail...)
	}
	return run
}

// PassDown gives each of the runs that were merged into r the positions of its own ids.
// It calls tick for every TickEntries of r.
func (r SortedRun) PassDown(scope *scratch.Scope, runs int, tick func()) []scratch.File {
	positions := scope.Open(r.Positions)
	out := make([]*scratch.Writer, runs)
	for i := range out {
		out[i] = scope.Create()
	}
	read := 0
	for _, file := range r.Trail {
		for trail := scope.Open(file); trail.More(); {
			for _, holders := range raw.All[uint32](trail.Block()) {
				for position := positions.Uint32(); holders != 0; holders &= holders - 1 {
					out[bits.TrailingZeros32(holders)].Uint32(position)
				}
				read++
				if read%TickEntries == 0 {
					tick()
				}
			}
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
	r.eachPosition(dir, func(slots, positions []uint32) {
		for i, slot := range slots {
			positionOf[slot] = positions[i]
		}
	})
}

// eachPosition yields the run's slots and their positions, in batches.
func (r SortedRun) eachPosition(dir scratch.Dir, yield func(slots, positions []uint32)) {
	scope := scratch.Scope{Dir: dir}
	defer scope.Clear()
	// The two files have as many items, of one size, so their blocks match.
	for slots, positions := scope.Open(r.Slots), scope.Open(r.Positions); slots.More(); {
		yield(raw.All[uint32](slots.Block()), raw.All[uint32](positions.Block()))
	}
}
